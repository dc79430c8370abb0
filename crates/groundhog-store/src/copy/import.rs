//! Importing events, in the form that replay returns, into an empty log.

use std::fmt;

use super::{Copier, CopyError};
use crate::format::Record;
use crate::tail::SequencedBatch;
use crate::value::{EventIdAndTime, LogState};
use crate::{
    Appended, Batch, BatchId, CanonicalJson, Digest, EventId, EventValidator, Events, Head,
    Options, Position, SourceName, Store, Timestamp, ValidationError,
};

/// An event of another log, with the fields that [`Event`](crate::Event) has.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "`Event` documents the fields")]
pub struct ImportEvent<'a> {
    pub event_id: EventId,
    pub source: &'a str,
    pub stream: &'a str,
    pub record_key: &'a str,
    pub kind: &'a str,
    pub occurred_at: Option<&'a str>,
    pub observed_at: Timestamp,
    /// `None` if it was erased.
    pub payload: Option<&'a CanonicalJson>,
    pub content_hash: Digest,
    pub batch_id: &'a str,
    pub event_hash: Digest,
}

/// Imports another log's events in order. The log stays empty unless [`finish`](Self::finish)
/// succeeds, even after a crash.
pub struct Import {
    copier: Copier,
    options: Options,
    batch: Option<PendingBatch>,
    events: u64,
    failure: Option<CopyError>,
}

/// Replay does not mark the end of a batch, so events accumulate until the next batch starts.
struct PendingBatch {
    source: SourceName,
    batch_id: BatchId,
    events: Events,
    /// The receipt of its first event only.
    start: Appended,
    last: EventIdAndTime,
}

impl Import {
    /// Starts an import into `store`, which was opened with `options` and must be empty.
    pub fn start(store: Store, options: Options) -> Result<Self, CopyError> {
        let copier = Copier::new(store)?;
        let log = copier.store.reader().snapshot();
        if log.head.count > 0 {
            let dir = log.version.segment_store.dir.location().into();
            return Err(CopyError::OtherHistory { dir, head: log.head.into() });
        }
        copier.store.begin_bulk_load()?;
        Ok(Self { copier, options, batch: None, events: 0, failure: None })
    }

    /// Adds the next event. An error may refer to an earlier event, and is permanent.
    pub fn push(&mut self, event: &ImportEvent<'_>) -> Result<(), CopyError> {
        if self.failure.is_none() {
            self.failure = self.copy_event(event).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Checks that the events lead to `expected`, if given, can be read back, and pass `validator`.
    /// Only then does it commit them.
    pub fn finish(
        mut self,
        expected: Option<Head>,
        validator: &mut impl EventValidator,
    ) -> Result<Head, CopyError> {
        self.failure.take().map_or_else(|| self.end_batch(), Err)?;
        let head = self.copier.log_state.head;
        CopyError::check_head(expected.unwrap_or(head), head)?;
        self.copier.finish(LogState::default(), &self.options, validator, 0).map(|()| head)
    }

    fn copy_event(&mut self, event: &ImportEvent<'_>) -> Result<(), CopyError> {
        let ends = |batch: &PendingBatch| {
            (&*batch.source, &*batch.batch_id) != (event.source, event.batch_id)
        };
        if self.batch.as_ref().is_some_and(ends) {
            self.end_batch()?;
        }
        self.events += 1;
        let position = Position(self.events);
        let bad = |fault| CopyError::BadEvent { position, fault };
        if !event.event_id.has_successors() {
            return Err(bad("has an ID so high that no other could follow it".into()));
        }
        let invalid = |invalid: ValidationError| bad(format!("is not valid: {invalid}"));
        let batch = match &mut self.batch {
            Some(batch) => batch,
            none => none.insert(PendingBatch::new(position, event).map_err(invalid)?),
        };
        batch.push(position, event).map_err(invalid)
    }

    fn end_batch(&mut self) -> Result<(), CopyError> {
        let Some(pending) = self.batch.take() else { return Ok(()) };
        let PendingBatch { source, batch_id, events, start, last } = pending;
        let earlier = self.copier.store.stage()?.snapshot().batch(&source, &batch_id)?;
        let batch = Batch::new(source, batch_id, events).map_err(crate::Error::from)?;
        let (events, digest) = (batch.records.len() as u64, batch.digest);
        let (last_event_id, last_observed_at) = last;
        let appended = Appended { events, digest, last_event_id, last_observed_at, ..start };
        // This check comes first, because reordered or repeated events also repeat a batch ID.
        self.copier.copy_batch(SequencedBatch { appended, batch })?;
        earlier.map_or(Ok(()), |earlier| {
            let fault =
                format!("starts a batch with the source and batch_id of event {}", earlier.first);
            Err(CopyError::BadEvent { position: start.first, fault })
        })
    }
}

impl PendingBatch {
    fn new(position: Position, event: &ImportEvent<'_>) -> Result<Self, ValidationError> {
        let last = (event.event_id, event.observed_at);
        Ok(Self {
            source: event.source.parse()?,
            batch_id: event.batch_id.parse()?,
            events: Events::new(),
            start: Appended::regular(position, 1, last, Digest([0; 32])),
            last,
        })
    }

    fn push(&mut self, position: Position, event: &ImportEvent<'_>) -> Result<(), ValidationError> {
        let ImportEvent { stream, record_key, kind, occurred_at, .. } = *event;
        self.last = (event.event_id, event.observed_at);
        let id_and_time = Some(self.last)
            .filter(|&id_and_time| id_and_time != self.start.implied_id_and_time(position.0));
        let payload = event.payload.map_or(&[][..], CanonicalJson::as_bytes);
        let record = Record { stream, record_key, kind, occurred_at, payload, id_and_time };
        self.events.push_copy(record, &event.content_hash, &event.event_hash)
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import").field("events", &self.events).finish_non_exhaustive()
    }
}
