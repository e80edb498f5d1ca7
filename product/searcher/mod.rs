//! Answering tasks about a model. This module decides which search runs when, on which graph, and
//! has what is found shortened. The searches themselves are in [`search`](super::search) and
//! [`hunt`].

mod count;
mod rounds;
mod task;
#[cfg(test)]
mod tests;

pub(crate) use self::count::count_states;
use self::rounds::Rounds;
pub(crate) use self::task::{Answer, Detail, Goal, Solution, Task};
use self::task::{Job, OPTIONAL_STATES};
use super::bindings::Bindings;
use super::budget::{Budget, Stop};
use super::hunt::{self, Bitstate};
use super::model::path::{Path, unrepeatable};
use super::model::probes::ProbeId;
use super::model::{BoundModel, Observability, Reduction, Statement};
use super::options::{Storage, Strategy};
use super::query::Query;
use super::runs::thinning::thinned;
use super::runs::{lasso, shortcut};
use super::search::Conclusion;
use super::search::product::Evidence;
use super::space::graph::{Graph, Keep};
use super::threads;
use crate::base::{Diagnostic, Limit, Result};

/// Before a graph grows, the others are dropped if more than one part in this many of the memory
/// is in use.
const IDLE_GRAPHS_SHARE: usize = 4;

/// Answers tasks about one model, keeping what it explores for the next.
pub(crate) struct Searcher<'m, 's> {
    bindings: &'m Bindings<'s>,
    strategy: Strategy,
    budget: &'m Budget,
    /// One for each level of [`Reduction`].
    graphs: [Option<Graph<'m>>; Reduction::LEVELS],
    /// A level whose graph has been explored to its end.
    exhausted: Option<Reduction>,
}

impl<'m, 's> Searcher<'m, 's> {
    pub(crate) fn new(bindings: &'m Bindings<'s>, strategy: Strategy, budget: &'m Budget) -> Self {
        Self { bindings, strategy, budget, graphs: Default::default(), exhausted: None }
    }

    /// A solution for each task, in order.
    pub(crate) fn solve(&mut self, tasks: &[Task]) -> Result<Vec<Solution>> {
        let levels: Vec<_> = tasks.iter().map(|task| self.level_for(&task.goal)).collect();
        let mut solutions = Vec::new();
        for level in [Reduction::Steps, Reduction::Data, Reduction::None] {
            let here = (0..tasks.len()).filter(|&at| levels[at] == level);
            let group: Vec<_> = here.clone().map(|at| &tasks[at]).collect();
            if !group.is_empty() {
                solutions.extend(here.zip(self.solve_at(level, &group)?));
            }
        }
        solutions.sort_by_key(|(at, _)| *at);
        Ok(solutions.into_iter().map(|(_, solution)| solution).collect())
    }

    /// For each of `probes`, a diagnostic if no reachable state can show what it refers to, such as
    /// a process that never starts. Explores only until all have been shown.
    pub(crate) fn unobservable(
        &mut self,
        probes: &[ProbeId],
    ) -> Result<Vec<Result<Option<Diagnostic>, Limit>>> {
        // Prefers a complete graph on which the probes have been evaluated.
        let probed = |level: &Reduction| {
            self.graphs[*level as usize]
                .as_ref()
                .filter(|graph| graph.links().keep >= Keep::Edges)
        };
        let levels = [Reduction::None, Reduction::Data, Reduction::Steps].into_iter();
        let best = levels.max_by_key(|level| probed(level).map(Graph::is_complete));
        let level = self.bindings.level(best.unwrap_or(Reduction::Steps));
        let model = self.bindings.model(level)?;
        let is_shown =
            |probe: &ProbeId| matches!(model.observability(probe.0), Observability::Observable);
        let mut explore = || {
            if probes.iter().all(is_shown) || self.strategy.storage == Storage::Bitstate {
                return Ok(());
            }
            let graph = self.take_graph(level, Keep::Edges)?;
            let graph = self.graphs[level as usize].insert(graph);
            loop {
                graph.renew_steppers();
                if graph.is_complete() || probes.iter().all(is_shown) {
                    return Ok(());
                }
                // Doubling keeps the number of looks at the model small.
                graph.grow(2 * graph.expanded() + OPTIONAL_STATES)?;
            }
        };
        let limit = match explore() {
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Limit(limit)) => Some(limit),
            Ok(()) => (self.strategy.storage == Storage::Bitstate).then_some(Limit::States),
        };
        let answer = |probe: &ProbeId| match (model.observability(probe.0), limit) {
            (Observability::Observable, _) | (Observability::Open, None) => Ok(None),
            (Observability::Unobservable(why), None) => Ok(Some(why)),
            (_, Some(limit)) => Err(limit),
        };
        Ok(probes.iter().map(answer).collect())
    }

