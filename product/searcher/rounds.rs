//! Answering many tasks on one graph while it grows.
//!
//! The graph grows fourfold in each round, breadth first and on all threads. Between rounds a small
//! share of that work goes into looking for answers: by an exhaustive search near the start, and by
//! depth-first searches that go far from it. So a violation is found early whether it is shallow or
//! deep, even if the model is infinite, and a property that holds costs little more than one search
//! of the finished graph.

use super::task::Job;
use crate::base::{Limit, Result};
use crate::product::budget::{Budget, Stop};
use crate::product::doubt::Doubt;
use crate::product::model::BoundModel;
use crate::product::options::{Order, Strategy};
use crate::product::search::product::StepOrder;
use crate::product::search::{self, Conclusion, ExploredSearch};
use crate::product::space::graph::Graph;
use crate::product::{hunt, threads};

/// Each round expands this many times the states of the last.
const GROWTH: usize = 4;
/// A step costs at least as much as one on a state of this many words.
const LEAST_STATE_WORDS: usize = 2;

/// The rounds on one graph.
pub(super) struct Rounds<'r, 'm> {
    pub graph: &'r mut Graph<'m>,
    pub model: &'r dyn BoundModel,
    pub strategy: Strategy,
    pub budget: &'r Budget,
}

impl Rounds<'_, '_> {
    /// Concludes the jobs. Only one that is worth few states can stay open. After a limit, what has
    /// been explored is still searched for violations.
    pub(super) fn settle(mut self, jobs: &mut [Job]) -> Result<()> {
        let limit = match self.run(jobs) {
            Ok(()) => return Ok(()),
            Err(Stop::Limit(limit)) => limit,
            Err(Stop::Error(error)) => return Err(error),
        };
        self.note_flaws(jobs)?;
        if let Err(Stop::Error(error)) = self.search_explored(jobs, usize::MAX) {
            return Err(error);
        }
        for job in jobs.iter_mut().filter(|job| job.conclusion.is_none()) {
            self.record(job, Some(Conclusion::Unknown(Doubt::Limit(limit))));
        }
        Ok(())
    }

    /// Does rounds until the graph is complete, or no open job is worth another.
    fn run(&mut self, jobs: &mut [Job]) -> Result<(), Stop> {
        if self.strategy.order == Order::Dfs {
            self.search_on_the_fly(jobs, usize::MAX, &StepOrder::Forward)?;
        }
        let mut size = self.strategy.tuning.first_round;
        loop {
            self.note_flaws(jobs)?;
            let mut open = jobs.iter().filter(|job| job.conclusion.is_none());
            let Some(job) = open.find(|job| job.task.most_states() >= size) else { return Ok(()) };
            self.budget.announce(&job.task.name);
            if self.graph.is_complete() {
                return self.finish(jobs);
            }
            if self.graph.expanded() < size {
                self.graph.grow(size)?;
                continue;
            }
            self.search_between_rounds(jobs, size)?;
            size = size.saturating_mul(GROWTH);
        }
    }

    /// Looks for early answers, once `size` states have been expanded.
    fn search_between_rounds(&mut self, jobs: &mut [Job], size: usize) -> Result<(), Stop> {
        let Strategy { order, seed, tuning, .. } = self.strategy;
        let (share, seed) = (size / tuning.between_rounds_share, seed.wrapping_add(size as u64));
        self.search_explored(jobs, share.max(tuning.first_round))?;
        // Without cached edges, only a search on the fly can see anything.
        if order == Order::Mixed || !self.graph.links().caches_records {
            // A fixed order closes a cycle soonest, but neglects only the processes that it lists
            // last, so both directions are tried. A random one reaches the states that need
            // several processes to take turns.
            let orders = [StepOrder::Forward, StepOrder::Backward, StepOrder::rotated(seed)];
            let queries = jobs.iter().filter_map(Job::open_query).count().max(1);
            let visits = (share / queries / orders.len()).max(tuning.first_round / 2);
            for order in &orders {
                self.search_on_the_fly(jobs, visits, order)?;
            }
        }
        if order == Order::Mixed {
            self.dive_for_flaws(jobs, share.max(tuning.first_round), seed)?;
        }
        Ok(())
    }

