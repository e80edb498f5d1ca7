//! Deterministic Büchi automata for languages that are not obligations.
//!
//! Boker and Kupferman's construction turns the automaton of the negation into a co-Büchi one, and
//! Miyano and Hayashi's breakpoints make that deterministic. Its complement accepts only words of
//! the formula. It accepts all of them if any deterministic Büchi automaton does.

use super::powerset::{partition, subsets};
use crate::automata::graph::{Acceptance, Graph, Numbering, Transition, unite};
use crate::automata::guard::{Guard, Guards};
use crate::automata::intersection::{Intersection, are_disjoint};
use crate::automata::work::{Bounds, Quota, cost};

/// That complement, with one set on its edges.
///
/// A state has the subset of the negation's states that a prefix reaches. A member is *recurring*
/// if the pair lies on an accepting cycle. The state also has the members that some run has reached
/// through recurring ones since the last breakpoint, and a breakpoint comes when there are none.
pub(super) fn breakpoints(negation: &Graph, guards: &mut Guards, bounds: Bounds) -> Option<Graph> {
    let Bounds { states: most, quota } = bounds;
    let (reached, members) = subsets(negation, most, guards, quota)?;
    let mut pairs = Intersection::new(&reached, negation, guards, quota)?;
    pairs.explore((reached.initial, negation.initial), guards)?;
    let recurring = |subset: usize, states: &[usize]| -> Vec<_> {
        states.iter().copied().filter(|it| pairs.is_on_accepting_cycle((subset, *it))).collect()
    };
    let afresh = |subset: usize| Some((subset, recurring(subset, &members[subset])));
    // The state of the empty subset is `None`.
    let mut states = Numbering::starting_with(afresh(reached.initial));
    let mut rows = vec![];
    while let Some(state) = states.keys.get(rows.len()) {
        let (mut moves, mut blocked) = (vec![], Guard::TRUE);
        if let Some((subset, followed)) = state {
            let onward = followed.iter().flat_map(|state| &negation.rows[*state]);
            let classes = partition(onward, None, most, guards, quota)?;
            for to in &reached.rows[*subset] {
                let mut breaking = to.guard;
                for (letters, targets) in &classes {
                    if guards.intersects(*letters, to.guard)
                        && let targets = recurring(to.target, targets)
                        && !targets.is_empty()
                    {
                        breaking = guards.and(breaking, !*letters);
                        let guard = guards.and(*letters, to.guard);
                        moves.push((Some((to.target, targets)), guard, false));
                    }
                }
                moves.push((afresh(to.target), breaking, true));
                blocked = guards.and(blocked, !to.guard);
                guards.work.spend(cost::SUBSET_TRANSITION + cost::OVERLAP_TEST * classes.len());
            }
        }
        let enabled = moves.into_iter().chain([(None, blocked, true)]);
        let mut row = (enabled.filter(|(_, guard, _)| *guard != Guard::FALSE))
            .map(|(to, guard, breaks)| Transition::uniform(states.number(to), guard, 1, breaks))
            .collect();
        unite(&mut row, guards);
        rows.push(row);
        bounds.check(states.keys.len(), &guards.work).ok()?;
    }
    Some(Graph::new(rows, Acceptance::OnEdges(1)))
}

/// An automaton for the words that a deterministic one rejects. A run follows it through states of
/// the same numbers, and at some point finds it blocked, or guesses a set that it never meets again.
pub(super) fn complement(graph: &Graph, guards: &mut Guards) -> Graph {
    let (states, sets) = (graph.len(), graph.sets());
    let (sink, components) = ((sets + 1) * states, graph.components());
    let mut rows = vec![vec![]; sink + 1];
    for (from, row) in graph.rows.iter().enumerate() {
        let mut blocked = Guard::TRUE;
        for to in row {
            blocked = guards.and(blocked, !to.guard);
            rows[from].push(Transition::uniform(to.target, to.guard, 1, false));
            for (set, mark) in to.marks.iter().enumerate() {
                let (first, avoiding) = ((set + 1) * states, guards.and(to.guard, !*mark));
                if avoiding != Guard::FALSE && components.joins(from, to.target) {
                    for source in [from, first + from] {
                        rows[source].push(Transition::uniform(
                            first + to.target,
                            avoiding,
                            1,
                            true,
                        ));
                    }
                }
            }
        }
        rows[from]
            .extend((blocked != Guard::FALSE).then(|| Transition::uniform(sink, blocked, 1, true)));
    }
    rows[sink].push(Transition::uniform(sink, Guard::TRUE, 1, true));
    guards.work.spend(cost::TRANSITION * (sets + 1) * graph.transition_count());
    Graph { initial: graph.initial, ..Graph::new(rows, Acceptance::OnEdges(1)) }
}

/// Whether a deterministic automaton accepts every word of `other`.
pub(super) fn includes(
    graph: &Graph,
    other: &Graph,
    guards: &mut Guards,
    quota: Quota,
) -> Option<bool> {
    are_disjoint(other, &complement(graph, guards), guards, quota)
}

/// Replaces states of a deterministic automaton, on trial, by others that accept the same words.
/// That keeps it deterministic, but can change which cycles accept.
pub(super) fn merge(graph: &mut Graph, guards: &mut Guards, quota: Quota) -> Option<()> {
    let (original, rejected) = (graph.clone(), complement(graph, guards));
    let mut differences = Intersection::new(&original, &rejected, guards, quota)?;
    let mut kept: Vec<usize> = vec![];
    for state in 0..original.len() {
        let mut is_kept = true;
        'others: for other in &mut kept {
            for pair in [(state, *other), (*other, state)] {
                differences.explore(pair, guards)?;
                if differences.is_live(pair) {
                    continue 'others;
                }
            }
            for (gone, stays) in [(state, *other), (*other, state)] {
                let representative: Vec<_> =
                    (0..graph.len()).map(|it| if it == gone { stays } else { it }).collect();
                let mut trial = graph.clone();
                trial.redirect(&representative, guards);
                guards.work.spend(cost::TRANSITION * trial.transition_count());
                if are_disjoint(&trial, &rejected, guards, quota)?
                    && includes(&trial, &original, guards, quota)?
                {
                    (*graph, *other, is_kept) = (trial, stays, false);
                    break 'others;
                }
            }
        }
        kept.extend(is_kept.then_some(state));
    }
    Some(())
}
