//! Prefetching into the CPU cache.

use std::hint::black_box;

/// Loads each cache line of `slices` in one loop, so that the cache misses overlap.
#[inline]
pub(crate) fn prefetch<'a>(slices: impl IntoIterator<Item = &'a [u8]>) {
    const LINE_BYTES: usize = 64;
    let mut sum = 0;
    for bytes in slices {
        sum ^= bytes
            .chunks(LINE_BYTES)
            .fold(bytes.last().copied().unwrap_or(0), |sum, line| sum ^ line[0]);
    }
    black_box(sum);
}
