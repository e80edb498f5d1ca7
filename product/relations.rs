//! What a search or a monitor may take for granted about related atoms.
//!
//! A relation that one state breaks could hide a counterexample. So only the comparisons of one
//! variable with numbers count, which agree for any value, whole, real or missing. Arithmetic can
//! wrap or round, and a macro can expand to anything.

use std::collections::BTreeMap;

use crate::automata::Relations;
use crate::ltl::Formula;
use crate::ltl::atom::{Constraint, Numbers, satisfiable};
use crate::product::model::Namespace;
use crate::product::model::probes::Probes;

pub(crate) fn of(formula: &Formula, probes: &Probes, model: &dyn Namespace) -> Relations {
    let (mut constraints, mut groups) = (BTreeMap::new(), BTreeMap::<_, Vec<&str>>::new());
    for (atom, _) in formula.parsed_atoms() {
        // An atom with no probe is free.
        if let Some(constraint) = Constraint::on_number(atom)
            && model.compares(atom, &constraint.term)
            && probes.id(atom).is_some()
        {
            groups.entry(constraint.term.clone()).or_default().push(atom);
            constraints.insert(&**atom, constraint);
        }
    }
    Relations::find(groups.into_values().filter(|group| group.len() > 1), |literals| {
        let wanted = literals.iter().map(|(atom, value)| (&constraints[atom], *value));
        wanted.clone().all(|(constraint, value)| constraint.admits_missing() == value)
            || satisfiable(wanted, Numbers::Real)
    })
}
