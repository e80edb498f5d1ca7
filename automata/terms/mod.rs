//! Terms: interned formulas in negation normal form, whose Boolean parts are guards.
//!
//! A term and its negation share a node and differ in one bit. So only `|`, `U`, `W`, `X` and
//! `F[0..n]` are stored and have rewriting rules, and each rule serves its dual as well.

mod implication;
mod lower;
mod order;
mod raise;
mod rewrite;
mod simplify;

use std::ops::Not;
use std::rc::Rc;

use hashbrown::HashMap;

pub(super) use self::lower::{Lowered, Memory, guards_of};
pub use self::simplify::simplify;
use super::guard::{Guard, Guards};
use crate::automata::work::cost;

/// Searches for rules and implications recurse, so deeper ones find nothing.
const MAX_NESTING: usize = 100;
/// After this many searches, about a second's worth, terms stay as they are written.
const MAX_ATTEMPTS: usize = 2_000_000;

/// An index into [`Terms`]. Its lowest bit tells a term from its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);

impl Term {
    pub(super) const TRUE: Self = Self(0);
    pub(super) const FALSE: Self = Self(1);

    fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// Whether the event that an operator waits for must come: `U` and `M` are strong, `W` and `R`
/// weak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Strength {
    Strong,
    Weak,
}

impl Not for Strength {
    type Output = Self;

    fn not(self) -> Self {
        if self == Self::Strong { Self::Weak } else { Self::Strong }
    }
}

/// A term's outermost operator, with its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Guard(Guard),
    Or(Rc<[Term]>),
    And(Rc<[Term]>),
    /// `X[n]`, for `n` above 0.
    Next(u32, Term),
    /// `U` or `W`. `F b` is `true U b`.
    Until(Strength, Term, Term),
    /// `M` or `R`. `G b` is `false R b`.
    Release(Strength, Term, Term),
    /// `F[0..n]`, for `n` above 0.
    Within(u32, Term),
    /// `G[0..n]`, for `n` above 0.
    Throughout(u32, Term),
}

impl Shape {
    fn negated(&self) -> Self {
        let each = |terms: &[Term]| terms.iter().map(|term| !*term).collect();
        match *self {
            Self::Guard(guard) => Self::Guard(!guard),
            Self::Or(ref terms) => Self::And(each(terms)),
            Self::And(ref terms) => Self::Or(each(terms)),
            Self::Next(steps, a) => Self::Next(steps, !a),
            Self::Until(strength, a, b) => Self::Release(!strength, !a, !b),
            Self::Release(strength, a, b) => Self::Until(!strength, !a, !b),
            Self::Within(steps, a) => Self::Throughout(steps, !a),
            Self::Throughout(steps, a) => Self::Within(steps, !a),
        }
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = Term> {
        let (many, few): (&[Term], _) = match *self {
            Self::Guard(_) => (&[], [None, None]),
            Self::Or(ref terms) | Self::And(ref terms) => (terms, [None, None]),
            Self::Next(_, a) | Self::Within(_, a) | Self::Throughout(_, a) => {
                (&[], [Some(a), None])
            }
            Self::Until(_, a, b) | Self::Release(_, a, b) => (&[], [Some(a), Some(b)]),
        };
        many.iter().copied().chain(few.into_iter().flatten())
    }
}

/// What the syntax tells about a term.
#[derive(Clone, Copy, Debug)]
struct Facts {
    /// It equals its own `F` (Etessami and Holzmann's pure eventualities).
    is_eventual: bool,
    /// It contains no `U` or `M`.
    is_safety: bool,
    /// It is a Boolean combination of safety terms and their negations.
    is_obligation: bool,
    /// Each `U` or `M` in it waits for the negation of a safety term.
    is_recurrence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rewriting {
    /// Only constants and repeated operands are removed, and each literal stays a term of its own.
    Off,
    On,
}

/// The store of terms. Its constructors rewrite, so a term need not have the shape that was asked
/// for.
pub(super) struct Terms {
    pub guards: Guards,
    pub rewriting: Rewriting,
    entries: Vec<(Shape, Facts)>,
    index: HashMap<Shape, Term>,
    implications: HashMap<(Term, Term), bool>,
    /// How many searches for a rule or an implication are under way, one inside another.
    nesting: usize,
    attempts_left: usize,
}

impl Terms {
    pub(super) fn new(guards: Guards, rewriting: Rewriting) -> Self {
        let (entries, index, implications) = Default::default();
        let mut terms = Self {
            guards,
            rewriting,
            entries,
            index,
            implications,
            nesting: 0,
            attempts_left: MAX_ATTEMPTS,
        };
        terms.intern(Shape::Guard(Guard::TRUE));
        terms
    }

    pub(super) fn shape(&self, term: Term) -> Shape {
        self.entries[term.0 as usize].0.clone()
    }

    fn facts(&self, term: Term) -> Facts {
        self.entries[term.0 as usize].1
    }

    pub(super) fn as_guard(&self, term: Term) -> Option<Guard> {
        match self.entries[term.0 as usize].0 {
            Shape::Guard(guard) => Some(guard),
            _ => None,
        }
    }

    fn is_eventual(&self, term: Term) -> bool {
        self.facts(term).is_eventual
    }

    /// Whether the term equals its own `G`.
    fn is_universal(&self, term: Term) -> bool {
        self.is_eventual(!term)
    }

    /// Whether no finite part of a run matters to the term, as with `G F a` and `F G a`.
    pub(super) fn is_suspendable(&self, term: Term) -> bool {
        self.is_eventual(term) && self.is_universal(term)
    }

    pub(super) fn is_safety(&self, term: Term) -> bool {
        self.facts(term).is_safety
    }

