//! Checking, hashing and encoding the events of a batch.

use groundhog_canon::BatchDigester;

use crate::format::{Record, Records};
use crate::value::check_occurred_at;
use crate::{
    CanonicalJson, Digest, Kind, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, RecordKey, StreamName,
    ValidationError,
};

/// An event as its producer submits it.
#[derive(Debug, Clone, Copy)]
pub struct NewEvent<'a> {
    /// A [`StreamName`].
    pub stream: &'a str,
    /// A [`RecordKey`].
    pub record_key: &'a str,
    /// A [`Kind`].
    pub kind: &'a str,
    /// The producer's timestamp, such as `2026-07-14T16:30:00Z`. The text is stored unchanged.
    pub occurred_at: Option<&'a str>,
    /// Any JSON value.
    pub payload: &'a CanonicalJson,
}

impl<'a> NewEvent<'a> {
    /// An event with no `occurred_at`.
    pub fn new(
        stream: &'a str,
        record_key: &'a str,
        kind: &'a str,
        payload: &'a CanonicalJson,
    ) -> Self {
        Self { stream, record_key, kind, occurred_at: None, payload }
    }
}

/// A batch builder, which validates, hashes and encodes each event as it is pushed.
#[derive(Default)]
pub struct Events {
    pub(super) records: Records,
    pub(super) digester: BatchDigester,
}

impl Events {
    /// Creates an empty builder.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates an empty builder with capacity for the events in about `bytes` of JSON.
    pub fn with_capacity(bytes: usize) -> Self {
        // A record's two hashes are slightly larger than the JSON member names that it omits.
        Self { records: Records::with_capacity(bytes + bytes / 8), digester: BatchDigester::new() }
    }

    /// Adds `event`. If it is invalid, the builder is unchanged.
    pub fn push(&mut self, event: NewEvent<'_>) -> Result<(), ValidationError> {
        let NewEvent { stream, record_key, kind, occurred_at, payload } = event;
        let payload = payload.as_bytes();
        let record = Record { stream, record_key, kind, occurred_at, payload, id_and_time: None };
        self.add(&record, &Digest::of(payload))
    }

    /// Adds an event of another log, with its original hashes.
    pub(crate) fn push_copy(
        &mut self,
        record: Record<'_>,
        content_hash: &Digest,
        event_hash: &Digest,
    ) -> Result<(), ValidationError> {
        self.add(&record, content_hash)?;
        self.records.set_event_hash(self.len() - 1, event_hash);
        Ok(())
    }

    #[inline]
    fn add(&mut self, record: &Record<'_>, content_hash: &Digest) -> Result<(), ValidationError> {
        let Record { stream, record_key, kind, occurred_at, payload, .. } = *record;
        StreamName::check(stream)?;
        RecordKey::check(record_key)?;
        Kind::check(kind)?;
        occurred_at.map_or(Ok(()), check_occurred_at)?;
        if self.len() == MAX_BATCH_EVENTS {
            return Err(ValidationError::TooManyEvents);
        }
        if self.bytes() + payload.len() > MAX_BATCH_BYTES {
            return Err(ValidationError::TooManyBytes);
        }
        self.digester.push(content_hash, kind, occurred_at, record_key, stream);
        self.records.push(content_hash, record);
        Ok(())
    }

    /// The number of events.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The encoded size, which [`MAX_BATCH_BYTES`] limits.
    pub fn bytes(&self) -> usize {
        self.records.bytes().len()
    }
}
