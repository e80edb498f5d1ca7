//! Data reduction: slices away the variables that nothing depends on, and resets dead locals.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::solve_backwards;
use crate::models::promela::program::{
    Action, ControlGraph, Expr, LocationId, Proctype, PromelaProgram, Type, VariableId,
};

/// Where the locals of one proctype are live, and the scratch scalars, which no other process reads.
/// A variable that it does not track is live everywhere.
#[derive(Default)]
pub(crate) struct Liveness {
    /// Sorted.
    tracked: Vec<VariableId>,
    /// Those of them that are one scalar, and are declared with no queue.
    scalars: HashSet<VariableId>,
    /// By location, positions in `tracked`.
    live: Vec<FixedBitSet>,
}

impl Liveness {
    /// Whether it is a tracked scalar, which an assignment replaces whole.
    pub(crate) fn is_scalar(&self, variable: VariableId) -> bool {
        self.scalars.contains(&variable)
    }

    pub(crate) fn is_dead(&self, at: LocationId, variable: VariableId) -> bool {
        self.tracked.binary_search(&variable).is_ok_and(|bit| !self.live[at.0].contains(bit))
    }

    /// The tracked variables that are live there.
    pub(crate) fn live_at(&self, at: LocationId) -> impl Iterator<Item = VariableId> {
        self.live.get(at.0).into_iter().flat_map(FixedBitSet::ones).map(|bit| self.tracked[bit])
    }
}

/// Marks the variables that are not [`relevant`] as sliced, and gives each transition the locals
/// that die at it. Returns the liveness of each proctype.
pub(crate) fn slice_and_reset(
    program: &mut PromelaProgram,
    scratch: &[VariableId],
) -> Vec<Liveness> {
    let relevant = relevant(program);
    for (id, variable) in program.variables.iter_mut().enumerate() {
        variable.sliced = !relevant[id];
    }
    reset_dead(program, &relevant, scratch)
}

/// The second half of that, for the variables that are `relevant`.
pub(crate) fn reset_dead(
    program: &mut PromelaProgram,
    relevant: &FixedBitSet,
    scratch: &[VariableId],
) -> Vec<Liveness> {
    let mut remote = HashSet::default();
    program.walk(&mut |expr| {
        if let Expr::Remote(_, lvalue) = expr {
            remote.insert(lvalue.variable);
        }
    });
    let mut all = Vec::new();
    for Proctype { locals, graph, provided, dead_at_start, .. } in &mut program.proctypes {
        let mut always_live = HashSet::default();
        provided
            .iter()
            .for_each(|provided| provided.reads(&mut |variable| _ = always_live.insert(variable)));
        let is_tracked = |local: &VariableId| {
            relevant[local.0] && !remote.contains(local) && !always_live.contains(local)
        };
        let is_scalar =
            |variable: VariableId| matches!(program.variables[variable].kind, Type::Scalar(_));
        let is_local = |it: &VariableId| program.variables[*it].owner.is_some();
        let scratch = scratch.iter().filter(|it| is_scalar(**it) && !is_local(it));
        let mut tracked: Vec<_> =
            scratch.chain(&locals.variables).copied().filter(is_tracked).collect();
        tracked.sort_unstable();
        let replaces = |action: &Action, variable| {
            matches!(action, Action::Declare(..)) || is_scalar(variable)
        };
        let own = all.push_mut(Liveness::default());
        let Some(live) = liveness(graph, &tracked, relevant, replaces) else { continue };

        // A local dies at a transition if it is live before it or written by it, and not live after
        // it.
        let mut held = vec![FixedBitSet::with_capacity(tracked.len()); graph.transitions.len()];
        for (location, live) in graph.locations.iter().zip(&live) {
            location.transitions().for_each(|id| held[id.0].union_with(live));
        }
        for (transition, mut held) in graph.transitions.iter_mut().zip(held) {
            held.extend(
                transition
                    .action
                    .writes()
                    .iter()
                    .filter_map(|written| tracked.binary_search(written).ok()),
            );
            transition.dead = held
                .difference(&live[transition.target.0])
                .map(|bit| tracked[bit])
                .filter(is_local)
                .collect();
        }
        *dead_at_start = live[0].zeroes().map(|bit| tracked[bit]).filter(is_local).collect();
        let scalars = tracked
            .iter()
            .copied()
            .filter(|it| is_scalar(*it) && program.variables[*it].queue.is_none());
        *own = Liveness { scalars: scalars.collect(), tracked, live };
    }
    all
}

