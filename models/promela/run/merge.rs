//! Partial-order reduction. After each step, independent steps are taken at once, one process at a
//! time. Such a sequence is a *chain*, and only the state at its end is stored.
//!
//! All steps are taken from every stored state, so no cycle can postpone a process for ever, and
//! the result does not depend on the search. Ending a chain early is always sound, so the rules for
//! that affect only speed.
//!
//! A chain has all the processes that move in it as participants. docs/reductions.md says which
//! independent steps could still lose a fair run, and why no others do.

use std::sync::atomic::Ordering::Relaxed;

use super::machine::{ALL_ENDS, EndSet, NO_ENDS, VirtualMachine, pc_at};
use super::steps::{StepGenerator, no_such_step};
use crate::base::Result;
use crate::models::promela::lower::NO_OP;
use crate::product::model::Choice;
use crate::product::model::successors::{Outcome, ProcessId, ProcessSet, Successors};

/// The most steps in a chain, and the most chains that may branch from one first step.
const LONGEST_CHAIN: u32 = 512;
const MOST_OUTCOMES: usize = 32;

#[derive(Default)]
pub(super) struct StepMerger {
    /// The steps from the stored state, followed by the tree of steps that extend one of them.
    tree: Successors,
    /// For each step of that tree, the step before it.
    parents: Vec<usize>,
    pending: Vec<Chain>,
    /// For each process, the ends that the other processes and the probes may use. The last entry
    /// serves for any process that is started later.
    used_by_others: Vec<EndSet>,
    /// The ends whose other end is in several footprints. Using one can enable a process that
    /// another then disables.
    contested: EndSet,
    /// For each process, whether it was already independent in the stored state. The previous chain
    /// then stopped early on purpose, so the process is not followed unless the first step moves
    /// it.
    was_independent: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Chain {
    /// Its last step in the tree.
    node: usize,
    length: u32,
    /// The processes that take part in it, with or without the first mover.
    partners: ProcessSet,
    /// Once the chain has entered a loop, an earlier node to compare with, for Brent's cycle
    /// detection. From then on it may not branch.
    checkpoint: Option<usize>,
}

impl StepMerger {
    pub(super) fn successors(
        &mut self,
        generator: &mut StepGenerator<'_>,
        state: &[u64],
        out: &mut Successors,
    ) -> Result<()> {
        self.explore(generator, state, |merger, root, chain| {
            let (tree, first) = (&merger.tree, merger.tree.steps[root]);
            out.push(tree.target(&tree.steps[chain.node]), first.mover, first.outcome);
            out.add_partners(first.mover, &chain.partners);
        })
    }

    /// The steps of the unreduced model that make up a chain.
    pub(super) fn unfold(
        &mut self,
        generator: &mut StepGenerator<'_>,
        state: &[u64],
        choice: Choice,
    ) -> Result<Vec<Choice>> {
        let (mut position, mut found) = (0, None);
        self.explore(generator, state, |merger, root, chain| {
            if position == choice.0 {
                let nodes = std::iter::successors(Some(chain.node), |&node| {
                    (node != root).then(|| merger.parents[node])
                });
                let states: Vec<_> = nodes
                    .map(|node| merger.tree.target(&merger.tree.steps[node]).to_vec())
                    .collect();
                found = Some((root, states));
            }
            position += 1;
        })?;
        let (root, states) = found.ok_or_else(no_such_step)?;
        let (mut choices, mut all) = (vec![Choice(root as u32)], Successors::default());
        for pair in states.windows(2).rev() {
            all.clear();
            generator.successors(&pair[1], &mut all)?;
            let position = all
                .steps
                .iter()
                .position(|step| step.outcome == Outcome::Done && all.target(step) == pair[0]);
            choices.push(Choice(position.ok_or_else(no_such_step)? as u32));
        }
        Ok(choices)
    }

