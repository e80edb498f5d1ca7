//! Lints that judge a suite's properties against each other.
//!
//! Each asks whether a formula, the *goal*, is satisfiable together with some of the suite's
//! requirements. A set of requirements with which it is not is a *core*. Requirements that no chain
//! of shared variables links cannot constrain each other, so each *part* is a problem of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hashbrown::HashMap;
use petgraph::unionfind::UnionFind;

use super::{error, finding_at, with_guesses};
use crate::base::{Diagnostic, Limit, Limits};
use crate::ltl::Formula;
use crate::properties::occurrences::occurrences;
use crate::properties::report::{Expect, Finding};
use crate::properties::solver::{Answer, Conflicts, Problem, Solver};
use crate::properties::suite::Reading;

/// The work allowed for showing that no conflict is smaller than one that needs all its members.
const SMALLEST_STEPS: u64 = Limits::STEPS_A_SECOND / 2;

/// The most conflicts that are sought in one part. They have no requirement in common.
const MOST_CONFLICTS: usize = 5;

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
    /// For each requirement.
    places: Vec<Place>,
    parts: Vec<Part<'a>>,
    /// Whether one of the runs that show that there is no conflict may be impossible.
    pub is_doubtful: bool,
}

/// Where a requirement's formulas are: in which part, and at which indices of its problem.
struct Place {
    part: usize,
    formula: usize,
    negation: usize,
    /// Each trigger, with the index of the goal that it fires.
    triggers: Vec<(Formula, usize)>,
}

struct Part<'a> {
    /// Its requirements, whose formulas are the first of its problem.
    members: Vec<usize>,
    problem: Problem<'a>,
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
        let (mut links, mut readers) = (UnionFind::new(requirements.len()), HashMap::new());
        for (at, requirement) in requirements.iter().enumerate() {
            for variable in &requirement.variables {
                links.union(*readers.entry(variable).or_insert(at), at);
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        (0..requirements.len()).for_each(|at| groups.entry(links.find(at)).or_default().push(at));
        let (mut places, mut parts) = (BTreeMap::new(), Vec::new());
        for members in groups.into_values() {
            let mut formulas: Vec<_> =
                members.iter().map(|at| requirements[*at].reading.formula.clone()).collect();
            let mut add = |goal| {
                formulas.push(goal);
                formulas.len() - 1
            };
            for (formula, &at) in members.iter().enumerate() {
                let reading = requirements[at].reading;
                let negation = add(reading.formula.negated());
                let triggers = triggers(reading)
                    .into_iter()
                    .map(|it| (it.clone(), add(it.eventually())))
                    .collect();
                places.insert(at, Place { part: parts.len(), formula, negation, triggers });
            }
            parts.push(Part { members, problem: solver.problem(formulas) });
        }
        Self {
            requirements,
            solver,
            places: places.into_values().collect(),
            parts,
            is_doubtful: false,
        }
    }

    /// For each context, small sets of requirements that cannot all pass in it, smallest first.
    pub(super) fn conflicts(&mut self) -> Result<Vec<Finding>, Limit> {
        let contexts: BTreeSet<_> = self.requirements.iter().flat_map(|it| &it.contexts).collect();
        let within = |context| self.select(|_, requirement| requirement.contexts.contains(context));
        let groups: BTreeSet<_> = contexts.into_iter().map(within).collect();
        let (mut conflicts, mut outcome) = (BTreeSet::new(), Ok(()));
        for group in &groups {
            for part in 0..self.parts.len() {
                outcome = outcome.and(self.add_conflicts(part, group, &mut conflicts));
            }
        }
        // A conflict fails the test, whatever else is undecided.
        outcome.or_else(|limit| if conflicts.is_empty() { Err(limit) } else { Ok(()) })?;
        let mut conflicts = Vec::from_iter(conflicts);
        conflicts.sort_by_key(Vec::len);
        Ok(conflicts.iter().filter_map(|set| self.conflict_finding(set)).collect())
    }

    fn add_conflicts(
        &mut self,
        part: usize,
        group: &[usize],
        found: &mut BTreeSet<Vec<usize>>,
    ) -> Result<(), Limit> {
        let own = group.iter().filter(|at| self.places[**at].part == part);
        let (mut every_run, some_run): (Vec<_>, Vec<_>) =
            own.partition(|&&at| self.requirements[at].expect == Expect::Holds);
        for _ in 0..MOST_CONFLICTS {
            let Some(conflict) = self.core(part, None, &every_run)? else {
                for at in some_run {
                    let Place { formula, negation, .. } = self.places[at];
                    let demand = if self.requirements[at].expect == Expect::Violated {
                        negation
                    } else {
                        formula
                    };
                    found.extend(
                        self.core(part, Some(demand), &every_run)?
                            .map(|core| [core, vec![at]].concat()),
                    );
                }
                break;
            };
            every_run.retain(|at| !conflict.contains(at));
            found.insert(conflict);
        }
        Ok(())
    }

    /// The triggers of the requirement `at` that can never hold where the suite does.
    pub(super) fn forbidden_triggers(&mut self, at: usize) -> Result<Vec<Finding>, Limit> {
        let mut findings = Vec::new();
        for (trigger, goal) in self.places[at].triggers.clone() {
            let core = self.core(self.places[at].part, Some(goal), &self.alongside(at))?;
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
        &mut self,
        own: Range<usize>,
        dropped: &[usize],
    ) -> Result<Option<Finding>, Limit> {
        let (mut others, mut cores) = (self.alongside(own.start), Vec::new());
        others.retain(|other| !own.contains(other) && !dropped.contains(other));
        for at in own.clone() {
            match self.core(self.places[at].part, Some(self.places[at].negation), &others)? {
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

    /// A core for the part's `goal` within `among`, if there is any. Unless a limit is reached
    /// first it needs all its members, and without a goal it is a smallest one.
    fn core(
        &mut self,
        part: usize,
        goal: Option<usize>,
        among: &[usize],
    ) -> Result<Option<Vec<usize>>, Limit> {
        let own = among.iter().map(|at| &self.places[*at]).filter(|place| place.part == part);
        let (among, goal): (Vec<_>, _) =
            (own.map(|place| place.formula).collect(), goal.as_slice());
        let Part { members, problem } = &mut self.parts[part];
        let core = match problem.solve(&[goal, &among].concat())? {
            Answer::Conflict(core) => core,
            Answer::Run(word) => {
                self.is_doubtful |= word.is_doubtful;
                return Ok(None);
            }
        };
        let (mut conflicts, limits) =
            (Conflicts::new(problem, goal, &among, core), self.solver.limits.question());
        if conflicts.minimise(&limits).is_ok() && goal.is_empty() {
            conflicts.make_smallest(&limits.allowing(SMALLEST_STEPS)).ok();
        }
        Ok(Some(conflicts.best.iter().map(|at| members[*at]).collect()))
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
        let all = Formula::all(set.iter().map(|at| self.requirements[*at].demand()));
        error = with_guesses(error, &all, self.solver);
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
