//! The lookups that precede an append, with no file read under the writer's lock.

use std::sync::Arc;

use super::{GroupCommit, Staging};
use crate::{Appended, BatchId, Error, EventId, Position, SourceName};

/// Whether a source accepts a batch ID, including the effect of batches that are not yet durable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BatchStatus {
    /// The source is open and has not used the ID.
    New,
    /// The source has this batch with the ID. It may also be closed.
    Duplicate(Appended),
    /// The source has not used the ID, and was closed by this event.
    SourceClosed(EventId),
}

/// Searches the durable log without the lock, and then, under the lock, only the newer events. If
/// some of those have been sealed meanwhile, it releases the lock and searches them first.
pub(crate) fn stage_batch<'a>(
    group_commit: &'a Arc<GroupCommit>,
    source: &SourceName,
    batch_id: &BatchId,
) -> Result<(Staging<'a>, BatchStatus), Error> {
    let shared = group_commit.versions().shared();
    shared.check_open()?;
    // The positions through which the batch ID and the source's closure are known to be absent.
    let (mut batch_searched, mut source_searched) = (Position(0), Position(0));
    // The sequencer's cache usually answers, so the closure is looked up only after a cache miss.
    let mut is_source_uncached = false;
    loop {
        let durable = shared.snapshot();
        let mut status =
            durable.find_batch_after(source, batch_id, batch_searched)?.map(BatchStatus::Duplicate);
        batch_searched = durable.head().position();
        if status.is_none() && is_source_uncached {
            status =
                durable.find_closing_event(source, source_searched)?.map(BatchStatus::SourceClosed);
            source_searched = batch_searched;
        }
        drop(durable);

        let mut staging = Staging::begin(group_commit)?;
        if let Some(status) = status {
            return Ok((staging, status));
        }
        let staged = staging.snapshot();
        if !staged.is_in_memory_after(batch_searched) {
            continue;
        }
        if let Some(earlier) = staged.find_batch_after(source, batch_id, batch_searched)? {
            return Ok((staging, BatchStatus::Duplicate(earlier)));
        }
        is_source_uncached = !staging.is_cached_as_open(source);
        if !is_source_uncached {
            return Ok((staging, BatchStatus::New));
        }
        if staged.is_in_memory_after(source_searched) {
            let closed_by = staging.find_closing_event(source, source_searched)?;
            return Ok((staging, closed_by.map_or(BatchStatus::New, BatchStatus::SourceClosed)));
        }
    }
}
