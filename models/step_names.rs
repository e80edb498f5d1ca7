//! Fairness to the named steps of a Rust model or a program.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{Diagnostic, Excerpt};
use crate::product::model::successors::FairStatement;
use crate::product::model::{Probe, Statement, StepOption};

/// The names in the probes for fairness. Each has the number of its probe, and whether some step has
/// had it.
pub(super) struct FairNames(Vec<(Excerpt, FairStatement, AtomicBool)>);

impl FairNames {
    pub(super) fn new(probes: &[Probe]) -> Self {
        let name = |(at, probe): (u32, &Probe)| match probe {
            Probe::Fair(name) => Some((name.clone(), FairStatement(at), AtomicBool::new(false))),
            _ => None,
        };
        Self((0..).zip(probes).filter_map(name).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The fair statement that a step with this name executes.
    pub(super) fn statement(&self, name: &str) -> Option<FairStatement> {
        let (_, statement, is_met) = self.0.iter().find(|(fair, ..)| fair.text() == name)?;
        if !is_met.load(Relaxed) {
            is_met.store(true, Relaxed);
        }
        Some(*statement)
    }

    /// Only a search can learn the names of steps, so a misspelt one cannot be refused.
    pub(super) fn warnings(&self, probe: usize) -> Vec<Diagnostic> {
        let unmet =
            self.0.iter().filter(|(_, it, is_met)| it.0 as usize == probe && !is_met.load(Relaxed));
        let warning = |(name, ..): &(Excerpt, _, _)| {
            let message = format!("the search met no step that is named `{}`", name.text());
            Diagnostic::warning("unknown-step", message).at(name.whole())
        };
        unmet.map(warning).collect()
    }
}

/// The one option that a step of such a model is. Without a name of its own it goes by its text.
pub(super) fn option(statement: Statement, name: Option<String>) -> Vec<StepOption> {
    let label = Some(name.unwrap_or_else(|| statement.text.clone())).filter(|it| !it.is_empty());
    Vec::from_iter(label.map(|label| StepOption { statement, number: 0, label: Some(label) }))
}
