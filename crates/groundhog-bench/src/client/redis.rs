//! Redis Streams over RESP2: one entry for each event, with a field for each of its parts.

use core::fmt::NumBuffer;
use std::ops::Range;

use anyhow::{Context, Result, bail};

use super::protocol::{Protocol, Request, ScanResult, Stored, decimal, put};
use crate::sample::{KIND, SOURCE, Sample};

const LOG: &[u8] = b"log";

/// Which events share a Redis key. Redis cannot filter a stream, so each read needs its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Log,
    ByStream,
    ByKey,
}

pub(crate) struct Redis {
    layout: Layout,
    /// The fields that are the same in every entry, rendered once.
    constant_fields: Vec<u8>,
    scan: Scan,
    last_id: Vec<u8>,
}

/// How far a reply has been read.
#[derive(Default)]
struct Scan {
    at: usize,
    values_left: usize,
    /// Every string in the reply to an append is an entry's ID. In a read, those are that start a
    /// pair.
    appending: bool,
    starts_pair: bool,
    ids: u64,
    last_id: Range<usize>,
}

enum Value {
    Status,
    Array(usize),
    Text(Range<usize>),
}

impl Redis {
    pub(crate) fn new(layout: Layout) -> Self {
        let mut constant_fields = Vec::new();
        for text in ["*", "source", SOURCE, "kind", KIND] {
            put_text(&mut constant_fields, text.as_bytes());
        }
        Self { layout, constant_fields, scan: Scan::default(), last_id: Vec::new() }
    }

    fn render_entry(&self, number: u64, sample: &Sample, out: &mut Vec<u8>) {
        const STREAM: &[u8] = b"$6\r\nstream\r\n$11\r\n";
        const KEY: &[u8] = b"$10\r\nrecord_key\r\n$12\r\n";
        let event_key = sample.event_key(number);
        let (stream, key): (&[u8; 11], &[u8; 12]) = (&event_key.stream, &event_key.key);
        let constant = &self.constant_fields;
        match self.layout {
            Layout::Log => {
                put(out, &[b"*13\r\n$4\r\nXADD\r\n$3\r\n", LOG, b"\r\n", constant]);
                put(out, &[STREAM, stream, b"\r\n", KEY, key]);
            }
            Layout::ByStream => {
                put(out, &[b"*11\r\n$4\r\nXADD\r\n$11\r\n", stream, b"\r\n", constant, KEY, key]);
            }
            Layout::ByKey => {
                put(
                    out,
                    &[b"*11\r\n$4\r\nXADD\r\n$12\r\n", key, b"\r\n", constant, STREAM, stream],
                );
            }
        }
        let mut digits = NumBuffer::new();
        let length = sample.payloads.bytes(number).format_into(&mut digits).as_bytes();
        put(out, &[b"\r\n$7\r\npayload\r\n$", length, b"\r\n"]);
        sample.payloads.write(number, out);
        put(out, &[b"\r\n"]);
    }
}

impl Protocol for Redis {
    fn render(&mut self, request: &Request, sample: &Sample, out: &mut Vec<u8>) {
        let appending = matches!(request, Request::Append(_));
        self.scan = Scan { values_left: 1, appending, ..Scan::default() };
        match request {
            // One command is atomic by itself, and faster without a transaction.
            Request::Append(numbers) if numbers.end - numbers.start == 1 => {
                self.render_entry(numbers.start, sample, out);
            }
            Request::Append(numbers) => {
                put_command(out, &[b"MULTI"]);
                numbers.clone().for_each(|number| self.render_entry(number, sample, out));
                put_command(out, &[b"EXEC"]);
                self.scan.values_left = numbers.clone().count() + 2;
            }
            &Request::Page { first, events } => {
                let start = if first { b"-".to_vec() } else { [b"(", &self.last_id[..]].concat() };
                let count = events.to_string();
                put_command(out, &[b"XRANGE", LOG, &start, b"+", b"COUNT", count.as_bytes()]);
            }
            Request::Stream(event_key) => {
                put_command(out, &[b"XRANGE", &event_key.stream, b"-", b"+"])
            }
            Request::Key(event_key) => put_command(out, &[b"XRANGE", &event_key.key, b"-", b"+"]),
            Request::Row(..) | Request::Post { .. } => unreachable!("Redis is no peer for queries"),
            Request::Native(command, _) => put(out, &[command.as_bytes(), b"\r\n"]),
        }
    }

