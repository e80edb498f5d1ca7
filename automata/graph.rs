//! The form in which automata are built and reduced.
//!
//! A *letter* is a valuation of the atoms, so a guard is a set of letters. Two states have at most
//! one transition between them. It carries a guard and, for each acceptance set, the part of the
//! guard on which it belongs to that set. Uniting parallel edges in this way keeps the language,
//! because a run that reads one letter between two states infinitely often can take each of those
//! edges in turn. So `G F p1 & ... & G F p20` has one transition where edges with fixed marks need
//! a million.

use smallvec::SmallVec;

use super::emptiness::{Components, MarkedEdge};
use super::guard::{Guard, Guards};
use super::terms::Term;

/// A transition with no more sets than these needs no allocation.
const INLINE_SETS: usize = 4;

/// All the edges from one state to another.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Transition {
    pub target: usize,
    pub guard: Guard,
    /// For each acceptance set, the part of the guard on which the transition is in it.
    pub marks: SmallVec<[Guard; INLINE_SETS]>,
}

/// The derived one copies the marks one by one.
impl Clone for Transition {
    fn clone(&self) -> Self {
        Self { marks: SmallVec::from_slice(&self.marks), ..*self }
    }
}

impl Transition {
    /// A transition that is in all of `sets` sets, or in none.
    pub(super) fn uniform(target: usize, guard: Guard, sets: usize, is_marked: bool) -> Self {
        let mark = if is_marked { guard } else { Guard::FALSE };
        let marks = match sets {
            ..=INLINE_SETS => SmallVec::from_buf_and_len([mark; INLINE_SETS], sets),
            _ => SmallVec::from_elem(mark, sets),
        };
        Self { target, guard, marks }
    }

    /// Keeps only the letters in `to`.
    pub(super) fn restrict(&mut self, to: Guard, guards: &mut Guards) {
        let (before, after) = (self.guard, guards.and(self.guard, to));
        self.guard = after;
        for mark in &mut self.marks {
            *mark = if *mark == before { after } else { guards.and(*mark, to) };
        }
    }

    /// The letters on which this transition is enabled and in every set that `other` is in.
    pub(super) fn matching(&self, other: &Self, guards: &mut Guards) -> Guard {
        let marks = self.marks.iter().zip(&other.marks);
        marks.filter(|(own, _)| **own != self.guard).fold(self.guard, |letters, (own, needed)| {
            let met = guards.or(*own, !*needed);
            guards.and(letters, met)
        })
    }
}

impl MarkedEdge for Transition {
    fn target(&self) -> usize {
        self.target
    }

    fn is_in(&self, set: usize) -> bool {
        self.marks[set] != Guard::FALSE
    }
}

/// Sorts transitions by target, unites those with the same, and drops those never enabled.
pub(super) fn unite(row: &mut Vec<Transition>, guards: &mut Guards) {
    row.retain(|transition| transition.guard != Guard::FALSE);
    row.sort_by_key(|transition| transition.target);
    row.dedup_by(|other, kept| {
        if other.target == kept.target {
            kept.guard = guards.or(kept.guard, other.guard);
            for (mark, more) in kept.marks.iter_mut().zip(&other.marks) {
                *mark = guards.or(*mark, *more);
            }
        }
        other.target == kept.target
    });
}

/// Where the acceptance sets lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Acceptance {
    /// This many sets. With none, every infinite run is accepting.
    OnEdges(usize),
    /// One set, which holds all transitions of an accepting state and none of any other.
    OnStates,
}

/// An automaton whose states are numbered from 0. Its guards are in a store that is passed beside
/// it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Graph {
    pub initial: usize,
    /// The transitions that leave each state.
    pub rows: Vec<Vec<Transition>>,
    pub acceptance: Acceptance,
    /// For each state, a term that holds of just the words that it accepts. It is empty unless
    /// that was asked for, and is emptied by a pass that changes the words of some state.
    pub terms: Vec<Term>,
}

