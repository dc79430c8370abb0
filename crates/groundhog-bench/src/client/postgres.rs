//! PostgreSQL's extended query protocol: prepared statements, with binary parameters and results.

use std::ops::Range;

use anyhow::{Context, Result, bail};

use super::protocol::{By, Protocol, Request, ScanResult, Stored, decimal, put};
use crate::sample::{KIND, SOURCE, Sample};

/// The tables that the statements below need. `text` is its fastest type for a payload.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE batches (source text, batch_id text, PRIMARY KEY (source, batch_id));
    CREATE TABLE events (
        position bigserial PRIMARY KEY, observed_at timestamptz NOT NULL DEFAULT now(),
        source text NOT NULL, batch_id text NOT NULL, kind text NOT NULL,
        stream text NOT NULL, record_key text NOT NULL, payload text NOT NULL);
    CREATE INDEX ON events (source, stream, position);
    CREATE INDEX ON events (source, stream, record_key, position);
";

const INSERT: &str = "WITH batch AS (INSERT INTO batches VALUES ($1, $2)) \
    INSERT INTO events (source, batch_id, kind, stream, record_key, payload) \
    SELECT $1, $2, $3::text, * FROM unnest($4::text[], $5::text[], $6::text[])";
const SELECT: &str =
    "SELECT position, stream, record_key, payload, source, kind, batch_id, observed_at FROM events";
const TEXT_TYPE: u32 = 25;
/// A list of formats with the one entry "binary", which then holds for every value.
const ALL_BINARY: &[u8] = &[0, 1, 0, 1];

#[derive(Default)]
pub(crate) struct Postgres {
    prepared: Vec<&'static str>,
    scanned: usize,
    events: u64,
    last_position: [u8; 8],
}

impl Postgres {
    /// Runs the statement `name`, whose text is the joined `sql`, preparing it on first use.
    fn execute(
        &mut self,
        (name, sql): (&'static str, &[&str]),
        parameters: u16,
        out: &mut Vec<u8>,
        put_parameters: impl FnOnce(&mut Vec<u8>),
    ) {
        if !self.prepared.contains(&name) {
            self.prepared.push(name);
            let sql = sql.join(" ");
            message(out, b"P", |out| {
                put(out, &[name.as_bytes(), b"\0", sql.as_bytes(), b"\0\0\0"])
            });
        }
        message(out, b"B", |out| {
            put(out, &[b"\0", name.as_bytes(), b"\0", ALL_BINARY, &parameters.to_be_bytes()]);
            put_parameters(out);
            put(out, &[ALL_BINARY]);
        });
        message(out, b"E", |out| put(out, &[b"\0", &0_u32.to_be_bytes()]));
        message(out, b"S", |_| {});
    }

    fn select(&mut self, name: &'static str, clauses: &str, values: &[&[u8]], out: &mut Vec<u8>) {
        let statement = (name, &[SELECT, clauses][..]);
        self.execute(statement, values.len() as u16, out, |out| put_values(out, values));
    }
}

impl Protocol for Postgres {
    fn greeting(&mut self) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        message(&mut out, b"", |out| put(out, &[&[0, 3, 0, 0], b"user\0postgres\0\0"]));
        Some(out)
    }

