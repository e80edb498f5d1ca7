//! The selected checks of each model, with their formulas read and their atoms known to exist.

use std::sync::Arc;

use super::definition::{Check, CheckKind, Slot};
use super::probes::probes;
use super::scope::Scope;
use super::selection::{self, Available, Definition, Selection};
use super::subject::Subject;
use crate::base::{Error, Excerpt, Limits, Result, gathered};
use crate::models::System;
use crate::product::model::Reduction;
use crate::product::model::log::{Columns, Pass};
use crate::properties::lints;
use crate::properties::report::Finding;
use crate::properties::suite::{Reading, Suite};

pub(super) struct Plan<'a> {
    pub subject: &'a Subject<'a>,
    pub checks: Vec<Check>,
    /// The checks that the model has, but that were not asked for.
    pub omitted: Vec<String>,
    /// The assumptions and fair labels of those among them that run by default.
    pub omitted_restrictions: Vec<Excerpt>,
}

/// An error names every formula that is bad.
pub(super) fn plans<'a>(
    suite: &'a Suite,
    subjects: &'a [Subject<'a>],
    selection: &'a Selection,
) -> Result<Vec<Plan<'a>>> {
    let available = selection::available(suite, subjects, selection)?;
    let plan = |(subject, available)| {
        let (plan, mut errors) = plan(suite, subject, available);
        // The search of a single model binds its atoms at once, and so finds the same errors.
        let has_states = plan.subject.system.states().is_ok();
        if !errors.is_empty() || (subjects.len() > 1 && has_states) {
            errors.extend(plan.bind().err());
        }
        let read = gathered(errors.into_iter().map(Err::<(), _>));
        read.map_err(|error| plan.located(error, subjects.len())).map(|_| plan)
    };
    let plans = gathered(subjects.iter().zip(available).map(plan))?;
    if plans.iter().all(|plan| plan.checks.is_empty()) {
        return Err(Error::new("there is nothing to check")
            .note("give a formula with `--ltl`, or add a `[[property]]` to a suite"));
    }
    Ok(plans)
}

/// Each model's name with the name of each of its checks, selected or not.
pub(super) fn names(plans: &[Plan]) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for plan in plans {
        let names = plan.checks.iter().map(|check| &check.name).chain(&plan.omitted);
        all.extend(names.map(|name| (plan.subject.entry.name.clone(), name.clone())));
    }
    all
}

/// The plan of the checks that can be read, and the errors in the others.
fn plan<'a>(
    suite: &Suite,
    subject: &'a Subject<'a>,
    available: Vec<Available>,
) -> (Plan<'a>, Vec<Error>) {
    let (checks, omitted, omitted_restrictions) = Default::default();
    let (mut plan, mut errors) =
        (Plan { subject, checks, omitted, omitted_restrictions }, Vec::new());
    let reader = subject.reader(suite);
    let scope_of = |property, errors: &mut Vec<Error>| {
        let scope = Scope::read(suite.restrictions(&subject.entry, property), &reader);
        Arc::new(scope.map_err(|error| errors.push(error)).unwrap_or_default())
    };
    let of_model = scope_of(None, &mut errors);
    for Available { name, is_default, is_selected, expect, can_fail, definition, .. } in available {
        let property = if let Definition::Property(it) = definition { Some(it) } else { None };
        let is_flaw = matches!(definition, Definition::Ready(CheckKind::Flaw(_)));
        if !is_selected {
            if is_default && !is_flaw {
                plan.omitted_restrictions
                    .extend(suite.restrictions(&subject.entry, property).texts().cloned());
            }
            plan.omitted.push(name);
            continue;
        }
        let formula = |reading: Result<Reading>| reading.map(|it| CheckKind::Formula(Box::new(it)));
        let kind = match definition {
            Definition::Ready(kind) => Ok(kind),
            Definition::Block(text) => formula(Reading::of_block(&text, subject.system.names())),
            Definition::Given(given) => formula(reader.given(given)),
            Definition::Property(property) => formula(reader.property(property)),
        };
        let scope = match property {
            _ if is_flaw => Arc::default(),
            Some(property) if !property.restrictions.is_empty() => {
                scope_of(Some(property), &mut errors)
            }
            _ => of_model.clone(),
        };
        let Ok(kind) = kind.map_err(|error| errors.push(error)) else { continue };
        let (place, sentence) = match &kind {
            CheckKind::Formula(it) => {
                (it.formula.place(), it.pattern.as_ref().map(|it| it.sentence()))
            }
            CheckKind::Claim(_, claim) => (Some(claim.place.clone()), None),
            _ => (None, None),
        };
        let description = property.and_then(|it| it.description.clone().or(sentence));
        let expect = expect.or(property.map(|it| it.expect)).unwrap_or_default();
        let slot = Slot::default();
        plan.checks.push(Check { name, kind, scope, expect, description, place, can_fail, slot });
    }
    if let System::States(model) = subject.system
        && let Some(label) = plan.checks.iter().find_map(|check| check.scope.fair().first())
        && !model.has_labels()
    {
        let error = Error::at(label.whole(), "a state graph has no statements to be fair to");
        errors.push(error.note("assume `GF p -> GF q` of its atoms instead"));
    }
    if let (System::States(_), Some(by)) = (subject.system, &subject.entry.by) {
        let name = &subject.entry.name;
        errors
            .push(Error::new(format!("`{name}` is no log, so it has no rows to follow by `{by}`")));
    }
    (plan, errors)
}

impl Plan<'_> {
    /// Makes each instance of an outer `forall` a check of its own. Each check gets the next of
    /// `results` as the position of its result.
    pub(super) fn split(&mut self, results: &mut impl Iterator<Item = usize>) {
        let checks = std::mem::take(&mut self.checks).into_iter().zip(results);
        self.checks = checks.flat_map(|(check, result)| check.split(result)).collect();
    }

    /// Those of each check.
    pub(super) fn lints(&self, limits: &Limits) -> Vec<Vec<Finding>> {
        let names = Some(self.subject.system.names());
        let lints = |check: &Check| check.reading().map(|it| lints::of_formula(it, names, limits));
        self.checks.iter().map(lints).map(Option::unwrap_or_default).collect()
    }

    /// `error`, with the model's name if it is one of several.
    pub(super) fn located(&self, error: Error, models: usize) -> Error {
        match models {
            1 => error,
            _ => error.note_each(&format!("in the model `{}`", self.subject.entry.name)),
        }
    }

    /// Fails if the model lacks an atom or a label. A log cannot be read after this.
    fn bind(&self) -> Result<()> {
        let (probes, _) = probes(&Vec::from_iter(&self.checks));
        match self.subject.system {
            _ if probes.all().is_empty() => Ok(()),
            System::States(model) => model.bind(probes.all(), Reduction::None).map(drop),
            System::Log(log) => {
                let (probes, columns) = (probes.all(), Columns::InUse);
                log.rows(Pass { probes, columns, by: None, limits: &Limits::new() }).map(drop)
            }
        }
    }
}
