//! The three processor instructions that the store's hot path needs, and their portable forms.

#![allow(unsafe_code)]

/// Starts loading `item` into the cache.
#[inline(always)]
pub(in crate::product) fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch has no effect that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

/// Moves the bits under a mask to the low end of a word, and back.
#[derive(Clone, Copy)]
pub(super) struct BitMover {
    /// Set only by `detect`, which is what makes the instructions safe to run.
    #[cfg(target_arch = "x86_64")]
    has_bmi2: bool,
}

impl BitMover {
    pub(super) fn detect() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            has_bmi2: std::arch::is_x86_feature_detected!("bmi2"),
        }
    }

    #[inline(always)]
    pub(super) fn gather(self, word: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_bmi2 {
            let gathered;
            // SAFETY: the processor has the instruction, and it touches only these registers.
            // Unlike the intrinsic, this inlines into code built for any x86-64.
            unsafe {
                std::arch::asm!("pext {}, {}, {}", lateout(reg) gathered, in(reg) word,
                    in(reg) mask, options(pure, nomem, nostack, preserves_flags));
            }
            return gathered;
        }
        gather_by_runs(word, mask)
    }

    #[inline(always)]
    pub(super) fn scatter(self, bits: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_bmi2 {
            let scattered;
            // SAFETY: as in `gather`.
            unsafe {
                std::arch::asm!("pdep {}, {}, {}", lateout(reg) scattered, in(reg) bits,
                    in(reg) mask, options(pure, nomem, nostack, preserves_flags));
            }
            return scattered;
        }
        scatter_by_runs(bits, mask)
    }
}

/// Each run of ones in `mask`, and how far it lies above its place among the gathered bits.
fn runs(mut mask: u64) -> impl Iterator<Item = (u64, u32)> {
    let mut filled = 0;
    std::iter::from_fn(move || {
        (mask != 0).then(|| {
            let run = mask & !mask.wrapping_add(1 << mask.trailing_zeros());
            let distance = mask.trailing_zeros() - filled;
            mask &= !run;
            filled += run.count_ones();
            (run, distance)
        })
    })
}

#[cfg_attr(target_arch = "x86_64", cold)]
fn gather_by_runs(word: u64, mask: u64) -> u64 {
    runs(mask).fold(0, |bits, (run, distance)| bits | (word & run) >> distance)
}

#[cfg_attr(target_arch = "x86_64", cold)]
fn scatter_by_runs(bits: u64, mask: u64) -> u64 {
    runs(mask).fold(0, |word, (run, distance)| word | (bits << distance) & run)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_forms_agree_with_the_processor() {
        let (mover, mut random) = (BitMover::detect(), fastrand::Rng::with_seed(1));
        for mask in (0..500).map(|_| random.u64(..)).chain([0, u64::MAX, 1 << 63]) {
            let word = mask.rotate_left(17).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
            assert_eq!(gather_by_runs(word, mask), mover.gather(word, mask));
            assert_eq!(scatter_by_runs(word, mask), mover.scatter(word, mask));
            assert_eq!(scatter_by_runs(gather_by_runs(word, mask), mask), word & mask);
        }
    }
}
