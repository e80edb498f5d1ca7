//! Expanding the states of a graph in bulk, on all threads.
//!
//! A thread takes the lock once a batch, to hand over a few numbers and claim the next batch. It
//! computes, inserts and records states without it.

use std::sync::{Mutex, MutexGuard, TryLockError};

use super::annotations::Annotations;
use super::frontier::{Claim, Frontier};
use super::links::{Keep, Links};
use super::worker::Worker;
use crate::product::budget::{Budget, Reservation, Stop};
use crate::product::options::Order;
use crate::product::space::store::{Admission, StateId, Store};

/// How often a thread tries for the lock before it sleeps, and how often it spins between tries.
/// Together they last some microseconds.
const LOCK_TRIES: usize = 200;
const SPINS_A_TRY: usize = 4;

/// Why the threads of a sweep come back.
pub(super) enum Pause {
    /// The goal is reached, a flaw was found, or another sweep is needed to go on.
    Review,
    /// The store must grow or change its layout, which needs all threads to stop.
    NoRoom,
    Stop(Stop),
}

/// What only the thread that holds the lock may change.
pub(super) struct Shared<'s, 'm> {
    pub annotations: &'s mut Annotations,
    pub frontier: &'s mut Frontier,
    pub reservation: &'s mut Reservation<'m>,
    pub pause: Option<Pause>,
}

/// One stretch of expanding states, from starting the threads until they pause.
pub(super) struct Sweep<'s, 'm> {
    pub store: &'s Store,
    pub links: &'s Links,
    pub budget: &'s Budget,
    pub order: Order,
    pub admission: Admission,
    pub threads: usize,
    pub batch_states: usize,
    /// Pause when this many states have been expanded in all.
    pub goal: usize,
    /// Pause when this many states are waiting.
    pub most_waiting: usize,
    pub shared: Mutex<Shared<'s, 'm>>,
}

impl<'s, 'm> Sweep<'s, 'm> {
    /// One thread's part: claims and expands batches until there is a reason to pause.
    pub(super) fn work(&self, worker: &mut Worker) {
        let (mut claim, mut outcome) = (Claim::default(), None);
        while let Some(mut shared) = self.lock()
            && self.under_lock(&mut shared, worker, &mut claim, outcome)
        {
            drop(shared);
            outcome = Some(self.expand(worker, &claim));
        }
    }

    /// Hands over the `outcome` of the last claim, and makes the next. False if it is time to pause.
    /// It is never inlined, so that a profile shows the time under the lock.
    #[inline(never)]
    fn under_lock(
        &self,
        shared: &mut Shared,
        worker: &mut Worker,
        claim: &mut Claim,
        outcome: Option<Result<(), Pause>>,
    ) -> bool {
        let Shared { annotations, frontier, reservation, pause } = shared;
        let (found, flaws) = (frontier.found(), annotations.flaws_found());
        if let Some(outcome) = outcome {
            worker.fresh().for_each(|ids| frontier.add(ids, self.order));
            for StateId(id) in worker.reached() {
                frontier.deferred -= 1;
                frontier.add(id..id + 1, self.order);
            }
            let expanded = outcome.as_ref().map_or(0, |()| worker.report(annotations));
            frontier.finish(claim, expanded, self.order);
            self.budget.count_states(frontier.found() - found);
            if !matches!(pause, Some(Pause::Stop(_))) {
                *pause = outcome.err().or(pause.take());
            }
        }
        if pause.is_some() {
            return false;
        }
        let bytes = self.store.bytes() + self.links.bytes(self.store.bound());
        if let Err(limit) = reservation.resize(bytes + annotations.bytes(self.threads)) {
            *pause = Some(Pause::Stop(limit.into()));
            return false;
        }
        let goes_on = frontier.expanded < self.goal
            && frontier.len() < self.most_waiting
            && annotations.flaws_found() == flaws
            && frontier.claim(self.order, self.batch_states, claim);
        *pause = (!goes_on).then_some(Pause::Review);
        goes_on
    }

    fn expand(&self, worker: &mut Worker, claim: &Claim) -> Result<(), Pause> {
        self.budget.limits.check().map_err(|limit| Pause::Stop(limit.into()))?;
        let prepared = worker.prepare(self.store, self.links, Some(&claim.ids));
        prepared.map_err(|error| Pause::Stop(error.into()))?.then_some(()).ok_or(Pause::NoRoom)?;
        if worker.has_new_lists() {
            worker.number_lists(self.lock().ok_or(Pause::Review)?.annotations);
        }
        if !worker.enter(self.store, self.links, self.admission) {
            return Err(Pause::NoRoom);
        }
        if self.links.keep >= Keep::Edges {
            worker.reach_deferred(self.links);
        }
        if self.links.caches_records {
            // Each sweep starts by making room for the records that did not fit in the last.
            worker.write_records(self.links).ok_or(Pause::Review)?;
        }
        Ok(())
    }

    /// The lock is held for less than it takes to put a thread to sleep and wake it. `None` if
    /// another thread has panicked.
    fn lock(&self) -> Option<MutexGuard<'_, Shared<'s, 'm>>> {
        for _ in 0..LOCK_TRIES {
            match self.shared.try_lock() {
                Ok(shared) => return Some(shared),
                Err(TryLockError::Poisoned(_)) => return None,
                Err(TryLockError::WouldBlock) => {
                    (0..SPINS_A_TRY).for_each(|_| std::hint::spin_loop())
                }
            }
        }
        self.shared.lock().ok()
    }
}
