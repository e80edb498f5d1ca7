//! A second tableau for `G F a & G F b & ...`, where each of `a, b, ...` is a guarantee: if it
//! holds, a finite prefix shows so.
//!
//! It is that of `F(a & F(b & ...))`, started afresh on each success (Esparza, Křetínský and
//! Sickert). It follows one attempt at a time, where the plain tableau follows overlapping ones.

use super::tableau;
use crate::automata::graph::{Acceptance, Graph, Transition, unite};
use crate::automata::terms::{Lowered, Shape, Strength, Term, Terms};
use crate::automata::work::Bounds;

/// `None` if the formula has another form, or this tableau would gain nothing or pass its bounds.
pub(in crate::automata) fn build(
    terms: &mut Terms,
    formula: &Lowered,
    bounds: Bounds,
) -> Option<Graph> {
    let Shape::Release(Strength::Weak, Term::FALSE, body) = terms.shape(formula.root) else {
        return None;
    };
    let goal = |term: Term| match terms.shape(term) {
        Shape::Until(Strength::Strong, Term::TRUE, goal) if terms.is_safety(!goal) => Some(goal),
        _ => None,
    };
    let goals: Vec<_> = terms.conjuncts(body).into_iter().map(goal).collect::<Option<_>>()?;
    if !formula.memories.is_empty() || goals.iter().all(|goal| terms.as_guard(*goal).is_some()) {
        return None;
    }
    let root = goals.into_iter().fold(Term::TRUE, |rest, goal| {
        let both = terms.and([goal, rest]);
        terms.eventually(both)
    });
    let mut graph = tableau::build(terms, &formula.with_root(root), bounds).ok()?;
    // Only the state without obligations has a cycle that accepts.
    let success = (0..graph.len()).find(|state| graph.accepts_everything(*state))?;
    for (_, to) in graph.transitions_mut() {
        let succeeds = to.target == success;
        *to = Transition::uniform(if succeeds { 0 } else { to.target }, to.guard, 1, succeeds);
    }
    graph.rows.iter_mut().for_each(|row| unite(row, &mut terms.guards));
    Some(Graph { acceptance: Acceptance::OnEdges(1), ..graph })
}
