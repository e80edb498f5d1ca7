//! A hash set of keys of equal length, numbered in order of arrival. It uses open addressing: a
//! *slot* holds the number of a key and a *tag*, which is some bits of the key's hash.
//!
//! Any number of threads may insert at once, without a lock. A thread writes its key under a number
//! that it holds, and then claims the first empty slot on the key's search. Slots are never
//! emptied, so two threads with the same key meet at one slot, and the loser finds the key there.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::numbers::{Block, Numbers};
use super::pages::Pages;
use super::processor::{GROUP, matches, prefetch};
use crate::base::Limit;
use crate::product::threads;

/// A new table has 2 to this power slots.
const FIRST_BITS: u32 = 8;
/// Up to 2 to this power slots a table grows fourfold, since rebuilding it costs more than its
/// memory. After that it doubles.
const SMALL_BITS: u32 = 18;

/// A table is full when this many of each group's slots are taken, on average. Beyond that, more
/// and more searches need a second group.
const FULL_SLOTS_A_GROUP: usize = 6;
/// A group, or a stored key, is prefetched this many keys before it is read. So many cache misses
/// overlap.
const AHEAD: usize = 40;
/// How many keys are rewritten or indexed at a time.
const KEYS_AT_ONCE: usize = 2048;

/// 2 to the 64 over the golden ratio, which spreads a word's bits well.
const HASH_MULTIPLIER: u128 = 0x9e37_79b9_7f4a_7c15;
/// Arbitrary bits, so that a key of zeros does not hash to zero.
const HASH_START: u64 = 0x2d35_8dcc_aa6c_78a5;

pub(super) struct Table {
    /// The words in a key.
    stride: usize,
    keys: Pages<AtomicU64>,
    /// Zero if empty. Otherwise the low bits hold a key's number plus one, and the others its tag.
    /// There are as many low bits as it takes to count the slots.
    slots: Pages<AtomicU32>,
    pub numbers: Numbers,
}

/// Whether other threads insert at the same time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    Alone,
    Shared,
}

/// The terms on which a thread inserts.
#[derive(Clone, Copy)]
pub(crate) struct Admission {
    pub sharing: Sharing,
    /// The most keys that the table may have.
    pub most: usize,
    /// How many numbers the thread takes at a time.
    pub block: usize,
}

/// One thread's keys, and what became of them.
#[derive(Default)]
pub(super) struct Entries {
    pub keys: Vec<u64>,
    hashes: Vec<u64>,
    /// The number of each key.
    pub numbers: Vec<u32>,
    /// The positions of the keys that were new.
    pub added: Vec<u32>,
    /// The numbers that those got.
    pub fresh: Vec<Block>,
    /// The numbers that the thread still holds.
    pub block: Block,
}

/// A table's arrays, in a form that a loop can keep in registers.
#[derive(Clone, Copy)]
struct View<'t> {
    groups: &'t [[AtomicU32; GROUP]],
    keys: &'t [AtomicU64],
    number_mask: u32,
}

/// Mixes in each word by a wide multiplication whose halves are folded together.
#[inline]
pub(crate) fn hash(words: impl IntoIterator<Item = u64>, seed: u64) -> u64 {
    let fold = |word: u64| {
        let wide = u128::from(word) * HASH_MULTIPLIER;
        wide as u64 ^ (wide >> 64) as u64
    };
    fold(words.into_iter().fold(seed ^ HASH_START, |hash, word| fold(hash ^ word)))
}

/// Calls `work` with `stride`, which is a constant if it is small. Loops over a key's words then
/// disappear.
#[inline(always)]
fn with_stride<T>(stride: usize, mut work: impl FnMut(usize) -> T) -> T {
    match stride {
        1 => work(1),
        2 => work(2),
        3 => work(3),
        _ => work(stride),
    }
}

