//! A program from the point on at which all its processes have been started.
//!
//! A state is *late* if no `run` is ahead of any process. Only late states are permuted, so only the
//! code that they can reach has to be symmetric.

use fixedbitset::FixedBitSet;

use crate::base::Place;
use crate::models::promela::layout::Layout;
use crate::models::promela::program::{
    Action, ControlGraph, Expr, LocationId, ProctypeId, PromelaProgram, TransitionId, VariableId,
};
use crate::models::promela::reduce::{Liveness, step_starts};

/// Why some processes cannot be swapped.
#[derive(Clone)]
pub(crate) struct Cause {
    pub place: Place,
    pub why: &'static str,
}

impl Cause {
    pub(super) fn at(place: &Place, why: &'static str) -> Self {
        Self { place: place.clone(), why }
    }
}

/// One way from the initial state to a late one, the *sample*.
pub(crate) struct Start {
    /// The sample is the last.
    pub states: Vec<Vec<u64>>,
    /// Those of the sample, by pid.
    pub processes: Vec<Started>,
    /// Whether every run begins just so, with no process but the starter before the sample.
    pub is_exact: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Started {
    pub proctype: ProctypeId,
    pub frame: usize,
    pub location: LocationId,
}

/// The one process that starts others.
pub(crate) struct Starter {
    pub pid: usize,
    /// Its locations from which a `run` can be reached.
    pub early: FixedBitSet,
}

pub(crate) struct Subject<'a> {
    pub program: &'a PromelaProgram,
    pub layout: &'a Layout,
    /// By proctype.
    pub liveness: &'a [Liveness],
    pub scratch: &'a [VariableId],
    /// Where each probe is written.
    pub probe_places: Vec<Place>,
    pub start: &'a Start,
}

/// The locations that `next` leads to from `roots`, and those themselves.
pub(super) fn closure<I: IntoIterator<Item = LocationId>>(
    graph: &ControlGraph,
    roots: impl IntoIterator<Item = LocationId>,
    next: impl Fn(LocationId) -> I,
) -> FixedBitSet {
    let (mut reached, mut pending) =
        (FixedBitSet::with_capacity(graph.locations.len()), Vec::from_iter(roots));
    while let Some(at) = pending.pop() {
        if !reached.put(at.0) {
            pending.extend(next(at));
        }
    }
    reached
}

impl Starter {
    /// Fails unless at most one process ever executes a `run`.
    pub(crate) fn of(program: &PromelaProgram) -> Result<Option<Self>, Cause> {
        let early = |id: ProctypeId| {
            let graph = &program.proctypes[id].graph;
            let runs = |at: &LocationId| {
                graph.options(&graph.locations[*at]).any(|it| matches!(it.action, Action::Run(_)))
            };
            let predecessors = graph.predecessors();
            let all = (0..graph.locations.len()).map(LocationId);
            closure(graph, all.filter(runs), |at| predecessors[at.0].iter().copied())
        };
        let mut early: Vec<_> = (0..program.proctypes.len()).map(ProctypeId).map(early).collect();
        let started = program.actions().filter_map(|it| match it {
            Action::Run(run) => Some((None, run.proctype)),
            _ => None,
        });
        let all =
            program.active.iter().enumerate().map(|(pid, id)| (Some(pid), *id)).chain(started);
        let mut starters = all.filter(|(_, id)| early[id.0].contains(0));
        match (starters.next(), starters.next()) {
            (None | Some((None, _)), _) => Ok(None),
            (Some((Some(pid), id)), None) => Ok(Some(Self { pid, early: early.swap_remove(id.0) })),
            (_, Some((_, id))) => {
                Err(Cause::at(&program.proctypes[id].place, "more than one process starts others"))
            }
        }
    }
}

impl Start {
    pub(super) fn sample(&self) -> &[u64] {
        &self.states[self.states.len() - 1]
    }

    /// The processes of one type, with their pids.
    pub(super) fn instances(
        &self,
        of: ProctypeId,
    ) -> impl Iterator<Item = (usize, &Started)> + Clone {
        self.processes.iter().enumerate().filter(move |(_, it)| it.proctype == of)
    }
}

impl Subject<'_> {
    pub(super) fn proctypes(&self) -> impl Iterator<Item = ProctypeId> + use<> {
        (0..self.program.proctypes.len()).map(ProctypeId)
    }

    /// The locations that a process of this type can reach in late states.
    pub(super) fn late(&self, id: ProctypeId) -> FixedBitSet {
        let graph = &self.program.proctypes[id].graph;
        let roots = self.start.instances(id).map(|(_, it)| it.location);
        closure(graph, roots, |at| graph.options(&graph.locations[at]).map(|it| it.target))
    }

    /// The locations at which a state may show a process of this type.
    pub(super) fn step_starts(&self, id: ProctypeId) -> FixedBitSet {
        let starts = step_starts(self.program, &self.program.proctypes[id]);
        starts.into_iter().map(|it| it.0).collect()
    }

    /// The numbers of the fair statements that a transition executes.
    pub(super) fn fair_statements(
        &self,
        owner: ProctypeId,
        id: TransitionId,
    ) -> impl Iterator<Item = usize> {
        let all = self.program.fair.iter().enumerate();
        all.filter(move |(_, it)| it.owner == owner && it.transitions.contains(&id)).map(|it| it.0)
    }

    /// The first statement, probe or proctype that has such an expression.
    pub(super) fn place_of(&self, wanted: impl Fn(&Expr) -> bool + Copy) -> Option<&Place> {
        let program = self.program;
        let steps = program.proctypes.iter().flat_map(|it| &it.graph.transitions);
        let in_steps =
            steps.flat_map(|it| it.action.exprs().into_iter().map(|expr| (expr, &it.place)));
        let provided =
            program.proctypes.iter().filter_map(|it| Some((it.provided.as_ref()?, &it.place)));
        let mut all = in_steps.chain(provided).chain(program.probes.iter().zip(&self.probe_places));
        all.find(|(expr, _)| expr.any(wanted)).map(|(_, place)| place)
    }
}
