//! The set of visited states: compressed, numbered in order of discovery, and looked up in batches
//! so that the cache misses of many lookups overlap.
//!
//! A state is stored as a *key*: its words, packed to leave out the bits that no state has set.
//! The *stride* is the number of words in a key. Wide states may first be *collapsed*: cut into
//! pieces, each of which is replaced by its number.
//!
//! Any number of threads may [`stage`](Store::stage) and [`enter`](Store::enter) batches at once,
//! without a lock. Whatever changes the store's shape takes `&mut`, and so waits for them all.

mod collapse;
mod numbers;
mod packing;
mod pages;
mod processor;
mod table;

use std::ops::Range;

use collapse::{Collapsed, Pieces};
use packing::Packing;
pub(crate) use pages::Pages;
pub(crate) use processor::prefetch;
pub(crate) use table::{Admission, Sharing, hash};
use table::{Entries, Table};

use crate::base::Limit;
use crate::product::tuning::Tuning;

/// Keys of fewer words gain too little from collapse to repay its extra lookups.
const LEAST_COLLAPSE_STRIDE: usize = 5;
/// A stride that must grow gets `1 / STRIDE_SLACK` extra, so that states which keep getting longer
/// do not cause a rewrite of all keys each time.
const STRIDE_SLACK: usize = 8;

/// A model state, by its number. One thread numbers states in the order in which it finds them.
/// Several threads nearly do, and leave a few numbers unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StateId(pub u32);

impl StateId {
    /// No state: the target of a step that ends in a run-time error, and the parent of an initial
    /// state.
    pub(crate) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Store {
    table: Table,
    packing: Packing,
    /// Present once states are collapsed. `packing` then applies to the numbers of their pieces.
    pieces: Option<Pieces>,
    collapse_tried: bool,
    /// How many threads may rebuild the table.
    threads: usize,
    tuning: Tuning,
}

/// States that one thread reads, or enters, together.
#[derive(Default)]
pub(crate) struct Batch {
    entries: Entries,
    /// Scratch space for collapse: the numbers of the states' pieces, and where each state's start.
    collapsed: Collapsed,
    numbers: Vec<u64>,
    starts: Vec<u32>,
}

impl Batch {
    /// The number of each state, once all have been entered.
    pub(crate) fn ids(&mut self) -> &mut Vec<u32> {
        &mut self.entries.numbers
    }

    /// The states that were new, by their positions and their numbers.
    pub(crate) fn added(&self) -> impl Iterator<Item = (usize, StateId)> {
        let Entries { added, numbers, .. } = &self.entries;
        added.iter().map(|&at| (at as usize, StateId(numbers[at as usize])))
    }

    /// The numbers of those states. Each is given just once.
    pub(crate) fn take_fresh(&mut self) -> impl Iterator<Item = Range<u32>> {
        self.entries.fresh.drain(..).filter(|fresh| !fresh.is_empty())
    }

    /// Collapses `states` and packs them into `keys`. False if one does not fit.
    fn pack_collapsed<'s>(
        &mut self,
        states: impl Iterator<Item = &'s [u64]>,
        (pieces, packing): (&Pieces, &Packing),
        stride: usize,
    ) -> bool {
        self.numbers.clear();
        self.starts.clear();
        for state in states {
            if !pieces.collapse(state, &mut self.collapsed) {
                return false;
            }
            self.starts.push(self.numbers.len() as u32);
            self.numbers.extend_from_slice(&self.collapsed.numbers);
        }
        packing.pack(&self.numbers, &self.starts, stride, &mut self.entries.keys)
    }
}

impl Store {
    pub(crate) fn new(threads: usize, tuning: Tuning) -> Result<Self, Limit> {
        let (table, packing) = (Table::new(1)?, Packing::of(&[0]));
        Ok(Self { table, packing, pieces: None, collapse_tried: false, threads, tuning })
    }

    /// Every state's number is below this.
    #[inline]
    pub(crate) fn bound(&self) -> usize {
        self.table.numbers.end()
    }

    /// The highest that [`bound`](Self::bound) can be before the store must grow.
    pub(crate) fn room(&self) -> usize {
        self.table.room()
    }

    /// The numbers of all states, in ascending order.
    pub(crate) fn ids(&self) -> Vec<Range<u32>> {
        self.table.numbers.used()
    }

    /// The number of words in a state that [`read`](Self::read) writes.
    pub(crate) fn width(&self) -> usize {
        let width = self.packing.width();
        if self.pieces.is_some() { width * collapse::PIECE } else { width }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes_with(self.table.stride())
    }

    /// Replaces `states` by those with these numbers, end to end.
    pub(crate) fn read(&self, ids: &[Range<u32>], states: &mut Vec<u64>, scratch: &mut Batch) {
        let (keys, stride) = (&mut scratch.entries.keys, self.table.stride());
        keys.clear();
        ids.iter().for_each(|ids| keys.extend(self.table.keys(ids.clone())));
        let Some(pieces) = &self.pieces else { return self.packing.unpack(keys, stride, states) };
        self.packing.unpack(keys, stride, &mut scratch.numbers);
        states.clear();
        states.resize(scratch.numbers.len() * collapse::PIECE, 0);
        let all = scratch.numbers.chunks_exact(self.packing.width());
        for (numbers, state) in all.zip(states.chunks_exact_mut(self.width())) {
            pieces.expand(numbers, state);
        }
    }

