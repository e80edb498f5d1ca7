//! Adapts a user's [`Model`] to the traits that the searches use. Its states are interned, and the
//! searches see each as its number.

mod canonical;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;

use self::canonical::{Trial, canonical, steps};
use crate::base::{Diagnostic, Error, Result, abridged};
use crate::ltl::atom::{Arithmetic, AtomError, Scalar, Slot, Valuation};
use crate::models::interner::{Interner, number_in};
use crate::models::predicate::{KnownNames, Predicates};
use crate::models::step_names::{self, FairNames};
use crate::product::model::path::unrepeatable;
use crate::product::model::successors::{FairStatement, Outcome, ProcessId, Successors};
use crate::product::model::symmetry::{CanonicalForm, Lifter, Symmetry};
use crate::product::model::{
    BoundModel, Choice, Description, JsonValue, ModelSource, Namespace, Observability, OwnChecks,
    Probe, Reduction, Statement, StepOption, Stepper, Truth,
};
use crate::product::{Model, Steps, Variables};

/// Roughly how many times slower a step is than one in Promela.
const STEP_COST: usize = 4;

/// How many characters of a state a warning shows.
const LONGEST_STATE: usize = 300;

pub(crate) struct RustModel<'m, M: Model> {
    model: &'m M,
    variables: Variables<'m, M::State>,
    slots: HashMap<String, Slot>,
    states: Interner<M::State>,
    trial: OnceLock<Trial>,
}

struct BoundRustModel<'n, 'm, M: Model> {
    source: &'n RustModel<'m, M>,
    predicates: Predicates,
    fair: FairNames,
    symmetry: Symmetry,
    /// The variables that the probes read, and whether the canonical form has changed one.
    read: Vec<Slot>,
    has_changed_one: AtomicBool,
}

struct RustLifter<'n, 'm, M: Model> {
    bound: &'n BoundRustModel<'n, 'm, M>,
    /// The number of the real state, and the stored state. There are none before the initial state.
    states: Option<([u64; 1], M::State)>,
}

struct RustStepper<'n, 'm, M: Model> {
    bound: &'n BoundRustModel<'n, 'm, M>,
    source: &'n RustModel<'m, M>,
    predicates: &'n Predicates,
    fair: &'n FairNames,
    steps: Steps<M::State>,
    /// The batch of states whose successors have been computed and not yet asked for, each with its
    /// range of `targets` and `effects`.
    expected: VecDeque<(u32, Range<usize>)>,
    /// The number of the state that each step reaches.
    targets: Vec<u32>,
    /// The process that takes each step, and its outcome.
    effects: Vec<(Option<usize>, Outcome)>,
    /// If any name is fair, the fair statement of each step.
    statements: Vec<Option<FairStatement>>,
}

/// The model's variables in one state.
struct StateScope<'a, S>(&'a Variables<'a, S>, &'a S);

impl<S> Valuation for StateScope<'_, S> {
    #[inline]
    fn arithmetic(&self) -> Arithmetic {
        Arithmetic::Truncating
    }

    #[inline]
    fn value(&self, slot: Slot) -> Result<Scalar<'_>, AtomError> {
        Ok(self.0.readers[slot.0](self.1).0)
    }
}

impl<'m, M: Model> RustModel<'m, M> {
    pub(crate) fn new(model: &'m M) -> Result<Self> {
        let (variables, mut slots) = (model.variables(), HashMap::new());
        for (slot, name) in variables.names.iter().enumerate() {
            if slots.insert(name.clone(), Slot(slot)).is_some() {
                return Err(Error::new(format!("the model has two variables called `{name}`")));
            }
        }
        Ok(Self { model, variables, slots, states: Interner::default(), trial: OnceLock::new() })
    }

    fn trial(&self) -> &Trial {
        self.trial.get_or_init(|| Trial::of(self.model, &self.variables))
    }

    fn state(&self, words: &[u64]) -> &M::State {
        self.states.get(number_in(words))
    }
}

impl<M: Model> Namespace for RustModel<'_, M> {
    fn declares(&self, name: &str) -> bool {
        self.slots.contains_key(name)
    }
}

