//! The recipe of a translation: rewrite the formula, build its tableaux, reduce them, keep the
//! best.

mod memory;
mod state_formulas;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::memory::Memory;
use super::automaton::{Automaton, AutomatonKind, Buchi};
use super::formats::Imported;
use super::graph::{Acceptance, Graph};
use super::guard::Guards;
use super::reduce::{self, DETERMINISM_STEPS, Effort, LanguageFacts, Preference, Reducer};
use super::relations::Relations;
use super::stutter;
use super::terms::{Lowered, Rewriting, Terms};
use super::translate::{Algorithm, recurrence, steps};
use super::work::{Bounds, Quota, Work, with_stack_for};
use crate::base::{Limit, Limits};
use crate::ltl::Formula;

/// The quota of each tableau that only helps to make the result smaller.
const SIDE_TABLEAU_STEPS: usize = 300_000;
/// The quota of the test for stutter invariance.
const STUTTER_STEPS: usize = 20_000_000;

/// Makes one or more small automata of some kind from a graph.
type Reduce = fn(&mut Reducer<'_>, Graph, &LanguageFacts) -> Result<Vec<Graph>, Limit>;
const GENERALISED: Reduce = |reducer, graph, language| Ok(reducer.generalised(graph, language));
const BUCHI: Reduce = |reducer, graph, language| reducer.buchi(graph, language);

/// Translates formulas to automata. The result depends on the formula and the settings alone.
///
/// ```
/// use lariat::automata::Translator;
///
/// let buchi = Translator::new().buchi(&"G(grant -> O request)".parse()?)?;
/// assert_eq!(buchi.state_count(), 2);
/// assert!(buchi.accepts(&"request; cycle{grant}".parse()?));
/// assert!(buchi.to_never_claim()?.contains("never {"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Translator {
    algorithm: Algorithm,
    effort: Effort,
    preference: Preference,
    relations: Relations,
    wants_state_formulas: bool,
    max_states: usize,
    max_work: Option<u64>,
    /// These count `max_work` down.
    limits: Limits,
    memory: Option<Arc<Memory>>,
}

impl Default for Translator {
    fn default() -> Self {
        let (algorithm, effort, preference, relations, limits) = Default::default();
        Self {
            algorithm,
            effort,
            preference,
            relations,
            wants_state_formulas: false,
            max_states: Self::DEFAULT_MAX_STATES,
            max_work: None,
            limits,
            memory: None,
        }
    }
}

impl Translator {
    /// The bound that [`max_states`](Self::max_states) replaces.
    pub const DEFAULT_MAX_STATES: usize = 200_000;

    /// The tuned tableau with every reduction, for automata of up to 200,000 states.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the tableau.
    #[must_use]
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Chooses the reductions.
    #[must_use]
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Chooses between size and determinism, for automata that are made from formulas.
    ///
    /// ```
    /// use lariat::automata::{Preference, Translator};
    ///
    /// let translator = Translator::new().preference(Preference::Deterministic);
    /// assert!(translator.buchi(&"F(a & X X X b)".parse()?)?.is_deterministic());
    /// assert!(translator.buchi(&"F G a".parse()?)?.needs_nondeterminism());
    /// # Ok::<(), lariat::Error>(())
    /// ```
    #[must_use]
    pub fn preference(self, preference: Preference) -> Self {
        Self { preference, ..self }
    }

    /// Leaves out the edges that these relations make impossible, and shortens guards with them.
    /// What an automaton does on an impossible step is then unspecified.
    #[must_use]
    pub fn relations(self, relations: Relations) -> Self {
        Self { relations, ..self }
    }