    fn render(&mut self, request: &Request, sample: &Sample, out: &mut Vec<u8>) {
        (self.scanned, self.events) = (0, 0);
        let source = SOURCE.as_bytes();
        match request {
            Request::Append(numbers) => self.execute(("append", &[INSERT]), 6, out, |out| {
                put_values(out, &[source]);
                sized(out, 0, |out| sample.write_batch_id(numbers.start, out));
                put_values(out, &[KIND.as_bytes()]);
                put_array(out, numbers, |number, out| {
                    put(out, &[&sample.event_key(number).stream])
                });
                put_array(out, numbers, |number, out| put(out, &[&sample.event_key(number).key]));
                put_array(out, numbers, |number, out| sample.payloads.write(number, out));
            }),
            &Request::Page { first, events } => {
                let after = if first { [0; 8] } else { self.last_position };
                let clauses = "WHERE position > $1 ORDER BY position LIMIT $2";
                self.select("page", clauses, &[&after, &events.to_be_bytes()], out);
            }
            Request::Stream(event_key) => {
                let clauses = "WHERE source = $1 AND stream = $2 ORDER BY position";
                self.select("stream", clauses, &[source, &event_key.stream], out);
            }
            Request::Key(event_key) => {
                let clauses =
                    "WHERE source = $1 AND stream = $2 AND record_key = $3 ORDER BY position";
                self.select("key", clauses, &[source, &event_key.stream, &event_key.key], out);
            }
            &Request::Row(by, number) => {
                let (name, condition, value): (_, _, &[u8]) = match by {
                    By::Id => ("id", "id = $1", &sample.event_key(number).key),
                    By::Seq => ("seq", "seq = $1", &number.to_be_bytes()),
                };
                let statement = (name, &["SELECT id, payload FROM orders WHERE", condition][..]);
                self.execute(statement, 1, out, |out| put_values(out, &[value]));
            }
            Request::Post { .. } => unreachable!("only Groundhog has routes"),
            Request::Native(sql, _) => message(out, b"Q", |out| put(out, &[sql.as_bytes(), b"\0"])),
        }
    }

    fn scan(&mut self, received: &mut [u8]) -> Result<Option<ScanResult>> {
        while let Some((kind, body)) = next_message(received, &mut self.scanned) {
            match kind {
                b'D' => {
                    self.events += 1;
                    if let Some(Ok(position)) = columns(body).next().map(<[u8; 8]>::try_from) {
                        self.last_position = position;
                    }
                }
                b'C' => {
                    let inserted = body.strip_prefix(b"INSERT 0 ").unwrap_or_default();
                    self.events += decimal(inserted).0 as u64;
                }
                b'E' => {
                    bail!(
                        "PostgreSQL returned {}",
                        String::from_utf8_lossy(body).replace('\0', " ")
                    )
                }
                b'Z' => return Ok(Some(ScanResult::Events(self.events))),
                _ => {}
            }
        }
        Ok(None)
    }

    fn decode<'a>(&self, received: &'a [u8]) -> Result<Vec<Stored<'a>>> {
        let mut at = 0;
        let messages = std::iter::from_fn(|| next_message(received, &mut at));
        let rows = messages.filter(|&(kind, _)| kind == b'D').map(|(_, row)| {
            let mut columns = columns(row).skip(1);
            let (stream, key) = (columns.next(), columns.next());
            let payload = columns.next().context("a row has no payload")?;
            Ok(Stored { payload, stream, key, ..Stored::default() })
        });
        rows.collect()
    }
}

fn next_message<'a>(bytes: &'a [u8], at: &mut usize) -> Option<(u8, &'a [u8])> {
    let (&kind, rest) = bytes[*at..].split_first()?;
    let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
    let body = rest.get(4..length)?;
    *at += 1 + length;
    Some((kind, body))
}

fn columns(row: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = row.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk()?;
        let column;
        (column, rest) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        Some(column)
    })
}

/// Writes a length and then `body`. The length of a message counts its own four bytes, as `extra`.
#[inline(always)]
fn sized(out: &mut Vec<u8>, extra: usize, body: impl FnOnce(&mut Vec<u8>)) {
    put(out, &[&[0; 4]]);
    let start = out.len();
    body(out);
    let length = (out.len() - start + extra) as u32;
    out[start - 4..start].copy_from_slice(&length.to_be_bytes());
}

fn message(out: &mut Vec<u8>, kind: &[u8], body: impl FnOnce(&mut Vec<u8>)) {
    put(out, &[kind]);
    sized(out, 4, body);
}

fn put_values(out: &mut Vec<u8>, values: &[&[u8]]) {
    values.iter().for_each(|value| sized(out, 0, |out| put(out, &[value])));
}

fn put_array(out: &mut Vec<u8>, numbers: &Range<u64>, element: impl Fn(u64, &mut Vec<u8>)) {
    let (dimensions, has_nulls, first_index) = (1, 0, 1);
    let length = (numbers.end - numbers.start) as u32;
    sized(out, 0, |out| {
        let header = [dimensions, has_nulls, TEXT_TYPE, length, first_index];
        out.extend(header.into_iter().flat_map(u32::to_be_bytes));
        numbers.clone().for_each(|number| sized(out, 0, |out| element(number, out)));
    });
}
