//! The deterministic machine that follows a formula along a finite run. Each step of the run is a
//! *row*: a value for each probe.
//!
//! A prefix violates a formula when the formula's automaton has no state left, and satisfies it
//! when the negation's has none. A state of the machine is that pair of sets of states. The machine
//! is built as the rows ask for it, and is thrown away and begun again when it grows large.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::side::{Side, Subset, meets};
use crate::automata::Translator;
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

/// A row of a log, counted from 1, and its line in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub row: u64,
    pub line: u64,
}

/// A *goal*, which is a condition on one row, and what is known about it. It is *pending* while the
/// formula cannot hold unless a later row meets it.
struct Obligation {
    condition: Formula,
    /// The probe of each of its atoms.
    probes: HashMap<String, ProbeId>,
    /// The states of the formula's automaton that accept some run which never meets it.
    optional: FixedBitSet,
    /// The latest row after which it became pending, among the moves that were thrown away.
    since: Position,
}

/// The states that the automata of the formula and of its negation can be in.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    truth: Subset,
    falsity: Subset,
}

struct Move {
    target: u32,
    /// Whether the target has a verdict.
    decides: bool,
    /// The latest row that took it. Since when a goal is pending is worked out from this on demand,
    /// so goals cost nothing for each row.
    last_taken: Position,
    /// The goals that become pending by it, or that it meets and leaves pending again.
    renews: FixedBitSet,
}

#[derive(Default)]
struct Machine {
    states: Vec<State>,
    numbers: HashMap<State, u32>,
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
    current: u32,
    /// The state before the move that gave a verdict.
    undecided: Option<State>,
    /// The current state and the row's values, as a key of `Machine::map`.
    key: Vec<u64>,
    tuning: Tuning,
}

impl ProbeMonitor {
    /// `goals` are over the formula's atoms, and have no temporal operators.
    pub(crate) fn new(
        formula: &Formula,
        goals: &[Formula],
        probes: &Probes,
        by: &Translator,
    ) -> Result<Self, Limit> {
        Self::tuned(formula, goals, probes, by, Tuning::default())
    }

    pub(super) fn tuned(
        formula: &Formula,
        goals: &[Formula],
        probes: &Probes,
        by: &Translator,
        tuning: Tuning,
    ) -> Result<Self, Limit> {
        let truth = Side::new(by.generalised(formula)?, probes);
        let falsity = Side::new(by.generalised(&formula.negated())?, probes);
        let goal = |condition: &Formula| {
            let (optional, since) = (optional(condition, &truth, probes), Position::default());
            let probe = |atom: &str| Some((atom.to_owned(), probes.id(atom)?));
            let probes = condition.atoms().into_iter().filter_map(probe).collect();
            Obligation { condition: condition.clone(), probes, optional, since }
        };
        let mut monitor = Self {
            reads: formula.atoms().into_iter().filter_map(|atom| probes.id(atom)).collect(),
            goals: goals.iter().map(goal).collect(),
            truth,
            falsity,
            machine: Machine::default(),
            current: 0,
            undecided: None,
            key: Vec::new(),
            tuning,
        };
        monitor.number(State { truth: monitor.truth.start(), falsity: monitor.falsity.start() });
        Ok(monitor)
    }

    /// Whether the formula holds, if no later row can change that.
    pub(crate) fn verdict(&self) -> Option<bool> {
        self.state().verdict()
    }

    /// Whether the formula holds if the rows `before` follow, and then `row` for ever.
    pub(crate) fn verdict_on_repeating(&self, before: &[Vec<bool>], row: &[bool]) -> bool {
        let after = |states, row: &Vec<bool>| self.truth.after(&states, row);
        let states = before.iter().fold(self.state().truth.clone(), after);
        let allowed = |guard| self.truth.admits(guard, |probe| Some(row[probe.0]));
        meets(&states, &self.truth.accepting_with(allowed))
    }

