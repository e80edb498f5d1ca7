//! Running a model to find its symmetry, and to lift the paths of stored states to real ones.

use super::BoundPromela;
use super::merge::StepMerger;
use super::steps::{StepGenerator, no_such_step};
use crate::base::Result;
use crate::models::promela::program::VariableId;
use crate::models::promela::reduce::Liveness;
use crate::models::promela::symmetry::{
    self, DeathSteps, Group, Permutation, Permuter, Start, Started, Starter, Subject,
};
use crate::product::model::Choice;
use crate::product::model::successors::{Outcome, Participant, ProcessId, Successors};
use crate::product::model::symmetry::{Lifter, Symmetry};

/// The most words in the states on the way to the sample.
const LONGEST_START: usize = 1 << 18;

impl BoundPromela {
    pub(super) fn find_symmetry(
        &self,
        liveness: &[Liveness],
        scratch: &[VariableId],
        death_steps: DeathSteps,
    ) -> (Symmetry, Option<Group>) {
        let Self { program, layout, .. } = self;
        let start = match symmetry::may_have_copies(program).then(|| Starter::of(program)) {
            None => None,
            Some(Ok(starter)) => self.start(starter),
            Some(Err(cause)) => {
                return (symmetry::ruled_out(program, &program.active, &cause), None);
            }
        };
        let Some(start) = &start else { return Default::default() };
        let places = self
            .probe_info
            .iter()
            .map(|it| it.place.as_ref().unwrap_or(&program.proctypes[0].place));
        let probe_places = places.cloned().collect();
        symmetry::find(
            &Subject { program, layout, liveness, scratch, probe_places, start },
            death_steps,
        )
    }

    /// Lets the starter move alone until it has no `run` ahead. `None` if it cannot, or takes too long.
    fn start(&self, starter: Option<Starter>) -> Option<Start> {
        let (mut generator, mut out) = (StepGenerator::new(self), Successors::default());
        let mut start =
            Start { states: vec![self.initial.clone()], processes: Vec::new(), is_exact: true };
        loop {
            let state = start.states.last()?;
            let started = self.processes(state).map(|it| Started {
                proctype: it.id,
                frame: it.frame,
                location: it.at,
            });
            start.processes = started.collect();
            let is_early = |it: &&Starter| {
                start.processes.get(it.pid).is_some_and(|own| it.early.contains(own.location.0))
            };
            let Some(starter) = starter.as_ref().filter(is_early) else { return Some(start) };
            out.clear();
            generator
                .successors(state, &mut out)
                .ok()
                .filter(|()| start.states.len() * state.len() < LONGEST_START)?;
            self.take_executors(&mut out, 0);
            start.is_exact &= start.processes.len() == 1 && out.steps.len() == 1;
            let is_own = |at: &usize| {
                out.steps[*at].outcome == Outcome::Done
                    && out.participants(*at).all(|it| usize::from(it.process.0) == starter.pid)
            };
            let step = (0..out.steps.len()).find(is_own)?;
            start.states.push(out.target(&out.steps[step]).to_vec());
        }
    }
}

/// The stored state is always the real one under `permutation`, but for the members that have died.
pub(super) struct PromelaLifter<'a> {
    model: &'a BoundPromela,
    group: &'a Group,
    generator: StepGenerator<'a>,
    merger: StepMerger,
    permuter: Permuter<'a>,
    /// Both are empty before the initial state.
    stored: Vec<u64>,
    real: Vec<u64>,
    permutation: Permutation,
}

impl<'a> PromelaLifter<'a> {
    pub(super) fn new(model: &'a BoundPromela, group: &'a Group) -> Self {
        let (generator, permuter, permutation) =
            (StepGenerator::new(model), group.permuter(), group.identity());
        let (merger, stored, real) = Default::default();
        Self { model, group, generator, merger, permuter, stored, real, permutation }
    }

    /// The steps of the model as written.
    fn steps(generator: &mut StepGenerator, state: &[u64]) -> Result<Successors> {
        let mut out = Successors::default();
        generator.successors(state, &mut out)?;
        generator.machine.model.take_executors(&mut out, 0);
        Ok(out)
    }

    /// Takes a single step from the stored state, and the one from the real state that has it as its image.
    fn follow(&mut self, choice: Choice) -> Result<Choice> {
        let stored = Self::steps(&mut self.generator, &self.stored)?;
        let real = Self::steps(&mut self.generator, &self.real)?;
        let wanted = stored.steps.get(choice.0 as usize).ok_or_else(no_such_step)?;
        let renames: Vec<_> = self.group.renames(&self.permutation).collect();
        let renamed = |process: ProcessId| {
            renames.iter().find(|it| it.from == process).map_or(process, |it| it.to)
        };
        let participants = |steps: &Successors, at, name: &dyn Fn(ProcessId) -> ProcessId| {
            let mut all: Vec<_> = steps
                .participants(at)
                .map(|it| Participant { process: name(it.process), ..it })
                .collect();
            all[1..].sort_unstable();
            all
        };
        let (is_fault, count) =
            (wanted.outcome == Outcome::Fault, |state| self.model.processes(state).count());
        // The youngest process dies, whoever that is.
        let is_death = !is_fault && count(stored.target(wanted)) < count(&self.stored);
        let movers = participants(&stored, choice.0 as usize, &|it| it);
        let target = self
            .permuter
            .image(if is_fault { &[] } else { stored.target(wanted) }, &self.group.identity());
        let found = real.steps.iter().enumerate().find(|(at, step)| {
            step.outcome == wanted.outcome
                && (is_death || participants(&real, *at, &renamed) == movers)
                && (is_fault || self.permuter.image(real.target(step), &self.permutation) == target)
        });
        let (at, step) = found.ok_or_else(no_such_step)?;
        if !is_fault {
            (self.stored, self.real) = (stored.target(wanted).to_vec(), real.target(step).to_vec());
        }
        Ok(Choice(at as u32))
    }
}

impl Lifter for PromelaLifter<'_> {
    fn take(&mut self, choice: Choice, out: &mut Vec<Choice>) -> Result<bool> {
        if self.real.is_empty() {
            (self.stored, self.real) = (self.model.initial.clone(), self.model.initial.clone());
            out.push(choice);
            return Ok(true);
        }
        let singles = match self.model.merges_steps {
            true => self.merger.unfold(&mut self.generator, &self.stored, choice)?,
            false => vec![choice],
        };
        for single in singles {
            out.push(self.follow(single)?);
        }
        let Some((stored, further)) = self.permuter.canonical(&self.stored) else {
            return Ok(true);
        };
        self.permutation.iter_mut().for_each(|it| *it = further[usize::from(*it)]);
        self.stored = stored.to_vec();
        while let Some(pid) = self.permuter.due_to_die(&self.real) {
            let steps = Self::steps(&mut self.generator, &self.real)?;
            let at = steps.steps.iter().position(|it| it.mover == pid).ok_or_else(no_such_step)?;
            self.real = steps.target(&steps.steps[at]).to_vec();
            out.push(Choice(at as u32));
        }
        Ok(true)
    }

    fn state(&self) -> &[u64] {
        &self.real
    }
}
