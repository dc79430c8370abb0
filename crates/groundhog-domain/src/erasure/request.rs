//! What to erase, and the result.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::store::reserved::{LINEAGE_STREAM, SYSTEM_SOURCE};
use crate::store::{Event, EventId, Filter, RecordKey, SourceName, StreamName};

/// The most event IDs in one erasure.
pub const MAX_ERASED_IDS: usize = 10_000;

/// Which payloads to [erase](crate::Log::erase): those of a source that meet every other field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EraseRequest {
    /// The source.
    pub source: SourceName,
    /// One of its streams, or all.
    pub stream: Option<StreamName>,
    /// One record of that stream, or all.
    pub record_key: Option<RecordKey>,
    /// Only these events. Otherwise the erasure reaches the same records in the source's forks.
    pub event_ids: Option<BTreeSet<EventId>>,
}

/// What an erasure did, or would do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EraseReport {
    /// How many payloads it took out.
    pub erased_events: u64,
    /// The event that logs it. If there was nothing left to do, an earlier erasure of those
    /// events, or `None` if none match. A preview of something left to do has none.
    pub erasure_event_id: Option<EventId>,
    /// How many matching events had been erased or hidden before.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub already_erased: u64,
    /// How many versions of inherited rows it hid from a fork.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub hidden_events: u64,
    /// The ancestors that hold the payloads of inherited rows that match.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub still_held_by: BTreeSet<SourceName>,
}

pub(super) fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl EraseRequest {
    /// All of a source.
    pub fn source(source: SourceName) -> Self {
        Self { source, stream: None, record_key: None, event_ids: None }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let reason = match self {
            _ if &*self.source == SYSTEM_SOURCE => "the log needs the source system".into(),
            Self { stream: Some(stream), .. } if &**stream == LINEAGE_STREAM => {
                "the log needs its lineage markers".into()
            }
            Self { stream: None, record_key: Some(_), .. } => "a record_key needs a stream".into(),
            Self { event_ids: Some(ids), .. } if !(1..=MAX_ERASED_IDS).contains(&ids.len()) => {
                format!("event_ids must hold 1 to {MAX_ERASED_IDS} IDs, not {}", ids.len())
            }
            _ => return Ok(()),
        };
        Err(Error::InvalidErasure { reason })
    }

    /// Its stream and key, in any source.
    pub(super) fn filter(&self, source: &SourceName) -> Filter {
        let (stream, record_key) = (self.stream.clone(), self.record_key.clone());
        Filter { source: Some(source.clone()), stream, record_key, kind: None }
    }
}

/// Whether any erasure can cover this event.
#[inline]
pub(super) fn is_erasable(event: &Event<'_>) -> bool {
    event.stream != LINEAGE_STREAM && event.source != SYSTEM_SOURCE
}
