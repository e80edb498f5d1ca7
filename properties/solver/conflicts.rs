//! Small sets of formulas that cannot hold together.
//!
//! A run leaves out some formulas by violating them. Every conflict has one of those, so a smallest
//! conflict is sought among the sets that meet what each run so far has left out.

use super::problem::{Answer, Problem};
use super::word::Word;
use crate::base::{Limit, Limits};

/// A search among the formulas `among` for those that exclude the `fixed` ones.
pub(crate) struct Conflicts<'p, 'a> {
    problem: &'p mut Problem<'a>,
    fixed: &'p [usize],
    among: &'p [usize],
    /// For each run that was found, the formulas that it violates.
    violated: Vec<Vec<usize>>,
    /// The smallest conflict so far.
    pub best: Vec<usize>,
}

impl<'p, 'a> Conflicts<'p, 'a> {
    /// `conflict` is one that is known, with or without the `fixed` formulas.
    pub(crate) fn new(
        problem: &'p mut Problem<'a>,
        fixed: &'p [usize],
        among: &'p [usize],
        mut conflict: Vec<usize>,
    ) -> Self {
        conflict.retain(|it| !fixed.contains(it));
        conflict.sort_unstable();
        Self { problem, fixed, among, violated: Vec::new(), best: conflict }
    }

    /// Leaves a conflict that needs each of its members.
    pub(crate) fn minimise(&mut self, limits: &Limits) -> Result<(), Limit> {
        // One question may show that many are needless.
        self.violations(&self.best.clone(), limits)?;
        for member in self.best.clone() {
            let rest: Vec<_> = self.best.iter().copied().filter(|it| *it != member).collect();
            if rest.len() < self.best.len() && self.may_conflict(&rest) {
                self.violations(&rest, limits)?;
            }
        }
        Ok(())
    }

    /// Leaves a conflict that has as few members as any.
    pub(crate) fn make_smallest(&mut self, limits: &Limits) -> Result<(), Limit> {
        self.minimise(limits)?;
        while let Some(most) = self.best.len().checked_sub(1)
            && let Some(mut chosen) =
                self.candidate(&mut Vec::new(), &mut Vec::new(), most, limits)?
        {
            let Some(mut violated) = self.violations(&chosen, limits)? else {
                self.minimise(limits)?;
                continue;
            };
            // The fewer a run leaves out, the more candidates it rules out.
            let (before, mut tried) = (self.best.len(), Vec::new());
            while let Some(&next) = violated.iter().find(|it| !tried.contains(*it)) {
                tried.push(next);
                chosen = self
                    .among
                    .iter()
                    .copied()
                    .filter(|it| *it == next || !violated.contains(it))
                    .collect();
                violated = self.violations(&chosen, limits)?.unwrap_or(violated);
            }
            if self.best.len() < before {
                self.minimise(limits)?;
            }
        }
        Ok(())
    }

    /// What a run of `chosen` violates. If there is no run, a smaller conflict may be recorded.
    fn violations(
        &mut self,
        chosen: &[usize],
        limits: &Limits,
    ) -> Result<Option<Vec<usize>>, Limit> {
        match self.problem.solve_within(&[self.fixed, chosen].concat(), limits)? {
            Answer::Run(word) => {
                let violated = self.violated_by(&word, chosen, limits)?;
                self.violated.retain(|known| !violated.iter().all(|it| known.contains(it)));
                self.violated.push(violated.clone());
                Ok(Some(violated))
            }
            Answer::Conflict(mut core) => {
                core.retain(|it| !self.fixed.contains(it));
                core.sort_unstable();
                if core.len() < self.best.len() {
                    self.best = core;
                }
                Ok(None)
            }
        }
    }

    fn violated_by(
        &self,
        word: &Word,
        chosen: &[usize],
        limits: &Limits,
    ) -> Result<Vec<usize>, Limit> {
        let size: usize = self.among.iter().map(|at| self.problem.formula(*at).size()).sum();
        limits.spend((size * (2 * word.steps.len() + 20)) as u64)?;
        let others = self.among.iter().copied().filter(|it| !chosen.contains(it));
        Ok(others
            .filter(|at| word.is_doubtful || !word.satisfies(self.problem.formula(*at)))
            .collect())
    }

    fn may_conflict(&self, chosen: &[usize]) -> bool {
        self.violated.iter().all(|set| set.iter().any(|it| chosen.contains(it)))
    }

    /// `chosen` with at most `more` formulas added, none of them `barred`, such that no run so far
    /// satisfies them all.
    fn candidate(
        &self,
        chosen: &mut Vec<usize>,
        barred: &mut Vec<usize>,
        more: usize,
        limits: &Limits,
    ) -> Result<Option<Vec<usize>>, Limit> {
        limits
            .spend(self.violated.iter().map(|set| (set.len() * (1 + chosen.len())) as u64).sum())?;
        let unmet = self.violated.iter().filter(|set| !set.iter().any(|it| chosen.contains(it)));
        let Some(set) = unmet.min_by_key(|set| set.len()) else { return Ok(Some(chosen.clone())) };
        let before = barred.len();
        for &member in set.iter().filter(|_| more > 0) {
            if !barred.contains(&member) {
                chosen.push(member);
                if let Some(found) = self.candidate(chosen, barred, more - 1, limits)? {
                    return Ok(Some(found));
                }
                barred.extend(chosen.pop());
            }
        }
        barred.truncate(before);
        Ok(None)
    }
}
