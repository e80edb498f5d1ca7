//! The value of a formula on a run, straight from the semantics. No automaton and no rewriting is
//! involved, which makes this the oracle for both.

use hashbrown::HashMap;

use super::syntax::{Formula, Node};
use super::{Binary, Bounded, Junction, Unary};

/// A run of `len` steps that goes back to step `prefix` after its last. `prefix` is below `len`.
#[derive(Clone, Copy)]
pub(crate) struct Lasso<'a> {
    pub prefix: usize,
    pub len: usize,
    /// The value of an atom at a step below `len`.
    pub atom: &'a dyn Fn(&str, usize) -> bool,
}

/// A formula's value at every step of the infinite run.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    /// The last `period` values repeat for ever. There can be more values than the lasso has steps,
    /// since a past operator may become periodic only after several turns of the cycle.
    values: Vec<bool>,
    period: usize,
}

impl Lasso<'_> {
    pub(crate) fn satisfies(&self, formula: &Formula) -> bool {
        self.values(formula).at(0)
    }

    pub(crate) fn values(&self, formula: &Formula) -> Timeline {
        assert!(self.prefix < self.len, "a lasso has a cycle");
        formula.with_enough_stack(|| self.evaluate(formula, &mut HashMap::new()))
    }

    /// `atoms` keeps the timeline of each atom that has been read.
    fn evaluate<'f>(
        &self,
        formula: &'f Formula,
        atoms: &mut HashMap<&'f str, Timeline>,
    ) -> Timeline {
        let period = self.len - self.prefix;
        match formula.node() {
            Node::Constant(value) => Timeline::of(period, period, |_| *value),
            Node::Atom(text) => {
                let read = || Timeline::of(self.len, period, |step| (self.atom)(text, step));
                atoms.entry(text).or_insert_with(read).clone()
            }
            Node::Unary(operator, operand) => self.evaluate(operand, atoms).unary(*operator),
            Node::Bounded(operator, operand) => self.evaluate(operand, atoms).bounded(*operator),
            Node::Binary(operator, left, right) => {
                self.evaluate(left, atoms).binary(*operator, &self.evaluate(right, atoms))
            }
            Node::Junction(operator, operands) => {
                let mut all = self.evaluate(&operands[0], atoms);
                for operand in &operands[1..] {
                    all = all.with(&self.evaluate(operand, atoms), |a, b| match operator {
                        Junction::And => a && b,
                        Junction::Or => a || b,
                    });
                }
                all
            }
        }
    }
}

impl Timeline {
    /// The timeline of the first `len` values, with its prefix as short as it can be.
    fn of(len: usize, period: usize, value: impl FnMut(usize) -> bool) -> Self {
        let mut values: Vec<_> = (0..len).map(value).collect();
        while values.len() > period && values[values.len() - 1] == values[values.len() - 1 - period]
        {
            values.pop();
        }
        Self { values, period }
    }

    /// The value at any step of the unrolled run.
    pub(crate) fn at(&self, step: usize) -> bool {
        self.values[self.folded(step)]
    }

    /// The index in `values` of a step of the unrolled run.
    fn folded(&self, step: usize) -> usize {
        let prefix = self.values.len() - self.period;
        if step < self.values.len() { step } else { prefix + (step - prefix) % self.period }
    }

    /// Combines two timelines step by step.
    fn with(&self, other: &Self, combine: impl Fn(bool, bool) -> bool) -> Self {
        let len = self.values.len().max(other.values.len());
        Self::of(len, self.period, |step| combine(self.at(step), other.at(step)))
    }

    fn unary(&self, operator: Unary) -> Self {
        let (len, period) = (self.values.len(), self.period);
        match operator {
            Unary::Not => self.with(self, |a, _| !a),
            Unary::Next => Self::of(len, period, |step| self.at(step + 1)),
            Unary::Eventually => self.future(self, false, |a, _, later| a || later),
            Unary::Always => self.future(self, true, |a, _, later| a && later),
            Unary::Yesterday => Self::of(len + 1, period, |step| step > 0 && self.at(step - 1)),
            Unary::WeakYesterday => {
                Self::of(len + 1, period, |step| step == 0 || self.at(step - 1))
            }
            Unary::Once => self.past(self, false, |a, _, earlier| a || earlier),
            Unary::Historically => self.past(self, true, |a, _, earlier| a && earlier),
        }
    }

