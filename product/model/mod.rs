//! The interface between models and searches.
//!
//! A [`ModelSource`] is what the user wrote. The facts about a state that the checks read are its
//! *probes*. Binding them to the source gives a [`BoundModel`], which is immutable and shared by
//! all threads. Each thread computes successors with a [`Stepper`] of its own.
//!
//! A state is a slice of words. Trailing zero words mean nothing: a state may come back to the
//! model with more of them than it left with, never with fewer. The store keeps only the bits that
//! some state sets, so a model gains nothing by packing its fields tightly.

pub(crate) mod component;
pub(crate) mod log;
pub(crate) mod path;
pub(crate) mod probes;
pub(crate) mod rust;
pub(crate) mod successors;
pub(crate) mod symmetry;

use self::component::{Component, ComponentKind};
use self::successors::{FairStatement, Outcome, Successors};
use self::symmetry::{Lifter, Symmetry};
use crate::base::{Diagnostic, Excerpt, Place, Result};
use crate::ltl::atom::Atom;

/// The value of a variable as reports show it: a number, a truth value or a string.
pub(crate) type JsonValue = serde_json::Value;

/// The code of the finding for an atom that no state of the model can show.
pub(crate) const UNOBSERVABLE: &str = "unobservable-atom";

/// What the names in a formula mean on a model or a log.
pub(crate) trait Namespace {
    /// Whether the model defines this name. A formula then reads it as an atom, even if it is spelt
    /// like an operator.
    fn declares(&self, name: &str) -> bool;

    /// Whether a name that it declares is a constant that equals no other of its type, as an
    /// `mtype` name in Promela.
    fn is_constant(&self, _name: &str) -> bool {
        false
    }

    /// Whether it is known that `name` can have other values than true and false.
    fn is_number(&self, _name: &str) -> bool {
        false
    }

    /// Whether `atom`, which is written as a comparison of `variable`, is read as one. The name may
    /// be a macro's, and a model may have a variable with an atom's whole text.
    fn compares(&self, atom: &str, variable: &str) -> bool {
        self.declares(variable)
            && !self.is_constant(variable)
            && self.macro_value(variable).is_none()
            && !self.declares(atom)
    }

    /// Whether its variables range over the real numbers, as the measurements in a log do.
    fn has_real_numbers(&self) -> bool {
        false
    }

    /// What a macro without parameters expands to.
    fn macro_value(&self, _name: &str) -> Option<String> {
        None
    }

    /// A formula from outside the model, with the model's macros expanded.
    fn expand(&self, formula: Excerpt) -> Result<Excerpt> {
        Ok(formula)
    }
}

pub(crate) trait ModelSource: Namespace + Send + Sync {
    /// The checks that are written in the model itself.
    fn own_checks(&self) -> OwnChecks {
        OwnChecks::default()
    }

    /// The files that the model was read from.
    fn files(&self) -> Vec<std::path::PathBuf>;

    /// What the user should know about how the model was read, whatever is checked.
    fn warnings(&self) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The level beyond which [`bind`](Self::bind) gives nothing smaller.
    fn strongest_reduction(&self) -> Reduction {
        Reduction::None
    }

    /// Among `probes`, and the atoms that they depend on, those whose binding adds steps or states
    /// to the model. Checks may share a binding only if they agree on these.
    fn intrusive_atoms(&self, _probes: &[Probe]) -> Vec<String> {
        Vec::new()
    }

    /// Whether it has statements or named steps, and so can bind a [`Probe::Fair`].
    fn has_labels(&self) -> bool {
        true
    }

    /// Binds `probes`. An atom that the model does not know is an error at the atom's place.
    ///
    /// The model may apply any reduction up to `reduction`, and must number its initial states
    /// alike under all of them.
    fn bind<'a>(
        &'a self,
        probes: &[Probe],
        reduction: Reduction,
    ) -> Result<Box<dyn BoundModel + 'a>>;
}

/// The checks that a model brings with it.
#[derive(Default)]
pub(crate) struct OwnChecks {
    /// Whether `assert` and `deadlock` are checked without being asked for by name.
    pub safety: bool,
    /// The same for `deadlock` alone, in a model that can have no assertions.
    pub deadlock: bool,
    /// Each `ltl` block's name, and its formula after macro expansion.
    pub formulas: Vec<(String, Excerpt)>,
    pub claims: Vec<Claim>,
    pub accept_labels: bool,
    pub progress_labels: bool,
    /// The [intrusive atoms](ModelSource::intrusive_atoms) of all its formulas and claims.
    pub intrusive_atoms: Vec<String>,
}

