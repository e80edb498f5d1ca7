//! The tableau of Gerth, Peled, Vardi and Wolper, "Simple On-the-fly Automatic Verification of
//! Linear Temporal Logic", with the paper's names. A stack stands in for its recursion.

use std::collections::BTreeSet;
use std::ops::Deref;

use hashbrown::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use crate::automata::graph::{Acceptance, Graph, Numbering, Transition, unite};
use crate::automata::guard::Guard;
use crate::automata::terms::{Lowered, Rewriting, Shape, Strength, Term, Terms};
use crate::automata::work::{Bounds, cost};
use crate::base::Limit;

/// The pseudo-node from which the initial nodes are entered. The others are numbered from 1.
pub(in crate::automata) const INIT: usize = 0;

/// About 1 GiB.
const MAX_EDGES: usize = 12 << 20;

/// Terms in ascending order. Each split copies three such sets, so they are kept flat.
#[derive(Default, PartialEq, Eq, Hash)]
pub(in crate::automata) struct TermSet(SmallVec<[Term; 32]>);

impl TermSet {
    fn insert(&mut self, term: Term) {
        if let Err(at) = self.binary_search(&term) {
            self.0.insert(at, term);
        }
    }

    fn has(&self, term: Term) -> bool {
        self.binary_search(&term).is_ok()
    }
}

/// The derived one copies the terms one by one.
impl Clone for TermSet {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(self))
    }
}

impl Deref for TermSet {
    type Target = [Term];

    fn deref(&self) -> &[Term] {
        &self.0
    }
}

#[derive(Clone, Default)]
pub(in crate::automata) struct Node {
    pub incoming: usize,
    pub new: TermSet,
    pub old: TermSet,
    pub next: TermSet,
}

/// What one call of the paper's `expand` does with a node.
#[derive(Clone, Copy)]
pub(in crate::automata) enum Action {
    Keep(Term),
    Split(Term),
    Discard(Term),
    Store(usize),
    Merge(usize),
}

/// What is told of each call of the paper's `expand`.
pub(in crate::automata) type Observer<'a> =
    dyn FnMut(&mut Terms, &Node, Action) -> Result<(), Limit> + 'a;

/// The search for the successors of a stored node.
struct Expansion {
    pending: Vec<Node>,
    found: Vec<usize>,
}

impl Expansion {
    fn of(incoming: usize, new: TermSet) -> Self {
        Self { pending: vec![Node { incoming, new, ..Node::default() }], found: vec![] }
    }
}

/// The paper's `create_graph`.
///
/// The successors of a node depend on its Next alone, and thousands of nodes can have the same. So
/// unless there is an `observer`, those share one expansion, which each takes up where it stands.
/// The nodes, their numbers and the edges are the paper's either way.
pub(in crate::automata) fn build(
    terms: &mut Terms,
    formula: &Lowered,
    bounds: Bounds,
    mut observer: Option<&mut Observer<'_>>,
) -> Result<Graph, Limit> {
    let root = TermSet(smallvec![with_memories(terms, formula)]);
    let mut nodes = Numbering::starting_with((TermSet::default(), root.clone()));
    let (mut expansions, mut expansion_of) = (vec![Expansion::of(INIT, root.clone())], vec![0]);
    let (mut by_next, mut path, mut edges) = (HashMap::new(), vec![0], 0);
    let mut known_cases = HashMap::new();
    let is_shared = observer.is_none();
    let mut observe = |terms: &mut Terms, node: &Node, action| {
        observer.as_mut().map_or(Ok(()), |observe| observe(terms, node, action))
    };
    while let Some(&current) = path.last() {
        let Expansion { pending, found } = &mut expansions[current];
        let Some(node) = pending.last_mut() else {
            edges += found.len();
            path.pop();
            continue;
        };
        terms.guards.work.spend(cost::GPVW_NODE);
        bounds.check(nodes.keys.len(), &terms.guards.work)?;
        if edges + found.len() > MAX_EDGES {
            return Err(Limit::Memory);
        }
        let Some(&eta) = node.new.first() else {
            let known = nodes.keys.len();
            let name = nodes.number((node.old.clone(), node.next.clone()));
            observe(
                terms,
                node,
                if name < known { Action::Merge(name) } else { Action::Store(name) },
            )?;
            found.push(name);
            pending.pop();
            if name == known {
                let (next, fresh) = (&nodes.keys[name].1, expansions.len());
                let own =
                    if is_shared { *by_next.entry(next.clone()).or_insert(fresh) } else { fresh };
                expansions.extend((own == fresh).then(|| Expansion::of(name, next.clone())));
                expansion_of.push(own);
                path.push(own);
            }
            continue;
        };
        let is_contradiction = terms.as_guard(eta).is_some() && node.old.has(!eta);
        let cases: &[Case] = match is_contradiction {
            true => &[],
            false => known_cases.entry(eta).or_insert_with(|| cases(terms, eta)),
        };
        let action = [Action::Discard, Action::Keep, Action::Split][cases.len().min(2)];
        observe(terms, node, action(eta))?;
        node.new.0.remove(0);
        node.old.insert(eta);
        // The node gives way to a copy for each case, with the first case on top.
        let top = pending.len() - 1;
        (1..cases.len()).for_each(|_| pending.extend_from_within(top..=top));
        pending.truncate(top + cases.len());
        for ((new, next), child) in cases.iter().zip(pending.iter_mut().rev()) {
            new.iter().filter(|term| !child.old.has(**term)).for_each(|it| child.new.insert(*it));
            next.iter().for_each(|term| child.next.insert(*term));
        }
    }
    let (olds, mut nexts): (Vec<_>, Vec<_>) = nodes.keys.into_iter().unzip();
    let (mut entering, sets) = entering(terms, formula, &olds);
    if terms.rewriting == Rewriting::On {
        // Reductions follow, and the first would merge the nodes that share their successors.
        entering.iter_mut().for_each(|to| to.target = expansion_of[to.target]);
        let mut seen = HashSet::new();
        nexts = nexts
            .into_iter()
            .zip(&expansion_of)
            .filter(|it| seen.insert(*it.1))
            .map(|it| it.0)
            .collect();
        expansion_of = (0..expansions.len()).collect();
    } else if edges > MAX_EDGES {
        return Err(Limit::Memory);
    }
    let row = |expansion: usize| {
        let mut row = expansions[expansion].found.iter().map(|to| entering[*to].clone()).collect();
        unite(&mut row, &mut terms.guards);
        row
    };
    let mut graph =
        Graph::new(expansion_of.into_iter().map(row).collect(), Acceptance::OnEdges(sets));
    if formula.wants_state_terms {
        graph.terms = nexts.into_iter().map(|next| terms.and(next.0)).collect();
    }
    Ok(graph)
}

