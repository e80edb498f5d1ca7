//! The reduction passes, and the recipe that orders them and gives each its quota.
//!
//! Every pass keeps the language, and leaves a correct automaton if it runs out of steps.

mod bisimulation;
mod degeneralise;
mod determinise;
mod merge;
mod powerset;
mod prune;
mod simulation;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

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
const BREAKPOINT_STEPS: usize = 100_000;
/// Where the result is meant to be deterministic, each construction for that gets seconds.
pub(super) const DETERMINISM_STEPS: usize = 200_000_000;

/// The quota of simulation at low effort.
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

/// Which automaton [`Effort::High`] keeps, of those that it finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preference {
    /// The one with the fewest states, and among those a deterministic one.
    #[default]
    Small,
    /// A deterministic one of any size, which it takes seconds to look for if need be.
    Deterministic,
}

/// What is known about an automaton's language besides the automaton.
#[derive(Default)]
pub(super) struct LanguageFacts {
    /// An automaton for the complement.
    pub negation: Option<Graph>,
    /// Some weak deterministic automaton accepts it.
    pub is_obligation: bool,
    /// Its formula has the form of those that a deterministic automaton accepts.
    pub is_recurrence: bool,
    /// No deterministic automaton accepts it.
    pub needs_nondeterminism: bool,
}

/// Runs the passes that an effort calls for.
pub(super) struct Reducer<'a> {
    pub guards: &'a mut Guards,
    pub effort: Effort,
    pub preference: Preference,
    pub bounds: Bounds,
}

