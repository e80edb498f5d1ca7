//! Trying a model's own canonical form on a sample of its states.
//!
//! A symmetry keeps the shape of what follows a state: how many steps there are, which of them fail,
//! and where runs end. A form that changes that shape is no symmetry.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashSet;

use crate::product::model::successors::Outcome;
use crate::product::{Model, Steps, Variables};

/// The sample has this many states near the start, and as many on random walks of this length.
const SAMPLED_STATES: usize = 500;
const WALK_STEPS: usize = 100;
/// How far ahead shapes are compared, and the most steps that all comparisons may look at.
const SHAPE_DEPTH: usize = 3;
const MOST_STEPS: usize = 100_000;

pub(super) enum Trial {
    /// The model has no canonical form.
    None,
    /// For each variable, whether the form was seen to change it.
    Passed(Vec<bool>),
    /// The variables of a state that behaves otherwise than its canonical form.
    Failed(String),
}

pub(super) fn steps<M: Model>(model: &M, state: &M::State) -> Vec<(M::State, Outcome)> {
    let mut steps = Steps { list: Vec::new(), words: None };
    model.successors(state, &mut steps);
    steps.list.into_iter().map(|it| (it.target, it.outcome)).collect()
}

pub(super) fn canonical<M: Model>(model: &M, state: &M::State) -> M::State {
    model.canonical(state).unwrap_or_else(|| state.clone())
}

/// A hash of some values, whatever their order.
fn bag<T: Hash>(values: impl IntoIterator<Item = T>) -> u64 {
    values.into_iter().fold(0, |sum, it| sum.wrapping_add(FixedState::default().hash_one(it)))
}

fn sample<M: Model>(model: &M) -> Vec<M::State> {
    let (mut states, mut random) = (model.initial_states(), fastrand::Rng::with_seed(0));
    let mut seen: HashSet<_> = states.iter().cloned().collect();
    for at in 0..SAMPLED_STATES {
        let Some(state) = states.get(at).filter(|_| states.len() < SAMPLED_STATES) else { break };
        let targets = steps(model, state).into_iter().map(|it| it.0);
        states.extend(targets.filter(|it| seen.insert(it.clone())));
    }
    states.truncate(SAMPLED_STATES);
    for _ in 0..SAMPLED_STATES / WALK_STEPS {
        let first = random.choice(&states).cloned();
        let walk =
            std::iter::successors(first, |state| Some(random.choice(steps(model, state))?.0));
        states.extend(walk.take(WALK_STEPS).filter(|it| seen.insert(it.clone())));
    }
    random.shuffle(&mut states);
    states
}

fn shape<M: Model>(model: &M, state: &M::State, depth: usize, work: &mut usize) -> u64 {
    let steps = steps(model, state);
    *work += steps.len();
    let mut after = |target| if depth > 1 { shape(model, target, depth - 1, work) } else { 0 };
    match steps.is_empty() {
        true => model.is_valid_end(state).into(),
        false => bag(steps.iter().map(|(target, outcome)| (*outcome as u8, after(target)))),
    }
}

impl Trial {
    pub(super) fn of<M: Model>(model: &M, variables: &Variables<M::State>) -> Self {
        if model.initial_states().iter().all(|it| model.canonical(it).is_none()) {
            return Self::None;
        }
        let (mut varies, mut work) = (vec![false; variables.readers.len()], 0);
        for state in sample(model) {
            let pair = [canonical(model, &state), state];
            if pair[0] == pair[1] {
                continue;
            }
            let next = pair.each_ref().map(|it| steps(model, it));
            for (read, varies) in variables.readers.iter().zip(&mut varies).filter(|it| !*it.1) {
                let [a, b] =
                    next.each_ref().map(|it| bag(it.iter().map(|it| read(&it.0).0.to_string())));
                *varies = a != b || read(&pair[0]) != read(&pair[1]);
            }
            // The successors may have other forms only if the form leaves some ties open.
            let [a, b] =
                next.map(|it| bag(it.iter().map(|it| (canonical(model, &it.0), it.1 as u8))));
            let depth = if a != b && work < MOST_STEPS { SHAPE_DEPTH } else { 1 };
            if shape(model, &pair[0], depth, &mut work) != shape(model, &pair[1], depth, &mut work)
            {
                let values = variables.names.iter().zip(&variables.readers);
                let values: Vec<_> =
                    values.map(|(name, read)| format!("{name} = {}", read(&pair[1]).0)).collect();
                return Self::Failed(values.join(", "));
            }
        }
        Self::Passed(varies)
    }
}
