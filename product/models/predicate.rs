//! Atoms that are evaluated on named variables.

use std::borrow::Cow;

use super::scalar::{Misfit, Scalar};
use crate::ltl::expression::{Expression, Operator, Resolve, Slot};
use crate::ltl::text::{Error, Place, Result, abridged, nearest};
use crate::product::model::{Probe, Truth};

/// How many of a model's names an error lists.
const MOST_LISTED: usize = 12;
const LONGEST_LISTED: usize = 40;

/// The variables of one state, or the cells of one row.
pub(super) trait Scope {
    /// Whether the quotient of whole numbers is whole.
    const TRUNCATES: bool = true;

    fn value(&self, slot: Slot) -> Result<Scalar<'_>, Misfit>;

    #[inline]
    fn is_true(&self, slot: Slot) -> Result<bool, Misfit> {
        self.value(slot)?.is_true()
    }

    /// Whether the variable is this text. `None` if it is a number or a truth value.
    #[inline]
    fn is(&self, slot: Slot, text: &str) -> Result<Option<bool>, Misfit> {
        Ok(match self.value(slot)? {
            Scalar::Text(own) => Some(own == text),
            Scalar::Missing => Some(false),
            _ => None,
        })
    }
}

impl Scope for [Scalar<'_>] {
    #[inline]
    fn value(&self, slot: Slot) -> Result<Scalar<'_>, Misfit> {
        Ok(self[slot.0].borrowed())
    }
}

/// The probes of a model, bound to its variables.
pub(super) struct Predicates {
    /// A label that only Promela has is an expression that is never true.
    expressions: Vec<Expression>,
    probes: Vec<Probe>,
    names: Names,
}

/// What a model knows, for the errors about what it does not.
pub(super) struct Names {
    /// As in "the log has no column".
    pub lacks: &'static str,
    pub known: Vec<String>,
}

impl Names {
    fn unknown(&self, name: &str, place: Option<Place>) -> Error {
        let error =
            place.into_iter().fold(Error::new(format!("{} `{name}`", self.lacks)), Error::or_at);
        if let Some(near) = nearest(name, &self.known) {
            return error.note(format!("did you mean `{near}`?"));
        }
        let listed = self.known.iter().take(MOST_LISTED);
        let listed: Vec<_> =
            listed.map(|name| format!("`{}`", abridged(name, LONGEST_LISTED))).collect();
        error.note(match self.known.len() {
            0 => "it has none".to_owned(),
            1..=MOST_LISTED => format!("it has {}", listed.join(", ")),
            all => format!("it has {} and {} more", listed.join(", "), all - MOST_LISTED),
        })
    }
}

impl Predicates {
    pub(super) fn bind(probes: &[Probe], names: Names, resolve: &mut Resolve) -> Result<Self> {
        let read = |probe: &Probe| match probe {
            Probe::Atom { text, place } => Expression::read(text, resolve)
                .map_err(|name| names.unknown(&name, Some(place.clone()))),
            _ => Ok(Expression::Whole(0)),
        };
        let expressions = probes.iter().map(read).collect::<Result<_>>()?;
        Ok(Self { expressions, probes: probes.to_vec(), names })
    }

    /// For a model, where faulty arithmetic leaves an atom undefined.
    pub(super) fn evaluate(&self, scope: &(impl Scope + ?Sized), out: &mut [Truth]) -> Result<()> {
        for (at, (expression, out)) in self.expressions.iter().zip(out).enumerate() {
            *out = match truth(expression, scope) {
                Ok(truth) => truth.into(),
                Err(Misfit::Arithmetic) => Truth::Undefined,
                Err(misfit) => return Err(self.refused(at, misfit)),
            };
        }
        Ok(())
    }

    /// For a log, where every atom must have a value.
    #[inline]
    pub(super) fn decide(&self, scope: &impl Scope, out: &mut [bool]) -> Result<()> {
        for (at, (expression, out)) in self.expressions.iter().zip(out).enumerate() {
            *out = truth(expression, scope).map_err(|misfit| self.refused(at, misfit))?;
        }
        Ok(())
    }

    /// The error for a name that was let through, and has turned out to be no variable.
    pub(super) fn unknown(&self, name: &str) -> Error {
        let place = self.probes.iter().find_map(|probe| match probe {
            Probe::Atom { text, place } if text.contains(name) => Some(place.clone()),
            _ => None,
        });
        self.names.unknown(name, place)
    }

    #[cold]
    fn refused(&self, at: usize, misfit: Misfit) -> Error {
        let Probe::Atom { text, place } = &self.probes[at] else {
            return Error::new("a label has no value");
        };
        let why = match misfit {
            Misfit::Symbol(name) => {
                let advice = format!("to compare with a text, write \"{name}\"");
                return self.names.unknown(&name, Some(place.clone())).note(advice);
            }
            Misfit::Arithmetic => {
                "it divides by zero, overflows or takes bits of a fraction".into()
            }
            Misfit::Value(why) => why,
        };
        Error::at(place.clone(), format!("`{text}` has no value: {why}"))
    }
}

