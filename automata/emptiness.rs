//! Which runs an explicit automaton accepts: its strongly connected components, those among them
//! that accept, and a lasso into one.
//!
//! A graph is given as *rows*: for each node, the edges that leave it. Runs start at node 0.

use std::cell::Cell;
use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use petgraph::algo::{TarjanScc, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

/// Tarjan's algorithm is the quicker, but petgraph's recurses once for each node. This many frames
/// fit any thread's stack, and larger graphs get Kosaraju's, which does not recurse.
const MOST_NODES_FOR_TARJAN: usize = 2000;

/// An edge of a graph with acceptance sets.
pub(crate) trait MarkedEdge {
    fn target(&self) -> usize;

    fn is_in(&self, set: usize) -> bool;

    /// Whether a lasso should take this edge and not an `earlier` one of its row, if both serve.
    fn is_preferred_to(&self, _earlier: &Self) -> bool {
        false
    }
}

/// A target, and the sets that the edge is in.
impl MarkedEdge for (usize, &FixedBitSet) {
    fn target(&self) -> usize {
        self.0
    }

    fn is_in(&self, set: usize) -> bool {
        self.1.contains(set)
    }
}

/// Every edge, with its source.
fn edges<'a, E: 'a>(rows: &'a [impl AsRef<[E]>]) -> impl Iterator<Item = (usize, &'a E)> {
    let rows = rows.iter().enumerate();
    rows.flat_map(|(from, row)| row.as_ref().iter().map(move |edge| (from, edge)))
}

/// Strongly connected components, numbered so that no edge leads to a higher number.
pub(crate) struct Components {
    /// The component of each node.
    pub of: Vec<usize>,
    pub count: usize,
}

impl Components {
    /// The components of a graph whose edges are given as pairs of nodes.
    pub(crate) fn new(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        if nodes == 1 || nodes > MOST_NODES_FOR_TARJAN {
            return Self::by_kosaraju(nodes, edges);
        }
        let mut components = Self { of: vec![0; nodes], count: 0 };
        TarjanScc::new().run(&unlabelled(nodes, edges), |members| components.add(members));
        components
    }

    /// The same components. Those that do not reach each other may come in another order.
    pub(crate) fn by_kosaraju(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        if nodes == 1 {
            return Self { of: vec![0], count: 1 };
        }
        let mut components = Self { of: vec![0; nodes], count: 0 };
        kosaraju_scc(&unlabelled(nodes, edges)).iter().for_each(|members| components.add(members));
        components
    }

    /// The components when only the edges that `keep` passes count. It is given each edge's source.
    pub(crate) fn of_rows<E: MarkedEdge>(
        rows: &[impl AsRef<[E]>],
        mut keep: impl FnMut(usize, &E) -> bool,
    ) -> Self {
        let kept = edges(rows).filter(|(from, edge)| *from != edge.target() && keep(*from, edge));
        Self::new(rows.len(), kept.map(|(from, edge)| (from, edge.target())))
    }

    fn add(&mut self, members: &[NodeIndex]) {
        members.iter().for_each(|node| self.of[node.index()] = self.count);
        self.count += 1;
    }

    /// Whether two nodes are in the same component.
    pub(crate) fn joins(&self, a: usize, b: usize) -> bool {
        self.of[a] == self.of[b]
    }

    /// The nodes, those of the lowest component first.
    pub(crate) fn bottom_up(&self) -> Vec<usize> {
        let mut nodes: Vec<_> = (0..self.of.len()).collect();
        nodes.sort_by_key(|node| self.of[*node]);
        nodes
    }

    /// For each component, whether it accepts: it has inner edges that `keep` passes, and they
    /// meet each of the sets `0..sets`.
    pub(crate) fn accepting<E: MarkedEdge>(
        &self,
        rows: &[impl AsRef<[E]>],
        sets: usize,
        keep: impl Fn(usize, &E) -> bool,
    ) -> Vec<bool> {
        let (mut accepting, mut met) = (vec![false; self.count], vec![false; self.count * sets]);
        for (from, edge) in edges(rows) {
            let component = self.of[from];
            if !accepting[component] && self.joins(from, edge.target()) && keep(from, edge) {
                let met = &mut met[component * sets..][..sets];
                met.iter_mut().enumerate().for_each(|(set, met)| *met = *met || edge.is_in(set));
                accepting[component] = !met.contains(&false);
            }
        }
        accepting
    }

    /// For each component, whether it is *live*: it is `accepting`, or leads to one that is.
    pub(crate) fn live<E: MarkedEdge>(
        &self,
        rows: &[impl AsRef<[E]>],
        accepting: Vec<bool>,
    ) -> Vec<bool> {
        let mut live = accepting;
        for node in self.bottom_up() {
            live[self.of[node]] |= rows[node].as_ref().iter().any(|to| live[self.of[to.target()]]);
        }
        live
    }
}

fn unlabelled(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> DiGraph<(), ()> {
    /// A guess, which saves most graphs from growing their table of edges.
    const EDGES_PER_NODE: usize = 4;
    let mut graph = DiGraph::with_capacity(nodes, EDGES_PER_NODE * nodes);
    for _ in 0..nodes {
        graph.add_node(());
    }
    edges.for_each(|(from, to)| {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
    });
    graph
}

/// The nodes at which a path starts that meets each of the sets `0..sets` infinitely often.
pub(crate) fn live_nodes<E: MarkedEdge>(rows: &[impl AsRef<[E]>], sets: usize) -> FixedBitSet {
    let components = Components::of_rows(rows, |_, _| true);
    let live = components.live(rows, components.accepting(rows, sets, |_, _| true));
    let mut nodes = FixedBitSet::with_capacity(rows.len());
    nodes.extend((0..rows.len()).filter(|node| live[components.of[*node]]));
    nodes
}

/// Two sets, as strong fairness needs them: a cycle that meets the first must meet the second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StreettPair {
    pub request: usize,
    pub response: usize,
}

/// A path from node 0, and a cycle from its end.
pub(crate) struct LassoEdges<'a, E> {
    pub stem: Vec<&'a E>,
    /// Empty if the stem ends at a final node.
    pub cycle: Vec<&'a E>,
}

