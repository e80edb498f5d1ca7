//! Following one run of a model, a step at a time.

use serde_json::Map;

use super::model::{Choice, Description, Model, Statement, Stepper, Truth, Value};
use super::path::unrepeatable;
use super::run::RunStep;
use super::successors::{Outcome, ProcessId, Successors};
use crate::ltl::text::Result;

pub(crate) struct Walker<'m> {
    stepper: Box<dyn Stepper + 'm>,
    /// `None` before the initial state.
    state: Option<Vec<u64>>,
    /// Empty after a run-time error.
    successors: Successors,
    /// As of the last step that was told.
    variables: Map<String, Value>,
}

/// A step as users see it, and what went wrong in it.
pub(crate) struct Told {
    pub step: RunStep,
    pub problem: Option<Statement>,
}

impl<'m> Walker<'m> {
    pub(crate) fn new(model: &'m dyn Model) -> Result<Self> {
        let (mut stepper, mut successors) = (model.stepper(), Successors::default());
        stepper.initial_states(&mut successors)?;
        Ok(Self { stepper, state: None, successors, variables: Map::new() })
    }

    pub(crate) fn choices(&self) -> impl ExactSizeIterator<Item = Choice> + Clone + use<> {
        (0..self.successors.steps.len() as u32).map(Choice)
    }

    pub(super) fn state(&self) -> &[u64] {
        self.state.as_deref().unwrap_or_default()
    }

    /// The processes that take part in a step, its mover first.
    pub(super) fn team(&self, choice: Choice) -> Vec<ProcessId> {
        self.successors.team(choice.0 as usize)
    }

    pub(crate) fn describe(&mut self, choice: Choice) -> Result<Description> {
        self.stepper.describe(self.state.as_deref(), choice)
    }

    pub(super) fn unfold(&mut self, choice: Choice) -> Result<Vec<Choice>> {
        match &self.state {
            Some(state) => self.stepper.unfold(state, choice),
            None => Ok(vec![choice]),
        }
    }

    pub(super) fn truths(&mut self, probes: usize) -> Result<Vec<Truth>> {
        let mut truths = vec![Truth::Undefined; probes];
        if let Some(state) = &self.state {
            self.stepper.probe(state, &mut truths)?;
        }
        Ok(truths)
    }

    /// Where the processes wait, if the run has stopped and that is no proper end.
    pub(crate) fn deadlock(&mut self) -> Result<Option<Vec<Statement>>> {
        match &self.state {
            Some(state)
                if self.successors.steps.is_empty() && !self.stepper.is_valid_end(state)? =>
            {
                self.stepper.waiting(state).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn advance(&mut self, choice: Choice) -> Result<Outcome> {
        let step = *self.successors.steps.get(choice.0 as usize).ok_or_else(unrepeatable)?;
        let target =
            (step.outcome != Outcome::Fault).then(|| self.successors.target(&step).to_vec());
        self.successors.clear();
        if let Some(target) = target {
            self.stepper.successors(&target, &mut self.successors)?;
            self.state = Some(target);
        }
        Ok(step.outcome)
    }

    /// What [`take`](Self::take) would tell, and the variables afterwards.
    pub(super) fn preview(&mut self, choice: Choice) -> Result<(Told, Map<String, Value>)> {
        let step = *self.successors.steps.get(choice.0 as usize).ok_or_else(unrepeatable)?;
        let Description { statement, output, transfers, problem } = self.describe(choice)?;
        let after: Map<_, _> = match step.outcome {
            Outcome::Fault => self.variables.clone(),
            _ => self.stepper.variables(self.successors.target(&step))?.into_iter().collect(),
        };
        let changed = after.iter().filter(|(name, value)| self.variables.get(*name) != Some(value));
        let gone = self.variables.keys().filter(|name| !after.contains_key(*name));
        let changes = changed.chain(gone.map(|name| (name, &Value::Null)));
        let problem = (step.outcome != Outcome::Done).then(|| {
            problem
                .unwrap_or_else(|| Statement { text: "the step fails".into(), ..statement.clone() })
        });
        let step = RunStep {
            process: statement.process,
            file: statement.place.as_ref().map(|place| place.source().name().to_owned()),
            line: statement.place.as_ref().map(|place| place.line()),
            text: Some(statement.text).filter(|text| !text.is_empty()),
            changes: changes.map(|(name, value)| (name.clone(), value.clone())).collect(),
            atoms: Map::new(),
            output,
            messages: transfers,
            place: statement.place,
        };
        Ok((Told { step, problem }, after))
    }

    /// Takes a step and tells it. The model must be unreduced.
    pub(crate) fn take(&mut self, choice: Choice) -> Result<Told> {
        let (told, variables) = self.preview(choice)?;
        self.variables = variables;
        self.advance(choice)?;
        Ok(told)
    }
}
