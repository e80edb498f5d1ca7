//! The default tableau: GPVW's expansion, with states keyed by their obligations alone and
//! acceptance on transitions, as in Couvreur's construction.
//!
//! *Obligations* are terms that must hold, and the *goal* of `a U b` is `b`. A term expands to
//! *choices*: a guard on the present letter, obligations for the next step, and the goals that are
//! put off. A run accepts if no goal is put off for ever, so each goal has an acceptance set.
//!
//! The invariant, which every pruning below keeps: whenever a term holds, one of its choices has
//! obligations that hold, and puts off only goals that are false now and true later.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::obligations::{Obligations, SetId};
use super::renewal::{Renewals, guesses_start, is_transient};
use crate::automata::graph::{Acceptance, Graph, Numbering, Transition, overlap, unite};
use crate::automata::guard::{AtomId, Cube, Guard, Guards};
use crate::automata::terms::{Lowered, Memory, Shape, Strength, Term, Terms};
use crate::automata::work::{Bounds, cost};
use crate::base::Limit;

/// About 1 GiB.
const MAX_CHOICES: usize = 12 << 20;

/// Each transition has a mark for each goal. This many take about 0.75 GiB.
const MAX_MARKS: usize = 16 * MAX_CHOICES;

/// Pruning compares every two choices. With more than these, it is left to the reductions.
const MOST_COMPARED: usize = 256;

#[derive(Clone, Debug)]
struct Choice {
    guard: Guard,
    next: SetId,
    /// Goals in order, each with the letters on which it is put off. No such guard is false.
    delays: SmallVec<[(Term, Guard); 2]>,
}

impl Choice {
    fn new(guard: Guard, next: SetId) -> Self {
        Self { guard, next, delays: SmallVec::new() }
    }

    /// The letters on which the goal is put off.
    fn delay(&self, goal: Term) -> Guard {
        self.delays.iter().find(|(own, _)| *own == goal).map_or(Guard::FALSE, |(_, when)| *when)
    }

    /// A choice with this guard that puts off each goal of `a` or `b` when `combine` says so.
    fn combined(
        guard: Guard,
        next: SetId,
        [a, b]: [&Self; 2],
        mut combine: impl FnMut(Guard, Guard) -> Guard,
    ) -> Self {
        let mut delays: SmallVec<_> = a.delays.iter().chain(&b.delays).copied().collect();
        delays.sort_unstable();
        delays.dedup_by_key(|(goal, _)| *goal);
        delays.retain(|(goal, when)| {
            *when = combine(a.delay(*goal), b.delay(*goal));
            *when != Guard::FALSE
        });
        Self { guard, next, delays }
    }

    fn change_guards(&mut self, mut change: impl FnMut(Guard) -> Guard) {
        self.guard = change(self.guard);
        self.delays.retain(|(_, when)| {
            *when = change(*when);
            *when != Guard::FALSE
        });
    }

    /// The letters on which this choice is open and puts off no more than `other`.
    fn no_later_than(&self, other: &Self, guards: &mut Guards) -> Guard {
        self.delays.iter().fold(self.guard, |letters, (goal, when)| {
            let later = guards.and(*when, !other.delay(*goal));
            guards.and(letters, !later)
        })
    }
}

type Choices = Rc<[Choice]>;

pub(super) fn build(terms: &mut Terms, formula: &Lowered, bounds: Bounds) -> Result<Graph, Limit> {
    let mut tableau = Tableau {
        renewals: Renewals::default(),
        terms,
        formula,
        bounds,
        stored: 0,
        sets: Obligations::new(),
        of_term: HashMap::new(),
        of_set: HashMap::new(),
        hidden_atoms: HashMap::new(),
    };
    tableau.explore()
}

