//! A task in progress, and the *attempts* by which it is answered.
//!
//! A query that counts steps, or asks for fair runs, can have another answer on a graph of merged
//! steps than on the model. So each attempt is believed only as far as docs/reductions.md shows that
//! it can be, and otherwise leads to another. The last is on a graph with every step.

use std::borrow::Cow;

use super::task::{Goal, Task};
use crate::product::model::Reduction;
use crate::product::options::Fairness;
use crate::product::query::{Query, Stuttering};
use crate::product::search::Conclusion;
use crate::product::space::graph::Flaw;

/// A larger observer that counts steps is not tried on merged ones. Supplying its stuttering can
/// square its edges.
const MOST_SUPPLIED_STATES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Attempt {
    /// On merged steps. Here and in the next two, stuttering is supplied if the query counts it.
    Merged,
    /// On merged steps, without fairness. What no run does, no fair run does.
    Unfair,
    /// On the steps that can be merged without losing a fair run.
    FairlyMerged,
    /// On merged steps, without supplying stuttering. It may find a run, but rules none out.
    Unsupplied,
    /// On the graph of this level, where the task's own goal has the model's answer.
    Exact(Reduction),
}

/// What an attempt has shown, as far as the choice of the next depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Absent,
    /// A run, which may or may not answer the task's own query.
    Found,
    /// No run, but the search had gaps.
    Doubtful,
}

/// It is *open* until its attempt has a conclusion.
pub(super) struct Job<'t> {
    pub task: &'t Task,
    /// Among the tasks that were given together.
    pub position: usize,
    pub attempt: Attempt,
    /// What the attempt looks for.
    pub goal: Cow<'t, Goal>,
    /// The size of its next round.
    pub round: usize,
    /// Whether the letters in the graph have ever sufficed for a run that its query accepts.
    pub had_letters: bool,
    pub conclusion: Option<Conclusion>,
    /// How many of the model's states had been found when the conclusion was.
    pub states: usize,
}

impl Attempt {
    pub(super) fn level(self) -> Reduction {
        match self {
            Self::Merged | Self::Unfair | Self::Unsupplied => Reduction::Steps,
            Self::FairlyMerged => Reduction::FairSteps,
            Self::Exact(level) => level,
        }
    }

    /// The first attempt at `goal`, on a model whose steps can be merged.
    pub(super) fn first(goal: &Goal) -> Self {
        match goal {
            Goal::Run(query) if counts_steps(query) => match query.observer.states.len() {
                ..=MOST_SUPPLIED_STATES => Self::Merged,
                _ => Self::Exact(Reduction::Data),
            },
            Goal::Run(query) if query.fairness != Fairness::None => Self::Merged,
            _ => Self::Exact(Reduction::Steps),
        }
    }

    /// Whether `outcome` is that of `query` on the model. `keeps_fairness` is what the attempt's
    /// level says of itself, once the search has ended.
    pub(super) fn settles(self, query: &Query, outcome: Outcome, keeps_fairness: bool) -> bool {
        let keeps_fairness = keeps_fairness || query.fairness == Fairness::None;
        match (self, outcome) {
            (Self::Exact(_), _) | (Self::Unfair | Self::FairlyMerged, Outcome::Absent) => true,
            (Self::Unfair | Self::Unsupplied, _) => false,
            (Self::Merged, Outcome::Absent) => keeps_fairness,
            (Self::Merged, Outcome::Found) => !counts_steps(query),
            (Self::Merged | Self::FairlyMerged, _) => keeps_fairness && !counts_steps(query),
        }
    }

    /// The attempt after this one, whose `outcome` has not settled `query`.
    pub(super) fn next(self, query: &Query, outcome: Outcome) -> Self {
        match (self, outcome) {
            (Self::Merged, Outcome::Absent) => Self::Unfair,
            (Self::Unfair, _) => Self::FairlyMerged,
            (Self::Merged | Self::FairlyMerged, Outcome::Found) if counts_steps(query) => {
                Self::Unsupplied
            }
            _ => Self::Exact(Reduction::Data),
        }
    }

    fn goal(self, own: &Goal) -> Cow<'_, Goal> {
        let Goal::Run(query) = own else { return Cow::Borrowed(own) };
        let stuttering = if counts_steps(query) { Stuttering::Supplied } else { query.stuttering };
        let fairness = match self {
            Self::Exact(_) | Self::Unsupplied => return Cow::Borrowed(own),
            Self::Unfair => Fairness::None,
            Self::Merged | Self::FairlyMerged => query.fairness,
        };
        Cow::Owned(Goal::Run(Query { stuttering, fairness, ..query.clone() }))
    }
}

fn counts_steps(query: &Query) -> bool {
    query.stuttering != Stuttering::Ignored
}

impl<'t> Job<'t> {
    pub(super) fn new(task: &'t Task, position: usize, attempt: Attempt, round: usize) -> Self {
        let goal = attempt.goal(&task.goal);
        Self {
            task,
            position,
            attempt,
            goal,
            round,
            had_letters: false,
            conclusion: None,
            states: 0,
        }
    }

    pub(super) fn open_flaw(&self) -> Option<Flaw> {
        match (&self.conclusion, &*self.goal) {
            (None, Goal::Flaw(flaw)) => Some(*flaw),
            _ => None,
        }
    }

    pub(super) fn open_query(&self) -> Option<&Query> {
        match (&self.conclusion, &*self.goal) {
            (None, Goal::Run(query)) => Some(query),
            _ => None,
        }
    }
}
