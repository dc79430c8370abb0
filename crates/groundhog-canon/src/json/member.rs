//! Members of an object, which RFC 8785 orders by the UTF-16 code units of their names.

use std::cmp::Ordering;
use std::ops::Range;

use super::string::read_escape;

/// One `"name":value` in the buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// The first eight sort bytes of the name, padded with zeros. Most comparisons end here.
    pub(super) rank: u64,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Member {
    pub(super) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub(super) fn compare(&self, other: &Self, buffer: &str) -> Ordering {
        self.rank.cmp(&other.rank).then_with(|| self.compare_names(other, buffer))
    }

    #[inline(never)]
    fn compare_names(&self, other: &Self, buffer: &str) -> Ordering {
        let [ours, theirs] = [self, other].map(|member| member.start as usize + 1);
        let shared = shared_length(&buffer.as_bytes()[ours..], &buffer.as_bytes()[theirs..]);
        SortBytes::new(buffer, ours + shared).cmp(SortBytes::new(buffer, theirs + shared))
    }
}

/// How many bytes two canonical names begin with in common, never ending inside an escape.
/// Canonical `\u` escapes all start `\u00`, so only their last two digits can differ.
fn shared_length(ours: &[u8], theirs: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += match (&ours[at..], &theirs[at..]) {
            ([b'\\', b'u', _, _, a, b, ..], [b'\\', b'u', _, _, c, d, ..]) if (a, b) == (c, d) => 6,
            ([b'\\', a, ..], [b'\\', b, ..]) if a == b && *a != b'u' => 2,
            ([a, ..], [b, ..]) if a == b && !matches!(a, b'"' | b'\\') => 1,
            _ => return at,
        };
    }
}

/// The rank of the well-formed name that lies at `name`, between its quotes.
#[inline(always)]
pub(super) fn rank(text: &str, name: Range<usize>, has_escapes: bool) -> u64 {
    const FIRST_BYTES: [u64; 9] =
        [0, !0 << 56, !0 << 48, !0 << 40, !0 << 32, !0 << 24, !0 << 16, !0 << 8, !0];
    if let Some(word) = text.as_bytes()[name.start..].first_chunk() {
        let rank = u64::from_be_bytes(*word) & FIRST_BYTES[name.len().min(8)];
        if !has_escapes && rank & 0x8080_8080_8080_8080 == 0 {
            return rank;
        }
    }
    rank_by_bytes(text, name.start)
}

#[inline(never)]
fn rank_by_bytes(text: &str, at: usize) -> u64 {
    let mut word = [0; 8];
    word.iter_mut().zip(SortBytes::new(text, at)).for_each(|(slot, byte)| *slot = byte);
    u64::from_be_bytes(word)
}

/// The rest of a well-formed name, as bytes that sort the way its UTF-16 does.
///
/// UTF-8 already sorts that way, except that UTF-16 puts U+E000 to U+FFFF (first bytes EE and EF)
/// after the higher planes (first bytes F0 to F4). Moving those two bytes to the top mends it.
struct SortBytes<'a> {
    text: &'a str,
    at: usize,
    unescaped: [u8; 4],
    unread: Range<usize>,
}

impl<'a> SortBytes<'a> {
    fn new(text: &'a str, at: usize) -> Self {
        Self { text, at, unescaped: [0; 4], unread: 0..0 }
    }

    #[inline(always)]
    fn next_utf8(&mut self) -> Option<u8> {
        if let Some(index) = self.unread.next() {
            return Some(self.unescaped[index]);
        }
        match self.text.as_bytes()[self.at] {
            b'"' => None,
            b'\\' => {
                let (character, after) = read_escape(self.text, self.at).ok()?;
                self.unread = 1..character.encode_utf8(&mut self.unescaped).len();
                self.at = after;
                Some(self.unescaped[0])
            }
            byte => {
                self.at += 1;
                Some(byte)
            }
        }
    }
}

impl Iterator for SortBytes<'_> {
    type Item = u8;

    #[inline(always)]
    fn next(&mut self) -> Option<u8> {
        self.next_utf8().map(|byte| if matches!(byte, 0xEE | 0xEF) { byte + 0x10 } else { byte })
    }
}
