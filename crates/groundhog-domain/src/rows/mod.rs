//! Serializable writes of rows.

mod receipt;
mod validation;

use std::sync::Arc;

pub use self::receipt::{
    IdempotencyKey, StatementKind, StatementSummary, WriteReceipt, WriteSummary,
};
pub(crate) use self::receipt::{RECEIPTS_STREAM, verify_receipt};
use self::validation::Validation;
pub use self::validation::{EventValidator, ReadSet};
use crate::collection_lock::{Deferrable, LockId};
use crate::store::reserved::{BATCH_ID_PREFIX, LINEAGE_STREAM};
use crate::store::{
    Appended, Batch, BatchId, CanonicalJson, Event, Events, NewEvent, Position, RecordKey, Staging,
    StreamName, ValidationError,
};
use crate::{Error, Log, Pending, Tenant, retirement};

/// The kind of event whose payload becomes the row of its record key.
pub const UPSERTED: &str = "upserted";

/// The kind of event that removes the row of its record key.
pub const DELETED: &str = "deleted";

/// How often a write leaves the writer's lock to validate. After that it validates the remaining
/// events under the lock, so that a busy log cannot hold it off.
const MAX_UNLOCKED_ROUNDS: usize = 8;

/// The most events that [`Log::try_write`] tests against a read set.
const MAX_NONBLOCKING_EVENTS: u64 = 4096;

/// Changes to one tenant's rows, to be [written](crate::Log::write) as one batch.
///
/// The write is rejected if an event after its read position, durable or not,
///
/// - changes or erases a row that it writes,
/// - conflicts with its [`ReadSet`], or erases something in it,
/// - or suspends, deletes or migrates its tenant.
pub struct RowWrite {
    events: Events,
    validation: Validation,
    receipt: Option<Batch>,
}

impl RowWrite {
    /// No changes yet. They will depend on `tenant` as it was at `read`, when it was not suspended.
    pub fn new(tenant: &Tenant, read: Position) -> Self {
        Self { events: Events::new(), validation: Validation::new(tenant, read), receipt: None }
    }

    /// Says why a row of this collection and id cannot be written, if it cannot.
    pub fn check(collection: &str, id: &str) -> Result<(), ValidationError> {
        if collection == LINEAGE_STREAM {
            return Err(ValidationError::Reserved { what: "the stream", name: LINEAGE_STREAM });
        }
        StreamName::check(collection).and_then(|()| RecordKey::check(id))
    }

    /// Adds a row's new payload and `occurred_at`. With no `payload` it adds the row's removal,
    /// which has no `occurred_at`.
    pub fn push(
        &mut self,
        collection: &str,
        id: &str,
        payload: Option<&CanonicalJson>,
        occurred_at: Option<&str>,
    ) -> Result<(), ValidationError> {
        Self::check(collection, id)?;
        match payload {
            Some(payload) => {
                let event = NewEvent::new(collection, id, UPSERTED, payload);
                self.events.push(NewEvent { occurred_at, ..event })?;
            }
            None => {
                let null = "null".parse().expect("null is JSON");
                self.events.push(NewEvent::new(collection, id, DELETED, &null))?;
            }
        }
        self.validation.add_written_row(collection.parse()?, id.parse()?);
        Ok(())
    }

    /// Makes the write depend on `reads` too.
    pub fn set_reads(&mut self, reads: Arc<dyn ReadSet>) {
        self.validation.set_reads(reads);
    }

    /// Commits a [`WriteReceipt`] together with the rows, whose statements `summary` must describe.
    /// The write fails with [`Error::BatchIdConflict`] if the tenant has used the key's batch ID.
    pub fn set_receipt(
        &mut self,
        key: &IdempotencyKey,
        summary: WriteSummary,
    ) -> Result<(), ValidationError> {
        let receipt = key.build_batch(&self.validation.tenant().origin, summary)?;
        self.validation.set_receipt_id(receipt.batch_id().clone(), key.batch_id().clone());
        self.receipt = Some(receipt);
        Ok(())
    }

