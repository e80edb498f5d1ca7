//! The explored part of a model's state graph. It grows on demand, and every search of one
//! command reads the same one, so the model's successors are computed once.

mod annotations;
mod frontier;
mod links;
mod sweep;
mod worker;

use std::sync::{Mutex, PoisonError};

pub(crate) use annotations::{Annotations, Flaw};
pub(crate) use frontier::Depth;
use frontier::Frontier;
pub(crate) use links::{Keep, Links, Record};
use sweep::{Pause, Shared, Sweep};
use worker::Worker;

use super::store::{Admission, Batch, Sharing, StateId, Store};
use crate::base::{Error, Limit};
use crate::product::budget::{Budget, Reservation, Stop};
use crate::product::model::path::{End, Path, no_initial_state, trimmed, unrepeatable};
use crate::product::model::successors::{Outcome, Successors};
use crate::product::model::{BoundModel, Choice, Stepper};
use crate::product::options::{Order, Strategy};
use crate::product::threads;

/// A batch has fewer states if they would take more words than this.
const BATCH_STATE_WORDS: usize = 1 << 13;

/// The states found so far. A state is *expanded* once its successors are among them.
pub(crate) struct Graph<'m> {
    model: &'m dyn BoundModel,
    probes: usize,
    strategy: Strategy,
    budget: &'m Budget,
    reservation: Reservation<'m>,
    store: Store,
    links: Links,
    annotations: Annotations,
    frontier: Frontier,
    workers: Vec<Worker<'m>>,
    /// One for each initial choice; [`StateId::NONE`] for a run-time error.
    initial: Vec<StateId>,
}

/// What a graph knows so far, in a form that any number of threads can read.
#[derive(Clone, Copy)]
pub(crate) struct Explored<'g> {
    pub links: &'g Links,
    pub annotations: &'g Annotations,
    /// One for each initial choice; [`StateId::NONE`] for a run-time error.
    pub initial: &'g [StateId],
    /// Every state's number is below this.
    pub bound: usize,
    /// Whether all of them have been expanded.
    pub is_complete: bool,
}

impl<'m> Graph<'m> {
    /// A graph of the initial states, for a model with this many probes.
    pub(crate) fn new(
        model: &'m dyn BoundModel,
        probes: usize,
        keep: Keep,
        strategy: Strategy,
        budget: &'m Budget,
    ) -> Result<Self, Stop> {
        let members = model.symmetry().orbits().iter().flat_map(|it| it.members.concat());
        let renamed = members.max().filter(|_| keep == Keep::Movers);
        let keep = if renamed.is_some() { Keep::Renamings } else { keep };
        let mut graph = Self {
            model,
            probes,
            strategy,
            budget,
            reservation: budget.reservation(),
            store: Store::new(strategy.threads, strategy.tuning)?,
            links: Links::new(keep)?,
            annotations: Annotations::default(),
            frontier: Frontier::default(),
            workers: vec![Worker::new(model.stepper(), probes, &strategy.tuning)],
            initial: Vec::new(),
        };
        graph.annotations.participants.add(renamed.map(Into::into).as_slice());
        graph.annotations.participants.are_renamed = renamed.is_some();
        graph.expand_one(None)?;
        graph.initial = graph.workers[0].targets().iter().map(|&target| StateId(target)).collect();
        if graph.initial.is_empty() {
            return Err(no_initial_state().into());
        }
        Ok(graph)
    }

    pub(crate) fn states(&self) -> usize {
        self.frontier.found()
    }

    pub(crate) fn transitions(&self) -> u64 {
        self.annotations.transitions
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.frontier.len() == 0
    }

    /// Explores until the graph is complete.
    pub(crate) fn complete(&mut self) -> Result<(), Stop> {
        while !self.is_complete() {
            self.grow(usize::MAX)?;
        }
        Ok(())
    }

    /// How many states wait for a sweep.
    pub(crate) fn waiting(&self) -> usize {
        self.frontier.len()
    }

    pub(crate) fn expanded(&self) -> usize {
        self.frontier.expanded
    }

    /// The words in a state, which is roughly what a step of the model costs.
    pub(crate) fn width(&self) -> usize {
        self.store.width()
    }

    pub(crate) fn annotations(&self) -> &Annotations {
        &self.annotations
    }

    pub(crate) fn links(&self) -> &Links {
        &self.links
    }

