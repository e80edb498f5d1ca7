//! Answering tasks about a model. This module decides which search runs when, on which graph, and
//! has what is found shortened. The searches themselves are in [`search`](super::search) and
//! [`hunt`].

mod count;
mod growth;
mod job;
mod known;
mod rounds;
mod showing;
mod task;
#[cfg(test)]
mod tests;

pub(crate) use self::count::count_states;
use self::job::{Attempt, Job, Outcome};
pub(crate) use self::known::KnownRuns;
use self::rounds::{Carried, Round};
use self::task::OPTIONAL_STATES;
pub(crate) use self::task::{Answer, Detail, Goal, Solution, Task};
use super::bindings::Bindings;
use super::budget::{Budget, Stop};
use super::doubt::Doubt;
use super::hunt::{self, Bitstate};
use super::model::path::unrepeatable;
use super::model::probes::ProbeId;
use super::model::symmetry::Symmetry;
use super::model::{Observability, Reduction, Statement};
use super::options::{Fairness, Storage, Strategy};
use super::query::Query;
use super::runs::lasso::Purpose;
use super::search::Conclusion;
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
    /// Called before each stretch of work that may take long.
    before_long_work: &'m dyn Fn(),
    known: Option<&'m KnownRuns>,
    /// One for each level of [`Reduction`].
    graphs: [Option<Graph<'m>>; Reduction::LEVELS],
    /// A level whose graph has been explored to its end.
    exhausted: Option<Reduction>,
}

/// Tasks that were given together, and are not solved yet.
pub(crate) struct Agenda<'t, 'm> {
    jobs: Vec<Job<'t>>,
    /// One for each level.
    carried: [Carried<'m>; Reduction::LEVELS],
    /// Whether the known runs have been tried.
    has_begun: bool,
}

/// What becomes of the other graphs when one is about to grow and memory is short.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Idle {
    Dropped,
    Kept,
}

/// What a path that a search has found comes to on the model as written.
enum Review {
    Answers(Answer),
    IsRefuted,
    CannotBeLifted,
}

impl Agenda<'_, '_> {
    /// Gives up the tasks whose positions are not `wanted`.
    pub(crate) fn retain(&mut self, wanted: impl Fn(usize) -> bool) {
        self.jobs.retain(|job| wanted(job.position));
    }

    fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether each task that is left has been sought among this many states.
    pub(crate) fn is_past(&self, states: usize) -> bool {
        self.jobs.iter().all(|job| job.round > states)
    }
}

impl<'m, 's> Searcher<'m, 's> {
    pub(crate) fn new(bindings: &'m Bindings<'s>, strategy: Strategy, budget: &'m Budget) -> Self {
        let graphs = Default::default();
        Self {
            bindings,
            strategy,
            budget,
            before_long_work: &|| {},
            known: None,
            graphs,
            exhausted: None,
        }
    }

    pub(crate) fn before_long_work(self, before_long_work: &'m dyn Fn()) -> Self {
        Self { before_long_work, ..self }
    }

    pub(crate) fn trying_first(self, known: Option<&'m KnownRuns>) -> Self {
        Self { known, ..self }
    }

    /// A solution for each task, in order.
    pub(crate) fn solve(&mut self, tasks: &[Task]) -> Result<Vec<Solution>> {
        let (mut agenda, mut solutions) = (self.agenda(tasks)?, Vec::new());
        while !agenda.is_empty() {
            solutions.extend(self.advance(&mut agenda)?);
        }
        solutions.sort_by_key(|(at, _)| *at);
        Ok(solutions.into_iter().map(|(_, solution)| solution).collect())
    }

