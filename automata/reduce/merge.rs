//! Merging states on trial.
//!
//! Merging two states can only add words. It adds none exactly if the result still shares no word
//! with the automaton of the negated formula, which their intersection decides. This finds merges
//! that no simulation shows.

use std::borrow::Cow;

use fixedbitset::FixedBitSet;

use crate::automata::graph::Graph;
use crate::automata::guard::Guards;
use crate::automata::intersection::{Intersection, Pair};
use crate::automata::work::{Quota, cost};

pub(super) fn reduce(
    graph: &mut Cow<'_, Graph>,
    negation: &Graph,
    guards: &mut Guards,
    quota: Quota,
) -> Option<()> {
    // The first intersection pairs every two transitions, and is not begun if it cannot be
    // finished.
    guards.work.affords(graph.transition_count() * negation.transition_count(), quota)?;
    // For each state, `before` has the negation's states that some prefix reaches together with it,
    // and `after` those that accept a common suffix with it. If one state's `before` meets
    // another's `after`, merging them would add a word of the negation.
    let mut intersection = Intersection::new(graph, negation, guards, quota)?;
    let partners = |is_partner: &dyn Fn(Pair) -> bool| -> Vec<FixedBitSet> {
        let of = |state| (0..negation.len()).filter(|other| is_partner((state, *other))).collect();
        (0..graph.len()).map(of).collect()
    };
    intersection.explore((graph.initial, negation.initial), guards)?;
    let mut before = partners(&|pair| intersection.is_explored(pair));
    for state in 0..graph.len() {
        (0..negation.len()).try_for_each(|other| intersection.explore((state, other), guards))?;
    }
    let mut after = partners(&|pair| intersection.is_live(pair));

    let mut gone = FixedBitSet::with_capacity(graph.len());
    for p in (0..graph.len()).rev() {
        for q in (p + 1..graph.len()).rev() {
            if gone[q] || !before[p].is_disjoint(&after[q]) || !before[q].is_disjoint(&after[p]) {
                continue;
            }
            let representative: Vec<_> =
                (0..graph.len()).map(|state| if state == q { p } else { state }).collect();
            let mut trial = Graph::clone(graph);
            trial.merge(&representative, guards);
            guards.work.spend(cost::TRANSITION * trial.transition_count());
            let arrivals = before[p].union(&before[q]).map(|other| (p, other));
            if Intersection::new(&trial, negation, guards, quota)?
                .share_no_word(arrivals, guards)?
            {
                *graph = Cow::Owned(trial);
                gone.insert(q);
                (before[p], after[p]) = (&before[p] | &before[q], &after[p] | &after[q]);
            }
        }
    }
    Some(())
}
