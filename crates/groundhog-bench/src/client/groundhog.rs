//! Groundhog's `/v1/events`, `/events` and `/api/v1`.

use core::fmt::NumBuffer;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem::{self, Finder};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::http::Response;
use super::protocol::{By, Protocol, Request, ScanResult, Stored, decimal, put};
use crate::sample::{COLLECTION, KIND, SOURCE, Sample};

const HEAD: &[u8] = b" HTTP/1.1\r\nHost: localhost\r\n";
/// Spaces may pad a header's value, so the length can be filled in once the body is written.
const BODY_HEAD: &[u8] = b"Content-Type: application/json\r\nContent-Length:           \r\n\r\n";
const UPGRADE: &[u8] = b"Connection: Upgrade\r\nUpgrade: websocket\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: Z3JvdW5kaG9nIGJlbmNoIQ==\r\n";
const DEFAULT_TENANT: &str = "default";
const EVENT_ID_BYTES: usize = 36;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    V1,
    Simple,
    /// Appends by `insert` into the default tenant, pages through `log()`, and follows a tail.
    Views,
}

pub(crate) struct Groundhog {
    api: Api,
    /// The query string that carries a token to `/api/v1`, or nothing.
    token: String,
    /// A member that every returned event has once.
    event_marker: Finder<'static>,
    expected: Expected,
    arriving: Option<Response>,
    body: Range<usize>,
    /// The `after` of the next page: an event ID under `/v1`, and otherwise a position.
    after_id: Vec<u8>,
    after_position: u64,
}

#[derive(PartialEq, Eq)]
enum Expected {
    Receipt,
    Page,
    Events,
    Rows,
}

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(borrow, alias = "rows")]
    events: Vec<Event<'a>>,
}

#[derive(Deserialize)]
struct Event<'a> {
    event_id: Option<&'a str>,
    observed_at: Option<&'a str>,
    stream: Option<&'a str>,
    record_key: Option<&'a str>,
    payload: &'a RawValue,
}

#[derive(Deserialize)]
struct Receipt<'a> {
    status: &'a str,
    events: u64,
}

impl Groundhog {
    pub(crate) fn new(api: Api, token: Option<&str>) -> Self {
        let marker = match api {
            Api::V1 | Api::Views => r#""event_hash":"#,
            Api::Simple => r#""recorded_at":"#,
        };
        Self {
            api,
            token: token.map(|token| format!("?token={token}")).unwrap_or_default(),
            event_marker: Finder::new(marker),
            expected: Expected::Events,
            arriving: None,
            body: 0..0,
            after_id: Vec::new(),
            after_position: 0,
        }
    }

