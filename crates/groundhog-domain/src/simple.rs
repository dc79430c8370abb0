//! Events that state only a source and a payload, and how they become ordinary ones.

use crate::store::{
    Batch, CanonicalJson, Event, Events, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, NewEvent, Position,
    SourceName, Staging, Timestamp, ValidationError, reserved,
};
use crate::{Error, Log, Pending, retirement};

pub(crate) const EXTERNAL_SOURCE: &str = "groundhog.external";
const BATCH_ID_PREFIX: &str = "groundhog/simple/";
const STREAM: &str = "events";
const KIND: &str = "recorded";

/// Payloads, each from a source that may be any text, to be [recorded](crate::Log::record)
/// together. They have the limits of one batch.
#[derive(Default)]
pub struct Entries {
    /// Each run of one log source becomes a batch.
    runs: Vec<(SourceName, Events)>,
    events: usize,
    bytes: usize,
}

/// Where entries went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SimpleReceipt {
    /// The position of the first. The others follow with no gap.
    pub first: Position,
    /// When the log took them.
    pub observed_at: Timestamp,
}

impl Entries {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an entry, or rejects it and changes nothing.
    pub fn push(&mut self, source: &str, payload: &CanonicalJson) -> Result<(), ValidationError> {
        if self.events == MAX_BATCH_EVENTS {
            return Err(ValidationError::TooManyEvents);
        }
        if self.bytes + payload.as_bytes().len() > MAX_BATCH_BYTES {
            return Err(ValidationError::TooManyBytes);
        }
        let push = |events: &mut Events| {
            let before = events.bytes();
            match events.push(NewEvent::new(STREAM, source, KIND, payload)) {
                Ok(()) => Ok(events.bytes() - before),
                Err(ValidationError::Length { bytes, max_bytes, .. }) => {
                    Err(ValidationError::Length { field: "source", bytes, max_bytes })
                }
                Err(other) => Err(other),
            }
        };
        let name = log_source(source);
        self.bytes += match self.runs.last_mut().filter(|(last, _)| **last == *name) {
            Some((_, events)) => push(events)?,
            None => {
                let mut events = Events::new();
                let bytes = push(&mut events)?;
                self.runs.push((name.parse()?, events));
                bytes
            }
        };
        self.events += 1;
        Ok(())
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.events
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.events == 0
    }

    pub(crate) fn submit(self, log: &Log) -> Pending<SimpleReceipt> {
        match retirement::begin_staging(log, self.runs.iter().map(|(source, _)| source)) {
            Ok((mut staging, None)) => Pending::new(self.decide(&mut staging), staging.finish()),
            Ok((staging, Some(retired))) => retired.reject_write(staging),
            Err(error) => Pending::rejected(error),
        }
    }

    fn decide(self, staging: &mut Staging<'_>) -> Result<SimpleReceipt, Error> {
        let mut position = staging.snapshot().head().count + 1;
        let mut batches = Vec::with_capacity(self.runs.len());
        for (source, events) in self.runs {
            // Its position makes the ID unique, with no lookup.
            let batch_id = format!("{BATCH_ID_PREFIX}{position}").parse()?;
            position += events.len() as u64;
            batches.push(Batch::new(source, batch_id, events)?);
        }
        let first = staging.push(batches)?;
        Ok(SimpleReceipt { first: first.first, observed_at: first.observed_at })
    }
}

/// The source under which the log files an entry: the caller's own if a batch could have it, and
/// otherwise `groundhog.external`.
pub fn log_source(caller_source: &str) -> &str {
    let usable =
        caller_source != reserved::SYSTEM_SOURCE && SourceName::check(caller_source).is_ok();
    if usable { caller_source } else { EXTERNAL_SOURCE }
}

/// An event's source as its producer gave it, whether it came as an entry or in a batch.
pub fn caller_source<'a>(event: &Event<'a>) -> &'a str {
    if event.batch_id.starts_with(BATCH_ID_PREFIX) { event.record_key } else { event.source }
}

/// Whether a stored event is one that [`Entries`] could have made.
pub(crate) fn is_entry(event: &Event<'_>) -> bool {
    event.batch_id.starts_with(BATCH_ID_PREFIX)
        && (event.stream, event.kind, event.occurred_at) == (STREAM, KIND, None)
        && event.source == log_source(event.record_key)
}
