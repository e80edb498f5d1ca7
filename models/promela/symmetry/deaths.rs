//! Members that end.
//!
//! Only the youngest process can die, so the order of pids shows in which of the finished processes are
//! still there. If nothing can tell a finished process from a dead one, each is removed as soon as it can
//! be. The death of the oldest member stays a step, since `_nr_pr` is often used to wait for it.

use super::map::StateMap;
use super::subject::{Cause, Subject};
use super::typing::Typing;
use crate::models::promela::code::interpreter;
use crate::models::promela::program::{
    Action, Builtin, Expr, LabelKinds, LocationId, ProctypeId, PromelaProgram, VariableId,
};

const SEES_DEATHS: &str = "this can tell in which order they end";

pub(super) struct Deaths {
    /// The lowest pid of a member that can die.
    pub oldest: usize,
    /// For it and each later process, the program counter at which it has finished.
    ends: Vec<u32>,
}

/// The late locations at which a process of this type can die.
fn ends(program: &PromelaProgram, typing: &Typing, id: ProctypeId) -> Vec<LocationId> {
    let graph = &program.proctypes[id].graph;
    let dies = |at: &LocationId| {
        graph.options(&graph.locations[*at]).any(|it| matches!(it.action, Action::Terminate))
    };
    typing.bodies[id.0].late.ones().map(LocationId).filter(dies).collect()
}

/// The lowest pid from which on all processes can end. The others never die.
pub(super) fn first_mortal(subject: &Subject, typing: &Typing) -> usize {
    let is_endless = |id| ends(subject.program, typing, id).is_empty();
    subject.start.processes.iter().rposition(|it| is_endless(it.proctype)).map_or(0, |pid| pid + 1)
}

impl Deaths {
    /// Fails if anything could notice that the processes after `oldest` die at once, or in another order.
    pub(super) fn new(subject: &Subject, typing: &Typing, oldest: usize) -> Result<Self, Cause> {
        let (program, processes) = (subject.program, &subject.start.processes);
        let mut pcs = Vec::new();
        for id in processes[oldest..].iter().map(|it| it.proctype) {
            let proctype = &program.proctypes[id];
            let refused = Err(Cause::at(
                &proctype.place,
                "the order in which processes of this type end can be seen",
            ));
            let &[end] = &ends(program, typing, id)[..] else { return refused };
            let location = &proctype.graph.locations[end];
            let is_over = |it: &VariableId| {
                program.variables[*it].sliced || subject.liveness[id.0].is_dead(end, *it)
            };
            if location.transitions().count() > 1
                || location.label_kinds != LabelKinds::END
                || proctype.provided.is_some()
                || !proctype.locals.variables.iter().all(is_over)
                || !proctype.locals.queues.is_empty()
                || program.records_accepts
            {
                return refused;
            }
            pcs.push(subject.layout.pc_of(id, end));
        }
        let is_mortal = |id: ProctypeId| processes[oldest..].iter().any(|it| it.proctype == id);
        let is_count = |it: &Expr| *it == Expr::Builtin(Builtin::ProcessCount);
        // A comparison of `_nr_pr` that has one value for as long as the oldest member is there.
        let is_blind = |expr: &Expr| {
            let Expr::Binary(operator, pair) = expr else { return false };
            let at = |count: usize| {
                let [a, b] = pair
                    .each_ref()
                    .map(|it| if is_count(it) { Some(count as i32) } else { it.constant() });
                operator.opposite().and(Some(operator.apply(a?, b?)))
            };
            (oldest + 1..=processes.len())
                .all(|count| at(count).is_some() && at(count) == at(oldest + 1))
        };
        let sees = |expr: &Expr| match expr {
            Expr::At(instance, label) => {
                let marked = &program.proctypes[instance.proctype].graph.labels[label].locations;
                is_mortal(instance.proctype)
                    && ends(program, typing, instance.proctype).iter().any(|it| marked.contains(it))
            }
            _ => !is_blind(expr) && expr.operands().into_iter().any(is_count),
        };
        let steps = program.proctypes.iter().flat_map(|it| &it.graph.transitions);
        let mut bare =
            steps.filter(|it| it.action.exprs().into_iter().any(is_count)).map(|it| &it.place);
        let sees_in_probe =
            |it: &Expr| is_count(it) || it.any(|part| *part == Expr::Builtin(Builtin::Timeout));
        let mut probes =
            program.probes.iter().zip(&subject.probe_places).filter(|it| sees_in_probe(it.0));
        let provided =
            program.proctypes.iter().find(|it| it.provided.as_ref().is_some_and(is_count));
        match subject
            .place_of(sees)
            .or(bare.next())
            .or(probes.next().map(|it| it.1))
            .or(provided.map(|it| &it.place))
        {
            Some(place) => Err(Cause::at(place, SEES_DEATHS)),
            None => Ok(Self { oldest, ends: pcs }),
        }
    }

    /// Makes every process that has finished or died one that has just finished.
    #[inline]
    pub(super) fn restore(&self, map: &StateMap, state: &mut [u8]) {
        for (frame, end) in map.frames[self.oldest..].iter().zip(&self.ends) {
            if [0, *end].contains(&(interpreter::load(state, frame.bytes.start, map.pc) as u32)) {
                state[frame.bytes.clone()].fill(0);
                interpreter::store(state, frame.bytes.start, map.pc, *end as i32);
            }
        }
    }

    /// Whether the process is one that dies as soon as it is the youngest.
    #[inline]
    pub(super) fn is_due(&self, map: &StateMap, state: &[u8], pid: usize) -> bool {
        pid > self.oldest
            && interpreter::load(state, map.frames[pid].bytes.start, map.pc) as u32
                == self.ends[pid - self.oldest]
    }

    /// Removes those processes from a restored state.
    #[inline]
    pub(super) fn remove(&self, map: &StateMap, state: &mut [u8]) {
        let mut pid = map.frames.len() - 1;
        while self.is_due(map, state, pid) {
            state[map.frames[pid].bytes.clone()].fill(0);
            pid -= 1;
        }
    }
}
