//! The limits that all searches of a command share, and the gauges that show their progress.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::{Error, Limit, Limits};

/// The runs in a report together get one part in this many of the memory.
const RUNS_SHARE: usize = 8;
/// Roughly how many bytes of a run can be described and reported in a second.
const RUN_BYTES_A_SECOND: f64 = 50e6;
/// What a run may always take: about 200 steps.
const LEAST_RUN_BYTES: usize = 256 << 10;

/// Why work ended early.
#[derive(Debug)]
pub(crate) enum Stop {
    Limit(Limit),
    Error(Error),
}

impl Stop {
    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Limit(limit) => limit.into(),
            Self::Error(error) => error,
        }
    }
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        error.limit().map_or(Self::Error(error), Self::Limit)
    }
}

#[derive(Debug)]
pub(crate) struct Budget {
    pub limits: Limits,
    pub max_states: usize,
    pub max_memory: usize,
    /// The sum of its own reservations.
    memory: AtomicUsize,
    whole: Arc<Whole>,
}

/// What a budget shares with its [parts](Budget::part).
#[derive(Debug, Default)]
struct Whole {
    max_memory: usize,
    /// The sum of the reservations of them all.
    memory: AtomicUsize,
    states: AtomicUsize,
    /// The bytes that [`room_for_run`](Budget::room_for_run) has granted.
    run_bytes: AtomicUsize,
    activity: Mutex<String>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(Limits::default(), None, None)
    }
}

impl Budget {
    pub(crate) fn new(limits: Limits, states: Option<usize>, memory: Option<usize>) -> Self {
        let max_memory = memory.into_iter().chain(limits.memory()).min().unwrap_or(usize::MAX);
        let whole = Arc::new(Whole { max_memory, ..Whole::default() });
        let max_states = states.unwrap_or(usize::MAX);
        Self { limits, max_states, max_memory, memory: AtomicUsize::new(0), whole }
    }

    /// The budget of one model. Its limit on states replaces this one's, and the others add to them.
    pub(crate) fn part(
        &self,
        limits: Limits,
        states: Option<usize>,
        memory: Option<usize>,
    ) -> Self {
        Self {
            limits,
            max_states: states.unwrap_or(self.max_states),
            max_memory: memory.unwrap_or(usize::MAX).min(self.max_memory),
            memory: AtomicUsize::new(0),
            whole: self.whole.clone(),
        }
    }

    pub(crate) fn memory(&self) -> usize {
        self.memory.load(Relaxed)
    }

    /// With that of the other parts.
    pub(crate) fn whole_memory(&self) -> usize {
        self.whole.memory.load(Relaxed)
    }

    /// The model states visited so far, over all searches.
    pub(crate) fn states(&self) -> usize {
        self.whole.states.load(Relaxed)
    }

    pub(crate) fn activity(&self) -> String {
        self.whole.activity.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn announce(&self, activity: &str) {
        activity
            .clone_into(&mut self.whole.activity.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// How many of the `wanted` bytes a run may take: at most half of what is left, so that later
    /// runs have room too.
    pub(crate) fn room_for_run(&self, wanted: usize) -> usize {
        let unused =
            (self.whole.max_memory / RUNS_SHARE).saturating_sub(self.whole.run_bytes.load(Relaxed));
        let left = self.limits.time_left();
        let in_time =
            left.map_or(usize::MAX, |it| (it.as_secs_f64() * RUN_BYTES_A_SECOND) as usize);
        let granted = wanted.min((unused.min(in_time) / 2).max(LEAST_RUN_BYTES));
        self.whole.run_bytes.fetch_add(granted, Relaxed);
        granted
    }

    pub(crate) fn count_states(&self, more: usize) {
        self.whole.states.fetch_add(more, Relaxed);
    }

    /// An empty one, to be resized as a structure grows.
    pub(crate) fn reservation(&self) -> Reservation<'_> {
        Reservation { budget: self, bytes: 0, ticks: 0 }
    }
}

/// The share of the memory that one structure holds, given back when it is dropped.
pub(crate) struct Reservation<'b> {
    budget: &'b Budget,
    bytes: usize,
    ticks: u8,
}

impl Reservation<'_> {
    /// [`tick`](Self::tick) checks the limits once in this many calls.
    pub(crate) const TICKS_A_CHECK: usize = 1 << u8::BITS;

    /// Fails, and changes nothing, if all reservations together would pass the limit.
    pub(crate) fn resize(&mut self, bytes: usize) -> Result<(), Limit> {
        let Budget { memory, max_memory, whole, .. } = self.budget;
        if bytes <= self.bytes {
            memory.fetch_sub(self.bytes - bytes, Relaxed);
            whole.memory.fetch_sub(self.bytes - bytes, Relaxed);
        } else {
            let more = bytes - self.bytes;
            let take = |gauge: &AtomicUsize, most: usize| {
                let within = |used: usize| Some(used + more).filter(|&sum| sum <= most);
                gauge.fetch_update(Relaxed, Relaxed, within).or(Err(Limit::Memory))
            };
            take(memory, *max_memory)?;
            take(&whole.memory, whole.max_memory)
                .inspect_err(|_| _ = memory.fetch_sub(more, Relaxed))?;
        }
        self.bytes = bytes;
        Ok(())
    }

    /// To be called in each turn of a hot loop. Now and then it checks the limits, and resizes the
    /// reservation to `bytes`.
    #[inline]
    pub(crate) fn tick(&mut self, bytes: impl FnOnce() -> usize) -> Result<(), Limit> {
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks != 0 {
            return Ok(());
        }
        self.budget.limits.check()?;
        self.resize(bytes())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        // Shrinking cannot fail.
        let _ = self.resize(0);
    }
}
