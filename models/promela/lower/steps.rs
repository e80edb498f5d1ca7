//! The routines that make a record for each step of a process.

use super::statements::NumberedTransition;
use super::{Lowering, NO_OP, OnFault, Problem};
use crate::base::Result;
use crate::models::promela::code::memory::{AMBIGUITY, LIMIT, OUT, TIMEOUT, header, location};
use crate::models::promela::code::{Address, Op, Operand, Register, RoutineId, Width};
use crate::models::promela::program::{
    Action, Location, Operator, ProctypeId, Region, TransitionId,
};
use crate::product::model::successors::{Outcome, ProcessId};

/// The most statements of an `atomic` that are emitted in line after the first. That saves a call,
/// but repeats their code for every way into them.
const MOST_INLINED: usize = 12;

/// The routines that make the steps from one location.
#[derive(Clone, Copy)]
pub(crate) struct StepRoutines {
    /// Appends a record for each step that the process can start in the source state.
    pub moves: RoutineId,
    /// Whether it may offer a rendezvous, and so needs the table of listeners.
    pub offers: bool,
    /// The channels on which it may receive a rendezvous, each as the bit `id % 32`.
    pub listens: u32,
    /// Appends a record for each way in which it can receive the rendezvous in the cells.
    pub receives: RoutineId,
}

impl StepRoutines {
    pub(super) const NONE: Self = Self { moves: NO_OP, offers: false, listens: 0, receives: NO_OP };
}

/// How a step goes on after a statement.
pub(super) enum Continuation {
    /// The step is over.
    Nothing,
    /// With this statement, which is the only option and never blocks.
    Straight(TransitionId),
    /// In the routine that [`continue_atomic`](Lowering::continue_atomic) emits.
    InPlace,
    /// In the driver.
    Driver,
}

impl<'a> Lowering<'a> {
    /// Emits the routines for each location of a proctype.
    pub(super) fn proctype(&mut self, owner: ProctypeId) -> Result<Vec<StepRoutines>> {
        let graph = &self.program.proctypes[owner].graph;
        // Only the locations at which a record can leave the process need routines.
        let mut is_needed = vec![false; graph.locations.len()];
        is_needed[0] = true;
        for id in (0..graph.transitions.len()).map(TransitionId) {
            let statement = self.statement(owner, id);
            let sends = self.program.may_send_rendezvous(&statement.transition.action);
            is_needed[statement.transition.target.0] |=
                sends || !matches!(self.continuation(statement), Continuation::Straight(_));
        }
        let atomic_routine = self.routine(|this| this.continue_atomic(owner))?;
        let routines = graph.locations.iter().zip(is_needed).map(|(location, is_needed)| {
            if !is_needed {
                return Ok(StepRoutines::NONE);
            }
            let moves = self.routine(|this| this.moves(owner, location, atomic_routine))?;
            let listens =
                graph.options(location).fold(0, |all, step| all | self.listens(&step.action));
            let receives = if listens == 0 {
                NO_OP
            } else {
                self.routine(|this| this.receives(owner, location, atomic_routine))?
            };
            let offers =
                graph.options(location).any(|step| self.program.may_send_rendezvous(&step.action));
            Ok(StepRoutines { moves, offers, listens, receives })
        });
        routines.collect()
    }

    /// The body of [`Code::moves`](super::Code::moves).
    pub(super) fn all_moves(&mut self) {
        self.list_listeners();
        self.each_source_process(|this, frame, pid, row| {
            let routine = this.asm.get(row.plus(location::MOVES));
            this.asm.call(routine, [0.into(), frame, pid]);
        });
    }

    /// The body of [`Code::batch_moves`](super::Code::batch_moves).
    pub(super) fn batch_moves(&mut self, all_moves: RoutineId) {
        let [state, end, size] = [0, 1, 2].map(Register);
        let (source, words) = (Address::fixed(self.layout.map.source), self.words());
        let (moved, done, again) = (self.asm.label(), self.asm.label(), self.asm.here());
        self.asm.branch(Operator::AtLeast, state, end, done);
        self.asm.emit(Op::Copy { to: source, from: state.into(), words });
        if let Some(offset) = self.layout.passed_accept {
            self.asm.store(Width::Byte, source.plus(offset), 0);
        }
        let before = self.asm.get(OUT);
        self.all_moves();
        let after = self.asm.get(OUT);
        self.asm.branch(Operator::Unequal, before, after, moved);
        self.asm.put(TIMEOUT, 1);
        self.asm.call(all_moves.0, [0.into(); 3]);
        self.asm.put(TIMEOUT, 0);
        self.asm.place(moved);
        let (after, limit) = (self.asm.get(OUT), self.asm.get(LIMIT));
        self.asm.branch(Operator::Greater, after, limit, done);
        self.asm.put(state.into(), after);
        self.asm.advance(state, size);
        self.asm.jump(again);
        self.asm.place(done);
        self.asm.ret(state);
    }