    pub(crate) fn agenda<'t>(&self, tasks: &'t [Task]) -> Result<Agenda<'t, 'm>> {
        let job = |(position, task): (_, &'t Task)| {
            let attempt = self.first_attempt(&task.goal)?;
            Ok(Job::new(task, position, attempt, self.strategy.tuning.first_round))
        };
        let jobs = tasks.iter().enumerate().map(job).collect::<Result<_>>()?;
        Ok(Agenda { jobs, carried: Default::default(), has_begun: false })
    }

    /// Whether all that is left of `agenda` has been searched for at length.
    pub(crate) fn has_only_long_work(&self, agenda: &Agenda) -> bool {
        agenda.jobs.iter().all(|job| job.round >= self.strategy.tuning.long_round)
    }

    /// Does one round, for the jobs that are furthest behind. Returns the solutions that it gives,
    /// each with the position of its task.
    pub(crate) fn advance(
        &mut self,
        agenda: &mut Agenda<'_, 'm>,
    ) -> Result<Vec<(usize, Solution)>> {
        if !std::mem::replace(&mut agenda.has_begun, true) {
            for (at, job) in agenda.jobs.iter().enumerate() {
                if job.task.detail == Detail::Remembered && self.has_known_run(&job.task.goal)? {
                    let (answer, level) = (Answer::Found(None), Reduction::Data);
                    let solution = Solution { answer, states: 0, notes: Vec::new(), level };
                    return Ok(vec![(agenda.jobs.remove(at).position, solution)]);
                }
            }
        }
        let tuning = self.strategy.tuning;
        let turn = |job: &Job| {
            (job.round.min(tuning.long_round), std::cmp::Reverse(job.attempt.level()), job.round)
        };
        let Some(next @ (_, std::cmp::Reverse(level), size)) = agenda.jobs.iter().map(turn).min()
        else {
            return Ok(Vec::new());
        };
        // The graph must serve the jobs that come to it later, too.
        let on_graph = agenda.jobs.iter().filter(|job| job.attempt.level() == level);
        let keep = on_graph.map(|job| job.goal.needs()).max().unwrap_or(Keep::Paths);
        let mut jobs: Vec<_> = agenda.jobs.extract_if(.., |job| turn(job) == next).collect();
        let states = self.graphs[level as usize].as_ref().map_or(0, Graph::states).max(size);
        if states.saturating_mul(self.bindings.model(level)?.step_cost()) > tuning.even_round {
            (self.before_long_work)();
        }
        let notes = match self.strategy.storage {
            Storage::Exact => {
                self.round(level, keep, &mut jobs, &mut agenda.carried[level as usize])?
            }
            Storage::Bitstate => self.bitstate_round(level, &mut jobs).map(|()| Vec::new())?,
        };
        let mut solutions = Vec::new();
        for mut job in jobs {
            let (position, states) = (job.position, job.states);
            let answer = match self.review(&mut job) {
                Ok(Some(answer)) => answer,
                Ok(None) => {
                    agenda.jobs.push(job);
                    continue;
                }
                Err(Stop::Limit(limit)) => Answer::Unknown(Doubt::Limit(limit)),
                Err(Stop::Error(error)) => return Err(error),
            };
            let is_cut_short = matches!(answer, Answer::Unknown(Doubt::Limit(_)));
            let notes = if is_cut_short { notes.clone() } else { Vec::new() };
            solutions.push((position, Solution { answer, states, notes, level }));
        }
        agenda.jobs.sort_by_key(|job| job.position);
        Ok(solutions)
    }

    /// For each of `probes`, a diagnostic if no reachable state can show what it refers to, such as
    /// a process that never starts. Explores only until all have been shown.
    pub(crate) fn unobservable(
        &mut self,
        probes: &[ProbeId],
    ) -> Result<Vec<Result<Option<Diagnostic>, Limit>>> {
        // Prefers a complete graph on which the probes have been evaluated.
        let probed = |level: &Reduction| {
            self.graphs[*level as usize].as_ref().filter(|graph| graph.links().keep >= Keep::Edges)
        };
        let best = Reduction::ALL.into_iter().max_by_key(|it| probed(it).map(Graph::is_complete));
        let level = self.bindings.level(best.unwrap_or(Reduction::Steps));
        let model = self.bindings.model(level)?;
        let is_shown =
            |probe: &ProbeId| matches!(model.observability(probe.0), Observability::Observable);
        let mut explore = || {
            if probes.iter().all(is_shown) || self.strategy.storage == Storage::Bitstate {
                return Ok(());
            }
            let before_long_work = self.before_long_work;
            let graph = self.graph(level, Keep::Edges, Idle::Dropped)?;
            loop {
                graph.renew_steppers();
                if graph.is_complete() || probes.iter().all(is_shown) {
                    return Ok(());
                }
                before_long_work();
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

    /// That of the graphs at this level.
    pub(crate) fn symmetry(&self, level: Reduction) -> Result<&'m Symmetry> {
        Ok(self.bindings.model(level)?.symmetry())
    }

    /// The statements that no run executes, if some search has seen every state.
    pub(crate) fn unreached(self) -> Result<Option<Vec<Statement>>> {
        drop(self.graphs);
        let model = self.exhausted.map(|level| self.bindings.model(level)).transpose()?;
        Ok(model.map(|model| model.unreached()))
    }

    /// The attempt with the most reduction, unless a less reduced graph is already complete.
    fn first_attempt(&self, goal: &Goal) -> Result<Attempt> {
        let (strongest, first) = (self.bindings.level(Reduction::Steps), Attempt::first(goal));
        let serves = |level: Reduction| {
            let graph = self.graphs[level as usize].as_ref();
            graph.is_some_and(|graph| graph.is_complete() && graph.links().keep >= goal.needs())
        };
        let is_fair = matches!(goal, Goal::Run(query) if query.fairness != Fairness::None);
        let unmerged = self.unmerged(goal)?;
        Ok(match first {
            _ if unmerged == Reduction::Data
                && self.bindings.model(strongest)?.symmetry().is_used() =>
            {
                Attempt::Exact(unmerged)
            }
            _ if !self.bindings.model(strongest)?.merges_steps() => Attempt::Exact(strongest),
            Attempt::Exact(level) if serves(level) => first,
            _ if serves(unmerged) => Attempt::Exact(unmerged),
            Attempt::Exact(Reduction::Data) => Attempt::Exact(unmerged),
            // A bitstate search never ends with a proof, so there would be no later attempt.
            Attempt::Merged if self.strategy.storage == Storage::Bitstate => {
                Attempt::Exact(unmerged)
            }
            Attempt::Merged if is_fair && serves(Reduction::FairSteps) => Attempt::FairlyMerged,
            _ => first,
        })
    }

    /// The most reduced level that has every step, and can serve `goal`. Fairness under symmetry needs
    /// the renamings, which a bitstate search does not keep and a supplied form does not give.
    fn unmerged(&self, goal: &Goal) -> Result<Reduction> {
        let symmetry = self.bindings.model(Reduction::Steps)?.symmetry();
        let has_renamings = !symmetry.is_supplied() && self.strategy.storage == Storage::Exact;
        let serves = symmetry.is_used() && (has_renamings || goal.needs() < Keep::Movers);
        Ok(if serves { Reduction::Symmetry } else { Reduction::Data })
    }

    /// Does a round for jobs that share a level and a size. After a limit, returns what can be said
    /// of the graph.
    fn round(
        &mut self,
        level: Reduction,
        keep: Keep,
        jobs: &mut [Job],
        carried: &mut Carried<'m>,
    ) -> Result<Vec<String>> {
        let Self { strategy, budget, .. } = *self;
        let (model, size) = (self.bindings.model(level)?, jobs[0].round);
        let graph = match self.graph(level, keep, Idle::Dropped) {
            Ok(graph) => graph,
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Limit(limit)) => {
                let unknown = || Some(Conclusion::Unknown(Doubt::Limit(limit)));
                jobs.iter_mut().for_each(|job| job.conclusion = unknown());
                return Ok(Vec::new());
            }
        };
        let limit = Round { graph, model, carried, strategy, budget, size }.run(jobs)?;
        let is_shown = jobs.iter().any(|job| job.task.detail == Detail::Path);
        let is_complete = graph.is_complete();
        let has_notes = limit.is_some() && is_shown && !is_complete;
        let notes = if has_notes { growth::notes(graph, model) } else { Vec::new() };
        self.exhausted = self.exhausted.or(is_complete.then_some(level));
        Ok(notes)
    }

    /// Gives each job a bitstate search of its own, side by side: first a brief one, so that none
    /// holds back another's early answer.
    fn bitstate_round(&self, level: Reduction, jobs: &mut [Job]) -> Result<()> {
        let Self { budget, strategy: Strategy { threads, seed, tuning, .. }, .. } = *self;
        let (model, probes) = (self.bindings.model(level)?, self.bindings.probes.all().len());
        let is_brief = jobs[0].round < tuning.long_round;
        let at_once = threads.min(jobs.len());
        let bitstate = Bitstate { model, probes, seed, at_once, budget };
        // Long searches go a threadful at a time, so that each answer is given when it is known.
        let count = if is_brief { jobs.len() } else { at_once };
        let mut searches: Vec<_> = jobs[..count].iter_mut().map(|job| (job, Ok(()))).collect();
        threads::share(at_once, &mut searches, |(job, error)| {
            budget.announce(&job.task.name);
            let worth = job.task.most_states().min(budget.max_states);
            let visits = if is_brief { worth.min(tuning.brief_round) } else { worth };
            *error = bitstate.search(job.goal.target(), visits).map(|report| {
                let hunt::BitstateReport { found, states, .. } = report;
                if visits < worth && found == Err(Doubt::Limit(Limit::States)) {
                    job.round = tuning.long_round;
                } else {
                    job.conclusion = Some(found.map_or_else(Conclusion::Unknown, Conclusion::Path));
                    job.states = states;
                }
            });
        });
        searches.into_iter().try_for_each(|(_, error)| error)
    }

    /// The graph at `level` if it keeps enough, or else a new one.
    fn graph(&mut self, level: Reduction, keep: Keep, idle: Idle) -> Result<&mut Graph<'m>, Stop> {
        let known = self.graphs[level as usize].take().filter(|graph| graph.links().keep >= keep);
        if idle == Idle::Dropped
            && !known.as_ref().is_some_and(Graph::is_complete)
            && self.budget.memory() > self.budget.max_memory / IDLE_GRAPHS_SHARE
        {
            self.graphs = Default::default();
        }
        let (model, probes) = (self.bindings.model(level)?, self.bindings.probes.all().len());
        let new = || Graph::new(model, probes, keep, self.strategy, self.budget);
        let graph = known.map_or_else(new, Ok)?;
        Ok(self.graphs[level as usize].insert(graph))
    }

    /// The answer to a job's task, if its last round has given one. Otherwise the job goes on, with
    /// its next attempt if that is due.
    fn review(&mut self, job: &mut Job) -> Result<Option<Answer>, Stop> {
        let (task, attempt, tuning) = (job.task, job.attempt, self.strategy.tuning);
        let model = self.bindings.model(attempt.level())?;
        let keeps_fairness = model.keeps_fairness();
        let without_symmetry =
            || Job::new(task, job.position, Attempt::Exact(Reduction::Data), tuning.first_round);
        let without_symmetry = model.symmetry().is_used().then(without_symmetry);
        if !model.keeps_symmetry()
            && let Some(next) = without_symmetry
        {
            *job = next;
            return Ok(None);
        }
        let query = if let Goal::Run(query) = &task.goal { Some(query) } else { None };
        // The query, unless the outcome settles it.
        let unsettled = |outcome| query.filter(|it| !attempt.settles(it, outcome, keeps_fairness));
        // An attempt that can rule nothing out is not worth a long search.
        let is_brief = unsettled(Outcome::Absent).is_some();
        let (outcome, answer) = match job.conclusion.take() {
            None if is_brief && job.round > tuning.brief_round => (Outcome::Absent, None),
            None if job.round > task.most_states() => return Err(Limit::States.into()),
            None => return Ok(None),
            Some(Conclusion::Unknown(Doubt::Limit(Limit::States | Limit::Memory))) if is_brief => {
                (Outcome::Absent, None)
            }
            Some(Conclusion::Unknown(Doubt::Limit(limit))) => return Err(limit.into()),
            Some(Conclusion::Absent(proof)) => (Outcome::Absent, Some(Answer::Absent(proof))),
            Some(Conclusion::Unknown(doubt)) => (Outcome::Doubtful, Some(Answer::Unknown(doubt))),
            Some(_) if attempt == Attempt::Unfair => (Outcome::Found, None),
            Some(found) => match self.answer_by(job, found, unsettled(Outcome::Found))? {
                Review::Answers(answer) => return Ok(Some(answer)),
                Review::IsRefuted => (Outcome::Found, None),
                Review::CannotBeLifted => {
                    *job = without_symmetry.ok_or_else(unrepeatable)?;
                    return Ok(None);
                }
            },
        };
        let Some(query) = unsettled(outcome) else { return Ok(answer) };
        let next = match attempt.next(query, outcome) {
            Attempt::Exact(Reduction::Data) => Attempt::Exact(self.unmerged(&task.goal)?),
            next => next,
        };
        *job = Job::new(task, job.position, next, tuning.first_round);
        Ok(None)
    }

    /// The answer that a job has `found`, with a short path if its task wants one. That must
    /// answer the query that is `to_confirm`.
    fn answer_by(
        &mut self,
        job: &Job,
        found: Conclusion,
        to_confirm: Option<&Query>,
    ) -> Result<Review, Stop> {
        let is_shown = job.task.purpose() == Purpose::Showing;
        let is_proved = !self.bindings.model(job.attempt.level())?.symmetry().is_supplied();
        let took_long = job.states > self.strategy.tuning.even_round;
        let known = self.known.filter(|_| job.task.detail == Detail::Remembered && took_long);
        if !is_shown && to_confirm.is_none() && is_proved && known.is_none() {
            return Ok(Review::Answers(Answer::Found(None)));
        }
        self.budget.announce(&job.task.name);
        let Some(path) = self.path_of(job, found)? else { return Ok(Review::CannotBeLifted) };
        if to_confirm.map(|query| self.confirms(query, &path)).transpose()? == Some(false) {
            return Ok(Review::IsRefuted);
        }
        known.into_iter().for_each(|known| known.add(path.clone()));
        let shown = is_shown.then(|| self.shortened(job.attempt.level(), &job.task.goal, path));
        Ok(Review::Answers(Answer::Found(shown.transpose()?)))
    }
}
