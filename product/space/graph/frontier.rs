//! The states that are still to be expanded, as ranges of their numbers.
//!
//! Breadth first, they go in *waves*: a wave is all that wait when the one before it has been
//! expanded. So after wave `n`, every state within `n` steps of the start has been, in whatever
//! order the threads have worked. On one thread a wave is just the states at one distance.

use std::collections::VecDeque;
use std::ops::Range;

use crate::product::options::Order;

type Ids = Range<u32>;

#[derive(Default)]
struct Wave {
    unclaimed: VecDeque<Ids>,
    /// Its states that are not expanded yet, claimed or not.
    open: usize,
}

#[derive(Default)]
pub(super) struct Frontier {
    /// The current wave and the next. Depth first, the next is the stack.
    waves: [Wave; 2],
    /// How many waves have begun, and the states in the last two of them.
    begun: usize,
    widths: [usize; 2],
    /// How many states have joined it, and how many more are deferred.
    joined: usize,
    pub deferred: usize,
    pub expanded: usize,
}

/// States of one wave that a thread is to expand.
#[derive(Default)]
pub(super) struct Claim {
    pub ids: Vec<Ids>,
    wave: usize,
}

/// How far a breadth-first search has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Depth {
    /// Every state within this many steps of an initial state has been expanded.
    pub steps: usize,
    /// How many states the last such step added, and how many the next adds.
    pub widths: [usize; 2],
}

impl Frontier {
    /// How many states wait or are being expanded.
    pub(super) fn len(&self) -> usize {
        self.joined - self.expanded
    }

    /// How many states have been found.
    pub(super) fn found(&self) -> usize {
        self.joined + self.deferred
    }

    pub(super) fn depth(&self) -> Option<Depth> {
        Some(Depth { steps: self.begun.checked_sub(2)?, widths: self.widths })
    }

    pub(super) fn add(&mut self, ids: Ids, order: Order) {
        let next = &mut self.waves[1];
        self.joined += ids.len();
        next.open += ids.len();
        match next.unclaimed.back_mut() {
            Some(last) if last.end == ids.start && order != Order::Dfs => last.end = ids.end,
            _ => next.unclaimed.push_back(ids),
        }
    }

    /// Fills `claim` with up to `most` states, or depth first with one. False if none waits.
    pub(super) fn claim(&mut self, order: Order, mut most: usize, claim: &mut Claim) -> bool {
        claim.ids.clear();
        if order == Order::Dfs {
            let Some(top) = self.waves[1].unclaimed.pop_back() else { return false };
            self.waves[1].unclaimed.extend((top.len() > 1).then_some(top.start + 1..top.end));
            claim.ids.push(top.start..top.start + 1);
            claim.wave = self.begun + 1;
            return true;
        }
        if self.waves[0].open == 0 && self.waves[1].open > 0 {
            self.waves.swap(0, 1);
            (self.begun, self.widths) = (self.begun + 1, [self.widths[1], self.waves[0].open]);
        }
        // While others finish this wave, a thread starts on the next.
        let ahead = usize::from(self.waves[0].unclaimed.is_empty());
        claim.wave = self.begun + ahead;
        let unclaimed = &mut self.waves[ahead].unclaimed;
        while most > 0
            && let Some(ids) = unclaimed.pop_front()
        {
            let end = ids.start + most.min(ids.len()) as u32;
            if end < ids.end {
                unclaimed.push_front(end..ids.end);
            }
            most -= (ids.start..end).len();
            claim.ids.push(ids.start..end);
        }
        !claim.ids.is_empty()
    }

    /// Ends a claim, of which the first `expanded` states have been. The others wait again.
    pub(super) fn finish(&mut self, claim: &Claim, expanded: usize, order: Order) {
        let wave = &mut self.waves[claim.wave - self.begun];
        wave.open -= expanded;
        self.expanded += expanded;
        let mut left = claim.ids.iter().map(Ids::len).sum::<usize>() - expanded;
        for ids in claim.ids.iter().rev() {
            let rest = ids.end - left.min(ids.len()) as u32..ids.end;
            left -= rest.len();
            match order {
                _ if rest.is_empty() => break,
                Order::Dfs => wave.unclaimed.push_back(rest),
                _ => wave.unclaimed.push_front(rest),
            }
        }
    }
}
