//! What a [`Searcher`](super::Searcher) is asked, and what it answers.

use crate::base::Limit;
use crate::product::doubt::Doubt;
use crate::product::model::Reduction;
use crate::product::model::path::Path;
use crate::product::query::{Query, Target};
use crate::product::runs::lasso::Purpose;
use crate::product::search::Proof;
use crate::product::space::graph::{Flaw, Keep};

/// How many states a search that only adds detail to a result may expand.
pub(super) const OPTIONAL_STATES: usize = 20_000;

/// What a task looks for.
#[derive(Clone)]
pub(crate) enum Goal {
    Flaw(Flaw),
    Run(Query),
}

pub(crate) struct Task {
    /// For the display of progress.
    pub name: String,
    pub goal: Goal,
    pub detail: Detail,
}

/// How much a task wants to know, and how much exploring that is worth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only whether the goal exists.
    Answer,
    /// The same, but unknown if that takes more than [`OPTIONAL_STATES`].
    Hint,
    /// As `Answer`, but the known runs are tried first, and one that took long to find is added.
    Remembered,
    /// Also a short path to the goal.
    Path,
    /// The same, but unknown if that takes more than [`OPTIONAL_STATES`].
    Illustration,
}

/// Whether the model has what a task looks for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    /// With a path of the unreduced model, if one was asked for.
    Found(Option<Path>),
    Absent(Proof),
    Unknown(Doubt),
}

pub(crate) struct Solution {
    pub answer: Answer,
    /// How many of the model's states had been found when the answer was.
    pub states: usize,
    /// If a limit has cut its search short, how far that came and what makes the model large.
    pub notes: Vec<String>,
    /// Of the graph that was searched last.
    pub level: Reduction,
}

impl Goal {
    /// What a graph must remember to give the answer.
    pub(super) fn needs(&self) -> Keep {
        match self {
            Self::Flaw(_) => Keep::Paths,
            Self::Run(query) if !query.is_fair() => Keep::Edges,
            Self::Run(_) => Keep::Movers,
        }
    }

    pub(super) fn target(&self) -> Target<'_> {
        match self {
            Self::Flaw(flaw) => Target::Flaws(std::slice::from_ref(flaw)),
            Self::Run(query) => Target::Run(query),
        }
    }
}

impl Task {
    /// How many states are worth expanding for this task.
    pub(super) fn most_states(&self) -> usize {
        match self.detail {
            Detail::Hint | Detail::Illustration => OPTIONAL_STATES,
            Detail::Answer | Detail::Remembered | Detail::Path => usize::MAX,
        }
    }

    /// What a path to its goal would be for.
    pub(super) fn purpose(&self) -> Purpose {
        match self.detail {
            Detail::Path | Detail::Illustration => Purpose::Showing,
            Detail::Answer | Detail::Remembered | Detail::Hint => Purpose::Confirming,
        }
    }
}

impl Solution {
    pub(crate) fn cut_short(limit: Limit, states: usize) -> Self {
        Self {
            answer: Answer::Unknown(Doubt::Limit(limit)),
            states,
            notes: Vec::new(),
            level: Reduction::None,
        }
    }
}
