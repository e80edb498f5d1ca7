//! The value of a variable, and what operators make of it.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use crate::base::abridged;
use crate::ltl::quote::{LONGEST_QUOTED, quoted};

/// In 32-bit arithmetic only the low five bits of a shift count are used, as on x86.
const SHIFT_MASK: i128 = 31;

/// The value of a variable or an expression.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Scalar<'a> {
    /// No value, as in an empty cell of a log. It is false, equal only to itself, and neither less
    /// nor greater than anything.
    #[default]
    Missing,
    /// In arithmetic it counts as 1 or 0.
    Truth(bool),
    Whole(i128),
    Real(f64),
    Text(Cow<'a, str>),
}

/// How a kind of model computes with whole numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Arithmetic {
    /// A quotient is rounded toward zero, as in C, and nothing wraps.
    #[default]
    Truncating,
    /// The same in 32 bits that wrap, as in Promela.
    Wrapping,
    /// A quotient keeps its fraction, as in a spreadsheet.
    Fractional,
}

/// One of C's arithmetic or bitwise operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
}

/// Why an atom has no value.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum AtomError {
    #[error("it divides by zero, overflows or takes bits of a fraction")]
    Arithmetic,
    /// The word on the right of `n == word` is no variable, and `n` is a number.
    #[error("`{0}` is no variable, and as a text it is compared with a number")]
    Word(String),
    #[error(
        "`{0}` is both a variable and the text on the other side; write \"{0}\" for the text, or \
         put the variable in backquotes"
    )]
    /// In `s == word`, the word is a variable with another value, and is also the text in `s`.
    TextOrVariable(String),
    /// A value is of the wrong type. This holds the whole message.
    #[error("{0}")]
    Value(String),
}

impl AtomError {
    /// The error that says `fault` of the value `text`.
    #[cold]
    pub(crate) fn of(text: &str, fault: &str) -> Self {
        Self::Value(format!("{} {fault}", quoted(&abridged(text, LONGEST_QUOTED))))
    }

    #[cold]
    pub(super) fn comparing(text: &str, other: &Scalar) -> Self {
        let sort = if matches!(other, Scalar::Truth(_)) { "a truth value" } else { "a number" };
        Self::of(text, &format!("is a text, not {sort}, and is compared with {other}"))
    }
}

impl Scalar<'_> {
    /// The number that `text` spells: a decimal or `0x` integer, or a finite real.
    pub(crate) fn number(text: &str) -> Option<Self> {
        let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real);
        text.parse().ok().or_else(hexadecimal).map(Self::Whole).or_else(real)
    }

    #[inline]
    pub(crate) fn borrowed(&self) -> Scalar<'_> {
        match self {
            Self::Text(text) => Scalar::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    /// The value in JSON. A number that JSON cannot hold becomes a string.
    pub(crate) fn shown(&self) -> serde_json::Value {
        match self {
            Self::Missing => serde_json::Value::Null,
            Self::Truth(truth) => (*truth).into(),
            Self::Whole(whole) => serde_json::Number::from_i128(*whole)
                .map_or_else(|| whole.to_string().into(), Into::into),
            Self::Real(real) if real.is_infinite() => real.to_string().into(),
            Self::Real(real) => (*real).into(),
            Self::Text(text) => text.as_ref().into(),
        }
    }

    #[inline]
    pub(crate) fn is_true(&self) -> Result<bool, AtomError> {
        match self {
            Self::Missing => Ok(false),
            Self::Truth(truth) => Ok(*truth),
            Self::Whole(whole) => Ok(*whole != 0),
            Self::Real(real) => Ok(*real != 0.0),
            Self::Text(text) => Err(AtomError::of(text, "is neither true nor false")),
        }
    }

    #[inline]
    pub(super) fn whole(&self) -> Option<i128> {
        match *self {
            Self::Truth(truth) => Some(truth.into()),
            Self::Whole(whole) => Some(whole),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn real(&self) -> Result<f64, AtomError> {
        match self {
            Self::Real(real) => Ok(*real),
            Self::Text(text) => Err(AtomError::of(text, "is a text, not a number")),
            other => Ok(other.whole().map_or(f64::NAN, |whole| whole as f64)),
        }
    }

    /// How two values compare, or `None` if one is missing. A text and a number are an error.
    #[inline]
    pub(crate) fn order(&self, other: &Scalar) -> Result<Option<Ordering>, AtomError> {
        // A large whole number is rounded on its way to a real one, so a tie is settled exactly.
        let mixed = |whole: i128, real: f64| {
            (whole as f64).partial_cmp(&real).map(|order| order.then(whole.cmp(&(real as i128))))
        };
        Ok(match (self, other) {
            (Self::Missing, _) | (_, Scalar::Missing) => None,
            (Self::Text(left), Scalar::Text(right)) => Some(left.as_ref().cmp(right.as_ref())),
            (Self::Text(text), _) => return Err(AtomError::comparing(text, other)),
            (_, Scalar::Text(text)) => return Err(AtomError::comparing(text, self)),
            _ => match (self.whole(), other.whole()) {
                (Some(left), Some(right)) => Some(left.cmp(&right)),
                (Some(left), None) => mixed(left, other.real()?),
                (None, Some(right)) => mixed(right, self.real()?).map(Ordering::reverse),
                (None, None) => self.real()?.partial_cmp(&other.real()?),
            },
        })
    }
}

/// As formulas and traces read it back.
impl fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("no value"),
            Self::Truth(truth) => truth.fmt(f),
            Self::Whole(whole) => whole.fmt(f),
            Self::Real(real) => write!(f, "{real:?}"),
            Self::Text(text) => f.write_str(&quoted(text)),
        }
    }
}