/// For each location, which of the `tracked` variables may be read before they are overwritten.
/// `None` if the analysis is too large.
fn liveness(
    graph: &ControlGraph,
    tracked: &[VariableId],
    relevant: &FixedBitSet,
    replaces: impl Fn(&Action, VariableId) -> bool,
) -> Option<Vec<FixedBitSet>> {
    let bit = |variable| tracked.binary_search(&variable).ok();
    let effects: Vec<(Vec<_>, Vec<_>)> = graph
        .transitions
        .iter()
        .map(|step| {
            let mut read = Vec::new();
            visit_reads(&step.action, &mut |variable, target| {
                read.extend(
                    bit(variable).filter(|_| target.is_none_or(|target| relevant[target.0])),
                );
            });
            let replaced = step
                .action
                .writes()
                .into_iter()
                .filter(|&variable| replaces(&step.action, variable));
            (read, replaced.filter_map(bit).collect())
        })
        .collect();
    solve_backwards(graph, tracked.len(), &|id, live| {
        let (read, replaced) = &effects[id.0];
        replaced.iter().for_each(|&bit| live.remove(bit));
        live.extend(read.iter().copied());
    })
}

/// The variables that can affect a probe, a message, a run-time error, or which step is taken.
pub(crate) fn relevant(program: &PromelaProgram) -> FixedBitSet {
    let (mut pending, mut sources) = (Vec::new(), HashMap::<_, Vec<_>>::default());
    let mut visit = |variable, target| match target {
        Some(target) => sources.entry(target).or_default().push(variable),
        None => pending.push(variable),
    };
    program.actions().for_each(|action| visit_reads(action, &mut visit));
    for (lvalue, expr) in program.storages().flat_map(|storage| &storage.initialisers) {
        assigned(lvalue.variable, expr, &mut visit);
    }
    let provided = program.proctypes.iter().flat_map(|proctype| &proctype.provided);
    provided
        .chain(program.events().flat_map(Action::exprs))
        .chain(&program.probes)
        .for_each(|expr| expr.reads(&mut |variable| visit(variable, None)));
    let mut relevant = FixedBitSet::with_capacity(program.variables.len());
    while let Some(variable) = pending.pop() {
        relevant.insert(variable.0);
        pending.extend(sources.remove(&variable).into_iter().flatten());
    }
    relevant
}

/// Visits each variable that the action reads to some effect. The second argument is the variable
/// that it is assigned to, if that is its only effect.
pub(super) fn visit_reads(action: &Action, visit: &mut dyn FnMut(VariableId, Option<VariableId>)) {
    match action {
        Action::Assign(lvalue, expr) => {
            lvalue
                .index_exprs()
                .for_each(|index| index.reads(&mut |variable| visit(variable, None)));
            assigned(lvalue.variable, expr, visit);
        }
        Action::Print(_, values) => values
            .iter()
            .for_each(|expr| _ = visit_error_causes(expr, &mut |variable| visit(variable, None))),
        _ => action
            .exprs()
            .into_iter()
            .for_each(|expr| expr.reads(&mut |variable| visit(variable, None))),
    }
}

fn assigned(
    target: VariableId,
    expr: &Expr,
    visit: &mut dyn FnMut(VariableId, Option<VariableId>),
) {
    expr.reads(&mut |variable| visit(variable, Some(target)));
    visit_error_causes(expr, &mut |variable| visit(variable, None));
}

/// Visits the variables that decide whether evaluating `expr` is a run-time error. Returns whether
/// it can be one.
fn visit_error_causes(expr: &Expr, visit: &mut dyn FnMut(VariableId)) -> bool {
    let operands = expr.operands();
    let deciding = match expr {
        Expr::Constant(_) | Expr::Builtin(_) => return false,
        Expr::Load(lvalue) if lvalue.indices.is_empty() => return false,
        Expr::Binary(operator, pair)
            if operator.divides() && pair[1].constant().is_none_or(|divisor| divisor == 0) =>
        {
            visit_error_causes(&pair[0], visit);
            &operands[1..]
        }
        Expr::Not(_) | Expr::Binary(..) => {
            return operands.iter().filter(|operand| visit_error_causes(operand, visit)).count()
                > 0;
        }
        // Whether an operand is evaluated at all depends on the operands before it.
        Expr::All(_) | Expr::Any(_) | Expr::Conditional(_) => {
            let Some(last) =
                operands.iter().rposition(|operand| visit_error_causes(operand, visit))
            else {
                return false;
            };
            &operands[..last]
        }
        _ => &operands,
    };
    deciding.iter().for_each(|operand| operand.reads(visit));
    true
}
