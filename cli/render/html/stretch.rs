//! The part of a run that is drawn.

use crate::product::run::{Run, RunStep};

/// A browser scrolls smoothly through this many steps. Of a longer run the end is drawn.
pub(super) const MOST_STEPS: usize = 20_000;

pub(super) struct Stretch<'a> {
    /// The number, in the whole run, of the first of `steps`.
    pub first: usize,
    pub steps: Vec<&'a RunStep>,
    /// The first of `steps` that is in the cycle.
    pub cycle: Option<usize>,
}

impl<'a> Stretch<'a> {
    pub(super) fn new(run: &'a Run, most: usize) -> Self {
        let first = run.steps().count().saturating_sub(most);
        let cycle = (!run.cycle.is_empty()).then(|| run.prefix.len().saturating_sub(first));
        Self { first, steps: run.steps().skip(first).collect(), cycle }
    }
}