/// The commonest atoms come first, and are decided without a call.
#[inline(always)]
fn truth<S: Scope + ?Sized>(expression: &Expression, scope: &S) -> Result<bool, Misfit> {
    match expression {
        Expression::Variable(slot) => return scope.is_true(*slot),
        Expression::Is { variable, text, is_symbol } => {
            return match scope.is(*variable, text)? {
                None if *is_symbol => Err(Misfit::Symbol(text.clone())),
                answer => Ok(answer == Some(true)),
            };
        }
        Expression::Chain(first, rest) => {
            if let (
                Expression::Variable(slot),
                [(Operator::Compare(relation), Expression::Whole(whole))],
            ) = (&**first, &rest[..])
            {
                return scope.value(*slot)?.stands(*relation, &Scalar::Whole(*whole));
            }
        }
        _ => {}
    }
    value(expression, scope)?.is_true()
}

fn value<'a, S: Scope + ?Sized>(
    expression: &'a Expression,
    scope: &'a S,
) -> Result<Scalar<'a>, Misfit> {
    Ok(match expression {
        Expression::Whole(whole) => Scalar::Whole(*whole),
        Expression::Real(real) => Scalar::Real(*real),
        Expression::Text(text) => Scalar::Text(Cow::Borrowed(text)),
        Expression::Variable(slot) => scope.value(*slot)?,
        Expression::Is { .. } => Scalar::Truth(truth(expression, scope)?),
        Expression::Not(operand) => Scalar::Truth(!truth(operand, scope)?),
        Expression::Conditional(parts) => {
            value(&parts[if truth(&parts[0], scope)? { 1 } else { 2 }], scope)?
        }
        Expression::Chain(first, rest) => {
            let mut left = value(first, scope)?;
            for (operator, operand) in rest {
                left = match *operator {
                    Operator::And => Scalar::Truth(left.is_true()? && truth(operand, scope)?),
                    Operator::Or => Scalar::Truth(left.is_true()? || truth(operand, scope)?),
                    Operator::Compare(relation) => {
                        Scalar::Truth(left.stands(relation, &value(operand, scope)?)?)
                    }
                    Operator::Compute(operator) => {
                        left.computed(operator, &value(operand, scope)?, S::TRUNCATES)?
                    }
                };
            }
            left
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ltl::text::Excerpt;

    fn evaluated(atom: &str) -> Result<Truth> {
        let known = ["n", "big", "state", "up[0]", "gone", "size"].map(String::from);
        let values = [
            Scalar::Whole(7),
            Scalar::Whole(u64::MAX.into()),
            Scalar::Text("idle".into()),
            Scalar::Truth(true),
            Scalar::Missing,
            Scalar::Text("5 kB".into()),
        ];
        let probe = Probe::Atom { text: atom.into(), place: Excerpt::named("", atom).whole() };
        let names = Names { lacks: "there is no", known: known.to_vec() };
        let mut resolve = |name: &str, _| known.iter().position(|it| it == name).map(Slot);
        let mut out = [Truth::False];
        Predicates::bind(&[probe], names, &mut resolve)?.evaluate(&values[..], &mut out)?;
        Ok(out[0])
    }

    #[test]
    fn atoms_compute_as_in_c() {
        let truths = [
            "n",
            "up[0]",
            "n / 2 == 3",
            "n / 2.0 == 3.5",
            "10 - n - 1 == 2",
            "-n < 0",
            "~n == -8",
            "(n & 4) != 0",
            "1 << n == 0x80",
            "(up[0] -> n : 0) == 7",
            "big != 18446744073709551614",
            "state == idle",
            "\"busy\" != state",
            "state < \"j\"",
            "state != 3",
            "gone != 0",
        ];
        truths.iter().for_each(|it| assert_eq!(evaluated(it).unwrap(), Truth::True, "{it}"));
        for atom in ["gone", "gone < 1", "gone + 1 >= 1", "n == \"7\"", "state == busy"] {
            assert_eq!(evaluated(atom).unwrap(), Truth::False, "{atom}");
        }
        assert_eq!(evaluated("1 / (n - 7) > 0").unwrap(), Truth::Undefined);
    }

    #[test]
    fn a_slip_is_never_just_false() {
        let refusals = [
            ("stat == idle", "did you mean `state`?"),
            ("n == bigg", "did you mean `big`?"),
            ("state", "neither true nor false"),
            ("state > 3", "not a number"),
            ("size == 5", "not a number"),
        ];
        for (atom, cause) in refusals {
            assert!(evaluated(atom).unwrap_err().to_string().contains(cause), "{atom}");
        }
    }
}
