//! The part of a run that is drawn.

use serde_json::{Map, Value};

use lariat::product::{Run, RunStep};

/// A browser scrolls smoothly through this many steps. Of a longer run the end is drawn.
pub(super) const MOST_STEPS: usize = 20_000;

pub(super) struct Stretch<'a> {
    /// The number, in the whole run, of the first of `steps`.
    pub first: usize,
    pub steps: Vec<&'a RunStep>,
    /// The variables after the first of `steps`.
    pub start: Map<String, Value>,
    /// The first of `steps` that is in the cycle.
    pub cycle: Option<usize>,
}

impl<'a> Stretch<'a> {
    pub(super) fn new(run: &'a Run, most: usize) -> Self {
        let after_gap = run.steps().enumerate().filter(|(_, step)| step.skipped() > 0).last();
        let from = run.steps().count().saturating_sub(most).max(after_gap.map_or(0, |it| it.0));
        let first = run.numbered().nth(from).map_or(0, |(number, _)| number);
        let cycle = (!run.cycle().is_empty()).then(|| run.prefix().len().saturating_sub(from));
        let start = run.steps().take(from + 1).flat_map(|step| step.changes().clone()).collect();
        Self { first, start, steps: run.steps().skip(from).collect(), cycle }
    }

    /// What a step is called. The steps of a log are some of its rows, and have their numbers.
    pub(super) fn unit(&self) -> &'static str {
        if self.steps.first().is_some_and(|step| is_row(step)) { "row" } else { "step" }
    }

    /// The number of each step. A log's last row keeps its number while it repeats.
    pub(super) fn numbers(&self) -> Vec<u64> {
        match self.steps.first().filter(|step| is_row(step)) {
            Some(_) => (self.steps.iter())
                .scan(0, |last, step| {
                    *last = step.log_row().unwrap_or(*last);
                    Some(*last)
                })
                .collect(),
            None => (self.first as u64..).take(self.steps.len()).collect(),
        }
    }

    /// For each step, the variables that it changes. The first step sets them all.
    pub(super) fn changes(&self) -> impl Iterator<Item = &Map<String, Value>> {
        std::iter::once(&self.start).chain(self.steps.iter().skip(1).map(|step| step.changes()))
    }
}

fn is_row(step: &RunStep) -> bool {
    step.log_row().is_some() && step.process().is_none()
}
