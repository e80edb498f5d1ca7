//! What has become of each mutant of a model, and the score that they make.

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use crate::base::terminal::counted;
use crate::base::{Diagnostic, Severity};
use crate::models::Change;
use crate::product::Run;

/// The code of the error for a score below the least that is to pass.
pub(super) const LOW_SCORE: &str = "low-score";
/// The code of the finding that leaves a report on mutants without an answer.
pub(crate) const UNTRIED: &str = "undecided-mutants";

/// A model with one slip in it, from [`cover`](crate::properties::Checker::cover). Putting
/// [`mutated`](Self::mutated) in place of [`original`](Self::original) gives its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) original: String,
    pub(crate) mutated: String,
    pub(crate) change: Change,
    pub(crate) status: MutantStatus,
    pub(crate) caught_by: Option<String>,
    pub(crate) caught_as: Option<Catch>,
    pub(crate) model: Option<String>,
    pub(crate) waived: Option<String>,
    pub(crate) note: Option<String>,
    pub(crate) run: Option<Run>,
}

/// Whether the checks notice a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MutantStatus {
    /// Some check does not pass on it.
    Caught,
    /// All checks pass on it.
    Survived,
    /// It has the steps of the model in every reachable state.
    Equivalent,
    /// A limit left some check without an answer.
    Unknown,
}

/// How a check fails to pass on a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Catch {
    /// Its verdict is not the expected one.
    Violation,
    /// The mutant has a deadlock.
    Deadlock,
    /// It holds, but vacuously.
    Vacuity,
}

/// How many mutants have each status. A waived one counts only as that.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub caught: usize,
    pub survived: usize,
    pub equivalent: usize,
    pub unknown: usize,
    pub waived: usize,
}

impl Mutant {
    /// The file that is changed.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line on which the change starts, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Its column, from 1 and in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The text there: a statement, or the start of one.
    pub fn original(&self) -> &str {
        &self.original
    }

    /// What takes its place.
    pub fn mutated(&self) -> &str {
        &self.mutated
    }

    /// The kind of slip.
    pub fn change(&self) -> Change {
        self.change
    }

    /// Whether the checks notice it.
    pub fn status(&self) -> MutantStatus {
        self.status
    }

    /// The name of the first check that was found not to pass.
    pub fn caught_by(&self) -> Option<&str> {
        self.caught_by.as_deref()
    }

    /// How that check fails to pass.
    pub fn caught_as(&self) -> Option<Catch> {
        self.caught_as
    }

    /// The model on which it was caught, or has its run or its note.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The reason for which the suite waives it.
    pub fn waived(&self) -> Option<&str> {
        self.waived.as_deref()
    }

    /// Why its status is unknown, or why a survivor has no run.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// For a survivor, a shortest run that only the mutant has, or only the model. Its summary says
    /// which.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// Whether it has survived and is not waived.
    pub fn is_unprotected(&self) -> bool {
        self.status == MutantStatus::Survived && self.waived.is_none()
    }

    /// The change in words.
    pub fn description(&self) -> String {
        let [original, mutated] = [&self.original, &self.mutated]
            .map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
        match self.change {
            Change::Drop => format!("`{original}` is dropped"),
            Change::Option => format!("the option `{original}` is removed"),
            Change::Split => format!("the block is split before `{original}`"),
            _ => format!("`{original}` becomes `{mutated}`"),
        }
    }
}

impl Counts {
    pub(super) fn of(mutants: &[Mutant]) -> Self {
        let mut counts = Self::default();
        for mutant in mutants {
            *match mutant.status {
                _ if mutant.waived.is_some() => &mut counts.waived,
                MutantStatus::Caught => &mut counts.caught,
                MutantStatus::Survived => &mut counts.survived,
                MutantStatus::Equivalent => &mut counts.equivalent,
                MutantStatus::Unknown => &mut counts.unknown,
            } += 1;
        }
        counts
    }

    /// The share that is caught, of the mutants that are neither equivalent nor waived.
    pub(super) fn score(self) -> Option<f64> {
        let all = self.caught + self.survived + self.unknown;
        (all > 0).then(|| self.caught as f64 / all as f64)
    }

    /// A finding, unless the score is known to be at least `least`.
    pub(super) fn against(self, least: f64) -> Option<Finding> {
        let Some(score) = self.score() else {
            let message = "there is no score, since no mutant is caught and none survives";
            return Some(Diagnostic::warning(UNTRIED, message).into());
        };
        (score < least).then_some(())?;
        let message = format!(
            "the score is {}, below the {} that is asked for",
            percent(score),
            percent(least)
        );
        let at_best = Self { caught: self.caught + self.unknown, unknown: 0, ..self }.score();
        Some(Finding::from(if at_best >= Some(least) {
            let unknown = counted(self.unknown as u64, "mutant");
            Diagnostic::warning(UNTRIED, message)
                .note(format!("that rests on {unknown} with no answer"))
        } else {
            Diagnostic { severity: Severity::Error, ..Diagnostic::warning(LOW_SCORE, message) }
        }))
    }
}

/// Rounded down, so that 100% means all.
pub(super) fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0 + 1e-9).floor() / 10.0)
}