impl Graph {
    /// An automaton that starts in state 0.
    pub(super) fn new(rows: Vec<Vec<Transition>>, acceptance: Acceptance) -> Self {
        Self { initial: 0, rows, acceptance, terms: vec![] }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn sets(&self) -> usize {
        match self.acceptance {
            Acceptance::OnEdges(sets) => sets,
            Acceptance::OnStates => 1,
        }
    }

    pub(super) fn transition_count(&self) -> usize {
        self.rows.iter().map(Vec::len).sum()
    }

    /// Every transition with its source.
    pub(super) fn transitions(&self) -> impl Iterator<Item = (usize, &Transition)> {
        self.rows.iter().enumerate().flat_map(|(from, row)| row.iter().map(move |to| (from, to)))
    }

    pub(super) fn transitions_mut(&mut self) -> impl Iterator<Item = (usize, &mut Transition)> {
        let rows = self.rows.iter_mut().enumerate();
        rows.flat_map(|(from, row)| row.iter_mut().map(move |to| (from, to)))
    }

    /// Whether acceptance is on states and this is an accepting one.
    pub(super) fn is_accepting(&self, state: usize) -> bool {
        self.acceptance == Acceptance::OnStates
            && self.rows[state].first().is_some_and(|first| first.marks[0] != Guard::FALSE)
    }

    pub(super) fn set_accepting(&mut self, state: usize, is_accepting: bool) {
        for transition in &mut self.rows[state] {
            transition.marks.fill(if is_accepting { transition.guard } else { Guard::FALSE });
        }
    }

    /// Whether the state has a loop that accepts every word.
    pub(super) fn accepts_everything(&self, state: usize) -> bool {
        self.rows[state].iter().any(|loop_| {
            loop_.target == state
                && loop_.marks.iter().chain([&loop_.guard]).all(|part| *part == Guard::TRUE)
        })
    }

    pub(super) fn is_deterministic(&self, guards: &mut Guards) -> bool {
        self.rows.iter().all(|row| overlap(row.iter().map(|to| to.guard), guards) == Guard::FALSE)
    }

    /// Whether acceptance is on states, and each component accepts in all of them or in none.
    pub(super) fn is_weak(&self) -> bool {
        let components = self.components();
        let is_uniform = |(from, to): (usize, &Transition)| {
            !components.joins(from, to.target)
                || self.is_accepting(from) == self.is_accepting(to.target)
        };
        self.acceptance == Acceptance::OnStates && self.transitions().all(is_uniform)
    }

    /// The strongly connected components when only the transitions that `keep` passes count.
    pub(super) fn components_where(
        &self,
        keep: impl FnMut(usize, &Transition) -> bool,
    ) -> Components {
        Components::of_rows(&self.rows, keep)
    }

    pub(super) fn components(&self) -> Components {
        self.components_where(|_, _| true)
    }

    /// For each component, whether its inner transitions form a cycle and meet every set.
    pub(super) fn accepting_components(&self, components: &Components) -> Vec<bool> {
        components.accepting(&self.rows, self.sets(), |_, to| to.guard != Guard::FALSE)
    }

    /// Keeps the initial state and those that it reaches through states that `keep` passes, and
    /// numbers them in the order of a breadth-first search.
    pub(super) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let mut numbers = vec![usize::MAX; self.len()];
        numbers[self.initial] = 0;
        let (mut order, mut rows) =
            (Vec::with_capacity(self.len()), Vec::with_capacity(self.len()));
        order.push(self.initial);
        while let Some(&state) = order.get(rows.len()) {
            let mut row = std::mem::take(&mut self.rows[state]);
            row.retain(|to| keep(to.target) && to.guard != Guard::FALSE);
            for to in &mut row {
                if numbers[to.target] == usize::MAX {
                    numbers[to.target] = order.len();
                    order.push(to.target);
                }
                to.target = numbers[to.target];
            }
            row.sort_unstable_by_key(|to| to.target);
            rows.push(row);
        }
        (self.initial, self.rows) = (0, rows);
        self.terms = order.iter().map_while(|state| self.terms.get(*state).copied()).collect();
    }

    /// Sends every transition to the representative of its target. A representative represents
    /// itself.
    pub(super) fn redirect(&mut self, representative: &[usize], guards: &mut Guards) {
        self.initial = representative[self.initial];
        for row in &mut self.rows {
            row.iter_mut().for_each(|to| to.target = representative[to.target]);
            unite(row, guards);
        }
    }

    /// Gives each state's transitions, both in and out, to its `representative`.
    pub(super) fn merge(&mut self, representative: &[usize], guards: &mut Guards) {
        for (state, &representative) in representative
            .iter()
            .enumerate()
            .filter(|(state, representative)| state != *representative)
        {
            let is_accepting = self.is_accepting(state) || self.is_accepting(representative);
            let mut row = std::mem::take(&mut self.rows[state]);
            self.rows[representative].append(&mut row);
            self.terms.clear();
            if is_accepting {
                self.set_accepting(representative, true);
            }
        }
        self.redirect(representative, guards);
    }
}

/// The letters on which two or more of `all` hold.
pub(super) fn overlap(all: impl Iterator<Item = Guard>, guards: &mut Guards) -> Guard {
    let (mut once, mut twice) = (Guard::FALSE, Guard::FALSE);
    for guard in all {
        let again = guards.and(once, guard);
        (once, twice) = (guards.or(once, guard), guards.or(twice, again));
    }
    twice
}

/// Numbers keys in the order in which they are first seen, as a construction's work list.
pub(super) struct Numbering<K> {
    pub keys: Vec<K>,
    numbers: hashbrown::HashMap<K, usize>,
}

impl<K: Clone + Eq + std::hash::Hash> Numbering<K> {
    pub(super) fn new() -> Self {
        /// Most automata are this small, and so never grow the tables.
        const KEYS: usize = 14;
        Self { keys: Vec::with_capacity(KEYS), numbers: hashbrown::HashMap::with_capacity(KEYS) }
    }

    pub(super) fn starting_with(first: K) -> Self {
        let mut numbering = Self::new();
        numbering.number(first);
        numbering
    }

    pub(super) fn number(&mut self, key: K) -> usize {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }
}
