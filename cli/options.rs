//! Flags that several commands share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crate::automata::limits::Deadline;
pub(super) use crate::properties::quantity::{bytes, count, duration};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum ReportFormat {
    #[default]
    Text,
    Json,
}

/// A deadline that passes after `timeout`, or at Ctrl-C. A second Ctrl-C ends the process.
pub(super) fn deadline(timeout: Option<Duration>) -> Deadline {
    static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        // Where no handler can be set, Ctrl-C ends the process as it does any other.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(4);
            }
        });
        Arc::default()
    });
    let until = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    Deadline { until, interrupted: Arc::clone(&INTERRUPTED) }
}
