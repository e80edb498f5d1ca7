//! The values that a formula's atoms cannot have together, by the solver.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::automata::Relations;
use crate::ltl::Formula;
use crate::ltl::atom::{Expression, Numbers};
use crate::properties::solver::Solver;

/// Nobody has said whether the numbers are whole, so values must be impossible either way.
pub(super) fn of(formula: &Formula, solver: &Solver) -> Relations {
    // At the first steps, `prev` has values that the solver does not try.
    let atoms: Vec<_> = formula.parsed_atoms().filter(|(_, atom)| atom.lookback() == 0).collect();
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
    let mut reals = solver.theory.over_reals();
    reals.numbers = Numbers::Real;
    let mut letters =
        [&reals, solver.theory].map(|theory| Solver { theory, ..solver.brief() }.letters(formula));
    let texts = groups.into_values().map(|group| group.into_iter().map(|it| &**it).collect());
    Relations::find(texts, |literals| {
        letters.iter_mut().any(|it| !matches!(it.with(literals.iter().copied()), Ok(None)))
    })
}