    fn binary(&self, operator: Binary, right: &Self) -> Self {
        let until = |a, b, other| b || (a && other);
        let release = |a, b, other| b && (a || other);
        match operator {
            Binary::Implies => self.with(right, |a, b| !a || b),
            Binary::Equivalent => self.with(right, |a, b| a == b),
            Binary::Xor => self.with(right, |a, b| a != b),
            Binary::Until => self.future(right, false, until),
            Binary::WeakUntil => self.future(right, true, until),
            Binary::Release => self.future(right, true, release),
            Binary::StrongRelease => self.future(right, false, release),
            Binary::Since => self.past(right, false, until),
            Binary::BoundedUntil(from, to) => {
                let (goal, failure) = (right.ahead(true), self.ahead(false));
                Self::of(self.values.len().max(right.values.len()), self.period, |step| {
                    let wait = goal(step + from as usize).saturating_add(from as usize);
                    wait <= to as usize && wait <= failure(step)
                })
            }
            Binary::BoundedSince(from, to) => {
                let len = self.values.len().max(right.values.len()) + to as usize;
                let (goal, failure) = (right.back(true, len), self.back(false, len));
                Self::of(len, self.period, |step| {
                    let age = step.checked_sub(from as usize).map_or(usize::MAX, |it| goal[it]);
                    let age = age.saturating_add(from as usize);
                    age <= to as usize && age <= failure[step]
                })
            }
        }
    }

    fn bounded(&self, operator: Bounded) -> Self {
        let (from, to) = operator.window();
        let (from, width) = (from as usize, (to - from) as usize);
        // `G` and `H` look for a step at which the operand is false, and the others for a true one.
        let sought = !operator.is_universal();
        if operator.is_past() {
            let len = self.values.len() + to as usize;
            let age = self.back(sought, len);
            return Self::of(len, self.period, |step| {
                (step >= from && age[step - from] <= width) == sought
            });
        }
        let wait = self.ahead(sought);
        Self::of(self.values.len(), self.period, |step| (wait(step + from) <= width) == sought)
    }

    /// For any step, how far ahead the value is next `sought`, or `usize::MAX` if it never is.
    fn ahead(&self, sought: bool) -> impl Fn(usize) -> usize {
        let mut wait = vec![usize::MAX; self.values.len()];
        let mut distance = usize::MAX;
        for step in (0..self.values.len() + self.period).rev() {
            distance = if self.at(step) == sought { 0 } else { distance.saturating_add(1) };
            wait[self.folded(step)] = distance;
        }
        move |step| wait[self.folded(step)]
    }

    /// For each of the first `len` steps, how far back the value was last `sought`.
    fn back(&self, sought: bool, len: usize) -> Vec<usize> {
        let mut distance = usize::MAX;
        let age = |step| {
            distance = if self.at(step) == sought { 0 } else { distance.saturating_add(1) };
            distance
        };
        (0..len).map(age).collect()
    }

    /// A future operator, whose value is `rule` of its operands and of its own value at the next
    /// step. This is the least fixed point if `at_infinity` is false, and else the greatest. One
    /// extra turn of the cycle is enough to find the value at the cycle's start.
    fn future(
        &self,
        other: &Self,
        at_infinity: bool,
        rule: impl Fn(bool, bool, bool) -> bool,
    ) -> Self {
        let len = self.values.len().max(other.values.len());
        let mut values = vec![false; len + self.period];
        let mut later = at_infinity;
        for step in (0..values.len()).rev() {
            later = rule(self.at(step), other.at(step), later);
            values[step] = later;
        }
        Self::of(len, self.period, |step| values[step])
    }

