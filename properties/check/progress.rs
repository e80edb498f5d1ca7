//! The progress of the checks, which other threads may read at any time.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::conclusion::{CheckRecord, Concluded, Stage, Update};
use super::definition::Slot;
use crate::base::{Diagnostic, Limit};
use crate::product::budget::Budget;
use crate::properties::report::{EarlyResults, Finding, Report, Shard, Status, SuiteOutline};
use crate::properties::settings::Vacuity;
use crate::properties::suite::{Suite, Waiver};

/// A live view of a checker's work, which
/// [`on_progress`](crate::properties::Checker::on_progress) hands out. A clone stays live until
/// the work ends. The default is of work that has not begun.
///
/// ```
/// use lariat::models::Loader;
/// use lariat::properties::{Checker, Status};
/// use lariat::{Cancel, Limits};
///
/// let model = Loader::new().parse("long.pml", "int n; init { do :: n++ od }")?;
/// let cancel = Cancel::new();
/// let checker = Checker::new(&model).limits(Limits::new().cancel(&cancel));
/// let checker = checker.on_progress(move |progress| {
///     if progress.states() > 1000 {
///         cancel.cancel();
///     }
/// });
/// assert_eq!(checker.formula("G(n != -1)")?.status(), Status::Unknown);
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Progress {
    budget: Arc<Budget>,
    recorded: Arc<Mutex<Recorded>>,
    /// Held while results are handed out, which two models may try as one's turn ends.
    announcing: Arc<Mutex<()>>,
}

/// What the stages have returned so far, and the settings needed to make results of it.
#[derive(Default)]
struct Recorded {
    policy: Vacuity,
    waivers: Vec<Waiver>,
    suite: Option<SuiteOutline>,
    shard: Option<Shard>,
    records: Vec<CheckRecord>,
    /// Whether a finished check has failed or is vacuous. It is kept only for failing fast.
    has_failed: bool,
    /// The positions of the checks that have been announced, in turn.
    announced: Vec<usize>,
    /// The findings about the searches, which belong to no one check.
    notes: Vec<Diagnostic>,
}

/// Takes what the stages return for the checks of one plan.
#[derive(Clone, Copy)]
pub(super) struct Recorder<'a> {
    pub progress: &'a Progress,
    /// That of the plan's model.
    pub budget: &'a Budget,
    /// The work stops once a check has this status or a worse one.
    pub stops_at: Option<Status>,
    pub listeners: Listeners<'a>,
}

