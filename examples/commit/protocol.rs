//! Two-phase commit as a `stateright` model, after Gray and Lamport's "Consensus on Transaction
//! Commit". Messages are never lost, and may arrive any number of times.

use stateright::{Model, Property};

pub(crate) struct Commit {
    pub workers: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Working,
    Prepared,
    Committed,
    Aborted,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub workers: Vec<Phase>,
    pub leader: Phase,
    /// A bit for each worker that has sent its vote.
    votes: u32,
    /// And for each vote that the leader has counted.
    counted: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Count(usize),
    Decide(Phase),
    Move(usize, Phase),
}

impl Model for Commit {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        let workers = vec![Phase::Working; self.workers];
        vec![State { workers, leader: Phase::Working, votes: 0, counted: 0 }]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        let is_decided = state.leader != Phase::Working;
        if !is_decided {
            actions.push(Action::Decide(Phase::Aborted));
            if state.counted.count_ones() as usize == self.workers {
                actions.push(Action::Decide(Phase::Committed));
            }
        }
        for (worker, &phase) in state.workers.iter().enumerate() {
            if phase == Phase::Working {
                actions
                    .extend([Phase::Prepared, Phase::Aborted].map(|to| Action::Move(worker, to)));
            }
            if is_decided {
                actions.push(Action::Move(worker, state.leader));
            } else if state.votes >> worker & 1 == 1 {
                actions.push(Action::Count(worker));
            }
        }
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let mut next = state.clone();
        match action {
            Action::Count(worker) => next.counted |= 1 << worker,
            Action::Decide(outcome) => next.leader = outcome,
            Action::Move(worker, phase) => {
                next.workers[worker] = phase;
                next.votes |= u32::from(phase == Phase::Prepared) << worker;
            }
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("consistent", |_, state: &State| {
            !(state.workers.contains(&Phase::Committed) && state.workers.contains(&Phase::Aborted))
        })]
    }
}
