//! Completes the machine's records to whole steps. A record that is still inside an `atomic` or a
//! `d_step` is followed, depth first, along all its branches.

use std::ops::Range;

use foldhash::HashSet;

use super::BoundPromela;
use super::machine::{self, VirtualMachine};
use super::records::{self, Record};
use crate::base::{Error, Result};
use crate::models::promela::code::Note;
use crate::models::promela::code::interpreter::TakenNote;
use crate::models::promela::limits;
use crate::product::model::Choice;
use crate::product::model::successors::{Outcome, ProcessId, ProcessSet, StepEntry, Successors};

/// From this depth on, a step is checked for an endless loop. It must be a power of two.
const WATCHED_DEPTH: u32 = 8;
/// How deep into a step a description goes, so that its size is bounded.
const LOGGED_DEPTH: u32 = 2048;

/// A step that has begun and may not be finished.
#[derive(Clone, Copy)]
struct PartialStep {
    mover: ProcessId,
    /// The process that moves next: the mover, or the receiver of the last rendezvous.
    in_control: ProcessId,
    outcome: Outcome,
    /// The processes that have taken part in a rendezvous.
    partners: ProcessSet,
    /// How many records came before its last.
    depth: u32,
    /// Its last link in the [`StepLogger`], if there is one.
    link: Option<u32>,
}

/// What happened in one step.
pub(super) struct StepLog {
    pub notes: Vec<TakenNote>,
    pub outcome: Outcome,
    pub mover: ProcessId,
    pub is_endless: bool,
    pub target: Vec<u64>,
}

/// Collects the notes of all steps from a state. Steps that begin alike share links, so these form
/// a tree.
#[derive(Default)]
struct StepLogger {
    /// Past this depth in a step, it keeps only the problems.
    depth: u32,
    notes: Vec<TakenNote>,
    /// For each link: the link before it, and the notes of one record.
    links: Vec<(Option<u32>, Range<usize>)>,
    /// For each step: its last link, and whether it loops for ever.
    steps: Vec<(Option<u32>, bool)>,
}

/// The records that are yet to be followed, as a stack.
#[derive(Default)]
struct Pending {
    /// Each with where its words start.
    steps: Vec<(PartialStep, usize)>,
    words: Vec<u64>,
}

pub(super) struct StepGenerator<'a> {
    pub machine: VirtualMachine<'a>,
    pending: Pending,
    /// For Brent's cycle detection: the states on the current path at the depths that are powers of
    /// two.
    checkpoints: Vec<(ProcessId, Vec<u64>)>,
    logger: Option<StepLogger>,
}

impl<'a> StepGenerator<'a> {
    pub(super) fn new(model: &'a BoundPromela) -> Self {
        Self {
            machine: VirtualMachine::new(model),
            pending: Pending::default(),
            checkpoints: Vec::new(),
            logger: None,
        }
    }

    #[inline]
    pub(super) fn successors(&mut self, state: &[u64], out: &mut Successors) -> Result<()> {
        self.machine.load(state);
        self.machine.forget_accept();
        self.machine.all_moves()?;
        self.finish(out)
    }

    /// As [`Stepper::successors_of_each`](crate::product::model::Stepper::successors_of_each), for
    /// a model without priorities.
    pub(super) fn successors_of_each(
        &mut self,
        states: &[u64],
        width: usize,
        out: &mut Successors,
        ends: &mut Vec<u32>,
    ) -> Result<()> {
        let words = self.machine.moves_from_each(states, width, ends)?;
        // The targets stay where they are in this copy, between the headers.
        out.words.extend_from_slice(self.machine.records());
        if records::list_if_plain(out, words) {
            // All records have one size, so their offsets give their positions.
            ends.iter_mut().for_each(|end| *end /= words as u32 + 1);
        } else {
            self.finish_each(out, ends)?;
        }
        self.reset_scratch(out, 0);
        Ok(())
    }

    /// Completes the records in `out` to steps. `ends` has where each state's records end, and gets
    /// where its steps do.
    fn finish_each(&mut self, out: &mut Successors, ends: &mut Vec<u32>) -> Result<()> {
        let (mut end, enough) = (0, out.words.len() + Successors::BATCH_WORDS);
        for at in 0..ends.len() {
            for record in records::each(&out.words[end as usize..ends[at] as usize]) {
                let (start, Record { mover, partner, outcome, .. }) = (end + 1, record);
                end = start + record.state.len() as u32;
                if record.continues && outcome != Outcome::Fault {
                    self.pending.push(PartialStep::extended(None, &record), record.state);
                    continue;
                }
                if partner != ProcessId::NOBODY {
                    out.partners.push((out.steps.len() as u32, partner));
                }
                out.steps.push(StepEntry { start, end, mover, outcome });
            }
            self.follow_all(out, usize::MAX)?;
            ends[at] = out.steps.len() as u32;
            if out.words.len() >= enough {
                ends.truncate(at + 1);
                break;
            }
        }
        Ok(())
    }

