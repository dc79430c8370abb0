//! A bitmap of the delimiters that end the plain runs of strings.
//!
//! Searching from each opening quote makes every token wait for the search before it. Marking the
//! whole text first is work that the processor can overlap, and leaves one lookup for most strings.

use wide::u8x16;

/// A bit for each byte of a text, set for a quote, a backslash, a control character and the end.
#[derive(Debug)]
pub(super) struct StructuralIndex(Vec<u8>);

impl StructuralIndex {
    pub(super) fn of(bytes: &[u8]) -> Self {
        let (blocks, rest) = bytes.as_chunks();
        let mut last = [0; 16];
        last[..rest.len()].copy_from_slice(rest);
        let mut bits = Vec::with_capacity(blocks.len() + 5);
        bits.extend(blocks.iter().map(marks));
        bits.push(marks(&last));
        // A whole word can then be read at any delimiter, the end included.
        bits.extend([[u8::MAX; 2]; 4]);
        Self(bits.into_flattened())
    }

    /// The first delimiter from `at`, which is at most the length of the text.
    #[inline(always)]
    pub(super) fn next(&self, mut at: usize) -> usize {
        loop {
            let word = self.0[at / 8..at / 8 + 8].try_into().expect("the range is a word long");
            let bits = u64::from_le_bytes(word) >> (at % 8);
            if bits != 0 {
                return at + bits.trailing_zeros() as usize;
            }
            // The shift may have left as few as 57 bits.
            at += 56;
        }
    }
}

#[inline(always)]
fn marks(block: &[u8; 16]) -> [u8; 2] {
    let block = u8x16::from_array(*block);
    // Flipping bit 1 swaps the quote with the space, which puts it next to the control characters.
    let flipped = block ^ u8x16::splat(0x02);
    let control_or_quote = flipped.min(u8x16::splat(0x20)).simd_eq(flipped);
    ((control_or_quote | block.simd_eq(u8x16::splat(b'\\'))).to_bitmask() as u16).to_le_bytes()
}
