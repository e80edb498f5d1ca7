//! Code for one statement: the test of whether it is executable, and its effect on a record.

use super::channels::Message;
use super::{Lowering, OnFault, Problem};
use crate::models::promela::code::memory::{CHANNEL, header};
use crate::models::promela::code::{Address, Label, Note, Operand, Width};
use crate::models::promela::program::{
    Action, ChannelEnd, LabelKinds, Location, Operator, Proctype, ProctypeId, Region, Transition,
    TransitionId,
};
use crate::product::model::successors::Outcome;

/// A transition, together with the proctype that has it.
#[derive(Clone, Copy)]
pub(super) struct NumberedTransition<'a> {
    pub owner: ProctypeId,
    pub transition: &'a Transition,
    /// Its number among all the statements of the model.
    pub number: usize,
}

impl<'a> Lowering<'a> {
    pub(super) fn statement(&self, owner: ProctypeId, id: TransitionId) -> NumberedTransition<'a> {
        let transition = &self.program.proctypes[owner].graph.transitions[id];
        NumberedTransition {
            owner,
            transition,
            number: self.layout.frames[owner.0].first_statement + id.0,
        }
    }

    /// The address of a field in the header of the current record.
    pub(super) fn header(&self, field: u32) -> Address {
        self.current.state.plus(field.wrapping_sub(header::SIZE))
    }

    /// Emits `attempt` for each option in turn, and skips the options that `else`, `d_step` and
    /// `unless` rule out. `attempt` gets the result so far, and jumps to its label if the option is
    /// blocked.
    ///
    /// The result is 0 if all options were blocked. Otherwise it is one more than the position of
    /// the last executable option, counted over all tiers.
    pub(super) fn each_option(
        &mut self,
        location: &Location,
        attempt: &mut dyn FnMut(&mut Self, TransitionId, Operand, Label),
    ) -> Operand {
        let (fired, done) = (self.asm.variable(0), self.asm.label());
        let mut first = 0;
        for tier in &location.tiers {
            if first > 0 {
                self.asm.branch(Operator::Unequal, fired, 0, done);
            }
            for (position, alternative) in tier.iter().enumerate() {
                let blocked = self.asm.label();
                if alternative.first_blocker < position {
                    self.asm.branch(
                        Operator::Greater,
                        fired,
                        first + alternative.first_blocker,
                        blocked,
                    );
                }
                self.scoped(|this| attempt(this, alternative.transition, fired.into(), blocked));
                self.asm.set(fired, first + position + 1);
                self.asm.place(blocked);
            }
            first += tier.len();
        }
        self.asm.place(done);
        fired.into()
    }

    /// Jumps to `blocked` if the `provided` clause forbids the process to move from `location`.
    pub(super) fn provided(&mut self, proctype: &'a Proctype, location: &Location, blocked: Label) {
        if let Some(provided) =
            proctype.provided.as_ref().filter(|_| location.region != Region::DStep)
        {
            self.place = Some(&proctype.place);
            self.jump_if(provided, false, blocked);
        }
    }

    /// Jumps to `blocked` unless the statement can be executed without a rendezvous partner.
    pub(super) fn guard(
        &mut self,
        NumberedTransition { owner, transition, .. }: NumberedTransition<'a>,
        blocked: Label,
    ) {
        self.place = Some(&transition.place);
        self.scoped(|this| match &transition.action {
            Action::Guard(value) => this.jump_if(value, false, blocked),
            Action::Send(send) => {
                let queue = this.locate(&send.channel);
                if transition.region == Region::DStep && this.program.has_rendezvous {
                    this.fail_if(Operator::Equal, queue.capacity, 0, Problem::RendezvousInDStep);
                }
                this.room_guard(&queue, blocked);
            }
            Action::Receive(receive) => this.receive_guard(receive, blocked),
            Action::Terminate => {
                // A process can end only if no younger one is alive.
                let younger = this.asm.load(
                    this.layout.pc,
                    this.current.frame.plus(this.layout.frames[owner.0].size),
                );
                this.asm.branch(Operator::Unequal, younger, 0, blocked);
            }
            _ => {}
        });
    }

    /// Executes a statement whose guard holds. If `offered`, it receives the rendezvous that is in
    /// the cells.
    pub(super) fn execute(&mut self, statement: NumberedTransition<'a>, offered: bool) {
        let NumberedTransition { owner, transition, number } = statement;
        self.place = Some(&transition.place);
        self.asm.note(Note::Statement, number, self.current.pid);
        self.cover(statement);
        self.scoped(|this| match &transition.action {
            Action::Guard(_) | Action::Else | Action::Join | Action::Event(..) => {}
            Action::Assign(lvalue, value) => this.assign(lvalue, value),
            Action::Declare(variable, initialisers) => {
                this.zero(*variable);
                initialisers.iter().for_each(|(lvalue, value)| this.assign(lvalue, value));
            }
            Action::Assert(value) => {
                let (holds, site) = (this.asm.label(), this.site(Problem::Assertion));
                this.jump_if(value, true, holds);
                this.asm.note(Note::Problem, site, 0);
                this.set_outcome(Outcome::AssertionFailed);
                this.asm.place(holds);
            }
            Action::Print(_, values) => {
                for value in values {
                    let value = this.evaluate(value);
                    this.asm.note(Note::Value, value, 0);
                }
            }
            Action::SetPriority { pid, priority } => this.set_priority(pid, priority),
            Action::Send(send) => this.send(send),
            Action::Receive(receive) if offered => {
                let channel = this.asm.get(CHANNEL);
                let message = Message::Cells(this.layout.map.message);
                this.pass_message(&ChannelEnd::BOTH, message, channel, receive);
                this.take_fields(message, channel, &receive.fields);
            }
            Action::Receive(receive) => this.receive(receive),
            Action::Run(run) => this.run(run),
            Action::Terminate => {
                this.asm.zero_bytes(this.current.frame, this.layout.frames[owner.0].size)
            }
        });
        self.advance_past(statement);
    }

    /// Marks the statement as reached.
    pub(super) fn cover(&mut self, statement: NumberedTransition<'_>) {
        self.asm.store(
            Width::Byte,
            Address::fixed(self.layout.map.coverage + statement.number as u32),
            1,
        );
    }

    /// Moves the process to the statement's target, zeroes the locals that die, sets `_last`, and
    /// notes the fair statements that begin with it.
    pub(super) fn advance_past(
        &mut self,
        NumberedTransition { owner, transition, number }: NumberedTransition<'_>,
    ) {
        let id = TransitionId(number - self.layout.frames[owner.0].first_statement);
        for (at, fair) in (0..).zip(&self.program.fair) {
            if fair.owner == owner && fair.transitions.contains(&id) {
                self.scoped(|this| this.add_executor(at));
            }
        }
        if !matches!(transition.action, Action::Terminate) {
            self.set_location(owner, transition.target);
            transition.dead.iter().for_each(|&variable| self.zero(variable));
        }
        if transition.keeps_control {
            self.note_accept(&self.program.proctypes[owner].graph.locations[transition.target]);
        }
        if let Some(last) = self.layout.last {
            self.asm.store(Width::Byte, self.current.state.plus(last), self.current.pid);
        }
    }

    /// Adds the current process to the [executors](crate::models::promela::layout::Layout::executors)
    /// of the fair statement with this number.
    fn add_executor(&mut self, statement: u32) {
        let ((first, set_bytes), pid) = (self.layout.executors, self.current.pid);
        let index = self.asm.binary(Operator::ShiftRight, pid, u8::BITS.ilog2());
        let set = self.current.state.plus(first + statement * set_bytes);
        let byte = self.asm.element(set, index, 1);
        let position = self.asm.binary(Operator::And, pid, u8::BITS - 1);
        let bit = self.asm.binary(Operator::ShiftLeft, 1, position);
        let before = self.asm.load(Width::Byte, byte);
        let after = self.asm.binary(Operator::Or, before, bit);
        self.asm.store(Width::Byte, byte, after);
    }

    /// Records in the state that the step passes an accept label, if `at` has one.
    pub(super) fn note_accept(&mut self, at: &Location) {
        if let Some(offset) =
            self.layout.passed_accept.filter(|_| at.label_kinds.has(LabelKinds::ACCEPT))
        {
            self.asm.store(Width::Byte, self.current.state.plus(offset), 1);
        }
    }

    /// If the process is a `D_proctype` and an `earlier` option was executable, one more than the
    /// site of that problem. Otherwise 0.
    pub(super) fn ambiguity(
        &mut self,
        statement: NumberedTransition<'a>,
        earlier: Operand,
    ) -> Operand {
        if !self.program.proctypes[statement.owner].deterministic {
            return 0.into();
        }
        self.place = Some(&statement.transition.place);
        let is_ambiguous = self.asm.binary(Operator::Unequal, earlier, 0);
        let site = self.site(Problem::Nondeterminism);
        self.asm.binary(Operator::Multiply, is_ambiguous, site + 1)
    }

    /// Makes the current record a failed assertion, unless the [`ambiguity`](Self::ambiguity) is 0.
    pub(super) fn assert_unambiguous(&mut self, ambiguity: Operand) {
        if ambiguity == 0.into() {
            return;
        }
        let done = self.asm.label();
        self.asm.branch(Operator::Equal, ambiguity, 0, done);
        let site = self.asm.subtract(ambiguity, 1);
        self.asm.note(Note::Problem, site, 0);
        self.set_outcome(Outcome::AssertionFailed);
        self.asm.place(done);
    }

    pub(super) fn set_outcome(&mut self, outcome: Outcome) {
        self.asm.store(Width::Byte, self.header(header::OUTCOME), outcome as i32);
    }

    /// The routine for `enabled`: returns 1 if the process has a step, even one that is a run-time
    /// error.
    pub(super) fn enabled(&mut self, owner: ProctypeId, location: &Location) {
        let (proctype, yes, no) =
            (&self.program.proctypes[owner], self.asm.label(), self.asm.label());
        self.on_fault = OnFault::Silent(yes);
        self.provided(proctype, location, no);
        for id in location.transitions() {
            let blocked = self.asm.label();
            self.guard(self.statement(owner, id), blocked);
            self.asm.jump(yes);
            self.asm.place(blocked);
        }
        self.asm.place(no);
        self.asm.ret(0);
        self.asm.place(yes);
        self.asm.ret(1);
    }
}
