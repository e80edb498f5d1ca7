//! The expression of an atom, over names or over a model's variables.

use std::cmp::Ordering;

use super::scalar::{Operation, Scalar};

/// How JSON, SQL and Python spell a missing value.
const NULLS: [&str; 3] = ["null", "NULL", "None"];

/// The number that a model gives to one of its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(pub usize);

/// What an atom computes. `V` is a variable: its name as it is written, or after
/// [`bind`](Expression::bind) its [`Slot`] in a model.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expression<V = String> {
    Constant(Scalar<'static>),
    Variable(V),
    /// `variable == "text"`, or with `is_word` `variable == text`. A *word* is a bare name on the
    /// right of `==`: it is a variable if the model has one of that name, and else a text.
    Is {
        variable: V,
        text: String,
        is_word: bool,
    },
    /// `left == word` after binding, if the word is the model's variable `right`.
    Same {
        left: V,
        right: V,
        word: String,
    },
    /// `variable == null` after binding, if the model has no variable `null`. It holds if the value
    /// is missing, or is that word as a text.
    IsNull {
        variable: V,
        word: String,
    },
    /// A word that is compared with `prev(x)`, or is its first value. Binding settles what it is.
    Word(String),
    Not(Box<Self>),
    /// Operators of one level, applied from the left.
    Chain(Box<Self>, Vec<(Operator, Self)>),
    /// `(test -> then : otherwise)`
    Conditional(Box<[Self; 3]>),
    /// A model's variable with the name `text` wins over the function.
    Call {
        function: Function,
        arguments: Vec<Self>,
        text: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Abs,
    Min,
    Max,
    /// The first argument's value a step ago. At the first step it is the last argument's value.
    Previous,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Compare(Relation),
    And,
    Or,
    Compute(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Where a name stands in an atom, which decides what happens if the model has no such variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is the whole text of an atom or a call, or a word beside `prev`. If it is no variable, it
    /// is read as an expression or a text.
    Whole,
    /// It is a word that is compared with this variable. If it is no variable, it is a text.
    Word(Slot),
    /// It stands anywhere else. If it is no variable, that is an error.
    Variable,
}

/// Finds a model's variable by its name.
pub(crate) type Resolve<'r> = dyn FnMut(&str, Role) -> Option<Slot> + 'r;

impl Relation {
    pub(crate) fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal)
    }

    /// The relation with its sides exchanged.
    pub(super) fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            Self::Equal | Self::Unequal => self,
        }
    }

    /// The relation that holds of two comparable things where this one does not.
    pub(super) fn opposite(self) -> Self {
        match self {
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Greater => Self::AtMost,
            Self::AtLeast => Self::Less,
        }
    }

    /// Whether the relation holds of two things in this order. `None` is for the incomparable.
    #[inline]
    pub(crate) fn admits(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self == Self::Unequal };
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

