//! The reduction passes, and the recipe that orders them and gives each its quota.
//!
//! Every pass keeps the language, and leaves a correct automaton if it runs out of steps.

mod bisimulation;
mod degeneralise;
mod merge;
mod powerset;
mod prune;
mod simulation;
#[cfg(test)]
mod tests;

pub(super) use self::prune::trim;
use super::graph::{Acceptance, Graph};
use super::guard::Guards;
use super::intersection::are_disjoint;
use super::work::Bounds;
use crate::base::Limit;

// The quota of each pass. They keep the reduction of a large automaton to a fraction of a second.
const BISIMULATION_STEPS: usize = 8_000_000;
const SIMULATION_STEPS: usize = 4_000_000;
const POWERSET_STEPS: usize = 2_000_000;
const MERGE_STEPS: usize = 1_000_000;
/// A monitor is meant to be deterministic, so its subset construction gets seconds.
const MONITOR_STEPS: usize = 200_000_000;

/// The quota of simulation at low effort, and on deterministic automata, where it seldom gains.
const BRIEF_SIMULATION_STEPS: usize = SIMULATION_STEPS / 16;

/// Before it is minimised, a subset automaton may have this many states for each of the automaton
/// that it could replace, and a few more.
const SUBSETS_A_STATE: usize = 8;
const SPARE_SUBSETS: usize = 64;
/// After that it may be larger by this many, which merging can still remove.
const SPARE_WEAK_STATES: usize = 2;

/// How much work goes into making an automaton small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Effort {
    /// The tableau of the formula as written.
    None,
    /// Rewriting, pruning and direct simulation.
    Low,
    /// Every reduction.
    #[default]
    High,
}

/// What is known about an automaton's language besides the automaton.
#[derive(Default)]
pub(super) struct LanguageFacts {
    /// An automaton for the complement.
    pub negation: Option<Graph>,
    /// Some weak deterministic automaton accepts it.
    pub is_obligation: bool,
}

/// Runs the passes that an effort calls for.
pub(super) struct Reducer<'a> {
    pub guards: &'a mut Guards,
    pub effort: Effort,
    pub bounds: Bounds,
}