    /// Completes the machine's records to steps, and resets the scratch variables in their targets.
    /// This may change the machine's source state.
    #[inline]
    pub(super) fn finish(&mut self, out: &mut Successors) -> Result<()> {
        self.finish_some(out, usize::MAX)
    }

    /// Like `finish`, but once there are more than `most` steps, the rest may be left out.
    #[inline]
    pub(super) fn finish_some(&mut self, out: &mut Successors, most: usize) -> Result<()> {
        let first = out.steps.len();
        self.dispatch_records(None, out);
        self.follow_all(out, first.saturating_add(most))?;
        self.reset_scratch(out, first);
        Ok(())
    }

    #[inline(always)]
    fn follow_all(&mut self, out: &mut Successors, most: usize) -> Result<()> {
        while let Some(&(root, _)) = self.pending.steps.last() {
            self.follow(root, out, most)?;
        }
        Ok(())
    }

    /// Resets the scratch variables in the targets of the steps from `first` on.
    #[inline(always)]
    fn reset_scratch(&self, out: &mut Successors, first: usize) {
        let model = self.machine.model;
        for range in &model.scratch {
            for step in out.steps[first..].iter().filter(|step| step.outcome != Outcome::Fault) {
                let target: &mut [u8] =
                    bytemuck::cast_slice_mut(&mut out.words[step.start as usize..]);
                target[range.clone()]
                    .copy_from_slice(&bytemuck::cast_slice(&model.initial)[range.clone()]);
            }
        }
    }

    #[inline(always)]
    fn dispatch_records(&mut self, before: Option<&PartialStep>, out: &mut Successors) {
        let notes = self.machine.interpreter.notes.as_deref().unwrap_or_default();
        self.pending.dispatch(self.machine.records(), before, out, &mut self.logger, notes);
    }

    /// Follows all branches of the step on top of the stack. If one never ends, the whole step
    /// becomes one run-time error, so that the result does not depend on how soon the loop is
    /// noticed. Empties the stack once `out` has more than `most` steps.
    fn follow(&mut self, root: PartialStep, out: &mut Successors, most: usize) -> Result<()> {
        let floor = self.pending.steps.len() - 1;
        let before =
            (self.pending.steps[floor].1, out.words.len(), out.steps.len(), out.partners.len());
        let mut branches = 0;
        while self.pending.steps.len() > floor
            && let Some((partial, start)) = self.pending.steps.pop()
        {
            if out.steps.len() > most {
                self.pending.steps.clear();
                self.pending.words.clear();
                break;
            }
            branches += 1;
            if branches > limits::BRANCHES
                || (partial.depth >= WATCHED_DEPTH && self.repeats(&partial, start))
            {
                self.pending.steps.truncate(floor);
                self.pending.words.truncate(before.0);
                out.words.truncate(before.1);
                out.steps.truncate(before.2);
                out.partners.truncate(before.3);
                out.push(&[], root.mover, Outcome::Fault);
                if let Some(logger) = &mut self.logger {
                    logger.steps.truncate(before.2);
                    logger.steps.push((root.link, true));
                }
                break;
            }
            self.machine.load(&self.pending.words[start..]);
            self.machine.moves_of(partial.in_control.0.into())?;
            if !self.machine.has_records() {
                partial.emit(&self.pending.words[start..], out, &mut self.logger);
            }
            self.pending.words.truncate(start);
            self.dispatch_records(Some(&partial), out);
            // The stack and the finished steps share twice the allowance of the machine's records.
            if self.pending.words.len() + out.words.len() > 2 * limits::SUCCESSOR_WORDS {
                return Err(machine::too_many_successors());
            }
        }
        Ok(())
    }

    /// Whether the path has come back to its last checkpoint.
    fn repeats(&mut self, partial: &PartialStep, start: usize) -> bool {
        let (state, level) =
            (&self.pending.words[start..], (partial.depth / WATCHED_DEPTH).ilog2() as usize);
        if !partial.depth.is_power_of_two() {
            let (in_control, earlier) = &self.checkpoints[level];
            return *in_control == partial.in_control && earlier == state;
        }
        self.checkpoints
            .resize(self.checkpoints.len().max(level + 1), (ProcessId::NOBODY, Vec::new()));
        self.checkpoints[level].0 = partial.in_control;
        state.clone_into(&mut self.checkpoints[level].1);
        false
    }

    /// Takes the steps from `state` again in the interpreter, with notes.
    fn logged(&mut self, state: &[u64], depth: u32) -> Result<(StepLogger, Successors)> {
        let mut out = Successors::default();
        (self.logger, self.machine.interpreter.notes) =
            (Some(StepLogger { depth, ..StepLogger::default() }), Some(Vec::new()));
        let walked = self.successors(state, &mut out);
        self.machine.interpreter.notes = None;
        let logger = self.logger.take().unwrap_or_default();
        walked.map(|()| (logger, out))
    }

