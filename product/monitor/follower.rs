//! Following one formula along all the runs of a log: its one run, or that of each key.

use hashbrown::HashMap;

use super::keys::KeyNumber;
use super::machine::{ProbeMonitor, Runs, StateNumber};
use super::row::{KeptRow, Position, RecentRow, ShownRow};
use crate::product::model::log::Rows;
use crate::product::space::store::prefetch;

/// Why a formula is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The verdict of every run is wanted. One that is as good as new may be forgotten only if the
    /// formula `is_endless`: no rows can satisfy it for good, and no satisfying run has to be shown.
    Property { is_endless: bool },
    /// Until some run violates it.
    Assumption,
    /// Until some run satisfies it, or violates the property of the follower with this index.
    Trigger { of: usize },
}

/// What has become of one run.
#[derive(Clone)]
pub(crate) struct Ending {
    /// `None` in a log without keys.
    pub key: Option<String>,
    pub verdict: Option<bool>,
    /// The row that decided, or that is repeated to decide.
    pub at: Option<Position>,
    pub is_repeated: bool,
    /// The obligations that are or were last pending, each with the row at which it began.
    pub pending: Vec<(usize, Position)>,
}

/// An ending with the rows that a report shows of it.
pub(crate) struct Example {
    pub ending: Ending,
    pub rows: Vec<ShownRow>,
    /// If the last row is repeated, the values of the probes as it is. The last of them stay.
    pub repeats: Vec<Vec<bool>>,
}

/// What has become of all runs.
#[derive(Default)]
pub(crate) struct Tally {
    /// The first run with each verdict. Of the open ones, it is the one that has waited longest.
    pub violated: Option<Example>,
    pub satisfied: Option<Example>,
    pub open: Option<Example>,
    /// Whether some run has been forgotten.
    pub has_forgotten: bool,
    /// How many rows had no key.
    pub keyless: u64,
    /// The keys that violate a property, or leave it waiting.
    pub keys: Vec<Ending>,
}

pub(crate) struct Follower {
    pub monitor: ProbeMonitor,
    pub tally: Tally,
    pub(super) role: Role,
    /// Whether no row can add to the tally any more.
    pub(super) is_done: bool,
    /// By key. A run that has its verdict has no state.
    states: Vec<StateNumber>,
    /// For each key, the row at which each obligation began. Only a property keeps them.
    begun: Vec<KeptRow>,
    obligations: usize,
    repeated: HashMap<(StateNumber, Vec<Vec<bool>>), bool>,
}

/// The run that a row belongs to.
#[derive(Clone, Copy)]
pub(super) struct RunOf<'a> {
    pub number: KeyNumber,
    pub key: Option<&'a [u8]>,
}

/// What a row does to a run.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Rests,
    Continues,
    /// It has this verdict, after it was in this state.
    Decides(bool, StateNumber),
}

impl Follower {
    pub(crate) fn new(monitor: ProbeMonitor, role: Role) -> Self {
        let obligations =
            if matches!(role, Role::Property { .. }) { monitor.obligations() } else { 0 };
        let (tally, states, begun, repeated) = Default::default();
        Self { monitor, tally, role, is_done: false, states, begun, obligations, repeated }
    }

    pub(super) fn share(&mut self, repeats_last_row: bool) {
        let is_trigger = matches!(self.role, Role::Trigger { .. });
        self.monitor.share(if repeats_last_row && !is_trigger {
            Runs::ManyRepeating
        } else {
            Runs::Many
        });
    }

    pub(super) fn bytes(&self) -> usize {
        self.monitor.bytes()
            + size_of_val(&self.states[..])
            + size_of_val(&self.begun[..])
            + size_of_val(&self.tally.keys[..]) * 2
    }

    #[inline]
    pub(super) fn prefetch(&self, number: KeyNumber) {
        prefetch(self.states.as_ptr().wrapping_add(number.index()));
    }

    /// Starts a run, whose first row this is.
    #[inline]
    pub(super) fn start(&mut self, number: KeyNumber, row: RecentRow) {
        if number.index() >= self.states.len() {
            self.states.resize(number.index() + 1, StateNumber::START);
            self.begun.resize_with(self.states.len() * self.obligations, KeptRow::default);
        }
        self.states[number.index()] = StateNumber::START;
        for obligation in self.monitor.pending(StateNumber::START).take(self.obligations) {
            self.begun[number.index() * self.obligations + obligation].set(row);
        }
    }

