//! The observer's moves in one model state, with the marks that assumptions add.
//!
//! A *letter* is the values of the probes that the query reads. Guards are evaluated once for each
//! distinct letter and observer state.

use std::collections::VecDeque;
use std::ops::Range;

use hashbrown::HashMap;

use super::marks::{Acceptance, Marks};
use crate::product::model::Truth;
use crate::product::model::probes::ProbeId;
use crate::product::query::{Query, Stuttering};
use crate::product::space::lists::ListSet;

/// Every combination of values is tried for up to this many undefined probes in a state. With more,
/// the observer has no move there, and the search has a gap.
const MOST_UNDEFINED: usize = 8;

/// In `letter_of`, a valuation that has not been met.
const UNSEEN: u32 = u32::MAX;

/// The edges that the observer can take to one of its states.
#[derive(Clone, Debug)]
pub(in crate::product) struct Move {
    pub target: u32,
    pub marks: Marks,
    /// Whether the prefix that ends with this model state answers the query.
    pub is_final: bool,
}

/// The moves that have been computed for one query.
pub(in crate::product) struct MoveCache<'q> {
    pub query: &'q Query,
    pub acceptance: Acceptance,
    /// A probe that had no value where a move depended on it.
    pub undefined: Option<ProbeId>,
    /// The distinct letters.
    letters: ListSet<Truth>,
    /// By valuation.
    letter_of: Vec<u32>,
    /// By observer state and letter, a range of `moves`.
    known: HashMap<(u32, u32), Range<usize>>,
    /// If stuttering is supplied, the same for reading the letter just once.
    known_once: HashMap<(u32, u32), Range<usize>>,
    moves: Vec<Move>,
}

impl<'q> MoveCache<'q> {
    pub(in crate::product) fn new(query: &'q Query, acceptance: Acceptance) -> Self {
        let (undefined, letters, letter_of, known, known_once, moves) = Default::default();
        Self { query, acceptance, undefined, letters, letter_of, known, known_once, moves }
    }

    /// The moves from observer state `from`, in a model state whose valuation has this number.
    #[inline]
    pub(in crate::product) fn moves(
        &mut self,
        from: u32,
        valuation: u32,
        valuations: &ListSet<Truth>,
    ) -> &[Move] {
        let letter = match self.letter_of.get(valuation as usize) {
            Some(&letter) if letter != UNSEEN => letter,
            _ => self.project(valuation, valuations.get(valuation)),
        };
        let range = match self.known.get(&(from, letter)) {
            Some(range) => range.clone(),
            None => self.compute(from, letter),
        };
        &self.moves[range]
    }

    pub(in crate::product) fn bytes(&self) -> usize {
        let maps = self.known.allocation_size() + self.known_once.allocation_size();
        size_of_val(&*self.letter_of) + size_of_val(&*self.moves) + maps
    }

    /// The letter of a valuation that is new.
    #[cold]
    fn project(&mut self, valuation: u32, truths: &[Truth]) -> u32 {
        let letter: Vec<_> = self.query.reads.iter().map(|probe| truths[probe.0]).collect();
        let (valuation, letter) = (valuation as usize, self.letters.intern(&letter));
        self.letter_of.resize(self.letter_of.len().max(valuation + 1), UNSEEN);
        self.letter_of[valuation] = letter;
        letter
    }

    #[cold]
    fn compute(&mut self, from: u32, letter: u32) -> Range<usize> {
        let moves = match self.query.stuttering {
            Stuttering::Supplied => self.read_repeatedly(from, letter),
            Stuttering::Ignored | Stuttering::Counted => self.read_once(from, letter),
        };
        self.known.insert((from, letter), moves.clone());
        moves
    }

