//! Code that finds processes in a state, and reads facts about them.

use super::{Lowering, Problem};
use crate::models::promela::code::memory::{DEPTH, location};
use crate::models::promela::code::{Address, Label, Operand, Register, Width};
use crate::models::promela::limits;
use crate::models::promela::program::{
    DEFAULT_PRIORITY, Expr, LabelKinds, LocationId, Operator, ProcessFact, ProcessRef, ProctypeId,
    Referent,
};

/// Code for each of more processes than this is a loop, even if their frames never move.
const MOST_UNROLLED: usize = 32;

/// A position in the list of frames.
#[derive(Clone, Copy)]
pub(super) struct FrameCursor {
    pub frame: Register,
    pub pid: Register,
    pc: Operand,
    /// The row of the process's location in the table of locations.
    pub row: Address,
}

impl Lowering<'_> {
    /// A loop over the live processes. After it, the returned cursor stands past the last.
    pub(super) fn each_process(
        &mut self,
        body: impl FnOnce(&mut Self, FrameCursor),
    ) -> FrameCursor {
        let first = self.asm.address_value(self.current.state.plus(self.layout.globals.size));
        let (frame, pid, done) = (self.asm.variable(first), self.asm.variable(0), self.asm.label());
        let again = self.asm.here();
        let pc = self.asm.load(self.layout.pc, frame.into());
        self.asm.branch(Operator::Equal, pc, 0, done);
        let cursor = FrameCursor { frame, pid, pc, row: self.row(pc) };
        body(self, cursor);
        let size = self.asm.get(cursor.row.plus(location::FRAME_SIZE));
        self.asm.advance(frame, size);
        self.asm.advance(pid, 1);
        self.asm.jump(again);
        self.asm.place(done);
        cursor
    }

    /// Emits `body` for each process of the source state, with the address of its frame, its pid
    /// and the row of its location. One that has ended may be included, with a row of zeros.
    pub(super) fn each_source_process(
        &mut self,
        mut body: impl FnMut(&mut Self, Operand, Operand, Address),
    ) {
        self.current.state = Address::fixed(self.layout.map.source);
        if self.layout.fixed_words.is_none() || self.program.active.len() > MOST_UNROLLED {
            self.each_process(|this, at| body(this, at.frame.into(), at.pid.into(), at.row));
            return;
        }
        let frames = self.layout.initial_frames(self.program);
        for (pid, offset) in frames.into_iter().enumerate().take(self.program.active.len()) {
            self.scoped(|this| {
                let frame = this.current.state.plus(offset);
                let pc = this.asm.load(this.layout.pc, frame);
                let row = this.row(pc);
                body(this, frame.offset.into(), pid.into(), row);
            });
        }
    }

    fn row(&mut self, pc: Operand) -> Address {
        self.asm.element(Address::fixed(self.layout.map.locations), pc, location::SIZE)
    }

    /// The frame and the program counter of the first process for which `found` jumps to its label.
    /// Jumps to `absent` if there is none.
    fn first_process(
        &mut self,
        absent: Label,
        found: impl FnOnce(&mut Self, FrameCursor, Label),
    ) -> (Address, Operand) {
        let present = self.asm.label();
        let cursor = self.each_process(|this, cursor| found(this, cursor, present));
        self.asm.jump(absent);
        self.asm.place(present);
        (cursor.frame.into(), cursor.pc)
    }

    /// The frame and the program counter of a process. Jumps to `absent` if it is not alive.
    fn process(&mut self, pid: Operand, absent: Label) -> (Address, Operand) {
        if let (Operand::Constant(pid), Some(_)) = (pid, self.layout.fixed_words)
            && (pid.cast_unsigned() as usize) < self.program.active.len()
        {
            let frame =
                self.current.state.plus(self.layout.initial_frames(self.program)[pid as usize]);
            let pc = self.asm.load(self.layout.pc, frame);
            self.asm.branch(Operator::Equal, pc, 0, absent);
            return (frame, pc);
        }
        self.first_process(absent, |this, cursor, present| {
            this.asm.branch(Operator::Equal, cursor.pid, pid, present)
        })
    }

    /// The result of `read`, or 0 if it jumps to its label.
    fn or_zero(&mut self, read: impl FnOnce(&mut Self, Label) -> Operand) -> Operand {
        let (result, done) = (self.asm.variable(0), self.asm.label());
        self.scoped(|this| {
            let value = read(this, done);
            this.asm.set(result, value);
        });
        self.asm.place(done);
        result.into()
    }

    /// The result of `read` on the frame and program counter of the process, or 0 if there is no
    /// such process.
    pub(super) fn with_instance(
        &mut self,
        instance: &ProcessRef,
        read: impl FnOnce(&mut Self, Address, Operand) -> Operand,
    ) -> Operand {
        let first = self.layout.pc_of(instance.proctype, LocationId(0));
        let count = self.program.proctypes[instance.proctype].graph.locations.len();
        let unless_of_type = |this: &mut Self, pc: Operand, other: Label| {
            let location = this.asm.subtract(pc, first);
            this.asm.branch(Operator::Outside, location, count, other);
        };
        self.or_zero(|this, absent| {
            let oldest = this
                .layout
                .fixed_words
                .and(this.program.active.iter().position(|&id| id == instance.proctype));
            let (frame, pc) = match instance
                .pid
                .as_ref()
                .map(|pid| this.evaluate(pid))
                .or(oldest.map(Operand::from))
            {
                Some(pid) => this.process(pid, absent),
                None => this.first_process(absent, |this, cursor, present| {
                    let other = this.asm.label();
                    unless_of_type(this, cursor.pc, other);
                    this.asm.jump(present);
                    this.asm.place(other);
                }),
            };
            unless_of_type(this, pc, absent);
            read(this, frame, pc)
        })
    }

    pub(super) fn at_label(&mut self, instance: &ProcessRef, label: &str) -> Operand {
        self.with_instance(instance, |this, _, pc| this.is_labelled(pc, instance.proctype, label))
    }

    fn is_labelled(&mut self, pc: Operand, owner: ProctypeId, label: &str) -> Operand {
        let locations = &self.program.proctypes[owner].graph.labels[label].locations;
        locations.iter().fold(0.into(), |any, &location| {
            let there = self.asm.binary(Operator::Equal, pc, self.layout.pc_of(owner, location));
            self.asm.binary(Operator::Or, any, there)
        })
    }

    /// 1 if `found` jumps to its label for some process, and otherwise 0.
    fn any_process(&mut self, found: impl FnOnce(&mut Self, FrameCursor, Label)) -> Operand {
        self.or_zero(|this, absent| {
            this.first_process(absent, found);
            1.into()
        })
    }

    /// 1 if a process or the event trace is at a label of this kind, and otherwise 0.
    pub(super) fn any_at_label_kind(&mut self, label_kinds: LabelKinds) -> Operand {
        let mut any = self.any_process(|this, cursor, present| {
            let own = this.asm.get(cursor.row.plus(location::LABEL_KINDS));
            this.asm.branch(Operator::And, own, u32::from(label_kinds.0), present);
        });
        if let Some(offset) =
            self.layout.passed_accept.filter(|_| label_kinds == LabelKinds::ACCEPT)
        {
            let passed = self.asm.load(Width::Byte, self.current.state.plus(offset));
            any = self.asm.binary(Operator::Or, any, passed);
        }
        let traced = self.trace_at_label_kind(label_kinds);
        self.asm.binary(Operator::Or, any, traced)
    }

    /// 1 if the state shows the referent, and otherwise 0.
    pub(super) fn is_present(&mut self, referent: &Referent) -> Operand {
        match referent {
            Referent::Instance(instance) => self.with_instance(instance, |_, _, _| 1.into()),
            Referent::Process(pid) => {
                let pid = self.evaluate(pid);
                self.any_process(|this, cursor, present| {
                    this.asm.branch(Operator::Equal, cursor.pid, pid, present);
                })
            }
            Referent::Label(owner, label) => self.any_process(|this, cursor, present| {
                let there = this.is_labelled(cursor.pc, *owner, label);
                this.asm.branch(Operator::Unequal, there, 0, present);
            }),
        }
    }

    pub(super) fn process_fact(&mut self, fact: ProcessFact, pid: &Expr) -> Operand {
        let pid = self.evaluate(pid);
        self.or_zero(|this, absent| {
            let (frame, pc) = this.process(pid, absent);
            match fact {
                ProcessFact::Location => pc,
                ProcessFact::Priority if this.program.has_priorities => {
                    this.asm.load(Width::Byte, frame.plus(this.layout.priority()))
                }
                ProcessFact::Priority => DEFAULT_PRIORITY.into(),
                ProcessFact::Enabled => {
                    let depth = this.asm.get(DEPTH);
                    this.fail_if(
                        Operator::AtLeast,
                        depth,
                        limits::ENABLED_DEPTH,
                        Problem::EnabledDepth,
                    );
                    let (deeper, row) = (this.asm.add(depth, 1), this.row(pc));
                    this.asm.put(DEPTH, deeper);
                    let routine = this.asm.get(row.plus(location::ENABLED));
                    let [state, frame] =
                        [this.current.state, frame].map(|address| this.asm.address_value(address));
                    let enabled = this.asm.call(routine, [state, frame, pid]);
                    this.asm.put(DEPTH, depth);
                    enabled
                }
            }
        })
    }

    pub(super) fn set_priority(&mut self, pid: &Expr, priority: &Expr) {
        let (pid, priority, absent) =
            (self.evaluate(pid), self.evaluate(priority), self.asm.label());
        let (frame, _) = self.process(pid, absent);
        self.asm.store(Width::Byte, frame.plus(self.layout.priority()), priority);
        self.asm.place(absent);
    }

    pub(super) fn set_location(&mut self, proctype: ProctypeId, location: LocationId) {
        self.asm.store(self.layout.pc, self.current.frame, self.layout.pc_of(proctype, location));
    }
}