    /// Packs into the batch the states at `starts` in `words`, each of [`width`](Self::width)
    /// words. False if one does not fit the current packing: call [`make_room`](Self::make_room),
    /// and stage them anew.
    pub(crate) fn stage(&self, words: &[u64], starts: &[u32], batch: &mut Batch) -> bool {
        let (stride, width) = (self.table.stride(), self.width());
        let Some(pieces) = &self.pieces else {
            return self.packing.pack(words, starts, stride, &mut batch.entries.keys);
        };
        let states = starts.iter().map(|&start| &words[start as usize..][..width]);
        pieces.width() == width && batch.pack_collapsed(states, (pieces, &self.packing), stride)
    }

    /// Looks up the staged states, and adds the new ones. False if there was no room for some.
    pub(crate) fn enter(&self, batch: &mut Batch, admission: Admission) -> bool {
        self.table.enter(&mut batch.entries, admission)
    }

    /// Takes back the numbers that `enter` has set aside for this batch's thread. That must be done
    /// before the store is asked for its states, or makes room.
    pub(crate) fn release(&mut self, batch: &mut Batch) {
        self.table.numbers.give_back(std::mem::take(&mut batch.entries.block));
    }

    /// Widens the packing for `states`, and grows the table if it is full. `afford` is given the
    /// bytes needed first, and may refuse. After an error the store is as usable as before. If this
    /// call collapses the store, `states` may need another.
    pub(crate) fn make_room<'s>(
        &mut self,
        states: impl Iterator<Item = &'s [u64]>,
        afford: impl FnOnce(usize) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let (mut seen, mut collapsed) = (Vec::new(), Collapsed::default());
        for mut state in states {
            if let Some(pieces) = &mut self.pieces {
                pieces.admit(state, &mut collapsed)?;
                state = &collapsed.numbers;
            }
            include_bits(&mut seen, state);
        }
        let mut packing = self.packing.clone();
        packing.admit(&seen);
        let stride = match packing.stride() {
            needed if needed <= self.table.stride() => self.table.stride(),
            needed => needed + needed / STRIDE_SLACK,
        };
        afford(self.bytes_with(stride))?;
        if stride > self.table.stride() || self.table.is_full() {
            return self.rebuild(packing, stride);
        }
        self.packing = packing;
        Ok(())
    }

    /// Makes the table anew, with keys of `stride` words and more slots if it is full.
    fn rebuild(&mut self, packing: Packing, stride: usize) -> Result<(), Limit> {
        let slots = self.table.fresh_slots(stride, self.tuning.slot_bits)?;
        let collapse = self.try_collapse(&packing)?;
        let (former, mut states, mut batch) = (self.table.stride(), Vec::new(), Batch::default());
        let width = self.packing.width();
        if let Some((pieces, of_numbers)) = collapse {
            let stride = of_numbers.stride();
            self.table.rewrite(stride, |old, new| {
                self.packing.unpack(old, former, &mut states);
                batch.pack_collapsed(states.chunks_exact(width), (&pieces, &of_numbers), stride);
                std::mem::swap(new, &mut batch.entries.keys);
            })?;
            (self.pieces, self.packing) = (Some(pieces), of_numbers);
        } else {
            let tidy = packing.tidied();
            if tidy.is_some() || stride > former {
                // The widened packing gives the states its own width. It reads words of the key
                // that only a longer one has.
                let mut longer = Vec::new();
                self.table.rewrite(stride, |old, new| {
                    longer.clear();
                    for key in old.chunks_exact(former) {
                        longer.extend(key.iter().copied().chain(std::iter::repeat(0)).take(stride));
                    }
                    let Some(tidy) = &tidy else { return std::mem::swap(new, &mut longer) };
                    packing.unpack(&longer, stride, &mut states);
                    batch.starts.clear();
                    batch.starts.extend((0..states.len() as u32).step_by(packing.width()));
                    tidy.pack(&states, &batch.starts, stride, new);
                })?;
            }
            self.packing = tidy.unwrap_or(packing);
        }
        let is_large = self.bound() >= self.tuning.parallel_rebuild_states;
        self.table.reindex(slots, if is_large { self.threads } else { 1 });
        Ok(())
    }

    /// The pieces of the stored states and a packing for their numbers, if those take at most half
    /// the memory of the keys. It is tried only once.
    fn try_collapse(&mut self, packing: &Packing) -> Result<Option<(Pieces, Packing)>, Limit> {
        let stride = packing.stride();
        if self.collapse_tried
            || self.bound() < self.tuning.collapse_sample_states
            || stride < LEAST_COLLAPSE_STRIDE
        {
            return Ok(None);
        }
        self.collapse_tried = true;
        let (mut pieces, mut collapsed, mut seen) =
            (Pieces::default(), Collapsed::default(), Vec::new());
        let (mut states, mut scratch) = (Vec::new(), Batch::default());
        let half = self.bound() * stride * size_of::<u64>() / 2;
        for part in self.table.parts() {
            self.read(&[part], &mut states, &mut scratch);
            for state in states.chunks_exact(self.width()) {
                pieces.admit(state, &mut collapsed)?;
                include_bits(&mut seen, &collapsed.numbers);
            }
            if pieces.bytes() > half {
                return Ok(None);
            }
        }
        let of_numbers = Packing::of(&seen);
        let bytes = pieces.bytes() + self.bound() * of_numbers.stride() * size_of::<u64>();
        Ok((bytes <= half).then_some((pieces, of_numbers)))
    }

    /// The memory that the store takes with keys of `stride` words.
    fn bytes_with(&self, stride: usize) -> usize {
        self.table.bytes_with(stride) + self.pieces.as_ref().map_or(0, Pieces::bytes)
    }
}

