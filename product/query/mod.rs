//! A question for a search: does the model have a fair run that meets the assumptions and that an
//! automaton accepts? That automaton is the query's *observer*.

mod assumptions;
pub(super) mod marks;
pub(super) mod moves;
mod observer;
pub(super) mod scheduling;

use std::sync::Arc;

pub(crate) use assumptions::Assumptions;
pub(super) use observer::{Condition, Observer};

use super::model::probes::{ProbeId, Probes};
use super::model::successors::FairStatement;
use super::model::{Claim, DeadEnd, Namespace};
use super::options::Fairness;
use super::relations;
use super::space::graph::Flaw;
use crate::automata::Translator;
use crate::base::Limit;
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;

/// What a walk through a model looks for.
#[derive(Clone, Copy)]
pub(super) enum Target<'q> {
    /// Any one of these.
    Flaws(&'q [Flaw]),
    /// A run that answers the query.
    Run(&'q Query),
}

#[derive(Clone)]
pub(crate) struct Query {
    pub(super) observer: Observer,
    /// The probes that any of its conditions reads, in ascending order.
    pub(super) reads: Vec<ProbeId>,
    /// Assumed: each holds infinitely often.
    pub(super) justice: Vec<Condition>,
    /// Assumed: if the first holds infinitely often, so does the second.
    pub(super) compassion: Vec<[Condition; 2]>,
    pub(super) fairness: Fairness,
    /// Assumed: a process that can execute one of these infinitely often does so.
    pub(super) fair: Vec<FairStatement>,
    pub(super) dead_end: DeadEnd,
    /// Whether a prefix is an answer once the observer accepts every continuation of it. That is
    /// sound only if every prefix can be continued to a run that counts. Assumptions can prevent
    /// that; fairness alone cannot.
    pub(super) takes_prefix: bool,
    pub(super) stuttering: Stuttering,
}

/// What it does to a query if a run repeats a letter more often, or less.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stuttering {
    /// Nothing.
    Ignored,
    /// It may change the answer.
    Counted,
    /// It may, and the observer reads each letter any number of times, but at least once. So the
    /// query is also answered by every run that is an answer with some repetitions left out.
    Supplied,
}

impl Query {
    /// Whether it depends on what takes part in the steps of a run.
    pub(super) fn is_fair(&self) -> bool {
        self.fairness != Fairness::None || !self.fair.is_empty()
    }

    /// The same question, to be answered with a whole run.
    pub(crate) fn with_cycle(self) -> Self {
        Self { takes_prefix: false, ..self }
    }

    /// The same question about the runs that never stop.
    pub(crate) fn without_stops(self) -> Self {
        Self { dead_end: DeadEnd::HasNoRun, ..self.with_cycle() }
    }
}

impl Claim {
    /// Whether no run of any model can match it, as when it has neither an end nor an accept label.
    pub(crate) fn matches_nothing(&self) -> bool {
        Observer::of_claim(self, &vec![ProbeId(0); self.guards.len()]).is_empty()
    }
}

/// Which runs of one model count. It makes the queries about them.
#[derive(Clone, Copy)]
pub(crate) struct QueryScope<'a> {
    pub names: &'a dyn Namespace,
    pub probes: &'a Probes,
    pub assumptions: &'a Assumptions,
    pub fairness: Fairness,
    pub fair: &'a [FairStatement],
    pub dead_end: DeadEnd,
}

