//! Atoms that compare a variable with a constant, and which of them can hold together.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use super::parse::grammar::{Shape, Tree};
use super::parse::predicate::{in_c, inspect, spelling};
use super::parse::token::{Kind, Token};
use super::text::Excerpt;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(f64),
    Text(String),
}

impl Value {
    /// A number if `text` is one, with `true` and `false` as 1 and 0; otherwise the text.
    pub(crate) fn read(text: &str) -> Self {
        let text = text.trim();
        let number = match text.strip_prefix("0x") {
            _ if text.eq_ignore_ascii_case("true") => Some(1.0),
            _ if text.eq_ignore_ascii_case("false") => Some(0.0),
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|number| number as f64),
            None => text.parse().ok().filter(|number: &f64| number.is_finite()),
        };
        number.map_or_else(|| Self::Text(text.to_owned()), Self::Number)
    }

    /// The value of a number, a quoted string or a name taken as a symbol.
    pub(super) fn of(tree: &Tree<'_>) -> Option<Self> {
        match &tree.shape {
            Shape::Leaf(token) if token.kind == Kind::Quoted => Some(Self::Text(token.unquoted())),
            Shape::Leaf(token) => Some(Self::read(token.text)),
            Shape::Prefix(sign, operand) if sign.text == "-" => match Self::of(operand)? {
                Self::Number(number) => Some(Self::Number(-number)),
                Self::Text(_) => None,
            },
            _ => None,
        }
    }

    pub(crate) fn is_true(&self) -> bool {
        *self != Self::Number(0.0)
    }

    /// A number and a text are unequal, and neither is less.
    fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.partial_cmp(b),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => f.write_str(&super::print::quoted(text)),
        }
    }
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

impl Relation {
    pub(super) fn of(operator: &Token<'_>) -> Option<Self> {
        Some(match in_c(operator)?.0 {
            "==" => Self::Equal,
            "!=" => Self::Unequal,
            "<" => Self::Less,
            "<=" => Self::AtMost,
            ">" => Self::Greater,
            ">=" => Self::AtLeast,
            _ => return None,
        })
    }

    /// The relation with its sides exchanged.
    fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            Self::Equal | Self::Unequal => self,
        }
    }

    /// Whether the relation holds of two things in this order. `None` is for the incomparable.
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

    pub(super) fn holds(self, left: &Value, right: &Value) -> bool {
        self.admits(left.compare(right))
    }
}

/// `variable relation value`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Comparison {
    /// The canonical text of the side that is no constant, such as `n`, `up[0]` or `len(q)`.
    pub variable: String,
    pub relation: Relation,
    pub value: Value,
    /// The value was written as a bare name, as in `state == idle`, so it may be a variable too.
    pub is_symbol: bool,
}

impl Comparison {
    pub(crate) fn of(atom: &str) -> Option<Self> {
        if !atom.contains(['=', '<', '>']) {
            return None;
        }
        inspect(atom, Self::of_tree)
    }

    fn of_tree(tree: &Tree<'_>, excerpt: &Excerpt) -> Option<Self> {
        let Shape::Chain(sides, operators) = &tree.shape else { return None };
        let ([left, right], [operator]) = (&sides[..], &operators[..]) else { return None };
        let relation = Relation::of(operator)?;
        let is_name =
            |tree: &Tree<'_>| matches!(tree.shape, Shape::Leaf(Token { kind: Kind::Name, .. }));
        let is_constant = |tree: &Tree<'_>| !is_name(tree) && Value::of(tree).is_some();
        let (variable, relation, value) = if is_constant(left) && !is_constant(right) {
            (right, relation.mirrored(), left)
        } else {
            (left, relation, right)
        };
        let variable = spelling(variable, excerpt).ok()?;
        Some(Self { variable, relation, value: Value::of(value)?, is_symbol: is_name(value) })
    }

    /// Whether the comparison holds when the variable has the value `actual`.
    pub(crate) fn holds(&self, actual: &Value) -> bool {
        self.relation.holds(actual, &self.value)
    }
}

/// Any atom as a comparison with a true constant: `p` is `p != 0`, and `x < y` is `x - y < 0`.
pub(crate) fn constraint(atom: &str) -> Comparison {
    let (variable, relation) = match Comparison::of(atom) {
        Some(comparison) if !comparison.is_symbol => return comparison,
        Some(Comparison { variable, relation, value, .. }) => {
            (format!("{variable} - {value}"), relation)
        }
        None => (atom.to_owned(), Relation::Unequal),
    };
    Comparison { variable, relation, value: Value::Number(0.0), is_symbol: false }
}

/// Whether the comparisons can have these truth values at one step. Variables range over real
/// numbers and strings, so a `false` is certain.
pub(crate) fn satisfiable<'a>(constraints: impl Iterator<Item = (&'a Comparison, bool)>) -> bool {
    let mut by_variable: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (comparison, truth) in constraints {
        by_variable.entry(&comparison.variable).or_default().push((comparison, truth));
    }
    by_variable.values().all(|group| {
        // If any value fits, then one of the constants does, or one right beside a constant.
        let mut candidates = group.iter().flat_map(|(comparison, _)| match &comparison.value {
            Value::Number(n) => [*n, n.next_down(), n.next_up()].map(Value::Number),
            Value::Text(text) => {
                [text.clone(), String::new(), format!("{text}\0")].map(Value::Text)
            }
        });
        candidates
            .any(|value| group.iter().all(|(comparison, truth)| comparison.holds(&value) == *truth))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn consistent(literals: &[(&str, bool)]) -> bool {
        let read: Vec<_> =
            literals.iter().map(|&(atom, truth)| (constraint(atom), truth)).collect();
        satisfiable(read.iter().map(|(comparison, truth)| (comparison, *truth)))
    }

    #[test]
    fn a_constant_on_the_left_is_mirrored() {
        assert_eq!(Comparison::of("-3 < len(q)"), Comparison::of("len(q) > -3"));
        assert!(Comparison::of("-3 < len(q)").unwrap().holds(&Value::Number(0.0)));
    }

    #[test]
    fn contradictions_are_found_and_none_is_invented() {
        assert!(!consistent(&[("x > 3", true), ("x <= 2", true)]));
        assert!(!consistent(&[("x == 1", true), ("x", false)]));
        assert!(!consistent(&[("s == \"a\"", true), ("s == \"b\"", true)]));
        assert!(!consistent(&[("x == y", true), ("x != y", true)]));
        assert!(!consistent(&[("p", true), ("p", false)]));
        assert!(consistent(&[("x == y", true), ("x == z", true)]));
        assert!(consistent(&[("x > 3", true), ("x < 4", true)]));
    }
}