    #[inline]
    pub(super) fn step(&mut self, number: KeyNumber, row: RecentRow) -> Effect {
        let state = &mut self.states[number.index()];
        if *state == StateNumber::NONE {
            return Effect::Continues;
        }
        let taken = self.monitor.step(state, row.truths);
        if let Some(verdict) = taken.verdict {
            return Effect::Decides(verdict, std::mem::replace(state, StateNumber::NONE));
        }
        *state = taken.target;
        for obligation in taken.renews.iter().take(self.obligations) {
            self.begun[number.index() * self.obligations + obligation].set(row);
        }
        match taken.rests && self.role != (Role::Property { is_endless: false }) {
            true => Effect::Rests,
            false => Effect::Continues,
        }
    }

    fn ending(
        &self,
        run: RunOf,
        state: StateNumber,
        verdict: Option<bool>,
        at: Option<Position>,
    ) -> Ending {
        let begun =
            |it: usize| (it, self.begun[run.number.index() * self.obligations + it].position);
        let count = if verdict == Some(true) { 0 } else { self.obligations };
        let pending = self.monitor.pending(state).take(count).map(begun).collect();
        let key = run.key.map(|key| String::from_utf8_lossy(key).into_owned());
        Ending { key, verdict, at, is_repeated: false, pending }
    }

    /// Enters the verdict that the latest row has given a run. `latest` gives the last rows of that.
    pub(super) fn decide(
        &mut self,
        run: RunOf,
        (verdict, before): (bool, StateNumber),
        row: RecentRow,
        latest: &dyn Fn() -> Vec<ShownRow>,
    ) -> Ending {
        let ending = self.ending(run, before, Some(verdict), Some(row.position));
        self.enter(run, ending.clone(), row.rows, row.truths.len(), latest, &[]);
        self.is_done = match self.role {
            _ if run.key.is_none() => true,
            Role::Property { .. } => false,
            Role::Assumption => !verdict,
            Role::Trigger { .. } => verdict,
        };
        ending
    }

    /// Enters a run that is undecided at the end of the log. Its `last` row may be repeated, with
    /// these values of the probes.
    pub(super) fn finish(
        &mut self,
        run: RunOf,
        last: Option<(Position, &[Vec<bool>])>,
        (rows, probes): (&dyn Rows, usize),
        latest: &dyn Fn() -> Vec<ShownRow>,
    ) {
        let state = self.states[run.number.index()];
        if state == StateNumber::NONE {
            return;
        }
        let repeats = last.map_or(&[][..], |it| it.1);
        let verdict = repeats.split_last().map(|(row, before)| {
            let known = self.repeated.entry((state, repeats.to_vec()));
            *known.or_insert_with(|| self.monitor.verdict_on_repeating(state, before, row))
        });
        let ending = self.ending(run, state, verdict, last.map(|it| it.0));
        self.enter(
            run,
            Ending { is_repeated: last.is_some(), ..ending },
            rows,
            probes,
            latest,
            repeats,
        );
    }

    fn enter(
        &mut self,
        run: RunOf,
        ending: Ending,
        rows: &dyn Rows,
        probes: usize,
        latest: &dyn Fn() -> Vec<ShownRow>,
        repeats: &[Vec<bool>],
    ) {
        let first = match ending.verdict {
            Some(false) => &mut self.tally.violated,
            Some(true) => &mut self.tally.satisfied,
            None => &mut self.tally.open,
        };
        if first.as_ref().is_none_or(|first| ending.rank() < first.ending.rank()) {
            let begun = &self.begun[run.number.index() * self.obligations..];
            let mut shown = latest();
            shown.extend(ending.pending.iter().map(|&(it, _)| begun[it].shown(rows, probes)));
            shown.sort_by_key(|it| it.position);
            shown.dedup_by_key(|it| it.position);
            *first =
                Some(Example { ending: ending.clone(), rows: shown, repeats: repeats.to_vec() });
        }
        let is_listed = ending.verdict.map_or(!ending.pending.is_empty(), |holds| !holds);
        if is_listed && run.key.is_some() && self.obligations > 0 {
            self.tally.keys.push(ending);
        }
    }
}

impl Ending {
    /// Reports put first the runs that a row has decided, and then those that have waited longest.
    pub(crate) fn rank(&self) -> (bool, u64) {
        let since = self.pending.iter().map(|it| it.1).min().or(self.at);
        let is_late = self.is_repeated || self.verdict.is_none();
        (is_late, if is_late { since } else { self.at }.map_or(u64::MAX, |it| it.row))
    }
}
