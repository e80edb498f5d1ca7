//! Checking a suite on its models.
//!
//! A check goes through stages, and each returns a value:
//!
//! 1. `selection` lists the checks, and `plan` reads their formulas. Each instance of an outer
//!    `forall` then goes on as a check of its own.
//! 2. `search`, or `log` for a log, gives each check a `Decision`: its verdict and its run.
//! 3. `vacuity`, `dropped` and `unobservable` each give a `Judgement` of a check that passed.
//! 4. `conclusion` alone makes a result of those, and so decides the exit status.

mod conclusion;
mod definition;
mod dropped;
mod explore;
mod log;
mod needless;
mod plan;
mod probes;
mod progress;
mod scope;
mod search;
mod selection;
mod shard;
mod subject;
mod symmetry;
mod trivial;
mod turns;
mod unobservable;
mod unreached;
mod waivers;

use self::definition::Check;
pub use self::explore::Exploration;
pub(crate) use self::explore::{explore, product, state_graph};
use self::needless::Needs;
use self::plan::Plan;
pub use self::progress::Progress;
use self::progress::Recorder;
pub(crate) use self::selection::{Defaults, Selection};
pub(crate) use self::subject::Subject;
use super::lints;
use super::report::{EarlyResults, Finding, Report};
use super::suite::Suite;
use crate::base::{Diagnostic, Error, Result};
use crate::models::System;
use crate::product::budget::Budget;

/// What is to be checked, and within which limits.
pub(crate) struct Request<'a> {
    pub suite: &'a Suite,
    pub subjects: &'a [Subject<'a>],
    pub selection: &'a Selection,
    pub progress: &'a Progress,
    /// Whether to stop at the first check that fails or is vacuous.
    pub fails_fast: bool,
    pub on_results: Option<&'a (dyn Fn(&EarlyResults) + Sync)>,
}

/// Runs the selected checks. A formula that cannot be read is an error before any search starts.
pub(crate) fn check(request: &Request) -> Result<Report> {
    let &Request { suite, subjects, selection, progress, fails_fast, on_results } = request;
    if selection.takes_properties() {
        subjects.iter().try_for_each(|it| refuse_if_no_property_applies(suite, it))?;
    }
    let mut plans = plan::plans(suite, subjects, selection)?;
    let (names, warnings) = (plan::names(&plans), warnings(suite, &plans, selection));
    let keep = |(index, count)| shard::keep(suite, &mut plans, index, count);
    let shard = selection.shard.map(keep).transpose()?;
    progress.begin(suite, shard.clone(), &plans);
    let mut results = 0..;
    for plan in &mut plans {
        let checks = std::mem::take(&mut plan.checks).into_iter().zip(&mut results);
        plan.checks = checks.flat_map(|(check, result)| check.split(result)).collect();
    }
    let needs = &if shard.is_some() { Needs::default() } else { Needs::new(suite, &plans) };
    let due: Vec<_> = plans.iter().filter(|plan| !plan.checks.is_empty()).collect();
    let work = |at: usize, budget: &Budget| {
        let (plan, recorder) = (due[at], Recorder { progress, budget, fails_fast, on_results });
        recorder.announce();
        let lints = |check: &Check| {
            let names = Some(plan.subject.system.names());
            check.reading().map(|it| lints::of_formula(it, names, &budget.limits))
        };
        let lints: Vec<_> = plan.checks.iter().map(lints).map(Option::unwrap_or_default).collect();
        let run = |()| match plan.subject.system {
            System::States(model) => {
                search::run(plan, &lints, model, &suite.settings, needs, recorder)
            }
            System::Log(log) => {
                log::run(plan, &lints, log, &suite.settings, recorder).map(|()| Vec::new())
            }
        };
        match budget.limits.check().and(progress.go_on()).map_err(Error::from).and_then(run) {
            Ok(statements) => Ok(Some((&plan.subject.entry, statements))),
            Err(error) => {
                let limit = error.limit().ok_or_else(|| plan.located(error, subjects.len()))?;
                plan.checks.iter().for_each(|check| progress.cut_short(check.slot, limit));
                Ok(None)
            }
        }
    };
    let in_turn: Vec<_> = due.iter().map(|plan| plan.subject).collect();
    let searched = turns::each(&in_turn, progress.budget(), || progress.go_on(), work)?;
    let unreached: Vec<_> = searched.into_iter().flatten().collect();
    let concluded = progress.conclude();
    let stale = waivers::stale(suite, &names, &concluded);
    let unreached = unreached::findings(&suite.models, &unreached);
    let findings = warnings
        .into_iter()
        .chain(unreached)
        .chain(stale)
        .chain(needs.findings(&plans))
        .chain(progress.findings())
        .collect();
    Ok(Report::new(concluded.into_iter().map(|it| it.result).collect(), findings).of_shard(shard))
}

/// Each model's name with the name of each check that it has, whether or not that is selected.
pub(crate) fn names(request: &Request) -> Result<Vec<(String, String)>> {
    Ok(plan::names(&plan::plans(request.suite, request.subjects, request.selection)?))
}

/// The warnings about the models themselves. One that several entries of the same file share is
/// given once.
fn warnings(suite: &Suite, plans: &[Plan], selection: &Selection) -> Vec<Finding> {
    let mut warnings = Vec::new();
    for Plan { subject, checks, .. } in plans {
        warnings.extend(subject.system.warnings(&subject.origin));
        if checks.is_empty() && selection.is_everything() {
            let message = format!("nothing is checked on `{}`", subject.entry.name);
            let warning = Diagnostic::warning("unchecked-model", message)
                .note("it has no checks of its own, and no property applies to it");
            warnings.push(Diagnostic { place: subject.entry.place.clone(), ..warning });
        }
    }
    for property in suite.properties.iter().filter(|_| selection.is_everything()) {
        let mut models = suite.models.iter().filter(|it| property.applies_to(&it.name)).peekable();
        let is_planned = || plans.iter().any(|it| property.applies_to(&it.subject.entry.name));
        let why = if models.peek().is_some() && models.all(|model| !model.takes(&property.name)) {
            "each model leaves it out with `only` or `skip`"
        } else if suite.overridden.iter().any(|it| property.applies_to(it)) && !is_planned() {
            "its `models` have other values than the defines that were given"
        } else {
            continue;
        };
        let message = format!("`{}` is checked on no model", property.name);
        let warning = Diagnostic::warning("unchecked-property", message).at(property.place.clone());
        warnings.push(warning.note(why));
    }
    Diagnostic::distinct(warnings).into_iter().map(Finding::from).collect()
}

/// A model that the suite does not list was paired with it for the sake of its properties.
fn refuse_if_no_property_applies(suite: &Suite, subject: &Subject) -> Result<()> {
    let (is_listed, name) = (subject.entry.place.is_some(), &subject.entry.name);
    let properties = &suite.properties;
    if is_listed || properties.is_empty() || properties.iter().any(|it| it.applies_to(name)) {
        return Ok(());
    }
    Err(Error::new(format!("none of the suite's properties applies to {name}"))
        .note("each is limited by its `models`"))
}