impl Arithmetic {
    pub(super) const ALL: [Self; 3] = [Self::Truncating, Self::Wrapping, Self::Fractional];

    #[inline]
    fn wrapped(self, whole: i128) -> i128 {
        if self == Self::Wrapping { (whole as i32).into() } else { whole }
    }

    /// The value of a constant that is written in an atom.
    #[inline]
    pub(super) fn literal<'a>(self, written: &'a Scalar) -> Scalar<'a> {
        match written {
            Scalar::Whole(whole) => Scalar::Whole(self.wrapped(*whole)),
            other => other.borrowed(),
        }
    }

    pub(crate) fn apply(
        self,
        left: &Scalar,
        operation: Operation,
        right: &Scalar,
    ) -> Result<Scalar<'static>, AtomError> {
        if *left == Scalar::Missing || *right == Scalar::Missing {
            return Ok(Scalar::Missing);
        }
        if let Some((left, right)) = left.whole().zip(right.whole())
            && !(self == Self::Fractional && operation == Operation::Divide)
        {
            let result = self.on_wholes(left, operation, right).ok_or(AtomError::Arithmetic)?;
            return Ok(Scalar::Whole(self.wrapped(result)));
        }
        let (left, right) = (left.real()?, right.real()?);
        let result = match operation {
            Operation::Add => left + right,
            Operation::Subtract => left - right,
            Operation::Multiply => left * right,
            Operation::Divide => left / right,
            Operation::Remainder => left % right,
            _ => f64::NAN,
        };
        result.is_finite().then_some(Scalar::Real(result)).ok_or(AtomError::Arithmetic)
    }

    fn on_wholes(self, left: i128, operation: Operation, right: i128) -> Option<i128> {
        let shift =
            || u32::try_from(if self == Self::Wrapping { right & SHIFT_MASK } else { right }).ok();
        match operation {
            Operation::Add => left.checked_add(right),
            Operation::Subtract => left.checked_sub(right),
            Operation::Multiply => left.checked_mul(right),
            Operation::Divide => left.checked_div(right),
            Operation::Remainder => left.checked_rem(right),
            Operation::BitAnd => Some(left & right),
            Operation::BitOr => Some(left | right),
            Operation::BitXor => Some(left ^ right),
            Operation::ShiftLeft => left.checked_mul(2_i128.checked_pow(shift()?)?),
            Operation::ShiftRight => left.checked_shr(shift()?),
        }
    }
}
