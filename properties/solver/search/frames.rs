//! What is known of how many steps the states need to fulfil an eventuality.

use batsat::Lit;

use crate::properties::solver::circuit::Signal;
use crate::properties::solver::tableau::{State, is_within};

/// The levels of one eventuality.
#[derive(Default)]
pub(super) struct Frames(pub Vec<Level>);

pub(super) struct Level {
    /// The states that are blocked here and at every lower level, but not known to be higher up.
    pub blocked: Vec<State>,
    /// Assuming it forbids steps into those, and into the states of higher levels.
    pub switch: Lit,
}

impl Frames {
    pub(super) fn switch(&self, level: usize) -> Lit {
        self.0[level].switch
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|level| level.blocked.len()).sum()
    }

    /// The highest level at which `state` is known to be blocked.
    pub(super) fn level_of(&self, state: &[Signal]) -> Option<usize> {
        self.0.iter().rposition(|level| level.blocked.iter().any(|it| is_within(it, state)))
    }
}
