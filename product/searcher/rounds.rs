//! Answering many tasks on one graph while it grows.
//!
//! The graph doubles in each round, breadth first and on all threads. After that, a share of the
//! work goes into looking for answers: by an exhaustive search near the start, and by depth-first
//! searches that go far from it. So a violation is found early whether it is shallow or deep, even if
//! the model is infinite, and a property that holds costs little more than one search of the
//! finished graph.

use super::job::Job;
use crate::base::{Limit, Result};
use crate::product::budget::{Budget, Stop};
use crate::product::doubt::Doubt;
use crate::product::hunt::Dives;
use crate::product::model::BoundModel;
use crate::product::options::{Order, Strategy};
use crate::product::runs::pace::Pace;
use crate::product::search::product::StepOrder;
use crate::product::search::{self, Conclusion, ExploredSearch};
use crate::product::space::graph::{Flaw, Graph};
use crate::product::threads;

/// Each round expands this many times the states of the last.
const GROWTH: usize = 2;
/// Depth-first searches visit one state for this many that the graph expands. A visit costs two or
/// three expansions. They get more while the frontier swells, since the end is then far off.
const SHARE_WHILE_SWELLING: usize = 2;
const SHARE_OTHERWISE: usize = 8;

/// What one graph's rounds carry over from each to the next.
#[derive(Default)]
pub(super) struct Carried<'m> {
    dives: Option<Dives<'m>>,
    /// The states that waited after the last round.
    waiting: usize,
}

/// One round on one graph.
pub(super) struct Round<'r, 'm> {
    pub graph: &'r mut Graph<'m>,
    pub model: &'m dyn BoundModel,
    pub carried: &'r mut Carried<'m>,
    pub strategy: Strategy,
    pub budget: &'m Budget,
    /// How many states the graph is to have expanded.
    pub size: usize,
}

impl Round<'_, '_> {
    /// Takes the jobs to their next round, or returns sooner with some concluded. A limit concludes
    /// all, once what has been explored has been searched for violations, and is returned.
    pub(super) fn run(mut self, jobs: &mut [Job]) -> Result<Option<Limit>> {
        let limit = match self.work(jobs) {
            Ok(()) => return Ok(None),
            // The dives' memory may be what the graph lacks.
            Err(Stop::Limit(Limit::Memory))
                if self.carried.dives.as_mut().is_some_and(Dives::end) =>
            {
                return Ok(None);
            }
            Err(Stop::Limit(limit)) => limit,
            Err(Stop::Error(error)) => return Err(error),
        };
        self.note_flaws(jobs)?;
        if let Err(Stop::Error(error)) = self.search_explored(jobs, |_| Some(usize::MAX)) {
            return Err(error);
        }
        for job in jobs.iter_mut().filter(|job| job.conclusion.is_none()) {
            self.record(job, Some(Conclusion::Unknown(Doubt::Limit(limit))));
        }
        Ok(Some(limit))
    }

    fn work(&mut self, jobs: &mut [Job]) -> Result<(), Stop> {
        let Self { size, strategy: Strategy { order, tuning, .. }, .. } = *self;
        let is_news = |jobs: &[Job]| jobs.iter().any(|job| job.conclusion.is_some());
        jobs.iter().take(1).for_each(|job| self.budget.announce(&job.task.name));
        if order == Order::Dfs {
            // Each search starts anew in each round, until they are long enough to go on alone.
            let visits = if size < tuning.long_round { size } else { usize::MAX };
            self.search_on_the_fly(jobs, visits, &StepOrder::Forward)?;
        }
        if order != Order::Dfs || jobs.iter().any(|job| job.open_flaw().is_some()) {
            self.note_flaws(jobs)?;
            while !is_news(jobs) && !self.graph.is_complete() && self.graph.expanded() < size {
                self.graph.grow(size)?;
                self.note_flaws(jobs)?;
            }
        }
        if is_news(jobs) {
            return Ok(());
        }
        if self.graph.is_complete() {
            return self.finish(jobs);
        }
        if order != Order::Dfs {
            match self.look_for_early_answers(jobs) {
                // If it is the graph that has no room, the next round finds that out.
                Err(Stop::Limit(Limit::Memory)) => {}
                result => result?,
            }
        }
        jobs.iter_mut().for_each(|job| job.round = size.saturating_mul(GROWTH));
        Ok(())
    }

