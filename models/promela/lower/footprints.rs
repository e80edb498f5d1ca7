//! Code for the part of partial-order reduction that depends on the state: it finds which channels
//! the footprints and requirements of [`Independence`] refer to.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{Lowering, NO_OP, OnFault};
use crate::base::Result;
use crate::models::promela::code::memory::{RECEIVES, SENDS};
use crate::models::promela::code::{Address, Operand, RoutineId};
use crate::models::promela::program::{ChannelEnd, Operator, ProctypeId};
use crate::models::promela::reduce::{EndUse, Independence};

/// The routines of partial-order reduction for one location.
#[derive(Clone, Copy)]
pub(crate) struct ReductionRoutines {
    /// Adds the ends that the process may still use to the cells `SENDS` and `RECEIVES`. Returns 1
    /// if every end must count as used instead.
    pub footprint: RoutineId,
    pub test: IndependenceTest,
    /// Whether an independent step from there may arrive at a rendezvous receive.
    pub enables_senders: bool,
}

/// Whether the steps from a location are independent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IndependenceTest {
    Never,
    Always,
    /// It returns a [`Standing`], given that the cells `SENDS` and `RECEIVES` hold the footprints of
    /// all other processes.
    Routine(RoutineId),
}

/// Whether the steps of a process are independent in some state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// They are not, whatever the channels hold.
    Dependent,
    Independent,
    /// They will be once its channels have room, or a message.
    Waiting,
}

impl ReductionRoutines {
    pub(super) const NONE: Self =
        Self { footprint: NO_OP, test: IndependenceTest::Never, enables_senders: false };
}

impl Lowering<'_> {
    /// Emits the routines for each location of a proctype.
    pub(super) fn independence(
        &mut self,
        owner: ProctypeId,
        independence: &Independence<'_>,
    ) -> Result<Vec<ReductionRoutines>> {
        let (mut writers, mut testers) = (HashMap::default(), HashMap::default());
        let mut routines = Vec::new();
        for location in &independence.locations[owner.0] {
            if !writers.contains_key(&location.footprint) {
                let routine = match &location.footprint {
                    Some(footprint) => self.footprint(footprint)?,
                    None => self.routine(|this| this.asm.ret(1))?,
                };
                writers.insert(&location.footprint, routine);
            }
            let test = match &location.requirements {
                None => IndependenceTest::Never,
                Some(none) if none.is_empty() => IndependenceTest::Always,
                Some(requirements) => {
                    IndependenceTest::Routine(match testers.entry(requirements) {
                        Entry::Occupied(known) => *known.get(),
                        Entry::Vacant(new) => *new
                            .insert(self.routine(|this| this.requirements(owner, requirements))?),
                    })
                }
            };
            routines.push(ReductionRoutines {
                footprint: writers[&location.footprint],
                test,
                enables_senders: location.enables_senders,
            });
        }
        Ok(routines)
    }

    /// Emits a routine that adds these ends to the cells `SENDS` and `RECEIVES`.
    pub(super) fn footprint(&mut self, footprint: &[EndUse<'_>]) -> Result<RoutineId> {
        if footprint.is_empty() {
            return Ok(NO_OP);
        }
        self.routine(|this| {
            for used in footprint {
                this.scoped(|this| {
                    // If evaluating the channel is a run-time error, the operation uses no channel.
                    let done = this.asm.label();
                    this.on_fault = OnFault::Silent(done);
                    let bits: Operand = if this.program.is_stable(used.channel) {
                        let id = this.evaluate(used.channel);
                        this.asm.binary(Operator::ShiftLeft, 1, id)
                    } else {
                        this.possible_channels(used.channel).into()
                    };
                    let before = this.asm.get(cell(used.end));
                    let after = this.asm.binary(Operator::Or, before, bits);
                    this.asm.put(cell(used.end), after);
                    this.asm.place(done);
                });
            }
        })
    }

    /// The body of [`IndependenceTest::Routine`].
    fn requirements(&mut self, owner: ProctypeId, requirements: &[EndUse<'_>]) {
        let (no, waits) = (self.asm.label(), self.asm.variable(0));
        self.on_fault = OnFault::Silent(no);
        for required in requirements {
            self.scoped(|this| {
                let queue = this.locate(required.channel);
                // A younger process can end at any time, and its channels with it.
                let younger = this.current.frame.plus(this.layout.frames[owner.0].size);
                let [address, younger] =
                    [queue.address, younger].map(|address| this.asm.address_value(address));
                this.asm.branch(Operator::AtLeast, address, younger, no);
                let (bit, used) = (
                    this.asm.binary(Operator::ShiftLeft, 1, queue.id),
                    this.asm.get(cell(required.end)),
                );
                this.asm.branch(Operator::And, bit, used, no);
                let length = this.length(&queue);
                let lacks = match required.end {
                    ChannelEnd::Sending => {
                        this.asm.binary(Operator::AtLeast, length, queue.capacity)
                    }
                    ChannelEnd::Receiving => this.asm.binary(Operator::Equal, length, 0),
                };
                let either = this.asm.binary(Operator::Or, waits, lacks);
                this.asm.set(waits, either);
            });
        }
        const { assert!(Standing::Independent as i32 + 1 == Standing::Waiting as i32) };
        let standing = self.asm.add(waits, Standing::Independent as i32);
        self.asm.ret(standing);
        self.asm.place(no);
        self.asm.ret(Standing::Dependent as i32);
    }
}

fn cell(end: ChannelEnd) -> Address {
    match end {
        ChannelEnd::Sending => SENDS,
        ChannelEnd::Receiving => RECEIVES,
    }
}
