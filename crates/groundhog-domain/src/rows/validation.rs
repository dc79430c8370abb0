//! Testing the events after a write's read position for conflicts with it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::{DELETED, UPSERTED, receipt};
use crate::store::reserved::{ERASURES_STREAM, SYSTEM_SOURCE};
use crate::store::{
    BatchId, Event, Filter, Position, Reader, RecordKey, Scan, Snapshot, StreamName,
};
use crate::{Erasure, Erasures, Error, Tenant, find_first_event};

/// Up to this many of the newest events are scanned with no index, and under the writer's lock.
const MAX_RECENT_EVENTS: u64 = 256;

/// Looking one key up costs about as much as passing over this many events.
const EVENTS_PER_LOOKUP: u64 = 32;

/// Returns whether an event of the tenant's source would have changed what was read. It runs under
/// the writer's lock, so it must touch only memory.
pub type EventValidator<'a> = dyn FnMut(&Event<'_>) -> bool + 'a;

/// The reads that a [`RowWrite`](crate::RowWrite) depends on.
pub trait ReadSet: Send + Sync {
    /// The collections that were read.
    fn collections(&self) -> BTreeSet<StreamName>;

    /// Whether the tenant's events were read, and not only its rows.
    fn reads_log(&self) -> bool;

    /// The events whose payloads the write may depend on.
    fn positions(&self) -> Vec<Position>;

