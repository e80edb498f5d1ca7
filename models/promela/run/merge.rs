//! Partial-order reduction. After each step, independent steps are taken at once, one process at a
//! time. Such a sequence is a *chain*, and only the state at its end is stored.
//!
//! All steps are taken from every stored state, so no cycle can postpone a process for ever, and
//! the result does not depend on the search. Ending a chain early is always sound, so the rules for
//! that affect only speed.
//!
//! A chain has all the processes that move in it as participants. docs/reductions.md says which
//! independent steps could still lose a fair run, and why no others do.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::candidates::Candidates;
use super::records;
use super::steps::{StepGenerator, no_such_step};
use crate::base::Result;
use crate::models::promela::lower::{IndependenceTest, Standing};
use crate::product::model::Choice;
use crate::product::model::path::trimmed;
use crate::product::model::successors::{Outcome, ProcessId, ProcessSet, StepEntry, Successors};

/// The most steps in a chain, and the most chains that may branch from one first step.
const LONGEST_CHAIN: u32 = 512;
const MOST_OUTCOMES: usize = 32;

#[derive(Default)]
pub(super) struct StepMerger {
    /// The first steps and their partners, taken out of the buffer that gets the chains. Their words
    /// stay there.
    roots: Vec<StepEntry>,
    partners: Vec<(u32, ProcessId)>,
    chains: Chains,
}

/// The search for the chains that begin with one step.
#[derive(Default)]
struct Chains {
    candidates: Candidates,
    /// That step, and those that extend it.
    tree: Successors,
    /// For each step of that tree, the step before it.
    parents: Vec<usize>,
    pending: Vec<Chain>,
    /// How many chains there are so far.
    outcomes: usize,
    /// Whether any has a step of another process than the first mover.
    has_other_movers: bool,
}

#[derive(Clone, Copy)]
struct Chain {
    /// Its last step in the tree.
    node: usize,
    length: u32,
    /// Once the chain has entered a loop, an earlier node to compare with, for Brent's cycle
    /// detection. From then on it may not branch.
    checkpoint: Option<usize>,
}

/// The choice of a chain's first step, and the states along the chain from its end backwards.
type Unfolded = (usize, Vec<Vec<u64>>);

impl StepMerger {
    pub(super) fn successors(
        &mut self,
        generator: &mut StepGenerator<'_>,
        state: &[u64],
        out: &mut Successors,
    ) -> Result<()> {
        self.merge(generator, state, out, None).map(drop)
    }

    /// As [`StepGenerator::successors_of_each`].
    pub(super) fn successors_of_each(
        &mut self,
        generator: &mut StepGenerator<'_>,
        states: &[u64],
        width: usize,
        out: &mut Successors,
        ends: &mut Vec<u32>,
    ) -> Result<()> {
        generator.successors_of_each(states, width, out, ends)?;
        self.take_roots(out, 0, 0);
        let (mut start, enough) = (0, out.words.len() + Successors::BATCH_WORDS);
        for (at, state) in states.chunks_exact(width).take(ends.len()).enumerate() {
            let roots = std::mem::replace(&mut start, ends[at] as usize)..ends[at] as usize;
            self.extend_each(generator, state, roots, out, None)?;
            ends[at] = out.steps.len() as u32;
            if out.words.len() >= enough {
                ends.truncate(at + 1);
                break;
            }
        }
        Ok(())
    }

    /// The steps of the unreduced model that make up a chain.
    pub(super) fn unfold(
        &mut self,
        generator: &mut StepGenerator<'_>,
        state: &[u64],
        choice: Choice,
    ) -> Result<Vec<Choice>> {
        let mut all = Successors::default();
        let found = self.merge(generator, state, &mut all, Some(choice))?;
        let (root, states) = found.ok_or_else(no_such_step)?;
        let mut choices = vec![Choice(root as u32)];
        for pair in states.windows(2).rev() {
            all.clear();
            generator.successors(&pair[1], &mut all)?;
            let position = all.steps.iter().position(|step| {
                step.outcome == Outcome::Done && trimmed(all.target(step)) == trimmed(&pair[0])
            });
            choices.push(Choice(position.ok_or_else(no_such_step)? as u32));
        }
        Ok(choices)
    }