impl Reducer<'_> {
    /// A small automaton with acceptance on edges.
    pub(super) fn generalised(&mut self, mut graph: Graph, language: &LanguageFacts) -> Graph {
        self.simplify(&mut graph);
        if self.effort < Effort::High {
            return graph;
        }
        let weak = self.weak(&graph, graph.len(), language);
        self.merge(&mut graph, language);
        let mut best = self.smallest(weak.into_iter().chain([graph]).collect());
        best.acceptance = Acceptance::OnEdges(best.sets());
        prune::simplify_marks(&mut best, self.guards);
        best
    }

    /// A small automaton with acceptance on states.
    pub(super) fn buchi(
        &mut self,
        mut graph: Graph,
        language: &LanguageFacts,
    ) -> Result<Graph, Limit> {
        self.simplify(&mut graph);
        let mut buchi = degeneralise::degeneralise(&graph, self.guards, self.bounds)?;
        self.simplify(&mut buchi);
        if self.effort < Effort::High || buchi.len() == 1 {
            return Ok(buchi);
        }
        let mut weak = None;
        if !buchi.is_deterministic(self.guards) {
            weak = self.weak(&graph, buchi.len(), language);
        } else if buchi.is_weak() {
            let (components, quota) =
                (buchi.components(), self.guards.work.allow(BISIMULATION_STEPS));
            let accepting = buchi.accepting_components(&components);
            powerset::minimise(&mut buchi, &components, &accepting, self.guards, quota);
            prune::simplify_marks(&mut buchi, self.guards);
        }
        let has_copies = buchi.len() > graph.len() + 1;
        self.merge(&mut buchi, language);
        // Degeneralising copies states, and the copies of two states that could have been merged
        // seldom can be. So also try merging first.
        let mut second = None;
        if has_copies && self.merge(&mut graph, language) {
            second = degeneralise::degeneralise(&graph, self.guards, self.bounds).ok();
        }
        if let Some(second) = &mut second {
            self.simplify(second);
            self.merge(second, language);
        }
        Ok(self.smallest(weak.into_iter().chain([buchi]).chain(second).collect()))
    }

    /// Deterministic and minimal, unless that takes too many states or steps.
    pub(super) fn monitor(&mut self, mut graph: Graph) -> Graph {
        trim(&mut graph);
        graph.acceptance = Acceptance::OnStates;
        graph.transitions_mut().for_each(|(_, to)| to.marks = [to.guard].into_iter().collect());
        self.simplify(&mut graph);
        let quota = self.guards.work.allow(MONITOR_STEPS);
        let mut monitor =
            powerset::monitor(&graph, self.bounds.states, self.guards, quota).unwrap_or(graph);
        monitor.acceptance = Acceptance::OnEdges(0);
        monitor.transitions_mut().for_each(|(_, to)| to.marks.clear());
        monitor
    }

    /// Trims, and repeats the passes that need no negation for as long as the automaton shrinks.
    pub(super) fn simplify(&mut self, graph: &mut Graph) {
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
        let is_brief = self.effort == Effort::Low || graph.is_deterministic(guards);
        let quota =
            guards.work.allow(if is_brief { BRIEF_SIMULATION_STEPS } else { SIMULATION_STEPS });
        while graph.len() > 1 && guards.work.within(quota).is_some() {
            let before = (graph.len(), graph.transition_count());
            simulation::reduce(graph, guards, quota);
            if self.effort == Effort::High && !graph.is_deterministic(guards) {
                simulation::backward(graph, guards, quota);
                trim(graph);
            }
            prune::simplify_marks(graph, guards);
            if (graph.len(), graph.transition_count()) >= before {
                break;
            }
        }
    }

    /// The minimal weak deterministic automaton, if there is one of about `most_states` or fewer.
    fn weak(
        &mut self,
        graph: &Graph,
        most_states: usize,
        language: &LanguageFacts,
    ) -> Option<Graph> {
        let negation =
            if language.is_obligation { None } else { Some(language.negation.as_ref()?) };
        let quota = self.guards.work.allow(POWERSET_STEPS);
        let most_subsets = SUBSETS_A_STATE * most_states + SPARE_SUBSETS;
        let mut weak = powerset::weak(graph, most_subsets, self.guards, quota)?;
        (weak.len() <= most_states + SPARE_WEAK_STATES).then_some(())?;
        if let Some(negation) = negation {
            are_disjoint(&weak, negation, self.guards, quota)?.then_some(())?;
        }
        prune::simplify_marks(&mut weak, self.guards);
        self.merge(&mut weak, language);
        Some(weak)
    }

    /// Merges states on trial, if the negation is known. Returns whether any were merged.
    fn merge(&mut self, graph: &mut Graph, language: &LanguageFacts) -> bool {
        let Some(negation) = &language.negation else { return false };
        let at_first = graph.len();
        let quota = self.guards.work.allow(MERGE_STEPS);
        while graph.len() > 1 {
            let before = graph.len();
            merge::reduce(graph, negation, self.guards, quota);
            graph.retain(|_| true);
            if graph.len() == before {
                break;
            }
            self.simplify(graph);
        }
        graph.len() < at_first
    }

    /// Fewest states, then fewest transitions, then most determinism.
    pub(super) fn smallest(&mut self, mut candidates: Vec<Graph>) -> Graph {
        if candidates.len() == 1 {
            return candidates.swap_remove(0);
        }
        let size = |graph: &Graph| {
            (graph.len(), graph.transition_count(), graph.nondeterministic_states(self.guards))
        };
        candidates.into_iter().min_by_key(size).expect("there is a candidate")
    }
}
