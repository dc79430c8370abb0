//! Building batches. All work that is independent of the log's order happens here, on the caller's
//! thread and outside the writer's lock.

mod appended;
mod events;

use std::fmt;

pub use appended::Appended;
pub use events::{Events, NewEvent};

use crate::format::{Record, Records};
use crate::{BatchId, Digest, SourceName, ValidationError, reserved};

/// An upper bound on a batch's size beyond its records and names, in memory and on disk.
const OVERHEAD_BYTES: usize = 256;

/// Events of one source that are stored atomically.
#[derive(Clone)]
pub struct Batch {
    pub(crate) source: SourceName,
    pub(crate) batch_id: BatchId,
    pub(crate) digest: Digest,
    pub(crate) records: Records,
}

impl Batch {
    /// Finishes a batch, which must not be empty.
    pub fn new(
        source: SourceName,
        batch_id: BatchId,
        events: Events,
    ) -> Result<Self, ValidationError> {
        if events.is_empty() {
            return Err(ValidationError::NoEvents);
        }
        let Events { mut records, digester } = events;
        records.trim();
        Ok(Self { digest: digester.finish(&source), source, batch_id, records })
    }

    /// The source that produced it.
    pub fn source(&self) -> &SourceName {
        &self.source
    }

    /// Its ID within that source.
    pub fn batch_id(&self) -> &BatchId {
        &self.batch_id
    }

    /// The hash of its source and events, which distinguishes a retry from a reuse of the ID.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Its events, in order.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.records.iter().map(|encoded| encoded.record())
    }

    /// The bytes that it counts towards `segment_bytes`.
    pub(crate) fn weight_bytes(&self) -> u64 {
        (self.records.bytes().len() + self.source.len() + self.batch_id.len() + OVERHEAD_BYTES)
            as u64
    }

    /// Rejects the reserved source and reserved batch IDs.
    pub fn check_unreserved(&self) -> Result<(), ValidationError> {
        if &*self.source == reserved::SYSTEM_SOURCE {
            return Err(ValidationError::Reserved {
                what: "the source",
                name: reserved::SYSTEM_SOURCE,
            });
        }
        self.batch_id.check_unreserved()
    }
}

impl BatchId {
    /// Rejects an ID with the reserved prefix.
    pub fn check_unreserved(&self) -> Result<(), ValidationError> {
        if self.starts_with(reserved::BATCH_ID_PREFIX) {
            let name = reserved::BATCH_ID_PREFIX;
            return Err(ValidationError::Reserved { what: "the batch_id prefix", name });
        }
        Ok(())
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("source", &self.source)
            .field("batch_id", &self.batch_id)
            .field("events", &self.records.len())
            .finish_non_exhaustive()
    }
}
