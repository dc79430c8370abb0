//! Copying short runs of text.

use std::ops::Range;

/// With this after a text, even its last runs are copied by the block.
pub(super) const PADDING: &str = "                                                                ";
pub(super) const BLOCK_BYTES: usize = PADDING.len();

/// Appends `text[range]`. A general copy branches on the length, which for the short runs of JSON
/// cannot be predicted, so these are copied as one whole block and the excess is dropped.
#[inline(always)]
pub(super) fn push_range(out: &mut String, text: &str, range: Range<usize>) {
    let length = range.end - range.start;
    if length <= BLOCK_BYTES
        && let Some(block) = text.get(range.start..range.start + BLOCK_BYTES)
    {
        let end = out.len() + length;
        out.push_str(block);
        out.truncate(end);
    } else {
        out.push_str(&text[range]);
    }
}
