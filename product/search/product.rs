//! The product of a model's graph with a query, computed as a search asks for it.
//!
//! A node is *final* if the observer, on reading its state, can move to where it accepts every
//! continuation, and the query is content with a prefix. Any path to a final node is an answer.

use crate::base::Limit;
use crate::product::budget::Stop;
use crate::product::model::path::STUTTER;
use crate::product::model::probes::ProbeId;
use crate::product::model::successors::{ProcessId, Rename};
use crate::product::model::{Choice, DeadEnd};
use crate::product::query::Query;
use crate::product::query::marks::{Acceptance, Marks};
use crate::product::query::moves::MoveCache;
use crate::product::query::scheduling::Scheduling;
use crate::product::space::graph::{Explored, Graph};
use crate::product::space::store::StateId;

/// A model state, and its *phase*: the state of the observer that is about to read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::product) struct Node {
    pub state: StateId,
    pub phase: u32,
}

/// The nodes from which a run can be put together.
#[derive(Default)]
pub(in crate::product) struct Evidence {
    /// They include a path from an initial node to `core`, or to a final node if `core` is empty.
    pub stem: Vec<Node>,
    /// They include an accepting cycle.
    pub core: Vec<Node>,
}

/// Why a search ends before it has seen the whole product.
pub(in crate::product) enum Halt {
    Found(Evidence),
    /// It has used up its visits, has met a participant that has no mark, or another thread has halted.
    GaveUp,
    Stop(Stop),
}

impl From<Limit> for Halt {
    fn from(limit: Limit) -> Self {
        Self::Stop(limit.into())
    }
}

impl Halt {
    /// Adds the nodes by which the search came to its evidence.
    pub(in crate::product) fn by_way_of(mut self, nodes: impl IntoIterator<Item = Node>) -> Self {
        if let Self::Found(evidence) = &mut self {
            evidence.stem.extend(nodes);
        }
        self
    }
}

/// What keeps a search that found nothing from being a proof.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Gaps {
    /// It met a state whose successors it could not see.
    pub unexplored: bool,
    /// It met a run-time error, after which nothing is known.
    pub fault: bool,
    /// A move of the observer depended on this probe where it has no value.
    pub undefined: Option<ProbeId>,
}

impl Gaps {
    /// Those of a search that has seen every state that `graph` has expanded.
    pub(super) fn of(graph: Explored) -> Self {
        Self {
            unexplored: !graph.is_complete,
            fault: graph.annotations.has_faults,
            undefined: None,
        }
    }

    pub(super) fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            unexplored: self.unexplored || other.unexplored,
            fault: self.fault || other.fault,
            undefined: self.undefined.or(other.undefined),
        }
    }
}

/// Which states of the graph a product can see.
pub(in crate::product) enum Access<'a, 'm> {
    /// The expanded states below `horizon`. Any number of threads can read them.
    Frozen { graph: Explored<'a>, horizon: usize },
    /// The expanded states, and as many more as `expansions` allows.
    Growing { graph: &'a mut Graph<'m>, expansions: usize },
}

/// The order in which a node's steps are listed.
#[derive(Clone)]
pub(in crate::product) enum StepOrder {
    Forward,
    Backward,
    /// Forward, from a random step on.
    Rotated(fastrand::Rng),
}

impl StepOrder {
    pub(in crate::product) fn rotated(seed: u64) -> Self {
        Self::Rotated(fastrand::Rng::with_seed(seed))
    }

    #[inline]
    fn choices(&mut self, count: u32) -> impl Iterator<Item = u32> + Clone + use<> {
        let is_backward = matches!(self, Self::Backward);
        let first = if let Self::Rotated(random) = self { random.u32(..count.max(1)) } else { 0 };
        (first..first + count).map(move |at| match is_backward {
            true => count - 1 - at,
            false if at < count => at,
            false => at - count,
        })
    }
}

pub(in crate::product) struct Product<'a, 'm> {
    pub access: Access<'a, 'm>,
    /// How many more times a search may ask for edges.
    pub visits: usize,
    pub order: StepOrder,
    initial: Vec<StateId>,
    cache: MoveCache<'a>,
    pub scheduling: Scheduling,
    gaps: Gaps,
}

impl<'a, 'm> Product<'a, 'm> {
    pub(super) fn frozen(graph: Explored<'a>, query: &'a Query, horizon: usize) -> Self {
        let scheduling = Scheduling::new(query, &graph.annotations.participants);
        Self::new(Access::Frozen { graph, horizon }, graph.initial.to_vec(), query, scheduling)
    }

    pub(in crate::product) fn growing(graph: &'a mut Graph<'m>, query: &'a Query) -> Self {
        let initial = graph.initial().to_vec();
        let scheduling = Scheduling::new(query, &graph.annotations().participants);
        let access = Access::Growing { graph, expansions: usize::MAX };
        Self::new(access, initial, query, scheduling)
    }

