//! The intersection of two automata, for questions about their common words.
//!
//! Reductions ask these for each merge that they try, so the intersection is never built as the
//! explicit graph that `emptiness` needs. Couvreur's search finds its components on the fly, stores
//! no edge, and can end at the first accepting cycle.

use super::graph::{Graph, Transition};
use super::guard::Guards;
use super::work::{Quota, cost};

/// The table has an entry for every pair, reachable or not. This many take 32 MiB.
const MAX_PAIRS: usize = 1 << 22;
/// Filling that table counts as work too.
const PAIRS_CLEARED_A_STEP: usize = 8;
/// The sets of both automata share one `u128` with the bit that says that there is a cycle.
const MAX_SETS: usize = u128::BITS as usize - 1;

/// A state of each automaton.
pub(super) type Pair = (usize, usize);

/// What is known of a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Unseen,
    /// Its component is not finished. It has this position on the stack of such pairs.
    Open(u32),
    /// Its states accept no common word.
    Dead,
    /// It leads to an accepting cycle.
    Live,
    /// It lies on an accepting cycle.
    Recurring,
}

/// The first pair of a component that may still grow.
struct Root<'a> {
    position: u32,
    entered_by: Option<[&'a Transition; 2]>,
    /// A bit for each set that an inner edge meets, and the lowest for having such an edge.
    met: u128,
    is_live: bool,
}

pub(super) struct Intersection<'a> {
    graphs: [&'a Graph; 2],
    statuses: Vec<Status>,
    all_sets: u128,
    quota: Quota,
    /// The stacks of the last search, emptied. There can be a search for every pair.
    stacks: (Vec<usize>, Vec<Root<'a>>, Vec<Frame<'a>>),
}

/// A pair on the search's path: its position among the open pairs, the transitions of the first
/// state that are left, those of the second, and how many of these the foremost has been tried with.
type Frame<'a> = (u32, &'a [Transition], &'a [Transition], usize);

impl<'a> Intersection<'a> {
    /// An intersection of which nothing is explored yet, unless it is too large.
    pub(super) fn new(
        a: &'a Graph,
        b: &'a Graph,
        guards: &mut Guards,
        quota: Quota,
    ) -> Option<Self> {
        let pairs = Some(a.len() * b.len()).filter(|pairs| *pairs <= MAX_PAIRS)?;
        let all_sets = u128::MAX >> MAX_SETS.checked_sub(a.sets() + b.sets())?;
        guards.work.spend(pairs / PAIRS_CLEARED_A_STEP);
        let statuses = vec![Status::Unseen; pairs];
        Some(Self { graphs: [a, b], statuses, all_sets, quota, stacks: Default::default() })
    }

