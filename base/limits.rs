//! Limits on time, memory and work, and the reasons to stop without an answer.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The process needs this much for its code. A lower cap limits only the searches.
const LEAST_RESIDENT_BYTES: usize = 32 << 20;
/// How far the process may exceed its cap. Searches count their own memory, and should stop first.
const MARGIN_BYTES: usize = 8 << 20;
/// How long a reading of the process's memory is trusted.
const MEMORY_READING_MILLIS: u64 = 5;

/// The limit that cut a translation or a search short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// There are more states than allowed.
    #[error("the limit on states was reached")]
    States,
    /// More memory is needed than allowed.
    #[error("the limit on memory was reached")]
    Memory,
    /// The time allowed has passed.
    #[error("the time limit was reached")]
    Time,
    /// The work was cancelled.
    #[error("it was interrupted")]
    Interrupted,
    /// It takes more steps of work than Lariat spends on one question, on any machine.
    #[error("the limit on work was reached")]
    Work,
    /// The checks were to stop at the first that does not pass, and another has not.
    #[error("the checks were stopped at the first failure")]
    Failure,
    /// The atoms go beyond the arithmetic that Lariat decides.
    #[error("the arithmetic in the atoms could not be decided")]
    Arithmetic,
}

/// When long work must stop. Whatever can take long accepts these, and then gives up with a
/// [`Limit`] in place of an answer. Clones share one deadline, so several calls can share it too.
/// Each method adds a limit, and none lifts one.
///
/// ```
/// use std::time::Duration;
///
/// use lariat::automata::{Limit, Translator};
/// use lariat::{Cancel, Limits};
///
/// let cancel = Cancel::new();
/// let limits = Limits::new().timeout(Duration::from_secs(60)).max_memory(2 << 30).cancel(&cancel);
/// let translator = Translator::new().limits(limits);
/// let formula = "G(req -> F ack)".parse()?;
/// assert!(translator.buchi(&formula).is_ok());
///
/// cancel.cancel(); // from any thread
/// assert_eq!(translator.buchi(&formula).err(), Some(Limit::Interrupted));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Limits {
    deadline: Option<Instant>,
    cancels: Arc<[Cancel]>,
    memory: Option<Arc<MemoryCap>>,
    /// The steps of work that are left to these limits and their clones.
    steps: Option<Arc<AtomicU64>>,
    pause: Option<Arc<Pause>>,
}

/// Holds work up wherever it checks its limits, so that other work can have a turn.
#[derive(Debug, Default)]
pub(crate) struct Pause {
    state: Mutex<PauseState>,
    changed: Condvar,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PauseState {
    #[default]
    Running,
    Paused,
    Ended(Limit),
}

/// Stops the work whose [`Limits`] were given this value or a clone of it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

/// A cap on the resident memory of the process, for the work that does not count its own.
#[derive(Debug)]
struct MemoryCap {
    bytes: usize,
    start: Instant,
    /// In milliseconds from `start`.
    next_reading: AtomicU64,
}

impl Limits {
    /// Roughly the steps of work in a second, on a 2 GHz core.
    pub(crate) const STEPS_A_SECOND: u64 = 100_000_000;

    /// No limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops work this long after now, however much later the work starts.
    pub fn timeout(self, timeout: Duration) -> Self {
        let deadline = Instant::now().checked_add(timeout).into_iter().chain(self.deadline).min();
        Self { deadline, ..self }
    }

    /// Stops work while the whole process holds more than about this many bytes.
    pub fn max_memory(self, bytes: usize) -> Self {
        let bytes = bytes.min(self.memory().unwrap_or(usize::MAX));
        let cap = MemoryCap { bytes, start: Instant::now(), next_reading: AtomicU64::new(0) };
        Self { memory: Some(Arc::new(cap)), ..self }
    }

    /// Stops work once `cancel` is used.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancels: self.cancels.iter().chain([cancel]).cloned().collect(), ..self }
    }

    /// Fails with the limit that has been reached, if any.
    pub fn check(&self) -> Result<(), Limit> {
        self.pause.as_deref().map_or(Ok(()), Pause::wait)?;
        if self.cancels.iter().any(Cancel::is_cancelled) {
            Err(Limit::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Limit::Time)
        } else if self.memory.as_ref().is_some_and(|cap| cap.is_exceeded()) {
            Err(Limit::Memory)
        } else if self.steps.as_ref().is_some_and(|left| left.load(Relaxed) == 0) {
            Err(Limit::Work)
        } else {
            Ok(())
        }
    }

    pub(crate) fn pausing(self, pause: &Arc<Pause>) -> Self {
        Self { pause: Some(pause.clone()), ..self }
    }

    pub(crate) fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn memory(&self) -> Option<usize> {
        self.memory.as_ref().map(|cap| cap.bytes)
    }

    /// The same limits with a new allowance of work. Unlike a clock, that gives the same answers
    /// on every machine and under any load.
    pub(crate) fn allowing(&self, steps: u64) -> Self {
        Self { steps: Some(Arc::new(steps.into())), ..self.clone() }
    }

    /// Takes `steps` from the allowance, and then checks. That reads the clock, so a hot loop
    /// calls this once in a few thousand turns.
    pub(crate) fn spend(&self, steps: u64) -> Result<(), Limit> {
        if let Some(left) = &self.steps {
            left.update(Relaxed, Relaxed, |left| left.saturating_sub(steps));
        }
        self.check()
    }
}

impl Pause {
    pub(crate) fn set(&self, state: PauseState) {
        *self.state.lock().unwrap_or_else(PoisonError::into_inner) = state;
        self.changed.notify_all();
    }

    fn wait(&self) -> Result<(), Limit> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let state = self.changed.wait_while(state, |it| *it == PauseState::Paused);
        match *state.unwrap_or_else(PoisonError::into_inner) {
            PauseState::Ended(limit) => Err(limit),
            _ => Ok(()),
        }
    }
}

impl Cancel {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the work to stop. It ends soon after, with [`Limit::Interrupted`].
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

impl MemoryCap {
    /// A reading within the cap is reused for a while. One above it is not, since the work that it
    /// stops frees its memory.
    fn is_exceeded(&self) -> bool {
        let now = self.start.elapsed().as_millis() as u64;
        if now < self.next_reading.load(Relaxed) {
            return false;
        }
        let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        let allowed = self.bytes.max(LEAST_RESIDENT_BYTES).saturating_add(MARGIN_BYTES);
        if resident <= allowed {
            self.next_reading.store(now + MEMORY_READING_MILLIS, Relaxed);
        }
        resident > allowed
    }
}