/// A never claim, as a Büchi automaton that starts in state 0 and reads one model state a step.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub name: Option<String>,
    pub place: Place,
    /// The text of each guard, for reports; a [`Probe::ClaimGuard`] gives its value.
    pub guards: Vec<String>,
    pub states: Vec<ClaimState>,
}

#[derive(Clone, Debug)]
pub(crate) struct ClaimState {
    pub accepting: bool,
    /// The index of a guard, and where it leads.
    pub edges: Vec<(usize, ClaimTarget)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClaimTarget {
    State(usize),
    /// The claim ends or fails an assertion: whatever follows is a violation.
    Matched,
}

/// A fact about a state that some check reads.
#[derive(Clone, Debug)]
pub(crate) enum Probe {
    /// An atom of a formula, and where it was written.
    Atom { atom: Atom, place: Place },
    /// Some process is at an accept label.
    Accept,
    /// Some process is at a progress label.
    Progress,
    /// A guard of one of [`OwnChecks::claims`].
    ClaimGuard { claim: usize, guard: usize },
    /// The label or the name of steps to which fairness is owed. Its value in a state means nothing:
    /// the model lists its [statements](BoundModel::fair_statements) among each step's participants.
    Fair(Excerpt),
    /// A name that [`Stepper::variables`] must give if the model has it. Its value as a probe means
    /// nothing.
    Variable(String),
}

/// How far a model may differ from what was written. Every level keeps the failed assertions,
/// the run-time errors and the deadlocks, and none depends on the order of the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reduction {
    None,
    /// States that no probe and no later step can tell apart may be merged. Each step, its
    /// processes and its position among its siblings are kept, so `X` and fairness are safe.
    Data,
    /// States may also be replaced by symmetric ones. A path must then be [lifted](BoundModel::lifter).
    Symmetry,
    /// As the next level, but without the merges that could lose a fair run. In exchange a loop may
    /// pass for fair that is not, unless the model [keeps fairness](BoundModel::keeps_fairness).
    FairSteps,
    /// Steps that no probe sees may also be merged or ordered, keeping the runs up to stuttering.
    /// A merged step has all its processes as participants, so a loop that passes for fair is. Fair
    /// runs may be lost, unless the model [keeps fairness](BoundModel::keeps_fairness).
    Steps,
}

impl Reduction {
    /// For arrays that are indexed by level.
    pub(crate) const LEVELS: usize = Self::Steps as usize + 1;
    pub(crate) const ALL: [Self; Self::LEVELS] =
        [Self::None, Self::Data, Self::Symmetry, Self::FairSteps, Self::Steps];
}

/// What becomes of a run that reaches a state with no step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeadEnd {
    /// The state repeats for ever.
    Stutters,
    /// It is no run: only infinite paths count.
    HasNoRun,
}

/// The position of a step among the successors of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Choice(pub u32);

/// A model that can evaluate a fixed list of probes.
pub(crate) trait BoundModel: Send + Sync {
    fn stepper(&self) -> Box<dyn Stepper + '_>;

    /// What a state without successors means in this model.
    fn dead_end(&self) -> DeadEnd {
        DeadEnd::Stutters
    }

    /// Whether a step can stand for several of the model as written.
    fn merges_steps(&self) -> bool {
        false
    }

    /// Whether, among the steps that its steppers have given so far, the fair runs are just those
    /// of the model as written, up to stuttering.
    fn keeps_fairness(&self) -> bool {
        true
    }

    fn symmetry(&self) -> &Symmetry {
        Symmetry::NONE
    }

    /// Whether the steps that its steppers have given so far agree with its symmetry. Only a
    /// supplied one can be refuted.
    fn keeps_symmetry(&self) -> bool {
        true
    }

    /// If it uses symmetry, the way from its paths to those of the model as written.
    fn lifter(&self) -> Option<Box<dyn Lifter + '_>> {
        None
    }

    /// The statements that the [`Probe::Fair`] with this index stands for. A model that gives one
    /// for each such probe numbers it as the probe.
    fn fair_statements(&self, probe: usize) -> Vec<FairStatement> {
        vec![FairStatement(probe as u32)]
    }

    /// Roughly how many times slower a step is than one in Promela. It scales the work that goes
    /// into shortening counterexamples.
    fn step_cost(&self) -> usize {
        1
    }

    /// The statements that have never been executed. A stepper's work counts once it is dropped.
    fn unreached(&self) -> Vec<Statement> {
        Vec::new()
    }

    /// All its statements, if it has such. [`Stepper::executed`] gives positions among these.
    fn statements(&self) -> Option<Vec<Statement>> {
        None
    }

    /// What the user should know about how the probe with this index is read.
    fn warnings(&self, _probe: usize) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Whether the states probed so far can show what the probe with this index refers to. A
    /// stepper's work counts once it is dropped.
    fn observability(&self, _probe: usize) -> Observability {
        Observability::Observable
    }
}

