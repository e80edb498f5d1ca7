//! Packing a state into a *key*, which leaves out the bits that no state has set so far.
//!
//! The layout is learnt from the states themselves. Bits that appear later are placed after all
//! others, so a key that was packed earlier stays valid.
//!
//! A whole batch is packed one segment at a time, so that the inner loop has fixed masks and no
//! branch.

use super::processor::{BitMover, Instructions};

/// The most words in a segment. Each length has a loop of its own.
const LONGEST_SEGMENT: usize = 6;

/// The instance of a function for the length of a segment.
macro_rules! for_length {
    ($segment:expr, Self::$function:ident) => {
        match $segment.fields.len() {
            1 => Self::$function::<1>,
            2 => Self::$function::<2>,
            3 => Self::$function::<3>,
            4 => Self::$function::<4>,
            5 => Self::$function::<5>,
            _ => Self::$function::<LONGEST_SEGMENT>,
        }
    };
}

/// Some bits of consecutive words of a state, which all have their place in one word of its key.
#[derive(Clone)]
struct Segment {
    /// The index of the first word in the state.
    source: usize,
    /// The index of the word in the key.
    target: usize,
    /// For each word, its bits and their position in the key's word.
    fields: Vec<(BitMover, u32)>,
}

#[derive(Clone)]
pub(super) struct Packing {
    /// For each word of a state, the bits that have a place.
    known: Vec<u64>,
    /// In the order of their places. Every word is in one, even if it has no bits.
    segments: Vec<Segment>,
    bits: usize,
    instructions: Instructions,
}

impl Packing {
    pub(super) fn of(known: &[u64]) -> Self {
        let instructions = Instructions::best();
        let mut packing = Self { known: Vec::new(), segments: Vec::new(), bits: 0, instructions };
        packing.admit(known);
        packing
    }

    /// The words in an unpacked state.
    #[inline]
    pub(super) fn width(&self) -> usize {
        self.known.len()
    }

    /// The words in a key.
    pub(super) fn stride(&self) -> usize {
        self.bits.div_ceil(64).max(1)
    }

    /// The same bits in fewer segments, if that saves more than a fifth of them and so repays
    /// rewriting every key.
    pub(super) fn tidied(&self) -> Option<Self> {
        Some(Self::of(&self.known)).filter(|tidy| tidy.segments.len() * 5 < self.segments.len() * 4)
    }

    /// Gives a place to every bit that is set in `state`.
    pub(super) fn admit(&mut self, state: &[u64]) {
        let width = self.known.len();
        self.known.resize(width.max(state.len()), 0);
        for (source, word) in state.iter().enumerate() {
            let mut unplaced = word & !self.known[source];
            self.known[source] |= word;
            if unplaced == 0 && source >= width {
                self.place(source, self.stride() - 1, 0);
            }
            while unplaced != 0 {
                let room = u64::MAX >> (self.bits % 64);
                let mask = BitMover::new(unplaced).scatter(room, self.instructions);
                self.place(source, self.bits / 64, mask);
                unplaced &= !mask;
            }
        }
    }

    fn place(&mut self, source: usize, target: usize, mask: u64) {
        let field = (BitMover::new(mask), (self.bits % 64) as u32);
        self.bits += mask.count_ones() as usize;
        match self.segments.last_mut() {
            Some(last)
                if (last.source + last.fields.len(), last.target) == (source, target)
                    && last.fields.len() < LONGEST_SEGMENT =>
            {
                last.fields.push(field)
            }
            _ => self.segments.push(Segment { source, target, fields: vec![field] }),
        }
    }

    /// Replaces `keys` by those, of `stride` words each, of the states at `starts` in `words`. Each
    /// state must have [`width`](Self::width) words. False if one has bits without a place.
    pub(super) fn pack(
        &self,
        words: &[u64],
        starts: &[u32],
        stride: usize,
        keys: &mut Vec<u64>,
    ) -> bool {
        keys.clear();
        keys.resize(starts.len() * stride, 0);
        self.segments.iter().all(|segment| {
            let pack = for_length!(segment, Self::pack_segment);
            starts.is_empty() || pack(self, segment, &words[segment.source..], starts, stride, keys)
        })
    }

    /// `words` starts at the segment's first word in a state at offset 0.
    fn pack_segment<const WORDS: usize>(
        &self,
        segment: &Segment,
        words: &[u64],
        starts: &[u32],
        stride: usize,
        keys: &mut [u64],
    ) -> bool {
        let movers: [_; WORDS] = std::array::from_fn(|at| segment.fields[at].0);
        // Multiplying is quicker than shifting by a variable on x86-64.
        let factors: [u64; WORDS] = std::array::from_fn(|at| 1 << segment.fields[at].1);
        let (mut seen, mut target) = ([0; WORDS], segment.target);
        self.instructions.specialise(
            #[inline(always)]
            |instructions| {
                for &start in starts {
                    let (state, mut packed) = (&words[start as usize..start as usize + WORDS], 0);
                    for at in 0..WORDS {
                        seen[at] |= state[at];
                        let bits = movers[at].gather(state[at], instructions);
                        packed |= bits.wrapping_mul(factors[at]);
                    }
                    keys[target] |= packed;
                    target += stride;
                }
            },
        );
        seen.iter().zip(&self.known[segment.source..]).all(|(seen, known)| seen & !known == 0)
    }

    /// Replaces `states` by those of `keys`, which have `stride` words each.
    pub(super) fn unpack(&self, keys: &[u64], stride: usize, states: &mut Vec<u64>) {
        states.clear();
        states.resize(keys.len() / stride * self.width(), 0);
        for segment in self.segments.iter().filter(|_| !keys.is_empty()) {
            let unpack = for_length!(segment, Self::unpack_segment);
            unpack(self, segment, keys, stride, &mut states[segment.source..]);
        }
    }

    /// `states` starts at the segment's first word in the first state.
    fn unpack_segment<const WORDS: usize>(
        &self,
        segment: &Segment,
        keys: &[u64],
        stride: usize,
        states: &mut [u64],
    ) {
        let fields: [_; WORDS] = std::array::from_fn(|at| segment.fields[at]);
        let (mut start, width) = (0, self.width());
        self.instructions.specialise(
            #[inline(always)]
            |instructions| {
                for packed in keys[segment.target..].iter().step_by(stride) {
                    for (word, (mover, shift)) in
                        states[start..start + WORDS].iter_mut().zip(&fields)
                    {
                        *word |= mover.scatter(packed >> shift, instructions);
                    }
                    start += width;
                }
            },
        );
    }
}