    /// Makes [`buchi`](Self::buchi) and [`generalised`](Self::generalised) work out
    /// [the formula of each state](Automaton::state_formula). They then do without the reductions
    /// after which a state has none, so an automaton can be larger.
    ///
    /// ```
    /// let translator = lariat::automata::Translator::new().state_formulas();
    /// let buchi = translator.buchi(&"a U G b".parse()?)?;
    /// let formulas = buchi.states().filter_map(|state| buchi.state_formula(state));
    /// assert_eq!(formulas.map(|it| it.to_string()).collect::<Vec<_>>(), ["a U G b", "G b"]);
    /// # Ok::<(), lariat::Error>(())
    /// ```
    #[must_use]
    pub fn state_formulas(self) -> Self {
        Self { wants_state_formulas: true, ..self }
    }

    /// Gives up with [`Limit::States`] when an automaton has more states, even before reduction.
    #[must_use]
    pub fn max_states(self, max_states: usize) -> Self {
        Self { max_states, ..self }
    }

    /// Gives up with [`Limit::Work`] once all translations by this translator and its clones have
    /// together taken this many steps of work. About 100 million take a second. Unlike a timeout,
    /// this gives the same results on every machine.
    #[must_use]
    pub fn max_work(self, steps: u64) -> Self {
        Self { max_work: Some(steps), limits: self.limits.allowing(steps), ..self }
    }

