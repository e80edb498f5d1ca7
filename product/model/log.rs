//! What a monitor needs from a log, and all that it knows of one.

use serde::Deserialize;
use smallvec::SmallVec;

use super::{JsonValue, Namespace, Observability, Probe};
use crate::base::{Limits, Result};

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
    /// All, and a word such as `on` stays a text, since it may be a model's name for a value.
    AllAsWritten,
}

/// The cells of one row, in a form that only the reader of its log knows.
pub(crate) type KeptCells = SmallVec<[u8; 40]>;

/// How a log is to be read.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub probes: &'a [Probe],
    pub columns: Columns,
    /// The column of the *key*. The rows that share a key are a run of their own.
    pub by: Option<&'a str>,
    /// They end a wait for the next row.
    pub limits: &'a Limits,
}

pub(crate) trait Log: Namespace + Sync {
    fn name(&self) -> &str;

    /// Whether its rows may be arriving as they are written.
    fn is_live(&self) -> bool;

    /// Starts the one pass over the log, which may be a pipe.
    fn rows<'a>(&'a self, pass: Pass) -> Result<Box<dyn Rows + 'a>>;
}

pub(crate) trait Rows {
    /// Writes the value of each probe in the next row to `out`, and returns that row's line.
    fn advance(&mut self, out: &mut [bool]) -> Result<Option<u64>>;

    /// The key of the latest row. It is empty if the row has none.
    fn key(&self) -> &[u8];

    /// The columns, as far as the start of the log or the latest header shows them.
    fn columns(&self) -> Vec<String>;

    /// The name of the file that has the row with this index, from 0.
    fn file(&self, index: u64) -> &str;

    /// Whether some probe reads earlier rows.
    fn looks_back(&self) -> bool;

    /// The values of the probes as the last row of `key` comes again and again, until `prev` no
    /// longer makes them change. The probes must look back.
    fn repeats(&mut self, key: &[u8]) -> Result<Vec<Vec<bool>>>;

    /// Appends the cells of the row with this index. It is among the last [`KEPT_ROWS`].
    fn keep(&self, index: u64, out: &mut KeptCells);

    /// The contents of a row that has been kept.
    fn variables(&self, cells: &[u8]) -> Vec<(String, JsonValue)>;

    /// Whether the rows so far can show what the probe with this index speaks of.
    fn observability(&self, probe: usize) -> Observability;

    /// Fails if the probes use a name that no row so far has had.
    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}
