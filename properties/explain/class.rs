//! Safety, guarantee and liveness, decided from a formula's meaning (Alpern and Schneider).
//!
//! A prefix is *viable* if some continuation of it satisfies the formula. The formula is a
//! liveness property if every prefix is viable, and a safety property if no run that violates it
//! has only viable prefixes. It is a guarantee if its negation is a safety property.

use std::collections::BTreeSet;
use std::hash::Hash;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use crate::automata::{AtomId, Automaton, StateId, emptiness};
use crate::base::{Limit, Limits};
use crate::ltl::Formula;
use crate::properties::solver::{Letter, Solver};

/// The automata are expanded to one edge for each letter, and each atom doubles the letters.
const MOST_ATOMS: usize = 12;

/// The most edges in any one graph that is built here. It bounds the time and the memory.
const MOST_EDGES: usize = 2_000_000;

/// Which kinds of property a formula is, by its meaning and not by its shape. It can be of several
/// kinds, or of none: `F a` is a guarantee and a liveness property, and `G a & F b` is neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    safety: bool,
    guarantee: bool,
    liveness: bool,
}

impl Class {
    /// Whether every run that violates it has a finite prefix that settles this.
    pub fn is_safety(self) -> bool {
        self.safety
    }

    /// Whether every run that satisfies it has a finite prefix that settles this.
    pub fn is_guarantee(self) -> bool {
        self.guarantee
    }

    /// Whether every finite prefix can be continued to a run that satisfies it.
    pub fn is_liveness(self) -> bool {
        self.liveness
    }
}

pub(crate) fn classify(formula: &Formula, solver: &Solver) -> Result<Class, Limit> {
    let atoms = formula.atoms();
    if atoms.len() > MOST_ATOMS {
        return Err(Limit::States);
    }
    // Its letters would not be independent of each other.
    if solver.theory.lookback(formula) > 0 {
        return Err(Limit::Arithmetic);
    }
    let letter = |bits: usize| -> Letter {
        let chosen = atoms.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
        chosen.map(|(_, &atom)| atom.to_owned()).collect()
    };
    let (mut steps, mut letters) = (solver.letters(formula), Vec::new());
    for letter in (0..1 << atoms.len()).map(letter) {
        letters.extend(steps.exactly(&letter)?.map(|_| letter));
    }
    let limits = &solver.limits.overall;
    let expanded = |formula: &Formula| {
        LetterAutomaton::new(&solver.translator().generalised(formula)?, &letters, limits)
    };
    let (satisfying, violating) = (expanded(formula)?, expanded(&formula.negated())?);
    Ok(Class {
        safety: !satisfying.closure_meets(&violating, limits)?,
        guarantee: !violating.closure_meets(&satisfying, limits)?,
        liveness: satisfying.has_only_viable_prefixes(limits)?,
    })
}

/// An automaton whose edges each read one letter, given by its index. It has only the edges that
/// lie on some accepted run, so it can read a prefix exactly if that is viable.
struct LetterAutomaton {
    /// For each state and letter, the targets and their marks. State 0 is the initial one.
    rows: Vec<Vec<Vec<(usize, FixedBitSet)>>>,
    /// The number of acceptance sets.
    sets: usize,
}

impl LetterAutomaton {
    fn new(automaton: &Automaton, letters: &[Letter], limits: &Limits) -> Result<Self, Limit> {
        let steps = |&state: &StateId| {
            let mut steps = Vec::new();
            for edge in automaton.edges(state) {
                for (number, letter) in letters.iter().enumerate() {
                    let value =
                        |atom: AtomId| Some(letter.contains(&automaton.atoms()[atom.index()]));
                    if automaton.admits(edge.guard, value) {
                        steps.push((edge.target, (number, edge.marks)));
                    }
                }
            }
            steps
        };
        let graph = explore(automaton.initial(), limits, steps)?;
        let sets = automaton.set_count();
        let marked = graph.iter().map(|row| row.iter().map(|&(to, (_, marks))| (to, marks)));
        let is_live = emptiness::live_nodes(&Vec::from_iter(marked.map(Vec::from_iter)), sets);
        let mut rows = vec![vec![Vec::new(); letters.len()]; graph.len()];
        for (row, edges) in rows.iter_mut().zip(graph) {
            for (target, (letter, marks)) in edges.into_iter().filter(|(to, _)| is_live[*to]) {
                row[letter].push((target, marks.clone()));
            }
        }
        Ok(Self { rows, sets })
    }

    /// Whether `other` accepts a run whose prefixes are all viable here.
    fn closure_meets(&self, other: &Self, limits: &Limits) -> Result<bool, Limit> {
        let steps = |&(here, there): &(usize, usize)| {
            let mut steps = hashbrown::HashSet::new();
            for (ours, theirs) in self.rows[here].iter().zip(&other.rows[there]) {
                for (target, _) in ours {
                    steps.extend(theirs.iter().map(|(to, marks)| ((*target, *to), marks)));
                }
            }
            steps.into_iter().collect()
        };
        Ok(emptiness::live_nodes(&explore((0, 0), limits, steps)?, other.sets)[0])
    }

    /// The subset construction, which reaches the empty set exactly on a prefix that is not viable.
    fn has_only_viable_prefixes(&self, limits: &Limits) -> Result<bool, Limit> {
        let mut is_stuck = false;
        let steps = |states: &BTreeSet<usize>| {
            let after = |letter: usize| -> BTreeSet<usize> {
                states.iter().flat_map(|&state| &self.rows[state][letter]).map(|it| it.0).collect()
            };
            let targets: BTreeSet<_> = (0..self.rows[0].len()).map(after).collect();
            is_stuck |= targets.contains(&BTreeSet::new());
            targets.into_iter().filter(|_| !is_stuck).map(|target| (target, ())).collect()
        };
        explore(BTreeSet::from([0]), limits, steps)?;
        Ok(!is_stuck)
    }
}

/// The graph that `steps` spans from `start`, which is node 0: for each node, its edges' targets
/// and weights.
fn explore<S: Clone + Eq + Hash, W>(
    start: S,
    limits: &Limits,
    mut steps: impl FnMut(&S) -> Vec<(S, W)>,
) -> Result<Vec<Vec<(usize, W)>>, Limit> {
    let (mut rows, mut edge_count) = (vec![Vec::new()], 0);
    let mut pending = vec![(start, 0)];
    let mut nodes: HashMap<S, usize> = pending.iter().cloned().collect();
    while let Some((state, from)) = pending.pop() {
        limits.check()?;
        for (target, weight) in steps(&state) {
            let to = *nodes.entry(target).or_insert_with_key(|target| {
                pending.push((target.clone(), rows.len()));
                rows.push(Vec::new());
                rows.len() - 1
            });
            rows[from].push((to, weight));
        }
        edge_count += rows[from].len();
        if edge_count > MOST_EDGES {
            return Err(Limit::States);
        }
    }
    Ok(rows)
}