/// Who is told of results before the report is complete.
#[derive(Clone, Copy, Default)]
pub(crate) struct Listeners<'a> {
    pub on_results: Option<&'a (dyn Fn(&EarlyResults) + Sync)>,
    pub on_violation: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl Progress {
    pub(crate) fn new(budget: Budget) -> Self {
        Self { budget: Arc::new(budget), ..Self::default() }
    }

    /// How many states have been visited, over all searches.
    pub fn states(&self) -> u64 {
        self.budget.states() as u64
    }

    /// How many bytes the searches hold.
    pub fn memory(&self) -> usize {
        self.budget.whole_memory()
    }

    /// The name of the check or the log that is being worked on.
    pub fn activity(&self) -> String {
        self.budget.activity()
    }

    /// The results so far. The checks that are not finished are unknown, with `limit` as the reason.
    /// Once the work has ended, the runs are only in the report that it returned.
    pub fn report(&self, limit: Limit) -> Report {
        let recorded = self.recorded();
        let mut records = recorded.records.clone();
        records.iter_mut().for_each(|record| record.cut_short(limit));
        if records.is_empty() && recorded.shard.is_none() {
            records.push(CheckRecord::of_unread_models(limit));
        }
        let results = recorded.conclude(records).map(|it| it.result).collect();
        Report::new(results, recorded.findings())
            .of_suite(recorded.suite.clone())
            .of_shard(recorded.shard.clone())
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    pub(super) fn begin(&self, suite: &Suite, shard: Option<Shard>, records: Vec<CheckRecord>) {
        let (policy, waivers) = (suite.settings.vacuity.unwrap_or_default(), suite.waivers.clone());
        let suite = suite.outline();
        *self.recorded() =
            Recorded { policy, waivers, suite, shard, records, ..Recorded::default() };
    }

    pub(super) fn cut_short(&self, slot: Slot, limit: Limit) {
        self.recorded().records[slot.result].cut_short(limit);
    }

    /// Fails if the remaining work is to be left undone.
    pub(super) fn go_on(&self) -> Result<(), Limit> {
        if self.recorded().has_failed { Err(Limit::Failure) } else { Ok(()) }
    }

    /// Whether no other instance of the check has been found violated, which would decide it.
    pub(super) fn is_wanted(&self, slot: Slot) -> bool {
        self.recorded().records[slot.result]
            .violated_instance()
            .is_none_or(|it| it == slot.instance)
    }

    pub(super) fn is_decided(&self, slot: Slot) -> bool {
        self.recorded().records[slot.result].is_decided(slot.instance)
    }

    /// Lets one instance have the result of another, if that says nothing about particular processes.
    pub(super) fn mirror(&self, slot: Slot, representative: Slot) {
        self.recorded().records[slot.result].mirror(slot.instance, representative.instance);
    }

    pub(super) fn add_notes(&self, notes: &[Diagnostic]) {
        self.recorded().notes.extend_from_slice(notes);
    }

    pub(super) fn findings(&self) -> Vec<Finding> {
        self.recorded().findings()
    }

    pub(super) fn conclude(&self) -> Vec<Concluded> {
        let mut recorded = self.recorded();
        let records = recorded.records.iter_mut().map(CheckRecord::take).collect();
        recorded.conclude(records).collect()
    }

    fn recorded(&self) -> MutexGuard<'_, Recorded> {
        self.recorded.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Recorder<'_> {
    pub(super) fn record(self, slot: Slot, update: Update) {
        let mut recorded = self.progress.recorded();
        let record = &mut recorded.records[slot.result];
        record.update(slot.instance, update);
        if let Some(bad) = self.stops_at.filter(|_| record.stage == Stage::Finished) {
            let status = record.clone().conclude(recorded.policy, &recorded.waivers).result.status;
            recorded.has_failed |= status <= bad;
        }
    }

    /// Hands out the results that are finished and have not been yet.
    pub(super) fn announce(self) {
        let Some(on_results) = self.listeners.on_results else { return };
        let _turn = self.progress.announcing.lock().unwrap_or_else(PoisonError::into_inner);
        // The callback runs without the lock, since it may ask for a report.
        let Some((positions, results)) = self.progress.recorded().early_results() else { return };
        on_results(&results);
        let mut recorded = self.progress.recorded();
        for at in positions {
            recorded.records[at].stage = Stage::Announced(recorded.announced.len());
            recorded.announced.push(at);
        }
    }
}

impl Recorded {
    fn findings(&self) -> Vec<Finding> {
        Diagnostic::distinct(self.notes.clone()).into_iter().map(Finding::from).collect()
    }

    /// The results that are to be announced, and their positions.
    fn early_results(&self) -> Option<(Vec<usize>, EarlyResults)> {
        let is_new = |at: &usize| self.records[*at].stage == Stage::Finished;
        let positions: Vec<_> = (0..self.records.len()).filter(is_new).collect();
        positions.first()?;
        let result =
            |&at: &usize| self.records[at].clone().conclude(self.policy, &self.waivers).result;
        let (results, previous) = (positions.iter().map(result), self.announced.last().map(result));
        let names = self.records.iter().map(|record| (record.model.as_deref(), &*record.name));
        let results = EarlyResults::new(results.collect(), names, previous);
        Some((positions, results))
    }

    fn conclude(&self, records: Vec<CheckRecord>) -> impl Iterator<Item = Concluded> {
        records.into_iter().map(|record| record.conclude(self.policy, &self.waivers))
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").field("states", &self.states()).finish_non_exhaustive()
    }
}
