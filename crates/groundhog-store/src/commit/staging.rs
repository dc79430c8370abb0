//! The caller's exclusive access to the sequencer.

use std::sync::Arc;

use parking_lot::MappedMutexGuard;

use super::group_commit::ROTATION_BYTES;
use super::{Commit, GroupCommit, Sequencer};
use crate::tail::SequencedBatch;
use crate::value::LogState;
use crate::{
    Appended, Batch, Digest, Error, EventId, Position, Snapshot, SourceName, ValidationError,
};

/// The writer's lock, under which a caller checks the log and appends to it atomically.
///
/// It does not check names, batch IDs or closed sources. The caller does, as `groundhog-domain` and
/// [`Store::append`](crate::Store::append) do.
///
/// The lock is not reentrant: while it is held, call nothing else on the store, and neither await
/// nor drop a [`Commit`].
pub struct Staging<'a> {
    group_commit: &'a Arc<GroupCommit>,
    sequencer: MappedMutexGuard<'a, Sequencer>,
    is_finished: bool,
}

impl<'a> Staging<'a> {
    pub(crate) fn begin(group_commit: &'a Arc<GroupCommit>) -> Result<Self, Error> {
        Ok(Self { group_commit, sequencer: group_commit.lock_sequencer()?, is_finished: false })
    }

    /// The log with every staged batch, durable or not. Reveal nothing that was read from it until
    /// the [`Commit`] from [`finish`](Self::finish) has succeeded.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { version: self.group_commit.versions().current(), head: self.log_state().head }
    }

    pub(crate) fn log_state(&self) -> LogState {
        self.sequencer.log_state()
    }

    /// The ID of the event that closed `source`, if any.
    ///
    /// It may read files under the lock, unless the lock is from
    /// [`Store::stage_batch`](crate::Store::stage_batch) and the status was [`New`](crate::BatchStatus::New).
    pub fn closed_by(&mut self, source: &SourceName) -> Result<Option<EventId>, Error> {
        if self.is_cached_as_open(source) {
            return Ok(None);
        }
        self.find_closing_event(source, Position(0))
    }

    /// Whether `source` is known to be open without a lookup.
    pub fn is_cached_as_open(&self, source: &SourceName) -> bool {
        self.sequencer.is_cached_as_open(source)
    }

    /// Searches the events after `after`, through which `source` must be open, and caches a miss.
    pub fn find_closing_event(
        &mut self,
        source: &SourceName,
        after: Position,
    ) -> Result<Option<EventId>, Error> {
        let closed_by = self.snapshot().find_closing_event(source, after)?;
        if closed_by.is_none() {
            self.sequencer.cache_as_open(source);
        }
        Ok(closed_by)
    }

    /// Stages `batches`, which commit atomically and share one `observed_at`. Returns the first
    /// one's receipt.
    pub fn push(
        &mut self,
        batches: impl AsRef<[Batch]> + IntoIterator<Item = Batch>,
    ) -> Result<Appended, Error> {
        self.push_with_reserve(batches, self.group_commit.min_free_bytes())
    }

    /// Stages the batch that logs an erasure, which may use the reserved disk space.
    pub fn push_erasure(&mut self, batch: Batch) -> Result<Appended, Error> {
        self.push_with_reserve([batch], self.group_commit.min_free_bytes().min(ROTATION_BYTES))
    }

    fn push_with_reserve(
        &mut self,
        batches: impl AsRef<[Batch]> + IntoIterator<Item = Batch>,
        min_free_bytes: u64,
    ) -> Result<Appended, Error> {
        self.check_capacity(
            batches.as_ref().iter().map(Batch::weight_bytes).sum(),
            min_free_bytes,
        )?;
        let versions = self.group_commit.versions();
        // A panic between two batches would otherwise commit only the first.
        let push = || self.sequencer.push(batches, &*versions.dir().clock);
        Ok(versions.shared().poison_on_panic("sequencer", push).ok_or(ValidationError::NoEvents)?)
    }

    /// Stages the next batch of another copy of this log, with its original IDs, timestamps and
    /// hashes. The caller has verified them, and that they lead to `chain`.
    pub(crate) fn restore(
        &mut self,
        sequenced: SequencedBatch,
        chain: Digest,
    ) -> Result<(), Error> {
        self.check_capacity(sequenced.batch.weight_bytes(), self.group_commit.min_free_bytes())?;
        self.sequencer.push_sequenced(sequenced, chain);
        Ok(())
    }

    /// A staged batch cannot be withdrawn, so every predictable failure is checked first.
    fn check_capacity(&self, bytes: u64, min_free_bytes: u64) -> Result<(), Error> {
        self.sequencer.check_capacity(bytes, min_free_bytes)?;
        self.group_commit.sealer().check_backlog(self.sequencer.tail())
    }

    /// Releases the lock. The commit covers every batch that any caller has staged so far, so a
    /// response that only depends on such a batch can wait for it too.
    pub fn finish(mut self) -> Commit {
        self.is_finished = true;
        Commit::new(self.group_commit.clone(), self.log_state().head.count)
    }
}

impl Drop for Staging<'_> {
    /// Requests the flush if there is no [`Commit`] to request it.
    fn drop(&mut self) {
        if !self.is_finished && self.sequencer.has_pending() {
            self.group_commit.notify_flusher();
        }
    }
}