/// What is added to New, and to Next.
type Case = (Vec<Term>, Option<Term>);

/// The paper's table of New1, Next1 and New2: the ways in which `eta` can hold.
fn cases(terms: &mut Terms, eta: Term) -> Vec<Case> {
    match terms.shape(eta) {
        Shape::Guard(Guard::FALSE) => vec![],
        Shape::Guard(_) => vec![(vec![], None)],
        Shape::And(all) => vec![(all.to_vec(), None)],
        Shape::Or(any) => any.iter().map(|term| (vec![*term], None)).collect(),
        Shape::Next(steps, a) => vec![(vec![], Some(terms.next(steps - 1, a)))],
        Shape::Until(_, a, b) => vec![(vec![a], Some(eta)), (vec![b], None)],
        Shape::Release(_, a, b) => vec![(vec![b], Some(eta)), (vec![a, b], None)],
        Shape::Within(steps, a) => {
            vec![(vec![], Some(terms.within(steps - 1, a))), (vec![a], None)]
        }
        Shape::Throughout(steps, a) => vec![(vec![a], Some(!terms.within(steps - 1, !a)))],
    }
}

/// The paper has no past operators, so each memory `m` of `a` is defined by `!m & G(X m <-> a)`.
fn with_memories(terms: &mut Terms, formula: &Lowered) -> Term {
    let mut all = vec![formula.root];
    for memory in &formula.memories {
        let guard = terms.guards.literal(memory.atom, true);
        let now = terms.guard(guard);
        let next = terms.next(1, now);
        let cases = [terms.and([next, memory.of]), terms.and([!next, !memory.of])];
        let definition = terms.or(cases);
        all.extend([!now, terms.always(definition)]);
    }
    terms.and(all)
}

/// The edge into each node, which carries its literals, and the number of acceptance sets. For each
/// `a U b` there is a set of the nodes in which it is not in Old, or `b` is.
fn entering(terms: &mut Terms, formula: &Lowered, olds: &[TermSet]) -> (Vec<Transition>, usize) {
    let promise = |term: &Term| match terms.shape(*term) {
        Shape::Until(Strength::Strong, _, goal) | Shape::Release(Strength::Strong, goal, _) => {
            Some((*term, goal))
        }
        _ => None,
    };
    let promises: BTreeSet<_> =
        olds.iter().flat_map(|old| old.iter()).filter_map(promise).collect();
    let entering = |(target, old): (usize, &TermSet)| {
        let literals = old.iter().filter_map(|term| terms.as_guard(*term)).collect();
        let guard = terms.guards.all(literals);
        let guard = terms.guards.forget_from(guard, formula.first_hidden());
        let mark = |(until, goal): &_| {
            if !old.has(*until) || old.has(*goal) { guard } else { Guard::FALSE }
        };
        Transition { target, guard, marks: promises.iter().map(mark).collect() }
    };
    (olds.iter().enumerate().map(entering).collect(), promises.len())
}