    fn merge(
        &mut self,
        generator: &mut StepGenerator<'_>,
        state: &[u64],
        out: &mut Successors,
        wanted: Option<Choice>,
    ) -> Result<Option<Unfolded>> {
        let (first, first_partner) = (out.steps.len(), out.partners.len());
        generator.successors(state, out)?;
        self.take_roots(out, first, first_partner);
        self.extend_each(generator, state, 0..self.roots.len(), out, wanted)
    }

    /// Takes the steps and partners from these positions on out of `out`.
    fn take_roots(&mut self, out: &mut Successors, first: usize, first_partner: usize) {
        self.roots.clear();
        self.roots.extend(out.steps.drain(first..));
        // They are used up from the back.
        let partners = out.partners.drain(first_partner..).rev();
        self.partners.clear();
        self.partners.extend(partners.map(|(step, partner)| (step - first as u32, partner)));
    }

    /// Appends to `out` the chains that begin with these `roots`, which are the steps of `state`. It
    /// returns early with the one that has the `wanted` position.
    #[inline(always)]
    fn extend_each(
        &mut self,
        generator: &mut StepGenerator<'_>,
        state: &[u64],
        roots: Range<usize>,
        out: &mut Successors,
        wanted: Option<Choice>,
    ) -> Result<Option<Unfolded>> {
        let (chains, steps) = (&mut self.chains, &self.roots[roots.clone()]);
        let rivals = rivals(generator, state, steps)?;
        let is_wanted = |out: &Successors| wanted == Some(Choice(out.steps.len() as u32));
        chains.candidates.begin(&mut generator.machine, state);
        for (root, step) in roots.zip(steps) {
            let mut rest = self.partners.len();
            while rest > 0 && self.partners[rest - 1].0 as usize == root {
                rest -= 1;
            }
            let (partners, target) = (&self.partners[rest..], out.target(step));
            let is_plain = partners.is_empty() && rivals.is_none();
            let others = || {
                let mut others = rivals.unwrap_or_default();
                partners.iter().for_each(|&(_, partner)| others.insert(partner));
                others
            };
            if step.outcome == Outcome::Done
                && chains.candidates.find(
                    &mut generator.machine,
                    [state, target],
                    step.mover,
                    partners,
                )
            {
                let mut next = Some(chains.begin(target, step.mover));
                while let Some(mut chain) = next {
                    while chains.extend(generator, &mut chain)? {}
                    if is_wanted(out) {
                        let states =
                            chains.back_from(chain.node).map(|at| chains.state(at).to_vec());
                        return Ok(Some((root, states.collect())));
                    }
                    out.push(chains.state(chain.node), step.mover, Outcome::Done);
                    if !is_plain || chains.has_other_movers {
                        let mut others = others();
                        chains
                            .back_from(chain.node)
                            .for_each(|at| others.insert(chains.tree.steps[at].mover));
                        out.add_partners(step.mover, &others);
                    }
                    next = chains.pending.pop();
                }
            } else if is_wanted(out) {
                return Ok(Some((root, Vec::new())));
            } else {
                out.steps.push(*step);
                if !is_plain {
                    out.add_partners(step.mover, &others());
                }
            }
            self.partners.truncate(rest);
        }
        Ok(None)
    }
}