impl<M: Model> ModelSource for RustModel<'_, M> {
    fn own_checks(&self) -> OwnChecks {
        OwnChecks { safety: true, ..OwnChecks::default() }
    }

    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        let Trial::Failed(state) = self.trial() else { return Vec::new() };
        let warning = Diagnostic::warning(
            "wrong-canonical-form",
            "the model's canonical form is no symmetry, and is not used",
        );
        vec![warning.note(format!(
            "it changes what can follow the state with {}",
            abridged(state, LONGEST_STATE)
        ))]
    }

    fn strongest_reduction(&self) -> Reduction {
        if let Trial::Passed(_) = self.trial() { Reduction::Symmetry } else { Reduction::None }
    }

    fn bind<'a>(
        &'a self,
        probes: &[Probe],
        reduction: Reduction,
    ) -> Result<Box<dyn BoundModel + 'a>> {
        let names =
            KnownNames { lacks: "the model has no variable", known: self.variables.names.clone() };
        let predicates =
            Predicates::bind(probes, names, &mut |name, _| self.slots.get(name).copied())?;
        let (read, fair, has_changed_one) =
            (predicates.slots(), FairNames::new(probes), false.into());
        let is_symmetric = reduction >= Reduction::Symmetry
            && matches!(self.trial(), Trial::Passed(varies) if !read.iter().any(|it| varies[it.0]));
        let form = if is_symmetric { CanonicalForm::Supplied } else { CanonicalForm::None };
        let symmetry = Symmetry { form, ..Symmetry::default() };
        Ok(Box::new(BoundRustModel {
            source: self,
            predicates,
            fair,
            symmetry,
            read,
            has_changed_one,
        }))
    }
}

impl<M: Model> BoundRustModel<'_, '_, M> {
    fn read_alike(&self, a: &M::State, b: &M::State) -> bool {
        self.read
            .iter()
            .map(|it| &self.source.variables.readers[it.0])
            .all(|read| read(a) == read(b))
    }

    /// The state that is stored for `state`.
    #[inline]
    fn stored(&self, state: M::State) -> M::State {
        let model = self.source.model;
        let Some(canonical) = self.symmetry.is_used().then(|| model.canonical(&state)).flatten()
        else {
            return state;
        };
        if !self.read_alike(&state, &canonical) {
            self.has_changed_one.store(true, Relaxed);
        }
        canonical
    }
}

/// No permutation is known, so it looks for a real step whose target has the stored one as its form.
impl<M: Model> Lifter for RustLifter<'_, '_, M> {
    fn take(&mut self, choice: Choice, out: &mut Vec<Choice>) -> Result<bool> {
        let (source, model) = (self.bound.source, self.bound.source.model);
        let initial = || model.initial_states().into_iter().map(|it| (it, Outcome::Done)).collect();
        let [real, stored]: [Vec<_>; 2] = match &self.states {
            Some((real, stored)) => [source.state(real), stored].map(|it| steps(model, it)),
            None => [initial(), initial()],
        };
        let Some((target, outcome)) = stored.get(choice.0 as usize) else { return Ok(false) };
        let stored = canonical(model, target);
        let end = |state| (steps(model, state).is_empty(), model.is_valid_end(state));
        let fits = |(own, its): &(_, _)| its == outcome && canonical(model, own) == stored;
        let read_alike = |state| self.bound.read_alike(state, &stored);
        let Some(at) = real
            .iter()
            .position(fits)
            .filter(|at| end(&real[*at].0) == end(&stored) && read_alike(&real[*at].0))
        else {
            return Ok(false);
        };
        self.states = Some(([source.states.intern(real[at].0.clone())?.into()], stored));
        out.push(Choice(at as u32));
        Ok(true)
    }

    fn state(&self) -> &[u64] {
        self.states.as_ref().map_or(&[], |it| &it.0)
    }
}

impl<M: Model> BoundModel for BoundRustModel<'_, '_, M> {
    fn stepper(&self) -> Box<dyn Stepper + '_> {
        let Self { source, predicates, fair, .. } = self;
        let steps = Steps { list: Vec::new(), words: (!fair.is_empty()).then(Vec::new) };
        let (expected, targets, effects, statements) = Default::default();
        Box::new(RustStepper {
            bound: self,
            source,
            predicates,
            fair,
            steps,
            expected,
            targets,
            effects,
            statements,
        })
    }

    fn warnings(&self, probe: usize) -> Vec<Diagnostic> {
        self.fair.warnings(probe)
    }

    fn observability(&self, probe: usize) -> Observability {
        self.predicates.observability(probe)
    }

    fn symmetry(&self) -> &Symmetry {
        &self.symmetry
    }

    fn keeps_symmetry(&self) -> bool {
        !self.has_changed_one.load(Relaxed)
    }

    fn lifter(&self) -> Option<Box<dyn Lifter + '_>> {
        self.symmetry.is_used().then(|| Box::new(RustLifter { bound: self, states: None }) as _)
    }

    fn step_cost(&self) -> usize {
        STEP_COST
    }
}

