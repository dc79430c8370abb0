//! Incremental backup, which can run concurrently with the source's writer.

use std::ops::ControlFlow;
use std::path::Path;

use groundhog_canon::chain;

use super::verify_copy::for_each_event;
use super::{Copier, CopyError};
use crate::verify::PROGRESS_EVENTS;
use crate::{Error, EventValidator, Head, Options, Position, Reader, Scan, Snapshot, Store};

/// Both logs are read sequentially, so the cache needs only a few stripes.
const CACHE_BYTES: u64 = 48 << 20;

/// The result of [`backup`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct BackupReport {
    /// The head of the copy.
    pub head: Head,
    /// The number of events that were added.
    pub events_copied: u64,
}

/// Copies the log `from` to `to`, each a directory and its options. If `to` is an earlier copy,
/// only the later events are added. Their hashes are verified, and then they are read back and
/// passed to `validator`.
///
/// It does not lock `from`. After an interruption, a first copy cannot be opened, and an
/// incremental one keeps at least its earlier events. Either can be run again.
pub fn backup(
    from: (&Path, Options),
    to: (&Path, Options),
    validator: &mut impl EventValidator,
) -> Result<BackupReport, CopyError> {
    let [from, to] = [from, to].map(|(dir, options)| {
        (dir, Options { cache_bytes: options.cache_bytes.min(CACHE_BYTES), ..options })
    });
    let open = || Reader::open(from.0, from.1.clone()).map(|reader| reader.snapshot());
    let log = open()?;
    let mut copier = Copier::new(match Store::start_copy(to.0, &to.1) {
        Err(Error::LogExists { .. }) => Store::open(to.0, to.1.clone())?,
        started => started?,
    })?;
    let start = copier.log_state;
    let mut next = Some(log);
    while let Some(log) = next.take() {
        let head = copier.log_state.head;
        if compute_head_at(&log, head.position())? != head {
            let dir = copier.store.reader().snapshot().version.segment_store.dir.location().into();
            return Err(CopyError::OtherHistory { dir, head: head.into() });
        }
        let has_erased_events =
            copy_remaining_events(&log, &mut copier, start.head.count, validator)?;
        // The copy must include any concurrent erasure whose effect it has copied.
        if has_erased_events && log.has_replaced_segments() {
            drop(log);
            next = Some(open()?);
        }
    }

    let (head, events_copied) =
        (copier.log_state.head, copier.log_state.head.count - start.head.count);
    copier.finish(start, &to.1, validator, events_copied)?;
    Ok(BackupReport { head, events_copied })
}

/// Returns whether any of the events was erased.
fn copy_remaining_events(
    log: &Snapshot,
    copier: &mut Copier,
    earlier_events: u64,
    validator: &mut impl EventValidator,
) -> Result<bool, CopyError> {
    let (start, mut is_bulk_loading) = (copier.log_state, false);
    for_each_event(log, &start, |event| {
        // The erasure is logged later, and the copy must not end between the two events.
        if event.is_erased() && !std::mem::replace(&mut is_bulk_loading, true) {
            copier.store.begin_bulk_load()?;
        }
        if event.position.0.is_multiple_of(PROGRESS_EVENTS) {
            // Verification is the second half of the progress.
            let total = 2 * (log.head.count - earlier_events);
            validator.progress(event.position.0 - earlier_events, total);
        }
        copier.copy_event(event)
    })?;
    CopyError::check_head(log.head, copier.log_state.head).map(|()| is_bulk_loading)
}

/// The log's head at `position`, or its current head if it is shorter.
fn compute_head_at(log: &Snapshot, position: Position) -> Result<Head, Error> {
    let sealed = log.version.segments.iter().map(|segment| segment.log_state.head);
    let mut head = sealed.take_while(|head| head.count <= position.0).last().unwrap_or_default();
    let scan = Scan { after: head.position(), through: Some(position), ..Scan::default() };
    log.scan(&scan, |event| {
        let chain = chain(&head.chain, &event.event_hash);
        head = Head { frontier: Some(event.event_id), count: event.position.0, chain };
        ControlFlow::Continue(())
    })?;
    Ok(head)
}