    pub(crate) fn explored(&self) -> Explored<'_> {
        let Self { links, annotations, initial, .. } = self;
        let (bound, is_complete) = (self.store.bound(), self.is_complete());
        Explored { links, annotations, initial, bound, is_complete }
    }

    /// `None` if the search is depth first, or has not expanded all initial states.
    pub(crate) fn depth(&self) -> Option<Depth> {
        self.frontier.depth()
    }

    /// About `count` of the states, or all if there are fewer.
    pub(crate) fn sample(&self, count: usize) -> Vec<StateId> {
        let all = self.store.ids().into_iter().flatten().map(StateId);
        all.step_by(self.states().div_ceil(count).max(1) | 1).collect()
    }

    pub(crate) fn stepper(&mut self) -> &mut dyn Stepper {
        &mut *self.workers[0].stepper
    }

    pub(crate) fn initial(&self) -> &[StateId] {
        &self.initial
    }

    pub(crate) fn state(&self, id: StateId) -> Vec<u64> {
        let (mut state, ids) = (Vec::new(), id.0..id.0 + 1);
        self.store.read(&[ids], &mut state, &mut Batch::default());
        state
    }

    /// Explores until `goal` states have been expanded in all, none is left, or a kind of flaw is
    /// found for the first time.
    pub(crate) fn grow(&mut self, goal: usize) -> Result<(), Stop> {
        let flaws = self.annotations.flaws_found();
        while !self.is_complete()
            && self.frontier.expanded < goal
            && self.annotations.flaws_found() == flaws
        {
            match self.sweep(goal) {
                Pause::Review => {}
                Pause::NoRoom => self.make_room()?,
                Pause::Stop(stop) => self.recover(stop)?,
            }
        }
        Ok(())
    }

    /// Expands a state that has no cached record. The result is valid until the graph changes.
    pub(crate) fn expand(&mut self, state: StateId) -> Result<(&Annotations, Record<'_>), Stop> {
        let start = self.expand_one(Some(state))?;
        Ok((&self.annotations, self.links.record_at(start)))
    }

    /// The targets of the steps from `state`, which is expanded if need be. From [`StateId::NONE`] they
    /// are the initial states. Edges must be kept.
    pub(crate) fn targets(&mut self, state: StateId) -> Result<Vec<StateId>, Stop> {
        let listed = |record: Record| (0..record.choices()).map(|it| record.target(it)).collect();
        if state == StateId::NONE {
            return Ok(self.initial.clone());
        }
        match self.links.record(state) {
            Some(record) => Ok(listed(record)),
            None => Ok(listed(self.expand(state)?.1)),
        }
    }

    /// Replaces the steppers. A model learns what a stepper has seen only when that is dropped.
    pub(crate) fn renew_steppers(&mut self) {
        self.workers = vec![self.new_worker()];
    }

    /// Gives up the cached edges, to leave more memory to a search.
    pub(crate) fn drop_records(&mut self) -> Result<(), Limit> {
        self.links.drop_records()?;
        self.reservation.resize(self.store.bytes() + self.bytes_beside_the_store())
    }

    /// The path by which the graph first came to `flaw`, if it has.
    pub(crate) fn path_to(&mut self, flaw: Flaw) -> Result<Option<Path>, Error> {
        self.annotations.flaw_site(flaw).map(|(state, last)| self.path(state, last)).transpose()
    }

    /// The path by which the graph first came to `state`, and then the step `last`.
    pub(crate) fn path(&mut self, mut state: StateId, last: Option<Choice>) -> Result<Path, Error> {
        let mut choices = Vec::from_iter(last);
        let mut successors = Successors::default();
        while state != StateId::NONE {
            let parent = self.links.parent(state);
            successors.clear();
            let words = (parent != StateId::NONE).then(|| self.state(parent));
            self.stepper().steps_from(words.as_deref(), &mut successors)?;
            let wanted = self.state(state);
            let position = successors.steps.iter().position(|step| {
                step.outcome != Outcome::Fault
                    && trimmed(successors.target(step)) == trimmed(&wanted)
            });
            choices.push(Choice(position.ok_or_else(unrepeatable)? as u32));
            state = parent;
        }
        choices.reverse();
        Ok(Path { choices, end: End::Open })
    }

    /// Expands `state` on this thread, and returns where its record starts. With `None`, adds the
    /// initial states.
    fn expand_one(&mut self, state: Option<StateId>) -> Result<usize, Stop> {
        loop {
            let ids = state.map(|StateId(id)| id..id + 1);
            let given = ids.as_ref().map(std::slice::from_ref);
            let fits = self.workers[0].prepare(&self.store, &self.links, given)?;
            match fits.then(|| self.enter_alone(state.is_some())).transpose() {
                Ok(Some(Some(start))) => return Ok(start),
                Ok(_) => self.make_room()?,
                Err(limit) => self.recover(limit.into())?,
            }
        }
    }

    /// Enters what the first worker has prepared. `None` if there is no room for it.
    fn enter_alone(&mut self, is_on_the_fly: bool) -> Result<Option<usize>, Limit> {
        self.reservation.resize(self.store.bytes() + self.bytes_beside_the_store())?;
        self.reserve_links()?;
        let (admission, found) = (self.admission(Sharing::Alone), self.frontier.found());
        let Self { store, links, annotations, frontier, workers, strategy, .. } = self;
        let worker = &mut workers[0];
        worker.number_lists(annotations);
        let is_whole = worker.enter(store, links, admission);
        worker.release(store);
        for ids in worker.fresh() {
            if is_on_the_fly {
                frontier.deferred += ids.len();
                ids.for_each(|id| links.defer(StateId(id)));
            } else {
                frontier.add(ids, strategy.order);
            }
        }
        self.budget.count_states(frontier.found() - found);
        let start = match is_whole {
            true if is_on_the_fly => worker.write_records(links),
            true => Some(0),
            false => None,
        };
        Ok(start.inspect(|_| _ = worker.report(annotations)))
    }

    fn admission(&self, sharing: Sharing) -> Admission {
        Admission {
            sharing,
            most: self.budget.max_states,
            block: self.strategy.tuning.block_states,
        }
    }

    fn bytes_beside_the_store(&self) -> usize {
        self.links.bytes(self.store.bound()) + self.annotations.bytes(self.workers.len())
    }

    /// Makes room for the links of all states that the store can hold, and for the workers' records.
    fn reserve_links(&mut self) -> Result<(), Limit> {
        let words = self.workers.iter().map(|worker| worker.record_words(&self.links)).sum();
        self.links.reserve(self.store.room(), words)
    }

    fn new_worker(&self) -> Worker<'m> {
        Worker::new(self.model.stepper(), self.probes, &self.strategy.tuning)
    }

    /// Expands states in bulk, on as many threads as the waiting states can keep busy.
    fn sweep(&mut self, goal: usize) -> Pause {
        let Strategy { order, threads, tuning, .. } = self.strategy;
        let wide = tuning.parallel_frontier_states;
        let batch_states = (BATCH_STATE_WORDS / self.width()).clamp(1, tuning.batch_states);
        let may_share = threads > 1 && order != Order::Dfs;
        let waiting = self.frontier.len();
        // Each thread gets at least half of `wide`.
        let threads =
            if may_share && waiting >= wide { threads.min(2 * waiting / wide) } else { 1 };
        while self.workers.len() < threads {
            self.workers.push(self.new_worker());
        }
        if let Err(limit) = self.reserve_links() {
            return Pause::Stop(limit.into());
        }
        let admission = self.admission(if threads > 1 { Sharing::Shared } else { Sharing::Alone });
        let Self { store, links, annotations, frontier, reservation, budget, workers, .. } = self;
        let all_at_work = !may_share || threads == self.strategy.threads;
        // With threads to spare, come back when the queue has doubled, to start more.
        let most_waiting = if all_at_work { usize::MAX } else { wide.max(2 * waiting) };
        let sweep = Sweep {
            store,
            links,
            budget,
            order,
            admission,
            threads: workers.len(),
            batch_states,
            goal,
            most_waiting,
            shared: Mutex::new(Shared { annotations, frontier, reservation, pause: None }),
        };
        threads::each(&mut workers[..threads], |worker| sweep.work(worker));
        let pause = sweep.shared.into_inner().unwrap_or_else(PoisonError::into_inner).pause;
        workers.iter_mut().for_each(|worker| worker.release(store));
        pause.unwrap_or(Pause::Review)
    }

    /// Grows or reshapes the store for the successors that the workers hold.
    fn make_room(&mut self) -> Result<(), Stop> {
        if self.states() >= self.budget.max_states {
            return Err(Limit::States.into());
        }
        let beside = self.bytes_beside_the_store();
        let states = self.workers.iter().flat_map(Worker::successors);
        let made = self.store.make_room(states, |bytes| self.reservation.resize(bytes + beside));
        made.or_else(|limit| self.recover(limit.into()))
    }

    /// If memory has run out, drops the cached edges so that work can go on. They are the one thing
    /// that can be computed again.
    fn recover(&mut self, stop: Stop) -> Result<(), Stop> {
        match stop {
            Stop::Limit(Limit::Memory) if self.links.caches_records => Ok(self.drop_records()?),
            stop => Err(stop),
        }
    }
}
