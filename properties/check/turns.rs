//! Sharing a time limit among models, so that a slow one cannot leave the others without an answer.
//!
//! Each model works on a thread of its own, and one at a time. When its turn is over it is paused
//! and keeps its graph, so no work is lost.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use super::subject::Subject;
use crate::base::{Limit, Pause, PauseState, Result, on_large_stack};
use crate::product::budget::Budget;

/// A turn for each model takes one part in this many of the time.
const ROUNDS: u32 = 8;
const LONGEST_TURN: Duration = Duration::from_secs(10);
/// A model is not paused while the searches hold more than one part in this many of the memory.
const PAUSED_SHARE: usize = 3;

struct Worker<'scope, T> {
    thread: Option<ScopedJoinHandle<'scope, Result<T>>>,
    pause: Arc<Pause>,
    /// It is disconnected when the work has ended.
    ended: Receiver<()>,
    /// What is left of the model's own timeout.
    time_left: Duration,
}

/// Does `work` for the subject at each position, until it fails for one. `go_on` says whether paused
/// work is still wanted.
pub(super) fn each<T: Send>(
    subjects: &[&Subject],
    whole: &Budget,
    go_on: impl Fn() -> Result<(), Limit>,
    work: impl Fn(usize, &Budget) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let Some(time) = whole.limits.time_left().filter(|_| subjects.len() > 1) else {
        return subjects.iter().enumerate().map(|(at, it)| work(at, &it.budget(whole))).collect();
    };
    let turn = (time / ROUNDS / subjects.len() as u32).min(LONGEST_TURN);
    thread::scope(|scope| {
        let start = |at: usize| {
            let (entry, pause, work) = (&subjects[at].entry, Arc::default(), &work);
            let budget = whole.part(
                whole.limits.clone().pausing(&pause),
                entry.max_states,
                entry.max_memory,
            );
            let (running, ended) = mpsc::channel();
            let thread = thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                on_large_stack(|| work(at, &budget))
            });
            Worker {
                thread: thread.ok(),
                pause,
                ended,
                time_left: entry.timeout.unwrap_or(Duration::MAX),
            }
        };
        let mut waiting: VecDeque<_> = (0..subjects.len()).map(|at| (at, None)).collect();
        let mut done = Vec::new();
        while let Some((at, paused)) = waiting.pop_front() {
            let mut worker: Worker<T> = paused.unwrap_or_else(|| start(at));
            if worker.take_turn(turn, go_on()) {
                // No thread could be had for a worker without one.
                let outcome = worker
                    .thread
                    .take()
                    .map_or_else(|| Ok(work(at, &subjects[at].budget(whole))), |it| it.join());
                done.push((at, outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?));
            } else if waiting.is_empty() || whole.whole_memory() > whole.max_memory / PAUSED_SHARE {
                waiting.push_front((at, Some(worker)));
            } else {
                worker.pause.set(PauseState::Paused);
                waiting.push_back((at, Some(worker)));
            }
        }
        done.sort_by_key(|(at, _)| *at);
        Ok(done.into_iter().map(|(_, outcome)| outcome).collect())
    })
}

impl<T> Worker<'_, T> {
    /// Lets it work for up to `turn`, and says whether it has ended.
    fn take_turn(&mut self, turn: Duration, go_on: Result<(), Limit>) -> bool {
        let limit = go_on.err().or(self.time_left.is_zero().then_some(Limit::Time));
        self.pause.set(limit.map_or(PauseState::Running, PauseState::Ended));
        let wait = if limit.is_some() { LONGEST_TURN } else { turn.min(self.time_left) };
        let start = Instant::now();
        let has_ended = self.ended.recv_timeout(wait) == Err(RecvTimeoutError::Disconnected);
        self.time_left = self.time_left.saturating_sub(start.elapsed());
        has_ended || (limit.is_none() && self.time_left.is_zero() && self.take_turn(turn, go_on))
    }
}

/// After an error, the paused threads must end before their scope can.
impl<T> Drop for Worker<'_, T> {
    fn drop(&mut self) {
        self.pause.set(PauseState::Ended(Limit::Interrupted));
    }
}