impl QueryScope<'_> {
    /// Asks for a run that satisfies `sought`. An atom with no probe takes any value at each step.
    pub(crate) fn formula(&self, sought: &Formula, by: &Translator) -> Result<Query, Limit> {
        let whole = Formula::all(self.assumptions.others.iter().chain([sought]).cloned());
        let related = by.clone().relations(relations::of(&whole, self.probes, self.names));
        let observer = Observer::of_automaton(related.generalised(&whole)?, self.probes);
        let read = Formula::all([self.assumptions.whole.clone(), sought.clone()]);
        let reads: Vec<_> = read.atoms().into_iter().map(|atom| self.probes.id(atom)).collect();
        // An atom with no probe may change while the model's state repeats.
        let ignores_stutter =
            reads.iter().all(Option::is_some) && by.is_stutter_invariant(&whole) == Some(true);
        let mut reads: Vec<_> = reads.into_iter().flatten().collect();
        reads.sort_unstable();
        let pair = |pair: &[Formula; 2]| pair.each_ref().map(|side| self.condition(side));
        Ok(Query {
            observer,
            reads,
            justice: self.assumptions.justice.iter().map(|goal| self.condition(goal)).collect(),
            compassion: self.assumptions.compassion.iter().map(pair).collect(),
            fairness: self.fairness,
            fair: self.fair.to_vec(),
            dead_end: self.dead_end,
            takes_prefix: !self.drops_prefixes(),
            stuttering: if ignores_stutter { Stuttering::Ignored } else { Stuttering::Counted },
        })
    }

    /// Asks for a run that `claim` matches. `guards` are the probes of its guards.
    pub(crate) fn claim(
        &self,
        claim: &Claim,
        guards: &[ProbeId],
        by: &Translator,
    ) -> Result<Query, Limit> {
        let mut query = self.formula(&Formula::constant(true), by)?;
        let claim = Observer::of_claim(claim, guards);
        query.observer =
            if self.assumptions.others.is_empty() { claim } else { claim.and(&query.observer)? };
        query.reads.extend(guards);
        query.reads.sort_unstable();
        Ok(Query { stuttering: Stuttering::Counted, ..query })
    }

    /// Whether a prefix of the model can lack a continuation that counts.
    pub(crate) fn drops_prefixes(&self) -> bool {
        !self.assumptions.is_empty() || self.dead_end == DeadEnd::HasNoRun
    }

    /// Asks for a prefix that satisfies `sought` whatever follows, and that does not itself break
    /// the assumptions. The model need not be able to continue it to a run that meets them. `None`
    /// if no prefix can decide `sought`.
    pub(crate) fn formula_prefix(
        &self,
        sought: &Formula,
        by: &Translator,
    ) -> Result<Option<Query>, Limit> {
        let unassumed = QueryScope { assumptions: &Assumptions::new(Vec::new()), ..*self };
        self.prefix(
            QueryScope { fairness: Fairness::None, fair: &[], ..unassumed }.formula(sought, by)?,
            by,
        )
    }

    /// The same for a prefix that `claim` matches.
    pub(crate) fn claim_prefix(
        &self,
        claim: &Claim,
        guards: &[ProbeId],
        by: &Translator,
    ) -> Result<Option<Query>, Limit> {
        let unassumed = QueryScope { assumptions: &Assumptions::new(Vec::new()), ..*self };
        self.prefix(
            QueryScope { fairness: Fairness::None, fair: &[], ..unassumed }
                .claim(claim, guards, by)?,
            by,
        )
    }

    /// Restricts `query`, which ignores the assumptions, to such prefixes.
    fn prefix(&self, mut query: Query, by: &Translator) -> Result<Option<Query>, Limit> {
        let decided = query.observer.by_prefix();
        if decided.is_empty() {
            return Ok(None);
        }
        let breakable = self.assumptions.breakable();
        let unbroken = Observer::of_automaton(by.generalised(&breakable)?, self.probes);
        query.reads.extend(breakable.atoms().into_iter().filter_map(|atom| self.probes.id(atom)));
        query.reads.sort_unstable();
        query.reads.dedup();
        if by.is_stutter_invariant(&breakable) != Some(true) {
            query.stuttering = Stuttering::Counted;
        }
        let observer = decided.and(&unbroken.until_broken())?;
        Ok(Some(Query { observer, takes_prefix: true, ..query }))
    }

    /// A formula without temporal operators, as a test on the values of the probes.
    fn condition(&self, predicate: &Formula) -> Condition {
        let probe = |atom: &str| Some((atom.to_owned(), self.probes.id(atom)?));
        let probes: hashbrown::HashMap<_, _> =
            predicate.atoms().into_iter().filter_map(probe).collect();
        let predicate = predicate.clone();
        Arc::new(move |values| {
            let atom = |atom: &str, _| values[probes[atom].0];
            Lasso { prefix: 0, len: 1, atom: &atom }.satisfies(&predicate)
        })
    }
}
