//! What a monitor needs from a log, and all that it knows of one.

use serde::Deserialize;

use super::{JsonValue, Namespace, Observability, Probe};
use crate::base::Result;

/// How many of the latest rows a log can show.
pub(crate) const KEPT_ROWS: usize = 8;

/// What becomes of the properties that a log leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AtEnd {
    /// They are unknown.
    #[default]
    Unknown,
    /// The last row repeats for ever, which decides them.
    Stutter,
    /// They are unknown, and pass.
    Pass,
}

/// Which of a log's columns its rows show. The others may hold what is not to be published.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Columns {
    #[default]
    InUse,
    All,
}

pub(crate) trait Log: Namespace + Sync {
    fn name(&self) -> &str;

    /// Starts the one pass over the log, which may be a pipe.
    fn rows<'a>(&'a self, probes: &[Probe], columns: Columns) -> Result<Box<dyn Rows + 'a>>;
}

pub(crate) trait Rows {
    /// Writes the value of each probe in the next row to `out`, and returns that row's line.
    fn advance(&mut self, out: &mut [bool]) -> Result<Option<u64>>;

    /// The values of the probes as the last row comes again and again, until `prev` no longer makes
    /// them change. There must have been a row.
    fn repeats(&mut self) -> Result<Vec<Vec<bool>>>;

    /// The contents of the row with this index, from 0. It is among the last [`KEPT_ROWS`].
    fn variables(&self, index: u64) -> Vec<(String, JsonValue)>;

    /// Whether the rows so far can show what the probe with this index speaks of.
    fn observability(&self, probe: usize) -> Observability;

    /// Fails if the probes use a name that no row so far has had.
    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}
