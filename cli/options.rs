//! Flags that several commands share.

use std::time::Duration;

use super::supervisor;
use crate::automata::limits::Deadline;
pub(super) use crate::properties::quantity::{bytes, count, duration};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum ReportFormat {
    #[default]
    Text,
    Json,
}

/// A deadline that passes after `timeout`, or at Ctrl-C.
pub(super) fn deadline(timeout: Option<Duration>) -> Deadline {
    supervisor::limit(timeout, None)
}

/// Which part, from 1, of how many.
pub(super) fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
    let numbers = numbers.filter(|&(index, count)| (1..=count).contains(&index));
    numbers.ok_or_else(|| "write it as K/N, with K from 1 to N".to_owned())
}
