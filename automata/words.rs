//! The words of an automaton: whether it accepts a trace, and an example of one that it does.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::automaton::{Automaton, Edge, Marks, StateId};
use super::graph::{Components, Numbering};
use super::guard::{AtomId, Cube, Guard};
use crate::ltl::{Formula, Trace};

/// How many cubes of one guard are offered to a caller that rejects some.
const MOST_CUBES_TRIED: usize = 256;

/// For each node, its edges: the target's number, and the automaton's edge.
struct Paths<'a> {
    rows: Vec<Vec<(usize, Edge<'a>)>>,
    sets: usize,
}

impl<'a> Paths<'a> {
    /// The components, and whether each holds an accepting cycle.
    fn components(&self) -> (Components, Vec<bool>) {
        let edges = || {
            self.rows
                .iter()
                .enumerate()
                .flat_map(|(from, row)| row.iter().map(move |to| (from, to)))
        };
        let components =
            Components::of(self.rows.len(), edges().map(|(from, (to, _))| (from, *to)));
        let mut met: Vec<Option<Marks>> = vec![None; components.count];
        for (from, (_, edge)) in edges().filter(|(from, (to, _))| components.joins(*from, *to)) {
            met[components.of[from]]
                .get_or_insert_with(|| edge.marks.clone())
                .union_with(edge.marks);
        }
        let accepting = met.iter().map(|met| met.as_ref().is_some_and(Marks::is_full)).collect();
        (components, accepting)
    }

    /// A shortest path from `start` through nodes that are `allowed`, ending with a `wanted` edge.
    fn path(
        &self,
        start: usize,
        allowed: impl Fn(usize) -> bool,
        wanted: impl Fn(usize, &Edge<'_>) -> bool,
    ) -> Option<Vec<(usize, Edge<'a>)>> {
        let mut parents = vec![None; self.rows.len()];
        let mut queue = VecDeque::from([start]);
        while let Some(mut from) = queue.pop_front() {
            let onward = self.rows[from].iter().filter(|(to, _)| allowed(*to));
            let best = onward.clone().filter(|(to, edge)| wanted(*to, edge));
            if let Some(last) = best.max_by_key(|(_, edge)| edge.marks.count_ones(..)) {
                let mut path = vec![*last];
                while let Some((parent, edge)) = parents[from] {
                    path.push((from, edge));
                    from = parent;
                }
                path.reverse();
                return Some(path);
            }
            for &(to, edge) in onward {
                if to != start && parents[to].is_none() {
                    parents[to] = Some((from, edge));
                    queue.push_back(to);
                }
            }
        }
        None
    }

    /// The edges along a short path from node 0 into an accepting cycle, and around it.
    fn lasso(&self) -> Option<(Vec<Edge<'a>>, Vec<Edge<'a>>)> {
        let (components, accepting) = self.components();
        let recurs = |node: usize| accepting[components.of[node]];
        let prefix = if recurs(0) { vec![] } else { self.path(0, |_| true, |to, _| recurs(to))? };
        let knot = prefix.last().map_or(0, |(node, _)| *node);
        let inside = |node| components.joins(node, knot);
        let (mut cycle, mut met, mut at) = (vec![], Marks::with_capacity(self.sets), knot);
        while !met.is_full() || at != knot || cycle.is_empty() {
            let wanted = |to, edge: &Edge<'_>| {
                if met.is_full() { to == knot } else { !edge.marks.is_subset(&met) }
            };
            for (node, edge) in self.path(at, inside, wanted)? {
                met.union_with(edge.marks);
                cycle.push(edge);
                at = node;
            }
        }
        Some((prefix.iter().map(|(_, edge)| *edge).collect(), cycle))
    }
}

