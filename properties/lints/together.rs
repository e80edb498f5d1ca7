//! Lints that judge a suite's properties against each other.
//!
//! Each asks whether a formula, the *goal*, is satisfiable together with some of the suite's
//! requirements. A set of requirements with which it is not is a *core*.
//!
//! The conjunction of all requirements is often too large to translate, so a [`Lockstep`] search is
//! tried first, and mostly finds a run. If it does not, only the few requirements that make it fail
//! are translated with the goal. Another is added each time that the run found violates it.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{error, finding_at};
use crate::base::{Diagnostic, Limit};
use crate::ltl::Formula;
use crate::properties::occurrences::occurrences;
use crate::properties::report::{Expect, Finding};
use crate::properties::solver::{Conjunct, Lockstep, Solver};
use crate::properties::suite::Reading;

/// The most subsets of one size that are tried in the search for a smallest conflict. If there are
/// more, the conflict that is reported has no needless member, but a smaller one may exist.
const MOST_SUBSETS: usize = 2000;

/// A property or an assumption, in itself neither unsatisfiable nor always true.
pub(super) struct Requirement<'a> {
    /// What messages call it.
    pub title: String,
    pub reading: &'a Reading,
    pub expect: Expect,
    pub is_assumption: bool,
    /// The numbers of the [contexts](super::contexts) in which it must be met.
    pub contexts: BTreeSet<usize>,
    /// See [`Theory::variables`](crate::properties::solver::Theory::variables).
    pub variables: BTreeSet<String>,
}

/// The lints on a set of requirements. Its methods refer to those by their indices.
pub(super) struct JointLints<'a> {
    requirements: &'a [Requirement<'a>],
    solver: &'a Solver<'a>,
    lockstep: Lockstep<'a>,
    /// For each requirement, unless its automaton is too large for a lockstep search.
    conjuncts: Vec<Option<Conjunct>>,
}

impl Requirement<'_> {
    /// What some run must satisfy for the property to pass.
    fn demand(&self) -> Formula {
        let formula = &self.reading.formula;
        if self.expect == Expect::Violated { formula.negated() } else { formula.clone() }
    }
}

