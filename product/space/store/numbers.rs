//! Handing out the numbers of a table's keys. Each thread takes a block at a time, so that threads
//! seldom meet. What is left of a block when they stop is used first the next time.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

/// Numbers that one thread may give to keys.
pub(super) type Block = Range<u32>;

/// It is aligned to keep it off the cache lines that every lookup reads.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Numbers {
    /// No number from here on has been handed out.
    end: AtomicUsize,
    /// Lower numbers that no key has, and no thread holds.
    spare: Mutex<Vec<Block>>,
}

impl Numbers {
    /// A bound on the numbers in use.
    #[inline]
    pub(super) fn end(&self) -> usize {
        self.end.load(Relaxed)
    }

    /// A spare block, or else up to `size` new numbers below `limit`. `None` if there are none.
    #[cold]
    pub(super) fn take(&self, size: usize, limit: usize) -> Option<Block> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).pop().or_else(|| {
            let end = |start: usize| limit.min(start + size);
            let advance = |start| (start < limit).then(|| end(start));
            let start = self.end.fetch_update(Relaxed, Relaxed, advance).ok()?;
            Some(start as u32..end(start) as u32)
        })
    }

    pub(super) fn give_back(&mut self, block: Block) {
        match self.end.get_mut() {
            _ if block.is_empty() => {}
            end if *end == block.end as usize => *end = block.start as usize,
            _ => self.spare.get_mut().unwrap_or_else(PoisonError::into_inner).push(block),
        }
    }

    /// The numbers that keys have, in ascending order. All blocks must have been given back.
    pub(super) fn used(&self) -> Vec<Block> {
        let mut gaps = self.spare.lock().unwrap_or_else(PoisonError::into_inner).clone();
        gaps.sort_by_key(|gap| gap.start);
        let starts = [0].into_iter().chain(gaps.iter().map(|gap| gap.end));
        let ends = gaps.iter().map(|gap| gap.start).chain([self.end() as u32]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }
}