    /// Whether the automata share no word. `first` are reachable pairs at which to look first.
    pub(super) fn share_no_word(
        mut self,
        first: impl IntoIterator<Item = Pair>,
        guards: &mut Guards,
    ) -> Option<bool> {
        for pair in first.into_iter().chain([(self.graphs[0].initial, self.graphs[1].initial)]) {
            if self.search::<true>(pair, guards)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Finds the status of every pair that `start` reaches.
    pub(super) fn explore(&mut self, start: Pair, guards: &mut Guards) -> Option<()> {
        self.search::<false>(start, guards).map(drop)
    }

    pub(super) fn is_explored(&self, pair: Pair) -> bool {
        self.statuses[self.index(pair)] != Status::Unseen
    }

    /// Whether the two states of an explored pair accept a common word.
    pub(super) fn is_live(&self, pair: Pair) -> bool {
        matches!(self.statuses[self.index(pair)], Status::Live | Status::Recurring)
    }

    pub(super) fn is_on_accepting_cycle(&self, pair: Pair) -> bool {
        self.statuses[self.index(pair)] == Status::Recurring
    }

    fn index(&self, (p, q): Pair) -> usize {
        p * self.graphs[1].len() + q
    }

    /// Whether it stopped at an accepting cycle, which it does only if `STOPS`.
    fn search<const STOPS: bool>(&mut self, start: Pair, guards: &mut Guards) -> Option<bool> {
        let [a, b] = self.graphs;
        let (mut open, mut roots, mut path) = std::mem::take(&mut self.stacks);
        let mut entering = (!self.is_explored(start)).then_some((start, None));
        loop {
            if let Some(((p, q), entered_by)) = entering.take() {
                guards.work.spend(cost::STATE + a.rows[p].len() * b.rows[q].len());
                guards.work.within(self.quota)?;
                let (index, position) = (self.index((p, q)), open.len() as u32);
                self.statuses[index] = Status::Open(position);
                open.push(index);
                roots.push(Root { position, entered_by, met: 0, is_live: false });
                path.push((position, &a.rows[p][..], &b.rows[q][..], 0));
            }
            let Some((position, firsts, seconds, next)) = path.last_mut() else {
                self.stacks = (open, roots, path);
                return Some(false);
            };
            'edges: while let Some(e) = firsts.first() {
                while let Some(f) = seconds.get(*next) {
                    *next += 1;
                    if !guards.intersects(e.guard, f.guard) {
                        continue;
                    }
                    match self.statuses[self.index((e.target, f.target))] {
                        Status::Unseen => {
                            entering = Some(((e.target, f.target), Some([e, f])));
                            break 'edges;
                        }
                        Status::Open(target) => {
                            if close_cycle(&mut roots, target, [e, f], guards)? == self.all_sets
                                && STOPS
                            {
                                return Some(true);
                            }
                        }
                        Status::Dead => {}
                        Status::Live | Status::Recurring => roots.last_mut()?.is_live = true,
                    }
                }
                (*firsts, *next) = (&firsts[1..], 0);
            }
            if entering.is_none() {
                if let Some(root) = roots.pop_if(|root| root.position == *position) {
                    let status = match root {
                        Root { met, .. } if met == self.all_sets => Status::Recurring,
                        Root { is_live: true, .. } => Status::Live,
                        _ => Status::Dead,
                    };
                    open.drain(root.position as usize..)
                        .for_each(|index| self.statuses[index] = status);
                    roots
                        .last_mut()
                        .into_iter()
                        .for_each(|parent| parent.is_live |= status != Status::Dead);
                }
                path.pop();
            }
        }
    }
}

/// Follows an edge back to the open pair at position `target`: merges the components on the cycle
/// that it closes, and gives the sets that the merged one meets.
fn close_cycle(
    roots: &mut Vec<Root<'_>>,
    target: u32,
    edge: [&Transition; 2],
    guards: &mut Guards,
) -> Option<u128> {
    let (mut met, mut is_live) = (1, false);
    while let Some(root) = roots.pop_if(|root| root.position > target) {
        (met, is_live) =
            (with_marks(met | root.met, root.entered_by?, guards), is_live || root.is_live);
    }
    let root = roots.last_mut()?;
    root.met = with_marks(met | root.met, edge, guards);
    root.is_live |= is_live;
    Some(root.met)
}

/// Adds the sets that two transitions meet on some letter that both read.
fn with_marks(mut met: u128, [e, f]: [&Transition; 2], guards: &mut Guards) -> u128 {
    let mut bit = 1;
    for (own, other) in [(e, f), (f, e)] {
        for mark in &own.marks {
            bit <<= 1;
            if met & bit == 0 && guards.intersects(*mark, other.guard) {
                met |= bit;
            }
        }
    }
    met
}

/// Whether two automata share no word, if that can be found out within the quota.
pub(super) fn are_disjoint(
    a: &Graph,
    b: &Graph,
    guards: &mut Guards,
    quota: Quota,
) -> Option<bool> {
    Intersection::new(a, b, guards, quota)?.share_no_word([], guards)
}
