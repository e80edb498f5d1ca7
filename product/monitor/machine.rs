//! The deterministic machine that follows a formula along a finite run. Each step of the run is a
//! *row*: a value for each probe.
//!
//! A prefix violates a formula when the formula's automaton has no state left, and satisfies it
//! when the negation's has none. A state of the machine is that pair of sets of states. The machine
//! is built as the rows ask for it. If it follows only one run, it is thrown away and begun again when
//! it grows large.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::side::{Side, Subset, meets};
use crate::automata::{Relations, Translator};
use crate::base::Limit;
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;
use crate::product::model::probes::{ProbeId, Probes};
use crate::product::tuning::Tuning;

/// What the allocator and an index add to a state or a move, roughly.
const OVERHEAD: usize = 128;

/// Every valuation of a goal's atoms is tried. A goal with more than this many is never pending.
const MOST_GOAL_ATOMS: usize = 10;

/// In `Machine::array`, a move that has not been computed.
const UNKNOWN: u32 = u32::MAX;

/// A *goal*, which is a condition on one row, and what is known about it. It is *pending* while the
/// formula cannot hold unless a later row meets it.
struct Obligation {
    condition: Formula,
    /// The probe of each of its atoms.
    probes: HashMap<String, ProbeId>,
    /// The states of the formula's automaton that accept some run which never meets it.
    optional: FixedBitSet,
}

/// The states that the automata of the formula and of its negation can be in.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    truth: Subset,
    falsity: Subset,
}

/// Where a run is in the machine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct StateNumber(u32);

impl StateNumber {
    pub(super) const START: Self = Self(0);
    /// No state has this number.
    pub(super) const NONE: Self = Self(u32::MAX);
}

/// How many runs share a machine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runs {
    One,
    Many,
    /// Many, each of which will repeat its last row for ever.
    ManyRepeating,
}

pub(super) struct Move {
    pub target: StateNumber,
    /// The target's.
    pub verdict: Option<bool>,
    /// Whether the run can then be forgotten: it is as good as one that has not started, and owes
    /// nothing.
    pub rests: bool,
    /// The obligations that begin with it, or that it meets and leaves pending again.
    pub renews: Vec<usize>,
}

#[derive(Default)]
struct Machine {
    states: Vec<State>,
    numbers: HashMap<State, StateNumber>,
    moves: Vec<Move>,
    /// The number of each move, by its state and the values of the atoms, if those are few.
    array: Vec<u32>,
    /// The same, if they are many.
    map: HashMap<Box<[u64]>, u32>,
    bytes: usize,
}

/// Follows one formula. Every atom of the formula must have a probe.
pub(crate) struct ProbeMonitor {
    reads: Vec<ProbeId>,
    truth: Side,
    falsity: Side,
    goals: Vec<Obligation>,
    machine: Machine,
    runs: Runs,
    /// The states of the formula's automaton that accept only runs of the formula.
    subsumed: OnceLock<FixedBitSet>,
    /// The current state and the row's values, as a key of `Machine::map`.
    key: Vec<u64>,
    tuning: Tuning,
}

impl ProbeMonitor {
    /// `goals` are over the formula's atoms, and have no temporal operators. Every row must keep to
    /// `relations`.
    pub(crate) fn new(
        formula: &Formula,
        goals: &[Formula],
        probes: &Probes,
        relations: &Relations,
        by: &Translator,
    ) -> Result<Self, Limit> {
        Self::tuned(formula, goals, probes, relations, by, Tuning::default())
    }

    pub(super) fn tuned(
        formula: &Formula,
        goals: &[Formula],
        probes: &Probes,
        relations: &Relations,
        by: &Translator,
        tuning: Tuning,
    ) -> Result<Self, Limit> {
        let truth = Side::new(by.generalised(formula)?, probes, relations);
        let falsity = Side::new(by.generalised(&formula.negated())?, probes, relations);
        let goal = |condition: &Formula| {
            let optional = optional(condition, &truth, probes);
            let probe = |atom: &str| Some((atom.to_owned(), probes.id(atom)?));
            let probes = condition.atoms().into_iter().filter_map(probe).collect();
            Obligation { condition: condition.clone(), probes, optional }
        };
        let mut monitor = Self {
            reads: formula.atoms().into_iter().filter_map(|atom| probes.id(atom)).collect(),
            goals: goals.iter().map(goal).collect(),
            truth,
            falsity,
            machine: Machine::default(),
            runs: Runs::One,
            subsumed: OnceLock::new(),
            key: Vec::new(),
            tuning,
        };
        monitor.number(State { truth: monitor.truth.start(), falsity: monitor.falsity.start() });
        Ok(monitor)
    }

