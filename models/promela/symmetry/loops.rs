//! Finds the loops over a range of numbers that lie inside one step, and whose result does not
//! depend on the order of those. The counter of such a loop may be an identity.

use std::ops::RangeInclusive;

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::bounds::{Bounds, shifted};
use super::subject::{Cause, Subject, closure};
use crate::models::promela::program::{
    Action, ControlGraph, Expr, LabelKinds, LocationId, Lvalue, Operator, Proctype, ProctypeId,
    Region, Transition, TransitionId, VariableId,
};
use crate::models::promela::reduce::{Liveness, can_block};

const WIDEST_RANGE: i64 = 1024;

pub(super) struct CountingLoop {
    pub head: LocationId,
    pub counter: Lvalue,
    pub range: RangeInclusive<i64>,
    pub kind: LoopKind,
    /// The option that starts an iteration, and the one that ends the loop.
    pub guard: TransitionId,
    pub exit: TransitionId,
    /// The locations of an iteration.
    pub body: FixedBitSet,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LoopKind {
    /// It goes through the whole range, and its iterations commute.
    Whole,
    /// It changes nothing, and may be left early.
    Search,
    /// It stops at any value, as `select` does.
    Choice,
}

/// A loop that counts, and why its counter cannot be an identity.
pub(super) struct Refusal<'a> {
    pub counter: &'a Lvalue,
    pub cause: Cause,
}

pub(super) struct LoopFinder<'a> {
    subject: &'a Subject<'a>,
    id: ProctypeId,
    proctype: &'a Proctype,
    graph: &'a ControlGraph,
    liveness: &'a Liveness,
    step_starts: &'a FixedBitSet,
    bounds: &'a Bounds<'a>,
    /// For each location, the transitions to it with their sources.
    arrivals: Vec<Vec<(LocationId, TransitionId)>>,
}

/// How a statement writes a variable.
#[derive(Clone, Copy, PartialEq)]
enum Write {
    /// It combines the old value with another, by an operation that is commutative and associative.
    Accumulates(Accumulator),
    Sets(i32),
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Accumulator {
    Arithmetic(Operator),
    All,
    Any,
}

/// What the iterations of a loop do with one variable.
#[derive(Default)]
struct Accesses<'a> {
    reads: Vec<&'a Lvalue>,
    writes: Vec<(&'a Lvalue, Write)>,
}

/// The variable and the constant that a guard compares, and how.
fn comparison(action: &Action) -> Option<(&Lvalue, Operator, i64)> {
    let Action::Guard(Expr::Binary(operator, pair)) = action else { return None };
    let [Expr::Load(lvalue), Expr::Constant(bound)] = &**pair else { return None };
    Some((lvalue, *operator, (*bound).into()))
}

fn is_increment(step: &Transition, counter: &Lvalue) -> bool {
    let is_counter = |it: &Expr| matches!(it, Expr::Load(own) if own == counter);
    matches!(&step.action, Action::Assign(target, value)
        if target == counter && shifted(value).is_some_and(|it| is_counter(it.0) && it.1 == 1))
}

impl<'a> LoopFinder<'a> {
    pub(super) fn new(
        subject: &'a Subject<'a>,
        id: ProctypeId,
        step_starts: &'a FixedBitSet,
        bounds: &'a Bounds,
    ) -> Self {
        let (proctype, liveness) = (&subject.program.proctypes[id], &subject.liveness[id.0]);
        let graph = &proctype.graph;
        let mut arrivals = vec![Vec::new(); graph.locations.len()];
        for (at, location) in graph.locations.iter().enumerate() {
            location
                .transitions()
                .for_each(|id| arrivals[graph.transitions[id].target.0].push((LocationId(at), id)));
        }
        Self { subject, id, proctype, graph, liveness, step_starts, bounds, arrivals }
    }