/// Adds the bits of `state` to `seen`.
fn include_bits(seen: &mut Vec<u64>, state: &[u64]) {
    seen.resize(seen.len().max(state.len()), 0);
    seen.iter_mut().zip(state).for_each(|(all, word)| *all |= word);
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::product::model::path::trimmed;

    fn add(store: &mut Store, state: &[u64]) -> StateId {
        let (mut batch, mut padded) = (Batch::default(), state.to_vec());
        padded.resize(state.len().max(store.width()), 0);
        let admission = Admission { sharing: Sharing::Alone, most: usize::MAX, block: 4 };
        let fits = padded.len() == store.width() && store.stage(&padded, &[0], &mut batch);
        if fits && store.enter(&mut batch, admission) {
            store.release(&mut batch);
            return StateId(batch.ids()[0]);
        }
        store.make_room([state].into_iter(), |_| Ok(())).unwrap();
        add(store, state)
    }

    fn agrees_with_a_map(mut draw: impl FnMut(usize) -> Vec<u64>) -> Store {
        let (mut store, mut map) = (Store::new(3, Tuning::small()).unwrap(), HashMap::new());
        for turn in 0..12_000 {
            let (state, next) = (draw(turn), StateId(map.len() as u32));
            assert_eq!(
                add(&mut store, &state),
                *map.entry(trimmed(&state).to_vec()).or_insert(next)
            );
        }
        for (state, id) in map {
            let mut read = Vec::new();
            store.read(std::slice::from_ref(&(id.0..id.0 + 1)), &mut read, &mut Batch::default());
            assert_eq!(trimmed(&read), state);
            assert_eq!(add(&mut store, &read), id);
        }
        store
    }

    #[test]
    fn states_that_keep_getting_wider_and_longer_keep_their_numbers() {
        let mut random = fastrand::Rng::with_seed(2);
        agrees_with_a_map(|turn| {
            let mut word = || random.u64(..4) << random.usize(..=(turn / 150).min(62));
            (0..=word() as usize % (1 + turn / 1500)).map(|_| word()).collect()
        });
    }

    #[test]
    fn threads_that_enter_the_same_states_give_each_one_number() {
        const STATES: u32 = 20_000;
        let mut store = Store::new(2, Tuning::small()).unwrap();
        store.make_room([&[u64::MAX][..]].into_iter(), |_| Ok(())).unwrap();
        let (words, starts) = (Vec::from_iter(0..STATES.into()), Vec::from_iter(0..STATES));
        let admission = Admission { sharing: Sharing::Shared, most: usize::MAX, block: 7 };
        let mut threads: Vec<_> = (0..4).map(|_| (Batch::default(), false, 0)).collect();
        while threads.iter().any(|(_, is_done, _)| !is_done) {
            store.make_room(std::iter::empty(), |_| Ok(())).unwrap();
            crate::product::threads::each(&mut threads, |(batch, is_done, added)| {
                *is_done = store.stage(&words, &starts, batch) && store.enter(batch, admission);
                *added += batch.take_fresh().flatten().count();
            });
            threads.iter_mut().for_each(|(batch, ..)| store.release(batch));
        }
        assert_eq!(threads.iter().map(|(.., added)| added).sum::<usize>(), words.len());
        assert_eq!(store.ids().into_iter().flatten().count(), words.len());
        for (batch, ..) in &mut threads {
            let (ids, mut read) =
                (Vec::from_iter(batch.ids().iter().map(|&id| id..id + 1)), vec![]);
            store.read(&ids, &mut read, batch);
            assert_eq!(read, words);
        }
    }

    #[test]
    fn wide_states_with_few_distinct_pieces_are_collapsed() {
        let mut random = fastrand::Rng::with_seed(3);
        let store = agrees_with_a_map(|turn| {
            let pieces = (0..6 + turn / 5000).map(|_| random.u64(..3 + turn as u64 / 3000));
            pieces.flat_map(|piece| [hash([piece], 0); collapse::PIECE]).collect()
        });
        assert!(store.pieces.is_some() && store.table.stride() == 1);
    }
}