impl<V> Expression<V> {
    /// This expression and all inside it, each before its operands, left to right.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            match next {
                Self::Constant(_) | Self::Variable(_) | Self::Word(_) => {}
                Self::Call { arguments, .. } => pending.extend(arguments.iter().rev()),
                Self::Is { .. } | Self::Same { .. } | Self::IsNull { .. } => {}
                Self::Not(operand) => pending.push(operand),
                Self::Chain(first, rest) => {
                    pending.extend(rest.iter().rev().map(|(_, operand)| operand).chain([&**first]));
                }
                Self::Conditional(parts) => pending.extend(parts.iter().rev()),
            }
            Some(next)
        })
    }

    /// How many steps it looks back: the deepest nesting of `prev`.
    pub(crate) fn lookback(&self) -> usize {
        let deepest = |parts: &[Self]| parts.iter().map(Self::lookback).max().unwrap_or(0);
        match self {
            Self::Call { function, arguments, .. } => {
                deepest(arguments) + usize::from(*function == Function::Previous)
            }
            Self::Not(operand) => operand.lookback(),
            Self::Chain(first, rest) => {
                rest.iter().map(|(_, it)| it.lookback()).fold(first.lookback(), usize::max)
            }
            Self::Conditional(parts) => deepest(&parts[..]),
            _ => 0,
        }
    }

    /// Its sides and their relation, if it is one comparison.
    pub(super) fn as_comparison(&self) -> Option<(&Self, Relation, &Self)> {
        let Self::Chain(left, rest) = self else { return None };
        let [(Operator::Compare(relation), right)] = &rest[..] else { return None };
        Some((left, *relation, right))
    }

    pub(super) fn is_previous(&self) -> bool {
        matches!(self, Self::Call { function: Function::Previous, .. })
    }

    /// The variable and the text of `prev(variable) == text`, or of `!=`.
    pub(crate) fn as_earlier_text(&self) -> Option<(&V, &str)> {
        let Self::Chain(first, rest) = self else { return None };
        let Self::Call { function: Function::Previous, arguments, .. } = &**first else {
            return None;
        };
        match (&arguments[0], &rest[..]) {
            (Self::Variable(variable), [(Operator::Compare(relation), text)])
                if relation.is_equality() =>
            {
                Some((variable, text.as_text()?))
            }
            _ => None,
        }
    }

    /// The variables that it reads, from left to right, without the words that may be texts.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &V> {
        self.parts().flat_map(Self::own_variables).flatten()
    }

    fn own_variables(&self) -> [Option<&V>; 2] {
        match self {
            Self::Variable(variable)
            | Self::Is { variable, .. }
            | Self::IsNull { variable, .. } => [Some(variable), None],
            Self::Same { left, right, .. } => [Some(left), Some(right)],
            _ => [None, None],
        }
    }

    /// A text that is written where no values could make sense of it: beside another constant, or
    /// as an operand of arithmetic or logic.
    pub(crate) fn misplaced_text(&self) -> Option<&str> {
        let may_be_text = |side: &Self| {
            matches!(side, Self::Variable(_) | Self::Conditional(_)) || side.is_previous()
        };
        self.parts().find_map(|part| match part {
            Self::Not(operand) => operand.as_text(),
            Self::Conditional(parts) => parts[0].as_text(),
            Self::Chain(first, rest) => match &rest[..] {
                [(Operator::Compare(_), second)] if may_be_text(first) || may_be_text(second) => {
                    None
                }
                _ => first.as_text().or_else(|| rest.iter().find_map(|(_, it)| it.as_text())),
            },
            _ => None,
        })
    }

    /// Whether it has a part such as `0 < x < 5`, which in C is no test of a range.
    pub(crate) fn has_chained_comparison(&self) -> bool {
        self.parts().any(|part| {
            matches!(part, Self::Chain(_, rest) if matches!(rest[..], [(Operator::Compare(_), _), _, ..]))
        })
    }

    fn as_text(&self) -> Option<&str> {
        if let Self::Constant(Scalar::Text(text)) = self { Some(text) } else { None }
    }
}

impl Expression {
    /// The names of its variables, and then its words, which may be variables.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let words = self.parts().filter_map(|part| match part {
            Self::Is { text, is_word: true, .. } | Self::Word(text) => Some(text),
            _ => None,
        });
        self.variables().chain(words).map(String::as_str)
    }

    /// The same expression over a model's slots. The error is the name that `resolve` did not know.
    pub(crate) fn bind(&self, resolve: &mut Resolve) -> Result<Expression<Slot>, String> {
        fn slot(name: &str, resolve: &mut Resolve) -> Result<Slot, String> {
            resolve(name, Role::Variable).ok_or_else(|| name.to_owned())
        }
        Ok(match self {
            Self::Constant(value) => Expression::Constant(value.clone()),
            Self::Variable(name) => Expression::Variable(slot(name, resolve)?),
            Self::Is { variable, text, is_word } => {
                let (variable, text, is_word) = (slot(variable, resolve)?, text.clone(), *is_word);
                match is_word.then(|| resolve(&text, Role::Word(variable))).flatten() {
                    Some(right) => Expression::Same { left: variable, right, word: text },
                    None if is_word && NULLS.contains(&&*text) => {
                        Expression::IsNull { variable, word: text }
                    }
                    None => Expression::Is { variable, text, is_word },
                }
            }
            Self::Same { left, right, word } => Expression::Same {
                left: slot(left, resolve)?,
                right: slot(right, resolve)?,
                word: word.clone(),
            },
            Self::IsNull { variable, word } => {
                Expression::IsNull { variable: slot(variable, resolve)?, word: word.clone() }
            }
            Self::Word(word) => resolve(word, Role::Whole).map_or_else(
                || Expression::Constant(Scalar::Text(word.clone().into())),
                Expression::Variable,
            ),
            Self::Call { text, .. } if let Some(slot) = resolve(text, Role::Whole) => {
                Expression::Variable(slot)
            }
            Self::Call { function, arguments, text } => Expression::Call {
                function: *function,
                arguments: arguments.iter().map(|it| it.bind(resolve)).collect::<Result<_, _>>()?,
                text: text.clone(),
            },
            Self::Not(operand) => Expression::Not(Box::new(operand.bind(resolve)?)),
            Self::Chain(first, rest) => {
                let first = Box::new(first.bind(resolve)?);
                let rest = rest.iter().map(|(operator, it)| Ok((*operator, it.bind(resolve)?)));
                Expression::Chain(first, rest.collect::<Result<_, String>>()?)
            }
            Self::Conditional(parts) => {
                let [test, then, otherwise] = &**parts;
                let parts = [test.bind(resolve)?, then.bind(resolve)?, otherwise.bind(resolve)?];
                Expression::Conditional(Box::new(parts))
            }
        })
    }
}
