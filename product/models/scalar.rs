//! The value of a variable, and what operators make of it.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::ltl::comparison::Relation;
use crate::ltl::expression::Arithmetic;
use crate::ltl::print::quoted;
use crate::ltl::text::abridged;
use crate::product::model::Value;

/// How much of a value a message quotes.
const LONGEST_QUOTED: usize = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Scalar<'a> {
    /// It is false, equal only to itself, and neither less nor greater than anything.
    #[default]
    Missing,
    /// It counts as 1 or 0.
    Truth(bool),
    Whole(i128),
    Real(f64),
    Text(Cow<'a, str>),
}

/// Why an atom has no value.
#[derive(Debug, PartialEq)]
pub(super) enum Misfit {
    /// A division by zero, an overflow, or a bitwise operation on a fraction.
    Arithmetic,
    /// This name is no variable, and it is compared with a number.
    Symbol(String),
    /// A value of the wrong sort, in a sentence.
    Value(String),
}

impl Misfit {
    #[cold]
    pub(super) fn of(text: &str, fault: &str) -> Self {
        Self::Value(format!("{} {fault}", quoted(&abridged(text, LONGEST_QUOTED))))
    }
}

impl Scalar<'_> {
    /// The number that `text` is in Rust's notation.
    pub(super) fn number(text: &str) -> Option<Self> {
        let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real);
        text.parse().ok().or_else(hexadecimal).map(Self::Whole).or_else(real)
    }

    pub(super) fn borrowed(&self) -> Scalar<'_> {
        match self {
            Self::Text(text) => Scalar::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    pub(super) fn shown(&self) -> Value {
        match self {
            Self::Missing => Value::Null,
            Self::Truth(truth) => (*truth).into(),
            Self::Whole(whole) => serde_json::Number::from_i128(*whole)
                .map_or_else(|| whole.to_string().into(), Value::Number),
            Self::Real(real) => (*real).into(),
            Self::Text(text) => text.as_ref().into(),
        }
    }

    #[inline]
    pub(super) fn is_true(&self) -> Result<bool, Misfit> {
        match self {
            Self::Missing => Ok(false),
            Self::Truth(truth) => Ok(*truth),
            Self::Whole(whole) => Ok(*whole != 0),
            Self::Real(real) => Ok(*real != 0.0),
            Self::Text(text) => Err(Misfit::of(text, "is neither true nor false")),
        }
    }

    #[inline]
    fn whole(&self) -> Option<i128> {
        match *self {
            Self::Truth(truth) => Some(truth.into()),
            Self::Whole(whole) => Some(whole),
            _ => None,
        }
    }

    fn real(&self) -> Result<f64, Misfit> {
        match self {
            Self::Real(real) => Ok(*real),
            Self::Text(text) => Err(Misfit::of(text, "is a text, not a number")),
            other => Ok(other.whole().map_or(f64::NAN, |whole| whole as f64)),
        }
    }

    #[inline]
    pub(super) fn stands(&self, relation: Relation, other: &Scalar) -> Result<bool, Misfit> {
        Ok(relation.admits(match (self.whole(), other.whole()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => self.order(relation, other)?,
        }))
    }

    fn order(&self, relation: Relation, other: &Scalar) -> Result<Option<Ordering>, Misfit> {
        // `timeout` just differs from 200, but `200 ms` or `$200` may have been meant as a number.
        let is_word =
            |text: &str| text.chars().find(|c| c.is_alphanumeric()).is_none_or(char::is_alphabetic);
        let is_equality = matches!(relation, Relation::Equal | Relation::Unequal);
        Ok(match (self, other) {
            (Self::Missing, Scalar::Missing) if is_equality => Some(Ordering::Equal),
            (Self::Missing, _) | (_, Scalar::Missing) => None,
            (Self::Text(left), Scalar::Text(right)) => Some(left.as_ref().cmp(right.as_ref())),
            (Self::Text(text), _) if is_equality && is_word(text) => None,
            (_, Scalar::Text(text)) if is_equality && is_word(text) => None,
            _ => self.real()?.partial_cmp(&other.real()?),
        })
    }

    /// Whole numbers divide as in C if `truncates`, and otherwise as in a spreadsheet.
    pub(super) fn computed(
        &self,
        operator: Arithmetic,
        other: &Scalar,
        truncates: bool,
    ) -> Result<Scalar<'static>, Misfit> {
        if *self == Self::Missing || *other == Scalar::Missing {
            return Ok(Scalar::Missing);
        }
        let wholes = self.whole().zip(other.whole());
        if let Some((left, right)) = wholes.filter(|_| truncates || operator != Arithmetic::Divide)
        {
            return on_wholes(left, operator, right).map(Scalar::Whole).ok_or(Misfit::Arithmetic);
        }
        let (left, right) = (self.real()?, other.real()?);
        let result = match operator {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::Remainder => left % right,
            _ => f64::NAN,
        };
        result.is_finite().then_some(Scalar::Real(result)).ok_or(Misfit::Arithmetic)
    }
}

fn on_wholes(left: i128, operator: Arithmetic, right: i128) -> Option<i128> {
    match operator {
        Arithmetic::Add => left.checked_add(right),
        Arithmetic::Subtract => left.checked_sub(right),
        Arithmetic::Multiply => left.checked_mul(right),
        Arithmetic::Divide => left.checked_div(right),
        Arithmetic::Remainder => left.checked_rem(right),
        Arithmetic::BitAnd => Some(left & right),
        Arithmetic::BitOr => Some(left | right),
        Arithmetic::BitXor => Some(left ^ right),
        Arithmetic::ShiftLeft => left.checked_mul(2_i128.checked_pow(right.try_into().ok()?)?),
        Arithmetic::ShiftRight => left.checked_shr(right.try_into().ok()?),
    }
}
