//! Atoms as comparisons of a term with a constant, and which of them can hold together.

use super::Atom;
use super::expression::{Expression, Relation};
use super::scalar::Scalar;

/// `term relation bound`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Constraint {
    /// What is compared, as a key: a variable's name, or a text that only equal expressions share.
    pub term: String,
    pub relation: Relation,
    pub bound: Scalar<'static>,
}

/// The numbers that a term ranges over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Numbers {
    /// Whole numbers, unless the term is compared with a number that has a decimal point.
    #[default]
    Whole,
    Real,
}

fn term(expression: &Expression) -> String {
    match expression {
        Expression::Variable(name) => name.clone(),
        other => format!("{other:?}"),
    }
}

impl Constraint {
    /// The atom as a constraint: `p` is `p != 0`, and `x < y` is `x - y < 0`. In `x == y` the word
    /// `y` may be a variable, so that is `x - y == 0`.
    pub(crate) fn of(atom: &Atom) -> Self {
        let zero = |term, relation| Self { term, relation, bound: Scalar::Whole(0) };
        if let Some((Self { term, relation, bound }, is_word)) = Self::on_text(atom) {
            return match is_word {
                true => zero(format!("{term} - {bound}"), relation),
                false => Self { term, relation, bound },
            };
        }
        if let Some((left, relation, right)) = atom.expression().as_comparison() {
            let (side, relation, bound) = match (left, right) {
                (side, Expression::Constant(bound)) => (side, relation, bound.clone()),
                (Expression::Constant(bound), side) => (side, relation.mirrored(), bound.clone()),
                _ => return zero(format!("{} - {}", term(left), term(right)), relation),
            };
            return Self { term: term(side), relation, bound };
        }
        zero(term(atom.expression()), Relation::Unequal)
    }

    /// `state == idle` or `state != idle`, with the word taken as a text.
    pub(crate) fn on_word(atom: &Atom) -> Option<Self> {
        Self::on_text(atom).filter(|(_, is_word)| *is_word).map(|(constraint, _)| constraint)
    }

    /// A variable compared with a number that every model's arithmetic takes as it is written.
    pub(crate) fn on_number(atom: &Atom) -> Option<Self> {
        let (left, _, right) = atom.expression().as_comparison()?;
        let is_plain = match (left, right) {
            (Expression::Variable(_), Expression::Constant(bound))
            | (Expression::Constant(bound), Expression::Variable(_)) => {
                matches!(bound, Scalar::Whole(_) | Scalar::Real(_))
                    && bound.real().is_ok_and(|it| it.abs() <= i32::MAX.into())
            }
            _ => false,
        };
        is_plain.then(|| Self::of(atom))
    }

    /// Whether the constraint holds if its term has no value.
    pub(crate) fn admits_missing(&self) -> bool {
        self.admits(&Scalar::Missing)
    }

    /// The constraint of a variable's equality or inequality with a text, and whether that was
    /// written as a word.
    fn on_text(atom: &Atom) -> Option<(Self, bool)> {
        let (equality, relation) = match atom.expression() {
            Expression::Not(operand) => (&**operand, Relation::Unequal),
            other => (other, Relation::Equal),
        };
        let Expression::Is { variable, text, is_word } = equality else { return None };
        let bound = Scalar::Text(text.clone().into());
        Some((Self { term: variable.clone(), relation, bound }, *is_word))
    }

    /// Whether the constraint holds if its term has `value`. A number and a text are unequal here,
    /// and neither is less.
    fn admits(&self, value: &Scalar) -> bool {
        self.relation.admits(value.order(&self.bound).ok().flatten())
    }

    /// The bound and the values right beside it.
    fn candidates(&self, numbers: Numbers) -> Vec<Scalar<'static>> {
        if let Scalar::Text(text) = &self.bound {
            let texts = [text.to_string(), String::new(), format!("{text}\0")];
            return texts.map(|text| Scalar::Text(text.into())).into();
        }
        let wholes = self.bound.whole().into_iter();
        let wholes = wholes.flat_map(|it| [it, it.saturating_sub(1), it.saturating_add(1)]);
        let reals = self.bound.real().ok().filter(|_| numbers == Numbers::Real).into_iter();
        let reals = reals.flat_map(|real| [real, real.next_down(), real.next_up()]);
        wholes.map(Scalar::Whole).chain(reals.map(Scalar::Real)).collect()
    }
}

/// Whether the constraints can have these truth values at one step. Only those on the same term are
/// related, so `true` may be wrong and `false` never is.
pub(crate) fn satisfiable<'a>(
    constraints: impl Iterator<Item = (&'a Constraint, bool)>,
    numbers: Numbers,
) -> bool {
    let mut all: Vec<_> = constraints.collect();
    all.sort_by_key(|(constraint, _)| &constraint.term);
    all.chunk_by(|a, b| a.0.term == b.0.term).filter(|group| group.len() > 1).all(|group| {
        let is_whole = group.iter().all(|(constraint, _)| constraint.bound.whole().is_some());
        let numbers = if is_whole { numbers } else { Numbers::Real };
        // If any value fits, then one of the bounds does, or one right beside a bound.
        let mut candidates = group.iter().flat_map(|(it, _)| it.candidates(numbers));
        candidates.any(|value| group.iter().all(|(it, truth)| it.admits(&value) == *truth))
    })
}
