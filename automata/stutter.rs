//! The exact test of stutter invariance, after Michaud and Duret-Lutz.
//!
//! The closure of an automaton also accepts its words with repeated letters left out. A language
//! is stutter-invariant exactly if its closure shares no word with its complement's.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::graph::{Graph, Transition, unite};
use super::guard::{Guard, Guards};
use super::intersection::are_disjoint;
use super::work::{Quota, cost};
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;

/// Whether doubling each step of a few pseudo-random runs changes the formula's value. That refutes
/// most formulas that are not invariant, and costs less than an automaton.
pub(super) fn is_refuted_by_samples(formula: &Formula) -> bool {
    /// The steps before a sample's cycle, and the most in it.
    const PREFIX: usize = 4;
    const LONGEST_CYCLE: usize = 3;
    /// A larger formula has a costlier automaton, and is worth more samples.
    const OPERATORS_A_SAMPLE: usize = 4;
    const MOST_SAMPLES: usize = 8;
    let has_past = formula.occurrences().any(|part| part.node().is_past());
    (0..(formula.size() / OPERATORS_A_SAMPLE).min(MOST_SAMPLES)).any(|sample| {
        let value = |atom: &str, step: usize| {
            // Each step takes one bit from the upper half of the hash.
            FixedState::with_seed(sample as u64).hash_one(atom) >> (32 + step) & 1 == 1
        };
        let len = PREFIX + 1 + (sample + 1) % LONGEST_CYCLE;
        let plain = Lasso { prefix: PREFIX, len, atom: &value }.values(formula);
        let doubled =
            Lasso { prefix: 2 * PREFIX, len: 2 * len, atom: &|atom, step| value(atom, step / 2) }
                .values(formula);
        // Without past operators, the value at each step is that of a suffix, and so a further
        // sample.
        (0..if has_past { 1 } else { 2 * len }).any(|step| plain.at(step / 2) != doubled.at(step))
    })
}

/// Takes automata for a language and for its complement. `None` if the quota runs out.
pub(super) fn is_invariant(
    graph: Graph,
    negation: Graph,
    guards: &mut Guards,
    quota: Quota,
) -> Option<bool> {
    let (graph, negation) = (closure(graph, guards, quota)?, closure(negation, guards, quota)?);
    are_disjoint(&graph, &negation, guards, quota).filter(|_| guards.work.check().is_ok())
}

/// Adds a shortcut for every path whose transitions all read one letter.
fn closure(mut graph: Graph, guards: &mut Guards, quota: Quota) -> Option<Graph> {
    for state in graph.components().bottom_up() {
        loop {
            let mut row = graph.rows[state].clone();
            for first in &graph.rows[state] {
                for second in &graph.rows[first.target] {
                    if guards.intersects(first.guard, second.guard) {
                        let marks =
                            first.marks.iter().zip(&second.marks).map(|(a, b)| guards.or(*a, *b));
                        let mut shortcut = Transition {
                            target: second.target,
                            guard: Guard::TRUE,
                            marks: marks.collect(),
                        };
                        shortcut.restrict(guards.and(first.guard, second.guard), guards);
                        row.push(shortcut);
                    }
                }
                guards.work.spend(cost::TRANSITION * graph.rows[first.target].len());
                guards.work.within(quota)?;
            }
            unite(&mut row, guards);
            if row == graph.rows[state] {
                break;
            }
            graph.rows[state] = row;
        }
    }
    Some(graph)
}
