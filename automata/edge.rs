//! The states, edges and guards of a finished automaton, as a caller walks them.

use std::fmt;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::guard::{Cube, Guard, Guards};
use super::work::{Work, with_stack_for};
use crate::base::Limits;

/// An irredundant cover is held in memory whole, so a guard that needs more cubes does without.
const MOST_PRIME_CUBES: usize = 1000;

/// The work that finding such a cover may take.
const COVER_STEPS: u64 = Limits::STEPS_A_SECOND / 10;

/// A state of an automaton. It displays as its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(u32);

impl StateId {
    pub(crate) fn new(index: usize) -> Self {
        Self(index.try_into().expect("no automaton has 2^32 states"))
    }

    /// Its number, from 0. HOA and DOT show the same one.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for StateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The acceptance sets that an edge is in. Its length is the automaton's number of sets.
pub(super) type Marks = FixedBitSet;

/// An automaton's atoms, and the store of its guards over them.
#[derive(Clone, Debug)]
pub(super) struct Alphabet {
    pub atoms: Vec<String>,
    pub guards: Guards,
}

/// An edge of an automaton. It can read any step at which its guard holds.
///
/// ```
/// use lariat::automata::Translator;
///
/// let automaton = Translator::new().generalised(&"G F(a | !b)".parse()?)?;
/// let marked = automaton.edges(automaton.initial()).find(|edge| edge.marks().eq([0])).unwrap();
/// assert_eq!(marked.target(), automaton.initial());
/// let cubes: Vec<_> = marked.cubes().map(|cube| cube[0].to_string()).collect();
/// assert_eq!(cubes, ["a", "!b"]);
/// assert!(!marked.is_enabled(|atom| atom == "b"));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub(crate) guard: Guard,
    pub(crate) marks: &'a Marks,
    pub(crate) target: StateId,
    pub(super) alphabet: &'a Alphabet,
}

impl<'a> Edge<'a> {
    /// The state that it enters.
    pub fn target(&self) -> StateId {
        self.target
    }

    /// The numbers of the acceptance sets that it is in, in ascending order.
    pub fn marks(&self) -> impl Iterator<Item = usize> + use<'a> {
        self.marks.ones()
    }

    /// Whether its guard holds at a step where each atom has the given `value`.
    pub fn is_enabled(&self, value: impl Fn(&str) -> bool) -> bool {
        let Alphabet { atoms, guards } = self.alphabet;
        guards.admits(self.guard, |atom| Some(value(&atoms[atom.index()])))
    }

    /// Its guard, as a disjunction of *cubes*: conjunctions of literals, in the order of the atoms.
    /// There is at least one, and an empty one is `true`.
    ///
    /// No cube and no literal is redundant, unless that takes over a thousand cubes or much work.
    /// Such a guard can have exponentially many, and they are made one at a time.
    pub fn cubes(&self) -> impl Iterator<Item = Vec<Literal<'a>>> + use<'a> {
        let Alphabet { atoms, guards } = self.alphabet;
        let cover = with_stack_for(atoms.len(), || irredundant_cover(self.guard, guards));
        let paths = cover.is_none().then(|| guards.paths(self.guard));
        cover.into_iter().flatten().chain(paths.into_iter().flatten()).map(|cube| {
            let literals = cube.into_iter();
            literals
                .map(|(id, is_positive)| Literal { atom: &atoms[id.index()], is_positive })
                .collect()
        })
    }
}

/// Finding it adds to a store, so the guard is copied to one of its own.
fn irredundant_cover(guard: Guard, from: &Guards) -> Option<Vec<Cube>> {
    let mut guards = from.alike(Work::until(Limits::new().allowing(COVER_STEPS)));
    let guard = guards.import(from, guard, &mut HashMap::new());
    guards.cubes(guard, MOST_PRIME_CUBES).filter(|_| guards.work.check().is_ok())
}

impl fmt::Debug for Edge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut edge = f.debug_struct("Edge");
        edge.field("target", &self.target).field("marks", &Vec::from_iter(self.marks()));
        edge.finish_non_exhaustive()
    }
}

/// An atom or its negation. It displays as `a`, `!a` or `!(n > 3)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal<'a> {
    atom: &'a str,
    is_positive: bool,
}

impl<'a> Literal<'a> {
    /// The atom's text, which is one of [`Automaton::atoms`](super::Automaton::atoms).
    pub fn atom(&self) -> &'a str {
        self.atom
    }

    /// Whether the atom must be true.
    pub fn is_positive(&self) -> bool {
        self.is_positive
    }
}

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let not = if self.is_positive { "" } else { "!" };
        let (open, close) = if is_one_word(self.atom) { ("", "") } else { ("(", ")") };
        write!(f, "{not}{open}{}{close}", self.atom)
    }
}

/// Whether an atom's text needs no parentheses beside an operator.
pub(super) fn is_one_word(atom: &str) -> bool {
    !atom.is_empty() && atom.chars().all(|c| c.is_alphanumeric() || c == '_')
}
