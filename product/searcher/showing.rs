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
use crate::product::runs::{acceptance, shortcut};
use crate::product::search::Conclusion;
use crate::product::search::product::Evidence;

impl Searcher<'_, '_> {
    /// The path of the unreduced model for what a job has `found`, on the graph of its attempt.
    pub(super) fn path_of(&mut self, job: &Job, found: Conclusion) -> Result<Path, Stop> {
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
        let (model, probes) =
            (self.bindings.model(Reduction::Data)?, self.bindings.probes.all().len());
        let work = Pace::along(model, &path)?.states(self.strategy.tuning.shortening_work);
        let thin = |path: Path| match (goal, path.end) {
            (Goal::Run(query), End::Loops { .. }) => {
                thinned_lasso(model, probes, query, path, work)
            }
            _ => thinned(model, probes, goal.target(), path, work),
        };
        let path = thin(path)?;
        let query = match goal {
            Goal::Run(query) => query,
            Goal::Flaw(flaw) => return shortcut::shortened(model, *flaw, &path, work, self.budget),
        };
        if !self.bindings.model(level)?.merges_steps() && self.strategy.storage == Storage::Exact {
            return Ok(path);
        }
        match self.run_near_the_start(goal, query) {
            Ok(Some(near)) => Ok(std::cmp::min_by_key(thin(near)?, path, Path::weight)),
            Err(Stop::Error(error)) => Err(error),
            _ => Ok(path),
        }
    }

    /// A run among the first states of the graph whose steps are not reordered. It often reads
    /// better, since partial-order reduction lets processes run ahead that have no part in the
    /// violation.
    fn run_near_the_start(&mut self, goal: &Goal, query: &Query) -> Result<Option<Path>, Stop> {
        let Self { strategy, budget, .. } = *self;
        let graph = self.graph(self.bindings.level(Reduction::Data), goal.needs(), Idle::Kept)?;
        let evidence = Evidence::default();
        lasso::shortest(graph, query, &evidence, Purpose::Showing, &strategy.tuning, budget)
    }
}
