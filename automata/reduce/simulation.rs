//! Reduction by simulation: merging equivalent states and pruning dominated transitions.

use fixedbitset::FixedBitSet;

use super::prune::simplify_marks;
use crate::automata::emptiness::Components;
use crate::automata::graph::{Graph, Transition};
use crate::automata::guard::{Guard, Guards};
use crate::automata::work::{Quota, cost};

/// The relation has a bit for each pair of states, so larger automata are left as they are.
const MOST_STATES: usize = 4096;

/// Pairs `(p, q)` such that `q` simulates `p`: on each letter of each transition of `p`, it has one
/// that is in at least the same sets, and whose target simulates the target of that one.
struct Relation {
    states: usize,
    pairs: FixedBitSet,
}

impl Relation {
    fn new(states: usize, admits: impl Fn(usize, usize) -> bool) -> Option<Self> {
        let mut pairs =
            FixedBitSet::with_capacity((states <= MOST_STATES).then_some(states * states)?);
        for p in 0..states {
            pairs.extend((0..states).filter(|q| admits(p, *q)).map(|q| p * states + q));
        }
        Some(Self { states, pairs })
    }

    fn holds(&self, p: usize, q: usize) -> bool {
        self.pairs.contains(p * self.states + q)
    }

    fn is_mutual(&self, p: usize, q: usize) -> bool {
        self.holds(p, q) && self.holds(q, p)
    }

    /// Shrinks to the greatest simulation. With `marks_within`, marks count only inside those
    /// components.
    /// The samples of the guards refute most pairs before a decision diagram is touched.
    fn refine(
        &mut self,
        graph: &Graph,
        order: &[usize],
        marks_within: Option<&Components>,
        guards: &mut Guards,
        quota: Quota,
    ) -> Option<()> {
        let counts = |from, to: &Transition| {
            marks_within.is_none_or(|components| components.joins(from, to.target))
        };
        self.shrink(graph, order, guards, quota, |relation, p, e, q, guards| {
            let mut open = guards.samples(e.guard);
            for f in graph.rows[q].iter().filter(|f| relation.holds(e.target, f.target)) {
                let mut letters = guards.samples(f.guard);
                if letters & open != 0 && counts(p, e) && counts(q, f) {
                    for (needed, given) in e.marks.iter().zip(&f.marks) {
                        letters &= !guards.samples(*needed) | guards.samples(*given);
                    }
                }
                open &= !letters;
            }
            open == 0
        })?;
        if guards.samples_are_exact() {
            return Some(());
        }
        self.shrink(graph, order, guards, quota, |relation, p, e, q, guards| {
            let mut open = e.guard;
            graph.rows[q].iter().filter(|f| relation.holds(e.target, f.target)).any(|f| {
                guards.work.spend(cost::OVERLAP_TEST);
                if guards.intersects(open, f.guard) {
                    let letters =
                        if counts(p, e) && counts(q, f) { f.matching(e, guards) } else { f.guard };
                    open = guards.and(open, !letters);
                }
                open == Guard::FALSE
            })
        })
    }

    /// Drops pairs until `answers` accepts every transition of each pair's first state.
    fn shrink(
        &mut self,
        graph: &Graph,
        order: &[usize],
        guards: &mut Guards,
        quota: Quota,
        answers: impl Fn(&Self, usize, &Transition, usize, &mut Guards) -> bool,
    ) -> Option<()> {
        // A transition is looked at again only if its target has lost a pair since.
        let (mut changed, mut checked) = (vec![1; self.states], vec![0; self.states]);
        let mut clock = 1;
        loop {
            let start = clock;
            for &p in order {
                let since = std::mem::replace(&mut checked[p], clock);
                let mut steps = 0;
                for e in &graph.rows[p] {
                    if changed[e.target] <= since {
                        continue;
                    }
                    for &q in order {
                        if p != q && self.holds(p, q) {
                            steps += graph.rows[q].len();
                            if !answers(self, p, e, q, guards) {
                                self.pairs.remove(p * self.states + q);
                                clock += 1;
                                changed[p] = clock;
                            }
                        }
                    }
                    // Scanning a row of the relation takes about a step for every two states.
                    guards.work.spend(std::mem::take(&mut steps) + self.states / 2);
                    guards.work.within(quota)?;
                }
            }
            if clock == start {
                return Some(());
            }
        }
    }

