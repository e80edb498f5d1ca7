//! How far a dive of the bitstate search may go, and how it ends.

use crate::product::doubt::Doubt;
use crate::product::model::path::Path;

#[derive(Clone, Copy)]
pub(super) struct DiveBounds {
    pub table_bytes: usize,
    /// When the stack has grown to this, its depth becomes the limit.
    pub stack_bytes: usize,
    /// Whether to give up once the table is crowded.
    pub is_trial: bool,
    /// The most states that it enters.
    pub visits: usize,
    pub depth: usize,
    pub seed: u64,
}

pub(super) enum Ending {
    Found(Path),
    Missed(Doubt),
    /// It was a trial, and should start again with a larger table.
    Crowded,
    /// It has met a new participant, and should start again with marks for that too.
    Outgrown,
}

pub(super) struct DiveReport {
    pub ending: Ending,
    pub states: usize,
    pub transitions: u64,
}
