//! From what a search has found to a path of the unreduced model, and to a short one.

use super::job::Job;
use super::task::Goal;
use super::{Idle, Searcher};
use crate::base::Result;
use crate::product::budget::Stop;
use crate::product::model::Reduction;
use crate::product::model::path::{End, Path, unrepeatable};
use crate::product::options::Storage;
use crate::product::query::Query;
use crate::product::runs::lasso::{self, Purpose};
use crate::product::runs::loops::thinned_lasso;
use crate::product::runs::pace::Pace;
use crate::product::runs::thinning::thinned;
use crate::product::runs::{acceptance, replay, shortcut};
use crate::product::search::Conclusion;
use crate::product::search::product::Evidence;

impl Searcher<'_, '_> {
    /// The path of the unreduced model for what a job has `found`, on the graph of its attempt. `None`
    /// if it cannot be lifted.
    pub(super) fn path_of(&mut self, job: &Job, found: Conclusion) -> Result<Option<Path>, Stop> {
        let (level, purpose) = (job.attempt.level(), job.task.purpose());
        let path = match (found, &*job.goal, &mut self.graphs[level as usize]) {
            (Conclusion::Path(path), ..) => Some(path),
            (Conclusion::Evidence(evidence), Goal::Run(query), Some(graph)) => {
                let tuning = &self.strategy.tuning;
                lasso::shortest(graph, query, &evidence, purpose, tuning, self.budget)?
            }
            _ => None,
        };
        Ok(self.bindings.unfolded(level, path.ok_or_else(unrepeatable)?)?)
    }

    /// Whether a path of the unreduced model answers `query`.
    pub(super) fn confirms(&self, query: &Query, path: &Path) -> Result<bool> {
        let probes = self.bindings.probes.all().len();
        acceptance::answers(self.bindings.model(Reduction::Data)?, probes, query, path)
    }

    /// Shortens a path to `goal` that was found at `level`.
    pub(super) fn shortened(&mut self, level: Reduction, goal: &Goal, path: Path) -> Result<Path> {
        let (data, budget) = (self.bindings.level(Reduction::Data), self.budget);
        let model = self.bindings.model(data)?;
        let work = Pace::along(model, &path)?.states(self.strategy.tuning.shortening_work);
        let mut path = self.thinned(data, goal, path, work)?;
        if let Goal::Flaw(flaw) = goal {
            return shortcut::shortened(model, *flaw, &path, work, budget);
        }
        // Partial-order reduction lets processes run ahead that have no part in the violation, and
        // lifting goes round a loop several times.
        let searched = self.bindings.model(level)?;
        if searched.merges_steps()
            || searched.symmetry().is_used()
            || self.strategy.storage != Storage::Exact
        {
            path = self.or_near_the_start(data, goal, path, work)?;
        }
        // A loop is shown until the variables that no check reads repeat too. One that leaves them
        // alone may then be shorter.
        match replay::closed(self.bindings.model(Reduction::None)?, &path)? {
            Some(closed) if closed.loop_len() > path.loop_len() => {
                self.or_near_the_start(Reduction::None, goal, closed, work)
            }
            _ => Ok(path),
        }
    }

    /// `work` is in states of the model at `level`, which must merge no steps.
    fn thinned(&self, level: Reduction, goal: &Goal, path: Path, work: usize) -> Result<Path> {
        let (model, probes) = (self.bindings.model(level)?, self.bindings.probes.all().len());
        match (goal, path.end) {
            (Goal::Run(query), End::Loops { .. }) => {
                thinned_lasso(model, probes, query, path, work)
            }
            _ => thinned(model, probes, goal.target(), path, work),
        }
    }

    /// The shorter of `path` and a run among the first states of the graph at `level`.
    fn or_near_the_start(
        &mut self,
        level: Reduction,
        goal: &Goal,
        path: Path,
        work: usize,
    ) -> Result<Path> {
        let (Self { strategy, budget, .. }, Goal::Run(query)) = (&*self, goal) else {
            return Ok(path);
        };
        let (tuning, budget, evidence) = (strategy.tuning, *budget, Evidence::default());
        let near = self.graph(level, goal.needs(), Idle::Kept).and_then(|graph| {
            lasso::shortest(graph, query, &evidence, Purpose::Showing, &tuning, budget)
        });
        match near {
            Ok(Some(near)) => {
                Ok(std::cmp::min_by_key(self.thinned(level, goal, near, work)?, path, Path::weight))
            }
            Err(Stop::Error(error)) => Err(error),
            _ => Ok(path),
        }
    }
}
