//! Copying the intact prefix of a damaged log.

use std::ops::ControlFlow;
use std::path::Path;

use super::Copier;
use super::damaged_log::DamagedLog;
use crate::directory::Directory;
use crate::verify::PROGRESS_EVENTS;
use crate::{CopyError, Damage, Error, Event, Head, Options, Store};

/// The result of [`salvage`].
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct SalvageReport {
    /// The head of the copy.
    pub head: Head,
    /// A lower bound on the number of events that the log had after `head`.
    pub events_beyond: u64,
    /// The corruption that ended the copy, or `None` if it is complete.
    pub failure: Option<Damage>,
}

/// Copies the longest intact prefix of the log in `from` to a new log in `to`: whole batches, with
/// their IDs, timestamps and verified hashes. `progress` receives the completed and total event
/// counts.
///
/// The copy is local, whatever the source's [`Options::storage`]. A local source must have no
/// writer. An interrupted copy cannot be opened, and can be run again.
pub fn salvage(
    from: impl AsRef<Path>,
    to: impl AsRef<Path>,
    options: Options,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<SalvageReport, Error> {
    salvage_then(from, to, options, progress, |_| Ok(()))
}

/// Like [`salvage`], but `complete` can append to the copy before anything else can open it.
pub fn salvage_then<E: From<Error>>(
    from: impl AsRef<Path>,
    to: impl AsRef<Path>,
    options: Options,
    progress: &mut dyn FnMut(u64, u64),
    complete: impl FnOnce(&Store) -> Result<(), E>,
) -> Result<SalvageReport, E> {
    let damaged_log = DamagedLog::open(from.as_ref(), &options)?;
    let options = Options { storage: None, ..options };
    let mut copy = Copier::new(Store::start_copy(to.as_ref(), &options)?)?;
    let mut known_count = damaged_log.known_event_count();
    let mut failure = None;

    for &(name, bytes) in &damaged_log.files {
        let (before, mut copy_result) = (copy.log_state.head.count, Ok(()));
        let mut copy_event = |event: &Event<'_>| {
            if event.position.0.is_multiple_of(PROGRESS_EVENTS) {
                progress(event.position.0, known_count.max(event.position.0));
            }
            if event.position.0 > before {
                copy_result = copy.copy_event(event);
            }
            if copy_result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        // After a gap, a tail's events are only counted.
        let is_contiguous = name.first <= before + 1;
        let (read, last) = damaged_log.read(name, bytes, is_contiguous.then_some(&mut copy_event));
        if let Err(error @ Error::Storage { .. }) = read {
            return Err(error.into());
        }
        known_count = known_count.max(last);
        copy.rewind();
        let event_error = match copy_result {
            Ok(()) => None,
            Err(CopyError::Store(error)) => return Err(error.into()),
            Err(event_error) => Some(Damage::at(
                damaged_log.segment_store.dir.path_of(name),
                0,
                event_error.to_string(),
            )),
        };
        if copy.log_state.head.count > before {
            failure = None;
        }
        // An incomplete segment is not a failure if a tail has its events, or if it follows a gap.
        if is_contiguous && (copy.log_state.head.count < known_count || damaged_log.is_needed(name))
        {
            failure = failure.or(event_error).or(read.err());
        }
    }
    let head = copy.log_state.head;
    copy.store.stage()?.finish().wait()?;
    complete(&copy.store)?;
    copy.store.finish_copy(&options, |_| Ok::<_, Error>(()))?;

    let failure = failure.or_else(|| damaged_log.find_missing_file(head.count, known_count));
    let failure =
        failure.map(|error| into_damage(error, &damaged_log.segment_store.dir)).transpose()?;
    Ok(SalvageReport { head, events_beyond: known_count.saturating_sub(head.count), failure })
}

/// An I/O error in the source log counts as corruption.
fn into_damage(error: Error, dir: &Directory) -> Result<Damage, Error> {
    match error {
        Error::Damaged(damage) => Ok(damage),
        Error::Io { path, cause, .. } if path.starts_with(&dir.path) => {
            Ok(Damage { file: path, offset: 0, reason: cause.to_string() })
        }
        other => Err(other),
    }
}