    /// For each goal that is pending, or was when the formula was violated, since which row.
    pub(crate) fn pending(&self) -> Vec<Option<Position>> {
        let state = self.undecided.as_ref().unwrap_or(self.state());
        let since =
            |(at, goal): (usize, &Obligation)| goal.is_pending(state).then(|| self.since(at));
        self.goals.iter().enumerate().map(since).collect()
    }

    /// Reads a row, and returns whether there is a verdict.
    #[inline]
    pub(super) fn step(&mut self, row: &[bool], at: Position) -> bool {
        let known = self.entry(row).map_or(UNKNOWN, |known| *known);
        let taken = if known == UNKNOWN { self.add_move(row) } else { known };
        let taken = &mut self.machine.moves[taken as usize];
        (self.current, taken.last_taken) = (taken.target, at);
        taken.decides
    }

    /// Where the number of the move for `row` is kept. `None` if the map lacks it; `key` is then
    /// set.
    #[inline]
    fn entry(&mut self, row: &[bool]) -> Option<&mut u32> {
        let packed = |first: u64, reads: &[ProbeId]| {
            reads.iter().fold(first, |word, probe| word << 1 | u64::from(row[probe.0]))
        };
        if self.reads.len() <= self.tuning.monitor_array_atoms {
            return self.machine.array.get_mut(packed(self.current.into(), &self.reads) as usize);
        }
        self.key.clear();
        self.key.push(self.current.into());
        self.key.extend(self.reads.chunks(u64::BITS as usize).map(|reads| packed(0, reads)));
        self.machine.map.get_mut(&self.key[..])
    }

    #[cold]
    fn add_move(&mut self, row: &[bool]) -> u32 {
        let from = self.state().clone();
        if self.machine.bytes > self.tuning.monitor_bytes {
            (0..self.goals.len()).for_each(|at| self.goals[at].since = self.since(at));
            self.machine = Machine::default();
            self.current = self.number(from.clone());
        }
        let falsity = self.falsity.thinned(self.falsity.after(&from.falsity, row));
        let to = State { truth: self.truth.after(&from.truth, row), falsity };
        let decides = to.verdict().is_some();
        let is_renewed = |goal: &Obligation| {
            !decides && goal.is_pending(&to) && (!goal.is_pending(&from) || goal.is_met(row))
        };
        let renews = (0..self.goals.len()).filter(|&at| is_renewed(&self.goals[at])).collect();
        self.undecided = decides.then_some(from);
        let (target, number) = (self.number(to), self.machine.moves.len() as u32);
        self.machine.moves.push(Move { target, decides, last_taken: Position::default(), renews });
        self.machine.bytes += OVERHEAD + size_of_val(&self.key[..]);
        match self.entry(row) {
            Some(entry) => *entry = number,
            None => drop(self.machine.map.insert(self.key.as_slice().into(), number)),
        }
        number
    }

    /// The number of `state`, which is added if it is new.
    fn number(&mut self, state: State) -> u32 {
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
            states.len() as u32 - 1
        })
    }

    fn state(&self) -> &State {
        &self.machine.states[self.current as usize]
    }

    /// The row since which a pending goal has been pending. Row 0 stands for the start.
    fn since(&self, goal: usize) -> Position {
        let renewals = self.machine.moves.iter().filter(|it| it.renews.contains(goal));
        renewals.map(|it| it.last_taken).fold(self.goals[goal].since, Position::max)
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
            let by = Translator::new();
            let mut monitor = ProbeMonitor::tuned(&formula, &[], &probes, &by, tuning).unwrap();
            let mut random = fastrand::Rng::with_seed(1);
            let moves = (0..5000).map(|_| {
                assert!(!monitor.step(&[random.bool(), random.bool()], Position::default()));
                monitor.machine.moves.len()
            });
            moves.max().unwrap()
        };
        let bound = Tuning::small().monitor_bytes / OVERHEAD + 1;
        assert!(most_moves(Tuning::small()) <= bound);
        assert!(most_moves(Tuning::default()) > bound, "the log never fills the machine");
    }
}
