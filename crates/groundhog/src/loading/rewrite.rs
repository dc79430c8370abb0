//! Rewrites of a record's JSON text that flags request. None turns invalid syntax into valid JSON.

use groundhog_canon::{CanonicalJson, ErrorKind};

use crate::records::Extent;

const MAX_SAFE_INTEGER: &[u8] = b"9007199254740991";
const UNICODE_ESCAPE_BYTES: usize = 6;

/// Replaces `output` with `text`, with every integer beyond ±(2^53 - 1) quoted. That includes one
/// that a double holds exactly, so that a field of 64-bit IDs has one type.
pub(super) fn quote_big_integers(text: &[u8], output: &mut Vec<u8>) {
    wrap_numbers(text, output, ["\"", "\""], |number| {
        let digits = number.strip_prefix(b"-").unwrap_or(number);
        (digits.len(), digits) > (MAX_SAFE_INTEGER.len(), MAX_SAFE_INTEGER)
            && digits.iter().all(u8::is_ascii_digit)
            && !digits.starts_with(b"0")
    });
}

/// Replaces `output` with `text`, with every number that `NumberPolicy::Exact` rejects quoted.
pub(super) fn quote_inexact_numbers(text: &[u8], output: &mut Vec<u8>) {
    wrap_numbers(text, output, ["\"", "\""], is_inexact);
}

/// Replaces `output` with `text`, with the exponent `e0` on each inexact number that has none.
/// `NumberPolicy::Round` then rounds it, where it would reject an integer.
pub(super) fn add_exponents(text: &[u8], output: &mut Vec<u8>) {
    wrap_numbers(text, output, ["", "e0"], |number| {
        !number.iter().any(|byte| matches!(byte, b'e' | b'E')) && is_inexact(number)
    });
}

fn is_inexact(number: &[u8]) -> bool {
    // The parser reports the number before any text that follows it in the same token.
    CanonicalJson::parse_exact(number).is_err_and(|error| error.kind() == ErrorKind::Number)
        && str::from_utf8(number).is_ok_and(|number| number.parse::<f64>().is_ok())
}

fn wrap_numbers(
    mut text: &[u8],
    output: &mut Vec<u8>,
    affixes: [&str; 2],
    is_selected: impl Fn(&[u8]) -> bool,
) {
    output.clear();
    while let Some(start) = text.iter().position(|byte| matches!(byte, b'"' | b'-' | b'0'..=b'9')) {
        let length = Extent::default().find(&text[start..]).unwrap_or(text.len() - start);
        let (token, rest) = text[start..].split_at(length);
        // A quoted number before a colon would become a valid member name.
        let is_number_value = token[0] != b'"' && !rest.trim_ascii_start().starts_with(b":");
        let [prefix, suffix] =
            if is_number_value && is_selected(token) { affixes } else { [""; 2] };
        for part in [&text[..start], prefix.as_bytes(), token, suffix.as_bytes()] {
            output.extend_from_slice(part);
        }
        text = rest;
    }
    output.extend_from_slice(text);
}

/// Replaces `output` with `text`, with `\ufffd` for each escape that is a lone surrogate.
pub(super) fn replace_lone_surrogates(mut text: &[u8], output: &mut Vec<u8>) {
    output.clear();
    while let Some(start) = memchr::memchr(b'\\', text) {
        output.extend_from_slice(&text[..start]);
        text = &text[start..];
        let next_unit = || parse_unicode_escape(&text[UNICODE_ESCAPE_BYTES..]);
        let (length, is_lone) = match parse_unicode_escape(text) {
            Some(0xD800..=0xDBFF) if matches!(next_unit(), Some(0xDC00..=0xDFFF)) => {
                (2 * UNICODE_ESCAPE_BYTES, false)
            }
            Some(0xD800..=0xDFFF) => (UNICODE_ESCAPE_BYTES, true),
            _ => (text.len().min(2), false),
        };
        output.extend_from_slice(if is_lone { br"\ufffd" } else { &text[..length] });
        text = &text[length..];
    }
    output.extend_from_slice(text);
}

/// The code unit of the `\uXXXX` at the start of `text`.
fn parse_unicode_escape(text: &[u8]) -> Option<u32> {
    let digits = text.strip_prefix(br"\u")?.first_chunk::<4>()?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewrites_make_a_text_parse_if_and_only_if_its_syntax_is_valid() {
        let tokens = [
            "[",
            "]",
            "[",
            "]",
            "{\"a\":",
            "{",
            "}",
            ",",
            ",",
            ":",
            " ",
            "\"",
            "\"",
            "\\",
            "-",
            "0",
            ".",
            "e",
            "x",
            "1e-400",
            "9007199254740993",
            "99999999999999.99",
            r"\ud83c",
            r"\udf89",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut replaced, mut quoted, mut valid_count) = (Vec::new(), Vec::new(), 0);
        for _ in 0..100_000 {
            let text = String::from_iter((0..rng.usize(1..6)).map(|_| rng.choice(tokens).unwrap()));
            replace_lone_surrogates(text.as_bytes(), &mut replaced);
            quote_inexact_numbers(&replaced, &mut quoted);
            // `IgnoredAny` checks the syntax, but neither surrogates nor the range of numbers.
            let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            assert_eq!(CanonicalJson::parse_exact(&quoted).is_ok(), is_valid, "{text}");
            valid_count += usize::from(is_valid);
        }
        assert!(valid_count > 1000, "only {valid_count} texts were valid");
    }
}
