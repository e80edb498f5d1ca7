//! From sets of transitions to accepting states, with as few copies of states as can be found.
//!
//! The usual construction copies each state once for each *level*: the number of sets that a run
//! has met, in a fixed order, since it last accepted. Here a state through which every cycle
//! accepts becomes accepting without copies. Only accepting components of the rest get levels.

use crate::automata::emptiness::Components;
use crate::automata::graph::{Acceptance, Graph, Numbering, Transition, unite};
use crate::automata::guard::{Guard, Guards};
use crate::automata::work::{Bounds, cost};
use crate::base::Limit;

/// The copies of one component's states.
struct Copies {
    /// The original of each copy, and whether the copy accepts.
    states: Vec<(usize, bool)>,
    /// The transitions among the copies.
    rows: Vec<Vec<(usize, Guard)>>,
}

pub(super) fn degeneralise(
    graph: &Graph,
    guards: &mut Guards,
    bounds: Bounds,
) -> Result<Graph, Limit> {
    if graph.acceptance == Acceptance::OnStates {
        return Ok(graph.clone());
    }
    let mut can_reject = vec![false; graph.len()];
    let avoiding: Vec<_> = (0..graph.sets())
        .map(|set| graph.components_where(|_, to| to.marks[set] != to.guard))
        .collect();
    for (from, to) in graph.transitions() {
        let avoids = |(mark, parts): (&Guard, &Components)| {
            *mark != to.guard && parts.joins(from, to.target)
        };
        can_reject[from] |= to.marks.iter().zip(&avoiding).any(avoids);
    }
    let parts = graph.components_where(|from, to| can_reject[from] && can_reject[to.target]);
    let accepting = graph.accepting_components(&parts);

    let mut all = Copies { states: vec![], rows: vec![] };
    let mut entry = vec![0; graph.len()];
    for members in parts.bottom_up().chunk_by(|a, b| parts.joins(*a, *b)) {
        let copies = if can_reject[members[0]] && accepting[parts.of[members[0]]] {
            fewest_copies(graph, members, &parts, &avoiding, guards, bounds)?
        } else {
            let row = |state: &usize| {
                let inner = graph.rows[*state]
                    .iter()
                    .filter_map(|to| Some((members.binary_search(&to.target).ok()?, to.guard)));
                inner.collect()
            };
            let states = members.iter().map(|state| (*state, !can_reject[*state])).collect();
            Copies { states, rows: members.iter().map(row).collect() }
        };
        let offset = all.states.len();
        // A run may enter at any level. An accepting copy is the likeliest to be needed anyway.
        for wanted in [false, true] {
            let copies =
                copies.states.iter().enumerate().rev().filter(|(_, copy)| copy.1 == wanted);
            copies.for_each(|(at, (state, _))| entry[*state] = offset + at);
        }
        all.states.extend(copies.states);
        let moved = |row: Vec<(usize, Guard)>| {
            row.into_iter().map(|(to, guard)| (offset + to, guard)).collect()
        };
        all.rows.extend(copies.rows.into_iter().map(moved));
        bounds.check(all.states.len(), &guards.work)?;
    }

    let row = |((state, is_accepting), inner): ((usize, bool), Vec<(usize, Guard)>)| {
        let leaving = graph.rows[state].iter().filter(|to| !parts.joins(state, to.target));
        let all = inner.into_iter().chain(leaving.map(|to| (entry[to.target], to.guard)));
        let mut row = all
            .map(|(target, guard)| Transition::uniform(target, guard, 1, is_accepting))
            .collect();
        unite(&mut row, guards);
        row
    };
    let terms =
        all.states.iter().map_while(|(state, _)| graph.terms.get(*state).copied()).collect();
    let rows = all.states.into_iter().zip(all.rows).map(row).collect();
    let mut buchi =
        Graph { initial: entry[graph.initial], rows, acceptance: Acceptance::OnStates, terms };
    buchi.retain(|_| true);
    Ok(buchi)
}

/// The smallest of up to four ways to copy a component. The sets are taken in both orders, and both
/// as they are and *saturated*: with each transition added that lies on no cycle avoiding the set.
/// `avoiding` has, for each set, the components of the transitions that can avoid it.
fn fewest_copies(
    graph: &Graph,
    members: &[usize],
    parts: &Components,
    avoiding: &[Components],
    guards: &mut Guards,
    bounds: Bounds,
) -> Result<Copies, Limit> {
    let inner =
        |state: usize| graph.rows[state].iter().filter(move |to| parts.joins(state, to.target));
    let is_open = |set: &usize| {
        members.iter().any(|state| inner(*state).any(|to| to.marks[*set] != to.guard))
    };
    let sets: Vec<_> = (0..graph.sets()).filter(is_open).collect();
    let reversed =
        (sets.len() > 1 && members.len() > 1).then(|| sets.iter().rev().copied().collect());
    let mut tried = vec![];
    for order in std::iter::once(sets).chain(reversed) {
        for saturates in [false, true].into_iter().take(members.len()) {
            let mark = |from, to: &Transition, level: usize| {
                let set: usize = *order.get(level)?;
                Some(if saturates && !avoiding[set].joins(from, to.target) {
                    to.guard
                } else {
                    to.marks[set]
                })
            };
            let mut copies = Numbering::starting_with((members[0], 0));
            let mut rows = vec![];
            while let Some(&(state, level)) = copies.keys.get(rows.len()) {
                let mut row = vec![];
                for to in inner(state) {
                    let (mut level, mut letters) =
                        (if level == order.len() { 0 } else { level }, to.guard);
                    while letters != Guard::FALSE {
                        let mark = mark(state, to, level).unwrap_or(Guard::FALSE);
                        let stops = guards.and(letters, !mark);
                        if stops != Guard::FALSE {
                            row.push((copies.number((to.target, level)), stops));
                        }
                        (level, letters) = (level + 1, guards.and(letters, mark));
                    }
                }
                guards.work.spend(cost::TRANSITION * row.len());
                bounds.check(copies.keys.len(), &guards.work)?;
                rows.push(row);
            }
            let states = copies
                .keys
                .into_iter()
                .map(|(state, level)| (state, level == order.len()))
                .collect();
            tried.push(lowest_component(Copies { states, rows }));
        }
    }
    let size =
        |copies: &Copies| (copies.states.len(), copies.rows.iter().map(Vec::len).sum::<usize>());
    Ok(tried.into_iter().min_by_key(size).expect("one order is always tried"))
}

/// Keeps a bottom component of the copies. It has a copy of every state, so the rest is not needed.
fn lowest_component(copies: Copies) -> Copies {
    let edges = copies
        .rows
        .iter()
        .enumerate()
        .flat_map(|(from, row)| row.iter().map(move |(to, _)| (from, *to)));
    let components = Components::new(copies.states.len(), edges);
    let kept: Vec<_> = (0..copies.states.len()).filter(|copy| components.of[*copy] == 0).collect();
    let renumbered =
        |&(to, guard): &(usize, Guard)| (kept.partition_point(|copy| *copy < to), guard);
    Copies {
        states: kept.iter().map(|copy| copies.states[*copy]).collect(),
        rows: kept.iter().map(|copy| copies.rows[*copy].iter().map(renumbered).collect()).collect(),
    }
}
