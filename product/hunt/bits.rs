//! A visited set of a few bits for each state (Holzmann's bitstate hashing). It can take a new
//! state for an old one, so a search that uses it proves nothing.

use crate::base::Limit;
use crate::product::budget::{Budget, Reservation};
use crate::product::doubt::Doubt;
use crate::product::space::store::Pages;

/// The bits that are set for each state, as in Spin.
const BITS_FOR_EACH: i32 = 3;
/// The words in a cache line. The bits of one state all lie in the same one.
const LINE: usize = 16;
const WORD_BITS: usize = u32::BITS as usize;
/// How many bits of a hash pick one bit of a line.
const POSITION_BITS: i32 = (LINE * WORD_BITS).ilog2() as i32;
/// A table is crowded once this share of its bits is set. About one new state in 260,000 is then
/// taken for an old one.
const CROWDED: f64 = 1.0 / 64.0;
/// Keeps the estimate of lost states finite when the table is full.
const HIGHEST_COLLISION_RATE: f64 = 0.999;

pub(super) struct Bits<'b> {
    words: Pages<u32>,
    ones: usize,
    stored: usize,
    /// The expected number of new states that were taken for old.
    mistaken: f64,
    _reservation: Reservation<'b>,
}

impl<'b> Bits<'b> {
    pub(super) fn new(bytes: usize, budget: &'b Budget) -> Result<Self, Limit> {
        let words = (bytes / size_of::<u32>()).max(1).next_multiple_of(LINE);
        let mut reservation = budget.reservation();
        reservation.resize(words * size_of::<u32>())?;
        Ok(Self {
            words: Pages::zeroed(words)?,
            ones: 0,
            stored: 0,
            mistaken: 0.0,
            _reservation: reservation,
        })
    }

    /// Adds the state with this hash, and returns whether it seems new.
    #[inline]
    pub(super) fn insert(&mut self, hash: u64) -> bool {
        // The high bits of the hash pick the line, and the low ones the bits in it.
        let line = ((u128::from(hash) * (self.words.len() / LINE) as u128) >> 64) as usize;
        let before = self.ones;
        for turn in 0..BITS_FOR_EACH {
            let bit = (hash >> (POSITION_BITS * turn)) as usize % (LINE * WORD_BITS);
            let word = &mut self.words[line * LINE + bit / WORD_BITS];
            self.ones += usize::from(*word >> (bit % WORD_BITS) & 1 == 0);
            *word |= 1 << (bit % WORD_BITS);
        }
        let is_new = self.ones > before;
        if is_new {
            let collision = self.fill().powi(BITS_FOR_EACH).min(HIGHEST_COLLISION_RATE);
            self.stored += 1;
            self.mistaken += collision / (1.0 - collision);
        }
        is_new
    }

    /// The share of the bits that are set.
    fn fill(&self) -> f64 {
        self.ones as f64 / (self.words.len() * WORD_BITS) as f64
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.fill() > CROWDED
    }

    pub(super) fn stored(&self) -> usize {
        self.stored
    }

    /// Why a dive that went no deeper than `depth` has proved nothing.
    pub(super) fn doubt(&self, depth: usize) -> Doubt {
        // The estimated share of the states met that were not taken for others. States that are
        // reachable only through the lost ones are not counted.
        let coverage = 1.0 - self.mistaken / (self.stored as f64 + self.mistaken).max(1.0);
        Doubt::Lossy { coverage, depth: Some(depth).filter(|&depth| depth < usize::MAX) }
    }
}
