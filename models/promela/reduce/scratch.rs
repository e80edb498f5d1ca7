//! Finds the `hidden` variables that are *scratch variables*: each step reads only the parts that
//! it has itself written, so no state needs to store them.
//!
//! Every path through a step is followed, with the intervals that its guards and counters give.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;

use super::data::{relevant, visit_reads};
use super::intervals::Intervals;
use super::solve_backwards;
use crate::models::promela::program::{
    Action, Builtin, ControlGraph, Expr, FieldPattern, Initial, Location, LocationId, Lvalue,
    Proctype, PromelaProgram, Region, Type, VariableId,
};

/// The units of work for one attempt to prove a variable scratch, and for all attempts together. A
/// unit is about one transition followed. A variable that is left undecided is stored.
const WORK_PER_ATTEMPT: usize = 1 << 20;
const WORK_IN_ALL: usize = 1 << 23;
/// Listing the scalars of a variable costs a unit of work for each this many bytes.
const BYTES_LISTED_PER_UNIT: usize = 8;
/// Copying the set of its written parts costs a unit for each this many bytes of the variable.
const BYTES_COPIED_PER_UNIT: usize = 256;

/// The scratch variables, sorted. Any other `hidden` variable is stored like an ordinary one.
pub(crate) fn scratch_variables(program: &PromelaProgram) -> Vec<VariableId> {
    let hidden: Vec<_> = (0..program.variables.len())
        .map(VariableId)
        .filter(|&id| program.variables[id].hidden)
        .collect();
    if hidden.is_empty() {
        return hidden;
    }
    let (relevant, mut stored) = (relevant(program), HashSet::default());
    program
        .exprs_outside_statements()
        .for_each(|value| value.reads(&mut |variable| _ = stored.insert(variable)));
    let mut work_left = WORK_IN_ALL;
    for proctype in &program.proctypes {
        let graph = &proctype.graph;
        let mut reads = vec![Vec::new(); graph.transitions.len()];
        for (reads, step) in reads.iter_mut().zip(&graph.transitions) {
            visit_reads(&step.action, &mut |variable, target| {
                let matters = target.is_none_or(|target| relevant[target.0]);
                reads.extend(hidden.binary_search(&variable).ok().filter(|_| matters));
            });
        }
        // For each location, the hidden variables that the rest of a step may read.
        let ahead = solve_backwards(graph, hidden.len(), &|id, ahead| {
            if !graph.transitions[id].keeps_control {
                ahead.clear();
            }
            ahead.extend(reads[id.0].iter().copied());
        });
        let Some(ahead) = ahead else { return Vec::new() };
        let step_starts = step_starts(program, proctype);
        for (bit, &variable) in hidden.iter().enumerate() {
            let mut paths = ScratchAnalysis {
                program,
                graph,
                variable,
                bit,
                reads: &reads,
                ahead: &ahead,
                work: 0,
            };
            // Intervals can multiply the number of paths, so they are tracked only in a second
            // attempt.
            let mut attempt = |tracking| {
                let allowed = work_left.min(WORK_PER_ATTEMPT);
                paths.work = allowed;
                let is_scratch = paths.follow_all(&step_starts, tracking).is_some();
                work_left -= allowed - paths.work;
                is_scratch
            };
            if !(stored.contains(&variable)
                || attempt(Tracking::Writes)
                || attempt(Tracking::WritesAndIntervals))
            {
                stored.insert(variable);
            }
        }
    }
    hidden
        .into_iter()
        .filter(|variable| !stored.contains(variable) || !relevant[variable.0])
        .collect()
}

/// Whether it is possible that no option of the location is executable.
pub(crate) fn can_block(graph: &ControlGraph, location: &Location) -> bool {
    let mut intervals = Intervals::default();
    graph.options(location).all(|step| match &step.action {
        Action::Guard(guard) => intervals.assume(guard, false).is_some(),
        action => !action.never_blocks(),
    })
}

