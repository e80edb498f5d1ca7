//! The synchronous product of two automata, for questions about their common words.

use super::graph::{Components, Graph, Transition};
use super::guard::Guards;
use super::work::Budget;

/// The table of pairs is dense, so it has a limit of its own.
const MAX_PAIRS: usize = 1 << 22;

pub(super) struct Product {
    /// A state of each automaton.
    pub pairs: Vec<(usize, usize)>,
    edges: Vec<(usize, usize)>,
    components: Components,
    accepting: Vec<bool>,
}

impl Product {
    /// The part that the initial states reach.
    pub(super) fn of(a: &Graph, b: &Graph, guards: &mut Guards, budget: Budget) -> Option<Self> {
        Self::from(vec![(a.initial, b.initial)], a, b, guards, budget)
    }

    /// The part that the distinct `pairs` reach. They keep their positions.
    pub(super) fn from(
        mut pairs: Vec<(usize, usize)>,
        a: &Graph,
        b: &Graph,
        guards: &mut Guards,
        budget: Budget,
    ) -> Option<Self> {
        let mut numbers = vec![u32::MAX; Some(a.len() * b.len()).filter(|all| *all <= MAX_PAIRS)?];
        guards.work.spend(numbers.len() / 16);
        for (number, (p, q)) in pairs.iter().enumerate() {
            numbers[p * b.len() + q] = number as u32;
        }
        let mut edges = vec![];
        let mut causes: Vec<(&Transition, &Transition)> = vec![];
        let mut from = 0;
        while let Some(&(p, q)) = pairs.get(from) {
            let known = edges.len();
            for e in &a.rows[p] {
                for f in b.rows[q].iter().filter(|f| guards.intersects(e.guard, f.guard)) {
                    let number = &mut numbers[e.target * b.len() + f.target];
                    if *number == u32::MAX {
                        *number = pairs.len() as u32;
                        pairs.push((e.target, f.target));
                    }
                    edges.push((from, *number as usize));
                    causes.push((e, f));
                }
            }
            guards.work.spend(16 + a.rows[p].len() * b.rows[q].len() + 4 * (edges.len() - known));
            guards.work.within(budget)?;
            from += 1;
        }

        let components = Components::of(pairs.len(), edges.iter().copied());
        let width = 1 + a.sets() + b.sets();
        let mut met = vec![false; components.count * width];
        for (&(from, to), (e, f)) in edges.iter().zip(causes) {
            if components.joins(from, to) {
                let met = &mut met[components.of[from] * width..][..width];
                let marks = e.marks.iter().map(|mark| (*mark, f.guard));
                let marks = marks.chain(f.marks.iter().map(|mark| (*mark, e.guard)));
                met[0] = true;
                for (met, (mark, guard)) in met[1..].iter_mut().zip(marks) {
                    *met = *met || guards.intersects(mark, guard);
                }
            }
        }
        let accepting = met.chunks(width).map(|met| met.iter().all(|met| *met)).collect();
        Some(Self { pairs, edges, components, accepting })
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.accepting.contains(&true)
    }

    /// The pairs that lie on an accepting cycle.
    pub(super) fn recurring(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = self.pairs.iter().zip(&self.components.of);
        pairs.filter(|(_, component)| self.accepting[**component]).map(|(pair, _)| *pair)
    }

    /// The pairs whose two states accept a common word.
    pub(super) fn live(mut self) -> impl Iterator<Item = (usize, usize)> {
        let of = self.components.of;
        self.edges.sort_unstable_by_key(|(from, _)| of[*from]);
        for (from, to) in self.edges {
            self.accepting[of[from]] |= self.accepting[of[to]];
        }
        let pairs = self.pairs.into_iter().zip(of);
        pairs.filter(move |(_, component)| self.accepting[*component]).map(|(pair, _)| pair)
    }
}
