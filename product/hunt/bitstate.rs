//! The bitstate search: one long dive. It starts with a small table of bits, and starts again with
//! a larger one whenever that gets crowded, until the table takes the memory allowed.

use super::bits::Bits;
use super::bounds::{DiveBounds, DiveReport, Ending};
use super::flaws::{FlawDive, Pause, Visited};
use super::order::DiveOrder;
use super::runs;
use crate::base::{Limit, Result};
use crate::product::budget::{Budget, Stop};
use crate::product::doubt::Doubt;
use crate::product::model::BoundModel;
use crate::product::model::path::Path;
use crate::product::model::successors::Participants;
use crate::product::query::Target;
use crate::product::space::graph::Flaw;

/// Small, so that a small model does not pay for clearing a large table.
const FIRST_TABLE_BYTES: usize = 1 << 16;
/// Each table is this many times the last, so the abandoned dives cost little beside the final one.
const TABLE_GROWTH: usize = 8;
/// The table gets one part in this many of a search's memory.
const TABLE_SHARE: usize = 2;
/// And the stack one part in this many.
const STACK_SHARE: usize = 3;
/// Keeps the successors on the stack well within what their buffer can hold.
const LARGEST_STACK_BYTES: usize = u32::MAX as usize;
/// How many states a dive for flaws enters between two looks at its table and its stack.
const STATES_A_LOOK: usize = 64;

/// What the bitstate searches of one model have in common.
pub(in crate::product) struct Bitstate<'a> {
    pub model: &'a dyn BoundModel,
    /// How many probes the model has.
    pub probes: usize,
    pub seed: u64,
    /// How many searches run at once, and so divide the memory among them.
    pub at_once: usize,
    pub budget: &'a Budget,
}

pub(in crate::product) struct BitstateReport {
    /// A path to the target, or why finding none proves nothing.
    pub found: Result<Path, Doubt>,
    pub states: usize,
    pub transitions: u64,
}

impl Bitstate<'_> {
    /// Looks for `target` among at most `visits` states.
    pub(in crate::product) fn search(
        &self,
        target: Target,
        visits: usize,
    ) -> Result<BitstateReport> {
        let memory = self.budget.max_memory / self.at_once;
        let largest_table = memory / TABLE_SHARE;
        let mut bounds = DiveBounds {
            table_bytes: FIRST_TABLE_BYTES.min(largest_table),
            stack_bytes: (memory / STACK_SHARE).min(LARGEST_STACK_BYTES),
            visits: visits.min(self.budget.max_states),
            is_trial: false,
            depth: usize::MAX,
            seed: self.seed,
        };
        let mut met = Participants::default();
        loop {
            bounds.is_trial = bounds.table_bytes < largest_table;
            let dived = match target {
                Target::Flaws(flaws) => self.dive_for_flaws(flaws, bounds),
                Target::Run(query) => {
                    let mut stepper = self.model.stepper();
                    runs::dive(&mut *stepper, self.probes, query, &mut met, bounds, self.budget)
                }
            };
            let DiveReport { ending, states, transitions } = match dived {
                Ok(report) => report,
                Err(Stop::Limit(limit)) => {
                    let found = Err(Doubt::Limit(limit));
                    return Ok(BitstateReport { found, states: 0, transitions: 0 });
                }
                Err(Stop::Error(error)) => return Err(error),
            };
            let report = |found| Ok(BitstateReport { found, states, transitions });
            match ending {
                Ending::Outgrown => {}
                Ending::Crowded => {
                    let larger = bounds.table_bytes.saturating_mul(TABLE_GROWTH);
                    bounds.table_bytes = larger.min(largest_table);
                }
                Ending::Found(path) => return report(Ok(path)),
                Ending::Missed(doubt) => return report(Err(doubt)),
            }
        }
    }

    fn dive_for_flaws(&self, flaws: &[Flaw], bounds: DiveBounds) -> Result<DiveReport, Stop> {
        let (stepper, bits) = (self.model.stepper(), Bits::new(bounds.table_bytes, self.budget)?);
        let mut dive = FlawDive::new(stepper, DiveOrder::Random, bounds.seed, bits, self.budget);
        let ending = loop {
            match dive.resume(flaws, dive.states.saturating_add(STATES_A_LOOK).min(bounds.visits)) {
                Ok(Pause::Found(path, _)) => break Ending::Found(path),
                Ok(Pause::Ended) => break Ending::Missed(dive.visited.doubt(dive.most_depth)),
                Ok(_) if dive.states == bounds.visits => {
                    break Ending::Missed(Doubt::Limit(Limit::States));
                }
                Ok(_) if bounds.is_trial && dive.visited.is_crowded() => break Ending::Crowded,
                Ok(_) if dive.stack_bytes() > bounds.stack_bytes => {
                    dive.most_depth = dive.most_depth.min(dive.depth());
                }
                Ok(Pause::Spent) => {}
                Err(Stop::Limit(limit)) => break Ending::Missed(Doubt::Limit(limit)),
                Err(error) => return Err(error),
            }
        };
        Ok(DiveReport { ending, states: dive.states, transitions: dive.transitions })
    }
}

impl Visited for Bits<'_> {
    #[inline]
    fn insert(&mut self, hash: u64) -> bool {
        Bits::insert(self, hash)
    }

    fn bytes(&self) -> usize {
        0
    }
}