    /// Adds a move to each state that some path on this letter leads to, with the marks of all such
    /// paths.
    fn read_repeatedly(&mut self, from: u32, letter: u32) -> Range<usize> {
        let (mut reached, mut places) = (Vec::<Move>::new(), HashMap::new());
        let mut pending = VecDeque::from([(from, Marks::default())]);
        while let Some((state, so_far)) = pending.pop_front() {
            let once = self.known_once.get(&(state, letter)).cloned();
            let once = once.unwrap_or_else(|| self.read_once(state, letter));
            self.known_once.insert((state, letter), once.clone());
            for mut next in self.moves[once].iter().cloned() {
                next.marks.unite(&so_far);
                let place = *places.entry(next.target).or_insert(reached.len());
                match reached.get_mut(place) {
                    Some(known) if known.marks.includes(&next.marks) => continue,
                    Some(known) => known.marks.unite(&next.marks),
                    None => reached.push(next),
                }
                pending.push_back((reached[place].target, reached[place].marks.clone()));
            }
        }
        let first = self.moves.len();
        self.moves.extend(reached);
        first..self.moves.len()
    }

    /// Adds the moves that are possible whatever values the undefined probes have. If that leaves
    /// some out, notes the probe. It need not: `i < N && a[i] > 0` is false when `i` is too large.
    fn read_once(&mut self, from: u32, letter: u32) -> Range<usize> {
        let reads = self.query.reads.iter().zip(self.letters.get(letter));
        let mut values = vec![false; self.query.reads.last().map_or(0, |last| last.0 + 1)];
        reads.clone().for_each(|(probe, truth)| values[probe.0] = *truth == Truth::True);
        let undefined = reads.filter(|(_, truth)| **truth == Truth::Undefined);
        let undefined: Vec<_> = undefined.map(|(probe, _)| *probe).collect();
        let mut conditions = self.conditions(from, &values);
        let mut is_decided = undefined.len() <= MOST_UNDEFINED;
        if is_decided {
            for guess in 1..1_u32 << undefined.len() {
                let bits = (0..).map(|bit| guess >> bit & 1 == 1);
                undefined.iter().zip(bits).for_each(|(probe, value)| values[probe.0] = value);
                for (sure, other) in conditions.iter_mut().zip(self.conditions(from, &values)) {
                    is_decided &= *sure == other;
                    *sure &= other;
                }
            }
        } else {
            conditions.fill(false);
        }
        if !is_decided {
            self.undefined = self.undefined.or(undefined.first().copied());
        }
        let first = self.moves.len();
        self.add_moves(from, &conditions);
        first..self.moves.len()
    }

    /// The value of each edge's guard, of each goal, and for each pair of its negated request and
    /// of its response. In every position, true can only help a run to be accepted.
    fn conditions(&self, from: u32, values: &[bool]) -> Vec<bool> {
        let Query { observer, justice, compassion, .. } = self.query;
        let guards = observer.states[from as usize].edges.iter().map(|edge| &edge.condition);
        let pairs =
            compassion.iter().flat_map(|[request, response]| [!request(values), response(values)]);
        guards.chain(justice).map(|condition| condition(values)).chain(pairs).collect()
    }

    fn add_moves(&mut self, from: u32, conditions: &[bool]) {
        let Query { observer, justice, takes_prefix, .. } = self.query;
        let edges = &observer.states[from as usize].edges;
        let (guards, rest) = conditions.split_at(edges.len());
        let (goals, pairs) = rest.split_at(justice.len());
        let goals = (observer.sets..).zip(goals).filter(|(_, is_met)| **is_met);
        // A request is marked where its condition is false, since that is its negation.
        let pairs = (0..).zip(pairs).filter(|&(at, &helps)| helps == (at % 2 == 1));
        let pairs = pairs.map(|(at, _)| self.acceptance.goals + at);
        let assumed: Marks = goals.map(|(mark, _)| mark).chain(pairs).collect();
        let mut places = HashMap::new();
        for (edge, _) in edges.iter().zip(guards).filter(|(_, holds)| **holds) {
            let place = *places.entry(edge.target).or_insert_with(|| {
                let is_final = *takes_prefix && observer.states[edge.target].accepts_everything;
                self.moves.push(Move {
                    target: edge.target as u32,
                    marks: assumed.clone(),
                    is_final,
                });
                self.moves.len() - 1
            });
            // Parallel edges are merged, since a cycle can take a different one in each turn.
            self.moves[place].marks.unite(&edge.marks.ones().collect());
        }
    }
}
