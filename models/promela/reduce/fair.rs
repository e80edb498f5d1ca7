//! What decides whether a process can execute a fair statement. Partial-order reduction must leave
//! that as it is, as it does what a probe reads.

use foldhash::HashSet;

use crate::models::promela::program::{LocationId, ProctypeId, PromelaProgram, TransitionId};

/// The steps that may execute a fair statement.
#[derive(Default)]
pub(super) struct FairSteps {
    /// The locations at which they can start.
    pub starts: HashSet<(ProctypeId, LocationId)>,
    /// All the options there.
    pub transitions: HashSet<(ProctypeId, TransitionId)>,
}

impl FairSteps {
    /// `None` if one of them may begin with a rendezvous. Any step of a partner may then decide.
    pub(super) fn new(program: &PromelaProgram) -> Option<Self> {
        let mut steps = Self::default();
        for (owner, proctype) in (0..).map(ProctypeId).zip(&program.proctypes) {
            let own = program.fair.iter().filter(|it| it.owner == owner);
            let fair: HashSet<_> = own.flat_map(|it| &it.transitions).collect();
            if fair.is_empty() {
                continue;
            }
            let (graph, predecessors) = (&proctype.graph, proctype.graph.predecessors());
            let mut pending: Vec<_> = (0..graph.locations.len()).map(LocationId).collect();
            while let Some(at) = pending.pop() {
                let leads_there = |id: TransitionId| {
                    let step = &graph.transitions[id];
                    fair.contains(&id)
                        || step.keeps_control && steps.starts.contains(&(owner, step.target))
                };
                if graph.locations[at].transitions().any(leads_there)
                    && steps.starts.insert((owner, at))
                {
                    steps
                        .transitions
                        .extend(graph.locations[at].transitions().map(|id| (owner, id)));
                    pending.extend(&predecessors[at.0]);
                }
            }
        }
        let is_rendezvous = |&(owner, id): &(ProctypeId, TransitionId)| {
            let action = &program.proctypes[owner].graph.transitions[id].action;
            program.may_send_rendezvous(action) || program.may_receive_rendezvous(action)
        };
        (!steps.transitions.iter().any(is_rendezvous)).then_some(steps)
    }
}
