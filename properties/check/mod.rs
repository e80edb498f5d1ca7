//! Checking a suite on its models.
//!
//! A check goes through stages, and each returns a value:
//!
//! 1. `selection` lists the checks, and `plan` reads their formulas. Each instance of an outer
//!    `forall` then goes on as a check of its own.
//! 2. `search`, or `log` for a log, gives each check a `Decision`: its verdict and its run.
//! 3. `vacuity`, `dropped` and `unobservable` each give a `Judgement` of a check that passed.
//! 4. `conclusion` alone makes a result of those, and so decides the exit status.

mod all_runs;
mod conclusion;
mod conform;
mod definition;
mod dropped;
mod explore;
mod log;
mod needless;
mod plan;
mod probes;
mod progress;
mod scenarios;
mod scope;
mod search;
mod selection;
mod shard;
mod subject;
mod symmetry;
mod trial;
mod trivial;
mod turns;
mod unobservable;
mod unreached;
mod waivers;

use self::conclusion::CheckRecord;
pub(crate) use self::conform::conform;
pub use self::conform::{Conforming, EmptyCell};
pub use self::explore::Exploration;
pub(crate) use self::explore::{explore, product, state_graph};
use self::needless::Needs;
use self::plan::Plan;
pub(crate) use self::progress::Listeners;
pub use self::progress::Progress;
use self::progress::Recorder;
pub use self::scenarios::Scenarios;
pub(crate) use self::scenarios::scenarios;
use self::search::Context;
pub(crate) use self::selection::{Defaults, Selection};
pub(crate) use self::subject::Subject;
pub(crate) use self::trial::{Trial, Verdicts};
use super::report::{Finding, Report, Status};
use super::suite::Suite;
use crate::automata::Translator;
use crate::base::{Diagnostic, Error, Result};
use crate::models::System;
use crate::product::budget::Budget;
use crate::product::model::Statement;

/// What is to be checked, and within which limits.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub suite: &'a Suite,
    pub subjects: &'a [Subject<'a>],
    pub selection: &'a Selection,
    pub progress: &'a Progress,
    /// Whether to stop at the first check that fails or is vacuous.
    pub fails_fast: bool,
    pub listeners: Listeners<'a>,
}

/// Runs the selected checks. A formula that cannot be read is an error before any search starts.
pub(crate) fn check(request: &Request) -> Result<Report> {
    Ok(check_with_unreached(request)?.0)
}

/// The statements that no run executes, by the name of the model.
pub(crate) type Unreached = Vec<(String, Vec<Statement>)>;

pub(crate) fn check_with_unreached(request: &Request) -> Result<(Report, Unreached)> {
    let &Request { suite, subjects, selection, progress, fails_fast, listeners } = request;
    if selection.takes_properties() {
        subjects.iter().try_for_each(|it| refuse_if_no_property_applies(suite, it))?;
    }
    let mut plans = plan::plans(suite, subjects, selection)?;
    let (names, warnings) = (plan::names(&plans), warnings(suite, &plans, selection));
    all_runs::refuse_if_idle(&suite.settings, &plans)?;
    let keep = |(index, count)| shard::keep(suite, &mut plans, index, count);
    let shard = selection.shard.map(keep).transpose()?;
    let records = plans.iter().flat_map(|plan| CheckRecord::all(plan.subject, &plan.checks));
    progress.begin(suite, shard.clone(), records.collect());
    let mut results = 0..;
    plans.iter_mut().for_each(|plan| plan.split(&mut results));
    let needs = &if shard.is_some() { Needs::default() } else { Needs::new(suite, &plans) };
    let due: Vec<_> = plans.iter().filter(|plan| !plan.checks.is_empty()).collect();
    let work = |at: usize, budget: &Budget| {
        let stops_at = fails_fast.then_some(Status::Vacuous);
        let (plan, recorder) = (due[at], Recorder { progress, budget, stops_at, listeners });
        recorder.announce();
        let lints = plan.lints(&budget.limits);
        let run = |()| match plan.subject.system {
            System::States(model) => {
                let (settings, translator) = (&suite.settings, &Translator::new());
                let context = Context { settings, needs, translator, known: None, recorder };
                search::run(plan.checks.iter().zip(&lints), model, context)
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
    let findings = warnings
        .into_iter()
        .chain(unreached::findings(&suite.models, &unreached))
        .chain(stale)
        .chain(needs.findings(&plans))
        .chain(progress.findings())
        .collect();
    let report = Report::new(concluded.into_iter().map(|it| it.result).collect(), findings);
    let unreached =
        unreached.into_iter().map(|(entry, statements)| (entry.name.clone(), statements));
    Ok((report.of_suite(suite.outline()).of_shard(shard), unreached.collect()))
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
