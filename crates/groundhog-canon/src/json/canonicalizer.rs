//! The one pass that checks a value and writes its canonical form.
//!
//! Most input is canonical already, so tokens are not copied one by one. The pass remembers where
//! the unchanged run began, and copies it only on meeting something that it has to change.

use std::cell::RefCell;

use super::copy::push_range;
use super::error::{ErrorKind, OffsetError, Parsed};
use super::member::{Member, rank};
use super::number::Literal;
use super::order::Order;
use super::policy::NumberPolicy;
use super::scan::{byte_at, whitespace_end};
use super::string::{canonical_escape, is_canonical_escape, read_escape};
use super::structural_index::StructuralIndex;

/// How many arrays and objects may be nested in one value.
pub const MAX_DEPTH: usize = 128;

/// Replaces `out` with the value that starts at `at`, and returns the offset after that value.
pub(super) fn canonicalize(
    text: &str,
    structural_index: &StructuralIndex,
    number_policy: NumberPolicy,
    at: usize,
    out: &mut String,
) -> Parsed<usize> {
    thread_local! {
        /// Outlives the parser, so that small requests share its buffers and its cache.
        static ORDER: RefCell<Order> = RefCell::default();
    }
    out.clear();
    ORDER.with_borrow_mut(|order| {
        order.reset();
        let mut pass =
            Canonicalizer { text, structural_index, number_policy, copied: at, buffer: out, order };
        let end = pass.value(at, 0).inspect(|&end| {
            pass.cut(end, end);
            pass.order.finish(pass.buffer);
        });
        order.shrink();
        end
    })
}

struct Canonicalizer<'a> {
    text: &'a str,
    structural_index: &'a StructuralIndex,
    number_policy: NumberPolicy,
    /// The text before this offset is in the buffer, or was dropped.
    copied: usize,
    buffer: &'a mut String,
    order: &'a mut Order,
}

impl Canonicalizer<'_> {
    /// Copies the unchanged run up to `from`, and drops the text between `from` and `to`.
    #[inline(always)]
    fn cut(&mut self, from: usize, to: usize) {
        push_range(self.buffer, self.text, self.copied..from);
        self.copied = to;
    }

    /// Where the byte at `at` will lie in the buffer. Sorting rejects a buffer too long for this.
    #[inline(always)]
    fn buffer_offset(&self, at: usize) -> u32 {
        (self.buffer.len() + (at - self.copied)) as u32
    }

    /// Drops any whitespace at `at`, and returns the offset and first byte of the next token.
    #[inline(always)]
    fn token(&mut self, at: usize) -> (usize, u8) {
        match byte_at(self.text.as_bytes(), at) {
            byte if byte > b' ' => (at, byte),
            _ => self.token_after_whitespace(at),
        }
    }

    #[inline(never)]
    fn token_after_whitespace(&mut self, at: usize) -> (usize, u8) {
        let end = whitespace_end(self.text.as_bytes(), at);
        self.cut(at, end);
        (end, byte_at(self.text.as_bytes(), end))
    }

    #[inline(always)]
    fn value(&mut self, at: usize, depth: usize) -> Parsed<usize> {
        let (at, first) = self.token(at);
        match first {
            b'"' => self.string(at).map(|(end, _)| end),
            b'-' | b'0'..=b'9' => self.number(at),
            b'{' | b'[' if depth == MAX_DEPTH => {
                let message = format_args!("more than {MAX_DEPTH} arrays and objects are nested");
                Err(OffsetError::new(ErrorKind::TooDeep, at, message))
            }
            b'{' => self.object(at, depth + 1),
            b'[' => self.array(at, depth + 1),
            _ => match self.text.as_bytes()[at..] {
                [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Ok(at + 4),
                [b'f', b'a', b'l', b's', b'e', ..] => Ok(at + 5),
                _ => Err(OffsetError::expected("a value", self.text, at)),
            },
        }
    }

    /// Returns the offset after the string, and whether it has escapes.
    #[inline(always)]
    fn string(&mut self, at: usize) -> Parsed<(usize, bool)> {
        let end = self.structural_index.next(at + 1);
        if byte_at(self.text.as_bytes(), end) == b'"' {
            return Ok((end + 1, false));
        }
        Ok((self.string_from_escape(end)?, true))
    }

    #[inline(never)]
    fn string_from_escape(&mut self, mut at: usize) -> Parsed<usize> {
        let bytes = self.text.as_bytes();
        loop {
            let after = match (byte_at(bytes, at), byte_at(bytes, at + 1)) {
                (b'"', _) => return Ok(at + 1),
                (b'\\', letter) if is_canonical_escape(letter) => at + 2,
                _ => {
                    let (character, after) = read_escape(self.text, at)?;
                    self.cut(at, after);
                    match canonical_escape(character) {
                        Some(escape) => self.buffer.push_str(escape),
                        None => self.buffer.push(character),
                    }
                    after
                }
            };
            at = self.structural_index.next(after);
        }
    }

    #[inline(always)]
    fn number(&mut self, at: usize) -> Parsed<usize> {
        let literal = Literal::read(self.text, at)?;
        match literal.canonical_end(self.text.as_bytes()) {
            Some(end) if end == literal.end => {}
            Some(end) => self.cut(end, literal.end),
            None => {
                self.cut(at, literal.end);
                literal.print(self.text, self.number_policy, self.buffer)?;
            }
        }
        Ok(literal.end)
    }

    fn array(&mut self, array_at: usize, depth: usize) -> Parsed<usize> {
        let (mut at, first) = self.token(array_at + 1);
        if first == b']' {
            return Ok(at + 1);
        }
        loop {
            let end = self.value(at, depth)?;
            match self.token(end) {
                (comma, b',') => at = comma + 1,
                (bracket, b']') => return Ok(bracket + 1),
                (other, _) => return Err(OffsetError::expected("',' or ']'", self.text, other)),
            }
        }
    }

    fn object(&mut self, object_at: usize, depth: usize) -> Parsed<usize> {
        let (mut at, first_byte) = self.token(object_at + 1);
        if first_byte == b'}' {
            return Ok(at + 1);
        }
        let first = self.order.open.len();
        let brace = loop {
            let end = self.member(at, depth)?;
            match self.token(end) {
                (comma, b',') => at = comma + 1,
                (brace, b'}') => break brace,
                (other, _) => return Err(OffsetError::expected("',' or '}'", self.text, other)),
            }
        };
        if !self.order.is_plainly_sorted(first) {
            self.cut(brace, brace);
            self.order.sort(first, self.buffer, object_at)?;
        }
        self.order.open.truncate(first);
        Ok(brace + 1)
    }

    #[inline(always)]
    fn member(&mut self, at: usize, depth: usize) -> Parsed<usize> {
        let at = self.expect(at, b'"', "a member name in double quotes")?;
        let start = self.buffer_offset(at);
        let (name_end, has_escapes) = self.string(at)?;
        let rank = rank(self.text, at + 1..name_end - 1, has_escapes);
        let colon = self.expect(name_end, b':', "':'")?;
        let end = self.value(colon + 1, depth)?;
        self.order.open.push(Member { rank, start, end: self.buffer_offset(end) });
        Ok(end)
    }

    #[inline(always)]
    fn expect(&mut self, at: usize, byte: u8, expected: &str) -> Parsed<usize> {
        match self.token(at) {
            (at, found) if found == byte => Ok(at),
            (at, _) => Err(OffsetError::expected(expected, self.text, at)),
        }
    }
}