/// The locations at which a step can start.
pub(crate) fn step_starts(
    program: &PromelaProgram,
    Proctype { graph, provided, .. }: &Proctype,
) -> Vec<LocationId> {
    let may_yield =
        |location| can_block(graph, location) || provided.is_some() || program.has_priorities;
    let mut step_starts: Vec<_> = graph
        .locations
        .iter()
        .map(|location| location.region == Region::Atomic && may_yield(location))
        .collect();
    step_starts[0] = true;
    for step in &graph.transitions {
        let hands_over = step.region != Region::DStep && program.may_send_rendezvous(&step.action);
        step_starts[step.target.0] |= !step.keeps_control || hands_over;
    }
    (0..step_starts.len()).filter(|&at| step_starts[at]).map(LocationId).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tracking {
    Writes,
    WritesAndIntervals,
}

/// What is known after a path through part of a step.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PathFacts {
    /// The offsets of the scalars that have been written.
    written: FixedBitSet,
    /// The parts that were written through an index whose value is unknown, but has not changed
    /// since.
    indexed: Vec<Lvalue>,
    intervals: Intervals,
}

impl PathFacts {
    fn forget(&mut self, is_changed: impl Fn(&Expr) -> bool + Copy) {
        self.intervals.retain(|value| !value.any(is_changed));
        self.indexed.retain(|lvalue| !lvalue.index_exprs().any(|index| index.any(is_changed)));
    }
}

/// Follows the paths through the steps of one proctype, for one variable. Its methods return `None`
/// on a read of a part that may be unwritten, and when the work runs out.
struct ScratchAnalysis<'a> {
    program: &'a PromelaProgram,
    graph: &'a ControlGraph,
    variable: VariableId,
    /// The variable's number in `reads` and `ahead`.
    bit: usize,
    /// For each transition, the hidden variables that it reads to some effect.
    reads: &'a [Vec<usize>],
    /// For each location, the hidden variables that the rest of a step may read.
    ahead: &'a [FixedBitSet],
    /// The units of work that are left.
    work: usize,
}

