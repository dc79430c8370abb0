//! The rules of this crate, applied to a stored log.

use std::collections::HashSet;
use std::path::Path;

use crate::erasure::{self, MissingPayloadChecker};
use crate::lineage::Lineage;
use crate::store::reserved::{BATCH_ID_PREFIX, ERASURES_STREAM, SYSTEM_SOURCE};
use crate::store::{self, Event, EventValidator, Options, Position, Snapshot};
use crate::{Checks, Error, Report, TENANT_STREAM, Tenant, retirement, rows, simple, tenant};

const MAX_CACHED_TENANTS: usize = 4096;

/// Does what [`store::verify`] does. With the chain it also checks every retirement, succession,
/// tenant op and write receipt, every use of a reserved name, and that an erasure covers each
/// missing payload. `progress` receives the completed and total event counts.
pub fn verify(
    dir: impl AsRef<Path>,
    options: Options,
    checks: Checks,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<Report, store::Error> {
    let missing_payloads = MissingPayloadChecker::with_concurrent_writer(dir.as_ref(), &options);
    store::verify(
        dir,
        options,
        checks,
        &mut DomainValidator { missing_payloads, ..DomainValidator::new(progress) },
    )
}

pub(crate) struct DomainValidator<'a> {
    progress: &'a mut dyn FnMut(u64, u64),
    /// Tenants that are known to exist and not be suspended.
    writable: HashSet<String>,
    missing_payloads: MissingPayloadChecker,
}

impl<'a> DomainValidator<'a> {
    pub(crate) fn new(progress: &'a mut dyn FnMut(u64, u64)) -> Self {
        Self {
            progress,
            writable: HashSet::new(),
            missing_payloads: MissingPayloadChecker::default(),
        }
    }

    /// What is wrong with writing rows to this event's tenant where the event stands.
    fn verify_row_write(
        &mut self,
        event: &Event<'_>,
        log: &Snapshot,
    ) -> Result<Option<String>, Error> {
        if !self.writable.contains(event.source) {
            if Tenant::at(log, event.source, Position(event.position.0 - 1))?.suspended {
                return Ok(Some(format!("writes a row of the suspended tenant {}", event.source)));
            }
            if self.writable.len() == MAX_CACHED_TENANTS {
                self.writable.clear();
            }
            self.writable.insert(event.source.into());
        }
        verify_lineage(event, log).map(|()| None)
    }
}

impl EventValidator for DomainValidator<'_> {
    fn progress(&mut self, done: u64, total: u64) {
        (self.progress)(done, total);
    }

    fn validate_event(
        &mut self,
        log: &Snapshot,
        event: &Event<'_>,
    ) -> Result<Option<String>, store::Error> {
        if event.is_erased() && !self.missing_payloads.is_payload_erasure_logged(log, event)? {
            return Ok(Some("has no payload, and no logged erasure covers it".into()));
        }
        if event.source == SYSTEM_SOURCE && event.stream == TENANT_STREAM {
            self.writable.remove(event.record_key);
            return tenant::verify_event(event, log);
        }
        if event.source == SYSTEM_SOURCE && event.stream == ERASURES_STREAM {
            return Ok(erasure::verify_event(event));
        }
        if event.source == SYSTEM_SOURCE && event.stream == rows::RECEIPTS_STREAM {
            return rows::verify_receipt(event, log);
        }
        if event.source == SYSTEM_SOURCE {
            return retirement::verify_event(event, log);
        }
        if event.batch_id.starts_with(BATCH_ID_PREFIX) && !simple::is_entry(event) {
            if rows::is_written(event) {
                return self.verify_row_write(event, log).or_else(Error::into_violation);
            }
            return Ok(Some(format!("has the reserved batch ID {:?}", event.batch_id)));
        }
        verify_lineage(event, log).map_or_else(Error::into_violation, |()| Ok(None))
    }
}

fn verify_lineage(event: &Event<'_>, log: &Snapshot) -> Result<(), Error> {
    let index = event.position.0 - event.batch.first.0;
    match Lineage::in_event(event.source, index, &event.record())? {
        Some(lineage) => {
            lineage.require_at(&event.source.parse()?, log, Position(event.position.0 - 1))
        }
        None => Ok(()),
    }
}