    /// `None` if no loop that counts has this head.
    pub(super) fn at(&self, head: LocationId) -> Option<Result<CountingLoop, Refusal<'a>>> {
        let (graph, location) = (self.graph, &self.graph.locations[head]);
        let [tier] = &location.tiers[..] else { return None };
        let &[first, second] = &tier[..] else { return None };
        let goes_on = |id: TransitionId| match comparison(&graph.transitions[id].action)? {
            (counter, Operator::Less | Operator::Unequal, bound) => Some((counter, bound)),
            (counter, Operator::AtMost, bound) => Some((counter, bound + 1)),
            _ => None,
        };
        let is_reversed = goes_on(first.transition).is_none();
        let [guard, exit] =
            if is_reversed { [second, first] } else { [first, second] }.map(|it| it.transition);
        let (counter, end) = goes_on(guard)?;
        let ends = |(own, operator, bound): (&Lvalue, _, _)| {
            own == counter
                && match operator {
                    Operator::AtLeast | Operator::Equal => bound == end,
                    _ => operator == Operator::Greater && bound + 1 == end,
                }
        };
        let is_blocked = second.first_blocker == 0;
        let is_choice = match &graph.transitions[exit].action {
            Action::Else if is_blocked && !is_reversed => false,
            Action::Guard(Expr::Constant(1..)) if !is_blocked => true,
            action => comparison(action).filter(|it| ends(*it)).map(|_| false)?,
        };
        let arrivals = self.arrivals[head.0].iter();
        let (back, entries): (Vec<&(LocationId, TransitionId)>, Vec<_>) =
            arrivals.partition(|it| is_increment(&graph.transitions[it.1], counter));
        back.first()?;
        let refused =
            |why| Refusal { counter, cause: Cause::at(&graph.transitions[guard].place, why) };
        let sources =
            |at: LocationId| self.arrivals[at.0].iter().map(|it| it.0).filter(|it| *it != head);
        let body = closure(graph, back.iter().map(|it| it.0), sources);
        let is_sealed = body.contains(graph.transitions[guard].target.0)
            && !body.contains(graph.transitions[exit].target.0);
        if !is_sealed || !self.is_indivisible(head, &body) {
            return Some(Err(refused("other processes can interrupt this loop over them")));
        }
        if !self.liveness.is_scalar(counter.variable) {
            return Some(Err(refused(
                "the counter of this loop is neither a plain local nor `hidden`",
            )));
        }
        let fits = |start: &i64| {
            counter.scalar.bits > 1
                && *start >= 0
                && end < 1 << (counter.scalar.bits - u32::from(counter.scalar.signed))
                && (1..=WIDEST_RANGE).contains(&(end - start))
        };
        let Some(start) = self.first_value(counter, entries).filter(fits) else {
            return Some(Err(refused("the range of this loop is not known")));
        };
        let range = start..=if is_choice { end } else { end - 1 };
        let (counter, kind) = (counter.clone(), LoopKind::Choice);
        let found = CountingLoop { head, counter, range, kind, guard, exit, body };
        let steps = self.steps(&found);
        let kind =
            if is_choice { steps.is_empty().then_some(kind) } else { self.kind(&found, &steps) };
        let kind = kind.filter(|it| *it == LoopKind::Whole || !self.shows_iterations(&found));
        let found = kind.map(|kind| CountingLoop { kind, ..found });
        Some(found.ok_or_else(|| refused("what this loop does may depend on the order")))
    }

    /// Whether no state can lie within the loop.
    fn is_indivisible(&self, head: LocationId, body: &FixedBitSet) -> bool {
        let stays_in_control = |step: &Transition| {
            step.keeps_control
                && (step.region == Region::DStep
                    || !self.subject.program.may_send_rendezvous(&step.action))
        };
        head.0 != 0
            && self.proctype.provided.is_none()
            && self.arrivals[head.0]
                .iter()
                .all(|it| stays_in_control(&self.graph.transitions[it.1]))
            && body.is_disjoint(self.step_starts)
    }

