//! The keys of a log that are open, each with a number that is used again once the key is closed.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use crate::product::model::log::KEPT_ROWS;
use crate::product::space::store::prefetch;

/// This many keys stay in the processor's cache.
const CACHED_KEYS: usize = 4096;

/// It has room for a UUID.
type Name = SmallVec<[u8; 40]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KeyNumber(u32);

impl KeyNumber {
    /// That of the one run of a log without keys.
    pub(super) const ONLY: Self = Self(0);

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub(super) struct Keys {
    hasher: RandomState,
    /// Each entry has its hash, so that growing reads no name.
    table: HashTable<(u32, KeyNumber)>,
    names: Vec<Name>,
    unused: Vec<KeyNumber>,
}

/// A key as it was looked up.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub number: KeyNumber,
    /// Otherwise the number is one that no open key has.
    pub is_open: bool,
    hash: u32,
}

#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << u32::BITS | u64::from(hash)
}

impl Keys {
    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Found {
        let hash = self.hasher.hash_one(name) as u32;
        let is_it = |it: &(u32, KeyNumber)| it.0 == hash && *self.names[it.1.index()] == *name;
        let open = self.table.find(widened(hash), is_it).map(|it| it.1);
        let fresh = || self.unused.last().copied().unwrap_or(KeyNumber(self.names.len() as u32));
        Found { number: open.unwrap_or_else(fresh), is_open: open.is_some(), hash }
    }

    /// Brings what [`find`](Self::find) will read into the cache, and calls `also` with each
    /// likely number. Each of the loops has loads
    /// that do not wait for each other.
    #[inline]
    pub(super) fn prefetch<'n>(
        &self,
        names: impl Iterator<Item = &'n [u8]>,
        also: impl Fn(KeyNumber),
    ) {
        if self.table.len() < CACHED_KEYS {
            return;
        }
        let hashes: SmallVec<[_; KEPT_ROWS]> =
            names.map(|it| self.hasher.hash_one(it) as u32).collect();
        let first = |&hash: &u32| self.table.iter_hash(widened(hash)).next();
        let entries: SmallVec<[_; KEPT_ROWS]> = hashes.iter().filter_map(first).collect();
        for &(_, number) in entries {
            prefetch(&raw const self.names[number.index()]);
            also(number);
        }
    }

    /// Opens or closes the key that has just been found.
    #[inline]
    pub(super) fn set_open(
        &mut self,
        Found { number, is_open, hash }: Found,
        name: &[u8],
        stays: bool,
    ) {
        if stays && !is_open {
            if self.unused.pop().is_none() {
                self.names.push(Name::new());
            }
            self.names[number.index()].clear();
            self.names[number.index()].extend_from_slice(name);
            self.table.insert_unique(widened(hash), (hash, number), |it| widened(it.0));
        } else if !stays
            && is_open
            && let Ok(entry) = self.table.find_entry(widened(hash), |it| it.1 == number)
        {
            self.unused.push(entry.remove().0.1);
        }
    }

    /// The open keys, by their numbers.
    pub(super) fn open(&self) -> impl Iterator<Item = (KeyNumber, &[u8])> {
        let mut numbers: Vec<_> = self.table.iter().map(|it| it.1).collect();
        numbers.sort_unstable_by_key(|it| it.0);
        numbers.into_iter().map(|it| (it, &*self.names[it.index()]))
    }

    /// The most that have been open at once.
    pub(super) fn most_open(&self) -> usize {
        self.names.len()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.names[..]) + self.table.allocation_size()
    }
}
