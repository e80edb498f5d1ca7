//! A run as the choices that make it.

use serde::{Deserialize, Serialize};

use super::Choice;
use crate::base::Error;

/// The step by which a state without successors repeats. No [`Path`] contains it.
pub(crate) const STUTTER: Choice = Choice(u32::MAX);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Path {
    /// The first picks an initial state, and each later one a step.
    pub choices: Vec<Choice>,
    pub end: End,
}

/// How a path goes on after its last choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum End {
    /// What follows does not matter.
    Open,
    /// The last state has no step, and repeats for ever.
    Stops,
    /// The last state is the one that the choice at this position reached.
    Loops { from: usize },
}

impl Path {
    /// The steps of the loop, if there is one.
    pub(crate) fn loop_len(&self) -> usize {
        if let End::Loops { from } = self.end { self.choices.len() - 1 - from } else { 0 }
    }

    /// What shortening makes small.
    pub(crate) fn weight(&self) -> usize {
        Self::weight_of(self.choices.len(), self.loop_len())
    }

    /// A step of the loop counts thrice, since the reader has to see what is wrong with all of it.
    pub(crate) fn weight_of(choices: usize, loop_len: usize) -> usize {
        choices + 2 * loop_len
    }
}

/// A state without its trailing zeros, which mean nothing.
pub(crate) fn trimmed(state: &[u64]) -> &[u64] {
    &state[..state.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)]
}

/// The error for a path that the model no longer has.
pub(crate) fn unrepeatable() -> Error {
    Error::new("the model answered differently when it was asked the same question again")
        .note("a model's steps and atoms must depend on the state alone")
}

pub(crate) fn no_initial_state() -> Error {
    Error::new("the model has no initial state").note("it has no run, so nothing can be checked")
}