impl Table {
    pub(super) fn new(stride: usize) -> Result<Self, Limit> {
        let slots = Pages::zeroed(1 << FIRST_BITS)?;
        let keys = Pages::zeroed(Self::room_in(slots.len()) * stride)?;
        Ok(Self { stride, keys, slots, numbers: Numbers::default() })
    }

    #[inline]
    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    /// How many keys it can hold before it must grow.
    pub(super) fn room(&self) -> usize {
        Self::room_in(self.slots.len())
    }

    pub(super) fn is_full(&self) -> bool {
        self.numbers.end() >= self.room()
    }

    /// The memory in use, were keys `stride` words long and the slots grown if they are full.
    pub(super) fn bytes_with(&self, stride: usize) -> usize {
        self.numbers.end() * stride * size_of::<u64>() + self.slots_needed() * size_of::<u32>()
    }

    /// The words of the keys with these numbers.
    #[inline]
    pub(super) fn keys(&self, numbers: Block) -> impl ExactSizeIterator<Item = u64> {
        let cells = numbers.start as usize * self.stride..numbers.end as usize * self.stride;
        self.keys[cells].iter().map(|cell| cell.load(Relaxed))
    }

    #[inline]
    pub(super) fn find(&self, key: &[u64], hash: u64) -> Option<u32> {
        self.view().search(key, hash).ok()
    }

    /// The number of `key`, which is inserted if it is new, while no other thread inserts. `None`
    /// if the table is full.
    pub(super) fn insert_alone(&self, key: &[u64], hash: u64) -> Option<u32> {
        let view = self.view();
        view.search(key, hash).map(Some).unwrap_or_else(|slot| {
            let number = self.numbers.take(1, self.room())?.start;
            view.write(number, key);
            view.claim(slot, hash, number, Sharing::Alone).then_some(number)
        })
    }

    /// Finds the number of each key of `entries`, and inserts those that are new. False if the
    /// numbers ran out before the last.
    pub(super) fn enter(&self, entries: &mut Entries, admission: Admission) -> bool {
        with_stride(
            self.stride,
            #[inline(always)]
            |stride| self.enter_with(stride, entries, admission),
        )
    }

    #[inline(always)]
    fn enter_with(&self, stride: usize, entries: &mut Entries, admission: Admission) -> bool {
        let Entries { keys, hashes, numbers, added, fresh, block } = entries;
        let (view, count) = (self.view(), keys.len() / stride);
        hashes.clear();
        hashes.extend(keys.chunks_exact(stride).map(|key| hash(key.iter().copied(), 0)));
        hashes.extend([0; 2 * AHEAD]);
        numbers.resize(count + AHEAD, 0);
        added.resize(count, 0);
        fresh.clear();
        // A key passes three stages: its group is fetched, then the key in its likely slot, and then
        // it is entered. Its number then replaces that slot.
        let (hashes, likely) = (&hashes[..count + 2 * AHEAD], &mut numbers[..count + AHEAD]);
        let (keys, positions) = (&keys[..count * stride], &mut added[..count]);
        hashes[..count.min(2 * AHEAD)].iter().for_each(|&hash| view.prefetch(hash));
        (0..count.min(AHEAD)).for_each(|at| likely[at] = view.likely_slot(hashes[at], stride));
        let (mut held, mut new, mut at) = (block.clone(), 0, 0);
        while at < count {
            let (key, hash) = (&keys[at * stride..][..stride], hashes[at]);
            view.prefetch(hashes[at + 2 * AHEAD]);
            likely[at + AHEAD] = view.likely_slot(hashes[at + AHEAD], stride);
            likely[at] = match view.search_from(likely[at], key, hash) {
                Ok(number) => number,
                Err(slot) => {
                    if held.is_empty() {
                        let limit = self.room().min(admission.most);
                        let Some(more) = self.numbers.take(admission.block, limit) else { break };
                        fresh.push(std::mem::replace(block, more.clone()));
                        held = more;
                    }
                    view.write(held.start, key);
                    if !view.claim(slot, hash, held.start, admission.sharing) {
                        continue;
                    }
                    positions[new] = at as u32;
                    (new, held.start) = (new + 1, held.start + 1);
                    held.start - 1
                }
            };
            at += 1;
        }
        numbers.truncate(count);
        added.truncate(new);
        fresh.push(block.start..held.start);
        *block = held;
        at == count
    }

