//! Following one run of a model, a step at a time.

use serde_json::Map;

use super::run::RunStep;
use super::statements::StepStatement;
use crate::base::Result;
use crate::product::model::path::{no_initial_state, unrepeatable};
use crate::product::model::successors::{Outcome, Participant, Successors};
use crate::product::model::{
    BoundModel, Choice, Description, Statement, StepOption, Stepper, Truth,
};

/// A position in a model, from which any step can be taken.
pub(crate) struct Walker<'m> {
    stepper: Box<dyn Stepper + 'm>,
    /// `None` before the initial state.
    state: Option<Vec<u64>>,
    /// Empty after a run-time error.
    successors: Successors,
    /// The state after the last step that was described, and how many have been taken since.
    last_described: Option<Vec<u64>>,
    undescribed: usize,
}

/// A step as users see it, and what went wrong in it.
pub(crate) struct DescribedStep {
    pub step: RunStep,
    pub problem: Option<Statement>,
}

impl<'m> Walker<'m> {
    pub(crate) fn new(model: &'m dyn BoundModel) -> Result<Self> {
        let (mut stepper, mut successors) = (model.stepper(), Successors::default());
        stepper.steps_from(None, &mut successors)?;
        if successors.steps.is_empty() {
            return Err(no_initial_state());
        }
        Ok(Self { stepper, state: None, successors, last_described: None, undescribed: 0 })
    }

    pub(crate) fn choices(&self) -> impl ExactSizeIterator<Item = Choice> + Clone + use<> {
        (0..self.successors.steps.len() as u32).map(Choice)
    }

    pub(crate) fn state(&self) -> &[u64] {
        self.state.as_deref().unwrap_or_default()
    }

    /// For each step, what [takes part](Successors::participants) in it.
    pub(crate) fn participants(&self) -> Vec<Vec<Participant>> {
        let steps = 0..self.successors.steps.len();
        steps.map(|step| self.successors.participants(step).collect()).collect()
    }

    pub(crate) fn options(&mut self, choice: Choice) -> Result<Vec<StepOption>> {
        self.state.as_ref().map_or(Ok(Vec::new()), |state| self.stepper.options(state, choice))
    }

    pub(crate) fn describe(&mut self, choice: Choice) -> Result<Description> {
        self.stepper.describe(self.state.as_deref(), choice)
    }

    pub(crate) fn unfold(&mut self, choice: Choice) -> Result<Vec<Choice>> {
        match &self.state {
            Some(state) => self.stepper.unfold(state, choice),
            None => Ok(vec![choice]),
        }
    }

    /// Writes the value of each probe to `out`. Before the initial state they have none.
    pub(crate) fn probe(&mut self, out: &mut [Truth]) -> Result<()> {
        match &self.state {
            Some(state) => self.stepper.probe(state, out),
            None => {
                out.fill(Truth::Undefined);
                Ok(())
            }
        }
    }

    /// How many bytes of the state a step changes.
    pub(crate) fn changed_bytes(&self, choice: Choice) -> usize {
        let Some(step) = self.successors.steps.get(choice.0 as usize) else { return 0 };
        let before = self.state().iter().chain(std::iter::repeat(&0));
        let changed = self.successors.target(step).iter().zip(before).filter(|(a, b)| a != b);
        let bytes = changed.flat_map(|(after, before)| (after ^ before).to_ne_bytes());
        bytes.filter(|&byte| byte != 0).count()
    }

    /// Where the processes wait, if the run has stopped and that is no valid end state.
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

    /// Takes a step without describing it.
    pub(crate) fn advance(&mut self, choice: Choice) -> Result<Outcome> {
        let step = *self.successors.steps.get(choice.0 as usize).ok_or_else(unrepeatable)?;
        let target =
            (step.outcome != Outcome::Fault).then(|| self.successors.target(&step).to_vec());
        self.successors.clear();
        if let Some(target) = target {
            self.stepper.steps_from(Some(&target), &mut self.successors)?;
            self.state = Some(target);
        }
        self.undescribed += 1;
        Ok(step.outcome)
    }

    /// What [`take`](Self::take) would return.
    pub(crate) fn preview(&mut self, choice: Choice) -> Result<DescribedStep> {
        let step = *self.successors.steps.get(choice.0 as usize).ok_or_else(unrepeatable)?;
        let Description { statement, branch, output, transfers, problem } =
            self.describe(choice)?;
        let after = match step.outcome {
            Outcome::Fault => self.state.as_deref(),
            _ => Some(self.successors.target(&step)),
        };
        let changes = match (&self.last_described, after) {
            (Some(before), Some(after)) => self.stepper.changes(before, after)?,
            (None, Some(after)) => self.stepper.variables(after)?,
            (_, None) => Vec::new(),
        };
        let problem = (step.outcome != Outcome::Done).then(|| {
            problem
                .unwrap_or_else(|| Statement { text: "the step fails".into(), ..statement.clone() })
        });
        let says_no_more = matches!(&branch[..], [only] if only.text == statement.text);
        let branch = branch.into_iter().filter(|_| !says_no_more);
        let statements =
            branch.map(|it| StepStatement::new(it, statement.process.as_deref())).collect();
        let notes = problem.iter().flat_map(|it| &it.place).flat_map(|it| it.macro_notes());
        let step = RunStep {
            skipped: self.undescribed,
            row: None,
            process: statement.process,
            file: statement.place.as_ref().map(|place| place.source().name().to_owned()),
            line: statement.place.as_ref().map(|place| place.line()),
            text: Some(statement.text).filter(|text| !text.is_empty()),
            statements,
            notes: notes.map(|note| note.to_string()).collect(),
            changes: changes.into_iter().collect(),
            atoms: Map::new(),
            output,
            messages: transfers,
            place: statement.place,
        };
        Ok(DescribedStep { step, problem })
    }

    /// Takes a step and describes it. The model must be unreduced.
    pub(crate) fn take(&mut self, choice: Choice) -> Result<DescribedStep> {
        let described = self.preview(choice)?;
        self.advance(choice)?;
        self.last_described.clone_from(&self.state);
        self.undescribed = 0;
        Ok(described)
    }
}