impl<M: Model> Stepper for RustStepper<'_, '_, M> {
    fn initial_states(&mut self, out: &mut Successors) -> Result<()> {
        for state in self.source.model.initial_states() {
            out.push(
                &[self.source.states.intern(self.bound.stored(state))?.into()],
                ProcessId::NOBODY,
                Outcome::Done,
            );
        }
        Ok(())
    }

    fn successors(&mut self, state: &[u64], out: &mut Successors) -> Result<()> {
        if self.expected.front().is_none_or(|(number, _)| *number != number_in(state)) {
            self.expect(&mut [state].into_iter())?;
        }
        for at in self.expected.pop_front().into_iter().flat_map(|(_, steps)| steps) {
            let (process, outcome) = self.effects[at];
            let mover = process.map_or(Some(ProcessId::NOBODY), ProcessId::new);
            let mover = mover.ok_or_else(|| Error::new("processes are numbered from 0 to 254"))?;
            out.push(&[self.targets[at].into()], mover, outcome);
            if let Some(&Some(statement)) = self.statements.get(at) {
                out.add_statement(statement);
            }
        }
        Ok(())
    }

    fn expect(&mut self, states: &mut dyn Iterator<Item = &[u64]>) -> Result<()> {
        self.expected.clear();
        for state in states {
            let first = self.steps.list.len();
            self.source.model.successors(self.source.state(state), &mut self.steps);
            self.expected.push_back((number_in(state), first..self.steps.list.len()));
        }
        self.effects.clear();
        self.effects.extend(self.steps.list.iter().map(|step| (step.process, step.outcome)));
        self.statements.clear();
        let texts = self.steps.words.iter_mut().flat_map(|words| words.drain(..));
        self.statements.extend(texts.map(|it| self.fair.statement(&it.name.unwrap_or(it.label))));
        let targets = self.steps.list.drain(..).map(|step| self.bound.stored(step.target));
        self.source.states.intern_all(targets, &mut self.targets)
    }

    fn bytes(&self) -> usize {
        self.source.states.bytes()
    }

    fn probe(&mut self, state: &[u64], out: &mut [Truth]) -> Result<()> {
        self.predicates.evaluate(&StateScope(&self.source.variables, self.source.state(state)), out)
    }

    fn is_valid_end(&mut self, state: &[u64]) -> Result<bool> {
        Ok(self.source.model.is_valid_end(self.source.state(state)))
    }

    fn describe(&mut self, from: Option<&[u64]>, choice: Choice) -> Result<Description> {
        from.map_or(Ok(Description::default()), |state| Ok(self.described(state, choice)?.0))
    }

    fn options(&mut self, from: &[u64], choice: Choice) -> Result<Vec<StepOption>> {
        let (description, name) = self.described(from, choice)?;
        Ok(step_names::option(description.statement, name))
    }

    fn variables(&mut self, state: &[u64]) -> Result<Vec<(String, JsonValue)>> {
        let (Variables { names, readers }, state) =
            (&self.source.variables, self.source.state(state));
        Ok(names.iter().cloned().zip(readers.iter().map(|read| read(state).0.shown())).collect())
    }
}

impl<M: Model> RustStepper<'_, '_, M> {
    /// What a step does, and its name.
    fn described(&self, state: &[u64], choice: Choice) -> Result<(Description, Option<String>)> {
        let mut steps = Steps { list: Vec::new(), words: Some(Vec::new()) };
        self.source.model.successors(self.source.state(state), &mut steps);
        let mut described = steps.list.into_iter().zip(steps.words.unwrap_or_default());
        let (step, words) = described.nth(choice.0 as usize).ok_or_else(unrepeatable)?;
        let process = step.process.map(|process| format!("P[{process}]"));
        let saying = |text| Statement { process: process.clone(), place: None, text };
        let (statement, problem) = (saying(words.label), words.failure.map(saying));
        Ok((Description { statement, problem, ..Description::default() }, words.name))
    }
}
