//! The steps that a Rust model can take in one state.

use std::fmt::Display;

use crate::product::model::successors::Outcome;

/// Collects the successors of a state, in [`Model::successors`](super::Model::successors).
#[derive(Debug)]
pub struct Steps<S> {
    pub(crate) list: Vec<Entry<S>>,
    /// The texts of each entry. `None` during a search, unless it is fair to some name.
    pub(crate) words: Option<Vec<StepText>>,
}

#[derive(Debug)]
pub(crate) struct Entry<S> {
    pub target: S,
    pub process: Option<usize>,
    pub outcome: Outcome,
}

#[derive(Debug, Default)]
pub(crate) struct StepText {
    pub label: String,
    pub name: Option<String>,
    pub failure: Option<String>,
}

/// The step that was just pushed, to which more can be added.
///
/// Its texts are formatted only when a run is shown or steps are named as fair, so with
/// `format_args!` they cost other searches nothing.
#[derive(Debug)]
pub struct Step<'a, S> {
    entry: &'a mut Entry<S>,
    words: Option<&'a mut StepText>,
}

impl<S> Steps<S> {
    /// Adds a step to `target`.
    #[inline]
    pub fn push(&mut self, target: S) -> Step<'_, S> {
        let entry = self.list.push_mut(Entry { target, process: None, outcome: Outcome::Done });
        Step { entry, words: self.words.as_mut().map(|words| words.push_mut(StepText::default())) }
    }
}

impl<S> Step<'_, S> {
    /// Says which process takes the step, from 0 to 254. Fairness is owed to processes.
    #[inline]
    pub fn by(self, process: usize) -> Self {
        self.entry.process = Some(process);
        self
    }

    /// Says what the step does, for the reader of a run.
    #[inline]
    pub fn label(mut self, label: impl Display) -> Self {
        if let Some(words) = &mut self.words {
            words.label = label.to_string();
        }
        self
    }

    /// Gives the name by which [`Checker::fair`](crate::properties::Checker::fair) knows the step.
    /// Without one, that is its label.
    #[inline]
    pub fn name(mut self, name: impl Display) -> Self {
        if let Some(words) = &mut self.words {
            words.name = Some(name.to_string());
        }
        self
    }

    /// Makes the check `assert` fail with `message` unless `holds`. The run goes on either way.
    #[inline]
    pub fn assert(mut self, holds: bool, message: impl Display) -> Self {
        if !holds {
            self.entry.outcome = Outcome::AssertionFailed;
            if let Some(words) = &mut self.words {
                words.failure.get_or_insert_with(|| message.to_string());
            }
        }
        self
    }
}
