//! Atoms: what a formula says about one step.
//!
//! An [`Atom`] is its text and the [`Expression`] that the text stands for. A model binds the
//! expression's names to its variables, and [`Expression::truth`] evaluates it in a [`Valuation`].
//! Only Promela reads the text itself, since its atoms are expressions of its own language.

mod constraint;
mod evaluate;
mod expression;
mod read;
mod recognise;
mod scalar;
mod spelling;
#[cfg(test)]
mod tests;
mod write;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub(crate) use self::constraint::{Constraint, Numbers, satisfiable};
pub(crate) use self::evaluate::{Valuation, Values};
pub(crate) use self::expression::{Expression, Function, Operator, Relation, Resolve, Role, Slot};
pub(crate) use self::read::canonical;
pub(super) use self::read::{expression, with_tree};
pub(crate) use self::recognise::misplaced_text;
pub(super) use self::recognise::{Recognised, is_atom, recognise};
pub(crate) use self::scalar::{Arithmetic, AtomError, Operation, Scalar};
use self::spelling::spelling;
pub(crate) use self::write::Language;
use super::grammar::{TokenKind, Tree, leading_word};
use crate::base::{Excerpt, Result};

/// The most steps that an atom may look back through `prev`. A log keeps that many rows.
pub(crate) const MAX_LOOKBACK: usize = 8;

/// Each try parses the atom, and its operator is among the first that look like it.
const MOST_OPERATORS_TRIED: usize = 8;

/// A name or a predicate. It dereferences to its text, and two atoms are equal if their texts are.
#[derive(Clone)]
pub(crate) struct Atom(Arc<Shared>);

/// An atom's text, and what is worked out from it once for all clones.
struct Shared {
    text: Box<str>,
    expression: OnceLock<Expression>,
    is_bare: OnceLock<bool>,
}

impl Atom {
    /// The atom with this text, which is parsed when its expression is first needed.
    pub(crate) fn new(text: &str) -> Self {
        Self::with_expression(text.into(), OnceLock::new())
    }

    fn with_expression(text: Box<str>, expression: OnceLock<Expression>) -> Self {
        Self(Arc::new(Shared { text, expression, is_bare: OnceLock::new() }))
    }

    /// The atom that the whole of `tree` stands for.
    pub(super) fn of(tree: &Tree<'_>, excerpt: &Excerpt) -> Result<Self> {
        let text = spelling(tree, excerpt)?;
        // What stands in quotes is the atom's text, and has no tree yet.
        if tree.is_leaf(TokenKind::Quoted) {
            return Ok(Self::new(&text));
        }
        let expression = read::expression(tree, excerpt).unwrap_or_else(|| read::name(&text));
        Ok(Self::with_expression(text.into(), expression.into()))
    }

    /// What the text stands for. A text that is no expression is the name of a variable.
    pub(crate) fn expression(&self) -> &Expression {
        self.0.expression.get_or_init(|| read::parsed(self))
    }

    /// The expression over a model's variables. A variable that has the whole text as its name wins
    /// over the text's parts. The error is the name that `resolve` did not know.
    pub(crate) fn bind(&self, resolve: &mut Resolve) -> Result<Expression<Slot>, String> {
        match resolve(self, Role::Whole) {
            Some(slot) => Ok(Expression::Variable(slot)),
            None => self.expression().bind(resolve),
        }
    }

    /// The text without the backquotes around plain words, for a language such as Promela in which
    /// a word is always a name.
    fn with_bare_words(&self) -> String {
        let piece = |(at, piece): (usize, &str)| match at % 2 == 1 && leading_word(piece) != piece {
            true => format!("`{piece}`"),
            false => piece.to_owned(),
        };
        match self.matches('`').count().is_multiple_of(2) {
            true => self.split('`').enumerate().map(piece).collect(),
            false => self.to_string(),
        }
    }

    /// The text as Promela reads it, which has no `abs`, `min` and `max` unless the model
    /// `declares` them.
    pub(crate) fn in_promela(&self, declares: &dyn Fn(&str) -> bool) -> String {
        let is_built_in = |part: &Expression| match part {
            Expression::Call { text, .. } => !declares(leading_word(text)),
            _ => false,
        };
        let expression = Some(self.expression()).filter(|it| it.parts().any(is_built_in));
        let rewritten = expression.and_then(|it| it.written(Language::Promela).ok());
        rewritten.unwrap_or_else(|| self.with_bare_words())
    }

    /// `x > 90` for `x <= 90`, if the atom is one comparison. They are both false of a missing value,
    /// so this is only for showing.
    pub(crate) fn opposite(&self) -> Option<String> {
        let expression = self.expression().clone();
        let (relation, wanted) = match expression {
            Expression::Is { .. } => (Relation::Equal, Expression::Not(expression.into())),
            Expression::Not(equality) if matches!(*equality, Expression::Is { .. }) => {
                (Relation::Unequal, *equality)
            }
            other => {
                let (left, relation, right) = other.as_comparison()?;
                let rest = vec![(Operator::Compare(relation.opposite()), right.clone())];
                (relation, Expression::Chain(left.clone().into(), rest))
            }
        };
        // Only the operator changes, so that the sides stay as the user wrote them.
        let [old, new] = [relation, relation.opposite()]
            .map(|it| write::symbol(Operator::Compare(it), Language::Default).ok());
        let (old, new) = old.zip(new)?;
        let places = self.match_indices(old).take(MOST_OPERATORS_TRIED);
        let mut texts = places.map(|(at, _)| [&self[..at], new, &self[at + old.len()..]].concat());
        texts.find(|text| *Self::new(text).expression() == wanted)
    }

    /// A whole number above `most` that stands on one side of `<`, `<=`, `>` or `>=`.
    pub(crate) fn bound_above(&self, most: i128) -> Option<i128> {
        self.expression().parts().find_map(|part| {
            let (left, relation, right) = part.as_comparison()?;
            [left, right].into_iter().find_map(|side| match *side {
                Expression::Constant(Scalar::Whole(bound)) if !relation.is_equality() => {
                    (bound > most).then_some(bound)
                }
                _ => None,
            })
        })
    }

    /// Whether a formula can have the text without quotes, and read it back as this atom.
    pub(super) fn is_bare(&self) -> bool {
        *self.0.is_bare.get_or_init(|| recognise::reads_as_itself(self))
    }

    /// The atom's truth, if it reads no variable and every arithmetic agrees on it. The solver's is
    /// exact, so it may differ on a sum of fractions.
    pub(crate) fn constant(&self) -> Option<bool> {
        let is_real = |it: &Expression| matches!(it, Expression::Constant(Scalar::Real(_)));
        let computes = |it: &&Expression| matches!(it, Expression::Chain(_, rest) if matches!(rest[0].0, Operator::Compute(_)));
        let may_round =
            self.expression().parts().filter(computes).any(|it| it.parts().any(is_real));
        let is_settled = self.expression().lookback() == 0 && !may_round;
        let closed = self.expression().bind(&mut |_, _| None).ok().filter(|_| is_settled)?;
        let truths = Arithmetic::ALL.map(|arithmetic| closed.truth(&Values(&[], arithmetic)).ok());
        truths[0].filter(|_| truths.iter().all(|truth| *truth == truths[0]))
    }
}

impl Deref for Atom {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for Atom {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Atom {}

impl Hash for Atom {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
