//! Numbering short lists, so that each distinct one is kept once.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

/// Distinct lists, numbered in order of arrival.
pub(crate) struct ListSet<T> {
    lists: Vec<Box<[T]>>,
    index: HashTable<u32>,
    bytes: usize,
}

impl<T> Default for ListSet<T> {
    fn default() -> Self {
        Self { lists: Vec::new(), index: HashTable::new(), bytes: 0 }
    }
}

impl<T: Copy + Eq + Hash> ListSet<T> {
    /// What the allocator and the index add to each list.
    const OVERHEAD: usize = 48;

    /// The number of `list`, which is added if it is new. The set must not be full.
    pub(crate) fn intern(&mut self, list: &[T]) -> u32 {
        let hash = |list: &[T]| FixedState::default().hash_one(list);
        let lists = &mut self.lists;
        if let Some(&known) = self.index.find(hash(list), |&at| *lists[at as usize] == *list) {
            return known;
        }
        lists.push(list.into());
        self.bytes += size_of_val(list) + Self::OVERHEAD;
        let number = lists.len() as u32 - 1;
        self.index.insert_unique(hash(list), number, |&at| hash(&lists[at as usize]));
        number
    }

    pub(crate) fn get(&self, number: u32) -> &[T] {
        &self.lists[number as usize]
    }

    /// Whether its numbers are used up. A graph has fewer lists than states or steps, so only a
    /// search that stores no states has to ask.
    pub(crate) fn is_full(&self) -> bool {
        self.lists.len() >= u32::MAX as usize
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[T]> {
        self.lists.iter().map(AsRef::as_ref)
    }
}

/// One thread's numbers for the lists that it meets, and what those are in a set that threads share.
pub(super) struct ListCache<T> {
    own: ListSet<T>,
    shared: Vec<u32>,
    /// The list that was met last, which is often the next one too.
    latest: u32,
}

impl<T> Default for ListCache<T> {
    fn default() -> Self {
        Self { own: ListSet::default(), shared: Vec::new(), latest: 0 }
    }
}

impl<T: Copy + Eq + Hash> ListCache<T> {
    #[inline]
    pub(super) fn intern(&mut self, list: &[T]) -> u32 {
        if self.own.lists.get(self.latest as usize).is_none_or(|latest| **latest != *list) {
            self.latest = self.own.intern(list);
        }
        self.latest
    }

    /// Whether some list has no shared number yet.
    pub(super) fn has_news(&self) -> bool {
        self.shared.len() < self.own.lists.len()
    }

    /// Gets a shared number for each of those.
    pub(super) fn share(&mut self, number: impl FnMut(&[T]) -> u32) {
        let news = &self.own.lists[self.shared.len()..];
        self.shared.extend(news.iter().map(AsRef::as_ref).map(number));
    }

    #[inline]
    pub(super) fn shared(&self, own: u32) -> u32 {
        self.shared[own as usize]
    }
}