    /// Builds a validator, and calls `validate` with it exactly once.
    fn with_validator(&self, validate: &mut dyn FnMut(&mut EventValidator<'_>));
}

/// What a write depends on, and how far the log has been checked against that.
pub(super) struct Validation {
    tenant: Tenant,
    read_position: Position,
    written_ids: BTreeMap<StreamName, HashSet<RecordKey>>,
    reads: Option<Arc<dyn ReadSet>>,
    receipt_id: Option<ReceiptId>,
    checked_through: Position,
    /// The last erasure that a scan has met, until its coverage has been checked.
    unchecked_erasure: Option<Position>,
    /// The first conflict or read error. Nothing more is checked once there is one.
    error: Option<Error>,
}

struct ReceiptId {
    stored: BatchId,
    requested: BatchId,
}

impl Validation {
    pub(super) fn new(tenant: &Tenant, read_position: Position) -> Self {
        let (origin, ancestors) = (tenant.origin.clone(), tenant.ancestors.clone());
        Self {
            // Only its origins are needed here, and a schema can be long.
            tenant: Tenant { origin, ancestors, suspended: false, migration: None },
            read_position,
            written_ids: BTreeMap::new(),
            reads: None,
            receipt_id: None,
            checked_through: read_position,
            unchecked_erasure: None,
            error: None,
        }
    }

    pub(super) fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    pub(super) fn reads(&self) -> Option<&Arc<dyn ReadSet>> {
        self.reads.as_ref()
    }

    pub(super) fn written_collections(&self) -> impl Iterator<Item = &str> {
        self.written_ids.keys().map(|collection| &**collection)
    }

    pub(super) fn add_written_row(&mut self, collection: StreamName, id: RecordKey) {
        self.written_ids.entry(collection).or_default().insert(id);
    }

    pub(super) fn set_reads(&mut self, reads: Arc<dyn ReadSet>) {
        self.reads = Some(reads);
    }

    pub(super) fn set_receipt_id(&mut self, stored: BatchId, requested: BatchId) {
        self.receipt_id = Some(ReceiptId { stored, requested });
    }

    /// Looks the receipt's ID up in the durable log, which may read files. The scans find a later one.
    pub(super) fn check_receipt_id(&mut self, reader: &Reader) {
        let Some(receipt_id) = &self.receipt_id else { return };
        match reader.snapshot().batch(SYSTEM_SOURCE, &receipt_id.stored) {
            Ok(None) => {}
            Ok(Some(_)) => self.error = Some(self.build_batch_id_conflict(receipt_id)),
            Err(error) => self.error = Some(error.into()),
        }
    }

    pub(super) fn count_unchecked_events(&self, log: &Snapshot) -> u64 {
        log.head().count.saturating_sub(self.checked_through.0)
    }

    /// Checks the rest of `log` if that needs only a few unsealed events. Returns whether the outcome
    /// is now known.
    pub(super) fn try_check_in_memory(
        &mut self,
        log: &Snapshot,
        validator: &mut EventValidator<'_>,
    ) -> bool {
        let is_recent = self.count_unchecked_events(log) <= MAX_RECENT_EVENTS
            && log.is_in_memory_after(self.checked_through);
        if is_recent && self.error.is_none() {
            self.error = self.check_events(log, validator).err();
        }
        self.error.is_some() || (is_recent && self.unchecked_erasure.is_none())
    }

    /// Checks the rest of `log`, which may read files.
    pub(super) fn check_all(&mut self, log: &Snapshot, validator: &mut EventValidator<'_>) {
        if self.error.is_none() {
            let checked = self.check_events(log, validator);
            self.error = checked.and_then(|()| self.check_erasures(log)).err();
        }
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.error.map_or(Ok(()), Err)
    }

    fn check_events(
        &mut self,
        log: &Snapshot,
        validator: &mut EventValidator<'_>,
    ) -> Result<(), Error> {
        match self.count_unchecked_events(log) {
            0 => return Ok(()),
            1..=MAX_RECENT_EVENTS => self.scan_events(log, Filter::default(), validator)?,
            event_count => {
                for filter in self.build_filters(event_count)? {
                    self.scan_events(log, filter, validator)?;
                }
            }
        }
        self.checked_through = log.head().position();
        Ok(())
    }

    /// Filters that together match every event that can conflict, among `event_count` events.
    fn build_filters(&self, event_count: u64) -> Result<Vec<Filter>, Error> {
        let name = &self.tenant.origin.name;
        let mut filters = vec![self.tenant.catalog_filter()?, Erasure::scan(None)?.filter];
        if self.receipt_id.is_some() {
            filters.push(receipt::build_filter(name)?);
        }
        let source = Filter { source: Some(name.clone()), ..Filter::default() };
        if self.reads_log() || event_count <= EVENTS_PER_LOOKUP * self.written_rows().count() as u64
        {
            filters.push(source);
            return Ok(filters);
        }
        let scanned = self.reads.as_ref().map(|reads| reads.collections()).unwrap_or_default();
        let keys = self.written_rows().filter(|(collection, _)| !scanned.contains(*collection));
        let targets = keys.map(|(collection, id)| (collection, Some(id)));
        for (collection, id) in targets.chain(scanned.iter().map(|collection| (collection, None))) {
            let (stream, record_key) = (Some(collection.clone()), id.cloned());
            filters.push(Filter { stream, record_key, ..source.clone() });
        }
        Ok(filters)
    }

    fn scan_events(
        &mut self,
        log: &Snapshot,
        filter: Filter,
        validator: &mut EventValidator<'_>,
    ) -> Result<(), Error> {
        let mut result = Ok(());
        log.scan(&Scan { filter, after: self.checked_through, ..Scan::default() }, |event| {
            result = self.check_event(event, validator);
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        result
    }

    fn check_event(
        &mut self,
        event: &Event<'_>,
        validator: &mut EventValidator<'_>,
    ) -> Result<(), Error> {
        if event.source == SYSTEM_SOURCE {
            return self.check_system_event(event);
        }
        if event.source == &*self.tenant.origin.name
            && (self.changes_written_row(event) || validator(event))
        {
            return Err(build_row_conflict(event));
        }
        Ok(())
    }

    fn check_system_event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        if event.stream == ERASURES_STREAM {
            self.unchecked_erasure = Some(event.position);
        }
        if self.tenant.is_invalidated_by(event)? {
            return Err(Error::TenantConflict { tenant: self.tenant.origin.name.clone() });
        }
        match &self.receipt_id {
            Some(id) if *id.stored == *event.batch_id => Err(self.build_batch_id_conflict(id)),
            _ => Ok(()),
        }
    }

    /// A write must not restore an erased payload, or copy values from one.
    fn check_erasures(&mut self, log: &Snapshot) -> Result<(), Error> {
        let Some(last) = self.unchecked_erasure.take() else { return Ok(()) };
        let coverage = Erasures::between(self.read_position, last).of(log, &self.tenant)?;
        if coverage.last_erased().is_none() {
            return Ok(());
        }
        if self.reads_log() {
            return Err(Error::ErasureConflict { tenant: self.tenant.origin.name.clone() });
        }
        let mut positions = self.reads.as_ref().map(|reads| reads.positions()).unwrap_or_default();
        for (collection, id) in self.written_rows() {
            positions.extend(self.find_last_upsert(log, collection, id)?);
        }
        positions.sort_unstable();
        positions.dedup();
        let mut result = Ok(());
        log.events(&positions, |event| {
            result = match coverage.erasure_of(log, event) {
                Ok(None) => return ControlFlow::Continue(()),
                Ok(Some(_)) => Err(build_row_conflict(event)),
                Err(error) => Err(error.into()),
            };
            ControlFlow::Break(())
        })?;
        result
    }

    /// The last event that wrote a row before it was read, in this tenant or else in an ancestor.
    fn find_last_upsert(
        &self,
        log: &Snapshot,
        collection: &StreamName,
        id: &RecordKey,
    ) -> Result<Option<Position>, Error> {
        let mut through = self.read_position;
        for origin in std::iter::once(&self.tenant.origin).chain(&self.tenant.ancestors) {
            let filter = Filter {
                source: Some(origin.name.clone()),
                stream: Some(collection.clone()),
                record_key: Some(id.clone()),
                kind: Some(UPSERTED.parse()?),
            };
            let after = Position(origin.start.0.saturating_sub(1));
            let scan =
                Scan { filter, after, through: Some(through), newest_first: true, limit: None };
            if let Some(position) = find_first_event(log, scan, |event| event.position)? {
                return Ok(Some(position));
            }
            through = origin.start;
        }
        Ok(None)
    }

    fn reads_log(&self) -> bool {
        self.reads.as_ref().is_some_and(|reads| reads.reads_log())
    }

    fn written_rows(&self) -> impl Iterator<Item = (&StreamName, &RecordKey)> {
        let collections = self.written_ids.iter();
        collections.flat_map(|(collection, ids)| ids.iter().map(move |id| (collection, id)))
    }

    fn changes_written_row(&self, event: &Event<'_>) -> bool {
        matches!(event.kind, UPSERTED | DELETED)
            && self.written_ids.get(event.stream).is_some_and(|ids| ids.contains(event.record_key))
    }

    fn build_batch_id_conflict(&self, id: &ReceiptId) -> Error {
        let source_name = self.tenant.origin.name.clone();
        Error::BatchIdConflict { source_name, batch_id: id.requested.clone() }
    }
}

fn build_row_conflict(event: &Event<'_>) -> Error {
    match (event.stream.parse(), event.record_key.parse()) {
        (Ok(collection), Ok(id)) => Error::RowConflict { collection, id },
        (Err(invalid), _) | (_, Err(invalid)) => invalid.into(),
    }
}
