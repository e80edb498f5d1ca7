//! Each state's parent and record, and whether it is deferred. Threads write these without a lock: one
//! thread finds a state and one expands it, and each takes the room for a batch of records in one
//! atomic step.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::base::Limit;
use crate::product::space::store::{Pages, StateId, prefetch};

/// The size at which the array of records starts: one page.
const FIRST_WORDS: usize = 1024;
/// A record starts with its valuation and its number of steps.
const HEAD_WORDS: usize = 2;
const WORD_BITS: usize = u32::BITS as usize;
/// Where the first record starts, since 0 stands for none.
const FIRST_RECORD: usize = 1;

/// How much a graph remembers. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Keep {
    /// The states alone.
    Count,
    /// Each state's parent, which gives a path to a failed assertion or a deadlock.
    Paths,
    /// Edges and the values of the probes, for temporal properties.
    Edges,
    /// Who moves in each edge, for fairness.
    Movers,
    /// How each edge renames the processes, for fairness under symmetry.
    Renamings,
}

impl Keep {
    /// The words that a record has for each step.
    #[inline]
    fn columns(self) -> usize {
        1 + usize::from(self >= Self::Movers) + usize::from(self == Self::Renamings)
    }
}

/// An expanded state, as a product search sees it.
#[derive(Clone, Copy)]
pub(crate) struct Record<'l> {
    /// The number of its list among the graph's valuations.
    pub valuation: u32,
    targets: &'l [AtomicU32],
    /// The participants of each step, and then its renaming, as far as they are kept.
    lists: &'l [AtomicU32],
}

pub(crate) struct Links {
    pub keep: Keep,
    /// Whether records outlive the next expansion. They are given up when memory runs short.
    pub caches_records: bool,
    /// For each state, the one from which it was first reached.
    parents: Pages<AtomicU32>,
    /// A bit for each *deferred* state: one that a search on the fly has found, and the sweeps have
    /// not come to. It joins the frontier only then, or the states far from the start would crowd out
    /// those near it.
    deferred: Pages<AtomicU32>,
    /// Where each state's record starts, or 0 if it has none.
    starts: Pages<AtomicU32>,
    /// Each record is a valuation, a count, the targets and the steps' lists, side by side so that
    /// a visit to a state costs one cache miss here.
    records: Pages<AtomicU32>,
    /// Where the next record will start.
    used: AtomicUsize,
}

impl Record<'_> {
    #[inline]
    pub(crate) fn choices(self) -> u32 {
        self.targets.len() as u32
    }

    /// [`StateId::NONE`] for a run-time error.
    #[inline]
    pub(crate) fn target(self, choice: u32) -> StateId {
        StateId(self.targets[choice as usize].load(Relaxed))
    }

    /// The number of the step's list among the graph's lists of processes. Movers must be kept.
    #[inline]
    pub(crate) fn participants(self, choice: u32) -> u32 {
        self.lists[choice as usize].load(Relaxed)
    }

    /// The number of the step's renaming, if those are kept.
    #[inline]
    pub(crate) fn renaming(self, choice: u32) -> Option<u32> {
        self.lists.get(self.targets.len() + choice as usize).map(|it| it.load(Relaxed))
    }
}

impl Links {
    pub(super) fn new(keep: Keep) -> Result<Self, Limit> {
        Ok(Self {
            keep,
            caches_records: keep >= Keep::Edges,
            parents: Pages::zeroed(0)?,
            deferred: Pages::zeroed(0)?,
            starts: Pages::zeroed(0)?,
            records: Pages::zeroed(FIRST_WORDS)?,
            used: AtomicUsize::new(FIRST_RECORD),
        })
    }

    pub(super) fn parent(&self, state: StateId) -> StateId {
        StateId(self.parents[state.index()].load(Relaxed))
    }

    #[inline]
    pub(super) fn set_parent(&self, state: StateId, parent: StateId) {
        self.parents[state.index()].store(parent.0, Relaxed);
    }

    pub(super) fn defer(&self, state: StateId) {
        self.deferred[state.index() / WORD_BITS]
            .fetch_or(1 << (state.index() % WORD_BITS), Relaxed);
    }

