//! Numbers, which RFC 8785 prints as JavaScript prints their doubles.

use std::ops::Range;

use super::copy::push_range;
use super::error::{ErrorKind, OffsetError, Parsed, excerpt};
use super::policy::{NumberPolicy, has_same_value, is_longer_form};
use super::scan::{byte_at, digits_end, many_digits_end};
use super::shortest::{append_digits, is_shortest};

/// Any decimal of so few digits survives a trip through a double, so it is its own shortest form.
const EXACT_DIGITS: usize = f64::DIGITS as usize;

/// The standard library stops reading an exponent once it passes this. That is harmless unless the
/// literal has enough digits to cancel such an exponent.
const EXPONENT_READ_LIMIT: u64 = 1 << 16;

/// Where the parts of a well-formed literal end. A missing part ends where the one before it does.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    start: usize,
    sign_end: usize,
    integer_end: usize,
    fraction_end: usize,
    pub(super) end: usize,
}

impl Literal {
    #[inline(always)]
    pub(super) fn read(text: &str, start: usize) -> Parsed<Self> {
        let bytes = text.as_bytes();
        let digits = |at| match digits_end(bytes, at) {
            end if end > at => Ok(end),
            _ => Err(OffsetError::expected("a digit", text, at)),
        };
        let sign_end = start + usize::from(byte_at(bytes, start) == b'-');
        let integer_end = digits(sign_end)?;
        if byte_at(bytes, sign_end) == b'0' && integer_end > sign_end + 1 {
            return Err(OffsetError::new(ErrorKind::Syntax, start, "a number has a leading zero"));
        }
        let fraction_end = match byte_at(bytes, integer_end) {
            b'.' if byte_at(bytes, integer_end + 1).is_ascii_digit() => {
                many_digits_end(bytes, integer_end + 2)
            }
            b'.' => return Err(OffsetError::expected("a digit", text, integer_end + 1)),
            _ => integer_end,
        };
        let end = match (byte_at(bytes, fraction_end), byte_at(bytes, fraction_end + 1)) {
            (b'e' | b'E', b'+' | b'-') => digits(fraction_end + 2)?,
            (b'e' | b'E', _) => digits(fraction_end + 1)?,
            _ => fraction_end,
        };
        Ok(Self { start, sign_end, integer_end, fraction_end, end })
    }

    /// If the canonical form is plainly the literal less any trailing zeros, where that form ends.
    #[inline(always)]
    pub(super) fn canonical_end(self, bytes: &[u8]) -> Option<usize> {
        let is_short = self.end - self.sign_end <= EXACT_DIGITS;
        if self.end > self.fraction_end || !(is_short || self.has_shortest_digits(bytes, 0)) {
            return None;
        }
        let mut end = self.end;
        while end > self.integer_end && matches!(bytes[end - 1], b'0' | b'.') {
            end -= 1;
        }
        if bytes[self.sign_end] != b'0' {
            return Some(end);
        }
        // Negative zero loses its sign, and what is below a millionth takes an exponent.
        let literal = &bytes[self.start..end];
        (literal != b"-0" && !bytes[self.sign_end..end].starts_with(b"0.000000")).then_some(end)
    }

    /// Whether its double surely prints with these digits, given an exponent of minus `decimal_places`.
    #[inline(always)]
    fn has_shortest_digits(self, bytes: &[u8], decimal_places: usize) -> bool {
        let fraction = self.integer_end + 1..self.fraction_end;
        let decimal_places = decimal_places + fraction.len();
        append_digits(0, bytes, self.sign_end..self.integer_end)
            .and_then(|integer| append_digits(integer, bytes, fraction))
            .is_some_and(|digits| is_shortest(digits, decimal_places))
    }

    /// The negated exponent of a literal such as `1.5e-7` or `1.5E-07`, as small doubles are sent.
    #[inline(always)]
    fn small_exponent(self, bytes: &[u8]) -> Option<usize> {
        let decimal_places = match bytes[self.fraction_end..self.end] {
            [_, b'-', ones] => ones - b'0',
            [_, b'-', tens, ones] => (tens - b'0') * 10 + (ones - b'0'),
            _ => return None,
        };
        let has_one_digit = matches!(bytes[self.sign_end..self.integer_end], [b'1'..=b'9']);
        (has_one_digit && decimal_places > 0).then_some(decimal_places.into())
    }

    /// Appends the shortest form of the nearest double, if `policy` accepts the literal.
    #[inline(never)]
    pub(super) fn print(self, text: &str, policy: NumberPolicy, out: &mut String) -> Parsed<()> {
        if let Some(decimal_places) = self.small_exponent(text.as_bytes())
            && self.has_shortest_digits(text.as_bytes(), decimal_places)
        {
            write_small(out, text, self.start..self.fraction_end, decimal_places);
            return Ok(());
        }
        let literal = &text[self.start..self.end];
        let reject = |why: &str| {
            let message = format!("the number {} {why}; send it as a string", excerpt(literal));
            OffsetError::new(ErrorKind::Number, self.start, message)
        };
        if self.may_cancel_a_huge_exponent(text) {
            return Err(reject("has too many digits"));
        }
        let Some(double) = literal.parse().ok().filter(|double: &f64| double.is_finite()) else {
            return Err(reject("is beyond the range of a double"));
        };
        let mut buffer = ryu_js::Buffer::new();
        let printed = buffer.format_finite(double);
        // Every integer within ±(2^53 - 1) prints as itself, so this one rule covers them too.
        let changes_an_integer = match self.end == self.integer_end {
            true => double != 0.0 && printed != literal,
            false => self.ends_with_fraction_of_zeros(text) && !has_same_value(literal, printed),
        };
        if changes_an_integer {
            return Err(reject("is an integer that a double would change"));
        }
        if policy == NumberPolicy::Exact
            && printed != literal
            && !has_same_value(literal, printed)
            && !is_longer_form(literal, double, printed)
        {
            return Err(reject(&format!("would be read back as {printed}")));
        }
        out.push_str(printed);
        Ok(())
    }

    fn ends_with_fraction_of_zeros(self, text: &str) -> bool {
        text.as_bytes()[self.integer_end..self.end].iter().all(|byte| matches!(byte, b'.' | b'0'))
    }

    fn may_cancel_a_huge_exponent(self, text: &str) -> bool {
        let exponent =
            || text[self.fraction_end..self.end].trim_start_matches(['e', 'E', '+', '-']);
        (self.fraction_end - self.start) as u64 > EXPONENT_READ_LIMIT / 2
            && self.end > self.fraction_end
            && !exponent().parse().is_ok_and(|exponent: u64| exponent < EXPONENT_READ_LIMIT)
    }
}

/// Appends the number `text[mantissa]`, which has one digit before any point, over ten to the
/// `decimal_places`, which is from 1 to 99.
#[inline(always)]
fn write_small(out: &mut String, text: &str, mantissa: Range<usize>, decimal_places: usize) {
    let digit = |value: usize| char::from(b'0' + (value % 10) as u8);
    if decimal_places > 6 {
        push_range(out, text, mantissa);
        out.push_str("e-");
        out.extend((decimal_places > 9).then(|| digit(decimal_places / 10)));
        return out.push(digit(decimal_places));
    }
    let first = mantissa.start + usize::from(text.as_bytes()[mantissa.start] == b'-');
    push_range(out, text, mantissa.start..first);
    out.push_str("0.00000");
    out.truncate(out.len() - (6 - decimal_places));
    push_range(out, text, first..first + 1);
    push_range(out, text, mantissa.end.min(first + 2)..mantissa.end);
}