    /// Searches the complete graph. If that runs out of memory, it gives up the cached edges and
    /// searches again, computing them anew.
    fn finish(&mut self, jobs: &mut [Job]) -> Result<(), Stop> {
        match self.search_explored(jobs, usize::MAX) {
            Err(Stop::Limit(Limit::Memory)) => self.graph.drop_records()?,
            result => result?,
        }
        self.search_on_the_fly(jobs, usize::MAX, &StepOrder::Forward)
    }

    fn record(&self, job: &mut Job, conclusion: Option<Conclusion>) {
        (job.conclusion, job.states) = (conclusion, self.graph.states());
    }

    /// Concludes the jobs about flaws that the graph already settles.
    fn note_flaws(&mut self, jobs: &mut [Job]) -> Result<()> {
        for job in jobs {
            let Some(flaw) = job.open_flaw() else { continue };
            let conclusion = search::for_flaw(self.graph, flaw)?;
            self.record(job, conclusion);
        }
        Ok(())
    }

    /// If a dive finds a flaw, the graph grows a little more, in case the flaw is also near.
    fn dive_for_flaws(&mut self, jobs: &mut [Job], visits: usize, seed: u64) -> Result<(), Stop> {
        let flaws: Vec<_> = jobs.iter().filter_map(Job::open_flaw).collect();
        let found = hunt::dive_for_flaws(self.graph.stepper(), &flaws, visits, seed, self.budget)?;
        let Some((path, flaw)) = found else { return Ok(()) };
        let cost = self.model.step_cost() * self.graph.width().max(LEAST_STATE_WORDS);
        let goal = self.graph.expanded() + self.strategy.tuning.nearer_flaw_words / cost;
        while self.graph.annotations().flaw_site(flaw).is_none()
            && !self.graph.is_complete()
            && self.graph.expanded() < goal
        {
            match self.graph.grow(goal) {
                Err(Stop::Limit(_)) => break,
                result => result?,
            }
        }
        let nearer = self.graph.path_to(flaw)?;
        let path =
            nearer.filter(|nearer| nearer.choices.len() < path.choices.len()).unwrap_or(path);
        for job in jobs.iter_mut().filter(|job| job.open_flaw() == Some(flaw)) {
            self.record(job, Some(Conclusion::Path(path.clone())));
        }
        Ok(())
    }

    /// Searches depth first for each open query in turn, expanding states as they are met.
    fn search_on_the_fly(
        &mut self,
        jobs: &mut [Job],
        visits: usize,
        order: &StepOrder,
    ) -> Result<(), Stop> {
        for job in jobs {
            while let Some(query) = job.open_query() {
                self.budget.announce(&job.task.name);
                let processes = self.graph.annotations().processes;
                let (visits, cycles) = (visits.min(job.task.most_states()), self.strategy.cycles);
                let attempt = search::on_the_fly(
                    self.graph,
                    query,
                    visits,
                    order.clone(),
                    cycles,
                    self.budget,
                )?;
                self.record(job, attempt);
                // If a new process has turned up, fairness needs a mark for it: search again.
                if self.graph.annotations().processes == processes {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Searches the expanded states below `horizon` for all open queries, side by side.
    fn search_explored(&self, jobs: &mut [Job], horizon: usize) -> Result<(), Stop> {
        let graph = self.graph.explored();
        let mut open = Vec::new();
        for job in jobs {
            let Some(query) = job.open_query() else { continue };
            let search = ExploredSearch::new(graph, query);
            if let Some(conclusion) = search.conclusion_at_once() {
                self.record(job, Some(conclusion));
            } else if graph.links.caches_records {
                open.push((job, search, Ok(None)));
            }
        }
        let Self { budget, strategy: Strategy { cycles, threads, tuning, .. }, .. } = *self;
        let threads =
            if graph.bound.min(horizon) < tuning.parallel_search_states { 1 } else { threads };
        let threads_each = if open.len() == 1 { threads } else { 1 };
        threads::share(threads, &mut open, |(job, search, attempt)| {
            budget.announce(&job.task.name);
            *attempt = search.run(horizon, threads_each, cycles, budget);
        });
        let mut first_stop = Ok(());
        for (job, _, attempt) in open {
            match attempt {
                Ok(conclusion) => self.record(job, conclusion),
                Err(stop) => first_stop = first_stop.and(Err(stop)),
            }
        }
        first_stop
    }
}
