//! A dive for failed assertions and deadlocks. It can pause and go on later, and its stack holds
//! little but the states on its path.

use super::order::DiveOrder;
use crate::product::budget::{Budget, Reservation, Stop};
use crate::product::model::path::{End, Path, trimmed};
use crate::product::model::successors::{Outcome, Successors};
use crate::product::model::{Choice, Stepper};
use crate::product::space::graph::Flaw;
use crate::product::space::store::hash;

/// Successors are kept for the top of the stack, up to about this many words. Those of the frames
/// below are computed again when the dive comes back to them.
const BUFFERED_WORDS: usize = 1 << 15;

/// The states that a dive has entered, by their hashes.
pub(super) trait Visited {
    /// Adds one, and returns whether it seems new.
    fn insert(&mut self, hash: u64) -> bool;

    /// The memory that it holds and has not reserved itself.
    fn bytes(&self) -> usize;
}

/// Why a dive has paused.
pub(super) enum Pause {
    Found(Path, Flaw),
    /// It has entered as many states as it was allowed.
    Spent,
    /// It has nowhere left to go.
    Ended,
}

/// A state on the path. The first frame is the start, whose successors are the initial states.
#[derive(Clone, Copy)]
struct Frame {
    /// Where its words start in the path's.
    start: usize,
    by: Choice,
    /// How many of its steps have been tried.
    tried: u32,
    /// Where its steps and their words start in the buffer, if they are there.
    first_step: u32,
    first_word: u32,
}

pub(super) struct FlawDive<'m, V> {
    stepper: Box<dyn Stepper + 'm>,
    order: DiveOrder,
    seed: u64,
    pub visited: V,
    frames: Vec<Frame>,
    words: Vec<u64>,
    /// The successors of the frames from `buffered` on, and for each frame its choices in the order
    /// in which they are tried.
    buffer: Successors,
    choices: Vec<Choice>,
    buffered: usize,
    pub most_depth: usize,
    pub states: usize,
    pub transitions: u64,
    budget: &'m Budget,
    reservation: Reservation<'m>,
}

impl<'m, V: Visited> FlawDive<'m, V> {
    pub(super) fn new(
        stepper: Box<dyn Stepper + 'm>,
        order: DiveOrder,
        seed: u64,
        visited: V,
        budget: &'m Budget,
    ) -> Self {
        Self {
            stepper,
            order,
            seed,
            visited,
            frames: vec![Frame { start: 0, by: Choice(0), tried: 0, first_step: 0, first_word: 0 }],
            words: Vec::new(),
            buffer: Successors::default(),
            choices: Vec::new(),
            buffered: 1,
            most_depth: usize::MAX,
            states: 0,
            transitions: 0,
            budget,
            reservation: budget.reservation(),
        }
    }

    /// How many states are on its path.
    pub(super) fn depth(&self) -> usize {
        self.frames.len().saturating_sub(1)
    }

    pub(super) fn stack_bytes(&self) -> usize {
        let buffer = size_of_val(&*self.buffer.words) + size_of_val(&*self.buffer.steps);
        size_of_val(&*self.frames) + size_of_val(&*self.words) + buffer
    }

    /// Goes on looking for any of `flaws`, until it has entered `most` states in all.
    pub(super) fn resume(&mut self, flaws: &[Flaw], most: usize) -> Result<Pause, Stop> {
        while let Some(top) = self.frames.len().checked_sub(1) {
            if top < self.buffered {
                self.expand_top()?;
            }
            let Frame { tried, first_step, .. } = self.frames[top];
            let Some(&choice) = self.choices.get((first_step + tried) as usize) else {
                self.leave();
                continue;
            };
            if self.states >= most {
                return Ok(Pause::Spent);
            }
            self.frames[top].tried += 1;
            let step = &self.buffer.steps[(first_step + choice.0) as usize];
            let target = self.buffer.target(step);
            if step.outcome == Outcome::Fault
                || top >= self.most_depth
                || !self.visited.insert(hash(trimmed(target).iter().copied(), self.seed))
            {
                continue;
            }
            self.frames.push(Frame {
                start: self.words.len(),
                by: choice,
                tried: 0,
                ..self.frames[0]
            });
            self.words.extend_from_slice(target);
            if let Some(found) = self.enter(flaws)? {
                return Ok(found);
            }
        }
        Ok(Pause::Ended)
    }

    /// Expands the state that has just been pushed, and looks for the flaws there.
    fn enter(&mut self, flaws: &[Flaw]) -> Result<Option<Pause>, Stop> {
        let bytes = self.stack_bytes() + self.visited.bytes();
        self.reservation.tick(|| {
            self.budget.count_states(Reservation::TICKS_A_CHECK);
            bytes
        })?;
        let Frame { start, first_step, .. } = self.expand_top()?;
        let steps = &self.buffer.steps[first_step as usize..];
        self.states += 1;
        self.transitions += steps.len() as u64;
        let (flaw, last) = match steps.iter().position(|step| step.outcome != Outcome::Done) {
            Some(failed) => (Flaw::Failure, Some(Choice(failed as u32))),
            None if steps.is_empty() => (Flaw::Deadlock, None),
            None => return Ok(None),
        };
        if !flaws.contains(&flaw)
            || flaw == Flaw::Deadlock && self.stepper.is_valid_end(&self.words[start..])?
        {
            return Ok(None);
        }
        let choices = self.frames[1..].iter().map(|frame| frame.by).chain(last).collect();
        Ok(Some(Pause::Found(Path { choices, end: End::Open }, flaw)))
    }

    /// Puts the successors of the top frame in the buffer, and returns that frame.
    fn expand_top(&mut self) -> Result<Frame, Stop> {
        let top = self.frames.len() - 1;
        if self.buffer.words.len() > BUFFERED_WORDS || top < self.buffered {
            self.buffer.clear();
            self.choices.clear();
            self.buffered = top;
        }
        let (frame, first) = (&mut self.frames[top], self.buffer.steps.len());
        (frame.first_step, frame.first_word) = (first as u32, self.buffer.words.len() as u32);
        self.buffer.forget_participants();
        self.stepper.steps_from((top > 0).then(|| &self.words[frame.start..]), &mut self.buffer)?;
        // The order must be the same each time that a frame is expanded.
        let seed = hash(self.words[frame.start..].iter().copied(), self.seed);
        self.order.list(&self.buffer.steps[first..], seed, &mut self.choices);
        Ok(*frame)
    }

    fn leave(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        self.words.truncate(frame.start);
        self.buffer.words.truncate(frame.first_word as usize);
        self.buffer.steps.truncate(frame.first_step as usize);
        self.choices.truncate(frame.first_step as usize);
    }
}