    /// Replaces the keys by ones of `stride` words, which `recode` writes for many at a time. Call
    /// `reindex` next.
    pub(super) fn rewrite(
        &mut self,
        stride: usize,
        mut recode: impl FnMut(&[u64], &mut Vec<u64>),
    ) -> Result<(), Limit> {
        self.keys.reserve(self.room() * stride)?;
        let (mut old, mut new, mut parts) = (Vec::new(), Vec::new(), self.parts());
        // In place: from the back if keys get longer, else from the front.
        if stride > self.stride {
            parts.reverse();
        }
        for part in parts {
            old.clear();
            old.extend(self.keys(part.clone()));
            recode(&old, &mut new);
            let cells = &self.keys[part.start as usize * stride..];
            cells.iter().zip(&new).for_each(|(cell, word)| cell.store(*word, Relaxed));
        }
        self.stride = stride;
        Ok(())
    }

    /// The numbers in use, in short ranges.
    pub(super) fn parts(&self) -> Vec<Block> {
        // Long keys come fewer at a time, so that their states take little memory.
        let size = (KEYS_AT_ONCE / self.stride).max(1);
        let cut = |used: Block| {
            let end = used.end;
            used.step_by(size).map(move |start| start..end.min(start + size as u32))
        };
        self.numbers.used().into_iter().flat_map(cut).collect()
    }

    /// Allocates the slots for `reindex`: more of them if the table is full, up to 2 to the power
    /// `most_bits`. They take no memory yet, so the old and the new are never resident together.
    pub(super) fn fresh_slots(
        &mut self,
        stride: usize,
        most_bits: u32,
    ) -> Result<Pages<AtomicU32>, Limit> {
        let count = self.slots_needed();
        if count.ilog2() > most_bits.min(u32::BITS) {
            return Err(Limit::States);
        }
        self.keys.reserve(Self::room_in(count) * stride.max(self.stride))?;
        Pages::zeroed(count)
    }

    /// Replaces the slots by these empty ones, and enters every key in them.
    pub(super) fn reindex(&mut self, slots: Pages<AtomicU32>, threads: usize) {
        self.slots = slots;
        let sharing = if threads > 1 { Sharing::Shared } else { Sharing::Alone };
        threads::share(threads, &mut self.parts(), |part| {
            with_stride(
                self.stride,
                #[inline(always)]
                |stride| self.index(stride, part.clone(), sharing),
            )
        });
    }

    #[inline(always)]
    fn index(&self, stride: usize, part: Block, sharing: Sharing) {
        let view = self.view();
        let keys =
            view.keys[part.start as usize * stride..part.end as usize * stride].chunks(stride);
        let mut hashes = [0; KEYS_AT_ONCE + AHEAD];
        for (to, key) in hashes.iter_mut().zip(keys) {
            *to = hash(key.iter().map(|cell| cell.load(Relaxed)), 0);
        }
        hashes[..AHEAD].iter().for_each(|&hash| view.prefetch(hash));
        for (number, (&hash, &later)) in part.zip(hashes.iter().zip(&hashes[AHEAD..])) {
            view.prefetch(later);
            let mut turn = 0;
            loop {
                let group = view.group(hash, turn);
                match group.get(matches(group, u32::MAX, 0).trailing_zeros() as usize) {
                    Some(slot) if view.claim(slot, hash, number, sharing) => break,
                    Some(_) => {}
                    None => turn += 1,
                }
            }
        }
    }

    fn slots_needed(&self) -> usize {
        match self.slots.len() {
            count if !self.is_full() => count,
            count if count < 1 << SMALL_BITS => count * 4,
            count => count * 2,
        }
    }

