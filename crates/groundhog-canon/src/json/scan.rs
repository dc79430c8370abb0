//! Finding the ends of runs of bytes.

/// A one in each byte of a word.
const EACH: u64 = u64::MAX / 0xFF;

/// The byte at `at`. The end reads as 0, which JSON allows nowhere, so it needs no case of its own.
#[inline(always)]
pub(super) fn byte_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

#[inline(always)]
pub(super) fn whitespace_end(bytes: &[u8], mut at: usize) -> usize {
    while let b' ' | b'\t' | b'\n' | b'\r' = byte_at(bytes, at) {
        at += 1;
    }
    at
}

#[inline(always)]
pub(super) fn digits_end(bytes: &[u8], mut at: usize) -> usize {
    while byte_at(bytes, at).is_ascii_digit() {
        at += 1;
    }
    at
}

/// The same as [`digits_end`], and faster where there may be many.
#[inline(always)]
pub(super) fn many_digits_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        // A carry may mark higher bytes too, but never one below the first that is no digit.
        let values = u64::from_le_bytes(*word) ^ (EACH * b'0' as u64);
        let marks = (values.wrapping_add(EACH * (0x80 - 10)) | values) & (EACH * 0x80);
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    digits_end(bytes, at)
}

/// The offset of the next quote, backslash or control character, or else the length.
#[inline(always)]
pub(super) fn plain_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let marks = special_marks(u64::from_le_bytes(*word));
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while bytes.get(at).is_some_and(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        at += 1;
    }
    at
}

/// Sets the top bit of the lowest byte that is a quote, a backslash or a control character. A
/// borrow may mark higher bytes too, but never a lower one.
#[inline(always)]
fn special_marks(word: u64) -> u64 {
    // Flipping bit 1 swaps the quote with the space, which puts it next to the control characters.
    let control_or_quote = (word ^ (EACH * 0x02)).wrapping_sub(EACH * 0x21);
    let backslash = (word ^ (EACH * b'\\' as u64)).wrapping_sub(EACH);
    (control_or_quote | backslash) & !word & (EACH * 0x80)
}

/// The end of the container that opens at `at`, found by counting brackets outside strings. Nothing
/// else is checked: this only steps over a value that has already been rejected.
pub(super) fn container_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let (mut depth, mut in_string) = (0_usize, false);
    loop {
        match (in_string, bytes.get(at)?) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => at += 1,
            (false, b'[' | b'{') => depth += 1,
            (false, b']' | b'}') => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}