    /// Whether a step tells which parts of the loop it has passed, by an `accept` label or a fair statement.
    fn shows_iterations(&self, found: &CountingLoop) -> bool {
        let mut locations = found.body.ones().map(|at| &self.graph.locations[at]);
        let mut steps = locations.clone().flat_map(|it| it.transitions()).chain([found.guard]);
        steps.any(|it| self.subject.fair_statements(self.id, it).next().is_some())
            || locations.any(|it| it.label_kinds.has(LabelKinds::ACCEPT))
    }

    /// The transitions of an iteration, but for the guard and the increment.
    fn steps(&self, found: &CountingLoop) -> Vec<&'a Transition> {
        let graph = self.graph;
        let steps = found.body.ones().flat_map(|at| graph.options(&graph.locations[at]));
        steps.filter(|it| it.target != found.head || !is_increment(it, &found.counter)).collect()
    }

    /// The one value that `counter` can have after any of these transitions.
    fn first_value(
        &self,
        counter: &Lvalue,
        entries: Vec<&(LocationId, TransitionId)>,
    ) -> Option<i64> {
        let (mut values, mut seen) = (HashSet::default(), HashSet::default());
        let mut pending: Vec<_> = entries.into_iter().copied().collect();
        while let Some((source, id)) = pending.pop() {
            match &self.graph.transitions[id].action {
                Action::Assign(target, value) if target == counter => {
                    _ = values.insert(value.constant()?)
                }
                action if action.writes().contains(&counter.variable) => return None,
                _ if seen.insert(source) => pending.extend(&self.arrivals[source.0]),
                _ => {}
            }
        }
        if seen.contains(&LocationId(0)) {
            let own = self.proctype.locals.initialisers.iter().rfind(|it| it.0 == *counter);
            let initial = own.map_or(Some(0), |it| it.1.constant());
            values.insert(initial.filter(|_| !self.proctype.parameters.contains(counter))?);
        }
        values.iter().next().filter(|_| values.len() == 1).map(|it| i64::from(*it))
    }

    /// `None` unless the order of the iterations is known not to matter.
    fn kind(&self, found: &CountingLoop, steps: &[&'a Transition]) -> Option<LoopKind> {
        let mut bounds = self.bounds.clone();
        bounds.counters.push((found.counter.variable, found.range.clone()));
        let accesses = accesses(steps, &bounds)?;
        // What is dead at the head is written anew in each iteration.
        let lasts = |variable: VariableId| !self.liveness.is_dead(found.head, variable);
        let declares =
            |step: &&Transition| matches!(step.action, Action::Declare(it, _) if lasts(it));
        if steps.iter().any(declares) {
            return None;
        }
        let mut written =
            accesses.iter().filter(|(variable, it)| !it.writes.is_empty() && lasts(**variable));
        let mut breaks = steps.iter().filter(|it| !found.body.contains(it.target.0));
        let Some(first) = breaks.next() else {
            let commutes = |(variable, it): (&VariableId, &Accesses)| {
                *variable != found.counter.variable && it.commute(&found.counter)
            };
            return written.all(commutes).then_some(LoopKind::Whole);
        };
        let is_harmless = |step: &&Transition| {
            let is_dead_after = |it: &VariableId| self.liveness.is_dead(first.target, *it);
            !matches!(step.action, Action::Assert(_))
                && !step.action.exprs().into_iter().any(|it| bounds.may_fail(it))
                && !step.action.stores().into_iter().any(|it| bounds.may_be_outside(it))
                && step.action.writes().iter().chain([&found.counter.variable]).all(is_dead_after)
        };
        let may_stick = |at| {
            let location = &self.graph.locations[LocationId(at)];
            location.is_loop_head || can_block(self.graph, location)
        };
        let is_search = written.next().is_none()
            && breaks
                .all(|it| (it.target, it.keeps_control) == (first.target, first.keeps_control))
            && steps.iter().all(is_harmless)
            && !found.body.ones().any(may_stick);
        is_search.then_some(LoopKind::Search)
    }
}