    /// Gives up at these limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        let limits = self.max_work.map(|steps| limits.allowing(steps)).unwrap_or(limits);
        Self { limits, ..self }
    }

    /// It and its clones keep what they have worked out. They may differ only in their
    /// effort, relations and limits.
    pub(crate) fn remembering(self) -> Self {
        Self { memory: Some(Arc::default()), ..self }
    }

    /// An automaton for the formula, with any number of acceptance sets on its edges.
    pub fn generalised(&self, formula: &Formula) -> Result<Automaton, Limit> {
        let translate = || self.translate(formula, GENERALISED);
        let Some(memory) = &self.memory else { return translate() };
        memory.automata.get((formula.clone(), self.effort, self.relations.clone()), translate)
    }

    /// An automaton for the formula, with accepting states.
    pub fn buchi(&self, formula: &Formula) -> Result<Buchi, Limit> {
        let automaton = self.translate(formula, BUCHI)?;
        Ok(Buchi::new(automaton, AutomatonKind::Buchi, Some(formula.clone())))
    }

    fn translate(&self, formula: &Formula, reduce: Reduce) -> Result<Automaton, Limit> {
        with_stack_for(formula.size(), || {
            let (mut terms, mut lowered) = self.lower(formula);
            lowered.wants_state_terms = self.wants_state_formulas;
            let (tableaux, mut language) = self.tableaux(&mut terms, &lowered)?;
            let tableau = self.wants_state_formulas.then(|| tableaux[0].clone());
            let (mut reducer, mut candidates) = (self.reducer(&mut terms.guards), vec![]);
            for graph in tableaux {
                candidates.extend(reduce(&mut reducer, graph, &language)?);
            }
            let (mut graph, mut formulas) = (reducer.best(candidates, &mut language), vec![]);
            if let Some(tableau) = tableau {
                if graph.terms.is_empty() && !graph.is_deterministic(reducer.guards) {
                    reducer.effort = Effort::Low;
                    graph = reduce(&mut reducer, tableau.clone(), &language)?.swap_remove(0);
                }
                formulas = state_formulas::of(&graph, tableau, &mut terms, &lowered)?;
            }
            let mut automaton = Automaton::new(&graph, &mut terms.guards, lowered.atoms)?;
            automaton.state_formulas = formulas;
            automaton.needs_nondeterminism = language.needs_nondeterminism;
            // A never claim needs to know, and the test is cheap while both automata are at hand.
            let may_count = formula.counts_steps() && formula.lookback() == 0;
            if let Some(negation) = language.negation.filter(|_| may_count)
                && graph.acceptance == Acceptance::OnStates
            {
                let quota = terms.guards.work.allow(SIDE_TABLEAU_STEPS);
                automaton.is_stutter_invariant =
                    stutter::is_invariant(graph, negation, &mut terms.guards, quota);
            }
            Ok(automaton)
        })
    }

    /// An automaton in which every state accepts, and that can read a finite prefix exactly if
    /// some continuation of it satisfies the formula.
    pub fn monitor(&self, formula: &Formula) -> Result<Buchi, Limit> {
        let automaton = with_stack_for(formula.size(), || {
            let (mut terms, lowered) = self.lower(formula);
            let graph = self.tableau(&mut terms, &lowered, Quota::UNLIMITED)?;
            let graph = self.reducer(&mut terms.guards).monitor(graph);
            Automaton::new(&graph, &mut terms.guards, lowered.atoms)
        })?;
        Ok(Buchi::new(automaton, AutomatonKind::Monitor, Some(formula.clone())))
    }

    /// As [`generalised`](Self::generalised), for the runs that `imported` accepts.
    pub fn generalised_from(&self, imported: Imported) -> Result<Automaton, Limit> {
        self.reduced(imported, GENERALISED)
    }

    /// As [`buchi`](Self::buchi), for the runs that `imported` accepts.
    pub fn buchi_from(&self, imported: Imported) -> Result<Buchi, Limit> {
        self.reduced(imported, BUCHI)
            .map(|automaton| Buchi::new(automaton, AutomatonKind::Buchi, None))
    }

    /// As [`monitor`](Self::monitor), for the runs that `imported` accepts.
    pub fn monitor_from(&self, imported: Imported) -> Result<Buchi, Limit> {
        self.reduced(imported, |reducer, graph, _| Ok(vec![reducer.monitor(graph)]))
            .map(|automaton| Buchi::new(automaton, AutomatonKind::Monitor, None))
    }

    /// As [`Buchi::to_never_claim`], but if the automaton comes from a formula, the claim's comment
    /// names that, and says whether Spin's partial-order reduction is sound for it.
    ///
    /// ```
    /// use lariat::automata::Translator;
    ///
    /// let translator = Translator::new();
    /// let claim = translator.never_claim(&translator.buchi(&"F(a & X a)".parse()?)?)?;
    /// assert!(claim.contains("F(a & X a)") && claim.contains("It is not stutter-invariant"));
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn never_claim(&self, buchi: &Buchi) -> Result<String, Limit> {
        buchi.to_claim(buchi.formula.as_ref(), self.has_invariant_formula(buchi))
    }

    /// The same claim with the first line that ltl2ba prints: `never { /* comment */`.
    pub fn ltl2ba_claim(&self, buchi: &Buchi, comment: &str) -> Result<String, Limit> {
        buchi.to_ltl2ba_claim(comment, self.has_invariant_formula(buchi))
    }

    fn has_invariant_formula(&self, buchi: &Buchi) -> Option<bool> {
        buchi.is_stutter_invariant.or_else(|| self.is_stutter_invariant(buchi.formula.as_ref()?))
    }

    /// Whether repeating a step, or leaving a repetition out, never changes the formula's value.
    /// The test is exact, and gives `None` if it is too costly.
    pub fn is_stutter_invariant(&self, formula: &Formula) -> Option<bool> {
        // Its atoms are not independent of how often a step repeats.
        if formula.lookback() > 0 {
            return None;
        }
        if !formula.counts_steps() {
            return Some(true);
        }
        let test = || {
            with_stack_for(formula.size(), || match stutter::is_refuted_by_samples(formula) {
                true => Some(false),
                false => self.has_invariant_automaton(formula),
            })
        };
        let Some(memory) = &self.memory else { return test() };
        memory.invariance.get(formula.clone(), || Ok(test())).ok()?
    }

    fn has_invariant_automaton(&self, formula: &Formula) -> Option<bool> {
        let cheap = self.clone().algorithm(Algorithm::Tuned).effort(Effort::Low);
        let cheap = cheap.relations(Relations::default());
        let (mut terms, lowered) = cheap.lower(formula);
        let quota = terms.guards.work.allow(STUTTER_STEPS);
        let [graph, negation] = [lowered.clone(), lowered.negated()].map(|formula| {
            let mut graph = cheap.tableau(&mut terms, &formula, quota).ok()?;
            cheap.reducer(&mut terms.guards).simplify(&mut graph);
            Some(graph)
        });
        stutter::is_invariant(graph?, negation?, &mut terms.guards, quota)
    }

    /// Each step of the expansion of [`Algorithm::Gpvw`], as text for someone who is learning it.
    ///
    /// ```
    /// let steps = lariat::automata::Translator::new().gpvw_steps(&"a U b".parse()?)?;
    /// assert!(steps.contains("split on a U b"));
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn gpvw_steps(&self, formula: &Formula) -> Result<String, Limit> {
        with_stack_for(formula.size(), || {
            let (mut terms, lowered) = self.clone().effort(Effort::None).lower(formula);
            steps::describe(&mut terms, &lowered, self.bounds(Quota::UNLIMITED))
        })
    }

    fn reduced(&self, imported: Imported, reduce: Reduce) -> Result<Automaton, Limit> {
        let Imported { graph, mut guards, atoms, .. } = imported;
        self.bounds(Quota::UNLIMITED).check(graph.len(), &guards.work)?;
        guards.work = Work::until(self.limits.clone());
        with_stack_for(atoms.len(), || {
            let (mut reducer, mut language) = (self.reducer(&mut guards), LanguageFacts::default());
            let candidates = reduce(&mut reducer, graph, &language)?;
            let graph = reducer.best(candidates, &mut language);
            Automaton::new(&graph, &mut guards, atoms)
        })
    }

    pub(super) fn lower(&self, formula: &Formula) -> (Terms, Lowered) {
        let rewriting = if self.effort == Effort::None { Rewriting::Off } else { Rewriting::On };
        let mut terms = Terms::new(Guards::new(Work::until(self.limits.clone())), rewriting);
        let lowered = terms.lower(formula, &self.relations);
        (terms, lowered)
    }

    pub(super) fn bounds(&self, quota: Quota) -> Bounds {
        Bounds { states: self.max_states, quota }
    }

    fn reducer<'a>(&self, guards: &'a mut Guards) -> Reducer<'a> {
        Reducer {
            guards,
            effort: self.effort,
            preference: self.preference,
            bounds: self.bounds(Quota::UNLIMITED),
        }
    }

    pub(super) fn tableau(
        &self,
        terms: &mut Terms,
        formula: &Lowered,
        quota: Quota,
    ) -> Result<Graph, Limit> {
        self.algorithm.tableau(terms, formula, self.bounds(quota))
    }

    /// The formula's tableaux, and what else the reductions can use.
    fn tableaux(
        &self,
        terms: &mut Terms,
        formula: &Lowered,
    ) -> Result<(Vec<Graph>, LanguageFacts), Limit> {
        let mut tableaux = vec![self.tableau(terms, formula, Quota::UNLIMITED)?];
        if self.effort < Effort::High {
            return Ok((tableaux, LanguageFacts::default()));
        }
        if self.algorithm == Algorithm::Tuned {
            tableaux.extend(recurrence::build(
                terms,
                formula,
                self.bounds(terms.guards.work.allow(SIDE_TABLEAU_STEPS)),
            ));
        }
        let quota = terms.guards.work.allow(match self.preference {
            Preference::Small => SIDE_TABLEAU_STEPS,
            Preference::Deterministic => DETERMINISM_STEPS,
        });
        let mut negation = self.tableau(terms, &formula.negated(), quota).ok();
        negation.iter_mut().for_each(reduce::trim);
        let is_obligation = terms.is_obligation(formula.root)
            && formula.memories.iter().all(|memory| terms.as_guard(memory.of).is_some());
        let is_recurrence = terms.is_recurrence(formula.root);
        let needs_nondeterminism = false;
        Ok((
            tableaux,
            LanguageFacts { negation, is_obligation, is_recurrence, needs_nondeterminism },
        ))
    }
}