    /// The statements that no run executes, if some search has seen every state.
    pub(crate) fn unreached(self) -> Result<Vec<Statement>> {
        drop(self.graphs);
        let model = self.exhausted.map(|level| self.bindings.model(level)).transpose()?;
        Ok(model.map(|model| model.unreached()).unwrap_or_default())
    }

    /// The level of reduction at which to look for `goal`: the strongest that it allows, unless a
    /// less reduced graph is already complete.
    fn level_for(&self, goal: &Goal) -> Reduction {
        let allowed = self.bindings.level(goal.allows());
        let serves = |&level: &Reduction| {
            let graph = self.graphs[level as usize].as_ref();
            graph.is_some_and(|graph| {
                graph.is_complete() && graph.links().keep >= goal.needs()
            })
        };
        [allowed, allowed.min(Reduction::Data)].into_iter().find(serves).unwrap_or(allowed)
    }

    /// Solves tasks that share a level, on one graph.
    fn solve_at(&mut self, level: Reduction, tasks: &[&Task]) -> Result<Vec<Solution>> {
        let model = self.bindings.model(level)?;
        let Self { strategy, budget, .. } = *self;
        let mut jobs: Vec<_> = tasks.iter().map(|task| Job::new(task)).collect();
        let mut graph = None;
        if strategy.storage == Storage::Bitstate {
            self.settle_by_bitstate(model, &mut jobs)?;
        } else {
            let keep = tasks.iter().map(|task| task.goal.needs()).max().unwrap_or(Keep::Paths);
            let graph = match self.take_graph(level, keep) {
                Ok(taken) => graph.insert(taken),
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Limit(limit)) => {
                    return Ok(tasks.iter().map(|_| Solution::cut_short(limit, 0)).collect());
                }
            };
            Rounds { graph, model, strategy, budget }.settle(&mut jobs)?;
            self.exhausted = self.exhausted.or(graph.is_complete().then_some(level));
        }
        let conclude = |job: Job| match self.answer(level, graph.as_mut(), job.task, job.conclusion)
        {
            Ok(answer) => Ok(Solution { answer, states: job.states }),
            Err(Stop::Limit(limit)) => Ok(Solution::cut_short(limit, job.states)),
            Err(Stop::Error(error)) => Err(error),
        };
        let solutions = jobs.into_iter().map(conclude).collect();
        self.graphs[level as usize] = graph;
        solutions
    }

    /// Gives each job a bitstate search of its own, side by side.
    fn settle_by_bitstate(&self, model: &dyn BoundModel, jobs: &mut [Job]) -> Result<()> {
        let (probes, budget) = (self.bindings.probes.all().len(), self.budget);
        let (at_once, seed) = (self.strategy.threads.min(jobs.len()), self.strategy.seed);
        let bitstate = Bitstate { model, probes, seed, at_once, budget };
        let mut searches: Vec<_> = jobs.iter_mut().map(|job| (job, Ok(()))).collect();
        threads::share(at_once, &mut searches, |(job, error)| {
            budget.announce(&job.task.name);
            let report = bitstate.search(job.task.goal.target(), job.task.most_states());
            *error = report.map(|hunt::BitstateReport { found, states, .. }| {
                job.conclusion = Some(found.map_or_else(Conclusion::Unknown, Conclusion::Path));
                job.states = states;
            });
        });
        searches.into_iter().try_for_each(|(_, error)| error)
    }

    /// The graph at `level` if it keeps enough, or else a new one. The caller puts it back.
    fn take_graph(&mut self, level: Reduction, keep: Keep) -> Result<Graph<'m>, Stop> {
        let known =
            self.graphs[level as usize].take().filter(|graph| graph.links().keep >= keep);
        if !known.as_ref().is_some_and(Graph::is_complete)
            && self.budget.memory() > self.budget.max_memory / IDLE_GRAPHS_SHARE
        {
            self.graphs = Default::default();
        }
        let probes = self.bindings.probes.all().len();
        match known {
            Some(graph) => Ok(graph),
            None => {
                Graph::new(self.bindings.model(level)?, probes, keep, self.strategy, self.budget)
            }
        }
    }

    /// Turns a conclusion into an answer, with a short path if the task wants one. A job without a
    /// conclusion has used up the states that it was worth.
    fn answer(
        &mut self,
        level: Reduction,
        graph: Option<&mut Graph>,
        task: &Task,
        conclusion: Option<Conclusion>,
    ) -> Result<Answer, Stop> {
        self.budget.announce(&task.name);
        let path = match (conclusion.ok_or(Limit::States)?, &task.goal, graph) {
            (Conclusion::Absent(proof), ..) => return Ok(Answer::Absent(proof)),
            (Conclusion::Unknown(doubt), ..) => return Ok(Answer::Unknown(doubt)),
            _ if !task.wants_path() => return Ok(Answer::Found(None)),
            (Conclusion::Path(path), ..) => path,
            (Conclusion::Evidence(evidence), Goal::Run(query), Some(graph)) => {
                lasso::shortest(graph, query, &evidence, &self.strategy.tuning, self.budget)?
                    .ok_or_else(unrepeatable)?
            }
            (Conclusion::Evidence(_), ..) => return Err(unrepeatable().into()),
        };
        let path = self.bindings.unfolded(level, path)?;
        Ok(Answer::Found(Some(self.shortened(level, &task.goal, path)?)))
    }

    /// Shortens `path`, which was found at `level` and has been unfolded to the unreduced model.
    fn shortened(&mut self, level: Reduction, goal: &Goal, path: Path) -> Result<Path> {
        let (model, probes) =
            (self.bindings.model(Reduction::Data)?, self.bindings.probes.all().len());
        let path = thinned(model, probes, goal.target(), path)?;
        let query = match goal {
            Goal::Run(query) => query,
            Goal::Flaw(flaw) => {
                return shortcut::shortened(
                    model,
                    *flaw,
                    &path,
                    &self.strategy.tuning,
                    self.budget,
                );
            }
        };
        if level < Reduction::Steps && self.strategy.storage == Storage::Exact {
            return Ok(path);
        }
        match self.run_near_the_start(goal, query) {
            Ok(Some(near)) if near.choices.len() <= path.choices.len() => Ok(near),
            Err(Stop::Error(error)) => Err(error),
            _ => Ok(path),
        }
    }

    /// A run among the first states of the graph whose steps are not reordered. It often reads
    /// better, since partial-order reduction lets processes run ahead that have no part in the
    /// violation.
    fn run_near_the_start(&mut self, goal: &Goal, query: &Query) -> Result<Option<Path>, Stop> {
        let level = self.bindings.level(Reduction::Data);
        let mut graph = self.take_graph(level, goal.needs())?;
        let (evidence, tuning) = (Evidence::default(), &self.strategy.tuning);
        let path = lasso::shortest(&mut graph, query, &evidence, tuning, self.budget);
        self.graphs[level as usize] = Some(graph);
        path
    }
}