impl Reducer<'_> {
    /// Small automata with acceptance on edges.
    pub(super) fn generalised(&mut self, mut graph: Graph, language: &LanguageFacts) -> Vec<Graph> {
        self.simplify(&mut graph);
        if self.effort < Effort::High {
            return vec![graph];
        }
        let mut candidates = Vec::from_iter(self.weak(&graph, graph.len(), language));
        candidates.push(graph);
        self.add_merged(&mut candidates, language);
        for graph in &mut candidates {
            graph.acceptance = Acceptance::OnEdges(graph.sets());
            prune::simplify_marks(graph, self.guards);
        }
        candidates
    }

    /// Small automata with acceptance on states.
    pub(super) fn buchi(
        &mut self,
        mut graph: Graph,
        language: &LanguageFacts,
    ) -> Result<Vec<Graph>, Limit> {
        self.simplify(&mut graph);
        let mut buchi = degeneralise::degeneralise(&graph, self.guards, self.bounds)?;
        if buchi.len() > graph.len() {
            self.simplify(&mut buchi);
        } else if self.effort > Effort::None {
            prune::simplify_marks(&mut buchi, self.guards);
        }
        if self.effort < Effort::High || buchi.len() == 1 {
            return Ok(vec![buchi]);
        }
        // Merging a minimal weak automaton further would seldom gain, and cost its determinism.
        let mut candidates = vec![];
        if !buchi.is_deterministic(self.guards) {
            candidates.extend(self.weak(&graph, buchi.len(), language));
            if candidates.iter().any(|weak| weak.len() <= buchi.len()) {
                return Ok(candidates);
            }
        } else if buchi.is_weak() {
            let (components, quota) =
                (buchi.components(), self.guards.work.allow(BISIMULATION_STEPS));
            let accepting = buchi.accepting_components(&components);
            powerset::minimise(&mut buchi, &components, &accepting, self.guards, quota);
            prune::simplify_marks(&mut buchi, self.guards);
            return Ok(vec![buchi]);
        }
        let has_copies = buchi.len() > graph.len() + 1;
        candidates.push(buchi);
        // Degeneralising copies states, and the copies of two states that could have been merged
        // seldom can be. So also try merging first.
        if has_copies
            && let Some(merged) = self.merged(&graph, language)
            && let Ok(mut second) = degeneralise::degeneralise(&merged, self.guards, self.bounds)
        {
            self.simplify(&mut second);
            candidates.push(second);
        }
        self.add_merged(&mut candidates, language);
        Ok(candidates)
    }

    /// The preferred one of automata for one language, or a deterministic one in its place.
    pub(super) fn best(&mut self, candidates: Vec<Graph>, language: &mut LanguageFacts) -> Graph {
        let best = self.preferred(candidates);
        let is_promising = language.is_recurrence && !language.is_obligation;
        let is_wanted = is_promising || self.preference == Preference::Deterministic;
        if self.effort < Effort::High || !is_wanted || best.is_deterministic(self.guards) {
            return best;
        }
        let deterministic = self.deterministic(&best, language);
        self.preferred([best].into_iter().chain(deterministic).collect())
    }

    /// A deterministic automaton with the same words and the same kind of acceptance.
    fn deterministic(&mut self, graph: &Graph, language: &mut LanguageFacts) -> Option<Graph> {
        let mut negation = Cow::Borrowed(language.negation.as_ref()?);
        let most_states = match self.preference {
            Preference::Small => graph.len() + graph.len() / 2,
            Preference::Deterministic => {
                self.simplify(negation.to_mut());
                usize::MAX
            }
        };
        let bounds = self.for_determinism(graph.len(), BREAKPOINT_STEPS);
        let mut found = determinise::breakpoints(&negation, self.guards, bounds)?;
        self.simplify(&mut found);
        (found.len() <= most_states).then_some(())?;
        let quota = self.for_determinism(graph.len(), BREAKPOINT_STEPS).quota;
        language.needs_nondeterminism = !determinise::includes(&found, graph, self.guards, quota)?;
        (!language.needs_nondeterminism).then_some(())?;
        self.merge_deterministic(&mut found);
        if graph.acceptance == Acceptance::OnStates {
            found = degeneralise::degeneralise(&found, self.guards, self.bounds).ok()?;
            self.simplify(&mut found);
            (found.len() <= most_states).then_some(())?;
            self.merge_deterministic(&mut found);
        }
        Some(found)
    }

    fn merge_deterministic(&mut self, graph: &mut Graph) {
        let (before, quota) = (graph.len(), self.guards.work.allow(MERGE_STEPS));
        determinise::merge(graph, self.guards, quota);
        graph.retain(|_| true);
        if graph.len() < before {
            self.simplify(graph);
        }
    }

    /// The bounds of a subset construction, whose result could replace an automaton of this many
    /// states, and whose usual quota is `steps`.
    fn for_determinism(&self, states: usize, steps: usize) -> Bounds {
        let (states, steps) = match self.preference {
            Preference::Small => (SUBSETS_A_STATE * states + SPARE_SUBSETS, steps),
            Preference::Deterministic => (self.bounds.states, DETERMINISM_STEPS),
        };
        Bounds { states, quota: self.guards.work.allow(steps) }
    }

    /// Deterministic and minimal, unless that takes too many states or steps.
    pub(super) fn monitor(&mut self, mut graph: Graph) -> Graph {
        trim(&mut graph);
        graph.acceptance = Acceptance::OnStates;
        graph.transitions_mut().for_each(|(_, to)| to.marks = [to.guard].into_iter().collect());
        self.simplify(&mut graph);
        let quota = self.guards.work.allow(DETERMINISM_STEPS);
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
        // Simulation seldom gains on a deterministic automaton.
        if graph.is_deterministic(guards) {
            return prune::simplify_marks(graph, guards);
        }
        let is_brief = self.effort == Effort::Low;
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
        let Bounds { states, quota } = self.for_determinism(most_states, POWERSET_STEPS);
        let mut weak = powerset::weak(graph, states, self.guards, quota)?;
        let is_small = weak.len() <= most_states + SPARE_WEAK_STATES;
        (is_small || self.preference == Preference::Deterministic).then_some(())?;
        if let Some(negation) = negation {
            are_disjoint(&weak, negation, self.guards, quota)?.then_some(())?;
        }
        prune::simplify_marks(&mut weak, self.guards);
        Some(weak)
    }

    /// Adds what merging on trial makes of each candidate. It can cost them their determinism.
    fn add_merged(&mut self, candidates: &mut Vec<Graph>, language: &LanguageFacts) {
        for at in 0..candidates.len() {
            candidates.extend(self.merged(&candidates[at], language));
        }
    }

    /// The automaton with states merged on trial, if the negation is known and any can be.
    fn merged(&mut self, original: &Graph, language: &LanguageFacts) -> Option<Graph> {
        let (negation, quota) = (language.negation.as_ref()?, self.guards.work.allow(MERGE_STEPS));
        let mut graph = Cow::Borrowed(original);
        while graph.len() > 1 {
            let before = graph.len();
            merge::reduce(&mut graph, negation, self.guards, quota);
            let Cow::Owned(graph) = &mut graph else { return None };
            graph.retain(|_| true);
            if graph.len() == before {
                break;
            }
            self.simplify(graph);
        }
        (graph.len() < original.len()).then(|| graph.into_owned())
    }

    /// Fewest states, then determinism, then fewest transitions, unless the preference puts
    /// determinism first.
    fn preferred(&mut self, mut candidates: Vec<Graph>) -> Graph {
        if candidates.len() == 1 {
            return candidates.swap_remove(0);
        }
        let rank = |graph: &Graph| {
            let has_choices = !graph.is_deterministic(self.guards);
            let is_unwanted = has_choices && self.preference == Preference::Deterministic;
            (is_unwanted, graph.len(), has_choices, graph.transition_count())
        };
        candidates.into_iter().min_by_key(rank).expect("there is a candidate")
    }
}
