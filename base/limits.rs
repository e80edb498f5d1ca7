//! Reasons to stop without an answer.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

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
    /// The user asked to stop.
    #[error("it was interrupted")]
    Interrupted,
    /// It takes more steps of work than Lariat spends on one question, on any machine.
    #[error("the limit on work was reached")]
    Work,
}

/// When long work must stop. The default never does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Deadline {
    pub until: Option<Instant>,
    pub interrupted: Arc<AtomicBool>,
    pub memory: Option<Arc<dyn MemoryGauge>>,
    /// The steps of work that are left to this deadline and its clones.
    pub steps: Option<Arc<AtomicU64>>,
}

/// Watches the memory of the whole process, for the work that does not count its own.
pub(crate) trait MemoryGauge: fmt::Debug + Send + Sync {
    fn is_full(&self) -> bool;
}

impl Deadline {
    /// Roughly the steps of work in a second, on a 2 GHz core.
    pub(crate) const STEPS_A_SECOND: u64 = 100_000_000;

    /// The same deadline with a new allowance of work. Unlike a clock, that gives the same
    /// answers on every machine and under any load.
    pub(crate) fn allowing(&self, steps: u64) -> Self {
        Self { steps: Some(Arc::new(steps.into())), ..self.clone() }
    }

    /// Reads the clock, so hot loops call it once in a few thousand turns.
    pub(crate) fn check(&self) -> Result<(), Limit> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Limit::Interrupted)
        } else if self.until.is_some_and(|until| Instant::now() >= until) {
            Err(Limit::Time)
        } else if self.memory.as_ref().is_some_and(|memory| memory.is_full()) {
            Err(Limit::Memory)
        } else if self.steps.as_ref().is_some_and(|left| left.load(Ordering::Relaxed) == 0) {
            Err(Limit::Work)
        } else {
            Ok(())
        }
    }

    /// Takes `steps` from the allowance, and then checks.
    pub(crate) fn spend(&self, steps: u64) -> Result<(), Limit> {
        if let Some(left) = &self.steps {
            left.update(Ordering::Relaxed, Ordering::Relaxed, |left| left.saturating_sub(steps));
        }
        self.check()
    }
}