/// The processes that are to count as moving in each of the `steps` of `state`. If `timeout` enables
/// several there, one of them might be disabled in a state that a chain skips. So under fairness none
/// is taken to be neglected.
#[inline(always)]
fn rivals(
    generator: &mut StepGenerator<'_>,
    state: &[u64],
    steps: &[StepEntry],
) -> Result<Option<ProcessSet>> {
    let (model, machine) = (generator.machine.model, &mut generator.machine);
    if !model.reads_timeout
        || !model.is_for_fairness && model.alters_fairness.load(Relaxed)
        || steps.windows(2).all(|pair| pair[0].mover == pair[1].mover)
    {
        return Ok(None);
    }
    machine.load(state);
    machine.moves_of(steps[0].mover.0.into())?;
    if machine.has_records() {
        return Ok(None);
    }
    model.alters_fairness.store(true, Relaxed);
    let mut rivals = ProcessSet::default();
    steps.iter().for_each(|step| rivals.insert(step.mover));
    Ok(model.is_for_fairness.then_some(rivals))
}

impl Chains {
    /// Starts on a step to `target`, and returns the chain that has just that.
    #[inline(always)]
    fn begin(&mut self, target: &[u64], mover: ProcessId) -> Chain {
        self.tree.clear();
        self.tree.push(target, mover, Outcome::Done);
        self.parents.clear();
        self.pending.clear();
        (self.outcomes, self.has_other_movers) = (1, false);
        Chain { node: 0, length: 0, checkpoint: None }
    }

    #[inline(always)]
    fn state(&self, node: usize) -> &[u64] {
        self.tree.target(&self.tree.steps[node])
    }

    /// The steps of a chain, from its last to its first.
    fn back_from(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| (node != 0).then(|| self.parents[node]))
    }

    /// Extends the chain by the first step of the first candidate, and leaves the chains with that
    /// process's other steps pending. Returns whether there is one.
    #[inline(always)]
    fn extend(&mut self, generator: &mut StepGenerator<'_>, chain: &mut Chain) -> Result<bool> {
        let (model, last) = (generator.machine.model, chain.node);
        // No step of a chain starts or ends a process, so the frames stay where they are.
        let mut is_loaded = false;
        for &pid in &self.candidates.followed {
            let (machine, state) = (&mut generator.machine, self.state(last));
            if !machine.locate(pid, state)
                || machine.processes[pid].1.reduction.test == IndependenceTest::Never
            {
                continue;
            }
            if !std::mem::replace(&mut is_loaded, true) {
                let repeats = |earlier| trimmed(self.state(earlier)).iter().eq(trimmed(state));
                if chain.length == LONGEST_CHAIN || chain.checkpoint.is_some_and(repeats) {
                    return Ok(false);
                }
                machine.reload(state);
            }
            if self.candidates.standing(machine, pid) != Standing::Independent {
                continue;
            }
            let loops = chain.checkpoint.is_some() || machine.processes[pid].1.is_loop_head;
            let most = if loops { 1 } else { MOST_OUTCOMES + 1 - self.outcomes };
            machine.moves_of(pid)?;
            // Each record gives at least one step.
            if !(1..=most).contains(&records::each(machine.records()).take(most + 1).count()) {
                continue;
            }
            let alters_fairness = !model.alters_fairness.load(Relaxed)
                && self.candidates.may_lose_fair_runs(machine, pid);
            let first = self.tree.steps.len();
            generator.finish_some(&mut self.tree, most)?;
            let added = &self.tree.steps[first..];
            // A step that fails is not merged. The chain ends before it, so that the search sees
            // the failure.
            if added.len() > most || added.iter().any(|step| step.outcome != Outcome::Done) {
                self.tree.steps.truncate(first);
                is_loaded = false;
                continue;
            }
            if alters_fairness {
                model.alters_fairness.store(true, Relaxed);
            }
            self.outcomes += added.len() - 1;
            self.parents.resize(self.tree.steps.len(), last);
            let kept = chain.checkpoint.filter(|_| !chain.length.is_power_of_two());
            chain.checkpoint = loops.then_some(kept.unwrap_or(last));
            (chain.node, chain.length) = (first, chain.length + 1);
            self.has_other_movers |= pid != usize::from(self.tree.steps[0].mover.0);
            for node in (first + 1..self.tree.steps.len()).rev() {
                self.pending.push(Chain { node, ..*chain });
            }
            return Ok(true);
        }
        Ok(false)
    }
}
