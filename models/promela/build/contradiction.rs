//! Finds the guards of a never claim that no state can satisfy, such as `x < 3 && x > 5`.
//!
//! Each term is given any value, whatever its type and whatever other terms have. So a guard is
//! never wrongly called contradictory. The solver cannot be asked, since these guards are compiled
//! expressions whose arithmetic wraps.

use foldhash::HashMap;

use crate::models::promela::program::{Expr, Operator};

/// How many operators may be evaluated for one claim. The guards after that count as satisfiable.
const STEPS: usize = 2_000_000;
/// The search recurses once for each term that it gives a value.
const MOST_TERMS: usize = 64;

/// What a comparison sets against a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Term<'a> {
    Value(&'a Expr),
    /// It is negative, 0 or positive as the first is below, at or above the second.
    Order(&'a [Expr; 2]),
}

/// A part of a guard with no Boolean operator on top.
struct Comparison<'a> {
    term: Term<'a>,
    operator: Operator,
    number: i32,
    is_number_first: bool,
}

impl<'a> Comparison<'a> {
    fn of(expr: &'a Expr) -> Self {
        let (term, operator, number, is_number_first) = match *expr {
            Expr::Binary(operator, ref pair) if operator.opposite().is_some() => match &**pair {
                [term, Expr::Constant(number)] => (Term::Value(term), operator, *number, false),
                [Expr::Constant(number), term] => (Term::Value(term), operator, *number, true),
                pair => (Term::Order(pair), operator, 0, false),
            },
            _ => (Term::Value(expr), Operator::Unequal, 0, false),
        };
        Self { term, operator, number, is_number_first }
    }

    fn holds_of(&self, value: i32) -> bool {
        let (a, b) = if self.is_number_first { (self.number, value) } else { (value, self.number) };
        self.operator.apply(a, b) != 0
    }
}

pub(super) struct Contradictions {
    steps_left: usize,
}

impl Contradictions {
    pub(super) fn new() -> Self {
        Self { steps_left: STEPS }
    }

    pub(super) fn include(&mut self, guard: &Expr) -> bool {
        let (mut candidates, mut pending) = (HashMap::<_, Vec<_>>::default(), vec![guard]);
        while let Some(expr) = pending.pop() {
            if let Expr::Not(_) | Expr::All(_) | Expr::Any(_) = expr {
                pending.extend(expr.operands());
            } else {
                // Between two of the numbers, all values give the same comparisons.
                let Comparison { term, number, .. } = Comparison::of(expr);
                let near = [number.saturating_sub(1), number, number.saturating_add(1)];
                candidates.entry(term).or_default().extend(near);
            }
        }
        for values in candidates.values_mut() {
            values.sort_unstable();
            values.dedup();
        }
        !self.may_hold(guard, &candidates, &mut HashMap::default())
    }

    /// Whether some choice for the terms that have no value yet satisfies the guard.
    fn may_hold<'a>(
        &mut self,
        guard: &'a Expr,
        candidates: &HashMap<Term<'a>, Vec<i32>>,
        values: &mut HashMap<Term<'a>, i32>,
    ) -> bool {
        let term = match self.truth(guard, values) {
            Ok(truth) => return truth,
            Err(_) if self.steps_left == 0 || values.len() == MOST_TERMS => return true,
            Err(term) => term,
        };
        let may_hold = candidates[&term].iter().any(|&value| {
            values.insert(term, value);
            self.steps_left == 0 || self.may_hold(guard, candidates, values)
        });
        values.remove(&term);
        may_hold
    }

    /// The truth of `expr`, or a term whose value it needs.
    fn truth<'a>(
        &mut self,
        expr: &'a Expr,
        values: &HashMap<Term<'a>, i32>,
    ) -> Result<bool, Term<'a>> {
        self.steps_left = self.steps_left.saturating_sub(1);
        match expr {
            Expr::Constant(value) => Ok(*value != 0),
            Expr::Not(operand) => self.truth(operand, values).map(|truth| !truth),
            Expr::All(operands) | Expr::Any(operands) => {
                let (decisive, mut needed) = (matches!(expr, Expr::Any(_)), None);
                for operand in operands {
                    match self.truth(operand, values) {
                        Ok(truth) if truth == decisive => return Ok(decisive),
                        truth => needed = needed.or(truth.err()),
                    }
                }
                needed.map_or(Ok(!decisive), Err)
            }
            _ => {
                let comparison = Comparison::of(expr);
                let value = values.get(&comparison.term).ok_or(comparison.term)?;
                Ok(comparison.holds_of(*value))
            }
        }
    }
}