    /// The size of its events.
    pub fn size_bytes(&self) -> usize {
        self.events.bytes()
    }

    pub(crate) fn try_submit(self, log: &Log) -> Option<Pending<Appended>> {
        let max_events = self.validation.reads().map_or(u64::MAX, |_| MAX_NONBLOCKING_EVENTS);
        self.submit_within(log, None, max_events)
    }

    /// Returns `None` if more than `max_events` are left to validate at some point.
    fn submit_within(
        mut self,
        log: &Log,
        lock_id: Option<LockId>,
        max_events: u64,
    ) -> Option<Pending<Appended>> {
        self.validation.check_receipt_id(log.reader());
        let Some(reads) = self.validation.reads().cloned() else {
            return self.validate_and_stage(log, lock_id, max_events, &mut |_| false);
        };
        let (mut write, mut pending) = (Some(self), None);
        reads.with_validator(&mut |validator| {
            let stage = |write: Self| write.validate_and_stage(log, lock_id, max_events, validator);
            pending = write.take().and_then(stage);
        });
        pending
    }

    /// Validates outside the writer's lock until what is left needs only memory, and the rest under it.
    fn validate_and_stage(
        mut self,
        log: &Log,
        lock_id: Option<LockId>,
        max_events: u64,
        validator: &mut EventValidator<'_>,
    ) -> Option<Pending<Appended>> {
        let mut round_count = 0;
        loop {
            let source = &self.validation.tenant().origin.name;
            let staging = match retirement::begin_staging(log, std::iter::once(source)) {
                Ok((staging, None)) => staging,
                Ok((staging, Some(retired))) => return Some(retired.reject_write(staging)),
                Err(error) => return Some(Pending::rejected(error)),
            };
            let staged = staging.snapshot();
            if self.validation.count_unchecked_events(&staged) > max_events {
                return None;
            }
            if round_count == MAX_UNLOCKED_ROUNDS {
                self.validation.check_all(&staged, validator);
            }
            if self.validation.try_check_in_memory(&staged, validator) {
                return Some(log.locks.decide_or_defer(staging, self, lock_id, Self::decide));
            }
            drop(staging);
            self.validation.check_all(&staged, validator);
            round_count += 1;
        }
    }

    /// A conflict is reported from here too, so that its `Pending` waits until the conflicting
    /// event is durable and a retry reads it.
    fn decide(self, staging: &mut Staging<'_>) -> Result<Appended, Error> {
        let source = self.validation.tenant().origin.name.clone();
        self.validation.finish()?;
        let batch_id = batch_id(Position(staging.snapshot().head().count + 1))?;
        let rows = Batch::new(source, batch_id, self.events)?;
        Ok(match self.receipt {
            Some(receipt) => staging.push([rows, receipt])?,
            None => staging.push([rows])?,
        })
    }
}

impl Deferrable for RowWrite {
    type Output = Appended;

    fn source(&self) -> &str {
        &self.validation.tenant().origin.name
    }

    fn streams(&self) -> impl Iterator<Item = &str> {
        self.validation.written_collections()
    }

    fn submit(self, log: &Log, lock_id: Option<LockId>) -> Pending<Appended> {
        self.submit_within(log, lock_id, u64::MAX).expect("a read set calls `validate` once")
    }
}

/// Its position makes the ID unique, with no lookup.
fn batch_id(first: Position) -> Result<BatchId, ValidationError> {
    format!("{BATCH_ID_PREFIX}rows/{first}").parse()
}

/// Whether a stored event is one that a [`RowWrite`] could have made.
pub(crate) fn is_written(event: &Event<'_>) -> bool {
    let Event { kind, payload, occurred_at, .. } = *event;
    matches!((kind, payload, occurred_at), (UPSERTED, ..) | (DELETED, b"null" | b"", None))
        && batch_id(event.batch.first).is_ok_and(|id| *id == *event.batch_id)
}