    fn new(
        access: Access<'a, 'm>,
        initial: Vec<StateId>,
        query: &'a Query,
        scheduling: Scheduling,
    ) -> Self {
        let cache = MoveCache::new(query, scheduling.acceptance);
        let gaps = Gaps { fault: initial.contains(&StateId::NONE), ..Gaps::default() };
        Self {
            access,
            visits: usize::MAX,
            order: StepOrder::Forward,
            initial,
            cache,
            scheduling,
            gaps,
        }
    }

    pub(in crate::product) fn acceptance(&self) -> Acceptance {
        self.cache.acceptance
    }

    /// The observer's states times the levels of the counter that nested search adds.
    pub(super) fn degeneralised_phases(&self) -> usize {
        self.cache.query.observer.states.len().saturating_mul(self.acceptance().levels() as usize)
    }

    pub(super) fn gaps(&self) -> Gaps {
        Gaps { undefined: self.cache.undefined, ..self.gaps }
    }

    pub(in crate::product) fn bytes(&self) -> usize {
        self.cache.bytes()
    }

    /// Each initial node, with the choice that picks its state.
    pub(in crate::product) fn initial(&self) -> Vec<(Choice, Node)> {
        let states = (0..).zip(&self.initial).filter(|(_, state)| **state != StateId::NONE);
        states.map(|(choice, &state)| (Choice(choice), Node { state, phase: 0 })).collect()
    }

    /// Calls `emit` with each edge of `node`. At a final node it halts with that as evidence.
    #[inline]
    pub(in crate::product) fn edges(
        &mut self,
        node: Node,
        mut emit: impl FnMut(Node, Choice, &Marks),
    ) -> Result<(), Halt> {
        self.named_edges(node, &[], |target, choice, marks, _| emit(target, choice, marks))
    }

    /// The renames of the renaming with this number.
    #[inline]
    pub(in crate::product) fn renames(&self, renaming: Option<u32>) -> &[Rename] {
        let annotations = match &self.access {
            Access::Frozen { graph, .. } => graph.annotations,
            Access::Growing { graph, .. } => graph.annotations(),
        };
        renaming.map_or(&[], |it| annotations.renamings.get(it))
    }

    /// As `edges`, with marks for the processes as `naming` has them, and with each edge's renaming.
    #[inline]
    pub(in crate::product) fn named_edges(
        &mut self,
        node: Node,
        naming: &[ProcessId],
        mut emit: impl FnMut(Node, Choice, &Marks, Option<u32>),
    ) -> Result<(), Halt> {
        self.visits = self.visits.checked_sub(1).ok_or(Halt::GaveUp)?;
        let known = match &mut self.access {
            Access::Frozen { graph, horizon } => {
                let record = graph.links.record(node.state);
                record.filter(|_| node.state.index() < *horizon).map(|it| (graph.annotations, it))
            }
            Access::Growing { graph, expansions } => {
                if graph.links().has_record(node.state) || *expansions == 0 {
                    graph.links().record(node.state).map(|record| (graph.annotations(), record))
                } else {
                    *expansions -= 1;
                    Some(graph.expand(node.state).map_err(Halt::Stop)?)
                }
            }
        };
        let Some((annotations, record)) = known else {
            self.gaps.unexplored = true;
            return Ok(());
        };
        let (scheduling, dead_end) = (&self.scheduling, self.cache.query.dead_end);
        let moves = self.cache.moves(node.phase, record.valuation, &annotations.valuations);
        if moves.iter().any(|next| next.is_final) {
            return Err(Halt::Found(Evidence { stem: vec![node], core: Vec::new() }));
        }
        let participants = |choice| annotations.participant_lists.get(record.participants(choice));
        let mut of_state = Marks::default();
        if scheduling.is_fair {
            if scheduling.is_outgrown(&annotations.participants) {
                return Err(Halt::GaveUp);
            }
            of_state = scheduling.of_state((0..record.choices()).map(participants), naming);
        }
        let choices = self.order.choices(record.choices());
        for next in moves {
            let mut marks = next.marks.clone();
            marks.unite(&of_state);
            if record.choices() == 0 && dead_end == DeadEnd::Stutters {
                emit(Node { state: node.state, phase: next.target }, STUTTER, &marks, None);
            }
            for choice in choices.clone() {
                let target = Node { state: record.target(choice), phase: next.target };
                if target.state == StateId::NONE {
                    self.gaps.fault = true;
                } else if scheduling.is_fair {
                    let mut marks = marks.clone();
                    scheduling.add_step(participants(choice), naming, &mut marks);
                    emit(target, Choice(choice), &marks, record.renaming(choice));
                } else {
                    emit(target, Choice(choice), &marks, None);
                }
            }
        }
        Ok(())
    }

    /// Starts loading what `edges` will read for `state`.
    #[inline]
    pub(in crate::product) fn prefetch(&self, state: StateId) {
        if let Access::Frozen { graph, .. } = &self.access {
            graph.links.prefetch(state);
        }
    }
}