/// Whether the states seen so far contain what an atom refers to, such as a process or a value. An
/// atom that refers to nothing is constant, and could make a check pass for no reason.
#[derive(Clone, Debug)]
pub(crate) enum Observability {
    /// They do. More states never undo this.
    Observable,
    /// Nothing is wrong with the atom if these are all the states, but a further state could show
    /// that something is.
    Open,
    /// They do not, for this reason. A further state could change that.
    Unobservable(Diagnostic),
}

/// One thread's means of walking a model. An `Err` ends the whole command, as when an external
/// program crashes; an error in the model's own logic is an [`Outcome`].
pub(crate) trait Stepper: Send {
    /// Appends the initial states to `out`.
    fn initial_states(&mut self, out: &mut Successors) -> Result<()>;

    /// Appends the successors of `state` to `out`, always in the same order.
    fn successors(&mut self, state: &[u64], out: &mut Successors) -> Result<()>;

    /// Does the same for each of `states`, which have `width` words, and notes in `ends` how many
    /// steps `out` then has. It may stop once `out` has [`Successors::BATCH_WORDS`].
    fn successors_of_each(
        &mut self,
        states: &[u64],
        width: usize,
        out: &mut Successors,
        ends: &mut Vec<u32>,
    ) -> Result<()> {
        one_by_one(self, states.chunks_exact(width), out, ends)
    }

    /// Writes the value of each bound probe in `state` to `out`.
    fn probe(&mut self, state: &[u64], out: &mut [Truth]) -> Result<()>;

    /// Whether `state`, which has no successor, is a valid end state and so no deadlock.
    fn is_valid_end(&mut self, state: &[u64]) -> Result<bool>;

    /// Announces that these states will be asked about next, for a model that answers in batches.
    fn expect(&mut self, _states: &mut dyn Iterator<Item = &[u64]>) -> Result<()> {
        Ok(())
    }

    /// The memory that the model holds for the states that it has handed out.
    fn bytes(&self) -> usize {
        0
    }

    /// The steps of the unreduced model that a step of this one stands for.
    fn unfold(&mut self, _state: &[u64], choice: Choice) -> Result<Vec<Choice>> {
        Ok(vec![choice])
    }

    /// What a step does. With no `from`, `choice` is an initial state. This method and those below
    /// are only called on an unreduced model.
    fn describe(&mut self, from: Option<&[u64]>, choice: Choice) -> Result<Description>;

    /// Every variable by name, in a fixed order: `x`, `a[2]`, `P[1]:i`, a channel's contents.
    fn variables(&mut self, state: &[u64]) -> Result<Vec<(String, JsonValue)>>;

    /// The variables that differ in `after`, and then as null those that are gone.
    fn changes(&mut self, before: &[u64], after: &[u64]) -> Result<Vec<(String, JsonValue)>> {
        Ok(difference(self.variables(before)?, self.variables(after)?))
    }

    /// Roughly the nanoseconds that it takes to expand `state`, before
    /// [`step_cost`](BoundModel::step_cost). It is counted, so it is the same on every machine.
    fn work(&mut self, state: &[u64]) -> Result<usize> {
        let mut out = Successors::default();
        self.successors(state, &mut out).map(|()| out.work())
    }

    /// The parts that make up `state`, to show which of them vary. It may be called at any level of
    /// reduction.
    fn components(&mut self, state: &[u64]) -> Result<Vec<Component>> {
        let component = |(name, value): (_, JsonValue)| {
            Component::new(ComponentKind::Variable, name, value.to_string().as_bytes())
        };
        Ok(self.variables(state)?.into_iter().map(component).collect())
    }

    /// The parts of a step to which fairness could be owed, in the order of their execution.
    fn options(&mut self, _from: &[u64], _choice: Choice) -> Result<Vec<StepOption>> {
        Ok(Vec::new())
    }

    /// For each step from `state`, the [statements](BoundModel::statements) that it executes. It may be
    /// called at [`Reduction::Data`] too.
    fn executed(&mut self, _state: &[u64]) -> Result<Vec<Vec<u32>>> {
        Ok(Vec::new())
    }