    pub(super) fn has_deterministic(&self) -> bool {
        self.program.proctypes.iter().any(|proctype| proctype.deterministic)
    }

    pub(super) fn continuation(
        &self,
        NumberedTransition { owner, transition, .. }: NumberedTransition<'_>,
    ) -> Continuation {
        let proctype = &self.program.proctypes[owner];
        let next = &proctype.graph.locations[transition.target];
        let may_yield = next.region != Region::DStep;
        let mut options = next.transitions();
        match (options.next(), options.next()) {
            _ if !transition.keeps_control => Continuation::Nothing,
            _ if matches!(transition.action, Action::Run(_))
                || (may_yield && self.program.has_priorities) =>
            {
                Continuation::Driver
            }
            _ if next.is_loop_head || (may_yield && proctype.provided.is_some()) => {
                Continuation::InPlace
            }
            (Some(only), None) if proctype.graph.transitions[only].action.never_blocks() => {
                Continuation::Straight(only)
            }
            _ => Continuation::InPlace,
        }
    }

    /// The body of [`StepRoutines::moves`]. `atomic_routine` goes on inside an `atomic`.
    fn moves(&mut self, owner: ProctypeId, location: &'a Location, atomic_routine: RoutineId) {
        self.current.state = Address::fixed(self.layout.map.source);
        let (source, proctype) = (self.current, &self.program.proctypes[owner]);
        let parties = [source.pid, u32::from(ProcessId::NOBODY.0).into()];
        let (fired, mut faults) = (self.asm.label(), Vec::new());
        let mut on_fault = |this: &mut Self, next| {
            let fault = this.asm.label();
            faults.push((fault, next));
            this.on_fault = OnFault::Report(fault);
        };
        on_fault(self, fired);
        self.provided(proctype, location, fired);
        let any = self.each_option(location, &mut |this, id, earlier, blocked| {
            let (statement, done) = (this.statement(owner, id), this.asm.label());
            let ambiguity = this.ambiguity(statement, earlier);
            on_fault(this, done);
            let mut is_buffered = true;
            if let Action::Send(send) = &statement.transition.action
                && this.program.may_be_rendezvous(&send.channel)
                && statement.transition.region != Region::DStep
            {
                if this.has_deterministic() {
                    this.asm.put(AMBIGUITY, ambiguity);
                }
                is_buffered = this.offer(statement, send, done, blocked);
            } else if let Action::Receive(receive) = &statement.transition.action
                && this
                    .program
                    .fixed_queue(&receive.channel)
                    .is_some_and(|(_, _, queue)| queue.capacity == 0)
            {
                is_buffered = false;
                this.guard(statement, blocked);
            }
            if is_buffered {
                this.guard(statement, blocked);
                this.open_record(parties);
                this.assert_unambiguous(ambiguity);
                this.finish_step(statement, false, atomic_routine);
            }
            this.current = source;
            this.asm.place(done);
        });
        if location.region == Region::DStep {
            on_fault(self, fired);
            self.place = Some(&location.place);
            self.fail_if(Operator::Equal, any, 0, Problem::BlockedDStep);
        }
        self.asm.place(fired);
        self.fault_records(&faults, parties);
    }

    /// In the open record, executes the statement and the rest of its step, and closes the record.
    pub(super) fn finish_step(
        &mut self,
        mut statement: NumberedTransition<'a>,
        offered: bool,
        atomic_routine: RoutineId,
    ) {
        let (fault, done, stubs) = (self.asm.label(), self.asm.label(), self.stubs.len());
        self.on_fault = OnFault::Report(fault);
        self.execute(statement, offered);
        self.current.sees_timeout = false;
        for inlined in 0.. {
            match self.continuation(statement) {
                Continuation::Straight(next) if inlined < MOST_INLINED => {
                    statement = self.statement(statement.owner, next);
                    self.execute(statement, false);
                    continue;
                }
                Continuation::Straight(_) | Continuation::InPlace => {
                    let [state, frame] = [self.current.state, self.current.frame]
                        .map(|address| self.asm.address_value(address));
                    self.asm.call(atomic_routine.0, [state, frame, self.current.pid]);
                }
                Continuation::Driver => self.leave_to_driver(),
                Continuation::Nothing => {}
            }
            break;
        }
        if self.stubs.len() > stubs {
            self.asm.jump(done);
            self.asm.place(fault);
            self.set_outcome(Outcome::Fault);
            self.asm.place(done);
        }
        let words = self
            .layout
            .fixed_words
            .map_or_else(|| self.asm.get(self.header(header::WORDS)), Operand::from);
        self.close_record(words);
    }
}
