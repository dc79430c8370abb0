//! Where a JSON value ends, found by counting the brackets outside its strings.

/// How each byte changes the depth, outside a string.
const NESTING: [i8; 256] = {
    let mut steps = [0; 256];
    (steps[b'[' as usize], steps[b'{' as usize]) = (1, 1);
    (steps[b']' as usize], steps[b'}' as usize]) = (-1, -1);
    steps
};

/// A search that can go on when more text has arrived.
#[derive(Default)]
pub(crate) struct Extent {
    at: usize,
    depth: isize,
    /// All ones inside a string, and otherwise zero.
    in_string: isize,
}

impl Extent {
    /// The length of the value with which `text` starts, if it ends there. Each call must be
    /// given the text of the last one, and more.
    pub(crate) fn find(&mut self, text: &[u8]) -> Option<usize> {
        if !matches!(text.first()?, b'{' | b'[' | b'"') {
            let ends_a_word = |byte: &u8| b" \t\r\n,:[]{}\"".contains(byte);
            let from = self.at.max(1);
            self.at = text.len();
            return text[from..].iter().position(ends_a_word).map(|length| from + length);
        }
        let Self { mut at, mut depth, mut in_string } = *self;
        loop {
            if depth > 0 {
                let has_odd_quotes;
                (at, has_odd_quotes) = skip_plain(text, at);
                in_string ^= -isize::from(has_odd_quotes);
            }
            let Some(&byte) = text.get(at) else { break };
            at += 1;
            in_string ^= -isize::from(byte == b'"');
            depth += isize::from(NESTING[usize::from(byte)]) & !in_string;
            if depth | in_string == 0 {
                return Some(at);
            }
            if byte == b'\\' {
                std::hint::cold_path();
                at += 1;
            } else if byte == b'\n' && in_string != 0 {
                // No string spans lines, so a line that was cut short cannot swallow the next.
                std::hint::cold_path();
                return Some(at);
            }
        }
        *self = Self { at, depth, in_string };
        None
    }
}

/// Moves from `at` towards the next bracket, backslash or line feed, a word at a time, and says
/// whether it passed an odd number of quotes. It may stop short.
#[inline]
fn skip_plain(text: &[u8], mut at: usize) -> (usize, bool) {
    const EACH: u64 = u64::MAX / 0xFF;
    let mut quotes = 0;
    while let Some(word) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*word);
        // A byte's top bit is its mark. Sums of its lower seven never carry into the next byte.
        let (low, ascii) = (word & (EACH * 0x7F), !word & (EACH * 0x80));
        let is = |byte: u8| !((low ^ (EACH * u64::from(byte))) + EACH * 0x7F);
        // Setting bit 5 turns `[`, `\` and `]` into `{`, `|` and `}`, which are 0x7B to 0x7D.
        let folded = low | (EACH * 0x20);
        let stops = (((folded + EACH * 0x05) & !(folded + EACH * 0x02)) | is(b'\n')) & ascii;
        if stops != 0 {
            quotes ^= is(b'"') & ascii & (stops - 1) & !stops;
            at += stops.trailing_zeros() as usize / 8;
            break;
        }
        quotes ^= is(b'"') & ascii;
        at += 8;
    }
    (at, quotes.count_ones() % 2 == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Text that arrives a byte at a time is never skipped by the word.
    #[test]
    fn a_value_ends_at_the_same_byte_however_its_text_arrives() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let byte = |_| match rng.u8(..4) {
                0 => b"\"\"\"\"{}[]\\\n"[rng.usize(..10)],
                _ => rng.u8(..),
            };
            let text = Vec::from_iter((*b"{[").into_iter().chain((0..100).map(byte)));
            let mut slowly = Extent::default();
            let expected = (1..=text.len()).find_map(|length| slowly.find(&text[..length]));
            assert_eq!(Extent::default().find(&text), expected, "{}", text.escape_ascii());
        }
    }
}
