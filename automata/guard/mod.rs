//! Guards: Boolean functions of the atoms, as binary decision diagrams with complement edges.
//!
//! Each node also stores its *samples*: its value on 64 fixed valuations. They refute most
//! implications in one instruction, and with at most six atoms they are the whole truth table. It
//! also stores the literals that it implies, which show at once that two conjunctions conflict.

mod cover;

use std::hash::BuildHasher;
use std::ops::{Not, Range};

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet, HashTable};

pub(crate) use self::cover::Label;
use super::work::{Work, cost};
use crate::base::Limit;

/// About 1 GiB, with the tables.
const MAX_NODES: usize = 24 << 20;

/// How many atoms a node's implied literals cover: each takes two of 32 bits.
const FORCED_ATOMS: u32 = 16;

/// The cache of conjunctions starts small, as most stores stay so, and grows to at most 48 MiB.
const CACHE_SLOTS: Range<usize> = 64..1 << 22;
/// Growing empties the cache, so it grows seldom and by much.
const CACHE_GROWTH: usize = 4;
/// 2^64 divided by the golden ratio, which spreads keys over the high bits of a product.
const FIBONACCI_HASH: u64 = 0x9e37_79b9_7f4a_7c15;

/// The samples of the first six atoms, which run through all 64 valuations.
const TRUTH_TABLES: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// An atom's position in its automaton's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AtomId(u32);

impl AtomId {
    pub(crate) fn new(index: usize) -> Self {
        Self(index.try_into().expect("no input has 2^32 atoms"))
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    fn samples(self) -> u64 {
        let random = || fastrand::Rng::with_seed(self.0.into()).u64(..);
        TRUTH_TABLES.get(self.index()).copied().unwrap_or_else(random)
    }
}

/// A conjunction of literals, in the order of the atoms.
pub(crate) type Cube = Vec<(AtomId, bool)>;

/// A Boolean function in some [`Guards`], within which equal functions are equal guards. The lowest
/// bit says whether it is the complement of its node, and the rest is the index of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Guard(u32);

impl Guard {
    pub(crate) const TRUE: Self = Self(0);
    pub(crate) const FALSE: Self = Self(1);