    /// For each step, the numbers of its transitions.
    pub(super) fn statements(&mut self, state: &[u64]) -> Result<Vec<Vec<i32>>> {
        let (logger, out) = self.logged(state, u32::MAX)?;
        let numbers = |step| {
            let notes = logger.notes_of(step).map(|at| logger.notes[at]);
            notes.filter(|it| it.0 == Note::Statement).map(|it| it.1).collect()
        };
        Ok((0..out.steps.len()).map(numbers).collect())
    }

    /// The note of each problem, with the first step that has it. A step that never ends has no note.
    pub(super) fn problems(&mut self, state: &[u64]) -> Result<Vec<(Choice, Option<TakenNote>)>> {
        let (logger, out) = self.logged(state, 0)?;
        let (mut problems, mut seen) = (Vec::new(), HashSet::default());
        for (at, _) in out.steps.iter().enumerate().filter(|it| it.1.outcome != Outcome::Done) {
            let own = logger
                .notes_of(at)
                .filter(|&note| seen.insert(note))
                .map(|note| Some(logger.notes[note]));
            let endless = logger.steps[at].1.then_some(None);
            problems.extend(own.chain(endless).map(|note| (Choice(at as u32), note)));
        }
        Ok(problems)
    }

    pub(super) fn log(&mut self, state: &[u64], choice: Choice) -> Result<StepLog> {
        let (logger, out) = self.logged(state, LOGGED_DEPTH)?;
        let step = out.steps.get(choice.0 as usize).ok_or_else(no_such_step)?;
        let is_endless = logger.steps[choice.0 as usize].1;
        Ok(StepLog {
            notes: logger.notes_of(choice.0 as usize).map(|at| logger.notes[at]).collect(),
            outcome: step.outcome,
            mover: step.mover,
            is_endless,
            target: out.target(step).to_vec(),
        })
    }
}

pub(super) fn no_such_step() -> Error {
    Error::new("the model has no such step")
}

impl Pending {
    #[inline(always)]
    fn push(&mut self, partial: PartialStep, state: &[u64]) {
        self.steps.push((partial, self.words.len()));
        self.words.extend_from_slice(state);
    }

    /// Appends the finished records to `out`, and the others to the stack. They go on from `before`.
    #[inline(always)]
    fn dispatch(
        &mut self,
        records: &[u64],
        before: Option<&PartialStep>,
        out: &mut Successors,
        logger: &mut Option<StepLogger>,
        notes: &[TakenNote],
    ) {
        let mut notes = notes.split(|taken| taken.0 == Note::Record);
        for record in records::each(records) {
            if before.is_none() && !record.continues && logger.is_none() {
                out.push(record.state, record.mover, record.outcome);
                if record.partner != ProcessId::NOBODY {
                    out.add_partner(record.partner);
                }
                continue;
            }
            let mut partial = PartialStep::extended(before, &record);
            if let Some(logger) = logger {
                partial.link = logger.link(&partial, notes.next().unwrap_or(&[]));
            }
            if record.continues && record.outcome != Outcome::Fault {
                self.push(partial, record.state);
            } else {
                partial.emit(record.state, out, logger);
            }
        }
    }
}

impl PartialStep {
    #[inline(always)]
    fn extended(before: Option<&Self>, record: &Record<'_>) -> Self {
        let Record { mover, partner, outcome, .. } = *record;
        let mut partial = match before {
            Some(before) => Self { depth: before.depth + 1, ..*before },
            None => Self {
                mover,
                in_control: mover,
                outcome,
                partners: ProcessSet::default(),
                depth: 0,
                link: None,
            },
        };
        if outcome != Outcome::Done {
            partial.outcome = outcome;
        }
        if partner != ProcessId::NOBODY {
            partial.in_control = partner;
            partial.partners.insert(partner);
        }
        partial
    }

    #[inline(always)]
    fn emit(&self, state: &[u64], out: &mut Successors, logger: &mut Option<StepLogger>) {
        out.push(state, self.mover, self.outcome);
        out.add_partners(self.mover, &self.partners);
        logger.iter_mut().for_each(|logger| logger.steps.push((self.link, false)));
    }
}

impl StepLogger {
    /// The positions of a step's notes, in order.
    fn notes_of(&self, step: usize) -> impl Iterator<Item = usize> {
        let links: Vec<_> =
            std::iter::successors(self.steps[step].0, |&link| self.links[link as usize].0)
                .collect();
        links.into_iter().rev().flat_map(|link| self.links[link as usize].1.clone())
    }

    fn link(&mut self, partial: &PartialStep, notes: &[TakenNote]) -> Option<u32> {
        let start = self.notes.len();
        self.notes.extend(
            notes.iter().filter(|taken| partial.depth < self.depth || taken.0 == Note::Problem),
        );
        if self.notes.len() == start {
            return partial.link;
        }
        self.links.push((partial.link, start..self.notes.len()));
        Some(self.links.len() as u32 - 1)
    }
}
