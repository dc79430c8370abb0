//! Events as readers see them.

use groundhog_canon::{Envelope, write_string};

use crate::format::{BatchHeader, Hashes, Record};
use crate::value::ascii;
use crate::{Appended, Digest, EventId, Position, Timestamp};

/// A stored event, borrowed for the duration of a visit.
#[derive(Debug, Clone, Copy)]
pub struct Event<'a> {
    /// Its position in the log.
    pub position: Position,
    /// Its ID.
    pub event_id: EventId,
    /// The time at which the log accepted it.
    pub observed_at: Timestamp,
    /// The source that produced it.
    pub source: &'a str,
    /// The stream within that source.
    pub stream: &'a str,
    /// The record that it is about.
    pub record_key: &'a str,
    /// What happened to the record.
    pub kind: &'a str,
    /// The producer's timestamp.
    pub occurred_at: Option<&'a str>,
    /// Canonical JSON, or nothing if it was [erased](Self::is_erased).
    pub payload: &'a [u8],
    /// The hash of the payload.
    pub content_hash: Digest,
    /// The hash of `content_hash` and the other fields that replay shows.
    pub event_hash: Digest,
    /// The ID of its batch.
    pub batch_id: &'a str,
    /// Its batch.
    pub batch: &'a Appended,
}

impl<'a> Event<'a> {
    #[inline]
    pub(crate) fn new(
        position: u64,
        header: &'a BatchHeader<'a>,
        hashes: &Hashes,
        record: Record<'a>,
    ) -> Self {
        let batch = &header.appended;
        let (event_id, observed_at) =
            record.id_and_time.unwrap_or(batch.implied_id_and_time(position));
        Self {
            position: Position(position),
            event_id,
            observed_at,
            source: header.source,
            stream: record.stream,
            record_key: record.record_key,
            kind: record.kind,
            occurred_at: record.occurred_at,
            payload: record.payload,
            content_hash: Digest(hashes[0]),
            event_hash: Digest(hashes[1]),
            batch_id: header.batch_id,
            batch,
        }
    }

    /// Whether its payload was erased. Its other fields and its hashes are unchanged.
    #[inline]
    pub fn is_erased(&self) -> bool {
        self.payload.is_empty()
    }

    /// Its payload, or `null` if it was erased.
    #[inline]
    pub fn payload_or_null(&self) -> &'a [u8] {
        if self.is_erased() { b"null" } else { self.payload }
    }

    /// Appends a comma and the member `payload`, and after it `erased` if it was.
    #[inline]
    pub fn write_payload(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(br#","payload":"#);
        out.extend_from_slice(if self.is_erased() {
            br#"null,"erased":true"#
        } else {
            self.payload
        });
    }

    /// The fields that the producer submitted.
    #[inline]
    pub fn record(&self) -> Record<'a> {
        let Self { stream, record_key, kind, occurred_at, payload, .. } = *self;
        let id_and_time = (self.event_id, self.observed_at);
        let id_and_time =
            (id_and_time != self.batch.implied_id_and_time(self.position.0)).then_some(id_and_time);
        Record { stream, record_key, kind, occurred_at, payload, id_and_time }
    }

    /// Appends the JSON object that replay shows.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        out.reserve(self.payload.len() + 512);
        let id_start = out.len() + br#"{"event_id":""#.len();
        out.extend_from_slice(br#"{"event_id":"00000000-0000-0000-0000-000000000000","source":""#);
        self.event_id.print(&mut out[id_start..]);
        out.extend_from_slice(self.source.as_bytes());
        out.extend_from_slice(br#"","stream":""#);
        out.extend_from_slice(self.stream.as_bytes());
        out.extend_from_slice(br#"","record_key":"#);
        write_string(out, self.record_key);
        out.extend_from_slice(br#","kind":"#);
        write_string(out, self.kind);
        if let Some(occurred_at) = self.occurred_at {
            out.extend_from_slice(br#","occurred_at":"#);
            write_string(out, occurred_at);
        }
        out.extend_from_slice(br#","observed_at":""#);
        out.extend_from_slice(&self.observed_at.text());
        out.push(b'"');
        self.write_payload(out);
        out.extend_from_slice(br#","content_hash":""#);
        out.extend_from_slice(&self.content_hash.hex());
        out.extend_from_slice(br#"","batch_id":"#);
        write_string(out, self.batch_id);
        out.extend_from_slice(br#","event_hash":""#);
        out.extend_from_slice(&self.event_hash.hex());
        out.extend_from_slice(br#""}"#);
    }

    /// Computes `event_hash` from the other fields.
    pub(crate) fn compute_hash(&self, scratch: &mut Vec<u8>) -> Digest {
        let (event_id, observed_at) = (self.event_id.text(), self.observed_at.text());
        let envelope = Envelope {
            batch_id: self.batch_id,
            content_hash: &self.content_hash,
            event_id: ascii(&event_id),
            kind: self.kind,
            observed_at: ascii(&observed_at),
            occurred_at: self.occurred_at,
            record_key: self.record_key,
            source: self.source,
            stream: self.stream,
        };
        envelope.event_hash(scratch)
    }
}
