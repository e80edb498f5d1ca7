//! Checking a suite on its models.
//!
//! A check goes through stages, and each returns a value:
//!
//! 1. `plan` lists the checks and reads their formulas.
//! 2. `search`, or `log` for a log, gives each check a `Decision`: its verdict and its run.
//! 3. `vacuity`, `dropped` and `unobservable` each give a `Judgement` of a check that passed.
//! 4. `conclusion` alone makes a result of those, and so decides the exit status.

mod conclusion;
mod dropped;
mod explore;
mod log;
mod plan;
mod probes;
mod progress;
mod search;
mod shard;
mod trivial;
mod unobservable;
mod unreached;
mod waivers;

pub use self::explore::Exploration;
pub(crate) use self::explore::{explore, product, state_graph};
use self::plan::Plan;
pub(crate) use self::plan::{Defaults, Selection, Subject};
pub use self::progress::Progress;
use self::progress::Recorder;
use super::lints;
use super::report::{EarlyResults, Finding, Report};
use super::suite::Suite;
use crate::base::{Diagnostic, Error, Result};
use crate::models::System;

/// What is to be checked, and within which limits.
pub(crate) struct Request<'a> {
    pub suite: &'a Suite,
    pub subjects: &'a [Subject<'a>],
    pub selection: &'a Selection,
    pub progress: &'a Progress,
    /// Whether to stop at the first check that fails or is vacuous.
    pub fails_fast: bool,
    pub on_results: Option<&'a dyn Fn(&EarlyResults)>,
}

/// Runs the selected checks. A formula that cannot be read is an error before any search starts.
pub(crate) fn check(request: &Request) -> Result<Report> {
    let &Request { suite, subjects, selection, progress, fails_fast, on_results } = request;
    if selection.takes_properties() {
        subjects.iter().try_for_each(|it| refuse_if_no_property_applies(suite, it))?;
    }
    let mut plans = plan::plans(suite, subjects, selection)?;
    let (names, warnings) = (plan::names(&plans), warnings(&plans, selection));
    let keep = |(index, count)| shard::keep(suite, &mut plans, index, count);
    let shard = selection.shard.map(keep).transpose()?;
    progress.begin(suite, shard.clone(), &plans);
    let (budget, mut first, mut unreached) = (progress.budget(), 0, Vec::new());
    for plan in plans.iter().filter(|plan| !plan.checks.is_empty()) {
        let recorder = Recorder { progress, first, fails_fast, on_results };
        recorder.announce();
        let lints = |check: &plan::Check| {
            let names = Some(plan.subject.system.names());
            check.reading().map(|it| lints::of_formula(it, names, &budget.limits))
        };
        let lints: Vec<_> = plan.checks.iter().map(lints).map(Option::unwrap_or_default).collect();
        let run = |()| match plan.subject.system {
            System::States(model) => search::run(plan, &lints, model, &suite.settings, recorder),
            System::Log(log) => {
                log::run(plan, &lints, log, &suite.settings, recorder).map(|()| Vec::new())
            }
        };
        match budget.limits.check().and(recorder.go_on()).map_err(Error::from).and_then(run) {
            Ok(statements) => unreached.push((&plan.subject.entry, statements)),
            Err(error) => match error.limit() {
                Some(limit) => progress.cut_short(first..first + plan.checks.len(), limit),
                None if subjects.len() == 1 => return Err(error),
                None => {
                    return Err(error.note(format!("in the model `{}`", plan.subject.entry.name)));
                }
            },
        }
        first += plan.checks.len();
    }
    let concluded = progress.conclude();
    let stale = waivers::stale(suite, &names, &concluded);
    let unreached = unreached::findings(&suite.models, &unreached);
    let findings = warnings.into_iter().chain(unreached).chain(stale).collect();
    Ok(Report::new(concluded.into_iter().map(|it| it.result).collect(), findings).of_shard(shard))
}

/// Each model's name with the name of each check that it has, whether or not that is selected.
pub(crate) fn names(request: &Request) -> Result<Vec<(String, String)>> {
    Ok(plan::names(&plan::plans(request.suite, request.subjects, request.selection)?))
}

/// The warnings about the models themselves. One that several entries of the same file share is
/// given once.
fn warnings(plans: &[Plan], selection: &Selection) -> Vec<Finding> {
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
