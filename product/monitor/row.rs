//! The rows of a log that are kept for a report.

use crate::product::model::JsonValue;
use crate::product::model::log::{KeptCells, Rows};

/// A row of a log, counted from 1, and its line in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub row: u64,
    pub line: u64,
}

/// A row as a report shows it.
#[derive(Clone)]
pub(crate) struct ShownRow {
    pub position: Position,
    /// By probe.
    pub truths: Vec<bool>,
    pub variables: Vec<(String, JsonValue)>,
}

/// One of the latest rows, whose cells the reader still has.
#[derive(Clone, Copy)]
pub(super) struct RecentRow<'a> {
    pub rows: &'a dyn Rows,
    pub position: Position,
    pub truths: &'a [bool],
}

/// A row that may be shown much later.
#[derive(Clone, Default)]
pub(super) struct KeptRow {
    pub position: Position,
    /// A byte for each probe, and then the cells.
    bytes: KeptCells,
}

impl RecentRow<'_> {
    pub(super) fn shown(self) -> ShownRow {
        let mut kept = KeptRow::default();
        kept.set(self);
        kept.shown(self.rows, self.truths.len())
    }
}

impl KeptRow {
    #[inline]
    pub(super) fn set(&mut self, RecentRow { rows, position, truths }: RecentRow) {
        self.position = position;
        self.bytes.clear();
        self.bytes.extend_from_slice(bytemuck::cast_slice(truths));
        rows.keep(position.row - 1, &mut self.bytes);
    }

    pub(super) fn truths(&self, probes: usize) -> Vec<bool> {
        self.bytes[..probes].iter().map(|&byte| byte != 0).collect()
    }

    pub(super) fn shown(&self, rows: &dyn Rows, probes: usize) -> ShownRow {
        let variables = rows.variables(&self.bytes[probes..]);
        ShownRow { position: self.position, truths: self.truths(probes), variables }
    }
}
