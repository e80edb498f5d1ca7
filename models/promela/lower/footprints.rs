//! Code for the part of partial-order reduction that depends on the state: it finds which channels
//! the footprints and requirements of [`Independence`] refer to.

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
    /// Returns 1 if the steps of the process are independent, given that those cells hold the
    /// footprints of all others.
    pub is_independent: RoutineId,
    /// Whether one of those steps may arrive at a rendezvous receive.
    pub enables_senders: bool,
}

impl ReductionRoutines {
    pub(super) const NONE: Self =
        Self { footprint: NO_OP, is_independent: NO_OP, enables_senders: false };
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
            if let Some(requirements) = location
                .requirements
                .as_ref()
                .filter(|requirements| !testers.contains_key(requirements))
            {
                testers.insert(
                    requirements,
                    self.routine(|this| this.requirements(owner, requirements))?,
                );
            }
            routines.push(ReductionRoutines {
                footprint: writers[&location.footprint],
                enables_senders: location.enables_senders,
                is_independent: location
                    .requirements
                    .as_ref()
                    .map_or(NO_OP, |requirements| testers[requirements]),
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

    /// The body of [`ReductionRoutines::is_independent`].
    fn requirements(&mut self, owner: ProctypeId, requirements: &[EndUse<'_>]) {
        let no = self.asm.label();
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
                match required.end {
                    ChannelEnd::Sending => {
                        this.asm.branch(Operator::AtLeast, length, queue.capacity, no)
                    }
                    ChannelEnd::Receiving => this.asm.branch(Operator::Equal, length, 0, no),
                }
            });
        }
        self.asm.ret(1);
        self.asm.place(no);
    }
}

fn cell(end: ChannelEnd) -> Address {
    match end {
        ChannelEnd::Sending => SENDS,
        ChannelEnd::Receiving => RECEIVES,
    }
}
