//! Whether a log or a set of runs executes a statement.

use serde::{Deserialize, Serialize};

use crate::product::model::Statement;

/// A statement of a model, or a step of one that has no statements, with whether it is executed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatementUse {
    pub(crate) process: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<usize>,
    pub(crate) text: String,
    pub(crate) exercised: Exercised,
}

/// Whether a statement is executed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Exercised {
    /// It is. For a log: by every run that fits.
    Yes,
    /// By some of the runs that fit a log, and not by others.
    Perhaps,
    /// It is not.
    No,
}

impl StatementUse {
    pub(crate) fn new(
        Statement { process, place, text }: &Statement,
        exercised: Exercised,
    ) -> Self {
        let (file, line) =
            place.as_ref().map(|it| (it.source().name().to_owned(), it.line())).unzip();
        Self { process: process.clone(), file, line, text: text.clone(), exercised }
    }

    /// The proctype that has it, or the process that takes the step.
    pub fn process(&self) -> Option<&str> {
        self.process.as_deref()
    }

    /// The file that has it.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// Its line, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// Its text, or the label of the step.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it is executed.
    pub fn exercised(&self) -> Exercised {
        self.exercised
    }
}

/// As in "lock.pml:7: `n++` in `user`".
impl std::fmt::Display for StatementUse {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.file
            .iter()
            .zip(self.line)
            .try_for_each(|(file, line)| write!(f, "{file}:{line}: "))?;
        match &*self.text {
            "" => f.write_str("a step")?,
            text => write!(f, "`{text}`")?,
        }
        self.process.iter().try_for_each(|process| write!(f, " in `{process}`"))
    }
}
