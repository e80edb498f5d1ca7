//! Whether a state can ever fulfil one of its eventualities. This is Bradley's IC3, run backwards
//! from the goal, so that what it learns holds whichever state is asked about.
//!
//! A state is *blocked* at level `k` if it cannot fulfil the eventuality in `k + 1` steps. When two
//! levels block the same states, those never can, and are dead.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::frames::{Frames, Level};
use super::stepper::{Refusal, Stepper, Wanted};
use crate::properties::solver::circuit::Signal;
use crate::properties::solver::limits::{Stop, Turn};
use crate::properties::solver::sat::Preference;
use crate::properties::solver::tableau::{State, Step, is_within};

impl Stepper {
    /// Steps from `start` of which the last fulfils the eventuality. If there are none, the state is
    /// recorded as dead.
    pub(super) fn fulfil(
        &mut self,
        start: &[Signal],
        eventuality: Signal,
        turn: &mut Turn,
    ) -> Result<Vec<Step>, Stop> {
        let known = self.dead.len();
        if self.levels(eventuality).is_empty() {
            self.add_level(eventuality);
        }
        loop {
            if let Some(steps) = self.path_or_block(start, eventuality, turn)? {
                return Ok(steps);
            }
            if !self.dead[known..].iter().any(|it| is_within(it, start)) {
                self.add_level(eventuality);
                self.propagate(eventuality, turn)?;
            }
            if self.dead[known..].iter().any(|it| is_within(it, start)) {
                return Ok(Vec::new());
            }
        }
    }

    fn levels(&mut self, eventuality: Signal) -> &mut Vec<Level> {
        &mut self.frames.entry(eventuality).or_default().0
    }

    fn add_level(&mut self, eventuality: Signal) {
        let switch = self.sat.variable(Preference::False);
        if let Some(below) = self.levels(eventuality).last().map(|it| it.switch) {
            self.sat.add([!below, switch]);
        }
        self.levels(eventuality).push(Level { blocked: Vec::new(), switch });
    }

    /// Gives a new solver all the levels.
    pub(super) fn restore_frames(&mut self) {
        let mut all: Vec<_> = self.frames.drain().collect();
        all.sort_by_key(|(eventuality, _)| *eventuality);
        for (eventuality, Frames(levels)) in all {
            for Level { blocked, .. } in levels {
                self.add_level(eventuality);
                let level = self.levels(eventuality).len() - 1;
                blocked.iter().for_each(|it| {
                    self.avoid(it, eventuality, self.frames[&eventuality].switch(level))
                });
                self.levels(eventuality)[level].blocked = blocked;
            }
        }
    }

    fn block(&mut self, state: State, eventuality: Signal, level: usize) {
        self.avoid(&state, eventuality, self.frames[&eventuality].switch(level));
        let levels = self.levels(eventuality);
        levels[..=level]
            .iter_mut()
            .for_each(|it| it.blocked.retain(|other| !is_within(&state, other)));
        levels[level].blocked.push(state);
    }

    /// Finds steps to the goal, or else blocks `start` at the top level or finds it dead.
    fn path_or_block(
        &mut self,
        start: &[Signal],
        eventuality: Signal,
        turn: &mut Turn,
    ) -> Result<Option<Vec<Step>>, Stop> {
        let top = self.levels(eventuality).len() - 1;
        // Each state that has been reached, as the step to it and the index of that step's source.
        let mut reached = vec![(Step { target: start.to_vec(), ..Step::default() }, 0)];
        // The lowest level comes first, and within it the newest state.
        let mut queue = BinaryHeap::from([(Reverse(0), 0)]);
        while let Some((Reverse(level), at)) = queue.pop() {
            let (state, frames) = (&reached[at].0.target, &self.frames[&eventuality]);
            turn.spend(frames.len() as u64)?;
            let level = frames.level_of(state).map_or(level, |blocked| level.max(blocked + 1));
            if level > top {
                continue;
            }
            match self.step(state, Wanted::Toward(eventuality, level), turn)? {
                Ok(step) if step.fulfilled.contains(&eventuality) => {
                    let (mut steps, mut from) = (vec![step], at);
                    while from > 0 {
                        steps.push(std::mem::take(&mut reached[from].0));
                        from = reached[from].1;
                    }
                    steps.reverse();
                    return Ok(Some(steps));
                }
                Ok(step) => {
                    queue.extend([(Reverse(level), at), (Reverse(level - 1), reached.len())]);
                    reached.push((step, at));
                }
                Err(Refusal { core, is_dead: true }) => {
                    let core = self.generalised(core, Wanted::Any, turn)?;
                    self.bury(core);
                }
                Err(Refusal { core, .. }) => {
                    let mut core =
                        self.generalised(core, Wanted::Toward(eventuality, level), turn)?;
                    let mut highest = level;
                    while highest < top
                        && let Err(refusal) =
                            self.step(&core, Wanted::Toward(eventuality, highest + 1), turn)?
                    {
                        (core, highest) = (refusal.core, highest + 1);
                    }
                    self.block(core, eventuality, highest);
                    queue.push((Reverse(highest + 1), at));
                }
            }
        }
        Ok(None)
    }

    /// Moves blocked states up a level where they can be. If that empties a level, those above it
    /// are dead.
    fn propagate(&mut self, eventuality: Signal, turn: &mut Turn) -> Result<(), Stop> {
        for level in 0..self.levels(eventuality).len() - 1 {
            for state in self.levels(eventuality)[level].blocked.clone() {
                if self.levels(eventuality)[level].blocked.contains(&state)
                    && let Err(refusal) =
                        self.step(&state, Wanted::Toward(eventuality, level + 1), turn)?
                {
                    self.block(refusal.core, eventuality, level + 1);
                }
            }
            if self.levels(eventuality)[level].blocked.is_empty() {
                for Level { blocked, switch } in self.levels(eventuality).split_off(level + 1) {
                    blocked.into_iter().for_each(|state| self.bury(state));
                    // The lower levels imply this switch, and its clauses now hold anyway.
                    self.sat.add([switch]);
                }
                break;
            }
        }
        Ok(())
    }
}