    /// Each failed assertion and run-time error in the `steps` from a state, with the first step that
    /// has it. Steps that begin alike share what fails before they part.
    fn failures(
        &mut self,
        from: Option<&[u64]>,
        steps: &Successors,
    ) -> Result<Vec<(Choice, Statement)>> {
        let failing =
            (0..).map(Choice).zip(&steps.steps).filter(|it| it.1.outcome != Outcome::Done);
        let described = failing.map(|(choice, _)| {
            let Description { statement, problem, .. } = self.describe(from, choice)?;
            Ok((
                choice,
                problem.unwrap_or(Statement { text: "the step fails".into(), ..statement }),
            ))
        });
        described.collect()
    }

    /// Where each process that is not at a valid end state waits in `state`.
    fn waiting(&mut self, _state: &[u64]) -> Result<Vec<Statement>> {
        Ok(Vec::new())
    }
}

impl dyn Stepper + '_ {
    /// Appends the successors of `from` to `out`, or with `None` the initial states. Searches ask
    /// for steps only through this, since it fails if `out` has outgrown its offsets.
    #[inline]
    pub(crate) fn steps_from(&mut self, from: Option<&[u64]>, out: &mut Successors) -> Result<()> {
        match from {
            Some(state) => self.successors(state, out)?,
            None => self.initial_states(out)?,
        }
        Ok(out.check_size()?)
    }

    /// The same for [`Stepper::successors_of_each`].
    pub(crate) fn steps_from_each(
        &mut self,
        states: &[u64],
        width: usize,
        out: &mut Successors,
        ends: &mut Vec<u32>,
    ) -> Result<()> {
        self.successors_of_each(states, width, out, ends)?;
        Ok(out.check_size()?)
    }
}

/// [`Stepper::successors_of_each`], by asking for one state's successors at a time.
pub(crate) fn one_by_one(
    stepper: &mut (impl Stepper + ?Sized),
    states: std::slice::ChunksExact<u64>,
    out: &mut Successors,
    ends: &mut Vec<u32>,
) -> Result<()> {
    stepper.expect(&mut states.clone())?;
    for state in states {
        stepper.successors(state, out)?;
        ends.push(out.steps.len() as u32);
        if out.words.len() >= Successors::BATCH_WORDS {
            break;
        }
    }
    Ok(())
}

/// What [`Stepper::changes`] gives for two states with these variables.
pub(crate) fn difference(
    before: Vec<(String, JsonValue)>,
    mut after: Vec<(String, JsonValue)>,
) -> Vec<(String, JsonValue)> {
    let mut earlier: hashbrown::HashMap<_, _> =
        before.iter().map(|(name, value)| (name.as_str(), value)).collect();
    after.retain(|(name, value)| earlier.remove(name.as_str()) != Some(value));
    let gone = before.iter().filter(|(name, _)| earlier.contains_key(name.as_str()));
    after.extend(gone.map(|(name, _)| (name.clone(), JsonValue::Null)));
    after
}

/// The value of a probe in a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Truth {
    False,
    True,
    /// Evaluating the probe is a run-time error, such as an index out of range.
    Undefined,
}

impl From<bool> for Truth {
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

/// A statement of the model, as reports show it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Statement {
    /// `P[1]`, or just `P` where no one instance is meant.
    pub process: Option<String>,
    pub place: Option<Place>,
    pub text: String,
}

/// A statement that a step executes, or a whole step of a model that has no statements.
#[derive(Clone, Debug)]
pub(crate) struct StepOption {
    /// Without a place, it is a whole step.
    pub statement: Statement,
    /// With the process and the label, this tells it from all others.
    pub number: usize,
    /// What a [`Probe::Fair`] can call it.
    pub label: Option<String>,
}

/// One of the statements that a step executes.
#[derive(Clone, Debug)]
pub(crate) struct Executed {
    /// How many statements before this one are left out.
    pub skipped: usize,
    pub process: String,
    pub place: Place,
    pub text: String,
    pub fails: bool,
}

/// What one step does, as reports show it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    pub statement: Statement,
    /// Its statements one by one, in a model that has them.
    pub branch: Vec<Executed>,
    /// What the step prints.
    pub output: String,
    pub transfers: Vec<Transfer>,
    /// The failed assertion or run-time error: its place, and as text what went wrong.
    pub problem: Option<Statement>,
}

/// A message that is sent, received, or in a rendezvous both.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Transfer {
    pub(crate) channel: String,
    pub(crate) message: String,
    pub(crate) sender: Option<String>,
    pub(crate) receiver: Option<String>,
}