impl ScratchAnalysis<'_> {
    fn charge(&mut self, work: usize) -> Option<()> {
        self.work = self.work.checked_sub(work)?;
        Some(())
    }

    fn follow_all(&mut self, step_starts: &[LocationId], tracking: Tracking) -> Option<()> {
        let (graph, kind) = (self.graph, &self.program.variables[self.variable].kind);
        let starts: Vec<_> = step_starts.iter().filter(|at| self.ahead[at.0][self.bit]).collect();
        if starts.is_empty() {
            return Some(());
        }
        let (size, mut scalars) = (kind.size() as usize, 0);
        self.charge(
            size / BYTES_LISTED_PER_UNIT + starts.len() * (1 + size / BYTES_COPIED_PER_UNIT),
        )?;
        kind.leaves("", &Initial::Zero, &mut |_| scalars += 1);
        let written = FixedBitSet::with_capacity(size);
        let nothing = PathFacts { written, indexed: Vec::new(), intervals: Intervals::default() };
        let mut pending: Vec<_> = starts.into_iter().map(|&at| (at, nothing.clone())).collect();
        let mut seen = HashSet::default();
        while let Some((at, known)) = pending.pop() {
            let location = &graph.locations[at];
            for (id, blockers) in location.options_with_blockers() {
                let step = &graph.transitions[id];
                self.charge(
                    1 + size / BYTES_COPIED_PER_UNIT + known.intervals.len() + known.indexed.len(),
                )?;
                let (mut known, mut is_possible) = (known.clone(), true);
                for blocker in blockers {
                    self.charge(1)?;
                    if let Action::Guard(guard) = &graph.transitions[blocker].action {
                        is_possible &= known.intervals.assume(guard, false).is_some();
                    }
                }
                let reads = self.reads[id.0].contains(&self.bit);
                if !is_possible || !self.execute(&step.action, reads, &mut known)? {
                    continue;
                }
                known.forget(|part| !is_steady(part));
                known.intervals.retain(|value| {
                    tracking == Tracking::WritesAndIntervals && !self.reads_array(value)
                });
                let goes_on = step.keeps_control
                    && self.ahead[step.target.0][self.bit]
                    && known.written.count_ones(..) < scalars;
                if goes_on && seen.insert((step.target, known.clone())) {
                    pending.push((step.target, known));
                }
            }
        }
        Some(())
    }

    /// Bounds on elements of arrays are dropped, since testing each element in turn would double
    /// the number of paths each time.
    fn reads_array(&self, value: &Expr) -> bool {
        let is_array = |lvalue: &Lvalue| {
            matches!(self.program.variables[lvalue.variable].kind, Type::Array(..))
        };
        value.any(|part| matches!(part, Expr::Load(lvalue) if is_array(lvalue)))
    }

    /// Applies the action to `known`. Returns whether the path can go on past it.
    fn execute(&mut self, action: &Action, reads: bool, known: &mut PathFacts) -> Option<bool> {
        if matches!(action, Action::Send(_) | Action::Receive(_) | Action::Run(_)) {
            known.forget(|part| matches!(part, Expr::ChannelQuery(..)));
        }
        // A receive may store an index that a later field uses.
        if let Action::Receive(_) = action {
            action.writes().into_iter().for_each(|variable| known.forget(loads(variable)));
        }
        if reads {
            action.exprs().into_iter().try_for_each(|value| self.read(value, known))?;
        }
        Some(match action {
            Action::Guard(guard) => known.intervals.assume(guard, true).is_some(),
            Action::Assign(lvalue, value) => {
                let value = known.intervals.simplified(value).constant();
                self.write(lvalue, value, known)
            }
            Action::Receive(receive) => receive.fields.iter().all(|field| match field {
                FieldPattern::Store(lvalue) => self.write(lvalue, None, known),
                _ => true,
            }),
            Action::Run(run) => run.result.iter().all(|lvalue| self.write(lvalue, None, known)),
            _ => {
                action.writes().into_iter().for_each(|variable| known.forget(loads(variable)));
                true
            }
        })
    }

    /// Notes a store. Returns false if an index is sure to be out of range, which ends the path.
    fn write(&self, lvalue: &Lvalue, value: Option<i32>, known: &mut PathFacts) -> bool {
        let lvalue = known.intervals.folded(lvalue);
        if lvalue.index_exprs().any(|index| index.constant().is_some()) {
            return false;
        }
        if lvalue.variable == self.variable && lvalue.indices.is_empty() {
            known.written.insert(lvalue.offset as usize);
        } else if lvalue.variable == self.variable && !known.indexed.contains(&lvalue) {
            known.indexed.push(lvalue.clone());
        }
        known.forget(loads(lvalue.variable));
        if let (Some(value), true) = (value.map(i64::from), lvalue.indices.is_empty()) {
            let stored = Expr::Load(lvalue);
            let (least, most) = known.intervals.interval(&stored);
            if (least..=most).contains(&value) {
                known.intervals.confine(stored, (value, value));
            }
        }
        true
    }

    fn read(&mut self, value: &Expr, known: &PathFacts) -> Option<()> {
        self.charge(1)?;
        match value {
            // An operand is evaluated only if those before it leave the result open.
            Expr::All(operands) | Expr::Any(operands) => {
                let mut known = known.clone();
                for operand in operands {
                    self.read(operand, &known)?;
                    if known.intervals.assume(operand, matches!(value, Expr::All(_))).is_none() {
                        break;
                    }
                }
                return Some(());
            }
            Expr::Load(lvalue) if lvalue.variable == self.variable => {
                self.read_lvalue(lvalue, known)?
            }
            _ => {}
        }
        value.operands().into_iter().try_for_each(|operand| self.read(operand, known))
    }

    fn read_lvalue(&mut self, lvalue: &Lvalue, known: &PathFacts) -> Option<()> {
        let lvalue = known.intervals.folded(lvalue);
        if known.indexed.contains(&lvalue) {
            return Some(());
        }
        let mut offsets = vec![lvalue.offset];
        for index in &lvalue.indices {
            let (least, most) = known.intervals.interval(&index.value);
            let positions = least.max(0)..=most.min(i64::from(index.length) - 1);
            let within =
                |offset| positions.clone().map(move |at| offset + at as u32 * index.stride);
            offsets = offsets.into_iter().flat_map(within).collect();
        }
        self.charge(offsets.len())?;
        offsets.iter().all(|&offset| known.written[offset as usize]).then_some(())
    }
}

fn loads(variable: VariableId) -> impl Fn(&Expr) -> bool + Copy {
    move |part| matches!(part, Expr::Load(lvalue) if lvalue.variable == variable)
}

/// Whether, within a step, the value of this node can change only through its operands, a store or
/// a channel operation.
fn is_steady(part: &Expr) -> bool {
    match part {
        Expr::Builtin(builtin) => *builtin == Builtin::Pid,
        Expr::Poll(_) | Expr::Process(..) | Expr::At(..) | Expr::Remote(..) => false,
        _ => true,
    }
}