    fn scan(&mut self, received: &mut [u8]) -> Result<Option<ScanResult>> {
        let scan = &mut self.scan;
        while scan.values_left > 0 {
            let Some(value) = next_value(received, &mut scan.at)? else { return Ok(None) };
            scan.values_left -= 1;
            let starts_pair = std::mem::take(&mut scan.starts_pair);
            match value {
                Value::Array(length) => {
                    scan.values_left += length;
                    scan.starts_pair = length == 2;
                }
                Value::Text(id) if scan.appending || starts_pair => {
                    scan.ids += 1;
                    scan.last_id = id;
                }
                Value::Text(_) | Value::Status => {}
            }
        }
        received[scan.last_id.clone()].clone_into(&mut self.last_id);
        Ok(Some(ScanResult::Events(scan.ids)))
    }

    fn decode<'a>(&self, received: &'a [u8]) -> Result<Vec<Stored<'a>>> {
        let mut at = 0;
        let mut texts = Vec::new();
        while let Some(value) = next_value(received, &mut at)? {
            if let Value::Text(text) = value {
                texts.push(&received[text]);
            }
        }
        let fields = if self.layout == Layout::Log { 5 } else { 4 };
        let entries = texts.chunks(1 + 2 * fields).map(|entry| {
            let field = |name: &[u8]| {
                entry[1..]
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .find(|pair| pair[0] == name)
                    .map(|pair| pair[1])
            };
            let payload = field(b"payload").context("an entry has no payload")?;
            let (stream, key) = (field(b"stream"), field(b"record_key"));
            Ok(Stored { payload, stream, key, ..Stored::default() })
        });
        entries.collect()
    }

    fn follow(&self, last_receipt: Option<&[u8]>) -> Option<Vec<u8>> {
        let after = match last_receipt {
            Some(receipt) => receipt.split(|&byte| byte == b'\n').nth(1)?.trim_ascii(),
            None => b"0",
        };
        let mut out = Vec::new();
        put_command(&mut out, &[b"XREAD", b"BLOCK", b"0", b"STREAMS", LOG, after]);
        Some(out)
    }
}

/// Steps `at` past the next value, or past just the header of an array, if that much has come.
#[inline(always)]
fn next_value(bytes: &[u8], at: &mut usize) -> Result<Option<Value>> {
    let Some((&kind, rest)) = bytes[*at..].split_first() else { return Ok(None) };
    let (value, end) = if let b'*' | b'$' = kind {
        let (length, digits) = decimal(rest);
        let start = *at + 1 + digits + 2;
        match kind {
            b'*' => (Value::Array(length), start),
            _ => (Value::Text(start..start + length), start + length + 2),
        }
    } else {
        let Some(line) = rest.iter().position(|&byte| byte == b'\n') else { return Ok(None) };
        if kind == b'-' {
            bail!("Redis returned {}", String::from_utf8_lossy(rest[..line].trim_ascii()));
        }
        (Value::Status, *at + 1 + line + 1)
    };
    Ok((end <= bytes.len()).then(|| {
        *at = end;
        value
    }))
}

fn put_command(out: &mut Vec<u8>, words: &[&[u8]]) {
    put(out, &[b"*", words.len().format_into(&mut NumBuffer::new()).as_bytes(), b"\r\n"]);
    words.iter().for_each(|word| put_text(out, word));
}

fn put_text(out: &mut Vec<u8>, text: &[u8]) {
    put(
        out,
        &[b"$", text.len().format_into(&mut NumBuffer::new()).as_bytes(), b"\r\n", text, b"\r\n"],
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_whole_at_its_last_byte_and_no_sooner() {
        let mut reply =
            b"+OK\r\n+QUEUED\r\n+QUEUED\r\n*2\r\n$3\r\n7-0\r\n$10\r\n12345678-1\r\n".to_vec();
        let mut redis = Redis::new(Layout::Log);
        redis.scan = Scan { values_left: 4, appending: true, ..Scan::default() };
        for end in 0..reply.len() {
            assert_eq!(redis.scan(&mut reply[..end]).unwrap(), None);
        }
        assert_eq!(redis.scan(&mut reply).unwrap(), Some(ScanResult::Events(2)));
        assert_eq!(redis.last_id, b"12345678-1");
    }
}
