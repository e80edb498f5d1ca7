//! Which fair statements a step executes, and which of its statements could be made fair.

use foldhash::HashSet;

use super::steps::StepLog;
use super::{BoundPromela, process_name};
use crate::models::promela::code::Note;
use crate::models::promela::code::interpreter::TakenNote;
use crate::models::promela::program::{Action, TransitionId};
use crate::models::promela::syntax::quotation;
use crate::product::model::successors::{
    FairStatement, Outcome, Participant, ProcessId, Successors,
};
use crate::product::model::{Statement, StepOption};

impl BoundPromela {
    /// Moves the executors of fair statements from the targets of the steps from `first` on to their
    /// participants. So they never tell two states apart.
    pub(super) fn take_executors(&self, out: &mut Successors, first: usize) {
        if self.program.fair.is_empty() {
            return;
        }
        let (offset, set_bytes) =
            (self.layout.executors.0 as usize, self.layout.executors.1 as usize);
        let steps = (0..).zip(&out.steps).skip(first);
        for (at, step) in steps.filter(|(_, step)| step.outcome != Outcome::Fault) {
            let target: &mut [u8] = bytemuck::cast_slice_mut(&mut out.words[step.start as usize..]);
            let sets = &mut target[offset..][..set_bytes * self.program.fair.len()];
            for (position, byte) in sets.iter_mut().enumerate() {
                while *byte != 0 {
                    let pid = (position % set_bytes) as u32 * u8::BITS + byte.trailing_zeros();
                    let statement = Some(FairStatement((position / set_bytes) as u32));
                    out.statements
                        .push((at, Participant { statement, process: ProcessId(pid as u8) }));
                    *byte &= *byte - 1;
                }
            }
        }
    }

    pub(super) fn options(&self, log: &StepLog) -> Vec<StepOption> {
        let mut seen = HashSet::default();
        let executed =
            log.notes.iter().filter(|it| it.0 == Note::Statement && seen.insert((it.1, it.2)));
        let option = |&TakenNote(_, number, pid): &TakenNote| {
            let (proctype, id) = self.statement(number);
            let transition = &proctype.graph.transitions[id];
            if matches!(transition.action, Action::Join | Action::Terminate) {
                return None;
            }
            // A label on the whole choice is satisfied by any of its options.
            let is_own = |calls: &[Vec<TransitionId>]| calls.iter().any(|call| *call == [id]);
            let labels = proctype.graph.labels.iter().filter(|(name, label)| {
                is_own(&label.calls)
                    && !self.program.jump_labels.contains(&(proctype.name.clone(), (*name).clone()))
            });
            let statement = Statement {
                process: Some(process_name(proctype, pid as usize)),
                place: Some(transition.place.clone()),
                text: quotation(&transition.place),
            };
            let label = labels.map(|(name, _)| name.to_string()).min();
            Some(StepOption { statement, number: number as usize, label })
        };
        executed.filter_map(option).collect()
    }
}
