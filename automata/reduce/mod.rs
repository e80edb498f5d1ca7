//! The reduction passes, and the recipe that orders them and gives each its budget.
//!
//! Every pass keeps the language, and leaves a correct automaton if it runs out of steps.

mod bisimulation;
mod degeneralise;
mod merge;
mod powerset;
mod prune;
mod simulation;

pub(super) use self::prune::trim;
use super::graph::{Acceptance, Graph};
use super::guard::Guards;
use super::limits::Limit;
use super::product::Product;
use super::translate::{Bounds, Effort};

const BISIMULATION_STEPS: usize = 8_000_000;
const SIMULATION_STEPS: usize = 4_000_000;
const POWERSET_STEPS: usize = 2_000_000;
const MERGE_STEPS: usize = 1_000_000;
const MONITOR_STEPS: usize = 200_000_000;

/// What is known about an automaton's language besides the automaton.
#[derive(Default)]
pub(super) struct Language {
    /// An automaton for the complement.
    pub negation: Option<Graph>,
    /// Some weak deterministic automaton accepts it.
    pub is_obligation: bool,
}

pub(super) struct Reducer<'a> {
    pub guards: &'a mut Guards,
    pub effort: Effort,
    pub bounds: Bounds,
}

impl Reducer<'_> {
    pub(super) fn generalised(&mut self, mut graph: Graph, language: &Language) -> Graph {
        self.simulate(&mut graph);
        if self.effort < Effort::High {
            return graph;
        }
        let weak = self.weak(&graph, graph.len(), language);
        self.merge(&mut graph, language);
        let mut best = self.smallest(weak.into_iter().chain([graph]));
        best.acceptance = Acceptance::OnEdges(best.sets());
        prune::simplify_marks(&mut best, self.guards);
        best
    }

    pub(super) fn buchi(&mut self, mut graph: Graph, language: &Language) -> Result<Graph, Limit> {
        self.simulate(&mut graph);
        let mut buchi = degeneralise::degeneralise(&graph, self.guards, self.bounds)?;
        self.simulate(&mut buchi);
        if self.effort < Effort::High {
            return Ok(buchi);
        }
        let weak = self.weak(&graph, buchi.len(), language);
        self.merge(&mut buchi, language);
        Ok(self.smallest(weak.into_iter().chain([buchi])))
    }

    /// Deterministic and minimal, unless that takes too many states or steps.
    pub(super) fn monitor(&mut self, mut graph: Graph) -> Graph {
        trim(&mut graph);
        graph.acceptance = Acceptance::OnStates;
        graph.transitions_mut().for_each(|(_, to)| to.marks = [to.guard].into_iter().collect());
        self.simulate(&mut graph);
        let budget = self.guards.work.allow(MONITOR_STEPS);
        let mut monitor =
            powerset::monitor(&graph, self.bounds.states, self.guards, budget).unwrap_or(graph);
        monitor.acceptance = Acceptance::OnEdges(0);
        monitor.transitions_mut().for_each(|(_, to)| to.marks.clear());
        monitor
    }

    /// The cheap passes, for as long as they gain.
    pub(super) fn simulate(&mut self, graph: &mut Graph) {
        if self.effort == Effort::None {
            return;
        }
        let guards = &mut *self.guards;
        trim(graph);
        prune::simplify_marks(graph, guards);
        if graph.len() == 1 {
            return;
        }
        bisimulation::reduce(graph, guards, guards.work.allow(BISIMULATION_STEPS));
        let budget =
            guards.work.allow(SIMULATION_STEPS / if self.effort == Effort::Low { 8 } else { 1 });
        while graph.len() > 1 && guards.work.within(budget).is_some() {
            let before = (graph.len(), graph.transition_count());
            simulation::downward(graph, guards, budget);
            prune::simplify_marks(graph, guards);
            simulation::forward(graph, guards, budget);
            if self.effort == Effort::High && graph.nondeterministic_states(guards) > 0 {
                simulation::backward(graph, guards, budget);
                trim(graph);
            }
            prune::simplify_marks(graph, guards);
            if (graph.len(), graph.transition_count()) >= before {
                break;
            }
        }
    }

    /// The minimal weak deterministic automaton, if there is one of at most `most_states`.
    fn weak(&mut self, graph: &Graph, most_states: usize, language: &Language) -> Option<Graph> {
        let negation =
            if language.is_obligation { None } else { Some(language.negation.as_ref()?) };
        let budget = self.guards.work.allow(POWERSET_STEPS);
        let mut weak = powerset::weak(graph, 8 * most_states + 64, self.guards, budget)?;
        (weak.len() <= most_states + 2).then_some(())?;
        if let Some(negation) = negation {
            Product::of(&weak, negation, self.guards, budget)?.is_empty().then_some(())?;
        }
        prune::simplify_marks(&mut weak, self.guards);
        self.merge(&mut weak, language);
        Some(weak)
    }

    fn merge(&mut self, graph: &mut Graph, language: &Language) {
        let Some(negation) = &language.negation else { return };
        let budget = self.guards.work.allow(MERGE_STEPS);
        while graph.len() > 1 {
            let before = graph.len();
            merge::reduce(graph, negation, self.guards, budget);
            graph.retain(|_| true);
            if graph.len() == before {
                break;
            }
            self.simulate(graph);
        }
    }

    /// Fewest states, then fewest transitions, then most determinism.
    fn smallest(&mut self, candidates: impl Iterator<Item = Graph>) -> Graph {
        let size = |graph: &Graph| {
            (graph.len(), graph.transition_count(), graph.nondeterministic_states(self.guards))
        };
        candidates.min_by_key(size).expect("there is a candidate")
    }
}
