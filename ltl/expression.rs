//! An atom as an expression over variables, for the models that have no language of their own.

use super::comparison::Relation;
use super::parse::grammar::{Shape, Tree};
use super::parse::predicate::{in_c, inspect, spelling};
use super::parse::token::{Kind, Token};
use super::text::Excerpt;

/// The number that a model gives to one of its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub usize);

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Whole(i128),
    Real(f64),
    Text(String),
    Variable(Slot),
    /// A variable that equals a text. A symbol is a text without quotes, as in `state == idle`.
    Is {
        variable: Slot,
        text: String,
        is_symbol: bool,
    },
    Not(Box<Self>),
    /// Operators of one level, applied from the left.
    Chain(Box<Self>, Vec<(Operator, Self)>),
    Conditional(Box<[Self; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Compare(Relation),
    And,
    Or,
    Compute(Arithmetic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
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

/// What some text in an atom is if it names no variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Otherwise {
    /// It is the whole atom, which will be taken apart.
    Expression,
    Symbol,
    Error,
}

pub(crate) type Resolve<'r> = dyn FnMut(&str, Otherwise) -> Option<Slot> + 'r;

impl Expression {
    /// The error is the name that `resolve` did not know.
    pub(crate) fn read(atom: &str, resolve: &mut Resolve) -> Result<Self, String> {
        if let Some(slot) = resolve(atom, Otherwise::Expression) {
            return Ok(Self::Variable(slot));
        }
        inspect(atom, |tree, excerpt| Some(Builder { excerpt, resolve }.tree(tree))).unwrap_or_else(
            || resolve(atom, Otherwise::Error).map(Self::Variable).ok_or_else(|| atom.to_owned()),
        )
    }
}

/// `text` as formulas spell it, if it reads as one atom.
pub(crate) fn canonical(text: &str) -> Option<String> {
    inspect(text, |tree, excerpt| spelling(tree, excerpt).ok())
}

struct Builder<'a, 'r> {
    excerpt: &'a Excerpt,
    resolve: &'a mut Resolve<'r>,
}

impl Builder<'_, '_> {
    fn tree(&mut self, tree: &Tree<'_>) -> Result<Expression, String> {
        let written = || self.excerpt.text()[tree.span.clone()].to_owned();
        Ok(match &tree.shape {
            Shape::Leaf(Token { kind: Kind::Constant(value), .. }) => {
                Expression::Whole((*value).into())
            }
            Shape::Leaf(token) if token.kind == Kind::Number => {
                number(token.text).ok_or_else(written)?
            }
            Shape::Leaf(token) if token.kind == Kind::Quoted => Expression::Text(token.unquoted()),
            Shape::Leaf(_) | Shape::Suffix(..) => {
                let name = spelling(tree, self.excerpt).map_err(|_| written())?;
                Expression::Variable((self.resolve)(&name, Otherwise::Error).ok_or(name)?)
            }
            Shape::Prefix(sign, operand) => {
                let taken_from = |whole, operand| {
                    let subtraction = (Operator::Compute(Arithmetic::Subtract), operand);
                    Expression::Chain(Box::new(Expression::Whole(whole)), vec![subtraction])
                };
                match sign.text {
                    "-" => taken_from(0, self.tree(operand)?),
                    "~" => taken_from(-1, self.tree(operand)?),
                    _ if sign.kind == Kind::Not => Expression::Not(Box::new(self.tree(operand)?)),
                    _ => return Err(written()),
                }
            }
            Shape::Chain(operands, tokens) => {
                let operators: Option<Vec<_>> = tokens.iter().map(operator).collect();
                self.chain(operands, operators.ok_or_else(written)?)?
            }
            Shape::Conditional(first, otherwise) => match &first.shape {
                Shape::Chain(parts, _) if parts.len() == 2 => Expression::Conditional(Box::new([
                    self.tree(&parts[0])?,
                    self.tree(&parts[1])?,
                    self.tree(otherwise)?,
                ])),
                _ => return Err(written()),
            },
        })
    }

    fn chain(
        &mut self,
        operands: &[Tree<'_>],
        operators: Vec<Operator>,
    ) -> Result<Expression, String> {
        use Expression::{Chain, Is, Not, Text, Variable};
        let first = self.tree(&operands[0])?;
        let [equality @ Operator::Compare(Relation::Equal | Relation::Unequal)] = operators[..]
        else {
            let rest = operators.into_iter().zip(&operands[1..]);
            let rest = rest.map(|(operator, operand)| Ok((operator, self.tree(operand)?)));
            return Ok(Chain(Box::new(first), rest.collect::<Result<_, String>>()?));
        };
        let (second, is_symbol) = match (&first, &operands[1].shape) {
            (Variable(_), Shape::Leaf(Token { kind: Kind::Name, text, .. })) => {
                let slot = (self.resolve)(text, Otherwise::Symbol);
                (slot.map_or_else(|| Text((*text).to_owned()), Variable), true)
            }
            _ => (self.tree(&operands[1])?, false),
        };
        Ok(match (first, second) {
            (Variable(variable), Text(text)) | (Text(text), Variable(variable)) => {
                let is = Is { variable, text, is_symbol };
                if equality == Operator::Compare(Relation::Equal) { is } else { Not(Box::new(is)) }
            }
            (first, second) => Chain(Box::new(first), vec![(equality, second)]),
        })
    }
}

fn number(text: &str) -> Option<Expression> {
    let whole = text.strip_prefix("0x").map_or(text.parse(), |hex| i128::from_str_radix(hex, 16));
    whole.ok().map(Expression::Whole).or_else(|| text.parse().ok().map(Expression::Real))
}

fn operator(token: &Token<'_>) -> Option<Operator> {
    Some(Operator::Compute(match in_c(token)?.0 {
        "+" => Arithmetic::Add,
        "-" => Arithmetic::Subtract,
        "*" => Arithmetic::Multiply,
        "/" => Arithmetic::Divide,
        "%" => Arithmetic::Remainder,
        "&" => Arithmetic::BitAnd,
        "|" => Arithmetic::BitOr,
        "^" => Arithmetic::BitXor,
        "<<" => Arithmetic::ShiftLeft,
        ">>" => Arithmetic::ShiftRight,
        "&&" => return Some(Operator::And),
        "||" => return Some(Operator::Or),
        _ => return Relation::of(token).map(Operator::Compare),
    }))
}
