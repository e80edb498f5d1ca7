//! Flags that several commands share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crate::automata::limits::Deadline;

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

/// Reads `90`, `0.5s`, `10m` or `2h`.
pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let units = [("", 1.0), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    scaled(text, &units)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| "expected a time such as 30, 0.5s, 10m or 2h".to_owned())
}

/// Reads `5000`, `200k`, `30M` or `1e9`.
pub(super) fn count(text: &str) -> Result<usize, String> {
    scaled(text, &[("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9)])
        .map(|count| count as usize)
        .ok_or_else(|| "expected a count such as 5000, 200k or 30M".to_owned())
}

/// Reads a number of bytes such as `512M`, `2G` or `1.5GiB`; all units are powers of 1024.
pub(super) fn bytes(text: &str) -> Result<usize, String> {
    let units = [("", 0), ("k", 1), ("m", 2), ("g", 3), ("t", 4)];
    let units = units.map(|(unit, power)| (unit, 1024f64.powi(power)));
    scaled(text.trim_end_matches(['b', 'B']).trim_end_matches('i'), &units)
        .map(|bytes| bytes as usize)
        .ok_or_else(|| "expected a size such as 512M or 2G".to_owned())
}

fn scaled(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let (_, factor) =
        units.iter().find(|(unit, _)| unit.eq_ignore_ascii_case(&text[number.len()..]))?;
    let number: f64 = number.trim().replace('_', "").parse().ok()?;
    (number >= 0.0).then_some(number * factor)
}
