//! The receipt of a row write that has a batch ID: one event of the source `system`, which is
//! committed with the rows and directly follows them.
//!
//! Its own batch ID is derived from the tenant and the caller's ID, so the store's batch index finds
//! it. No erasure reaches `system`, so it holds only hashes and counts.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::{DELETED, UPSERTED, is_written};
use crate::store::reserved::{BATCH_ID_PREFIX, SYSTEM_SOURCE};
use crate::store::{
    self, Appended, Batch, BatchId, CanonicalJson, Clock, Digest, Event, Events, Filter, NewEvent,
    Position, Scan, Snapshot, SourceName, SystemClock, ValidationError,
};
use crate::{Error, Tenant, TenantId};

pub(crate) const RECEIPTS_STREAM: &str = "groundhog.receipts";
const KIND: &str = "rows_written";

/// A caller's batch ID, and the request that it was sent with.
#[derive(Debug, Clone)]
pub struct IdempotencyKey {
    batch_id: BatchId,
    /// Unsalted, and so never stored.
    request_digest: Digest,
}

/// What the statements of a write did. Each one that wrote has `affected` events, in this order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WriteSummary {
    /// Whether they were an `atomic` block. Otherwise there is exactly one.
    #[serde(rename = "atomic")]
    pub is_atomic: bool,
    /// The statements, those that only read included.
    pub statements: Vec<StatementSummary>,
}

/// What one statement did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatementSummary {
    /// Its operation.
    pub kind: StatementKind,
    /// How many rows it selected or wrote.
    pub affected: usize,
}

/// The operation of a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StatementKind {
    /// It only read.
    Selected,
    /// It inserted rows.
    Inserted,
    /// It updated rows.
    Updated,
    /// It deleted rows.
    Deleted,
}

/// A committed write, as its receipt and its events describe it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WriteReceipt {
    /// What its statements did.
    pub summary: WriteSummary,
    /// The position of its last row event.
    pub last_position: Position,
    /// The record key of each row event. An erasure keeps these.
    pub ids: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    v: u8,
    salt: Digest,
    request_hash: Digest,
    #[serde(flatten)]
    summary: WriteSummary,
}

impl IdempotencyKey {
    /// `request_digest` must be equal for two requests exactly if one repeats the other.
    /// `batch_id` has the rules of an appended batch's ID.
    pub fn new(batch_id: BatchId, request_digest: Digest) -> Result<Self, ValidationError> {
        batch_id.check_unreserved()?;
        Ok(Self { batch_id, request_digest })
    }

    /// The caller's ID.
    pub fn batch_id(&self) -> &BatchId {
        &self.batch_id
    }

    /// Returns the write that this request has already made in `tenant`, if it has. It fails with
    /// [`Error::BatchIdConflict`] if another request has used the batch ID there.
    pub fn find_receipt(
        &self,
        log: &Snapshot,
        tenant: &TenantId,
    ) -> Result<Option<WriteReceipt>, Error> {
        let stored_id = build_stored_id(tenant, self.hash_batch_id(tenant))?;
        let Some(batch) = log.batch(SYSTEM_SOURCE, &stored_id)? else { return Ok(None) };
        let Some(payload) = log.event(batch.first, Payload::parse)?.transpose()? else {
            return Ok(None);
        };
        if payload.request_hash != self.hash_request(&payload.salt) {
            let (source_name, batch_id) = (tenant.name.clone(), self.batch_id.clone());
            return Err(Error::BatchIdConflict { source_name, batch_id });
        }
        let rows = find_row_batch(log, batch.first, &tenant.name, &payload.summary)?;
        let mut ids = Vec::new();
        log.scan(&build_batch_scan(&rows), |event| {
            ids.push(event.record_key.into());
            ControlFlow::Continue(())
        })?;
        Ok(Some(WriteReceipt { summary: payload.summary, last_position: rows.last(), ids }))
    }

    pub(super) fn build_batch(
        &self,
        tenant: &TenantId,
        summary: WriteSummary,
    ) -> Result<Batch, ValidationError> {
        let salt = Digest::of([(); 4].map(|()| SystemClock.random().to_le_bytes()).as_flattened());
        let payload = Payload { v: 1, salt, request_hash: self.hash_request(&salt), summary };
        payload.build_batch(tenant, self.hash_batch_id(tenant))
    }

    /// No tenant's name contains a `/`.
    fn hash_batch_id(&self, tenant: &TenantId) -> Digest {
        Digest::of(format!("{}/{}", tenant.name, self.batch_id).as_bytes())
    }

    fn hash_request(&self, salt: &Digest) -> Digest {
        Digest::of([salt.0, self.request_digest.0].as_flattened())
    }
}

