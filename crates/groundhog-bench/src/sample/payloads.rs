//! Unique payloads at the cost of a copy: `{"data":<a body from a pool>,"seq":<the event's number>}`.

use core::fmt::NumBuffer;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use serde_json::Value;
use serde_json::value::RawValue;

use super::bodies::order;

/// More than a segment, so that no compressor ever sees a seeded body twice.
const POOL_BYTES: usize = 40 << 20;
const OPENING: &[u8] = br#"{"data":"#;
const MIDDLE: &[u8] = br#","seq":"#;

/// A pool of JSON bodies, used in turn.
#[derive(Default)]
pub(crate) struct Payloads {
    pool: Vec<u8>,
    bodies: Vec<Range<usize>>,
    /// Another encoding of each body that was once proven equal to it, so that checking millions
    /// of canonicalised payloads takes a comparison each and not a parse.
    equivalent_bodies: Vec<OnceLock<Box<[u8]>>>,
}

impl Payloads {
    /// Payloads of about `bytes` each.
    pub(crate) fn seeded(bytes: usize, seed: u64) -> Self {
        Self::generated(seed, |rng| order(rng, bytes))
    }

    pub(crate) fn generated(seed: u64, body: impl Fn(&mut fastrand::Rng) -> String) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut payloads = Self::default();
        while payloads.pool.len() < POOL_BYTES {
            payloads.push(&body(&mut rng));
        }
        payloads
    }

    pub(crate) fn from_file(path: &Path) -> Result<Self> {
        (|| Self::from_ndjson(&fs::read_to_string(path)?))()
            .with_context(|| format!("cannot take payloads from {}", path.display()))
    }

    /// One body for each line that is not blank.
    pub(crate) fn from_ndjson(text: &str) -> Result<Self> {
        let mut payloads = Self::default();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            if !line.trim().is_empty() {
                let body: &RawValue = serde_json::from_str(line)
                    .with_context(|| format!("line {} is not one JSON value", index + 1))?;
                payloads.push(body.get());
            }
        }
        ensure!(!payloads.bodies.is_empty(), "it holds no JSON values");
        Ok(payloads)
    }

    fn push(&mut self, body: &str) {
        self.bodies.push(self.pool.len()..self.pool.len() + body.len());
        self.pool.extend_from_slice(body.as_bytes());
        self.equivalent_bodies.push(OnceLock::new());
    }

    /// After this many events, the bodies repeat.
    pub(crate) fn bodies(&self) -> u64 {
        self.bodies.len() as u64
    }

    /// The mean size of a payload whose number has six digits.
    pub(crate) fn mean_bytes(&self) -> usize {
        self.pool.len() / self.bodies.len() + OPENING.len() + MIDDLE.len() + "123456}".len()
    }

    /// The size of what [`Self::write`] writes.
    pub(crate) fn bytes(&self, number: u64) -> usize {
        let digits = number.checked_ilog10().unwrap_or(0) as usize + 1;
        OPENING.len() + self.body(number).len() + MIDDLE.len() + digits + 1
    }

    pub(crate) fn write(&self, number: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(OPENING);
        out.extend_from_slice(self.body(number));
        Self::write_ending(number, out);
    }

    /// What [`Self::write`] writes, parsed.
    pub(crate) fn value(&self, number: u64) -> Result<Value> {
        let mut payload = Vec::new();
        self.write(number, &mut payload);
        Ok(serde_json::from_slice(&payload)?)
    }

    /// The same as a row to insert, with `id` as its first member.
    pub(crate) fn write_row(&self, id: &[u8], number: u64, out: &mut Vec<u8>) {
        for part in [br#"{"id":""#, id, b"\",", &OPENING[1..], self.body(number)] {
            out.extend_from_slice(part);
        }
        Self::write_ending(number, out);
    }

    /// The last bytes of this event's payload, which no other's ends with.
    pub(crate) fn write_ending(number: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(MIDDLE);
        out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
        out.push(b'}');
    }

    /// Where the first payload in `bytes` starts.
    pub(crate) fn find_opening(bytes: &[u8]) -> Option<usize> {
        memmem::find(bytes, OPENING)
    }

    /// The number of the event that has this payload, in any encoding of its body.
    pub(crate) fn identify(&self, payload: &[u8]) -> Result<u64> {
        let foreign = || format!("never sent: {}", String::from_utf8_lossy(payload));
        let (body, number) = split(payload).with_context(foreign)?;
        let sent = self.body(number);
        let equivalent_bodies = &self.equivalent_bodies[number as usize % self.bodies.len()];
        if body != sent && equivalent_bodies.get().is_none_or(|known| **known != *body) {
            let equal =
                is_equal_json(&serde_json::from_slice(sent)?, &serde_json::from_slice(body)?);
            ensure!(equal, foreign());
            equivalent_bodies.get_or_init(|| body.into());
        }
        Ok(number)
    }

    fn body(&self, number: u64) -> &[u8] {
        &self.pool[self.bodies[number as usize % self.bodies.len()].clone()]
    }
}

fn split(payload: &[u8]) -> Option<(&[u8], u64)> {
    let inside = payload.strip_circumfix(OPENING, b"}")?;
    let (rest, digits) = inside.split_at(memchr::memrchr(b':', inside)? + 1);
    let body = rest.strip_suffix(MIDDLE)?;
    // A row that was inserted has its `id` here, since members are stored sorted.
    let id = body.ends_with(b"\"").then(|| memmem::rfind(body, br#","id":""#)).flatten();
    Some((&body[..id.unwrap_or(body.len())], str::from_utf8(digits).ok()?.parse().ok()?))
}

/// Equality in which `1.0` is `1`, as it is once canonical.
fn is_equal_json(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(l, r)| is_equal_json(l, r))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(name, l)| right.get(name).is_some_and(|r| is_equal_json(l, r)))
        }
        _ => left == right,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_is_known_in_any_spelling_and_a_changed_one_is_not() {
        let payloads = Payloads::from_ndjson("\u{feff}{\"b\":1.0,\"a\":[2]}\r\n\r\n7\n").unwrap();
        for number in [0, 9, 10] {
            let mut sent = Vec::new();
            payloads.write(number, &mut sent);
            assert_eq!(payloads.bytes(number), sent.len());
            assert_eq!(payloads.identify(&sent).unwrap(), number);
        }
        assert_eq!(payloads.identify(br#"{"data":{"a":[2],"b":1},"seq":4}"#).unwrap(), 4);
        assert_eq!(payloads.identify(br#"{"data":7,"id":"k","seq":3}"#).unwrap(), 3);
        assert!(payloads.identify(br#"{"data":{"a":[3],"b":1},"seq":4}"#).is_err());
        assert!(payloads.identify(br#"{"data":{"a":[2],"b":1},"seq":5}"#).is_err());
    }
}
