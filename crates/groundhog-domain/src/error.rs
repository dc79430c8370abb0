//! Why a write was rejected. Apart from [`Error::Store`], each means that nothing was written.

use crate::store::{
    self, BatchId, EventId, MAX_BATCH_EVENTS, Position, RecordKey, SourceName, StreamName,
    ValidationError,
};
use crate::tenant::MAX_SNAPSHOT_NAME_BYTES;

/// A rejection, or a failure of the store.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the fields are named in the messages")]
pub enum Error {
    /// The store's own errors say what to do.
    #[error(transparent)]
    Store(#[from] store::Error),

    /// Fix the batch: a stream precondition guards one stream only.
    #[error("the event at index {index} is not in stream {stream}, which the precondition names")]
    OutsidePrecondition { index: usize, stream: StreamName },
    /// Fix the batch.
    #[error("record_preconditions exceeds the limit of {MAX_BATCH_EVENTS} entries")]
    TooManyPreconditions,
    /// Fix the batch.
    #[error("the lineage marker is invalid: {reason}")]
    InvalidLineage { reason: String },
    /// The log needs this source.
    #[error("source {source_name} cannot be retired")]
    CannotRetire { source_name: SourceName },
    /// There is nothing to retire.
    #[error("source {source_name} has no events")]
    SourceNotFound { source_name: SourceName },
    /// Fix the request.
    #[error("nothing was erased: {reason}")]
    InvalidErasure { reason: String },
    /// Fix the ID, or the source, stream or key.
    #[error(
        "nothing was erased: {event_id} is not one of the matching events of source {source_name}"
    )]
    NotErasable { source_name: SourceName, event_id: EventId },

    /// Give different events a new batch ID.
    #[error("source {source_name} has already used the batch ID {batch_id:?} for different events")]
    BatchIdConflict { source_name: SourceName, batch_id: BatchId },
    /// Write to a successor.
    #[error("source {source_name} was retired after event {final_frontier}")]
    SourceRetired { source_name: SourceName, final_frontier: EventId, retirement_event_id: EventId },
    /// Read the stream again, and decide anew.
    #[error(
        "the last event of stream {source_name}/{stream} is {}, not {}",
        format_optional_id(actual_frontier),
        format_optional_id(expected_frontier)
    )]
    StreamFrontierConflict {
        source_name: SourceName,
        stream: StreamName,
        expected_frontier: Option<EventId>,
        actual_frontier: Option<EventId>,
    },
    /// Read the record again, and decide anew.
    #[error(
        "the last event of record {record_key:?} in {source_name}/{stream} is {}, not {}",
        format_optional_id(actual_event_id),
        format_optional_id(expected_event_id)
    )]
    RecordConflict {
        source_name: SourceName,
        stream: StreamName,
        record_key: RecordKey,
        expected_event_id: Option<EventId>,
        actual_event_id: Option<EventId>,
    },
    /// The predecessor is not retired at that frontier, or the successor already has events.
    #[error(
        "source {source_name} cannot succeed {predecessor_source}: {}",
        describe_lineage_conflict(expected_predecessor_frontier, actual_predecessor_frontier)
    )]
    LineageConflict {
        source_name: SourceName,
        predecessor_source: SourceName,
        expected_predecessor_frontier: EventId,
        /// `None` if the predecessor is not retired.
        actual_predecessor_frontier: Option<EventId>,
    },

    /// Create the tenant, or append to its source.
    #[error("unknown tenant {tenant:?}")]
    UnknownTenant { tenant: String },
    /// Choose another name, or delete that tenant.
    #[error("tenant '{tenant}' already exists")]
    TenantExists { tenant: SourceName },
    /// Delete its rows instead.
    #[error("the tenant 'default' cannot be deleted")]
    CannotDeleteDefault,
    /// Choose another name.
    #[error("tenant '{tenant}' already has a snapshot named {name:?}")]
    SnapshotExists { tenant: SourceName, name: String },
    /// Choose another name.
    #[error(
        "invalid snapshot name {name:?}: it must be 1 to {MAX_SNAPSHOT_NAME_BYTES} bytes long, with \
         no @ at its start, no space at either end and no control characters"
    )]
    InvalidSnapshotName { name: String },
    /// Run the query again.
    #[error(
        "another writer added, changed or erased the row {id:?} of {collection} after the read"
    )]
    RowConflict { collection: StreamName, id: RecordKey },
    /// Read the tenant again, and decide anew.
    #[error("tenant '{tenant}' was suspended, deleted or migrated after it was read")]
    TenantConflict { tenant: SourceName },
    /// Run the query again.
    #[error("an erasure reached tenant '{tenant}' after its log() was read")]
    ErasureConflict { tenant: SourceName },
    /// Run `verify --chain`: no writer of this release made that event.
    #[error("the receipt at position {position} cannot be read: {reason}")]
    MalformedReceipt { position: Position, reason: String },
    /// Run `verify --chain`: no writer of this release made that event.
    #[error("the tenant catalog cannot be read at position {position}: {reason}")]
    MalformedCatalog { position: Position, reason: String },
}

impl Error {
    /// Converts this rejection into the violation that `verify` reports for a stored event.
    pub(crate) fn into_violation(self) -> Result<Option<String>, store::Error> {
        match self {
            Self::Store(error) => Err(error),
            rejection => Ok(Some(format!("should have been rejected: {rejection}"))),
        }
    }
}

impl From<ValidationError> for Error {
    fn from(invalid: ValidationError) -> Self {
        Self::Store(invalid.into())
    }
}

fn format_optional_id(id: &Option<EventId>) -> String {
    id.map_or("none".into(), |id| id.to_string())
}

fn describe_lineage_conflict(expected: &EventId, actual: &Option<EventId>) -> String {
    match actual {
        None => "the predecessor is not retired".into(),
        Some(actual) if actual == expected => "the successor already has events".into(),
        Some(actual) => format!("the predecessor was retired at {actual}, not {expected}"),
    }
}