struct Tableau<'a> {
    terms: &'a mut Terms,
    formula: &'a Lowered,
    bounds: Bounds,
    /// How many choices have been made so far.
    stored: usize,
    renewals: Renewals,
    sets: Obligations,
    of_term: HashMap<Term, Choices>,
    of_set: HashMap<SetId, Choices>,
    hidden_atoms: HashMap<SetId, Vec<AtomId>>,
}

impl Tableau<'_> {
    fn explore(&mut self) -> Result<Graph, Limit> {
        let first = self.sets.of(self.formula.root, self.terms).unwrap_or(SetId::IMPOSSIBLE);
        let all_false = self.needed_memories(first).into_iter().map(|atom| (atom, false)).collect();
        let mut states = Numbering::starting_with((first, all_false));
        let mut goals = Numbering::new();
        let mut found = vec![];
        while let Some((set, memory)) = states.keys.get(found.len()).cloned() {
            let mut row = vec![];
            for (choice, memory) in self.successors(set, &memory)? {
                for (goal, _) in &choice.delays {
                    goals.number(*goal);
                }
                row.push((states.number((choice.next, memory)), choice));
            }
            self.account(row.len(), states.keys.len())?;
            found.push(row);
        }
        let guards = &mut self.terms.guards;
        if found.iter().map(Vec::len).sum::<usize>().saturating_mul(goals.keys.len()) > MAX_MARKS {
            return Err(Limit::Memory);
        }
        let mut transition = |(target, choice): (usize, Choice)| {
            let not_waiting = guards.and(choice.guard, !choice.delay(Term::FALSE));
            let marks = goals.keys.iter().map(|goal| guards.and(not_waiting, !choice.delay(*goal)));
            Transition { target, guard: choice.guard, marks: marks.collect() }
        };
        let rows =
            found.into_iter().map(|row| row.into_iter().map(&mut transition).collect()).collect();
        let mut graph = Graph::new(rows, Acceptance::OnEdges(goals.keys.len()));
        graph.rows.iter_mut().for_each(|row| unite(row, guards));
        if self.formula.wants_state_terms {
            graph.terms = states.keys.iter().map(|(set, memory)| self.term(*set, memory)).collect();
        }
        Ok(graph)
    }

    /// What a state asks of the future, and remembers of the past.
    fn term(&mut self, set: SetId, memory: &Cube) -> Term {
        let known = self.terms.guards.of_cube(memory);
        let known = self.terms.guard(known);
        self.terms.and(self.sets.terms(set).iter().copied().chain([known]))
    }

    /// Counts new choices, and checks the bounds for this many states.
    fn account(&mut self, choices: usize, states: usize) -> Result<(), Limit> {
        self.stored += choices;
        self.terms.guards.work.spend(cost::TRANSITION * choices);
        if self.stored > MAX_CHOICES {
            return Err(Limit::Memory);
        }
        self.bounds.check(states, &self.terms.guards.work)
    }

    /// The choices of a state, each with what the next state remembers.
    fn successors(&mut self, set: SetId, memory: &Cube) -> Result<Vec<(Choice, Cube)>, Limit> {
        let choices = self.expand_state(set)?;
        if self.formula.memories.is_empty() {
            return Ok(choices.iter().map(|choice| (choice.clone(), vec![])).collect());
        }
        let mut successors = vec![];
        for choice in self.with_memory(&choices, memory) {
            let needed = self.needed_memories(choice.next);
            let mut cases = vec![(vec![choice], vec![])];
            for atom in needed {
                let of = self.memory(atom).of;
                let mut finer = vec![];
                for (value, term) in [(false, !of), (true, of)] {
                    let of_value = self.expand(term)?;
                    let of_value = self.with_memory(&of_value, memory);
                    for (choices, known) in &cases {
                        finer.push((
                            self.both(choices, &of_value)?,
                            [known, &[(atom, value)][..]].concat(),
                        ));
                    }
                }
                finer.retain(|(choices, _)| !choices.is_empty());
                cases = finer;
                self.account(0, cases.len())?;
            }
            for (choices, known) in cases {
                successors.extend(choices.into_iter().map(|choice| (choice, known.clone())));
            }
        }
        Ok(successors)
    }

    fn memory(&self, atom: AtomId) -> Memory {
        self.formula.memories[atom.index() - self.formula.first_hidden().index()]
    }

    /// The choices with the hidden atoms replaced by their values.
    fn with_memory(&mut self, choices: &[Choice], memory: &Cube) -> Vec<Choice> {
        let guards = &mut self.terms.guards;
        let known = guards.of_cube(memory);
        let mut choices = choices.to_vec();
        choices.retain_mut(|choice| {
            choice.change_guards(|guard| {
                let guard = guards.and(guard, known);
                guards.forget_from(guard, self.formula.first_hidden())
            });
            choice.guard != Guard::FALSE
        });
        choices
    }

    /// The hidden atoms that these obligations can come to read, now or later.
    fn needed_memories(&mut self, set: SetId) -> Vec<AtomId> {
        if self.formula.memories.is_empty() {
            return vec![];
        }
        if let Some(atoms) = self.hidden_atoms.get(&set) {
            return atoms.clone();
        }
        let (mut pending, mut seen, mut atoms) =
            (self.sets.terms(set).to_vec(), HashSet::new(), vec![]);
        while let Some(term) = pending.pop() {
            match self.terms.shape(term) {
                _ if !seen.insert(term) => {}
                Shape::Guard(guard) => {
                    let read = self.terms.guards.support(guard);
                    for atom in read.into_iter().filter(|atom| *atom >= self.formula.first_hidden())
                    {
                        atoms.push(atom);
                        pending.push(self.memory(atom).of);
                    }
                }
                shape => pending.extend(shape.operands()),
            }
        }
        atoms.sort_unstable();
        atoms.dedup();
        self.hidden_atoms.insert(set, atoms.clone());
        atoms
    }

    /// The choices of a state. No finite part of a run matters to a suspendable term, so its
    /// expansion can wait, which saves states. Such terms wait while the state has a transient
    /// obligation, and all their `F G a` guess the same step from which `a` holds.
    fn expand_state(&mut self, set: SetId) -> Result<Choices, Limit> {
        let all = self.sets.terms(set);
        let (waiting, active): (Vec<_>, Vec<_>) =
            all.iter().partition(|term| self.terms.is_suspendable(**term));
        let once = if waiting.is_empty() {
            vec![]
        } else {
            self.renewals.asked_once(&all, self.formula, self.terms)
        };
        let must_wait =
            active.iter().any(|term| once.contains(term) && is_transient(*term, self.terms));
        if !must_wait
            && !waiting.iter().any(|term| once.contains(term) && guesses_start(*term, self.terms))
        {
            return self.expand_set(set);
        }
        let mut choices = vec![];
        if !must_wait {
            choices = self.begin_all(&waiting)?;
        }
        // Nothing fulfils this goal, so no cycle on which terms wait is accepting.
        let delays = [(Term::FALSE, Guard::TRUE)].into_iter().collect();
        choices.push(Choice { guard: Guard::TRUE, next: self.sets.subset(&waiting), delays });
        let active = self.sets.subset(&active);
        let active = self.expand_set(active)?;
        Ok(self.both(&active, &choices)?.into())
    }

    /// The choices of suspendable terms if each `F G a` that they need has its `a` hold from now
    /// on.
    fn begin_all(&mut self, terms: &[Term]) -> Result<Vec<Choice>, Limit> {
        let mut all = vec![Choice::new(Guard::TRUE, SetId::EMPTY)];
        for &term in terms {
            let choices = match self.terms.shape(term) {
                Shape::And(parts) => self.begin_all(&parts)?,
                Shape::Until(Strength::Strong, Term::TRUE, lasting) => {
                    self.expand(lasting)?.to_vec()
                }
                Shape::Or(parts) => {
                    let each: Result<Vec<_>, _> =
                        parts.chunks(1).map(|part| self.begin_all(part)).collect();
                    self.either(each?.concat())?
                }
                _ => self.expand(term)?.to_vec(),
            };
            all = self.both(&all, &choices)?;
        }
        Ok(all)
    }

    /// The choices of a set's conjunction. Each prefix of its terms is cached, for sets that start
    /// alike.
    fn expand_set(&mut self, set: SetId) -> Result<Choices, Limit> {
        let all = self.sets.terms(set);
        let mut missing = vec![];
        let mut choices: Choices = Rc::new([Choice::new(Guard::TRUE, SetId::EMPTY)]);
        for length in (1..=all.len()).rev() {
            let part = if length == all.len() { set } else { self.sets.subset(&all[..length]) };
            if let Some(known) = self.of_set.get(&part) {
                choices = Rc::clone(known);
                break;
            }
            missing.push((part, all[length - 1]));
        }
        for (part, term) in missing.into_iter().rev() {
            let more = self.expand(term)?;
            choices = if term == all[0] { more } else { self.both(&choices, &more)?.into() };
            self.of_set.insert(part, Rc::clone(&choices));
        }
        Ok(choices)
    }

    fn expand(&mut self, term: Term) -> Result<Choices, Limit> {
        if let Some(known) = self.of_term.get(&term) {
            return Ok(Rc::clone(known));
        }
        let mut pending = vec![term];
        while let Some(&next) = pending.last() {
            pending.extend(
                self.parts(next).into_iter().filter(|part| !self.of_term.contains_key(part)),
            );
            if pending.last() == Some(&next) {
                pending.pop();
                if !self.of_term.contains_key(&next) {
                    let choices = self.unfold(next)?;
                    self.of_term.insert(next, choices.into());
                }
            }
        }
        Ok(Rc::clone(&self.of_term[&term]))
    }

    /// The terms from whose choices those of this one are made.
    fn parts(&self, term: Term) -> SmallVec<[Term; 4]> {
        match self.terms.shape(term) {
            Shape::Next(..) => SmallVec::new(),
            Shape::Release(_, a, b) => [a].into_iter().chain(self.terms.conjuncts(b)).collect(),
            shape => shape.operands().collect(),
        }
    }

    /// The choices of a term whose parts have theirs.
    fn unfold(&mut self, term: Term) -> Result<Vec<Choice>, Limit> {
        let shape = self.terms.shape(term);
        let parts: Vec<_> =
            self.parts(term).iter().map(|part| Rc::clone(&self.of_term[part])).collect();
        match shape {
            Shape::Guard(Guard::FALSE) => Ok(vec![]),
            Shape::Guard(guard) => Ok(vec![Choice::new(guard, SetId::EMPTY)]),
            Shape::Or(_) => self.either(parts.concat()),
            Shape::And(_) => {
                parts[1..].iter().try_fold(parts[0].to_vec(), |all, part| self.both(&all, part))
            }
            Shape::Next(steps, a) => {
                let later = self.terms.next(steps - 1, a);
                Ok(self.oblige(later, None))
            }
            // a U b = b | (a & X(a U b))
            Shape::Until(strength, _, b) => {
                let goal = (strength == Strength::Strong).then(|| self.final_goal(b));
                let again = self.oblige(term, goal);
                let waits = self.both(&parts[0], &again)?;
                self.either([&parts[1], &waits[..]].concat())
            }
            // a R b = b & (a | X(a R b))
            Shape::Release(strength, ..) => {
                let again = self.oblige(term, (strength == Strength::Strong).then_some(term));
                let ends_or_waits = self.either([&parts[0], &again[..]].concat())?;
                // The conjuncts of `b` are added one by one, since the term itself makes most of
                // their next obligations redundant, and those are then dropped early.
                parts[1..].iter().try_fold(ends_or_waits, |all, part| self.both(&all, part))
            }
            Shape::Within(steps, a) => {
                let later = self.terms.within(steps - 1, a);
                let later = self.oblige(later, None);
                self.either([&parts[0], &later[..]].concat())
            }
            Shape::Throughout(steps, a) => {
                let later = !self.terms.within(steps - 1, !a);
                let later = self.oblige(later, None);
                self.both(&parts[0], &later)
            }
        }
    }

    /// `a U (b U c)` waits for `c`, as `b U c` does, and the two share an acceptance set.
    fn final_goal(&self, mut goal: Term) -> Term {
        while let Shape::Until(Strength::Strong, _, inner) = self.terms.shape(goal) {
            goal = inner;
        }
        goal
    }

    /// The choice that leaves `next` to the next step and puts `goal` off, unless `next` is
    /// contradictory.
    fn oblige(&mut self, next: Term, goal: Option<Term>) -> Vec<Choice> {
        let delays = goal.map(|goal| (goal, Guard::TRUE)).into_iter().collect();
        let next = self.sets.of(next, self.terms);
        next.map(|next| Choice { guard: Guard::TRUE, next, delays }).into_iter().collect()
    }

    /// The choices of a conjunction.
    fn both(&mut self, first: &[Choice], second: &[Choice]) -> Result<Vec<Choice>, Limit> {
        let mut choices = Vec::with_capacity(first.len().max(second.len()));
        for a in first {
            for b in second {
                let guard = self.terms.guards.and(a.guard, b.guard);
                if guard != Guard::FALSE
                    && let Some(next) = self.sets.union(a.next, b.next, self.terms)
                {
                    let guards = &mut self.terms.guards;
                    choices.push(Choice::combined(guard, next, [a, b], |a, b| {
                        let either = guards.or(a, b);
                        guards.and(guard, either)
                    }));
                }
            }
            self.terms.guards.work.spend(second.len());
            self.account(0, 0)?;
            if choices.len() > MAX_CHOICES {
                return Err(Limit::Memory);
            }
        }
        self.either(choices)
    }

    /// Unites the choices with equal obligations, and prunes them.
    fn either(&mut self, mut choices: Vec<Choice>) -> Result<Vec<Choice>, Limit> {
        let guards = &mut self.terms.guards;
        choices.sort_by_key(|choice| choice.next);
        choices.dedup_by(|b, a| {
            if a.next == b.next {
                let guard = guards.or(a.guard, b.guard);
                *a = Choice::combined(guard, a.next, [a, b], |a_delays, b_delays| {
                    let prompt = [guards.and(a.guard, !a_delays), guards.and(b.guard, !b_delays)];
                    let prompt = guards.or(prompt[0], prompt[1]);
                    guards.and(guard, !prompt)
                });
            }
            a.next == b.next
        });
        if (2..=MOST_COMPARED).contains(&choices.len()) {
            self.prune(&mut choices);
        }
        self.account(choices.len(), choices.len())?;
        Ok(choices)
    }

    /// Takes from each choice the letters on which another asks for less and puts off no more.
    fn prune(&mut self, choices: &mut Vec<Choice>) {
        let guards = &mut self.terms.guards;
        let shared = overlap(choices.iter().map(|choice| choice.guard), guards);
        let overlapping: Vec<_> =
            (0..choices.len()).filter(|at| guards.intersects(choices[*at].guard, shared)).collect();
        guards.work.spend(overlapping.len() * overlapping.len());
        for &worse in &overlapping {
            for &better in overlapping.iter().filter(|better| **better != worse) {
                let (a, b) = (&choices[worse], &choices[better]);
                if self.terms.guards.intersects(a.guard, b.guard)
                    && self.sets.entails(a.next, b.next, self.terms)
                {
                    let guards = &mut self.terms.guards;
                    let lost = b.no_later_than(a, guards);
                    choices[worse].change_guards(|guard| guards.and(guard, !lost));
                }
            }
        }
        choices.retain(|choice| choice.guard != Guard::FALSE);
    }
}
