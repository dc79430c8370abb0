//! Salvaging a log that has lost an erasure along with its end.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;

use super::request::{is_erasable, is_zero};
use super::{EraseRequest, Erasure, MAX_ERASED_IDS, MissingPayloadChecker, writer};
use crate::store::{self, EventId, Options, Position, Scan, Store};
use crate::{Error, Log};

/// What [`salvage`] copied, and what it added.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct SalvageReport {
    /// What was copied. Any new erasures follow its head.
    #[serde(flatten)]
    pub copied: store::SalvageReport,
    /// How many events had no payload and no erasure left, and now have a new one.
    #[serde(skip_serializing_if = "is_zero")]
    pub erased_again: u64,
}

/// Does what [`store::salvage`] does. Where a payload is gone and its erasure lay past the
/// corruption, it logs a new one, so that the copy verifies.
pub fn salvage(
    from: impl AsRef<Path>,
    to: impl AsRef<Path>,
    options: Options,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<SalvageReport, Error> {
    let (mut erased_again, mut has_erasures) = (0, false);
    let copied = store::salvage_then(from, &to, options.clone(), progress, |copy| {
        erased_again = log_lost_erasures(copy)?;
        has_erasures = Erasure::latest(&copy.reader().snapshot(), Position(0))?.is_some();
        Ok::<_, Error>(())
    })?;
    // The old log may have been in the middle of one.
    if has_erasures {
        let log = Log::open(to, Options { storage: None, ..options })?;
        log.finish_erasures()?;
        log.close()?;
    }
    Ok(SalvageReport { copied, erased_again })
}

/// Returns how many events they name.
fn log_lost_erasures(copy: &Store) -> Result<u64, Error> {
    let (log, mut missing_payloads) = (copy.reader().snapshot(), MissingPayloadChecker::default());
    let (mut scan, mut total) = (Scan::default(), 0);
    loop {
        let mut lost = BTreeMap::<String, BTreeSet<EventId>>::new();
        let (mut count, mut reached, mut outcome) = (0, scan.after, Ok(true));
        log.scan(&scan, |event| {
            reached = event.position;
            if event.is_erased() && is_erasable(event) {
                outcome = missing_payloads.is_payload_erasure_logged(&log, event);
                if matches!(outcome, Ok(false)) {
                    lost.entry(event.source.into()).or_default().insert(event.event_id);
                    count += 1;
                }
            }
            let should_continue = outcome.is_ok() && count < MAX_ERASED_IDS;
            if should_continue { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome?;
        for (source, ids) in lost {
            writer::log(
                copy,
                EraseRequest { event_ids: Some(ids), ..EraseRequest::source(source.parse()?) },
            )?;
        }
        (scan.after, total) = (reached, total + count as u64);
        if count < MAX_ERASED_IDS {
            return Ok(total);
        }
    }
}