impl<'a> JointLints<'a> {
    pub(super) fn new(requirements: &'a [Requirement<'a>], solver: &'a Solver<'a>) -> Self {
        let formulas = requirements.iter().map(|requirement| &requirement.reading.formula);
        let atoms: BTreeSet<_> = formulas.clone().flat_map(Formula::atoms).collect();
        let lockstep = Lockstep::new(solver.theory, &solver.limits, atoms.into_iter().collect());
        let conjuncts = formulas.map(|formula| lockstep.conjunct(formula)).collect();
        Self { requirements, solver, lockstep, conjuncts }
    }

    /// For each context, a smallest set of requirements that cannot all pass in it.
    pub(super) fn conflicts(&self) -> Result<Vec<Finding>, Limit> {
        let contexts: BTreeSet<_> = self.requirements.iter().flat_map(|it| &it.contexts).collect();
        let within = |context| self.select(|_, requirement| requirement.contexts.contains(context));
        let groups: BTreeSet<_> = contexts.into_iter().map(within).collect();
        let mut conflicts = BTreeSet::new();
        for group in groups {
            let (every_run, some_run): (Vec<_>, Vec<_>) =
                group.iter().partition(|&&at| self.requirements[at].expect == Expect::Holds);
            match self.conflict_among(&every_run)? {
                Some(conflict) => drop(conflicts.insert(conflict)),
                None => {
                    for at in some_run {
                        let core =
                            self.minimal_core(&self.requirements[at].demand(), &every_run)?;
                        conflicts.extend(core.map(|core| [core, vec![at]].concat()));
                    }
                }
            }
        }
        Ok(conflicts.iter().filter_map(|set| self.conflict_finding(set)).collect())
    }

    /// The triggers of the requirement `at` that can never hold where the suite does.
    pub(super) fn forbidden_triggers(&self, at: usize) -> Result<Vec<Finding>, Limit> {
        let mut findings = Vec::new();
        for trigger in triggers(self.requirements[at].reading) {
            let core = self.minimal_core(&trigger.eventually(), &self.alongside(at))?;
            let Some(core) = core.filter(|core| core.iter().any(|&other| other != at)) else {
                continue;
            };
            let message = format!("the suite forbids the trigger `{trigger}`");
            let error = error("forbidden-trigger", message)
                .note(format!("it holds on no run that satisfies {}", self.titles(&core)))
                .note("so this property can only pass vacuously: weaken one of these, or drop it");
            findings.push(finding_at(&trigger, error));
        }
        Ok(findings)
    }

    /// Whether the instances of a property all follow from other requirements, leaving out those in
    /// `dropped`.
    pub(super) fn implied(
        &self,
        own: Range<usize>,
        dropped: &[usize],
    ) -> Result<Option<Finding>, Limit> {
        let (mut others, mut cores) = (self.alongside(own.start), Vec::new());
        others.retain(|other| !own.contains(other) && !dropped.contains(other));
        for requirement in &self.requirements[own.clone()] {
            match self.minimal_core(&requirement.reading.formula.negated(), &others)? {
                Some(core) => cores.extend(core),
                None => return Ok(None),
            }
        }
        cores.sort_unstable();
        cores.dedup();
        let message = format!("this property is implied by {}", self.titles(&cores));
        let advice = "whenever it fails, another fails too: strengthen it, or drop it";
        let warning = Diagnostic::warning("implied-property", message).note(advice);
        Ok(Some(finding_at(&self.requirements[own.start].reading.formula, warning)))
    }

    fn select(&self, wanted: impl Fn(usize, &Requirement) -> bool) -> Vec<usize> {
        (0..self.requirements.len()).filter(|&at| wanted(at, &self.requirements[at])).collect()
    }

    /// The requirements that every run satisfies, in every context of the requirement `at`.
    fn alongside(&self, at: usize) -> Vec<usize> {
        let contexts = &self.requirements[at].contexts;
        self.select(|_, other| {
            other.expect == Expect::Holds && other.contexts.is_superset(contexts)
        })
    }

    /// A smallest subset of `group` that is unsatisfiable, if there is any. Requirements that share
    /// no variables cannot conflict, so each connected part of the group is searched by itself.
    fn conflict_among(&self, group: &[usize]) -> Result<Option<Vec<usize>>, Limit> {
        let (anything, mut left) = (Formula::constant(true), group.to_vec());
        let mut conflicts = Vec::new();
        while let Some(&first) = left.first() {
            let mut related = self.related(self.requirements[first].variables.clone(), &left);
            related.extend((!related.contains(&first)).then_some(first));
            left.retain(|at| !related.contains(at));
            if let Some(core) = self.any_core(&anything, &related)? {
                conflicts.push(self.smallest(self.minimised(&anything, core)?, &related)?);
            }
        }
        Ok(conflicts.into_iter().min_by_key(Vec::len))
    }

    /// A core for `goal` within `among` that has no needless member. `among` must be satisfiable.
    fn minimal_core(&self, goal: &Formula, among: &[usize]) -> Result<Option<Vec<usize>>, Limit> {
        let related = self.related(self.solver.theory.variables(goal), among);
        self.any_core(goal, &related)?.map(|core| self.minimised(goal, core)).transpose()
    }

    /// Those of `among` that a chain of shared variables links to `variables`.
    fn related(&self, mut variables: BTreeSet<String>, among: &[usize]) -> Vec<usize> {
        let mut found = BTreeSet::new();
        loop {
            let before = found.len();
            for &at in among {
                let own = &self.requirements[at].variables;
                if !found.contains(&at) && !own.is_disjoint(&variables) {
                    variables.extend(own.iter().cloned());
                    found.insert(at);
                }
            }
            if found.len() == before {
                return found.into_iter().collect();
            }
        }
    }

    /// Some core for `goal` within `among`, if there is any.
    fn any_core(&self, goal: &Formula, among: &[usize]) -> Result<Option<Vec<usize>>, Limit> {
        let Some(mut chosen) = self.obstacles(goal, among) else { return Ok(None) };
        let whole = self.conjunction(goal, among);
        let atoms = whole.atoms();
        while let Some(word) = self.solver.run(&self.conjunction(goal, &chosen), &atoms)? {
            match among.iter().find(|&&at| !word.satisfies(&self.requirements[at].reading.formula))
            {
                Some(&violated) => chosen.push(violated),
                None => return Ok(None),
            }
        }
        Ok(Some(chosen))
    }

    /// `None` if a lockstep search satisfies `goal` and all of `among`. Otherwise a few of `among`
    /// that are enough to make it fail, found by leaving out ever smaller chunks. The list is empty
    /// if the search cannot tell, because an automaton is too large for it.
    fn obstacles(&self, goal: &Formula, among: &[usize]) -> Option<Vec<usize>> {
        let Some(leader) = self.lockstep.conjunct(goal) else { return Some(Vec::new()) };
        let finds_run = |requirements: &[usize]| {
            let conjuncts = requirements.iter().filter_map(|&at| self.conjuncts[at].as_ref());
            self.lockstep.run(&[&leader].into_iter().chain(conjuncts).collect::<Vec<_>>()).is_some()
        };
        if finds_run(among) {
            return among.iter().any(|&at| self.conjuncts[at].is_none()).then(Vec::new);
        }
        let (mut obstacles, mut size) = (among.to_vec(), among.len());
        while size > 1 {
            size = size.div_ceil(2);
            for left_out in obstacles.clone().chunks(size) {
                let rest: Vec<_> =
                    obstacles.iter().copied().filter(|at| !left_out.contains(at)).collect();
                if !finds_run(&rest) {
                    obstacles = rest;
                }
            }
        }
        Some(obstacles)
    }

    /// `core` without the requirements that it does not need to exclude `goal`.
    fn minimised(&self, goal: &Formula, mut core: Vec<usize>) -> Result<Vec<usize>, Limit> {
        for needless in core.clone() {
            let rest: Vec<_> = core.iter().copied().filter(|&at| at != needless).collect();
            if !self.solver.is_satisfiable(&self.conjunction(goal, &rest))? {
                core = rest;
            }
        }
        core.sort_unstable();
        Ok(core)
    }

    /// `conflict`, or a conflict among fewer requirements.
    fn smallest(&self, conflict: Vec<usize>, among: &[usize]) -> Result<Vec<usize>, Limit> {
        let mut subsets: Vec<_> = among.iter().map(|&at| vec![at]).collect();
        // Each requirement is satisfiable by itself, so the sizes to try begin at two.
        for _ in 2..conflict.len() {
            let grown = subsets.iter().flat_map(|subset| {
                let later = among.iter().filter(move |&at| Some(at) > subset.last());
                later.map(move |&at| [&subset[..], &[at]].concat())
            });
            subsets = grown.take(MOST_SUBSETS).collect();
            for subset in &subsets {
                let together = self.conjunction(&Formula::constant(true), subset);
                if !self.solver.is_satisfiable(&together)? {
                    return Ok(subset.clone());
                }
            }
        }
        Ok(conflict)
    }

    fn conjunction(&self, goal: &Formula, requirements: &[usize]) -> Formula {
        let formulas = requirements.iter().map(|&at| self.requirements[at].reading.formula.clone());
        Formula::all(formulas.chain([goal.clone()]))
    }

    fn conflict_finding(&self, set: &[usize]) -> Option<Finding> {
        let mut error = error("conflict", format!("{} contradict each other", self.titles(set)));
        let requirements = set.iter().map(|&at| &self.requirements[at]);
        for requirement in requirements.filter(|requirement| !requirement.is_assumption) {
            let runs = if requirement.expect == Expect::Holds { "every" } else { "some" };
            error = error.note(format!(
                "{}: `{}` on {runs} run",
                requirement.title,
                requirement.demand()
            ));
        }
        let advice =
            "removing any one of them ends the conflict: mend one, or give each its `models`";
        Some(finding_at(&self.requirements[*set.last()?].reading.formula, error.note(advice)))
    }

    fn titles(&self, requirements: &[usize]) -> String {
        let titles: Vec<_> =
            requirements.iter().map(|&at| self.requirements[at].title.as_str()).collect();
        match titles.split_last() {
            Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
            _ => titles.concat(),
        }
    }
}

/// A pattern's triggers, or the left side of each `->` in positive position.
fn triggers(reading: &Reading) -> Vec<Formula> {
    if let Some(instance) = &reading.pattern {
        let triggers = instance.arguments.iter().filter(|argument| argument.is_trigger);
        return triggers.map(|argument| argument.formula.clone()).collect();
    }
    let (mut pending, mut found) = (occurrences(reading), Vec::new());
    while let Some(mut next) = pending.pop() {
        pending.append(&mut next.children);
        found.extend(next.premise.filter(|premise| !found.contains(premise)));
    }
    found.reverse();
    found
}
