//! The checks of one model, read once and then run on each of its mutants.

use std::num::NonZeroUsize;

use super::conclusion::CheckRecord;
use super::needless::Needs;
use super::plan::{self, Plan};
use super::probes::probes;
use super::progress::{Listeners, Progress, Recorder};
use super::search::{self, Context};
use super::selection::Selection;
use super::shard;
use super::subject::Subject;
use crate::automata::Translator;
use crate::base::Result;
use crate::product::budget::Budget;
use crate::product::model::ModelSource;
use crate::product::model::probes::Probes;
use crate::product::searcher::KnownRuns;
use crate::properties::report::{Catch, Finding, Status, Verdict};
use crate::properties::settings::Settings;
use crate::properties::suite::Suite;

pub(crate) struct Trial<'a> {
    suite: &'a Suite,
    plan: Plan<'a>,
    lints: Vec<Vec<Finding>>,
    records: Vec<CheckRecord>,
    translator: Translator,
}

/// What the checks make of a mutant.
pub(crate) enum Verdicts {
    Passed,
    /// With the name of the check.
    Caught(String, Catch),
    /// With the reason.
    Unknown(String),
}

impl<'a> Trial<'a> {
    /// One for each of `subjects`, and a digest of all that their verdicts depend on.
    pub(crate) fn all(
        suite: &'a Suite,
        subjects: &'a [Subject<'a>],
        selection: &'a Selection,
        budget: &Budget,
    ) -> Result<(Vec<Self>, String)> {
        let (plans, translator) =
            (plan::plans(suite, subjects, selection)?, Translator::new().remembering());
        let identity = shard::identity(suite, &plans)?;
        let trial = |mut plan: Plan<'a>| {
            let records = CheckRecord::all(plan.subject, &plan.checks);
            plan.split(&mut (0..));
            Self {
                suite,
                lints: plan.lints(&budget.limits),
                plan,
                records,
                translator: translator.clone(),
            }
        };
        Ok((plans.into_iter().map(trial).collect(), identity))
    }

    pub(crate) fn subject(&self) -> &'a Subject<'a> {
        self.plan.subject
    }

    /// All that the checks read.
    pub(crate) fn probes(&self) -> Probes {
        probes(&Vec::from_iter(&self.plan.checks)).0
    }

    /// Runs the checks, but for the one called `without`, on one thread and until one fails.
    pub(crate) fn run(
        &self,
        mutant: &dyn ModelSource,
        without: Option<&str>,
        known: &KnownRuns,
        budget: Budget,
    ) -> Result<Verdicts> {
        let progress = &Progress::new(budget);
        progress.begin(self.suite, None, self.records.clone());
        let (threads, witness) = (Some(NonZeroUsize::MIN), Some(false));
        let (stops_at, listeners) = (Some(Status::Failed), Listeners::default());
        let context = Context {
            settings: &Settings { threads, witness, all_runs: None, ..self.suite.settings },
            needs: &Needs::default(),
            translator: &self.translator,
            known: Some(known),
            recorder: Recorder { progress, budget: progress.budget(), stops_at, listeners },
        };
        let checks =
            self.plan.checks.iter().zip(&self.lints).filter(|it| Some(&*it.0.name) != without);
        if let Err(error) = search::run(checks, mutant, context) {
            let limit = error.limit().ok_or(error)?;
            self.plan.checks.iter().for_each(|check| progress.cut_short(check.slot, limit));
        }
        let results = progress.conclude().into_iter().map(|it| it.result);
        let worst = results.filter(|it| Some(&*it.name) != without).min_by_key(|it| it.status);
        Ok(worst.map_or(Verdicts::Passed, |worst| match worst.status {
            Status::Failed if worst.name == "deadlock" && worst.verdict == Verdict::Violated => {
                Verdicts::Caught(worst.name, Catch::Deadlock)
            }
            Status::Failed => Verdicts::Caught(worst.name, Catch::Violation),
            Status::Vacuous => Verdicts::Caught(worst.name, Catch::Vacuity),
            Status::Unknown => Verdicts::Unknown(format!(
                "{}: {}",
                worst.name,
                worst.notes.first().map_or("", |it| it)
            )),
            Status::Passed => Verdicts::Passed,
        }))
    }
}