    /// How many keys a table with this many slots can hold.
    #[inline]
    fn room_in(slots: usize) -> usize {
        slots / GROUP * FULL_SLOTS_A_GROUP
    }

    #[inline(always)]
    fn view(&self) -> View<'_> {
        let number_mask = (self.slots.len() - 1) as u32;
        View { groups: self.slots.as_chunks().0, keys: &self.keys, number_mask }
    }
}

impl<'t> View<'t> {
    /// The number of `key`, or the empty slot where it would go.
    #[inline(always)]
    fn search(self, key: &[u64], hash: u64) -> Result<u32, &'t AtomicU32> {
        let mut turn = 0;
        loop {
            let group = self.group(hash, turn);
            let mut candidates = matches(group, !self.number_mask, self.tag(hash));
            while candidates != 0 {
                let slot = &group[candidates.trailing_zeros() as usize % GROUP];
                let number = (slot.load(Acquire) & self.number_mask).checked_sub(1).ok_or(slot)?;
                if self.has(number, key) {
                    return Ok(number);
                }
                candidates &= candidates - 1;
            }
            turn += 1;
        }
    }

    /// The first slot of the first group for `hash` that is empty or has its tag, or else the group's
    /// last. Starts loading the key there. Nothing branches on the outcome, which cannot be predicted.
    #[inline(always)]
    fn likely_slot(self, hash: u64, stride: usize) -> u32 {
        let group = self.group(hash, 0);
        let candidates = matches(group, !self.number_mask, self.tag(hash)) | 1 << (GROUP - 1);
        let first = candidates.trailing_zeros() % GROUP as u32;
        let after = (group[first as usize].load(Relaxed) & self.number_mask) as usize;
        prefetch(self.keys.as_ptr().wrapping_add(after * stride).wrapping_sub(stride));
        first
    }

    /// As `search`, where the `likely` slot mostly settles it. The slots before that one have other
    /// tags, and always will.
    #[inline(always)]
    fn search_from(self, likely: u32, key: &[u64], hash: u64) -> Result<u32, &'t AtomicU32> {
        let slot = &self.group(hash, 0)[likely as usize % GROUP];
        let number = (slot.load(Acquire) & self.number_mask).checked_sub(1).ok_or(slot)?;
        if self.has(number, key) { Ok(number) } else { self.search(key, hash) }
    }

    #[inline(always)]
    fn has(self, number: u32, key: &[u64]) -> bool {
        self.cells(number, key.len())
            .iter()
            .zip(key)
            .all(|(cell, word)| cell.load(Relaxed) == *word)
    }

    /// Fills a slot that was empty. False if another thread has filled it since.
    #[inline(always)]
    fn claim(self, slot: &AtomicU32, hash: u64, number: u32, sharing: Sharing) -> bool {
        let entry = self.tag(hash) | (number + 1);
        if sharing == Sharing::Shared {
            return slot.compare_exchange(0, entry, Release, Relaxed).is_ok();
        }
        slot.store(entry, Release);
        true
    }

    #[inline(always)]
    fn write(self, number: u32, key: &[u64]) {
        let cells = self.cells(number, key.len());
        cells.iter().zip(key).for_each(|(cell, word)| cell.store(*word, Relaxed));
    }

    #[inline(always)]
    fn cells(self, number: u32, stride: usize) -> &'t [AtomicU64] {
        &self.keys[number as usize * stride..(number as usize + 1) * stride]
    }

    #[inline(always)]
    fn prefetch(self, hash: u64) {
        prefetch(self.group(hash, 0));
    }

    /// The groups of the search for `hash`, in turn. The first two share a cache line.
    #[inline(always)]
    fn group(self, hash: u64, turn: usize) -> &'t [AtomicU32; GROUP] {
        &self.groups[((hash >> 32) as usize ^ turn) & (self.groups.len() - 1)]
    }

    #[inline(always)]
    fn tag(self, hash: u64) -> u32 {
        hash as u32 & !self.number_mask
    }
}