    /// A past operator, whose value is `rule` of its operands and of its own value at the previous
    /// step, which at the first step is `before`. `rule` is monotone in that value, so the second
    /// turn of the cycle repeats for ever.
    fn past(&self, other: &Self, before: bool, rule: impl Fn(bool, bool, bool) -> bool) -> Self {
        let mut earlier = before;
        Self::of(self.values.len().max(other.values.len()) + self.period, self.period, |step| {
            earlier = rule(self.at(step), other.at(step), earlier);
            earlier
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ltl::Trace;
    use crate::ltl::arbitrary::for_all;

    /// The textbook definitions, with quantifiers that look `horizon` steps ahead.
    fn defined(formula: &Formula, trace: &Trace, now: usize, horizon: usize) -> bool {
        let at = |formula, step| defined(formula, trace, step, horizon);
        let until = |a: &dyn Fn(usize) -> bool, b: &dyn Fn(usize) -> bool| {
            (now..now + horizon).find(|&step| b(step) || !a(step)).is_some_and(b)
        };
        let window = |from: u32, to: u32| now + from as usize..=now + to as usize;
        let back = |from: u32, to: u32| (from..=to).filter_map(|it| now.checked_sub(it as usize));
        match formula.node() {
            Node::Bounded(Bounded::Yesterday(n), f) => back(*n, *n).any(|i| at(f, i)),
            Node::Bounded(Bounded::Once(a, b), f) => back(*a, *b).any(|i| at(f, i)),
            Node::Bounded(Bounded::Historically(a, b), f) => back(*a, *b).all(|i| at(f, i)),
            Node::Constant(value) => *value,
            Node::Atom(text) => trace.value(text, now),
            Node::Junction(Junction::And, all) => all.iter().all(|f| at(f, now)),
            Node::Junction(Junction::Or, all) => all.iter().any(|f| at(f, now)),
            Node::Bounded(Bounded::Next(n), f) => at(f, now + *n as usize),
            Node::Bounded(Bounded::Eventually(a, b), f) => window(*a, *b).any(|i| at(f, i)),
            Node::Bounded(Bounded::Always(a, b), f) => window(*a, *b).all(|i| at(f, i)),
            Node::Unary(operator, f) => match operator {
                Unary::Not => !at(f, now),
                Unary::Next => at(f, now + 1),
                Unary::Eventually => (now..now + horizon).any(|i| at(f, i)),
                Unary::Always => (now..now + horizon).all(|i| at(f, i)),
                Unary::Yesterday => now > 0 && at(f, now - 1),
                Unary::WeakYesterday => now == 0 || at(f, now - 1),
                Unary::Once => (0..=now).any(|i| at(f, i)),
                Unary::Historically => (0..=now).all(|i| at(f, i)),
            },
            Node::Binary(operator, f, g) => match operator {
                Binary::Implies => !at(f, now) || at(g, now),
                Binary::Equivalent => at(f, now) == at(g, now),
                Binary::Xor => at(f, now) != at(g, now),
                Binary::Until => until(&|i| at(f, i), &|i| at(g, i)),
                Binary::Release => !until(&|i| !at(f, i), &|i| !at(g, i)),
                Binary::WeakUntil => !until(&|i| !at(g, i), &|i| !at(f, i) && !at(g, i)),
                Binary::StrongRelease => until(&|i| at(g, i), &|i| at(f, i) && at(g, i)),
                Binary::BoundedUntil(a, b) => {
                    window(*a, *b).any(|i| at(g, i) && (now..i).all(|j| at(f, j)))
                }
                Binary::BoundedSince(a, b) => {
                    back(*a, *b).any(|i| at(g, i) && (i + 1..=now).all(|j| at(f, j)))
                }
                Binary::Since => (0..=now).any(|i| at(g, i) && (i + 1..=now).all(|j| at(f, j))),
            },
        }
    }

    #[test]
    fn values_are_those_of_the_textbook_definitions() {
        for_all(3000, 5, |(formula, trace): (Formula, Trace)| {
            let (values, horizon) =
                (trace.values(&formula), trace.len().max(6) * (formula.depth() + 1));
            (0..8).all(|step| values.at(step) == defined(&formula, &trace, step, horizon))
        });
    }
}
