//! Strings: reading their escapes, and writing the few that RFC 8785 keeps.

use super::error::{ErrorKind, OffsetError, Parsed};
use super::scan::{byte_at, plain_end};

#[rustfmt::skip]
const CONTROL_ESCAPES: [&str; 32] = [
    r"\u0000", r"\u0001", r"\u0002", r"\u0003", r"\u0004", r"\u0005", r"\u0006", r"\u0007",
    r"\b",     r"\t",     r"\n",     r"\u000b", r"\f",     r"\r",     r"\u000e", r"\u000f",
    r"\u0010", r"\u0011", r"\u0012", r"\u0013", r"\u0014", r"\u0015", r"\u0016", r"\u0017",
    r"\u0018", r"\u0019", r"\u001a", r"\u001b", r"\u001c", r"\u001d", r"\u001e", r"\u001f",
];

/// How canonical text escapes `character`, unless it stands for itself.
pub(super) fn canonical_escape(character: char) -> Option<&'static str> {
    match character {
        '"' => Some(r#"\""#),
        '\\' => Some(r"\\"),
        _ => CONTROL_ESCAPES.get(character as usize).copied(),
    }
}

/// Whether canonical text keeps a backslash followed by `letter` as it is.
#[inline(always)]
pub(super) fn is_canonical_escape(letter: u8) -> bool {
    matches!(letter, b'"' | b'\\' | b'b' | b'f' | b'n' | b'r' | b't')
}

/// Appends `text` as an RFC 8785 string, with its quotes.
#[inline]
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    let bytes = text.as_bytes();
    out.push(b'"');
    if plain_end(bytes, 0) == bytes.len() {
        out.extend_from_slice(bytes);
    } else {
        write_escaped(out, bytes);
    }
    out.push(b'"');
}

#[cold]
fn write_escaped(out: &mut Vec<u8>, mut bytes: &[u8]) {
    loop {
        let (plain, rest) = bytes.split_at(plain_end(bytes, 0));
        out.extend_from_slice(plain);
        let Some(escape) = rest.first().and_then(|&byte| canonical_escape(byte.into())) else {
            return;
        };
        out.extend_from_slice(escape.as_bytes());
        bytes = &rest[1..];
    }
}

/// Reads the string whose opening quote is at `at`, and returns it with the offset after it.
pub(super) fn read_string(text: &str, at: usize) -> Parsed<(String, usize)> {
    let (mut string, mut at) = (String::new(), at + 1);
    loop {
        let end = plain_end(text.as_bytes(), at);
        string.push_str(&text[at..end]);
        if byte_at(text.as_bytes(), end) == b'"' {
            return Ok((string, end + 1));
        }
        let (character, after) = read_escape(text, end)?;
        string.push(character);
        at = after;
    }
}

/// Reads what stopped a plain run short of the closing quote, which has to be an escape.
#[inline(always)]
pub(super) fn read_escape(text: &str, at: usize) -> Parsed<(char, usize)> {
    match text.as_bytes().get(at) {
        Some(b'\\') => {}
        Some(control) => {
            let message = format_args!("unescaped control character U+{control:04X} in a string");
            return Err(OffsetError::new(ErrorKind::Syntax, at, message));
        }
        None => return Err(OffsetError::expected("a closing quote", text, at)),
    }
    let character = match byte_at(text.as_bytes(), at + 1) {
        literal @ (b'"' | b'\\' | b'/') => literal.into(),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => return read_unicode_escape(text, at),
        _ => return Err(OffsetError::expected("an escape after the backslash", text, at + 1)),
    };
    Ok((character, at + 2))
}

#[inline(always)]
fn read_unicode_escape(text: &str, at: usize) -> Parsed<(char, usize)> {
    let first = read_code_unit(text, at + 2)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Ok((character, at + 6));
    }
    if text[at + 6..].starts_with(r"\u") {
        let pair = [first, read_code_unit(text, at + 8)?];
        if let Some(Ok(character)) = char::decode_utf16(pair).next() {
            return Ok((character, at + 12));
        }
    }
    Err(OffsetError::new(ErrorKind::Encoding, at, format_args!(r"lone surrogate \u{first:04x}")))
}

#[inline(always)]
fn read_code_unit(text: &str, at: usize) -> Parsed<u16> {
    /// The value of each hexadecimal digit. Any other byte has all bits set, which no shift hides.
    static DIGITS: [i8; 256] = {
        let (mut digits, mut byte) = ([-1; 256], 0);
        while byte < 256 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                digits[byte] = digit as i8;
            }
            byte += 1;
        }
        digits
    };
    let rest = &text.as_bytes()[at..];
    let push = |unit, &byte: &u8| unit << 4 | i32::from(DIGITS[usize::from(byte)]);
    let unit = rest.first_chunk::<4>().map_or(-1, |digits| digits.iter().fold(0, push));
    u16::try_from(unit).map_err(|_| {
        let digits = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        OffsetError::expected("a hexadecimal digit", text, at + digits)
    })
}
