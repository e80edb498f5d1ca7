//! The orders in which a dive tries the steps of a state.

use crate::product::model::Choice;
use crate::product::model::successors::StepEntry;

#[derive(Clone, Copy)]
pub(super) enum DiveOrder {
    /// As the model lists them. That runs the oldest process for as long as it can move.
    Listed,
    /// The youngest process first, and its own steps as listed. That is Spin's order.
    YoungestFirst,
    /// That reaches the states that need several processes to take turns.
    Random,
}

impl DiveOrder {
    /// Appends a choice for each of `steps` to `choices`.
    #[inline]
    pub(super) fn list(self, steps: &[StepEntry], seed: u64, choices: &mut Vec<Choice>) {
        let first = choices.len();
        choices.extend((0..steps.len() as u32).map(Choice));
        let own = &mut choices[first..];
        match self {
            Self::Listed => {}
            // Where no two processes can move, that would repeat the listed order.
            Self::YoungestFirst if steps.windows(2).all(|two| two[0].mover == two[1].mover) => {
                own.reverse()
            }
            Self::YoungestFirst => {
                own.sort_by_key(|at| std::cmp::Reverse(steps[at.0 as usize].mover))
            }
            Self::Random => fastrand::Rng::with_seed(seed).shuffle(own),
        }
    }
}