    fn look_for_early_answers(&mut self, jobs: &mut [Job]) -> Result<(), Stop> {
        let Self { size, strategy: Strategy { order, seed, tuning, threads, .. }, .. } = *self;
        let (seed, is_first) = (seed.wrapping_add(size as u64), size <= tuning.first_round);
        let before = std::mem::replace(&mut self.carried.waiting, self.graph.waiting());
        let is_swelling = 2 * self.graph.waiting() >= 3 * before;
        let share = if is_swelling { SHARE_WHILE_SWELLING } else { SHARE_OTHERWISE };
        // What so many threads could do in the same time.
        let visits = |at_once| {
            let divisor = share * threads.div_ceil(at_once);
            (size / divisor).max(size.min(tuning.even_round))
        };
        self.search_near_the_start(jobs)?;
        // Without cached edges, only a search on the fly can see anything.
        if order == Order::Mixed || !self.graph.links().caches_records {
            // A fixed order closes a cycle soonest, but neglects only the processes that it lists
            // last, so both directions are tried. A random one reaches the states that need
            // several processes to take turns.
            let orders = [StepOrder::Forward, StepOrder::Backward, StepOrder::rotated(seed)];
            let queries = jobs.iter().filter_map(Job::open_query).count().max(1);
            let (each, least) = (visits(1) / queries / orders.len(), tuning.first_round / 2);
            for order in orders.iter().filter(|_| is_first || each > least) {
                self.search_on_the_fly(jobs, each.max(least), order)?;
            }
        }
        if order == Order::Mixed {
            // These go on from the last round, so they are owed only for the new states.
            self.dive_for_flaws(jobs, (visits(Dives::COUNT) / GROWTH / Dives::COUNT).max(1), seed)?;
        }
        Ok(())
    }

    /// Searches a share of the expanded states for each query that could have a run among them. When
    /// that first becomes possible, as when an invariant is first broken, it searches them all.
    fn search_near_the_start(&self, jobs: &mut [Job]) -> Result<(), Stop> {
        let (graph, tuning) = (self.graph.explored(), self.strategy.tuning);
        let queries = jobs.iter().filter(|job| job.had_letters).count().max(1);
        let share = graph.bound / (tuning.near_share * queries.isqrt());
        self.search_explored(jobs, |job| {
            if job.had_letters {
                return Some(share).filter(|&share| share > tuning.first_round);
            }
            job.had_letters = search::could_find_run(graph.annotations, job.open_query()?);
            // The first round may also show that the observer needs no more states.
            (job.had_letters || self.size == tuning.first_round).then_some(usize::MAX)
        })
    }

