//! Which processes may extend the chains from one stored state.
//!
//! A process that was already independent in that state is not followed unless the first step moves
//! it, since the chain to the state stopped early on purpose. Nor is one that cannot become
//! independent where it is. So most steps need only a look at the processes that they move.

use super::machine::{ALL_ENDS, EndSet, NO_ENDS, VirtualMachine, pc_at};
use crate::models::promela::lower::{IndependenceTest, Standing};
use crate::product::model::successors::ProcessId;

#[derive(Default)]
pub(super) struct Candidates {
    /// The offset of each process's frame in the stored state, and then that of their end.
    frames: Vec<usize>,
    /// The processes that may be followed even if the first step does not move them.
    waiting: Vec<usize>,
    /// Those, and the ones that it moves or starts, in ascending order.
    pub followed: Vec<usize>,
    footprints: Footprints,
    /// For each process, the ends that the other processes and the probes may use. The last entry
    /// serves for any process that is started later.
    used_by_others: Vec<EndSet>,
    /// The ends whose other end is in several footprints. Using one can enable a process that
    /// another then disables.
    contested: EndSet,
}

/// What is known of the footprints in the stored state.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Footprints {
    #[default]
    Unknown,
    /// Footprints only shrink, so they are valid for all that follows.
    Gathered,
    /// Some process counts as using every end, as when it may start another. So they are gathered
    /// again after each first step.
    Unbounded,
}

impl Candidates {
    /// Starts on a stored state.
    #[inline]
    pub(super) fn begin(&mut self, machine: &mut VirtualMachine<'_>, state: &[u64]) {
        let model = machine.model;
        let end = machine.find_processes(state);
        self.frames.clear();
        let frames = machine.processes.iter().map(|(frame, _)| *frame).chain([end]);
        self.frames.extend(frames.map(|frame| (frame - model.layout.map.source) as usize));
        self.waiting.clear();
        self.footprints = Footprints::Unknown;
        let is_initial = machine.processes.len() == model.program.active.len()
            && state.get(..model.initial.len()).is_some_and(|it| it.iter().eq(&model.initial));
        if !is_initial && !model.has_footprints {
            return;
        }
        for pid in 0..machine.processes.len() {
            let waits = match machine.processes[pid].1.reduction.test {
                IndependenceTest::Never => false,
                _ if is_initial => true,
                IndependenceTest::Always => false,
                IndependenceTest::Routine(_) => {
                    self.gather_once(machine, state);
                    self.footprints == Footprints::Unbounded
                        || self.standing(machine, pid) == Standing::Waiting
                }
            };
            if waits {
                self.waiting.push(pid);
            }
        }
    }

    /// Whether any process might be followed after a step of `mover` and `partners` from the stored
    /// `state` to `target`. If so, gets ready for the chains that begin with that step.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        machine: &mut VirtualMachine<'_>,
        [state, target]: [&[u64]; 2],
        mover: ProcessId,
        partners: &[(u32, ProcessId)],
    ) -> bool {
        let (model, count) = (machine.model, self.frames.len() - 1);
        let pc = |frame: usize| pc_at(bytemuck::cast_slice(target), frame, model.layout.pc_width());
        let has_test = |pid: usize| {
            pid < count
                && model.code.entries[pc(self.frames[pid])].reduction.test
                    != IndependenceTest::Never
        };
        self.followed.clear();
        if has_test(mover.0.into()) {
            self.followed.push(mover.0.into());
        }
        if !partners.is_empty() || !self.waiting.is_empty() {
            self.followed
                .extend(partners.iter().map(|it| it.1.0.into()).filter(|&pid| has_test(pid)));
            self.followed.extend_from_slice(&self.waiting);
            self.followed.sort_unstable();
            self.followed.dedup();
        }
        let starts_processes = pc(self.frames[count]) != 0;
        if self.followed.is_empty() && !starts_processes {
            return false;
        }
        if model.has_footprints {
            self.gather_once(machine, state);
        }
        if self.footprints == Footprints::Unbounded {
            machine.load(target);
            self.gather(machine);
        } else if starts_processes || machine.processes.len() != count {
            machine.find_processes(target);
        }
        self.followed.extend(count..machine.processes.len());
        true
    }

    /// Whether the steps of a candidate may enable a process that another could disable again.
    #[inline]
    pub(super) fn may_lose_fair_runs(&self, machine: &mut VirtualMachine<'_>, pid: usize) -> bool {
        (self.contested != NO_ENDS || machine.processes[pid].1.reduction.enables_senders)
            && self.fair_standing(machine, pid) != Standing::Independent
    }

    /// Whether the steps of a process of the machine's source state may extend a chain.
    #[inline(always)]
    pub(super) fn standing(&self, machine: &mut VirtualMachine<'_>, pid: usize) -> Standing {
        match machine.model.is_for_fairness {
            true => self.fair_standing(machine, pid),
            false => machine.standing(pid, || self.used_by_others(pid)),
        }
    }

    fn fair_standing(&self, machine: &mut VirtualMachine<'_>, pid: usize) -> Standing {
        if machine.processes[pid].1.reduction.enables_senders {
            return Standing::Dependent;
        }
        machine
            .standing(pid, || [0, 1].map(|end| self.used_by_others(pid)[end] | self.contested[end]))
    }

    #[inline(always)]
    fn used_by_others(&self, pid: usize) -> EndSet {
        self.used_by_others[pid.min(self.used_by_others.len() - 1)]
    }

    /// Gathers the footprints of the stored `state`, unless that has been done.
    #[inline(always)]
    fn gather_once(&mut self, machine: &mut VirtualMachine<'_>, state: &[u64]) {
        if self.footprints == Footprints::Unknown {
            machine.load(state);
            self.footprints = self.gather(machine);
        }
    }

    /// Computes `used_by_others` and `contested` from the machine's source state.
    fn gather(&mut self, machine: &mut VirtualMachine<'_>) -> Footprints {
        self.used_by_others.clear();
        // The ends that are in at least one footprint, and in at least two. A probe counts twice.
        let mut once = machine.footprint(None).unwrap_or(ALL_ENDS);
        let mut twice = once;
        for pid in 0..machine.processes.len() {
            let Some(own) = machine.footprint(Some(pid)) else {
                self.used_by_others.clear();
                self.used_by_others.push(ALL_ENDS);
                self.contested = NO_ENDS;
                return Footprints::Unbounded;
            };
            twice = [0, 1].map(|end| twice[end] | (once[end] & own[end]));
            once = [0, 1].map(|end| once[end] | own[end]);
            self.used_by_others.push(own);
        }
        self.used_by_others.push(NO_ENDS);
        for own in &mut self.used_by_others {
            *own = [0, 1].map(|end| twice[end] | (once[end] & !own[end]));
        }
        self.contested = [twice[1], twice[0]];
        Footprints::Gathered
    }
}
