//! Counting a model's states and transitions.

use super::growth;
use crate::base::Result;
use crate::product::budget::{Budget, Stop};
use crate::product::doubt::Doubt;
use crate::product::hunt::{Bitstate, BitstateReport};
use crate::product::model::BoundModel;
use crate::product::options::{Storage, Strategy};
use crate::product::query::Target;
use crate::product::space::graph::{Graph, Keep};

pub(crate) struct StateCount {
    pub states: usize,
    pub transitions: u64,
    /// Why the count may be too low.
    pub doubt: Option<Doubt>,
    /// After a limit, how far the search came and what makes the model large.
    pub notes: Vec<String>,
}

/// Explores the whole model, or as much as the budget allows.
pub(crate) fn count_states(
    model: &dyn BoundModel,
    strategy: Strategy,
    budget: &Budget,
) -> Result<StateCount> {
    if strategy.storage == Storage::Bitstate {
        let bitstate = Bitstate { model, probes: 0, seed: strategy.seed, at_once: 1, budget };
        let BitstateReport { found, states, transitions } =
            bitstate.search(Target::Flaws(&[]), usize::MAX)?;
        return Ok(StateCount { states, transitions, doubt: found.err(), notes: Vec::new() });
    }
    let mut count = StateCount { states: 0, transitions: 0, doubt: None, notes: Vec::new() };
    let outcome = Graph::new(model, 0, Keep::Count, strategy, budget).and_then(|mut graph| {
        let outcome = graph.complete();
        (count.states, count.transitions) = (graph.states(), graph.transitions());
        if let Err(Stop::Limit(_)) = outcome {
            count.notes = growth::notes(&mut graph, model);
        }
        outcome
    });
    match outcome {
        Ok(()) => Ok(count),
        Err(Stop::Limit(limit)) => Ok(StateCount { doubt: Some(Doubt::Limit(limit)), ..count }),
        Err(Stop::Error(error)) => Err(error),
    }
}
