//! A run as the set of atoms that are true at each step.

use std::collections::BTreeSet;

use crate::ltl::atom::Scalar;
use crate::ltl::evaluate::{Lasso, Timeline};
use crate::ltl::{Formula, Trace};

/// The atoms that are true at a step.
pub(crate) type Letter = BTreeSet<String>;

/// Values of variables at a step.
pub(crate) type Assignment = Vec<(String, Scalar<'static>)>;

/// An infinite word: `steps[..prefix]`, and then `steps[prefix..]`, which is not empty, for ever.
/// Unlike in a [`Trace`], no atom follows from another: one that a step lacks is false.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Word {
    pub steps: Vec<Letter>,
    pub prefix: usize,
    /// For each step, values that give the atoms their truth. There are none if they do not repeat.
    pub assignments: Vec<Assignment>,
    /// Whether it rests on values that an operation which is not linear may never have.
    pub is_doubtful: bool,
}

impl Word {
    pub(crate) fn new(steps: Vec<Letter>, prefix: usize) -> Self {
        Self { steps, prefix, ..Self::default() }
    }

    /// The truth of `formula` at each position.
    pub(crate) fn values(&self, formula: &Formula) -> Timeline {
        let atom = |atom: &str, step: usize| self.steps[step].contains(atom);
        Lasso { prefix: self.prefix, len: self.steps.len(), atom: &atom }.values(formula)
    }

    pub(crate) fn satisfies(&self, formula: &Formula) -> bool {
        self.values(formula).at(0)
    }

    /// The index in `steps` of the letter at `position` in the infinite word.
    pub(crate) fn step_at(&self, position: usize) -> usize {
        match position.checked_sub(self.prefix) {
            Some(beyond) => self.prefix + beyond % (self.steps.len() - self.prefix),
            None => position,
        }
    }

    /// The words with one step less, or with a shorter cycle.
    pub(super) fn shorter(&self) -> impl Iterator<Item = Self> {
        let (len, prefix) = (self.steps.len(), self.prefix);
        let removable = (0..len).filter(move |&step| step < prefix || len - prefix > 1);
        let without = removable.map(move |step| {
            let mut word = Self { prefix: prefix - usize::from(step < prefix), ..self.clone() };
            word.steps.remove(step);
            if !word.assignments.is_empty() {
                word.assignments.remove(step);
            }
            word
        });
        without.chain((prefix + 1..len).rev().map(|prefix| Self { prefix, ..self.clone() }))
    }

    /// The trace that gives the values, and names the true atoms that those do not settle. It is
    /// evaluated, and names atoms only if rounding would change the truth of an atom of `formula`.
    pub(crate) fn to_trace(&self, formula: &Formula) -> Trace {
        let naming = |is_named: &dyn Fn(&str, usize) -> bool| {
            let step = |(at, letter): (usize, &Letter)| {
                letter.iter().filter(|it| is_named(it, at)).map(|it| (it.clone(), true)).collect()
            };
            let mut prefix: Vec<_> = self.steps.iter().enumerate().map(step).collect();
            let cycle = prefix.split_off(self.prefix);
            Trace::from_steps(prefix, cycle)
        };
        if self.assignments.iter().all(Vec::is_empty) {
            return naming(&|_, _| true);
        }
        let bare = naming(&|_, _| false).with_values(&self.assignments);
        let settled = formula.parsed_atoms().map(|(atom, _)| (&**atom, bare.settled(atom)));
        let settled: hashbrown::HashMap<_, _> = settled.collect();
        let is_unsettled =
            |atom: &str, at: usize| settled.get(atom).is_none_or(|it| it[at].is_none());
        let trace = naming(&is_unsettled).with_values(&self.assignments);
        let agrees = |(_, atom): (_, &Formula)| {
            let (written, own) = (trace.values(atom), self.values(atom));
            (0..self.steps.len() + atom.lookback()).all(|at| written.at(at) == own.at(at))
        };
        if formula.parsed_atoms().all(agrees) { trace } else { naming(&|_, _| true) }
    }
}