    pub(super) fn is_obligation(&self, term: Term) -> bool {
        self.facts(term).is_obligation
    }

    pub(super) fn is_recurrence(&self, term: Term) -> bool {
        self.facts(term).is_recurrence
    }

    fn intern(&mut self, shape: Shape) -> Term {
        if let Some(term) = self.index.get(&shape) {
            return *term;
        }
        let term = Term(self.entries.len() as u32);
        let negation = shape.negated();
        let facts = [self.facts_of(&shape, &negation), self.facts_of(&negation, &shape)];
        self.index.insert(shape.clone(), term);
        self.entries.extend([shape, negation].into_iter().zip(facts));
        term
    }

    fn facts_of(&self, shape: &Shape, negation: &Shape) -> Facts {
        let is_safety = |shape: &Shape| {
            !matches!(
                shape,
                Shape::Until(Strength::Strong, ..) | Shape::Release(Strength::Strong, ..)
            ) && shape.operands().all(|term| self.is_safety(term))
        };
        let is_eventual = match *shape {
            Shape::Guard(guard) => guard == Guard::TRUE || guard == Guard::FALSE,
            Shape::Until(Strength::Strong, a, b) => a == Term::TRUE || self.is_eventual(b),
            _ => shape.operands().all(|term| self.is_eventual(term)),
        };
        let is_obligation = match shape {
            Shape::Until(..) | Shape::Release(..) => is_safety(shape) || is_safety(negation),
            _ => shape.operands().all(|term| self.is_obligation(term)),
        };
        let is_recurrence = match *shape {
            Shape::Until(Strength::Strong, meanwhile, goal)
            | Shape::Release(Strength::Strong, goal, meanwhile) => {
                self.is_recurrence(meanwhile) && self.is_safety(!goal)
            }
            _ => shape.operands().all(|term| self.is_recurrence(term)),
        };
        Facts { is_eventual, is_safety: is_safety(shape), is_obligation, is_recurrence }
    }

    pub(super) fn guard(&mut self, guard: Guard) -> Term {
        let negate = guard.is_complemented();
        self.intern(Shape::Guard(guard.negated_if(negate))).negated_if(negate)
    }

    /// Runs a search for rules or implications, unless such searches are nested too deeply or
    /// too many have been made.
    fn attempt<T>(&mut self, search: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.rewriting == Rewriting::Off || self.nesting == MAX_NESTING {
            return None;
        }
        self.attempts_left = self.attempts_left.checked_sub(1)?;
        self.guards.work.spend(cost::RULES);
        self.nesting += 1;
        let found = search(self);
        self.nesting -= 1;
        found
    }

    fn disjuncts(&self, term: Term) -> Vec<Term> {
        match self.shape(term) {
            Shape::Or(terms) => terms.to_vec(),
            _ => vec![term],
        }
    }

    pub(super) fn conjuncts(&self, term: Term) -> Vec<Term> {
        self.disjuncts(!term).into_iter().map(Term::not).collect()
    }

    pub(super) fn or(&mut self, operands: impl IntoIterator<Item = Term>) -> Term {
        let mut terms: Vec<_> =
            operands.into_iter().flat_map(|term| self.disjuncts(term)).collect();
        if self.rewriting == Rewriting::On {
            let guards = terms.iter().filter_map(|term| self.as_guard(*term)).collect();
            terms.retain(|term| self.as_guard(*term).is_none());
            let guard = self.guards.any(guards);
            terms.push(self.guard(guard));
        }
        terms.retain(|term| *term != Term::FALSE);
        terms.sort_unstable();
        terms.dedup();
        match terms[..] {
            [] => Term::FALSE,
            [only] | [only @ Term::TRUE, ..] => only,
            _ => (self.attempt(|store| store.rewrite_or(&terms)))
                .unwrap_or_else(|| self.intern(Shape::Or(terms.into()))),
        }
    }

    pub(super) fn and(&mut self, operands: impl IntoIterator<Item = Term>) -> Term {
        !self.or(operands.into_iter().map(Term::not))
    }

    pub(super) fn next(&mut self, steps: u32, a: Term) -> Term {
        let rewrites = self.rewriting == Rewriting::On;
        match self.shape(a) {
            _ if steps == 0 || (rewrites && self.is_suspendable(a)) => a,
            Shape::Next(more, b) if rewrites => self.next(steps + more, b),
            _ => self
                .intern(Shape::Next(steps, a.negated_if(a.is_negated())))
                .negated_if(a.is_negated()),
        }
    }

    pub(super) fn within(&mut self, steps: u32, a: Term) -> Term {
        match self.shape(a) {
            _ if steps == 0 || self.is_eventual(a) => a,
            Shape::Within(more, b) => self.within(steps + more, b),
            _ => self.intern(Shape::Within(steps, a)),
        }
    }

    pub(super) fn until(&mut self, strength: Strength, a: Term, b: Term) -> Term {
        match (strength, a, b) {
            (_, Term::FALSE, _) | (_, _, Term::TRUE) | (Strength::Strong, _, Term::FALSE) => b,
            (Strength::Weak, Term::TRUE, _) => a,
            (Strength::Weak, _, Term::FALSE) => self.always(a),
            _ => (self.attempt(|store| store.rewrite_until(strength, a, b)))
                .unwrap_or_else(|| self.intern(Shape::Until(strength, a, b))),
        }
    }

    pub(super) fn release(&mut self, strength: Strength, a: Term, b: Term) -> Term {
        !self.until(!strength, !a, !b)
    }

    pub(super) fn eventually(&mut self, a: Term) -> Term {
        self.until(Strength::Strong, Term::TRUE, a)
    }

    pub(super) fn always(&mut self, a: Term) -> Term {
        !self.eventually(!a)
    }
}
