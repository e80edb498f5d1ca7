//! The statements of a step that executes several, and which of them are kept when they are many.

use serde::{Deserialize, Serialize};

use crate::base::Place;
use crate::product::model::Executed;

/// A step with up to this many statements is shown whole.
const SHORT: usize = 40;
/// How many statements of a longer step are shown, unless all are asked for.
const FOLDED: usize = 16;
/// The statements that stay before one that fails, since they hold the guard that led to it.
const BEFORE_FAILURE: usize = 4;

/// One of the [statements](super::run::RunStep::statements) that a step executes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepStatement {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) skipped: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) process: Option<String>,
    pub(crate) file: String,
    pub(crate) line: usize,
    #[serde(skip)]
    pub(crate) place: Option<Place>,
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) fails: bool,
}

impl StepStatement {
    /// How many statements before this one were left out of a very long step.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// The process that executes it, if that is not the step's own, as after a rendezvous.
    pub fn process(&self) -> Option<&str> {
        self.process.as_deref()
    }

    /// The file that has it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Its line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Its text, with the arguments of an inline filled in.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it is the assertion that fails, or has the run-time error.
    pub fn fails(&self) -> bool {
        self.fails
    }

    /// `mover` is the process of the whole step.
    pub(super) fn new(executed: Executed, mover: Option<&str>) -> Self {
        let Executed { skipped, process, place, text, fails } = executed;
        let process = Some(process).filter(|process| Some(&**process) != mover);
        let (file, line) = (place.source().name().to_owned(), place.line());
        Self { skipped, process, file, line, place: Some(place), text, fails }
    }

    /// Whether it is shown beside `before`, which it follows.
    pub(super) fn shares_row_with(&self, before: &Self) -> bool {
        self.skipped == 0
            && (&self.process, &self.file, self.line)
                == (&before.process, &before.file, before.line)
    }
}

/// The statements that are shown of a step, unless all are asked for.
pub(super) fn folded(statements: &[StepStatement]) -> Vec<StepStatement> {
    shortened(statements, if statements.len() <= SHORT { SHORT } else { FOLDED })
}

/// The first and the last statements, `most` in all, and those that lead up to a failure.
pub(super) fn shortened(statements: &[StepStatement], most: usize) -> Vec<StepStatement> {
    let failure = statements.iter().position(|statement| statement.fails);
    let (mut kept, mut skipped) = (Vec::new(), 0_usize);
    for (at, statement) in statements.iter().enumerate() {
        skipped = skipped.saturating_add(statement.skipped);
        let is_at_an_end = at < most / 2 || at + most / 2 >= statements.len();
        if is_at_an_end || failure.is_some_and(|it| (at..=at + BEFORE_FAILURE).contains(&it)) {
            kept.push(StepStatement { skipped: std::mem::take(&mut skipped), ..statement.clone() });
        } else {
            skipped = skipped.saturating_add(1);
        }
    }
    kept
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
