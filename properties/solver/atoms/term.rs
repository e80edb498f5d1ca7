//! Numbers that are linear piece by piece. Comparing one gives a circuit over linear inequalities.

use std::rc::Rc;

use crate::ltl::atom::{Numbers, Relation};
use crate::properties::solver::arithmetic::{Form, Linear, Number, Unknown};
use crate::properties::solver::circuit::Signal;
use crate::properties::solver::tableau::{Quantity, Tableau};

/// A term with more pieces gets an unknown for its value, since a sum multiplies the pieces.
const MOST_PIECES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// 1 or 0.
    Truth(Signal),
    /// As in C, it is `Numbers::Whole` if all that went into it is.
    Linear(Linear, Numbers),
    Split(Split, Rc<[Self; 2]>),
}

/// How one of two terms is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Split {
    Max,
    Min,
    /// The first if the signal is true.
    If(Signal),
}

impl Term {
    pub(super) fn constant(number: Number, numbers: Numbers) -> Self {
        Self::Linear(Linear::constant(number), numbers)
    }

    pub(super) fn of(unknown: Unknown, tableau: &Tableau) -> Self {
        let numbers =
            if tableau.quantities[unknown.0].is_whole { Numbers::Whole } else { Numbers::Real };
        Self::Linear(Linear { form: Form::of(unknown), constant: Number::ZERO }, numbers)
    }

    pub(super) fn choice(test: Signal, then: Self, otherwise: Self) -> Self {
        Self::Split(Split::If(test), Rc::new([then, otherwise]))
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self::Split(Split::Max, Rc::new([self, other]))
    }

    pub(super) fn min(self, other: Self) -> Self {
        Self::Split(Split::Min, Rc::new([self, other]))
    }

    pub(super) fn as_constant(&self) -> Option<Number> {
        match self {
            Self::Linear(sum, _) if sum.form.0.is_empty() => Some(sum.constant.clone()),
            _ => None,
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        match self {
            Self::Truth(_) => true,
            Self::Linear(_, numbers) => *numbers == Numbers::Whole,
            Self::Split(_, parts) => parts.iter().all(Self::is_whole),
        }
    }

    fn pieces(&self) -> usize {
        match self {
            Self::Truth(_) => 2,
            Self::Linear(..) => 1,
            Self::Split(_, parts) => parts.iter().map(Self::pieces).sum(),
        }
    }

    /// The term with `change` applied to each piece. `turns` tells that it reverses their order.
    fn map(&self, turns: bool, change: &impl Fn(&Linear, Numbers) -> Self) -> Self {
        match self {
            Self::Truth(signal) => {
                let piece = |number| change(&Linear::constant(number), Numbers::Whole);
                Self::choice(*signal, piece(Number::ONE), piece(Number::ZERO))
            }
            Self::Linear(sum, numbers) => change(sum, *numbers),
            Self::Split(split, parts) => {
                let split = match split {
                    Split::Max if turns => Split::Min,
                    Split::Min if turns => Split::Max,
                    _ => *split,
                };
                Self::Split(split, Rc::new(parts.each_ref().map(|it| it.map(turns, change))))
            }
        }
    }

    /// The same value as a real number.
    pub(super) fn real(&self) -> Self {
        self.map(false, &|sum, _| Self::Linear(sum.clone(), Numbers::Real))
    }

    pub(super) fn times(&self, factor: &Number) -> Self {
        self.map(*factor < Number::ZERO, &|sum, numbers| Self::Linear(sum.times(factor), numbers))
    }

    pub(super) fn plus(&self, other: &Self, tableau: &mut Tableau) -> Self {
        self.small(tableau).sum(&other.small(tableau))
    }

    fn sum(&self, other: &Self) -> Self {
        self.map(false, &|a, numbers| {
            other.map(false, &|b, own| {
                Self::Linear(a.plus(b), if own == numbers { own } else { Numbers::Real })
            })
        })
    }

    /// An equal term of few pieces.
    pub(super) fn small(&self, tableau: &mut Tableau) -> Self {
        if self.pieces() > MOST_PIECES {
            Self::of(self.unknown(tableau), tableau)
        } else {
            self.clone()
        }
    }

    /// An unknown that equals the term at every step.
    pub(super) fn unknown(&self, tableau: &mut Tableau) -> Unknown {
        if let Self::Linear(sum, _) = self
            && let Some(&only) = sum.form.0.keys().next()
            && *self == Self::of(only, tableau)
        {
            return only;
        }
        let unknown = tableau.unknown(Quantity { is_whole: self.is_whole(), source: None });
        let difference = self.sum(&Self::of(unknown, tableau).times(&-Number::ONE));
        let invariant = !difference.is_true(tableau);
        tableau.invariants.push(invariant);
        unknown
    }

    /// Whether it is not zero.
    pub(super) fn is_true(&self, tableau: &mut Tableau) -> Signal {
        match self {
            Self::Truth(signal) => *signal,
            _ => {
                let sides =
                    [self.at_most_zero(tableau), self.times(&-Number::ONE).at_most_zero(tableau)];
                !tableau.circuit.and(sides)
            }
        }
    }

    pub(super) fn related(
        &self,
        relation: Relation,
        other: &Self,
        tableau: &mut Tableau,
    ) -> Signal {
        let excess = self.plus(&other.times(&-Number::ONE), tableau);
        let lack = || excess.times(&-Number::ONE);
        match relation {
            Relation::Equal => !excess.is_true(tableau),
            Relation::Unequal => excess.is_true(tableau),
            Relation::AtMost => excess.at_most_zero(tableau),
            Relation::Greater => !excess.at_most_zero(tableau),
            Relation::AtLeast => lack().at_most_zero(tableau),
            Relation::Less => !lack().at_most_zero(tableau),
        }
    }

    fn at_most_zero(&self, tableau: &mut Tableau) -> Signal {
        match self {
            Self::Truth(signal) => !*signal,
            Self::Linear(sum, _) => tableau.at_most_zero(sum),
            Self::Split(split, parts) => {
                let [a, b] = parts.each_ref().map(|it| it.at_most_zero(tableau));
                match split {
                    Split::Max => tableau.circuit.and([a, b]),
                    Split::Min => tableau.circuit.or([a, b]),
                    Split::If(test) => tableau.circuit.choice(*test, a, b),
                }
            }
        }
    }
}
