//! Minimal deterministic automata by the subset construction: monitors, and the weak automata of
//! obligations (Dax, Eisinger and Klaedtke, with Löding's minimisation).

use smallvec::{SmallVec, smallvec};

use super::{bisimulation, prune};
use crate::automata::emptiness::Components;
use crate::automata::graph::{Acceptance, Graph, Numbering, Transition, unite};
use crate::automata::guard::{Guard, Guards};
use crate::automata::intersection::Intersection;
use crate::automata::work::{Quota, cost};

/// States of an automaton, in ascending order.
pub(super) type Subset = SmallVec<[usize; 8]>;

/// The letters of `moves`, partitioned by the targets that they lead to, unless that makes more
/// than `most` classes. On the letters that lead to `sink`, no other target matters.
pub(super) fn partition<'a>(
    moves: impl Iterator<Item = &'a Transition>,
    sink: Option<usize>,
    most: usize,
    guards: &mut Guards,
    quota: Quota,
) -> Option<Vec<(Guard, Subset)>> {
    let mut moves: Vec<_> =
        moves.map(|to| Transition::uniform(to.target, to.guard, 0, false)).collect();
    unite(&mut moves, guards);
    let settled =
        moves.iter().find(|to| Some(to.target) == sink).map_or(Guard::FALSE, |to| to.guard);
    let mut classes: Vec<(Guard, Subset)> = Vec::with_capacity(2 * moves.len());
    let mut covered = settled;
    for to in moves {
        let letters = guards.and(to.guard, !settled);
        let shared = guards.and(letters, covered);
        for at in 0..if shared == Guard::FALSE { 0 } else { classes.len() } {
            let (class, both) = (classes[at].0, guards.and(classes[at].0, shared));
            if both != Guard::FALSE {
                if both != class {
                    classes.push((guards.and(class, !shared), classes[at].1.clone()));
                }
                classes[at].0 = both;
                classes[at].1.push(to.target);
            }
            guards.work.spend(cost::CONJUNCTION);
        }
        if shared != letters {
            classes.push((guards.and(letters, !covered), smallvec![to.target]));
        }
        covered = guards.or(covered, letters);
        guards.work.spend(cost::SUBSET_TRANSITION);
        guards.work.within(quota).filter(|()| classes.len() <= most)?;
    }
    classes.extend(sink.filter(|_| settled != Guard::FALSE).map(|sink| (settled, smallvec![sink])));
    Some(classes)
}

/// The subset automaton, with every state accepting and without the empty subset, and the subset
/// of each state.
pub(super) fn subsets(
    graph: &Graph,
    most_states: usize,
    guards: &mut Guards,
    quota: Quota,
) -> Option<(Graph, Vec<Subset>)> {
    let sink = (0..graph.len()).find(|state| graph.accepts_everything(*state));
    let mut subsets = Numbering::<Subset>::starting_with(smallvec![graph.initial]);
    let mut rows = vec![];
    while let Some(subset) = subsets.keys.get(rows.len()) {
        let moves = subset.iter().flat_map(|state| &graph.rows[*state]);
        let classes = partition(moves, sink, most_states, guards, quota)?;
        let transition =
            |(guard, subset)| Transition::uniform(subsets.number(subset), guard, 1, true);
        rows.push(classes.into_iter().map(transition).collect());
        (subsets.keys.len() <= most_states).then_some(())?;
    }
    Some((Graph::new(rows, Acceptance::OnStates), subsets.keys))
}

/// The minimal deterministic automaton of the prefixes of a trimmed automaton's words.
pub(super) fn monitor(
    graph: &Graph,
    most_states: usize,
    guards: &mut Guards,
    quota: Quota,
) -> Option<Graph> {
    let (mut monitor, _) = subsets(graph, most_states, guards, quota)?;
    bisimulation::reduce(&mut monitor, guards, quota);
    monitor.retain(|_| true);
    Some(monitor)
}

/// A minimal weak deterministic automaton that accepts every word of a trimmed automaton. If any
/// such automaton accepts no others, as for an obligation, then this one does.
pub(super) fn weak(
    graph: &Graph,
    most_states: usize,
    guards: &mut Guards,
    quota: Quota,
) -> Option<Graph> {
    let (mut weak, _) = subsets(graph, most_states, guards, quota)?;
    let components = weak.components();
    let mut accepting = vec![false; components.count];
    let mut intersection = Intersection::new(&weak, graph, guards, quota)?;
    intersection.explore((weak.initial, graph.initial), guards)?;
    for (state, component) in components.of.iter().enumerate() {
        accepting[*component] |=
            (0..graph.len()).any(|other| intersection.is_on_accepting_cycle((state, other)));
    }
    minimise(&mut weak, &components, &accepting, guards, quota);
    Some(weak)
}

/// Makes a deterministic automaton minimal, with every cycle of an `accepting` component accepting.
pub(super) fn minimise(
    weak: &mut Graph,
    components: &Components,
    accepting: &[bool],
    guards: &mut Guards,
    quota: Quota,
) {
    // Ranks never rise along a transition, and a cycle's rank is even exactly if it accepts. With
    // the lowest such ranks, equivalent states have equal ones. A missing transition counts as
    // one to a rejecting state of rank 1.
    let mut ranks = vec![0; components.count];
    for members in components.bottom_up().chunk_by(|a, b| components.joins(*a, *b)) {
        let component = components.of[members[0]];
        let (mut rank, mut has_cycle) = (0, false);
        for row in members.iter().map(|state| &weak.rows[*state]) {
            let enabled = row.iter().fold(Guard::FALSE, |letters, to| guards.or(letters, to.guard));
            rank = row.iter().map(|to| ranks[components.of[to.target]]).fold(rank, usize::max);
            rank = rank.max(usize::from(enabled != Guard::TRUE));
            has_cycle |= row.iter().any(|to| components.of[to.target] == component);
        }
        ranks[component] =
            rank + usize::from(has_cycle && rank.is_multiple_of(2) != accepting[component]);
    }
    let ranks: Vec<_> = components.of.iter().map(|component| ranks[*component]).collect();
    for (state, rank) in ranks.iter().enumerate() {
        weak.set_accepting(state, rank.is_multiple_of(2));
    }
    if let Some(representative) = bisimulation::classes(weak, ranks, guards, quota) {
        weak.redirect(&representative, guards);
    }
    prune::trim(weak);
}
