//! The one evaluator of atoms.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::expression::{Expression, Function, Operator, Relation, Slot};
use super::scalar::{Arithmetic, AtomError, Operation, Scalar};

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
    /// Whether the expression is true at a first step, or in a state.
    #[inline(always)]
    pub(crate) fn truth(&self, valuation: &impl Valuation) -> Result<bool, AtomError> {
        self.truth_after(&[], valuation)
    }

    /// Whether the expression is true `now`, after the `earlier` steps. The commonest forms of atom
    /// are decided here, inlined into the caller, and the others by the recursive `value`.
    #[inline(always)]
    pub(crate) fn truth_after<V: Valuation>(
        &self,
        earlier: &[V],
        now: &V,
    ) -> Result<bool, AtomError> {
        match self {
            Self::Variable(slot) => return now.is_true(*slot),
            Self::Is { variable, text, is_word } => return now.is(*variable, text, *is_word),
            Self::Not(operand) if let Self::Is { variable, text, is_word } = &**operand => {
                return now.is(*variable, text, *is_word).map(|is| !is);
            }
            Self::Chain(first, rest) => {
                if let (
                    Self::Variable(slot),
                    [(Operator::Compare(relation), Self::Constant(bound))],
                ) = (&**first, &rest[..])
                {
                    let bound = now.arithmetic().literal(bound);
                    return is_related(&now.value(*slot)?, *relation, &bound, now);
                }
            }
            _ => {}
        }
        At { earlier, now }.truth(self)
    }

    /// Its value, if that is a whole number or a truth value.
    pub(in crate::ltl) fn whole(&self, valuation: &impl Valuation) -> Option<i128> {
        At { earlier: &[], now: valuation }.value(self).ok()?.whole()
    }
}

/// A step, and those before it that `prev` can reach.
struct At<'a, V> {
    earlier: &'a [V],
    now: &'a V,
}

impl<'a, V: Valuation> At<'a, V> {
    /// The step and the expression that `expression` stands for, once any `prev` on top is followed.
    fn followed(&self, expression: &'a Expression<Slot>) -> (Self, &'a Expression<Slot>) {
        match (expression, self.earlier.split_last()) {
            (Expression::Call { function: Function::Previous, arguments, .. }, before) => {
                match before {
                    Some((now, earlier)) => Self { earlier, now }.followed(&arguments[0]),
                    None => self.followed(&arguments[arguments.len() - 1]),
                }
            }
            _ => (Self { earlier: self.earlier, now: self.now }, expression),
        }
    }

    fn truth(&self, expression: &'a Expression<Slot>) -> Result<bool, AtomError> {
        match self.followed(expression) {
            (at, Expression::Variable(slot)) => at.now.is_true(*slot),
            (at, other) => at.value(other)?.is_true(),
        }
    }

    fn value(&self, expression: &'a Expression<Slot>) -> Result<Scalar<'a>, AtomError> {
        let now = self.now;
        Ok(match expression {
            Expression::Constant(value) => now.arithmetic().literal(value),
            Expression::Word(word) => Scalar::Text(word.into()),
            Expression::Variable(slot) => now.value(*slot)?,
            Expression::Is { variable, text, is_word } => {
                Scalar::Truth(now.is(*variable, text, *is_word)?)
            }
            Expression::Same { left, right, word } => {
                let are_equal = now.are_equal(*left, *right);
                if are_equal != Ok(true) && now.is(*left, word, false) == Ok(true) {
                    return Err(AtomError::TextOrVariable(word.clone()));
                }
                Scalar::Truth(are_equal?)
            }
            Expression::IsNull { variable, word } => Scalar::Truth(
                now.value(*variable) == Ok(Scalar::Missing)
                    || now.is(*variable, word, false) == Ok(true),
            ),
            Expression::Not(operand) => Scalar::Truth(!self.truth(operand)?),
            Expression::Conditional(parts) => {
                self.value(&parts[if self.truth(&parts[0])? { 1 } else { 2 }])?
            }
            Expression::Call { function: Function::Previous, .. } => {
                let (at, operand) = self.followed(expression);
                at.value(operand)?
            }
            Expression::Call { function: Function::Abs, arguments, .. } => {
                let (value, zero) = (self.value(&arguments[0])?, Scalar::Whole(0));
                let is_negative = value.order(&zero)? == Some(Ordering::Less);
                let sign = if is_negative { Operation::Subtract } else { Operation::Add };
                now.arithmetic().apply(&zero, sign, &value)?
            }
            Expression::Call { function, arguments, .. } => {
                arguments[1..].iter().try_fold(self.value(&arguments[0])?, |best, next| {
                    let next = self.value(next)?;
                    Ok(match best.order(&next)? {
                        None => Scalar::Missing,
                        Some(order) if order.is_lt() == (*function == Function::Min) => best,
                        Some(_) => next,
                    })
                })?
            }
            Expression::Chain(first, rest) => match &rest[..] {
                [(Operator::Compare(relation), second)] if relation.is_equality() => {
                    Scalar::Truth(self.are_equal(first, second)? == (*relation == Relation::Equal))
                }
                _ => rest.iter().try_fold(self.value(first)?, |left, (operator, right)| {
                    self.applied(&left, *operator, right)
                })?,
            },
        })
    }

    /// A variable is compared by its model's rules, whichever step it is read at.
    fn are_equal(
        &self,
        a: &'a Expression<Slot>,
        b: &'a Expression<Slot>,
    ) -> Result<bool, AtomError> {
        use Expression::{Constant, Variable};
        let looks_back = a.is_previous() || b.is_previous();
        let ((here, a), (there, b)) = (self.followed(a), self.followed(b));
        match (a, b) {
            (Variable(a), Variable(b)) if !looks_back => self.now.are_equal(*a, *b),
            (Variable(slot), Constant(Scalar::Text(text))) => here.now.is(*slot, text, false),
            (Constant(Scalar::Text(text)), Variable(slot)) => there.now.is(*slot, text, false),
            _ => match (here.value(a)?, there.value(b)?) {
                // In a log `on` reads as a truth value, and beside `idle` it is just another text.
                (Scalar::Truth(_), Scalar::Text(_)) | (Scalar::Text(_), Scalar::Truth(_))
                    if looks_back =>
                {
                    Ok(false)
                }
                (left, right) => is_related(&left, Relation::Equal, &right, self.now),
            },
        }
    }

    /// `left operator right`, where `&&` and `||` evaluate `right` only if they need it.
    fn applied(
        &self,
        left: &Scalar,
        operator: Operator,
        right: &'a Expression<Slot>,
    ) -> Result<Scalar<'static>, AtomError> {
        Ok(Scalar::Truth(match operator {
            Operator::And => left.is_true()? && self.truth(right)?,
            Operator::Or => left.is_true()? || self.truth(right)?,
            Operator::Compare(relation) => {
                is_related(left, relation, &self.value(right)?, self.now)?
            }
            Operator::Compute(operation) => {
                return self.now.arithmetic().apply(left, operation, &self.value(right)?);
            }
        }))
    }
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