    /// Takes from each transition the letters on which a sibling leads to a strictly better state.
    fn prune(&self, graph: &mut Graph, guards: &mut Guards) {
        for row in &mut graph.rows {
            for worse in 0..row.len() {
                for better in 0..row.len() {
                    let (e, f) = (&row[worse], &row[better]);
                    if self.holds(e.target, f.target)
                        && !self.holds(f.target, e.target)
                        && guards.intersects(e.guard, f.guard)
                    {
                        let lost = f.matching(e, guards);
                        row[worse].restrict(!lost, guards);
                    }
                }
            }
            row.retain(|to| to.guard != Guard::FALSE);
        }
    }

    /// Replaces targets by states of lower components that simulate them. A simulation that ignores
    /// marks between components shows only that one state's language includes another's. That is
    /// enough here, since the change cannot affect the language of a state in a lower component.
    fn prefer_lower(&self, graph: &mut Graph, components: &Components, guards: &mut Guards) {
        for (from, row) in graph.rows.iter_mut().enumerate() {
            for better in 0..row.len() {
                let (target, guard) = (row[better].target, row[better].guard);
                if !components.joins(from, target) {
                    let worse = row
                        .iter_mut()
                        .filter(|to| to.target != target && self.holds(to.target, target));
                    worse.for_each(|to| to.restrict(!guard, guards));
                }
            }
        }
        let order = components.bottom_up();
        let mut representative = self.representatives(&order);
        for state in order {
            representative[state] = if components.joins(state, representative[state]) {
                state
            } else {
                representative[representative[state]]
            };
        }
        graph.redirect(&representative, guards);
    }

    /// For each state, the first in `order` that is equivalent to it.
    fn representatives(&self, order: &[usize]) -> Vec<usize> {
        let representative = |p| order.iter().copied().find(|q| self.is_mutual(p, *q)).unwrap_or(p);
        (0..self.states).map(representative).collect()
    }
}

/// Reduces by direct simulation. The coarser simulation that ignores marks between components is
/// computed and used first, and direct simulation is then refined from it.
pub(super) fn reduce(graph: &mut Graph, guards: &mut Guards, quota: Quota) -> Option<()> {
    let components = graph.components();
    let mut order = components.bottom_up();
    let mut relation = Relation::new(graph.len(), |_, _| true)?;
    relation.refine(graph, &order, Some(&components), guards, quota)?;
    if relation.pairs.count_ones(..) == graph.len() {
        return Some(());
    }
    let before = graph.clone();
    relation.prefer_lower(graph, &components, guards);
    if *graph != before {
        graph.retain(|_| true);
        simplify_marks(graph, guards);
        (order, relation) =
            (graph.components().bottom_up(), Relation::new(graph.len(), |_, _| true)?);
    }
    relation.refine(graph, &order, None, guards, quota)?;
    relation.prune(graph, guards);
    graph.redirect(&relation.representatives(&order), guards);
    graph.retain(|_| true);
    Some(())
}

/// Reduces by direct simulation on the reversed automaton. No other state simulates the initial
/// one.
pub(super) fn backward(graph: &mut Graph, guards: &mut Guards, quota: Quota) -> Option<()> {
    let admits =
        |p, q| (p != graph.initial || p == q) && (!graph.is_accepting(p) || graph.is_accepting(q));
    let mut relation = Relation::new(graph.len(), admits)?;
    let order: Vec<_> = (0..graph.len()).collect();
    let mut reverse = reversed(graph);
    relation.refine(&reverse, &order, None, guards, quota)?;
    relation.prune(&mut reverse, guards);
    let rows = reversed(&reverse).rows;
    if !graph.terms.is_empty() && rows != graph.rows {
        graph.terms.clear();
    }
    graph.rows = rows;
    graph.merge(&relation.representatives(&order), guards);
    Some(())
}

fn reversed(graph: &Graph) -> Graph {
    let mut rows = vec![vec![]; graph.len()];
    for (from, to) in graph.transitions() {
        rows[to.target].push(Transition { target: from, ..to.clone() });
    }
    Graph { initial: graph.initial, ..Graph::new(rows, graph.acceptance) }
}