    /// Searches the complete graph. If that runs out of memory, it gives up the cached edges and
    /// searches again, computing them anew.
    fn finish(&mut self, jobs: &mut [Job]) -> Result<(), Stop> {
        self.carried.dives = None;
        match self.search_explored(jobs, |_| Some(usize::MAX)) {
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

    fn dive_for_flaws(&mut self, jobs: &mut [Job], visits: usize, seed: u64) -> Result<(), Stop> {
        let flaws: Vec<_> = jobs.iter().filter_map(Job::open_flaw).collect();
        if flaws.is_empty() {
            return Ok(());
        }
        let Self { model, budget, size, strategy: Strategy { threads, tuning, .. }, .. } = *self;
        let dives = self.carried.dives.get_or_insert_with(|| Dives::new(model, budget));
        let threads = if size > tuning.first_round { threads } else { 1 };
        let Some((path, flaw)) = dives.advance(&flaws, visits, seed, threads)? else {
            return Ok(());
        };
        // A dive's path is long. A shorter one is worth a fixed amount of work, or about as much as
        // the dives have taken.
        let pace = Pace::along(model, &path)?;
        let more = pace.states(tuning.shortening_work).max(Dives::COUNT * visits);
        let path = dives.shorten(path, flaw, more, seed)?;
        self.grow_towards(flaw, pace.states(tuning.nearer_flaw_work))?;
        let nearer = self.graph.path_to(flaw)?;
        let path =
            nearer.filter(|nearer| nearer.choices.len() < path.choices.len()).unwrap_or(path);
        for job in jobs.iter_mut().filter(|job| job.open_flaw() == Some(flaw)) {
            self.record(job, Some(Conclusion::Path(path.clone())));
        }
        Ok(())
    }

    /// Expands up to `more` states, until the graph has `flaw`.
    fn grow_towards(&mut self, flaw: Flaw, more: usize) -> Result<(), Stop> {
        let goal = self.graph.expanded() + more;
        while self.graph.annotations().flaw_site(flaw).is_none()
            && !self.graph.is_complete()
            && self.graph.expanded() < goal
        {
            match self.graph.grow(goal) {
                Err(Stop::Limit(_)) => break,
                result => result?,
            }
        }
        Ok(())
    }

    /// Searches depth first for each open query in turn, expanding states as they are met. If
    /// `visits` sets no bound, it returns with the first conclusion.
    fn search_on_the_fly(
        &mut self,
        jobs: &mut [Job],
        visits: usize,
        order: &StepOrder,
    ) -> Result<(), Stop> {
        let Self { budget, strategy: Strategy { cycles, .. }, .. } = *self;
        for job in jobs {
            while let Some(query) = job.open_query() {
                budget.announce(&job.task.name);
                let met = self.graph.annotations().participants.count();
                let most = visits.min(job.task.most_states());
                let attempt =
                    search::on_the_fly(self.graph, query, most, order.clone(), cycles, budget)?;
                self.record(job, attempt);
                if visits == usize::MAX && job.conclusion.is_some() {
                    return Ok(());
                }
                // If a new participant has turned up, fairness needs a mark for it: search again.
                if self.graph.annotations().participants.count() == met {
                    if visits == usize::MAX {
                        self.record(job, Some(Conclusion::Unknown(Doubt::Limit(Limit::States))));
                    }
                    break;
                }
            }
        }
        Ok(())
    }

    /// Searches for the open queries side by side, each in the expanded states below its `horizon`.
    fn search_explored(
        &self,
        jobs: &mut [Job],
        horizon: impl Fn(&mut Job) -> Option<usize>,
    ) -> Result<(), Stop> {
        let graph = self.graph.explored();
        let mut open = Vec::new();
        for job in jobs {
            let Some((horizon, query)) = horizon(job).zip(job.open_query()) else { continue };
            let search = ExploredSearch::new(graph, query);
            if let Some(conclusion) = search.conclusion_at_once() {
                self.record(job, Some(conclusion));
            } else if graph.links.caches_records {
                open.push((job, search, horizon.min(graph.bound), Ok(None)));
            }
        }
        let Self { budget, strategy: Strategy { cycles, threads, tuning, .. }, .. } = *self;
        let threads =
            if open.iter().all(|it| it.2 < tuning.parallel_search_states) { 1 } else { threads };
        let threads_each = if open.len() == 1 { threads } else { 1 };
        threads::share(threads, &mut open, |(job, search, horizon, attempt)| {
            budget.announce(&job.task.name);
            *attempt = search.run(*horizon, threads_each, cycles, budget);
        });
        let mut first_stop = Ok(());
        for (job, _, _, attempt) in open {
            match attempt {
                Ok(conclusion) => self.record(job, conclusion),
                Err(stop) => first_stop = first_stop.and(Err(stop)),
            }
        }
        first_stop
    }
}