impl Payload {
    fn parse(event: &Event<'_>) -> Result<Self, Error> {
        serde_json::from_slice(event.payload).map_err(|error| Error::MalformedReceipt {
            position: event.position,
            reason: error.to_string(),
        })
    }

    fn build_batch(
        &self,
        tenant: &TenantId,
        batch_id_hash: Digest,
    ) -> Result<Batch, ValidationError> {
        let json = serde_json::to_vec(self).ok();
        let payload = json.and_then(|json| CanonicalJson::parse(&json).ok());
        let payload = payload.expect("hashes and row counts are strict JSON");
        let mut events = Events::new();
        events.push(NewEvent::new(RECEIPTS_STREAM, &tenant.name, KIND, &payload))?;
        Batch::new(SYSTEM_SOURCE.parse()?, build_stored_id(tenant, batch_id_hash)?, events)
    }
}

impl WriteSummary {
    /// The kind of each row event.
    fn event_kinds(&self) -> impl Iterator<Item = &'static str> {
        self.statements.iter().flat_map(|&StatementSummary { kind, affected }| match kind {
            StatementKind::Selected => std::iter::repeat_n(UPSERTED, 0),
            StatementKind::Inserted | StatementKind::Updated => {
                std::iter::repeat_n(UPSERTED, affected)
            }
            StatementKind::Deleted => std::iter::repeat_n(DELETED, affected),
        })
    }
}

/// The start position gives a fork, and a tenant that is created again, a namespace of its own.
fn build_stored_id(tenant: &TenantId, batch_id_hash: Digest) -> Result<BatchId, ValidationError> {
    format!("{BATCH_ID_PREFIX}receipts/{}/{batch_id_hash}", tenant.start).parse()
}

/// Matches the receipts of the tenants that have had this name.
pub(super) fn build_filter(tenant: &SourceName) -> Result<Filter, ValidationError> {
    Ok(Filter {
        source: Some(SYSTEM_SOURCE.parse()?),
        stream: Some(RECEIPTS_STREAM.parse()?),
        record_key: Some(tenant.parse()?),
        kind: None,
    })
}

fn build_batch_scan(batch: &Appended) -> Scan {
    Scan { after: Position(batch.first.0 - 1), through: Some(batch.last()), ..Scan::default() }
}

/// The batch that precedes the receipt at `position`. It must be a row write of `tenant` with as
/// many events as `summary` states.
fn find_row_batch(
    log: &Snapshot,
    position: Position,
    tenant: &str,
    summary: &WriteSummary,
) -> Result<Appended, Error> {
    let get_batch =
        |event: &Event<'_>| (event.source == tenant && is_written(event)).then_some(*event.batch);
    let batch = log.event(Position(position.0 - 1), get_batch)?.flatten();
    let has_all_events = |batch: &Appended| {
        let event_count = batch.events as usize;
        summary.event_kinds().take(event_count + 1).count() == event_count
    };
    batch.filter(has_all_events).ok_or_else(|| Error::MalformedReceipt {
        position,
        reason: format!("it does not follow a row write of {tenant} with the stated row count"),
    })
}

/// Returns what is wrong with a stored event of the stream of receipts.
pub(crate) fn verify_receipt(
    event: &Event<'_>,
    log: &Snapshot,
) -> Result<Option<String>, store::Error> {
    match is_valid_receipt(event, log) {
        Ok(true) => Ok(None),
        Ok(false) => Ok(Some("is not the receipt of the row write before it".into())),
        Err(error) => error.into_violation(),
    }
}

fn is_valid_receipt(event: &Event<'_>, log: &Snapshot) -> Result<bool, Error> {
    let payload = Payload { v: 1, ..Payload::parse(event)? };
    let rows = find_row_batch(log, event.position, event.record_key, &payload.summary)?;
    let tenant = Tenant::at(log, event.record_key, rows.last())?;
    let hash = event.batch_id.rsplit('/').next().and_then(|hash| hash.parse().ok());
    let Some(batch_id_hash) = hash else { return Ok(false) };
    let expected = payload.build_batch(&tenant.origin, batch_id_hash)?;

    let (mut kinds, mut kinds_match) = (payload.summary.event_kinds(), true);
    log.scan(&build_batch_scan(&rows), |row| {
        kinds_match &= kinds.next() == Some(row.kind);
        ControlFlow::Continue(())
    })?;
    Ok(kinds_match
        && (payload.summary.is_atomic || payload.summary.statements.len() == 1)
        && expected.digest() == event.batch.digest
        && **expected.batch_id() == *event.batch_id)
}
