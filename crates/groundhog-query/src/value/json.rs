//! Walks canonical JSON in place. It has no white space, one encoding for each string, and was
//! checked when it was stored, so finding a member is only a matter of skipping the others.

use std::borrow::Cow;

use groundhog_canon::write_string;

/// A member's name as canonical JSON escapes it, without the quotes.
pub(crate) fn escape_name(name: &str) -> Box<[u8]> {
    let mut out = Vec::with_capacity(name.len() + 2);
    write_string(&mut out, name);
    out[1..out.len() - 1].into()
}

/// The inverse of [`escape_name`].
pub(crate) fn name(escaped_name: &[u8]) -> Cow<'_, str> {
    if !escaped_name.contains(&b'\\') {
        return super::text(escaped_name);
    }
    let mut out = Vec::new();
    unescape(escaped_name, &mut out);
    super::text(&out).into_owned().into()
}

pub(crate) fn unescape(mut rest: &[u8], out: &mut Vec<u8>) {
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..backslash]);
        let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
        let (byte, after) = match &rest[backslash + 1..] {
            // Canonical JSON keeps `\u` for control characters.
            [b'u', _, _, high, low, after @ ..] => (digit(high) << 4 | digit(low), after),
            [b'b', after @ ..] => (0x08, after),
            [b'f', after @ ..] => (0x0c, after),
            [b'n', after @ ..] => (b'\n', after),
            [b'r', after @ ..] => (b'\r', after),
            [b't', after @ ..] => (b'\t', after),
            [byte, after @ ..] => (*byte, after),
            [] => return,
        };
        out.push(byte);
        rest = after;
    }
    out.extend_from_slice(rest);
}

#[inline]
pub(crate) fn number(raw: &[u8]) -> Option<f64> {
    if raw.len() <= 15 && raw.iter().all(u8::is_ascii_digit) {
        return Some(raw.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')) as f64);
    }
    str::from_utf8(raw).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The offset of the quote that ends the string whose content starts at `at`, or the length.
#[inline]
fn closing_quote(json: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Only the lowest bit that this sets can be trusted, and only that one is used.
    let matches = |word: u64, byte: u8| {
        let differences = word ^ (ONES * u64::from(byte));
        differences.wrapping_sub(ONES) & !differences & (ONES << 7)
    };
    // Most strings end within a word or two, sooner than a call of `memchr` pays off.
    while let Some(word) = json.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*word);
        let found = matches(word, b'"') | matches(word, b'\\');
        if found == 0 {
            at += 8;
            continue;
        }
        at += found.trailing_zeros() as usize / 8;
        if json[at] == b'"' {
            return at;
        }
        at += 2;
    }
    loop {
        match json.get(at) {
            None => return json.len(),
            Some(b'"') => return at,
            Some(b'\\') => at += 2,
            Some(_) => at += 1,
        }
    }
}

/// The offset of the comma or bracket after the value that starts at `at`, or the length.
#[inline]
fn value_end(json: &[u8], mut at: usize) -> usize {
    let mut depth = 0usize;
    while let Some(byte) = json.get(at) {
        match byte {
            b'"' if depth == 0 => return json.len().min(closing_quote(json, at + 1) + 1),
            b'"' => at = closing_quote(json, at + 1),
            b',' | b'}' | b']' if depth == 0 => return at,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    json.len()
}

/// The [escaped](escape_name) name and the JSON of each member of an object.
#[inline]
pub(crate) fn members(object: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut at = 1;
    std::iter::from_fn(move || {
        if object.get(at) != Some(&b'"') {
            return None;
        }
        let name_end = closing_quote(object, at + 1);
        let end = value_end(object, name_end + 2);
        let member = (object.get(at + 1..name_end)?, object.get(name_end + 2..end)?);
        at = end + 1;
        Some(member)
    })
}

#[inline]
pub(crate) fn member<'a>(object: &'a [u8], escaped_name: &[u8]) -> Option<&'a [u8]> {
    members(object).find(|(name, _)| *name == escaped_name).map(|(_, raw)| raw)
}

/// The JSON of each element of an array.
pub(crate) fn elements(array: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 1;
    std::iter::from_fn(move || {
        let end = value_end(array, at);
        let element = array.get(at..end).filter(|element| !element.is_empty())?;
        at = end + 1;
        Some(element)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_skipped_at_every_offset_in_a_word() {
        for padding in 0..20 {
            for tricky in [r#"\""#, r"\\", r#"\\\""#, "],}", "#]"] {
                let text = format!(r#""{}{tricky}""#, "x".repeat(padding));
                let object = format!(r#"{{"a":[{text},{{"z":0}}],"b":{text},"z":1}}"#);
                assert_eq!(member(object.as_bytes(), b"b"), Some(text.as_bytes()));
                assert_eq!(member(object.as_bytes(), b"z"), Some(&b"1"[..]));
            }
        }
    }

    #[test]
    fn cut_json_ends_the_walk() {
        let object = br#"{"a\"":[1,"\\",{"b":null}],"c":"\u0000"}"#;
        for end in 0..object.len() {
            assert!(members(&object[..end]).count() <= 2);
            assert!(elements(&object[..end]).count() <= 4);
        }
    }
}
