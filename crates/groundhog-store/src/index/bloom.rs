//! The Bloom filter of a run's batch terms. Every append queries every run for a batch ID that is
//! usually absent, and the filter answers from one cache line.
//!
//! A term's line is monotonic in its hash, so the filter is written sequentially from sorted terms.

use crate::format::{CHECKSUM_BYTES, Extent, HEADER_BYTES};

pub(super) const BLOCK_BYTES: usize = 1024;
const LINE_BITS: u64 = 512;
const BLOCK_LINES: u64 = BLOCK_BYTES as u64 * 8 / LINE_BITS;
const BITS_PER_BATCH: u64 = 12;
const PROBES: u64 = 6;

#[derive(Clone, Copy)]
pub(super) struct Bloom {
    pub blocks: u64,
}

impl Bloom {
    pub(super) fn for_batches(batches: u64) -> Self {
        Self { blocks: (batches * BITS_PER_BATCH).div_ceil(BLOCK_LINES * LINE_BITS) }
    }

    /// The block of a term's hash, and the bytes and bit masks that it sets there.
    #[inline]
    pub(super) fn probes(self, hash: u64) -> (u64, impl Iterator<Item = (usize, u8)>) {
        let line = ((u128::from(hash << 8) * u128::from(self.blocks * BLOCK_LINES)) >> 64) as u64;
        let mixed = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (0..PROBES).map(move |probe| {
            let bit = line % BLOCK_LINES * LINE_BITS + (mixed >> (10 + 9 * probe)) % LINE_BITS;
            (bit as usize / 8, 1 << (bit % 8))
        });
        (line / BLOCK_LINES, bits)
    }

    /// The filter's blocks come first in the file.
    pub(super) fn extent(block: u64) -> Extent {
        let bytes = BLOCK_BYTES as u32 + CHECKSUM_BYTES;
        Extent { offset: HEADER_BYTES + block * u64::from(bytes), bytes }
    }
}