    /// Calls `emit` with each chain from `state`, and its first step.
    #[inline(always)]
    fn explore(
        &mut self,
        generator: &mut StepGenerator<'_>,
        state: &[u64],
        mut emit: impl FnMut(&Self, usize, &Chain),
    ) -> Result<()> {
        let machine = &mut generator.machine;
        machine.load(state);
        let may_start_processes = self.gather_footprints(machine);
        let initial = &machine.model.initial;
        let is_initial = state.starts_with(initial)
            && machine.processes.len() == machine.model.program.active.len();
        self.was_independent.clear();
        for pid in 0..machine.processes.len() {
            let is_independent = !is_initial && self.may_merge(machine, pid);
            self.was_independent.push(is_independent);
        }
        let times_out = machine.all_moves()?;
        self.tree.clear();
        self.parents.clear();
        generator.finish(&mut self.tree)?;

        let rivals =
            if times_out { self.rivals(&generator.machine) } else { ProcessSet::default() };
        let (roots, words, mut listed) = (self.tree.steps.len(), self.tree.words.len(), 0);
        for root in 0..roots {
            let (step, mut moved, mut partners) =
                (self.tree.steps[root], ProcessSet::default(), rivals);
            while let Some(&(_, partner)) =
                self.tree.partners.get(listed).filter(|(at, _)| *at as usize == root)
            {
                [&mut moved, &mut partners].into_iter().for_each(|set| set.insert(partner));
                listed += 1;
            }
            let may_follow = |merger: &Self, pid: usize| {
                merger.was_independent.get(pid) != Some(&true)
                    || pid == usize::from(step.mover.0)
                    || moved.contains(ProcessId(pid as u8))
            };
            let first = Chain { node: root, length: 0, partners, checkpoint: None };
            if step.outcome != Outcome::Done
                || !self.has_candidate(&generator.machine, root, may_follow)
            {
                emit(self, root, &first);
                continue;
            }
            if may_start_processes {
                generator.machine.load(self.tree.target(&step));
                self.gather_footprints(&mut generator.machine);
            }
            self.pending.push(first);
            let mut outcomes = 1;
            while let Some(chain) = self.pending.pop() {
                if !self.extend(generator, chain, &mut outcomes, may_follow)? {
                    emit(self, root, &chain);
                }
            }
            self.tree.steps.truncate(roots);
            self.tree.words.truncate(words);
            self.parents.truncate(roots);
        }
        Ok(())
    }

    /// For a state in which `timeout` is true: the processes that are to count as moving in each
    /// step. If several can move there, one of them might be disabled in a state that a chain skips,
    /// so under fairness none is taken to be neglected.
    #[cold]
    fn rivals(&self, machine: &VirtualMachine<'_>) -> ProcessSet {
        let mut rivals = ProcessSet::default();
        if self.tree.steps.windows(2).any(|pair| pair[0].mover != pair[1].mover) {
            machine.model.alters_fairness.store(true, Relaxed);
            let steps = self.tree.steps.iter().filter(|_| machine.model.is_for_fairness);
            steps.for_each(|step| rivals.insert(step.mover));
        }
        rivals
    }

    /// Whether the steps of a process of the source state may extend a chain.
    #[inline(always)]
    fn may_merge(&self, machine: &mut VirtualMachine<'_>, pid: usize) -> bool {
        match machine.model.is_for_fairness {
            true => self.keeps_fair_runs(machine, pid),
            false => machine.is_independent(pid, self.used_by_others(pid)),
        }
    }

    /// Whether they are independent, and enable no process that another could disable again.
    #[inline]
    fn keeps_fair_runs(&self, machine: &mut VirtualMachine<'_>, pid: usize) -> bool {
        let used = self.used_by_others(pid);
        !machine.processes[pid].1.reduction.enables_senders
            && machine.is_independent(pid, [0, 1].map(|end| used[end] | self.contested[end]))
    }

    #[inline(always)]
    fn used_by_others(&self, pid: usize) -> EndSet {
        self.used_by_others[pid.min(self.used_by_others.len() - 1)]
    }

