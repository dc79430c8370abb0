//! The handle for reading a log.

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::SharedState;
use crate::tail::RecoveryMode;
use crate::version::load_unlocked;
use crate::{CommitWatch, Disk, Error, Event, Filter, Head, Options, Position, Scan, Snapshot};

/// Reads a log. It is cheap to clone and never blocks the writer.
#[derive(Clone)]
pub struct Reader(pub(crate) Arc<SharedState>);

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("dir", &self.0.version().segment_store.dir.path)
            .field("head", &self.snapshot().head())
            .finish_non_exhaustive()
    }
}

impl Reader {
    /// Opens the log's current state without the lock, even while a writer runs. It modifies
    /// nothing and does not see later events. To follow a log, use
    /// [`Store::reader`](crate::Store::reader).
    pub fn open(dir: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        let loaded = load_unlocked(dir.as_ref(), &options, RecoveryMode::Reader)?;
        let shared = SharedState::new(loaded.version, loaded.log_state.head);
        shared.terminate(Error::Closed);
        Ok(Self(Arc::new(shared)))
    }

    /// The log up to its last durable event.
    pub fn snapshot(&self) -> Snapshot {
        self.0.snapshot()
    }

    /// A counter that changes whenever an erasure removes payloads. A cache of payloads reads it
    /// before taking its snapshot, and is invalid once it differs.
    pub fn erasure_epoch(&self) -> u64 {
        self.0.version().segment_store.cache.purge_count()
    }

    /// The [`Options::disk`] of this log, for files that are derived from it.
    pub fn disk(&self) -> Arc<dyn Disk> {
        self.0.version().segment_store.dir.disk.clone()
    }

    /// The [`Options::reserve_bytes`] of this log, which derived files must leave free.
    pub fn min_free_bytes(&self) -> u64 {
        self.0.version().segment_store.dir.min_free_bytes
    }

    /// Whether the log had the chain head `prefix` after `prefix.count` events.
    ///
    /// It rehashes only the events between `prefix` and the nearest head that is stored, which is
    /// the end of a segment or of the log.
    pub fn starts_with(&self, prefix: Head) -> Result<bool, Error> {
        let snapshot = self.snapshot();
        if prefix.count > snapshot.head.count {
            return Ok(false);
        }
        let segment_heads = snapshot.version.segments.iter().map(|entry| entry.log_state.head);
        let nearest = std::iter::once(Head::default())
            .chain(segment_heads.filter(|head| head.count <= snapshot.head.count))
            .min_by_key(|head| head.count.abs_diff(prefix.count))
            .filter(|head| head.count.abs_diff(prefix.count) < snapshot.head.count - prefix.count)
            .unwrap_or(snapshot.head);
        let (start, end) =
            if nearest.count < prefix.count { (nearest, prefix) } else { (prefix, nearest) };
        let mut chain = start.chain;
        let scan =
            Scan { after: start.position(), through: Some(end.position()), ..Scan::default() };
        snapshot.scan(&scan, |event| {
            chain = groundhog_canon::chain(&chain, &event.event_hash);
            ControlFlow::Continue(())
        })?;
        Ok(chain == end.chain)
    }

    /// Completes once there is a durable event after `after`.
    pub fn changed(&self, after: Position) -> CommitWatch {
        CommitWatch::new(self.0.clone(), after.0.saturating_add(1))
    }

    /// Visits each matching event after `after`, and then each new one as it becomes durable,
    /// until `visit` breaks or the log is closed.
    pub fn follow(
        &self,
        filter: Filter,
        after: Position,
        mut visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut scan = Scan { filter, after, ..Scan::default() };
        let mut flow = ControlFlow::Continue(());
        while flow.is_continue() {
            match self.changed(scan.after).wait() {
                Err(Error::Closed) => break,
                result => result?,
            }
            let snapshot = self.snapshot();
            snapshot.scan(&scan, |event| {
                flow = visit(event);
                flow
            })?;
            scan.after = snapshot.head().position();
        }
        Ok(())
    }
}