    fn render_append(&self, numbers: Range<u64>, sample: &Sample, out: &mut Vec<u8>) {
        let (source, kind) = (SOURCE.as_bytes(), KIND.as_bytes());
        let v1 = self.api == Api::V1;
        put(out, &[if v1 { b"POST /v1/events" } else { b"POST /events" }, HEAD, BODY_HEAD]);
        let body = out.len();
        if v1 {
            put(out, &[br#"{"source":""#, source, br#"","batch_id":""#]);
            sample.write_batch_id(numbers.start, out);
            put(out, &[br#"","events":"#]);
        }
        out.push(b'[');
        for number in numbers {
            if v1 {
                let event_key = sample.event_key(number);
                put(
                    out,
                    &[br#"{"stream":""#, &event_key.stream, br#"","record_key":""#, &event_key.key],
                );
                put(out, &[br#"","kind":""#, kind, br#"","payload":"#]);
            } else {
                put(out, &[br#"{"source":""#, source, br#"","payload":"#]);
            }
            sample.payloads.write(number, out);
            put(out, &[b"},"]);
        }
        out.pop();
        put(out, &[if v1 { b"]}" } else { b"]" }]);
        fill_in_length(out, body);
    }

    fn render_page(&self, first: bool, events: u64, out: &mut Vec<u8>) {
        let mut digits = NumBuffer::new();
        let path: &[u8] = if self.api == Api::V1 { b"/v1/events" } else { b"/events" };
        put(out, &[b"GET ", path, b"?limit=", events.format_into(&mut digits).as_bytes()]);
        match self.api {
            _ if first => {}
            Api::V1 => put(out, &[b"&after=", &self.after_id]),
            _ => put(out, &[b"&after=", self.after_position.format_into(&mut digits).as_bytes()]),
        }
    }

    fn render_insert(&self, numbers: Range<u64>, sample: &Sample, out: &mut Vec<u8>) {
        self.render_query(DEFAULT_TENANT, out, |out| {
            put(out, &[COLLECTION, br#" |> insert $rows","params":{"rows":["#]);
            for number in numbers {
                sample.payloads.write_row(&sample.event_key(number).key, number, out);
                out.push(b',');
            }
            out.pop();
            put(out, &[b"]}"]);
        });
    }

    fn render_log_page(&self, events: u64, out: &mut Vec<u8>) {
        let (after, through) = (self.after_position, self.after_position + events);
        let query = format!(r#"log() |> filter _lsn > {after} and _lsn <= {through}""#);
        self.render_query(DEFAULT_TENANT, out, |out| put(out, &[query.as_bytes()]));
    }

    fn render_lookup(&self, by: By, number: u64, sample: &Sample, out: &mut Vec<u8>) {
        self.render_query(SOURCE, out, |out| {
            put(out, &[COLLECTION, b" |> filter "]);
            let (key, mut digits) = (&sample.event_key(number).key, NumBuffer::new());
            match by {
                By::Id => put(out, &[br#"id == $id","params":{"id":""#, key, b"\"}"]),
                By::Seq => {
                    let seq = number.format_into(&mut digits).as_bytes();
                    put(out, &[br#"seq == $seq","params":{"seq":"#, seq, b"}"]);
                }
            }
        });
    }

    /// `members` writes from the first letter of the query to the end of the body's last member.
    fn render_query(&self, tenant: &str, out: &mut Vec<u8>, members: impl FnOnce(&mut Vec<u8>)) {
        let (tenant, token) = (tenant.as_bytes(), self.token.as_bytes());
        put(out, &[b"POST /api/v1/t/", tenant, b"/query", token, HEAD, BODY_HEAD]);
        let body = out.len();
        put(out, &[br#"{"query":""#]);
        members(out);
        out.push(b'}');
        fill_in_length(out, body);
    }

    fn count(&mut self, body: &[u8]) -> Result<u64> {
        if self.api == Api::V1 && self.expected == Expected::Receipt {
            let receipt: Receipt = serde_json::from_slice(body)?;
            ensure!(receipt.status == "committed", "a new batch was called {}", receipt.status);
            return Ok(receipt.events);
        }
        if self.expected == Expected::Rows {
            let name = br#""affected":"#;
            let at = memmem::find(body, name).context("a response has no count of rows")?;
            let rows = decimal(&body[at + name.len()..]).0 as u64;
            self.after_position += rows;
            return Ok(rows);
        }
        let events = self.event_marker.find_iter(body).count() as u64;
        self.after_position += events;
        if self.api == Api::V1 && self.expected == Expected::Page {
            let name = br#""next_after":""#;
            let id = memmem::rfind(body, name).map(|at| &body[at + name.len()..]);
            let id = id.and_then(|rest| rest.get(..EVENT_ID_BYTES)).context("no next_after")?;
            id.clone_into(&mut self.after_id);
        }
        Ok(events)
    }
}

/// Completes the [`BODY_HEAD`] that ends at `body`.
fn fill_in_length(out: &mut [u8], body: usize) {
    let mut digits = NumBuffer::new();
    let length = (out.len() - body).format_into(&mut digits).as_bytes();
    let length_end = body - b"\r\n\r\n".len();
    out[length_end - length.len()..length_end].copy_from_slice(length);
}

impl Protocol for Groundhog {
    fn render(&mut self, request: &Request, sample: &Sample, out: &mut Vec<u8>) {
        let by_stream: &[&[u8]] = &[b"GET /v1/events?source=", SOURCE.as_bytes(), b"&stream="];
        self.expected = Expected::Events;
        if let Request::Page { first: true, .. } = request {
            self.after_position = 0;
        }
        match request {
            Request::Append(numbers) if self.api == Api::Views => {
                self.expected = Expected::Rows;
                return self.render_insert(numbers.clone(), sample, out);
            }
            &Request::Page { events, .. } if self.api == Api::Views => {
                self.expected = Expected::Rows;
                return self.render_log_page(events, out);
            }
            Request::Append(numbers) => {
                self.expected = Expected::Receipt;
                return self.render_append(numbers.clone(), sample, out);
            }
            &Request::Page { first, events } => {
                self.expected = Expected::Page;
                self.render_page(first, events, out);
            }
            Request::Stream(event_key) => {
                put(out, by_stream);
                put(out, &[&event_key.stream]);
            }
            Request::Key(event_key) => {
                put(out, by_stream);
                put(out, &[&event_key.stream, b"&record_key=", &event_key.key]);
            }
            &Request::Row(by, number) => {
                self.expected = Expected::Rows;
                return self.render_lookup(by, number, sample, out);
            }
            Request::Post { path, body } => {
                put(out, &[b"POST ", path.as_bytes(), HEAD, BODY_HEAD, body.as_bytes()]);
                let start = out.len() - body.len();
                return fill_in_length(out, start);
            }
            Request::Native(method_and_path, _) => put(out, &[method_and_path.as_bytes()]),
        }
        put(out, &[HEAD, b"\r\n"]);
    }

    fn scan(&mut self, received: &mut [u8]) -> Result<Option<ScanResult>> {
        if self.arriving.is_none() {
            self.arriving = Response::parse_head(received)?;
        }
        let Some(response) = &mut self.arriving else { return Ok(None) };
        if !response.is_whole(received)? {
            return Ok(None);
        }
        let status = response.status;
        self.body = response.body.clone();
        self.arriving = None;
        let body = &received[self.body.clone()];
        match status {
            200 | 201 => Ok(Some(ScanResult::Events(self.count(body)?))),
            429 => Ok(Some(ScanResult::Rejected)),
            _ => bail!("Groundhog returned {status}: {}", String::from_utf8_lossy(body)),
        }
    }

    fn decode<'a>(&self, received: &'a [u8]) -> Result<Vec<Stored<'a>>> {
        let body = str::from_utf8(self.body(received))?;
        let events = match self.api {
            Api::V1 | Api::Views => serde_json::from_str::<Page>(body)?.events,
            Api::Simple => serde_json::from_str(body)?,
        };
        let stored = events.into_iter().map(|event| Stored {
            payload: event.payload.get().as_bytes(),
            stream: event.stream.map(str::as_bytes),
            key: event.record_key.map(str::as_bytes),
            id: event.event_id,
            observed_at: event.observed_at,
        });
        Ok(stored.collect())
    }

    fn body<'a>(&self, received: &'a [u8]) -> &'a [u8] {
        &received[self.body.clone()]
    }

    fn follow(&self, last_receipt: Option<&[u8]>) -> Option<Vec<u8>> {
        Some(match last_receipt {
            None if self.api == Api::Views => {
                let line = format!("GET /api/v1/t/{DEFAULT_TENANT}/tail{}", self.token);
                [line.as_bytes(), HEAD, UPGRADE, b"\r\n"].concat()
            }
            None => [b"GET /v1/events?follow=true", HEAD, b"\r\n"].concat(),
            Some(_) => Vec::new(),
        })
    }

    fn tails_ids(&self) -> bool {
        self.api == Api::Views
    }
}