/// A shortest path to a node that `is_final` or lies on an accepting cycle, and in the second case
/// a short such cycle. A cycle accepts if it meets the sets `0..sets` and satisfies all `pairs`.
pub(crate) fn lasso<'a, E: MarkedEdge>(
    rows: &'a [impl AsRef<[E]>],
    sets: usize,
    pairs: &[StreettPair],
    is_final: impl Fn(usize) -> bool,
) -> Option<LassoEdges<'a, E>> {
    Lassos::new(rows, sets, pairs).nearest(is_final)
}

/// The accepting cycles of a graph, from which lassos can be made.
pub(crate) struct Lassos<'a, 'p, E> {
    rows: Vec<&'a [E]>,
    sets: usize,
    bans: Bans<'p>,
    components: Components,
    accepting: Vec<bool>,
}

impl<'a, 'p, E: MarkedEdge> Lassos<'a, 'p, E> {
    /// With the acceptance of [`lasso`].
    pub(crate) fn new(rows: &'a [impl AsRef<[E]>], sets: usize, pairs: &'p [StreettPair]) -> Self {
        let mut bans = Bans { pairs, banned: FixedBitSet::with_capacity(rows.len() * pairs.len()) };
        loop {
            let components = Components::of_rows(rows, |from, edge| bans.allow(from, edge));
            let accepting = components.accepting(rows, sets, |from, edge| bans.allow(from, edge));
            if !bans.add_unanswered(rows, &components, &accepting) {
                let rows = rows.iter().map(AsRef::as_ref).collect();
                return Self { rows, sets, bans, components, accepting };
            }
        }
    }