    /// Call it before the first row.
    pub(super) fn share(&mut self, runs: Runs) {
        self.runs = runs;
    }

    pub(super) fn bytes(&self) -> usize {
        self.machine.bytes
    }

    /// Whether every run satisfies the formula. Ask before the first row.
    pub(crate) fn is_tautology(&self) -> bool {
        self.verdict(StateNumber::START) == Some(true)
    }

    /// Whether the formula holds, if no later row can change that.
    pub(super) fn verdict(&self, at: StateNumber) -> Option<bool> {
        self.state(at).verdict()
    }

    /// Whether the formula holds if the rows `before` follow, and then `row` for ever.
    pub(super) fn verdict_on_repeating(
        &self,
        at: StateNumber,
        before: &[Vec<bool>],
        row: &[bool],
    ) -> bool {
        let after = |states, row: &Vec<bool>| self.truth.after(&states, row);
        let states = before.iter().fold(self.state(at).truth.clone(), after);
        let allowed = |guard| self.truth.admits(guard, |probe| Some(row[probe.0]));
        meets(&states, &self.truth.accepting_with(allowed))
    }

    /// How many *obligations* a run can have: one for each goal. A formula without goals has one, which
    /// is pending while more is demanded than at the start, as after `shut` in `G(shut -> G !write)`.
    pub(super) fn obligations(&self) -> usize {
        self.goals.len().max(1)
    }

    pub(super) fn pending(&self, at: StateNumber) -> impl Iterator<Item = usize> {
        (0..self.obligations()).filter(move |&it| self.is_pending(it, self.state(at)))
    }

    fn is_pending(&self, obligation: usize, state: &State) -> bool {
        self.goals
            .get(obligation)
            .map_or_else(|| !self.is_like_start(state), |it| it.is_pending(state))
    }

    /// Whether the state is known to accept just the runs of the formula.
    fn is_like_start(&self, State { truth, .. }: &State) -> bool {
        let subsumed = || self.subsumed.get_or_init(|| self.truth.disjoint_from(&self.falsity));
        match truth.split_first() {
            Some((first, others)) => {
                first.index() == 0 && others.iter().all(|it| subsumed().contains(it.index()))
            }
            None => false,
        }
    }

    /// The move that a run makes with `row`. If it is the only run, its state may get a new number.
    #[inline]
    pub(super) fn step(&mut self, from: &mut StateNumber, row: &[bool]) -> &Move {
        let known = self.entry(*from, row).map_or(UNKNOWN, |known| *known);
        let taken = if known == UNKNOWN { self.add_move(from, row) } else { known };
        &self.machine.moves[taken as usize]
    }

    /// Where the number of the move for `row` is kept. `None` if the map lacks it; `key` is then
    /// set.
    #[inline]
    fn entry(&mut self, from: StateNumber, row: &[bool]) -> Option<&mut u32> {
        let packed = |first: u64, reads: &[ProbeId]| {
            reads.iter().fold(first, |word, probe| word << 1 | u64::from(row[probe.0]))
        };
        if self.reads.len() <= self.tuning.monitor_array_atoms {
            return self.machine.array.get_mut(packed(from.0.into(), &self.reads) as usize);
        }
        self.key.clear();
        self.key.push(from.0.into());
        self.key.extend(self.reads.chunks(u64::BITS as usize).map(|reads| packed(0, reads)));
        self.machine.map.get_mut(&self.key[..])
    }

