//! The event that logs an erasure. Its record key is the source.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::EraseRequest;
use crate::store::reserved::{BATCH_ID_PREFIX, ERASURES_STREAM, SYSTEM_SOURCE};
use crate::store::{
    self, Batch, CanonicalJson, Event, EventId, Events, Filter, NewEvent, Position, Scan, Snapshot,
    SourceName, ValidationError,
};
use crate::{Error, find_first_event};

const KIND: &str = "payloads_erased";

/// An erasure in the log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Erasure {
    /// Where it is. It covers only events before there.
    pub position: Position,
    /// The request.
    pub request: EraseRequest,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    v: u8,
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    event_ids: Option<BTreeSet<EventId>>,
}

impl Erasure {
    /// The position of the last erasure, if there is one after `after`.
    pub fn latest(log: &Snapshot, after: Position) -> Result<Option<Position>, store::Error> {
        let scan = Scan { after, newest_first: true, ..Self::scan(None)? };
        find_first_event(log, scan, |event| event.position)
    }

    /// Finds the erasures of one source, or of all.
    pub fn scan(source: Option<&SourceName>) -> Result<Scan, ValidationError> {
        let filter = Filter {
            source: Some(SYSTEM_SOURCE.parse()?),
            stream: Some(ERASURES_STREAM.parse()?),
            record_key: source.map(|source| source.parse()).transpose()?,
            kind: None,
        };
        Ok(Scan { filter, ..Scan::default() })
    }

    /// Visits the erasures that a [`scan`](Self::scan) finds, until `visit` fails. An event that
    /// no writer could have made erases nothing, and `verify --chain` reports it.
    pub fn each<E: From<store::Error>>(
        log: &Snapshot,
        scan: &Scan,
        mut visit: impl FnMut(Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut outcome = Ok(());
        log.scan(scan, |event| {
            outcome = Self::of(event).map_or(Ok(()), &mut visit);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome
    }

    fn of(event: &Event<'_>) -> Option<Self> {
        let payload: Payload = serde_json::from_slice(event.payload).ok()?;
        let request = EraseRequest {
            source: payload.source.parse().ok()?,
            stream: payload.stream.map(|stream| stream.parse()).transpose().ok()?,
            record_key: payload.record_key.map(|key| key.parse()).transpose().ok()?,
            event_ids: payload.event_ids,
        };
        let erasure = Self { position: event.position, request };
        let expected = erasure.batch().ok()?;
        (expected.digest() == event.batch.digest && **expected.batch_id() == *event.batch_id)
            .then_some(erasure)
    }

    /// Its position makes the batch's ID unique, with no lookup.
    pub(super) fn batch(&self) -> Result<Batch, Error> {
        self.request.check()?;
        let EraseRequest { source, stream, record_key, event_ids } = &self.request;
        let payload = Payload {
            v: 1,
            source: source.to_string(),
            stream: stream.as_deref().map(Into::into),
            record_key: record_key.as_deref().map(Into::into),
            event_ids: event_ids.clone(),
        };
        let json = serde_json::to_vec(&payload).ok();
        let payload = json.and_then(|json| CanonicalJson::parse(&json).ok());
        let payload = payload.expect("text and small numbers are strict JSON");
        let mut events = Events::new();
        events.push(NewEvent::new(ERASURES_STREAM, source, KIND, &payload))?;
        let batch_id = format!("{BATCH_ID_PREFIX}erasures/{}", self.position);
        Ok(Batch::new(SYSTEM_SOURCE.parse()?, batch_id.parse()?, events)?)
    }
}

/// What is wrong with a stored event of the stream of erasures.
pub(crate) fn verify_event(event: &Event<'_>) -> Option<String> {
    Erasure::of(event).is_none().then(|| "is not the event that an erasure writes".into())
}
