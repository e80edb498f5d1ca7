//! Searches that can find a violation but never rule one out, since they know a state only by its
//! hash and so may skip some. They return a path or no path, and have no way to say "absent".
//!
//! Each is made of *dives*: depth-first searches directly on the model. Short dives find deep flaws
//! early, and one long dive is the bitstate search.

mod bits;
mod bitstate;
mod bounds;
mod flaws;
mod order;
mod runs;

use hashbrown::HashTable;

pub(super) use self::bitstate::{Bitstate, BitstateReport};
use self::flaws::{FlawDive, Pause, Visited};
use self::order::DiveOrder;
use super::budget::{Budget, Stop};
use super::model::BoundModel;
use super::model::path::Path;
use super::space::graph::Flaw;
use super::threads;
use crate::base::Result;

/// After a dive has found a flaw, this many more try to get there in fewer steps.
const SHORTER_DIVES: u64 = 6;
/// A dive ends once it holds one part in this many of the memory.
const MEMORY_SHARE: usize = 16;
/// How many states a dive enters between two looks at its memory.
const STATES_A_LOOK: usize = 256;

type Dive<'m> = FlawDive<'m, HashTable<u64>>;

/// The dives that take turns with a breadth-first search. Those in a fixed order go on from where
/// they paused. The random one starts anew each time, since it seldom leaves the region that its
/// first choices led to.
pub(super) struct Dives<'m> {
    model: &'m dyn BoundModel,
    budget: &'m Budget,
    /// `None` once it has ended.
    fixed: [Option<Dive<'m>>; 2],
}

impl Visited for HashTable<u64> {
    #[inline]
    fn insert(&mut self, hash: u64) -> bool {
        let is_new = self.find(hash, |&known| known == hash).is_none();
        if is_new {
            self.insert_unique(hash, hash, |&known| known);
        }
        is_new
    }

    fn bytes(&self) -> usize {
        self.allocation_size()
    }
}

impl<'m> Dives<'m> {
    /// How many there are, and so how many threads they can use.
    pub(super) const COUNT: usize = 3;

    pub(super) fn new(model: &'m dyn BoundModel, budget: &'m Budget) -> Self {
        let mut dives = Self { model, budget, fixed: [None, None] };
        dives.fixed =
            [DiveOrder::Listed, DiveOrder::YoungestFirst].map(|it| Some(dives.start(it, 0)));
        dives
    }

    /// Lets each dive look for `flaws` in `visits` more states. A limit only ends a dive sooner.
    pub(super) fn advance(
        &mut self,
        flaws: &[Flaw],
        visits: usize,
        seed: u64,
        threads: usize,
    ) -> Result<Option<(Path, Flaw)>> {
        let (budget, mut random) = (self.budget, Some(self.start(DiveOrder::Random, seed)));
        let all = self.fixed.iter_mut().chain([&mut random]);
        let mut dives: Vec<_> = all.map(|dive| (dive, Ok(None))).collect();
        threads::share(threads, &mut dives, |(dive, found)| {
            *found = advance(dive, flaws, visits, budget);
        });
        let found: Vec<_> = dives.into_iter().map(|(_, found)| found).collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().min_by_key(|(path, _)| path.choices.len()))
    }

    /// `path` to `flaw`, or a shorter one that random dives find in `visits` states together.
    pub(super) fn shorten(
        &self,
        mut path: Path,
        flaw: Flaw,
        visits: usize,
        seed: u64,
    ) -> Result<Path> {
        for turn in 1..=SHORTER_DIVES {
            let mut dive = self.start(DiveOrder::Random, seed.wrapping_add(turn));
            // Each must save a quarter of the steps.
            dive.most_depth = path.choices.len() * 3 / 4;
            let visits = visits / SHORTER_DIVES as usize;
            path = advance(&mut Some(dive), &[flaw], visits, self.budget)?.map_or(path, |it| it.0);
        }
        Ok(path)
    }

    /// Ends the dives that hold memory between their turns. Returns whether there were any.
    pub(super) fn end(&mut self) -> bool {
        std::mem::take(&mut self.fixed).iter().any(Option::is_some)
    }

    fn start(&self, order: DiveOrder, seed: u64) -> Dive<'m> {
        Dive::new(self.model.stepper(), order, seed, HashTable::new(), self.budget)
    }
}

/// Lets a dive enter `visits` more states, and drops it if it cannot go on.
fn advance(
    place: &mut Option<Dive>,
    flaws: &[Flaw],
    visits: usize,
    budget: &Budget,
) -> Result<Option<(Path, Flaw)>> {
    let Some(dive) = place else { return Ok(None) };
    let most = dive.states.saturating_add(visits).min(budget.max_states);
    while dive.stack_bytes() + dive.visited.bytes() <= budget.max_memory / MEMORY_SHARE {
        match dive.resume(flaws, most.min(dive.states + STATES_A_LOOK)) {
            Ok(Pause::Found(path, flaw)) => return Ok(Some((path, flaw))),
            Ok(Pause::Spent) if dive.states == most => return Ok(None),
            Ok(Pause::Spent) => {}
            Ok(Pause::Ended) | Err(Stop::Limit(_)) => break,
            Err(Stop::Error(error)) => return Err(error),
        }
    }
    *place = None;
    Ok(None)
}
