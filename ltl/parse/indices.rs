//! The indices of quantifiers, and the arithmetic on them that is done as a formula is read.

use crate::base::{Error, Excerpt, Result, Span};
use crate::ltl::atom::{Arithmetic, Scalar, Slot, Values, expression, with_tree};
use crate::ltl::grammar::{Shape, TokenKind, Tree};

/// The names that stand for whole numbers at some point of a formula.
#[derive(Clone)]
pub(crate) struct Indices<'a> {
    /// The value of a macro or a define. It counts only in a bound, and in arithmetic on an index.
    pub constant: &'a dyn Fn(&str) -> Option<i128>,
    /// The index of each enclosing quantifier with its value, the outermost first.
    pub bound: Vec<(String, i128)>,
}

/// The value of a constant expression, such as `(3 - 1)`.
pub(crate) fn integer(text: &str) -> Option<i128> {
    with_tree(text, |tree, excerpt| Indices::default().value(tree, excerpt))
}

impl Default for Indices<'_> {
    fn default() -> Self {
        Self { constant: &|_| None, bound: Vec::new() }
    }
}

impl Indices<'_> {
    /// The value of a quantifier's bound.
    pub(super) fn bound_value(&self, tree: &Tree<'_>, excerpt: &Excerpt) -> Result<i128> {
        self.value(tree, excerpt).ok_or_else(|| {
            let (mut unknown, mut pending) = (None, vec![tree]);
            while let Some(next) = pending.pop().filter(|_| unknown.is_none()) {
                unknown = name(next).filter(|it| self.lookup(it).is_none()).map(|it| (it, next));
                pending.extend(next.operands().into_iter().rev());
            }
            let (culprit, message) = match unknown {
                Some((name, leaf)) => (leaf, format!("`{name}` is not a known constant")),
                None => (tree, "this bound is not a whole number".to_owned()),
            };
            Error::at(excerpt.place(culprit.span.clone()), message)
                .note("a bound may use numbers, outer indices, and a model's macros and defines")
        })
    }

    /// Adds the span and the value of each largest part of an atom that the indices decide.
    pub(super) fn decide(&self, tree: &Tree<'_>, excerpt: &Excerpt, out: &mut Vec<(Span, String)>) {
        let is_index = |it: &Tree<'_>| name(it).is_some_and(|name| self.index(name).is_some());
        if !has(tree, &is_index) {
            return;
        }
        match self.value(tree, excerpt) {
            Some(value) => out.push((tree.span.clone(), value.to_string())),
            None => tree.operands().into_iter().for_each(|it| self.decide(it, excerpt, out)),
        }
    }

    fn index(&self, name: &str) -> Option<i128> {
        self.bound.iter().rfind(|(index, _)| index == name).map(|(_, value)| *value)
    }

    fn lookup(&self, name: &str) -> Option<i128> {
        self.index(name).or_else(|| (self.constant)(name))
    }

    fn value(&self, tree: &Tree<'_>, excerpt: &Excerpt) -> Option<i128> {
        // A name in backquotes is always the model's.
        if has(tree, &|it| it.is_leaf(TokenKind::Backquoted)) {
            return None;
        }
        let mut values = Vec::new();
        let expression = expression(tree, excerpt).filter(|it| it.lookback() == 0)?;
        let closed = expression.bind(&mut |name, _| {
            values.push(Scalar::Whole(self.lookup(name)?));
            Some(Slot(values.len() - 1))
        });
        closed.ok()?.whole(&Values(&values, Arithmetic::Truncating))
    }
}

/// Whether `tree` reads the name `index`.
pub(super) fn uses(tree: &Tree<'_>, index: &str) -> bool {
    has(tree, &|it| name(it) == Some(index))
}

fn has(tree: &Tree<'_>, wanted: &dyn Fn(&Tree<'_>) -> bool) -> bool {
    wanted(tree) || tree.operands().into_iter().any(|operand| has(operand, wanted))
}

fn name<'a>(tree: &Tree<'a>) -> Option<&'a str> {
    match &tree.shape {
        Shape::Leaf(token) if token.kind == TokenKind::Name => Some(token.text),
        _ => None,
    }
}
