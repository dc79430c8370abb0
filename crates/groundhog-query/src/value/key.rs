//! Values as bytes that compare as the values sort. No key is a prefix of another, so keys can be
//! strung together. Sorts, groups, joins and indexes all use this one encoding.

use std::ops::Range;

use super::{Arena, Kind, Value};
use crate::error::Result;

const SIGN: u64 = 1 << 63;

/// Greater than the first byte of any key or UTF-8 text, and than any that follows a key.
pub(crate) const AFTER: u8 = 0xff;

#[inline]
pub(crate) fn encode(value: Value<'_>, out: &mut Vec<u8>) {
    out.push(value.kind() as u8);
    match value {
        Value::Null => {}
        Value::Bool(truth) => out.push(truth.into()),
        Value::Number(number) => {
            // Adding zero turns -0 into 0.
            let bits = (number + 0.0).to_bits();
            let ordered = if bits & SIGN == 0 { bits | SIGN } else { !bits };
            out.extend_from_slice(&ordered.to_be_bytes());
        }
        Value::Text(mut rest) | Value::Array(mut rest) | Value::Object(mut rest) => {
            while let Some(zero) = memchr::memchr(0, rest) {
                out.extend_from_slice(&rest[..zero]);
                out.extend_from_slice(&[0, 1]);
                rest = &rest[zero + 1..];
            }
            out.extend_from_slice(rest);
            out.extend_from_slice(&[0, 0]);
        }
    }
}

#[inline]
pub(crate) fn encode_descending(value: Value<'_>, out: &mut Vec<u8>) {
    let start = out.len();
    encode(value, out);
    out[start..].iter_mut().for_each(|byte| *byte = !*byte);
}

/// The kind of the first value that [`encode`] wrote.
#[inline]
pub(crate) fn get_kind(keys: &[u8]) -> Kind {
    Kind::ALL[usize::from(keys[0])]
}

/// Takes one value off the front of what [`encode`] wrote.
#[inline]
pub(crate) fn decode<'a>(keys: &mut &'a [u8], arena: &'a Arena<'_>) -> Result<Value<'a>> {
    let (kind, rest) = (get_kind(keys), &keys[1..]);
    let (value, length) = match kind {
        Kind::Null => (Value::Null, 0),
        Kind::Bool => (Value::Bool(rest[0] == 1), 1),
        Kind::Number => {
            let ordered = u64::from_be_bytes(*rest.first_chunk().expect("a whole key"));
            let bits = if ordered & SIGN == 0 { !ordered } else { ordered ^ SIGN };
            (Value::Number(f64::from_bits(bits)), 8)
        }
        Kind::Text | Kind::Array | Kind::Object => {
            let (bytes, length) = decode_bytes(rest, arena)?;
            let value = match kind {
                Kind::Text => Value::Text(bytes),
                Kind::Array => Value::Array(bytes),
                _ => Value::Object(bytes),
            };
            (value, length)
        }
    };
    *keys = &rest[length..];
    Ok(value)
}

fn decode_bytes<'a>(key: &'a [u8], arena: &'a Arena<'_>) -> Result<(&'a [u8], usize)> {
    let next_zero = |from: usize| from + memchr::memchr(0, &key[from..]).expect("a whole key");
    let mut zero = next_zero(0);
    if key[zero + 1] == 0 {
        return Ok((&key[..zero], zero + 2));
    }
    let bytes = arena.build(|out| {
        let mut start = 0;
        while key[zero + 1] != 0 {
            out.extend_from_slice(&key[start..=zero]);
            start = zero + 2;
            zero = next_zero(start);
        }
        out.extend_from_slice(&key[start..zero]);
        Ok(())
    })?;
    Ok((bytes, zero + 2))
}

/// The keys that start with the key of `value`.
pub(crate) fn point(value: Value<'_>) -> Range<Vec<u8>> {
    let mut start = Vec::new();
    encode(value, &mut start);
    let end = [&start[..], &[AFTER]].concat();
    start..end
}

/// The keys of all the texts that start with `prefix`.
pub(crate) fn prefixed(prefix: &[u8]) -> Range<Vec<u8>> {
    let mut start = point(Value::Text(prefix)).start;
    start.truncate(start.len() - 2);
    let end = [&start[..], &[AFTER]].concat();
    start..end
}

/// The keys of all the values of one kind.
pub(crate) fn all(kind: Kind) -> Range<Vec<u8>> {
    vec![kind as u8]..vec![kind as u8 + 1]
}

/// The same keys, as ascending and disjoint ranges.
pub(crate) fn coalesce(mut ranges: Vec<Range<Vec<u8>>>) -> Vec<Range<Vec<u8>>> {
    ranges.sort_by(|a, b| a.start.cmp(&b.start));
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps && next.end > kept.end {
            std::mem::swap(&mut next.end, &mut kept.end);
        }
        overlaps
    });
    ranges
}
