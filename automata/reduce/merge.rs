//! Merging states on trial.
//!
//! Merging two states can only add words. It adds none exactly if the result still shares no word
//! with the automaton of the negated formula, which a product decides. This finds merges that no
//! simulation shows.

use fixedbitset::FixedBitSet;

use crate::automata::graph::Graph;
use crate::automata::guard::Guards;
use crate::automata::product::Product;
use crate::automata::work::Budget;

pub(super) fn reduce(
    graph: &mut Graph,
    negation: &Graph,
    guards: &mut Guards,
    budget: Budget,
) -> Option<()> {
    // For each state, the negation's states that share a prefix with it, and a suffix.
    let mut before = vec![FixedBitSet::with_capacity(negation.len()); graph.len()];
    let mut after = before.clone();
    for (state, other) in Product::of(graph, negation, guards, budget)?.pairs {
        before[state].insert(other);
    }
    let everywhere =
        (0..graph.len()).flat_map(|state| (0..negation.len()).map(move |other| (state, other)));
    for (state, other) in
        Product::from(everywhere.collect(), graph, negation, guards, budget)?.live()
    {
        after[state].insert(other);
    }

    let mut gone = FixedBitSet::with_capacity(graph.len());
    for p in (0..graph.len()).rev() {
        for q in (p + 1..graph.len()).rev() {
            if gone[q] || !before[p].is_disjoint(&after[q]) || !before[q].is_disjoint(&after[p]) {
                continue;
            }
            let heir: Vec<_> =
                (0..graph.len()).map(|state| if state == q { p } else { state }).collect();
            let mut trial = graph.clone();
            trial.merge(&heir, guards);
            guards.work.spend(8 * trial.transition_count());
            if Product::of(&trial, negation, guards, budget)?.is_empty() {
                *graph = trial;
                gone.insert(q);
                (before[p], after[p]) = (&before[p] | &before[q], &after[p] | &after[q]);
            }
        }
    }
    Some(())
}
