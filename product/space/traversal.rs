//! Visiting the states of a model one by one, the nearest to the start first.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;

use super::graph::{Graph, Keep};
use super::store::StateId;
use crate::product::budget::{Budget, Reservation, Stop};
use crate::product::model::BoundModel;
use crate::product::model::successors::Successors;
use crate::product::options::Strategy;

pub(crate) struct Traversal<'m> {
    /// Its [paths](Graph::path) are the shortest.
    pub graph: Graph<'m>,
    waiting: VecDeque<StateId>,
    seen: FixedBitSet,
    reservation: Reservation<'m>,
}

/// A state, with its steps.
pub(crate) struct Visit {
    pub id: StateId,
    /// `None` at the start, whose steps lead to the initial states.
    pub state: Option<Vec<u64>>,
    pub steps: Successors,
    /// [`StateId::NONE`] for a run-time error.
    pub targets: Vec<StateId>,
}

impl<'m> Traversal<'m> {
    pub(crate) fn new(
        model: &'m dyn BoundModel,
        probes: usize,
        budget: &'m Budget,
    ) -> Result<Self, Stop> {
        let graph = Graph::new(model, probes, Keep::Edges, Strategy::default(), budget)?;
        let (waiting, seen) = (VecDeque::from([StateId::NONE]), FixedBitSet::new());
        Ok(Self { graph, waiting, seen, reservation: budget.reservation() })
    }

    pub(crate) fn next(&mut self) -> Result<Option<Visit>, Stop> {
        let Some(id) = self.waiting.pop_front() else { return Ok(None) };
        self.reservation.tick(|| self.waiting.len() * size_of::<StateId>())?;
        let targets = self.graph.targets(id)?;
        for &target in targets.iter().filter(|&&it| it != StateId::NONE) {
            if !self.seen.contains(target.index()) {
                self.seen.grow_and_insert(target.index());
                self.waiting.push_back(target);
            }
        }
        let (state, mut steps) =
            ((id != StateId::NONE).then(|| self.graph.state(id)), Successors::default());
        self.graph.stepper().steps_from(state.as_deref(), &mut steps)?;
        Ok(Some(Visit { id, state, steps, targets }))
    }
}