    pub(crate) fn constant(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    fn is_constant(self) -> bool {
        self.0 < 2
    }

    pub(super) fn is_complemented(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Guard {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// The function that is `high` where `atom` is true, and `low` elsewhere. `high` is never
/// complemented, which gives each function one form.
#[derive(Clone, Copy, Debug)]
struct Node {
    atom: AtomId,
    low: Guard,
    high: Guard,
    samples: u64,
    /// For the function and for its complement, a bit for each of the first atoms that it implies,
    /// and in the upper half one for each whose negation it implies.
    forced: [u32; 2],
}

/// The store of guards. Its operations recurse once per atom.
#[derive(Clone, Debug)]
pub(crate) struct Guards {
    nodes: Vec<Node>,
    /// The index of each node, by its atom and children.
    unique: HashTable<u32>,
    /// Recent conjunctions, as two operands and the result. The length is a power of two.
    recent: Vec<[Guard; 3]>,
    /// Whether only atoms with truth tables occur.
    samples_are_exact: bool,
    /// The letters that can occur. A guard may be written as any that is equal to it on these.
    pub(super) possible: Guard,
    pub(super) work: Work,
}

impl Default for Guards {
    fn default() -> Self {
        Self::new(Work::default())
    }
}

impl Guards {
    pub(super) fn new(work: Work) -> Self {
        let (low, high) = (Guard::TRUE, Guard::TRUE);
        let nodes = vec![Node {
            atom: AtomId(u32::MAX),
            low,
            high,
            samples: u64::MAX,
            forced: [0, u32::MAX],
        }];
        let recent = vec![[Guard::TRUE; 3]; CACHE_SLOTS.start];
        let (unique, possible) = (HashTable::new(), Guard::TRUE);
        Self { nodes, unique, recent, samples_are_exact: true, possible, work }
    }

    fn node(&self, guard: Guard) -> &Node {
        &self.nodes[guard.0 as usize >> 1]
    }

    /// The first atom that the guard reads. Constants come after every atom.
    fn top(&self, guard: Guard) -> AtomId {
        self.node(guard).atom
    }

    /// The guard with `atom` false and with it true. No earlier atom may occur in the guard.
    fn cofactors(&self, guard: Guard, atom: AtomId) -> (Guard, Guard) {
        let (node, negate) = (self.node(guard), guard.is_complemented());
        if node.atom != atom {
            return (guard, guard);
        }
        (node.low.negated_if(negate), node.high.negated_if(negate))
    }

    pub(super) fn samples(&self, guard: Guard) -> u64 {
        self.node(guard).samples ^ u64::from(guard.0 & 1).wrapping_neg()
    }

    fn forced(&self, guard: Guard) -> u32 {
        self.node(guard).forced[usize::from(guard.is_complemented())]
    }

    /// Whether one guard is known to imply an atom, and the other its negation.
    fn force_opposites(&self, a: Guard, b: Guard) -> bool {
        self.forced(a) & self.forced(b).rotate_left(FORCED_ATOMS) != 0
    }

    pub(super) fn samples_are_exact(&self) -> bool {
        self.samples_are_exact
    }

    /// The guard that is `high` where `atom` is true, and `low` elsewhere. Both read only later
    /// atoms.
    fn branch(&mut self, atom: AtomId, low: Guard, high: Guard) -> Guard {
        if low == high {
            return low;
        }
        let negate = high.is_complemented();
        let key = (atom, low.negated_if(negate), high.negated_if(negate));
        let hash = |key| FixedState::default().hash_one(key);
        let key_at = |nodes: &[Node], at: u32| {
            let node = &nodes[at as usize];
            (node.atom, node.low, node.high)
        };
        if let Some(at) = self.unique.find(hash(key), |at| key_at(&self.nodes, *at) == key) {
            return Guard(at << 1).negated_if(negate);
        }
        if self.nodes.len() >= MAX_NODES {
            self.work.fail(Limit::Memory);
            return Guard::FALSE;
        }
        let (at, (_, low, high), chosen) = (self.nodes.len() as u32, key, atom.samples());
        let samples = (chosen & self.samples(high)) | (!chosen & self.samples(low));
        let bit = if atom.0 < FORCED_ATOMS { 1 << atom.0 } else { 0 };
        let forced = [(low, high), (!low, !high)].map(|(low, high)| {
            (self.forced(high) | bit) & (self.forced(low) | bit << FORCED_ATOMS)
        });
        self.nodes.push(Node { atom, low, high, samples, forced });
        self.unique.insert_unique(hash(key), at, |at| hash(key_at(&self.nodes, *at)));
        self.samples_are_exact &= atom.index() < TRUTH_TABLES.len();
        if self.nodes.len() * 2 > self.recent.len() && self.recent.len() < CACHE_SLOTS.end {
            self.recent = vec![[Guard::TRUE; 3]; self.recent.len() * CACHE_GROWTH];
        }
        Guard(at << 1).negated_if(negate)
    }

    pub(crate) fn literal(&mut self, atom: AtomId, value: bool) -> Guard {
        self.branch(atom, Guard::constant(!value), Guard::constant(value))
    }

    pub(crate) fn and(&mut self, a: Guard, b: Guard) -> Guard {
        let (a, b) = (a.min(b), a.max(b));
        if a == Guard::TRUE || a == b {
            return b;
        }
        if a == Guard::FALSE || a == !b {
            return Guard::FALSE;
        }
        if self.samples_are_exact {
            match self.samples(a) & self.samples(b) {
                0 => return Guard::FALSE,
                both if both == self.samples(a) => return a,
                both if both == self.samples(b) => return b,
                _ => {}
            }
        } else if self.force_opposites(a, b) {
            return Guard::FALSE;
        }
        if let Some(result) = self.cached(a, b) {
            return result;
        }
        self.work.spend(cost::CONJUNCTION);
        if self.work.check().is_err() {
            return Guard::FALSE;
        }
        let atom = self.top(a).min(self.top(b));
        let ((a_low, a_high), (b_low, b_high)) = (self.cofactors(a, atom), self.cofactors(b, atom));
        let (low, high) = (self.and(a_low, b_low), self.and(a_high, b_high));
        let result = self.branch(atom, low, high);
        self.cache(a, b, result);
        result
    }

    fn slot(&self, a: Guard, b: Guard) -> usize {
        let key = (u64::from(a.0) << 32 | u64::from(b.0)).wrapping_mul(FIBONACCI_HASH);
        (key >> (u64::BITS - self.recent.len().trailing_zeros())) as usize
    }

    fn cached(&self, a: Guard, b: Guard) -> Option<Guard> {
        let [first, second, result] = self.recent[self.slot(a, b)];
        ((first, second) == (a, b)).then_some(result)
    }

    fn cache(&mut self, a: Guard, b: Guard, result: Guard) {
        let slot = self.slot(a, b);
        self.recent[slot] = [a, b, result];
    }

    pub(crate) fn or(&mut self, a: Guard, b: Guard) -> Guard {
        !self.and(!a, !b)
    }

    /// The conjunction. It starts from the last atom, so that a long chain takes linear time.
    pub(crate) fn all(&mut self, mut guards: Vec<Guard>) -> Guard {
        guards.sort_by_key(|guard| self.top(*guard));
        guards.into_iter().rfold(Guard::TRUE, |all, guard| self.and(all, guard))
    }

    pub(super) fn of_cube(&mut self, cube: &[(AtomId, bool)]) -> Guard {
        let literals = cube.iter().map(|&(atom, value)| self.literal(atom, value)).collect();
        self.all(literals)
    }

    pub(crate) fn any(&mut self, guards: Vec<Guard>) -> Guard {
        !self.all(guards.into_iter().map(Guard::not).collect())
    }

    /// Whether some valuation satisfies both.
    #[inline]
    pub(super) fn intersects(&mut self, a: Guard, b: Guard) -> bool {
        self.samples(a) & self.samples(b) != 0
            || (!self.samples_are_exact && !self.force_opposites(a, b) && self.search_both(a, b))
    }

    /// Looks for a common valuation without building the conjunction.
    fn search_both(&mut self, a: Guard, b: Guard) -> bool {
        let (a, b) = (a.min(b), a.max(b));
        if a.is_constant() || a == b || a == !b {
            return self.and(a, b) != Guard::FALSE;
        }
        if let Some(both) = self.cached(a, b) {
            return both != Guard::FALSE;
        }
        self.work.spend(cost::OVERLAP_TEST);
        let atom = self.top(a).min(self.top(b));
        let ((a_low, a_high), (b_low, b_high)) = (self.cofactors(a, atom), self.cofactors(b, atom));
        let is_found = self.work.check().is_ok()
            && (self.intersects(a_low, b_low) || self.intersects(a_high, b_high));
        if !is_found {
            self.cache(a, b, Guard::FALSE);
        }
        is_found
    }

    pub(super) fn implies(&mut self, a: Guard, b: Guard) -> bool {
        !self.intersects(a, !b)
    }

    /// The guard with each part for which `stop` gives a result replaced by that result.
    fn rebuild(
        &mut self,
        guard: Guard,
        stop: &impl Fn(&Self, Guard) -> Option<Guard>,
        done: &mut HashMap<Guard, Guard>,
    ) -> Guard {
        if let Some(result) = stop(self, guard).or_else(|| done.get(&guard).copied()) {
            return result;
        }
        if guard.is_constant() {
            return guard;
        }
        let atom = self.top(guard);
        let (low, high) = self.cofactors(guard, atom);
        let (low, high) = (self.rebuild(low, stop, done), self.rebuild(high, stop, done));
        let result = self.branch(atom, low, high);
        done.insert(guard, result);
        result
    }

    /// Quantifies existentially over the atoms from `first` on.
    pub(super) fn forget_from(&mut self, guard: Guard, first: AtomId) -> Guard {
        let stop = |guards: &Self, part| {
            (guards.top(part) >= first).then_some(Guard::constant(part != Guard::FALSE))
        };
        self.rebuild(guard, &stop, &mut HashMap::new())
    }

    /// The guard that is true of a letter if `guard` is true of the nearest letter in `care`, which
    /// must have one: Coudert and Madre's generalised cofactor.
    pub(super) fn constrained(
        &mut self,
        guard: Guard,
        care: Guard,
        done: &mut HashMap<[Guard; 2], Guard>,
    ) -> Guard {
        if care.is_constant() || guard.is_constant() {
            return guard;
        }
        if let Some(result) = done.get(&[guard, care]) {
            return *result;
        }
        let atom = self.top(guard).min(self.top(care));
        let result = match (self.cofactors(guard, atom), self.cofactors(care, atom)) {
            ((_, part), (Guard::FALSE, care)) | ((part, _), (care, Guard::FALSE)) => {
                self.constrained(part, care, done)
            }
            ((low, high), care) => {
                let low = self.constrained(low, care.0, done);
                let high = self.constrained(high, care.1, done);
                self.branch(atom, low, high)
            }
        };
        done.insert([guard, care], result);
        result
    }

    /// An empty store with the same possible letters.
    pub(super) fn alike(&self, work: Work) -> Self {
        let mut guards = Self::new(work);
        guards.possible = guards.import(self, self.possible, &mut HashMap::new());
        guards
    }

    /// Copies a guard of another store. `copied` remembers the parts across calls.
    pub(super) fn import(
        &mut self,
        from: &Self,
        guard: Guard,
        copied: &mut HashMap<Guard, Guard>,
    ) -> Guard {
        if guard.is_constant() {
            return guard;
        }
        if let Some(copy) = copied.get(&guard) {
            return *copy;
        }
        let atom = from.top(guard);
        let (low, high) = from.cofactors(guard, atom);
        let (low, high) = (self.import(from, low, copied), self.import(from, high, copied));
        let copy = self.branch(atom, low, high);
        copied.insert(guard, copy);
        copy
    }

    /// The atoms that the guard reads, in order.
    pub(crate) fn support(&self, guard: Guard) -> Vec<AtomId> {
        let (mut pending, mut seen, mut atoms) = (vec![guard], HashSet::new(), vec![]);
        while let Some(part) = pending.pop() {
            if !part.is_constant() && seen.insert(part.0 >> 1) {
                let node = self.node(part);
                atoms.push(node.atom);
                pending.extend([node.low, node.high]);
            }
        }
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    }

    /// Whether the guard holds for some values of the atoms that `value` leaves open.
    pub(crate) fn admits(&self, guard: Guard, value: impl Fn(AtomId) -> Option<bool>) -> bool {
        let (mut next, mut pending, mut seen) = (Some(guard), vec![], HashSet::new());
        while let Some(part) = next.take().or_else(|| pending.pop()) {
            if part == Guard::TRUE {
                return true;
            }
            if part == Guard::FALSE {
                continue;
            }
            let atom = self.top(part);
            let (low, high) = self.cofactors(part, atom);
            match value(atom) {
                Some(value) => next = Some(if value { high } else { low }),
                None if seen.insert(part) => pending.extend([low, high]),
                None => {}
            }
        }
        false
    }

    /// One cube inside a satisfiable guard. It makes an atom false wherever that is possible.
    pub(crate) fn some_cube(&self, mut guard: Guard) -> Cube {
        let mut cube = vec![];
        while !guard.is_constant() {
            let atom = self.top(guard);
            let (low, high) = self.cofactors(guard, atom);
            cube.push((atom, low == Guard::FALSE));
            guard = if low == Guard::FALSE { high } else { low };
        }
        cube
    }

    /// The paths from the guard to true, one at a time: disjoint cubes whose sum is the guard.
    pub(super) fn paths(&self, guard: Guard) -> impl Iterator<Item = Cube> {
        // Each entry has a part of the guard, the literal that leads to it, and how many precede
        // that.
        let (mut pending, mut cube) = (vec![(guard, None, 0)], Cube::new());
        std::iter::from_fn(move || {
            loop {
                let (part, literal, depth) = pending.pop()?;
                cube.truncate(depth);
                cube.extend(literal);
                if part == Guard::TRUE {
                    return Some(cube.clone());
                }
                if part != Guard::FALSE {
                    let (atom, depth) = (self.top(part), cube.len());
                    let (low, high) = self.cofactors(part, atom);
                    pending.push((low, Some((atom, false)), depth));
                    pending.push((high, Some((atom, true)), depth));
                }
            }
        })
    }

    /// The guard's literals, if it is a conjunction of literals.
    pub(crate) fn as_cube(&self, guard: Guard) -> Option<Cube> {
        let cube = self.some_cube(guard);
        let mut rest = guard;
        for &(atom, value) in &cube {
            let (low, high) = self.cofactors(rest, atom);
            let (taken, other) = if value { (high, low) } else { (low, high) };
            rest = if other == Guard::FALSE { taken } else { return None };
        }
        (rest == Guard::TRUE).then_some(cube)
    }
}