    /// As [`lasso`].
    pub(crate) fn nearest(&self, is_final: impl Fn(usize) -> bool) -> Option<LassoEdges<'a, E>> {
        let stem = self.stem_to(|node| self.is_on_cycle(node) || is_final(node))?;
        let entry = stem.last().map_or(0, |edge| edge.target());
        let cycle = match self.is_on_cycle(entry) {
            true => self.cycle_through(entry, usize::MAX, &Cell::new(usize::MAX))?,
            false => Vec::new(),
        };
        Some(LassoEdges { stem, cycle })
    }

    /// Whether there is any, reachable or not.
    pub(crate) fn exist(&self) -> bool {
        self.accepting.contains(&true)
    }

    pub(crate) fn is_on_cycle(&self, node: usize) -> bool {
        self.accepting[self.components.of[node]]
    }

    /// A shortest path to a node that `is_goal`.
    pub(crate) fn stem_to(&self, is_goal: impl Fn(usize) -> bool) -> Option<Vec<&'a E>> {
        match is_goal(0) {
            true => Some(Vec::new()),
            false => {
                shortest_path(&self.rows, 0, usize::MAX, |_, _| true, |to| is_goal(to.target()))
            }
        }
    }

    /// An accepting cycle of at most `most` edges from `entry`, which must be on some. It goes to
    /// the nearest edge in a set that is still missing, until none is, and then back. Each edge that
    /// is looked at takes one from `work`, and none is once that is 0.
    pub(crate) fn cycle_through(
        &self,
        entry: usize,
        most: usize,
        work: &Cell<usize>,
    ) -> Option<Vec<&'a E>> {
        let is_inner = |from, edge: &E| {
            work.replace(work.get().saturating_sub(1)) > 0
                && self.components.joins(entry, edge.target())
                && self.bans.allow(from, edge)
        };
        let (mut cycle, mut at) = (Vec::<&E>::new(), entry);
        let (mut unmet, mut unanswered) = (Vec::from_iter(0..self.sets), self.bans.pairs.to_vec());
        loop {
            let is_requested = |pair: &&StreettPair| cycle.iter().any(|it| it.is_in(pair.request));
            let responses = unanswered.iter().filter(is_requested).map(|pair| pair.response);
            let missing: Vec<_> = unmet.iter().copied().chain(responses).collect();
            if missing.is_empty() && at == entry && !cycle.is_empty() {
                return Some(cycle);
            }
            let is_goal = |edge: &E| match missing.is_empty() {
                true => edge.target() == entry,
                false => missing.iter().any(|set| edge.is_in(*set)),
            };
            let path = shortest_path(&self.rows, at, most - cycle.len(), is_inner, is_goal)?;
            let meets = |set| path.iter().any(|edge| edge.is_in(set));
            unmet.retain(|set| !meets(*set));
            unanswered.retain(|pair| !meets(pair.response));
            at = path.last()?.target();
            cycle.extend(path);
        }
    }
}

/// Requests that no accepting cycle through a node can meet. Without their edges a component may
/// fall into smaller ones, which are judged again (Emerson and Lei).
struct Bans<'a> {
    pairs: &'a [StreettPair],
    /// A bit for each node and pair.
    banned: FixedBitSet,
}

impl Bans<'_> {
    fn allow(&self, from: usize, edge: &impl MarkedEdge) -> bool {
        let mut pairs = self.pairs.iter().zip(from * self.pairs.len()..);
        !pairs.any(|(pair, bit)| self.banned[bit] && edge.is_in(pair.request))
    }

    /// Bans the requests that an `accepting` component meets without their responses. Returns
    /// whether there were any.
    fn add_unanswered<E: MarkedEdge>(
        &mut self,
        rows: &[impl AsRef<[E]>],
        components: &Components,
        accepting: &[bool],
    ) -> bool {
        let width = self.pairs.len();
        if width == 0 {
            return false;
        }
        let mut requested = FixedBitSet::with_capacity(components.count * width);
        let mut answered = requested.clone();
        for (from, edge) in edges(rows) {
            let component = components.of[from];
            if accepting[component]
                && components.joins(from, edge.target())
                && self.allow(from, edge)
            {
                for (pair, bit) in self.pairs.iter().zip(component * width..) {
                    requested.extend(edge.is_in(pair.request).then_some(bit));
                    answered.extend(edge.is_in(pair.response).then_some(bit));
                }
            }
        }
        requested.difference_with(&answered);
        for (node, component) in components.of.iter().enumerate() {
            let unanswered = (0..width).filter(|pair| requested[component * width + pair]);
            self.banned.extend(unanswered.map(|pair| node * width + pair));
        }
        !requested.is_clear()
    }
}