/// An operation on a channel counts as a write of its variable, which must then be the only way to
/// its queues.
fn accesses<'a>(
    steps: &[&'a Transition],
    bounds: &Bounds,
) -> Option<HashMap<VariableId, Accesses<'a>>> {
    let (mut all, mut channels, mut changes_queues) =
        (HashMap::<_, Accesses>::default(), Vec::new(), false);
    for Transition { action, .. } in steps {
        for expr in action.exprs() {
            expr.walk(&mut |part| match part {
                Expr::Load(it) | Expr::Remote(_, it) => {
                    all.entry(it.variable).or_default().reads.push(it)
                }
                Expr::ChannelQuery(_, channel) => channels.push(&**channel),
                Expr::Poll(poll) => channels.push(&poll.channel),
                _ => {}
            });
        }
        let (mut targets, mut write) = (action.stores(), Write::Other);
        match action {
            Action::Assign(target, value) => write = Write::of(target, value, bounds),
            Action::Send(send) => targets.push(bounds.program.fixed_queue(&send.channel)?.0),
            Action::Receive(receive) => {
                targets.push(bounds.program.fixed_queue(&receive.channel)?.0)
            }
            _ => {}
        }
        changes_queues |= matches!(action, Action::Send(_) | Action::Receive(_));
        targets
            .into_iter()
            .for_each(|it| all.entry(it.variable).or_default().writes.push((it, write)));
    }
    let is_aliased = |channel: &&Expr| bounds.program.fixed_queue(channel).is_none();
    (!changes_queues || !channels.iter().any(is_aliased)).then_some(all)
}

impl Write {
    fn of(target: &Lvalue, value: &Expr, bounds: &Bounds) -> Self {
        use Operator::{Add, And, Multiply, Or, Subtract, Xor};
        let is_target = |it: &Expr| matches!(it, Expr::Load(own) if own == target);
        // An operand that is skipped must not be one that would have failed.
        let is_logical =
            |operands: &[Expr]| operands.iter().any(is_target) && !bounds.may_fail(value);
        match value {
            Expr::Constant(value) => Self::Sets(*value),
            Expr::Binary(Subtract, pair) if is_target(&pair[0]) => {
                Self::Accumulates(Accumulator::Arithmetic(Add))
            }
            Expr::Binary(operator @ (Add | Multiply | And | Or | Xor), pair)
                if pair.iter().any(is_target) =>
            {
                Self::Accumulates(Accumulator::Arithmetic(*operator))
            }
            Expr::All(operands) if is_logical(operands) => Self::Accumulates(Accumulator::All),
            Expr::Any(operands) if is_logical(operands) => Self::Accumulates(Accumulator::Any),
            _ => Self::Other,
        }
    }
}

impl<'a> Accesses<'a> {
    /// Whether the iterations can be put in any order, as far as this variable goes.
    fn commute(&self, counter: &Lvalue) -> bool {
        let by_counter = |lvalue: &'a Lvalue| {
            lvalue.indices.iter().find(|index| {
                let operand = shifted(&index.value).map_or(&index.value, |it| it.0);
                matches!(operand, Expr::Load(own) if own == counter)
            })
        };
        let ((target, write), reads) = (self.writes[0], self.reads.len());
        let mut all = self.reads.iter().chain(self.writes.iter().map(|it| &it.0));
        let is_private =
            by_counter(target).is_some_and(|own| all.all(|it| by_counter(it) == Some(own)));
        let is_uniform = self.writes.iter().all(|it| it.1 == write);
        is_private
            || match write {
                Write::Accumulates(_) => is_uniform && reads == self.writes.len(),
                Write::Sets(_) => is_uniform && reads == 0,
                Write::Other => false,
            }
    }
}
