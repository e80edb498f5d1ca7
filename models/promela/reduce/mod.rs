//! The static analyses behind the reductions. docs/reductions.md argues that each is sound.
//!
//! - [`data`] finds the variables whose values do not matter.
//! - [`independence`] finds the steps that partial-order reduction may merge, and [`fair`] those
//!   that fair statements observe.
//! - [`scratch`] finds the `hidden` variables that need not be stored, with the help of
//!   [`intervals`].

mod data;
mod fair;
mod independence;
mod intervals;
mod scratch;

use fixedbitset::FixedBitSet;

pub(super) use self::data::{Liveness, relevant, reset_dead, slice_and_reset};
pub(super) use self::independence::{EndUse, Independence};
pub(super) use self::scratch::{can_block, scratch_variables, step_starts};
use super::program::{ControlGraph, LocationId, TransitionId};

/// An analysis whose sets would take more bits than this (16 MiB) is skipped, and reduces nothing.
const MOST_BITS: usize = 1 << 27;

/// Solves a backward data-flow problem over `facts` bits, and returns the least solution by
/// location. `before` turns the facts that hold after a transition into those before it. Returns
/// `None` if the problem is too large.
fn solve_backwards(
    graph: &ControlGraph,
    facts: usize,
    before: &dyn Fn(TransitionId, &mut FixedBitSet),
) -> Option<Vec<FixedBitSet>> {
    let count = graph.locations.len();
    if count.max(graph.transitions.len()).saturating_mul(facts) > MOST_BITS {
        return None;
    }
    let predecessors = graph.predecessors();
    let mut sets = vec![FixedBitSet::with_capacity(facts); count];
    let (mut pending, mut is_pending): (Vec<_>, _) =
        ((0..count).map(LocationId).collect(), vec![true; count]);
    while let Some(at) = pending.pop() {
        is_pending[at.0] = false;
        let mut grew = false;
        for id in graph.locations[at].transitions() {
            let mut set = sets[graph.transitions[id].target.0].clone();
            before(id, &mut set);
            grew |= !set.is_subset(&sets[at.0]);
            sets[at.0].union_with(&set);
        }
        if grew {
            pending.extend(
                predecessors[at.0]
                    .iter()
                    .filter(|earlier| !std::mem::replace(&mut is_pending[earlier.0], true)),
            );
        }
    }
    Some(sets)
}
