//! The formula that each state of an automaton stands for.

use std::collections::{BTreeSet, VecDeque};

use crate::automata::graph::Graph;
use crate::automata::guard::Guard;
use crate::automata::reduce::trim;
use crate::automata::terms::{Lowered, Term, Terms};
use crate::automata::work::cost;
use crate::base::Limit;
use crate::ltl::{Binary, Formula, Unary};

/// Terms share their parts, so their formulas can be exponentially large. These are for all states.
const MAX_NODES: usize = 1 << 22;

/// `graph` was reduced from `tableau`, and is deterministic unless its states still have terms.
pub(super) fn of(
    graph: &Graph,
    tableau: Graph,
    terms: &mut Terms,
    formula: &Lowered,
) -> Result<Vec<Formula>, Limit> {
    let own = match graph.terms.is_empty() {
        true => by_shortest_prefixes(graph, tableau, terms),
        false => graph.terms.clone(),
    };
    let mut nodes_left = MAX_NODES;
    let mut raise =
        |term, atoms: &[Formula]| terms.raise(term, atoms, &mut nodes_left).ok_or(Limit::Memory);
    let mut atoms: Vec<_> = formula.atoms.iter().map(|text| Formula::atom(text)).collect();
    for memory in &formula.memories {
        let remembered = match memory.since {
            None => raise(memory.of, &atoms)?,
            Some([Term::TRUE, b]) => Formula::unary(Unary::Once, raise(b, &atoms)?),
            Some([a, b]) => Formula::binary(Binary::Since, raise(a, &atoms)?, raise(b, &atoms)?),
        };
        atoms.push(Formula::unary(Unary::Yesterday, remembered));
    }
    let of_state = |(state, term)| {
        raise(if graph.accepts_everything(state) { Term::TRUE } else { term }, &atoms)
    };
    own.into_iter().enumerate().map(of_state).collect()
}

/// After a prefix, the state of a deterministic automaton accepts what the states do that the
/// tableau can be in.
fn by_shortest_prefixes(graph: &Graph, mut tableau: Graph, terms: &mut Terms) -> Vec<Term> {
    trim(&mut tableau);
    let mut reached = vec![None; graph.len()];
    reached[graph.initial] = Some(BTreeSet::from([tableau.initial]));
    let mut pending = VecDeque::from([graph.initial]);
    while let Some(state) = pending.pop_front() {
        let sources = reached[state].clone().unwrap_or_default();
        for to in &graph.rows[state] {
            if reached[to.target].is_some() {
                continue;
            }
            // The letters are narrowed until all of them take the same moves, as few as may be.
            let (guards, mut letters, mut targets) = (&mut terms.guards, to.guard, BTreeSet::new());
            for move_ in sources.iter().flat_map(|source| &tableau.rows[*source]) {
                guards.work.spend(cost::TRANSITION);
                match guards.and(letters, !move_.guard) {
                    Guard::FALSE => drop(targets.insert(move_.target)),
                    fewer => letters = fewer,
                }
            }
            reached[to.target] = Some(targets);
            pending.push_back(to.target);
        }
    }
    let any = |states: Option<BTreeSet<usize>>| {
        terms.or(states.into_iter().flatten().map(|state| tableau.terms[state]))
    };
    reached.into_iter().map(any).collect()
}
