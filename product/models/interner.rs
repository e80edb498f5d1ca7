//! Numbers for states that are not made of words, shared by all threads.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use foldhash::quality::FixedState;
use hashbrown::HashTable;

use crate::ltl::text::{Error, Result};

const SHARDS: usize = 256;

/// What the index adds to each item, on average.
const OVERHEAD: usize = 20;

pub(super) struct Interner<T> {
    items: boxcar::Vec<T>,
    shards: Box<[Shard]>,
}

/// Half of each item's hash, so that growing reads no item, and its number.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<(u32, u32)>>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: boxcar::Vec::new(), shards: (0..SHARDS).map(|_| Shard::default()).collect() }
    }
}

impl<T: Eq + Hash> Interner<T> {
    /// Numbers count up from 0.
    #[inline]
    pub(super) fn intern(&self, item: T) -> Result<u32> {
        let hash = FixedState::default().hash_one(&item);
        let (shard, half) = (&self.shards[hash as usize % SHARDS].0, (hash >> 32) as u32);
        let spread = |half: u32| u64::from(half) << 32 | u64::from(half);
        let mut table = shard.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |&(own, number): &(u32, u32)| own == half && *self.get(number) == item;
        if let Some(&(_, number)) = table.find(spread(half), is_it) {
            return Ok(number);
        }
        let number = u32::try_from(self.items.push(item));
        let number = number.map_err(|_| Error::new("the model has more than 2^32 states"))?;
        table.insert_unique(spread(half), (half, number), |&(half, _)| spread(half));
        Ok(number)
    }

    #[inline]
    pub(super) fn get(&self, number: u32) -> &T {
        &self.items[number as usize]
    }

    /// Without what the items own on the heap.
    pub(super) fn bytes(&self) -> usize {
        self.items.count() * (size_of::<T>() + OVERHEAD)
    }
}

/// The number that a state of one word holds.
#[inline]
pub(super) fn number_in(state: &[u64]) -> u32 {
    state.first().map_or(0, |&word| word as u32)
}
