//! Code for a rendezvous. The sender puts its message in the cells and calls the `handshake`
//! routine. That calls the `receives` routine of each listener, which makes the records.

use super::channels::Message;
use super::statements::NumberedTransition;
use super::{Lowering, OnFault, Problem};
use crate::models::promela::code::memory::{
    AMBIGUITY, CHANNEL, FIELDS, LISTENING, OUT, SENDER, SENDING, WORD_BYTES, listener, location,
};
use crate::models::promela::code::{Address, Label, Note, Register, RoutineId};
use crate::models::promela::program::{
    Action, Location, Operator, ProctypeId, Receive, Region, SendStatement,
};

impl<'a> Lowering<'a> {
    /// The channels on which the action may receive a rendezvous, each as the bit `id % 32`.
    pub(super) fn listens(&self, action: &Action) -> u32 {
        let Action::Receive(Receive { channel, .. }) = action else { return 0 };
        if self.program.may_be_rendezvous(channel) { self.possible_channels(channel) } else { 0 }
    }

    /// The body of [`Code::listeners`](super::Code::listeners).
    pub(super) fn list_listeners(&mut self) {
        if !self.program.has_rendezvous {
            return;
        }
        let (next, listening) = (self.asm.variable(listener::TABLE), self.asm.variable(0));
        let column = |column| Address::from(next).plus(column);
        self.each_source_process(|this, frame, pid, row| {
            // Every row is written, and is overwritten unless the process listens. That avoids a
            // branch.
            let [channels, routine] =
                [location::LISTENS, location::RECEIVES].map(|at| this.asm.get(row.plus(at)));
            let offset = this.asm.subtract(frame, this.layout.map.source);
            this.asm.put(column(listener::CHANNELS), channels);
            this.asm.put(column(listener::PID), pid);
            this.asm.put(column(listener::FRAME), offset);
            this.asm.put(column(listener::ROUTINE), routine);
            let listens = this.asm.binary(Operator::Unequal, channels, 0);
            let size = this.asm.binary(Operator::Multiply, listens, listener::SIZE);
            this.asm.advance(next, size);
            let all = this.asm.binary(Operator::Or, listening, channels);
            this.asm.set(listening, all);
        });
        self.asm.put(column(listener::CHANNELS), 0);
        self.asm.put(LISTENING, listening);
    }

    /// If the channel is a rendezvous, makes a record for each receiver and jumps to `done`, or
    /// jumps to `blocked` if there is no receiver. Falls through for a buffered channel, and
    /// returns whether the channel may be one.
    pub(super) fn offer(
        &mut self,
        statement: NumberedTransition<'a>,
        send: &SendStatement,
        done: Label,
        blocked: Label,
    ) -> bool {
        self.place = Some(&statement.transition.place);
        let (source, queue, buffered) =
            (self.current, self.locate(&send.channel), self.asm.label());
        self.asm.branch(Operator::Unequal, queue.capacity, 0, buffered);
        self.offer_message(&queue, send);
        let (bit, listening) =
            (self.asm.binary(Operator::ShiftLeft, 1, queue.id), self.asm.get(LISTENING));
        let heard = self.asm.binary(Operator::And, listening, bit);
        self.asm.branch(Operator::Equal, heard, 0, blocked);

        let words = self.words();
        let temporary =
            self.asm.element(source.state.plus(WORD_BYTES as u32), words, WORD_BYTES as u32);
        self.move_to_copy(source, temporary, words);
        self.advance_past(statement);
        self.current = source;
        self.asm.put(SENDER, source.pid);
        self.asm.put(SENDING, statement.number);
        let (before, temporary) = (self.asm.get(OUT), self.asm.address_value(temporary));
        self.asm.call(self.handshake.0, [temporary, bit, source.pid]);
        let after = self.asm.get(OUT);
        self.asm.branch(Operator::Equal, before, after, blocked);
        self.cover(statement);
        self.asm.jump(done);
        self.asm.place(buffered);
        queue.capacity != 0.into()
    }

    /// A routine that offers the rendezvous in the cells to each listener. Its arguments are the
    /// state after the sender has moved, the channel's bit, and the sender's pid.
    pub(super) fn handshake(&mut self) {
        let [state, bit, sender] = [0, 1, 2].map(Register);
        let (row, done) = (self.asm.variable(listener::TABLE - listener::SIZE), self.asm.label());
        let again = self.asm.here();
        self.asm.advance(row, listener::SIZE);
        let column = |this: &mut Self, column| this.asm.get(Address::from(row).plus(column));
        let channels = column(self, listener::CHANNELS);
        self.asm.branch(Operator::Equal, channels, 0, done);
        let heard = self.asm.binary(Operator::And, channels, bit);
        self.asm.branch(Operator::Equal, heard, 0, again);
        let pid = column(self, listener::PID);
        self.asm.branch(Operator::Equal, pid, sender, again);
        let (offset, routine) = (column(self, listener::FRAME), column(self, listener::ROUTINE));
        let frame = self.asm.add(state, offset);
        self.asm.call(routine, [state.into(), frame, pid]);
        self.asm.jump(again);
        self.asm.place(done);
    }

    /// The body of [`StepRoutines::receives`](super::steps::StepRoutines::receives).
    pub(super) fn receives(
        &mut self,
        owner: ProctypeId,
        location: &'a Location,
        atomic_routine: RoutineId,
    ) {
        let (start, end) = (self.current, self.asm.label());
        let (parties, mut faults) = ([self.asm.get(SENDER), start.pid], Vec::new());
        // An error that does not depend on the message is reported by the process's own moves.
        self.on_fault = OnFault::Silent(end);
        self.provided(&self.program.proctypes[owner], location, end);
        self.each_option(location, &mut |this, id, earlier, blocked| {
            let statement = this.statement(owner, id);
            let receive = match &statement.transition.action {
                Action::Receive(receive)
                    if location.region != Region::DStep
                        && this.program.may_be_rendezvous(&receive.channel) =>
                {
                    receive
                }
                _ => return this.asm.jump(blocked),
            };
            this.place = Some(&statement.transition.place);
            this.on_fault = OnFault::Silent(blocked);
            let (channel, offered) = (this.evaluate(&receive.channel), this.asm.get(CHANNEL));
            this.asm.branch(Operator::Unequal, channel, offered, blocked);
            let (fault, done, given) = (this.asm.label(), this.asm.label(), receive.fields.len());
            faults.push((fault, done));
            this.on_fault = OnFault::Report(fault);
            let fields = this.asm.get(FIELDS);
            this.fail_if(Operator::Unequal, fields, given, Problem::Fields { given });
            this.match_fields(Message::Cells(this.layout.map.message), &receive.fields, blocked);
            this.open_record(parties);
            if this.has_deterministic() {
                let both = [this.asm.get(AMBIGUITY), this.ambiguity(statement, earlier)];
                both.into_iter().for_each(|ambiguity| this.assert_unambiguous(ambiguity));
            }
            let sending = this.asm.get(SENDING);
            this.asm.note(Note::Statement, sending, parties[0]);
            this.finish_step(statement, true, atomic_routine);
            this.current = start;
            this.asm.place(done);
        });
        self.asm.place(end);
        self.fault_records(&faults, parties);
    }
}
