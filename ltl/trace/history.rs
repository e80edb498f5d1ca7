//! Atoms with `prev`, which one step of a trace cannot settle by itself.

use super::step::TraceStep;
use crate::ltl::atom::{Arithmetic, Atom, AtomError, Role, Scalar, Slot, Valuation};

/// A step's values of the variables of one atom.
struct Given<'a> {
    step: &'a TraceStep,
    names: &'a [String],
}

impl Valuation for Given<'_> {
    fn arithmetic(&self) -> Arithmetic {
        self.step.arithmetic()
    }

    fn value(&self, Slot(at): Slot) -> Result<Scalar<'_>, AtomError> {
        let name = &self.names[at];
        let named = || self.step.literals().find(|it| it.0 == name).map(|it| Scalar::Truth(it.1));
        let value = self.step.value(name).map(Scalar::borrowed).or_else(named);
        value.ok_or_else(|| AtomError::Word(name.clone()))
    }

    /// A name that a step leaves out is false there.
    fn is_true(&self, Slot(at): Slot) -> Result<bool, AtomError> {
        Ok(self.step.truth(&self.names[at]) == Some(true))
    }
}

/// The truth of `atom` at each step, computed from values. There are none if it has no `prev`.
/// [`AtomError::Word`] stands for a variable that a step gives no value.
pub(super) fn truths(steps: &[TraceStep], atom: &Atom) -> Vec<Result<bool, AtomError>> {
    if atom.expression().lookback() == 0 {
        return Vec::new();
    }
    let mut names = Vec::new();
    let bound = atom.expression().bind(&mut |name, role| {
        let is_variable = role == Role::Variable || steps.iter().any(|it| it.value(name).is_some());
        names.extend(is_variable.then(|| name.to_owned()));
        is_variable.then(|| Slot(names.len() - 1))
    });
    let given: Vec<_> = steps.iter().map(|step| Given { step, names: &names }).collect();
    let truths = bound.iter().flat_map(|bound| {
        given.iter().enumerate().map(|(at, now)| bound.truth_after(&given[..at], now))
    });
    truths.collect()
}
