//! The one evaluator of atoms.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::expression::{Expression, Operator, Relation, Slot};
use super::scalar::{Arithmetic, AtomError, Scalar};

/// The values of the variables in one state, row or step. A model can override the provided methods
/// where it has a faster way, or its own rules for texts.
pub(crate) trait Valuation {
    fn arithmetic(&self) -> Arithmetic;

    fn value(&self, slot: Slot) -> Result<Scalar<'_>, AtomError>;

    #[inline]
    fn is_true(&self, slot: Slot) -> Result<bool, AtomError> {
        self.value(slot)?.is_true()
    }

    /// The bytes of the variable as a text, if it can be read as one.
    #[inline]
    fn text(&self, slot: Slot) -> Option<Cow<'_, [u8]>> {
        match self.value(slot) {
            Ok(Scalar::Text(Cow::Borrowed(text))) => Some(text.as_bytes().into()),
            Ok(Scalar::Text(Cow::Owned(text))) => Some(text.into_bytes().into()),
            _ => None,
        }
    }

    /// Whether the variable is this text, which was written as a word or in quotes.
    #[inline]
    fn is(&self, slot: Slot, text: &str, is_word: bool) -> Result<bool, AtomError> {
        match self.value(slot)? {
            Scalar::Text(own) => Ok(own == text),
            Scalar::Missing => Ok(false),
            _ if is_word => Err(AtomError::Word(text.to_owned())),
            own => Err(AtomError::comparing(text, &own)),
        }
    }

    /// The order of two values, as [`Scalar::order`] gives it.
    #[inline]
    fn order(&self, left: &Scalar, right: &Scalar) -> Result<Option<Ordering>, AtomError> {
        left.order(right)
    }

    /// Whether two variables are equal.
    #[inline]
    fn are_equal(&self, left: Slot, right: Slot) -> Result<bool, AtomError> {
        is_related(&self.value(left)?, Relation::Equal, &self.value(right)?, self)
    }
}

/// A valuation in which a slot is an index into a slice.
pub(crate) struct Values<'v>(pub &'v [Scalar<'v>], pub Arithmetic);

impl Valuation for Values<'_> {
    #[inline]
    fn arithmetic(&self) -> Arithmetic {
        self.1
    }

    #[inline]
    fn value(&self, slot: Slot) -> Result<Scalar<'_>, AtomError> {
        Ok(self.0[slot.0].borrowed())
    }
}

impl Expression<Slot> {
    /// Whether the expression is true. The commonest forms of atom are decided here, inlined into
    /// the caller, and the others by the recursive `value`.
    #[inline(always)]
    pub(crate) fn truth(&self, valuation: &impl Valuation) -> Result<bool, AtomError> {
        match self {
            Self::Variable(slot) => return valuation.is_true(*slot),
            Self::Is { variable, text, is_word } => return valuation.is(*variable, text, *is_word),
            Self::Not(operand) if let Self::Is { variable, text, is_word } = &**operand => {
                return valuation.is(*variable, text, *is_word).map(|is| !is);
            }
            Self::Chain(first, rest) => {
                if let (
                    Self::Variable(slot),
                    [(Operator::Compare(relation), Self::Constant(bound))],
                ) = (&**first, &rest[..])
                {
                    let bound = valuation.arithmetic().literal(bound);
                    return is_related(&valuation.value(*slot)?, *relation, &bound, valuation);
                }
            }
            _ => {}
        }
        self.value(valuation)?.is_true()
    }

    /// Its value, if that is a whole number or a truth value.
    pub(in crate::ltl) fn whole(&self, valuation: &impl Valuation) -> Option<i128> {
        self.value(valuation).ok()?.whole()
    }

    fn value<'a>(&'a self, valuation: &'a impl Valuation) -> Result<Scalar<'a>, AtomError> {
        Ok(match self {
            Self::Constant(value) => valuation.arithmetic().literal(value),
            Self::Variable(slot) => valuation.value(*slot)?,
            Self::Is { .. } => Scalar::Truth(self.truth(valuation)?),
            Self::Same { left, right, word } => {
                let are_equal = valuation.are_equal(*left, *right);
                if are_equal != Ok(true) && valuation.is(*left, word, false) == Ok(true) {
                    return Err(AtomError::TextOrVariable(word.clone()));
                }
                Scalar::Truth(are_equal?)
            }
            Self::IsNull { variable, word } => Scalar::Truth(
                valuation.value(*variable) == Ok(Scalar::Missing)
                    || valuation.is(*variable, word, false) == Ok(true),
            ),
            Self::Not(operand) => Scalar::Truth(!operand.truth(valuation)?),
            Self::Conditional(parts) => {
                parts[if parts[0].truth(valuation)? { 1 } else { 2 }].value(valuation)?
            }
            Self::Chain(first, rest) => match (&**first, &rest[..]) {
                (Self::Variable(left), [(Operator::Compare(relation), Self::Variable(right))])
                    if relation.is_equality() =>
                {
                    Scalar::Truth(
                        valuation.are_equal(*left, *right)? == (*relation == Relation::Equal),
                    )
                }
                _ => rest.iter().try_fold(first.value(valuation)?, |left, (operator, right)| {
                    applied(&left, *operator, right, valuation)
                })?,
            },
        })
    }
}

/// `left operator right`, where `&&` and `||` evaluate `right` only if they need it.
fn applied(
    left: &Scalar,
    operator: Operator,
    right: &Expression<Slot>,
    valuation: &impl Valuation,
) -> Result<Scalar<'static>, AtomError> {
    Ok(Scalar::Truth(match operator {
        Operator::And => left.is_true()? && right.truth(valuation)?,
        Operator::Or => left.is_true()? || right.truth(valuation)?,
        Operator::Compare(relation) => {
            is_related(left, relation, &right.value(valuation)?, valuation)?
        }
        Operator::Compute(operation) => {
            return valuation.arithmetic().apply(left, operation, &right.value(valuation)?);
        }
    }))
}

/// Whether `left relation right` holds.
#[inline]
fn is_related(
    left: &Scalar,
    relation: Relation,
    right: &Scalar,
    valuation: &(impl Valuation + ?Sized),
) -> Result<bool, AtomError> {
    Ok(match (left, right) {
        (Scalar::Whole(left), Scalar::Whole(right)) => relation.admits(Some(left.cmp(right))),
        (Scalar::Missing, Scalar::Missing) => relation == Relation::Equal,
        _ => relation.admits(valuation.order(left, right)?),
    })
}
