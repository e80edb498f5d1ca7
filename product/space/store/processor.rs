//! The processor instructions that the store's hot path needs (prefetch, comparing a group of slots
//! at once, `pext` and `pdep`), and portable replacements for them.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Acquire;

/// How many slots [`matches`] compares at once.
pub(super) const GROUP: usize = 8;

/// Starts loading `item` into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(item: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch of any address has no visible effect.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(item.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

/// A bit for each slot of `group` that is zero, or has `tag` in the bits of `mask`. It does not
/// order later loads, so a slot that is of interest must be loaded again.
#[inline(always)]
pub(super) fn matches(group: &[AtomicU32; GROUP], mask: u32, tag: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64. The two loads read just the group, and read each aligned slot
    // whole, as eight relaxed loads would. They are in assembly since Rust has no such atomic load.
    unsafe {
        use std::arch::x86_64::*;
        let (low, high): (__m128i, __m128i);
        std::arch::asm!("movdqu {0}, [{2}]", "movdqu {1}, [{2} + 16]", out(xmm_reg) low,
            out(xmm_reg) high, in(reg) group, options(readonly, nostack, preserves_flags));
        let (mask, tag) = (_mm_set1_epi32(mask.cast_signed()), _mm_set1_epi32(tag.cast_signed()));
        let zero = _mm_setzero_si128();
        let test = |slots| {
            let has_tag = _mm_cmpeq_epi32(_mm_and_si128(slots, mask), tag);
            _mm_or_si128(has_tag, _mm_cmpeq_epi32(slots, zero))
        };
        let bytes = _mm_packs_epi16(_mm_packs_epi32(test(low), test(high)), zero);
        _mm_movemask_epi8(bytes).cast_unsigned()
    }
    #[cfg(not(target_arch = "x86_64"))]
    matches_one_by_one(group, mask, tag)
}

#[cfg_attr(target_arch = "x86_64", allow(dead_code))]
#[inline(always)]
fn matches_one_by_one(group: &[AtomicU32; GROUP], mask: u32, tag: u32) -> u32 {
    let test = |slot: u32| (slot == 0) | (slot & mask == tag);
    (0..GROUP).fold(0, |bits, at| bits | u32::from(test(group[at].load(Acquire))) << at)
}

/// Whether a [`BitMover`] may use `pext` and `pdep`. The field is private, and is true only if the
/// processor has them.
#[derive(Clone, Copy)]
pub(super) struct Instructions {
    has_bmi2: bool,
}

impl Instructions {
    pub(super) fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        return Self { has_bmi2: *HAS_QUICK_BMI2 };
        #[cfg(not(target_arch = "x86_64"))]
        Self { has_bmi2: false }
    }

    /// Calls `work` with a constant, so that a loop in it is compiled once for each case.
    #[inline(always)]
    pub(super) fn specialise(self, mut work: impl FnMut(Self)) {
        if self.has_bmi2 { work(Self { has_bmi2: true }) } else { work(Self { has_bmi2: false }) }
    }
}

/// The binary digits in the distance that a bit can move within a word.
const STAGES: usize = u64::BITS.ilog2() as usize;

/// Moves the bits under a mask to the low end of a word, and back.
#[derive(Clone, Copy)]
pub(super) struct BitMover {
    mask: u64,
    /// For the portable form. Each bit moves down by the number of unmasked bits below it, one
    /// binary digit of that number at a time. Stage `k` has the positions from which bits move down
    /// by `2^k`.
    stages: [u64; STAGES],
}

impl BitMover {
    pub(super) fn new(mask: u64) -> Self {
        let mut stages = [0; STAGES];
        for (rank, place) in (0..64).filter(|place| mask >> place & 1 == 1).enumerate() {
            let gaps = place - rank;
            for (digit, stage) in stages.iter_mut().enumerate() {
                *stage |= (gaps as u64 >> digit & 1) << (place - gaps % (1 << digit));
            }
        }
        Self { mask, stages }
    }

    #[inline(always)]
    pub(super) fn gather(&self, word: u64, instructions: Instructions) -> u64 {
        if instructions.has_bmi2 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the processor has the instruction, and it touches only these registers.
            // Unlike the intrinsic, this inlines into code built for any x86-64.
            unsafe {
                let gathered;
                std::arch::asm!("pext {}, {}, {}", lateout(reg) gathered, in(reg) word,
                    in(reg) self.mask, options(pure, nomem, nostack, preserves_flags));
                return gathered;
            }
        }
        self.gather_in_stages(word)
    }

    #[inline(always)]
    pub(super) fn scatter(&self, bits: u64, instructions: Instructions) -> u64 {
        if instructions.has_bmi2 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as in `gather`.
            unsafe {
                let scattered;
                std::arch::asm!("pdep {}, {}, {}", lateout(reg) scattered, in(reg) bits,
                    in(reg) self.mask, options(pure, nomem, nostack, preserves_flags));
                return scattered;
            }
        }
        self.scatter_in_stages(bits)
    }

    #[inline(always)]
    fn gather_in_stages(&self, word: u64) -> u64 {
        (0..STAGES).fold(word & self.mask, |bits, digit| {
            let moving = bits & self.stages[digit];
            bits ^ moving | moving >> (1 << digit)
        })
    }

    #[inline(always)]
    fn scatter_in_stages(&self, bits: u64) -> u64 {
        let undo = |word: u64, digit: usize| {
            word & !self.stages[digit] | word << (1 << digit) & self.stages[digit]
        };
        (0..STAGES).rev().fold(bits, undo) & self.mask
    }
}

/// AMD's families 15h to 18h (up to Zen 2) have the instructions, but spend cycles on every bit.
#[cfg(target_arch = "x86_64")]
static HAS_QUICK_BMI2: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
    let signature = std::arch::x86_64::__cpuid(1).eax;
    // The base family plus the extended family.
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    std::arch::is_x86_feature_detected!("bmi2") && !(0x15..=0x18).contains(&family)
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_agree_with_moving_one_bit_at_a_time() {
        let mut random = fastrand::Rng::with_seed(1);
        for turn in 0..3000 {
            let [word, one, other] = [(); 3].map(|()| random.u64(..));
            let mask = [one, one & other, one | other, one << (other % 64), 0, !0][turn % 6];
            let places = || (0..64).filter(|place| mask >> place & 1 == 1).zip(0..);
            let gathered: u64 = places().map(|(place, rank)| (word >> place & 1) << rank).sum();
            let scattered: u64 = places().map(|(place, rank)| (word >> rank & 1) << place).sum();
            let (mover, best) = (BitMover::new(mask), Instructions::best());
            assert_eq!([mover.gather(word, best), mover.gather_in_stages(word)], [gathered; 2]);
            assert_eq!([mover.scatter(word, best), mover.scatter_in_stages(word)], [scattered; 2]);
        }
    }

    #[test]
    fn both_forms_find_the_same_slots() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let group =
                [(); GROUP].map(|()| AtomicU32::new(random.u32(..4) << 30 | random.u32(..2)));
            let (mask, tag) = (!0xff, random.u32(..4) << 30);
            assert_eq!(matches(&group, mask, tag), matches_one_by_one(&group, mask, tag));
        }
    }
}
