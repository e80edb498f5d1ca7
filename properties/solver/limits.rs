//! How much work a solver may do. A *question* is one test of satisfiability.

use crate::automata::{Effort, Translator};
use crate::base::{Limit, Limits};

/// The largest automaton for one question. It bounds the memory where the user has set no cap.
const MOST_STATES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(crate) struct SolverLimits {
    /// For all questions together.
    pub overall: Limits,
    /// The steps of work for each question.
    steps: Option<u64>,
    /// The states of each automaton.
    states: usize,
}

impl SolverLimits {
    pub(crate) fn new(overall: Limits) -> Self {
        Self { overall, steps: None, states: MOST_STATES }
    }

    /// Allows each question this many steps of work.
    pub(crate) fn max_steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// The same, but only if there is no deadline. Whoever sets one is willing to wait for it.
    pub(crate) fn max_steps_unless_timed(self, steps: u64) -> Self {
        if self.overall.time_left().is_some() { self } else { self.max_steps(steps) }
    }

    /// Lowers the limit on the states of each automaton.
    pub(crate) fn max_states(self, states: usize) -> Self {
        Self { states: self.states.min(states), ..self }
    }

    /// A translator for one question. Its effort is low, since each automaton is used only once.
    pub(super) fn translator(&self) -> Translator {
        Translator::new().effort(Effort::Low).max_states(self.states).limits(self.question())
    }

    /// The limits of one question.
    pub(crate) fn question(&self) -> Limits {
        self.steps.map_or_else(|| self.overall.clone(), |steps| self.overall.allowing(steps))
    }
}

/// The work that one search may do before the other has its turn. It is counted and not timed, so
/// the same question always gets the same answer.
pub(super) struct Turn<'a> {
    pub limits: &'a Limits,
    pub left: u64,
}

/// Why a search stops without an answer.
pub(super) enum Stop {
    EndOfTurn,
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl Turn<'_> {
    pub(super) fn spend(&mut self, steps: u64) -> Result<(), Limit> {
        self.left = self.left.saturating_sub(steps);
        self.limits.spend(steps)
    }

    /// Fails unless the turn has more than `steps` left.
    pub(super) fn require(&self, steps: u64) -> Result<(), Stop> {
        if self.left > steps { Ok(()) } else { Err(Stop::EndOfTurn) }
    }
}
