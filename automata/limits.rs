//! Reasons to stop without an answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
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
}

/// When long work must stop. The default never does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Deadline {
    pub until: Option<Instant>,
    pub interrupted: Arc<AtomicBool>,
}

impl Deadline {
    /// Reads the clock, so hot loops call it once in a few thousand turns.
    pub(crate) fn check(&self) -> Result<(), Limit> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Limit::Interrupted)
        } else if self.until.is_some_and(|until| Instant::now() >= until) {
            Err(Limit::Time)
        } else {
            Ok(())
        }
    }
}
