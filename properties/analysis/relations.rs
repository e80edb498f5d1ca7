//! The values that a formula's atoms cannot have together, by the solver.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::automata::Relations;
use crate::ltl::Formula;
use crate::ltl::atom::{Atom, Expression, Numbers};
use crate::properties::solver::Solver;

/// Nobody has said which variables are whole numbers or truth values, so all are taken to be real.
pub(super) fn of(formula: &Formula, solver: &Solver) -> Relations {
    // A quotient of whole numbers is not that of real ones. And at the first steps `prev` has values
    // that the solver does not try.
    let is_plain = |it: &(&Atom, &Formula)| !it.0.contains(['/', '%']) && it.1.lookback() == 0;
    let atoms: Vec<_> = formula.parsed_atoms().filter(is_plain).collect();
    let (mut sharing, mut first_with) = (UnionFind::new(atoms.len()), BTreeMap::new());
    for (at, (_, atom)) in atoms.iter().enumerate() {
        for variable in solver.theory.variables(atom) {
            sharing.union(at, *first_with.entry(variable).or_insert(at));
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (at, (atom, _)) in atoms.iter().enumerate() {
        groups.entry(sharing.find(at)).or_default().push(*atom);
    }
    groups.retain(|_, group| {
        group.iter().any(|it| !matches!(it.expression(), Expression::Variable(_)))
    });
    if groups.is_empty() {
        return Relations::default();
    }
    let mut reals =
        solver.theory.clone().with_numbers(solver.theory.guessed_truths(formula)).over_reals();
    reals.numbers = Numbers::Real;
    let mut letters = Solver { theory: &reals, ..solver.brief() }.letters(formula);
    let texts = groups.into_values().map(|group| group.into_iter().map(|it| &**it).collect());
    Relations::find(texts, |literals| !matches!(letters.with(literals.iter().copied()), Ok(None)))
}