    #[cold]
    fn add_move(&mut self, at: &mut StateNumber, row: &[bool]) -> u32 {
        let from = self.state(*at).clone();
        if self.runs == Runs::One && self.machine.bytes > self.tuning.monitor_bytes {
            self.machine = Machine::default();
            *at = self.number(from.clone());
        }
        let falsity = self.falsity.thinned(self.falsity.after(&from.falsity, row));
        let to = State { truth: self.truth.after(&from.truth, row), falsity };
        let verdict = to.verdict();
        let is_renewed = |&it: &usize| {
            let is_met = || self.goals.get(it).is_some_and(|goal| goal.is_met(row));
            verdict.is_none()
                && self.is_pending(it, &to)
                && (!self.is_pending(it, &from) || is_met())
        };
        let renews = (0..self.obligations()).filter(is_renewed).collect();
        let (target, number) = (self.number(to), self.machine.moves.len() as u32);
        let rests = self.runs != Runs::One
            && verdict.is_none()
            && self.is_like_start(self.state(target))
            && self.pending(target).next().is_none()
            && (self.runs == Runs::Many || self.verdict_on_repeating(target, &[], row));
        self.machine.moves.push(Move { target, verdict, rests, renews });
        self.machine.bytes += OVERHEAD + size_of_val(&self.key[..]);
        match self.entry(*at, row) {
            Some(entry) => *entry = number,
            None => drop(self.machine.map.insert(self.key.as_slice().into(), number)),
        }
        number
    }

    /// The number of `state`, which is added if it is new.
    fn number(&mut self, state: State) -> StateNumber {
        let Machine { states, numbers, array, bytes, .. } = &mut self.machine;
        let letters = if self.reads.len() <= self.tuning.monitor_array_atoms {
            1 << self.reads.len()
        } else {
            0
        };
        *numbers.entry(state).or_insert_with_key(|state| {
            // Each state is kept twice: in the list, and as a key.
            let members = 2 * (state.truth.len() + state.falsity.len());
            *bytes += OVERHEAD + (members + letters) * size_of::<u32>();
            array.resize(array.len() + letters, UNKNOWN);
            states.push(state.clone());
            StateNumber(states.len() as u32 - 1)
        })
    }

    fn state(&self, at: StateNumber) -> &State {
        &self.machine.states[at.0 as usize]
    }
}

impl State {
    fn verdict(&self) -> Option<bool> {
        (self.truth.is_empty() || self.falsity.is_empty()).then_some(self.falsity.is_empty())
    }
}

impl Obligation {
    fn is_met(&self, row: &[bool]) -> bool {
        let atom = |atom: &str, _| self.probes.get(atom).is_some_and(|probe| row[probe.0]);
        Lasso { prefix: 0, len: 1, atom: &atom }.satisfies(&self.condition)
    }

    fn is_pending(&self, state: &State) -> bool {
        !state.truth.is_empty() && !meets(&state.truth, &self.optional)
    }
}

/// The states from which a run is accepted that never meets `condition`.
fn optional(condition: &Formula, truth: &Side, probes: &Probes) -> FixedBitSet {
    let atoms = condition.atoms();
    if atoms.len() > MOST_GOAL_ATOMS {
        return truth.accepting_with(|_| true);
    }
    let ids: Vec<_> = atoms.iter().map(|atom| probes.id(atom)).collect();
    let value =
        |bits: u32, probe| ids.iter().position(|id| *id == probe).map(|at| bits >> at & 1 == 1);
    let misses = |&bits: &u32| {
        let atom = |atom: &str, _| value(bits, probes.id(atom)) == Some(true);
        !Lasso { prefix: 0, len: 1, atom: &atom }.satisfies(condition)
    };
    let missing: Vec<_> = (0..1 << atoms.len()).filter(misses).collect();
    truth.accepting_with(|guard| {
        missing.iter().any(|&bits| truth.admits(guard, |probe| value(bits, Some(probe))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Excerpt;

    #[test]
    fn the_machine_stays_small_on_a_long_log() {
        let (mut probes, formula) = (Probes::default(), "GF(a & X[6] b)".parse().unwrap());
        probes.add_atoms(&formula, &Excerpt::named("", "").whole());
        let most_moves = |tuning| {
            let (relations, by) = (Relations::default(), Translator::new());
            let mut monitor =
                ProbeMonitor::tuned(&formula, &[], &probes, &relations, &by, tuning).unwrap();
            let (mut random, mut at) = (fastrand::Rng::with_seed(1), StateNumber::START);
            let moves = (0..5000).map(|_| {
                at = monitor.step(&mut at, &[random.bool(), random.bool()]).target;
                assert_eq!(monitor.verdict(at), None);
                monitor.machine.moves.len()
            });
            moves.max().unwrap()
        };
        let bound = Tuning::small().monitor_bytes / OVERHEAD + 1;
        assert!(most_moves(Tuning::small()) <= bound);
        assert!(most_moves(Tuning::default()) > bound, "the log never fills the machine");
    }
}