    /// Whether `state` was deferred. It no longer is, so this is true for just one caller.
    #[inline]
    pub(super) fn take_deferred(&self, state: StateId) -> bool {
        let bit = 1 << (state.index() % WORD_BITS);
        self.deferred.get(state.index() / WORD_BITS).is_some_and(|word| {
            word.load(Relaxed) & bit != 0 && word.fetch_and(!bit, Relaxed) & bit != 0
        })
    }

    /// `None` if the state has not been expanded, or records are not cached.
    #[inline]
    pub(crate) fn record(&self, state: StateId) -> Option<Record<'_>> {
        let start = self.starts.get(state.index())?.load(Relaxed) as usize;
        (start != 0).then(|| self.record_at(start))
    }

    #[inline]
    pub(crate) fn has_record(&self, state: StateId) -> bool {
        self.starts.get(state.index()).is_some_and(|start| start.load(Relaxed) != 0)
    }

    #[inline]
    pub(crate) fn prefetch(&self, state: StateId) {
        if let Some(start) = self.starts.get(state.index()) {
            prefetch(&self.records[start.load(Relaxed) as usize]);
        }
    }

    /// The words that the records of so many states and steps take.
    pub(super) fn words_for(&self, states: usize, steps: usize) -> usize {
        HEAD_WORDS * states + steps * self.keep.columns()
    }

    /// Makes room for this many states in all, and for `words` more words of records.
    pub(super) fn reserve(&mut self, states: usize, words: usize) -> Result<(), Limit> {
        self.parents.reserve(if self.keep >= Keep::Paths { states } else { 0 })?;
        self.deferred.reserve(if self.keep >= Keep::Edges {
            states.div_ceil(WORD_BITS)
        } else {
            0
        })?;
        self.starts.reserve(if self.caches_records { states } else { 0 })?;
        let end = *self.used.get_mut() + words;
        // Starts have 32 bits. Past that the graph drops its records, as when memory is short.
        u32::try_from(end).or(Err(Limit::Memory))?;
        self.records.reserve(end)
    }

    /// Where this many words of records may be written. `None` if there is no room. Unless records
    /// are cached it is always the same place, which only one thread may use.
    pub(super) fn allot(&self, words: usize) -> Option<usize> {
        let room = self.records.len().min(u32::MAX as usize);
        let kept = if self.caches_records { words } else { 0 };
        let advance = |used| (used + words <= room).then_some(used + kept);
        self.used.fetch_update(Relaxed, Relaxed, advance).ok()
    }

    /// Writes a record at `start`, and returns where it ends.
    #[inline]
    pub(super) fn write_record(
        &self,
        start: usize,
        state: StateId,
        valuation: u32,
        [targets, participants, renamings]: [&[u32]; 3],
    ) -> usize {
        let mut end = start;
        for part in [&[valuation, targets.len() as u32], targets, participants, renamings] {
            let cells = &self.records[end..end + part.len()];
            cells.iter().zip(part).for_each(|(cell, word)| cell.store(*word, Relaxed));
            end += part.len();
        }
        if self.caches_records {
            self.starts[state.index()].store(start as u32, Relaxed);
        }
        end
    }

    pub(super) fn drop_records(&mut self) -> Result<(), Limit> {
        (self.starts, self.records) = (Pages::zeroed(0)?, Pages::zeroed(FIRST_WORDS)?);
        (self.caches_records, self.used) = (false, AtomicUsize::new(FIRST_RECORD));
        Ok(())
    }

    pub(super) fn bytes(&self, states: usize) -> usize {
        let per_state = usize::from(self.keep >= Keep::Paths) + usize::from(self.caches_records);
        (per_state * states + self.used.load(Relaxed)) * size_of::<u32>()
    }

    #[inline]
    pub(super) fn record_at(&self, start: usize) -> Record<'_> {
        let [valuation, count] = [start, start + 1].map(|at| self.records[at].load(Relaxed));
        let (targets, rest) = self.records[start + HEAD_WORDS..].split_at(count as usize);
        Record { valuation, targets, lists: &rest[..count as usize * (self.keep.columns() - 1)] }
    }
}
