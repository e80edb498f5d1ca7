//! Steps in a form that survives leaving other steps out.

use crate::product::model::successors::{ProcessId, Successors};

/// How many consecutive steps are left out at a time. Wide windows go first, since they gain most.
pub(super) const WINDOWS: [usize; 6] = [64, 16, 4, 3, 2, 1];

/// A step, as its mover and its position among that mover's steps. Unlike a choice, this mostly
/// stays the same when other processes are in other states.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    pub mover: ProcessId,
    nth: usize,
}

impl Turn {
    pub(super) fn of(successors: &Successors, step: usize) -> Self {
        let mover = successors.steps[step].mover;
        let nth = successors.steps[..step].iter().filter(|other| other.mover == mover).count();
        Self { mover, nth }
    }

    /// Its position among `successors`, if it is possible there.
    pub(super) fn among(self, successors: &Successors) -> Option<usize> {
        let own = successors.steps.iter().enumerate().filter(|(_, step)| step.mover == self.mover);
        own.map(|(at, _)| at).nth(self.nth)
    }

    /// `turns` without those that `is_dropped` picks. The first, an initial state, always stays.
    pub(super) fn kept(turns: &[Self], is_dropped: impl Fn(usize, Self) -> bool) -> Vec<Self> {
        let kept = turns.iter().enumerate().filter(|&(at, turn)| at == 0 || !is_dropped(at, *turn));
        kept.map(|(_, turn)| *turn).collect()
    }

    /// How far a window of this width moves on, if it cannot be left out.
    pub(super) fn shift(width: usize) -> usize {
        const OFFSETS_A_WINDOW: usize = 4;
        width.div_ceil(OFFSETS_A_WINDOW)
    }
}