/// A shortest path of allowed edges from `start` that ends with a goal edge, if it has at most
/// `most`.
fn shortest_path<'a, E: MarkedEdge>(
    rows: &[&'a [E]],
    start: usize,
    most: usize,
    is_allowed: impl Fn(usize, &E) -> bool,
    is_goal: impl Fn(&E) -> bool,
) -> Option<Vec<&'a E>> {
    // The edge by which each node was first reached, with its source.
    let mut arrivals = HashMap::<usize, Option<(usize, &E)>>::from([(start, None)]);
    let mut queue = VecDeque::from([(start, 0)]);
    while let Some((from, length)) = queue.pop_front().filter(|(_, length)| *length < most) {
        let allowed = rows[from].iter().filter(|edge| is_allowed(from, edge));
        let goals = allowed.clone().filter(|edge| is_goal(edge));
        let best = goals.reduce(|best, edge| if edge.is_preferred_to(best) { edge } else { best });
        if let Some(last) = best {
            let back = std::iter::successors(Some((from, last)), |(node, _)| arrivals[node]);
            let mut path: Vec<_> = back.map(|(_, edge)| edge).collect();
            path.reverse();
            return Some(path);
        }
        for edge in allowed {
            if let Entry::Vacant(vacant) = arrivals.entry(edge.target()) {
                vacant.insert(Some((from, edge)));
                queue.push_back((edge.target(), length + 1));
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A target, and a bit for each set.
    struct Bits(usize, u8);

    impl MarkedEdge for Bits {
        fn target(&self) -> usize {
            self.0
        }

        fn is_in(&self, set: usize) -> bool {
            self.1 >> set & 1 == 1
        }
    }

    const PAIRS: [StreettPair; 2] =
        [StreettPair { request: 1, response: 2 }, StreettPair { request: 3, response: 4 }];

    fn accepts(met: u8, pairs: &[StreettPair]) -> bool {
        let met = Bits(0, met);
        met.is_in(0) && pairs.iter().all(|it| !met.is_in(it.request) || met.is_in(it.response))
    }

    /// Where the paths from `start` end, with the sets that they meet.
    fn paths(rows: &[Vec<Bits>], start: usize) -> Vec<(usize, u8)> {
        let (mut found, mut pending) = (Vec::new(), vec![(start, 0)]);
        while let Some((node, met)) = pending.pop() {
            for next in rows[node].iter().map(|edge| (edge.0, met | edge.1)) {
                if !found.contains(&next) {
                    found.push(next);
                    pending.push(next);
                }
            }
        }
        found
    }

    #[test]
    fn a_lasso_is_found_exactly_if_a_reachable_cycle_accepts() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut found = 0;
        for round in 0..2000 {
            let (nodes, pairs) = (random.usize(1..6), &PAIRS[..round % 3]);
            let mut row = |_| -> Vec<_> {
                let count = random.usize(..4);
                let edge = |_| Bits(random.usize(..nodes), random.u8(..) & random.u8(..));
                (0..count).map(edge).collect()
            };
            let rows: Vec<_> = (0..nodes).map(&mut row).collect();
            let exists = paths(&rows, 0).iter().any(|&(node, _)| {
                paths(&rows, node).iter().any(|&(end, met)| end == node && accepts(met, pairs))
            });
            let lasso = lasso(&rows, 1, pairs, |_| false);
            assert_eq!(lasso.is_some(), exists);
            assert!(!pairs.is_empty() || live_nodes(&rows, 1)[0] == exists);
            let Some(LassoEdges { stem, cycle }) = lasso else { continue };
            let follow = |at: usize, edge: &&Bits| {
                assert!(rows[at].iter().any(|own| std::ptr::eq(own, *edge)));
                edge.0
            };
            let entry = stem.iter().fold(0, follow);
            assert_eq!(cycle.iter().fold(entry, follow), entry);
            assert!(accepts(cycle.iter().fold(0, |met, edge| met | edge.1), pairs));
            found += 1;
        }
        assert!((400..1600).contains(&found), "{found}");
    }

    #[test]
    fn long_cycles_fit_an_ordinary_stack() {
        for nodes in [MOST_NODES_FOR_TARJAN, 50 * MOST_NODES_FOR_TARJAN] {
            let rows: Vec<_> = (0..nodes).map(|at| [Bits((at + 1) % nodes, 1)]).collect();
            assert_eq!(lasso(&rows, 1, &[], |_| false).unwrap().cycle.len(), nodes);
        }
    }
}