    /// Computes `used_by_others` and `contested` from the source state. Footprints only shrink, so the result is
    /// valid for all that follows that state. Returns whether some process counts as using every
    /// end.
    #[inline]
    fn gather_footprints(&mut self, machine: &mut VirtualMachine<'_>) -> bool {
        let count = machine.processes.len();
        self.used_by_others.clear();
        // The ends that are in at least one footprint, and in at least two. A probe counts twice.
        let mut once = machine.footprint(None).unwrap_or(ALL_ENDS);
        let mut twice = once;
        for pid in 0..count {
            let Some(own) = machine.footprint(Some(pid)) else {
                self.used_by_others.clear();
                self.used_by_others.resize(count + 1, ALL_ENDS);
                self.contested = NO_ENDS;
                return true;
            };
            twice = [0, 1].map(|end| twice[end] | (once[end] & own[end]));
            once = [0, 1].map(|end| once[end] | own[end]);
            self.used_by_others.push(own);
        }
        self.used_by_others.push(NO_ENDS);
        self.contested = [twice[1], twice[0]];
        self.used_by_others
            .iter_mut()
            .for_each(|own| *own = [0, 1].map(|end| twice[end] | (once[end] & !own[end])));
        false
    }

    /// A quick test of whether any process might be independent after a step.
    #[inline(always)]
    fn has_candidate(
        &self,
        machine: &VirtualMachine<'_>,
        node: usize,
        may_follow: impl Fn(&Self, usize) -> bool,
    ) -> bool {
        let (layout, state) =
            (&machine.model.layout, bytemuck::cast_slice(self.tree.target(&self.tree.steps[node])));
        let (mut frame, mut pid) = (layout.globals.size as usize, 0);
        while let pc @ 1.. = pc_at(state, frame, layout.pc_width()) {
            let entry = &machine.model.code.entries[pc];
            if entry.reduction.is_independent != NO_OP && may_follow(self, pid) {
                return true;
            }
            (frame, pid) = (frame + entry.frame_size as usize, pid + 1);
        }
        false
    }

    /// Extends the chain by the steps of the first independent process. Returns whether there is
    /// one.
    fn extend(
        &mut self,
        generator: &mut StepGenerator<'_>,
        chain: Chain,
        outcomes: &mut usize,
        may_follow: impl Fn(&Self, usize) -> bool,
    ) -> Result<bool> {
        let last = self.tree.steps[chain.node];
        let repeats =
            |earlier: usize| self.tree.target(&self.tree.steps[earlier]) == self.tree.target(&last);
        if chain.length == LONGEST_CHAIN || chain.checkpoint.is_some_and(repeats) {
            return Ok(false);
        }
        let model = generator.machine.model;
        generator.machine.load(self.tree.target(&last));
        for pid in 0..generator.machine.processes.len() {
            if !self.may_merge(&mut generator.machine, pid) || !may_follow(self, pid) {
                continue;
            }
            let loops =
                chain.checkpoint.is_some() || generator.machine.processes[pid].1.is_loop_head;
            generator.machine.moves_of(pid)?;
            if !generator.machine.has_records() {
                continue;
            }
            let might_alter = self.contested != NO_ENDS
                || generator.machine.processes[pid].1.reduction.enables_senders;
            let alters_fairness = might_alter
                && !model.alters_fairness.load(Relaxed)
                && !self.keeps_fair_runs(&mut generator.machine, pid);
            let first = self.tree.steps.len();
            let most = if loops { 1 } else { MOST_OUTCOMES + 1 - *outcomes };
            generator.finish_some(&mut self.tree, most)?;
            let added = &self.tree.steps[first..];
            // A step that fails is not merged. The chain ends before it, so that the search sees
            // the failure.
            if added.len() <= most && added.iter().all(|step| step.outcome == Outcome::Done) {
                *outcomes += added.len() - 1;
                if alters_fairness {
                    model.alters_fairness.store(true, Relaxed);
                }
                let mut partners = chain.partners;
                partners.insert(ProcessId(pid as u8));
                let kept = chain.checkpoint.filter(|_| !chain.length.is_power_of_two());
                let checkpoint = loops.then_some(kept.unwrap_or(chain.node));
                self.parents.resize(self.tree.steps.len(), chain.node);
                let nodes = (first..self.tree.steps.len()).rev();
                self.pending.extend(nodes.map(|node| Chain {
                    node,
                    length: chain.length + 1,
                    partners,
                    checkpoint,
                }));
                return Ok(true);
            }
            self.tree.steps.truncate(first);
            generator.machine.load(self.tree.target(&last));
        }
        Ok(false)
    }
}