impl Automaton {
    /// The part that the initial state reaches, beside a position that `step` advances along the
    /// edges that it allows.
    fn paths(&self, mut step: impl FnMut(usize, Guard) -> Option<usize>) -> Paths<'_> {
        let mut nodes: Numbering<(StateId, usize)> = Numbering::starting_with((self.initial(), 0));
        let mut rows = vec![];
        while let Some(&(state, position)) = nodes.keys.get(rows.len()) {
            let follow = |edge| {
                let Edge { guard, target, .. } = edge;
                Some((nodes.number((target, step(position, guard)?)), edge))
            };
            rows.push(self.edges(state).filter_map(follow).collect());
        }
        Paths { rows, sets: self.set_count() }
    }

    /// Whether the automaton accepts this run.
    pub fn accepts(&self, trace: &Trace) -> bool {
        let values: Vec<_> =
            self.atoms().iter().map(|atom| trace.values(&Formula::atom(atom))).collect();
        let paths = self.paths(|position, guard| {
            let next = if position + 1 < trace.len() { position + 1 } else { trace.prefix_len() };
            self.admits(guard, |atom| Some(values[atom.index()].at(position))).then_some(next)
        });
        paths.components().1.contains(&true)
    }

    /// For each of the `len` steps of a run, the states that one accepting path enters by reading
    /// it, turn after turn. The steps after `prefix` repeat; if there are none, anything may follow.
    pub(crate) fn states_along(
        &self,
        prefix: usize,
        len: usize,
        value: impl Fn(AtomId, usize) -> Option<bool>,
    ) -> Option<Vec<Vec<StateId>>> {
        let (stem, cycle) = self.lasso_along(prefix, len, value)?;
        let mut states = vec![Vec::new(); len];
        for (state, step) in
            stem.into_iter().chain(cycle).zip((0..len).chain((prefix..len).cycle()))
        {
            if !states[step].contains(&state) {
                states[step].push(state);
            }
        }
        Some(states)
    }

    /// The same states in the order of the path: those of its stem, and those of its cycle.
    pub(crate) fn lasso_along(
        &self,
        prefix: usize,
        len: usize,
        value: impl Fn(AtomId, usize) -> Option<bool>,
    ) -> Option<(Vec<StateId>, Vec<StateId>)> {
        let next = |step: usize| if step + 1 < len { step + 1 } else { prefix };
        let paths = self.paths(|step, guard| {
            (step == len || self.admits(guard, |atom| value(atom, step))).then_some(next(step))
        });
        let (stem, cycle) = paths.lasso()?;
        Some([stem, cycle].map(|edges| edges.iter().map(|edge| edge.target).collect()).into())
    }

    /// Whether the automaton accepts no run at all.
    pub fn is_empty(&self) -> bool {
        !self.paths(|_, _| Some(0)).components().1.contains(&true)
    }

    /// The prefix and the cycle of a short accepted word, with few atoms true. It uses only cubes
    /// that are `possible`.
    pub(crate) fn accepted_lasso(
        &self,
        possible: impl Fn(&Cube) -> bool,
    ) -> Option<(Vec<Cube>, Vec<Cube>)> {
        let (mut guards, mut chosen) = (self.guards().clone(), HashMap::new());
        let mut choose = |guard| {
            let mut cubes = guards
                .cubes(guard, MOST_CUBES_TRIED)
                .unwrap_or_else(|| vec![guards.some_cube(guard)]);
            cubes.sort_by_key(|cube| (cube.iter().filter(|(_, value)| *value).count(), cube.len()));
            cubes.into_iter().find(&possible)
        };
        let paths = self.paths(|_, guard| {
            chosen.entry(guard).or_insert_with(|| choose(guard)).as_ref().map(|_| 0)
        });
        let (prefix, cycle) = paths.lasso()?;
        let cubes = |edges: Vec<Edge<'_>>| {
            edges.iter().map(|edge| chosen[&edge.guard].clone()).collect::<Option<Vec<_>>>()
        };
        let (mut prefix, mut cycle) = (cubes(prefix)?, cubes(cycle)?);
        while !prefix.is_empty() && prefix.last() == cycle.last() {
            prefix.pop();
            cycle.rotate_right(1);
        }
        Some((prefix, cycle))
    }
}
