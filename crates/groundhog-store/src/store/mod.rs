//! The handle of a log's single writer, which connects the commit path and the maintenance tasks.

mod acquire;
mod threads;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use acquire::{OpenMode, acquire, recover_manifest};
use parking_lot::Mutex;
use threads::BackgroundThreads;

use crate::commit::{GroupCommit, Journal, Sequencer, stage_batch};
use crate::directory::Directory;
use crate::format::Manifest;
use crate::lock::Lock;
use crate::maintenance::{Eraser, Indexer, Sealer};
use crate::read::SharedState;
use crate::reserved::LINEAGE_STREAM;
use crate::tail::RecoveryMode;
use crate::version::{LoadedLog, UNFINISHED_FILE, VersionSet, load};
use crate::{
    Appended, Batch, BatchId, BatchStatus, Error, Options, Position, Reader, Snapshot, SourceName,
    Staging, Stats, SyncPoint, ValidationError,
};

/// The result of opening and recovering a log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recovery {
    /// Whether the log is new.
    pub created: bool,
    /// The file to which a torn write was moved, if there was one.
    pub torn_write: Option<PathBuf>,
    /// The number of commit groups that were read from the unsealed tails.
    pub replayed_groups: u64,
    /// The time that opening took.
    pub time: Duration,
}

/// A log that is open for writing. Share it between threads: concurrent appends share one sync.
///
/// Dropping it closes the log and ignores errors. Call [`close`](Self::close) to get them.
pub struct Store {
    versions: Arc<VersionSet>,
    group_commit: Arc<GroupCommit>,
    sealer: Arc<Sealer>,
    indexer: Arc<Indexer>,
    eraser: Eraser,
    reader: Reader,
    recovery: Recovery,
    segment_bytes: u64,
    /// `None` after closing.
    running: Mutex<Option<(Lock, BackgroundThreads)>>,
}

impl Store {
    /// Opens the log in `dir`, which must exist, and recovers it if it was not closed.
    pub fn open(dir: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Self::start(dir.as_ref(), &options, OpenMode::Existing)
    }

    /// Opens the log in `dir`, or creates an empty one there.
    pub fn open_or_create(dir: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Self::start(dir.as_ref(), &options, OpenMode::ExistingOrNew)
    }

    fn start(dir: &Path, options: &Options, open_mode: OpenMode) -> Result<Self, Error> {
        let (segment_bytes, started) = (options.segment_bytes, Instant::now());
        if !Options::SEGMENT_BYTES.contains(&segment_bytes) {
            return Err(ValidationError::SegmentBytes.into());
        }
        let (lock, mut loaded, created) =
            acquire(Directory::new(dir, options), options, open_mode)?;
        loaded.discard_unusable_files();
        let LoadedLog { manifest, version, log_state, tails, run_errors, .. } = loaded;
        let shared = Arc::new(SharedState::new(version, log_state.head));
        let versions = Arc::new(VersionSet::new(shared.clone(), manifest));

        let last_tail = tails.last().expect("a writer's manifest has a tail");
        let (journal, torn_write) = Journal::resume(&versions, last_tail, options)?;
        let sequencer = Sequencer::new(log_state, last_tail.tail.clone());
        let sealer = Arc::new(Sealer::new(versions.clone(), segment_bytes));
        let group_commit = Arc::new(GroupCommit::new(
            sequencer,
            journal,
            versions.clone(),
            sealer.clone(),
            options,
        ));
        let indexer = Arc::new(Indexer::new(versions.clone(), options.reserve_bytes()));
        indexer.rebuild_missing_runs(&run_errors)?;
        let replayed_groups = tails.iter().map(|tail| tail.groups.len() as u64).sum();
        let recovery = Recovery { created, torn_write, replayed_groups, time: started.elapsed() };

        let mut threads = BackgroundThreads::default();
        let result = match options.threads {
            true => threads.start(&versions, group_commit.clone(), sealer.clone(), indexer.clone()),
            false => Ok(()),
        };
        // After an error, dropping the store joins the threads that did start.
        let store = Self {
            eraser: Eraser::new(versions.clone()),
            versions,
            group_commit,
            sealer,
            indexer,
            reader: Reader(shared),
            recovery,
            segment_bytes,
            running: Mutex::new(Some((lock, threads))),
        };
        result.map(|()| store)
    }

    /// The result of recovery when the log was opened.
    pub fn recovery(&self) -> &Recovery {
        &self.recovery
    }

    /// The handle for reading and following the log.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Appends `batch`, and returns when it is durable.
    ///
    /// It rejects [reserved](crate::reserved) names, a batch ID that the source has used, and a
    /// closed source. So it is safe to resend a batch whose result is unknown, as after a crash:
    /// [`Error::RepeatedBatch`] means that the first attempt succeeded.
    pub fn append(&self, batch: Batch) -> Result<Appended, Error> {
        batch.check_unreserved()?;
        if batch.records().any(|record| record.stream == LINEAGE_STREAM) {
            return Err(
                ValidationError::Reserved { what: "the stream", name: LINEAGE_STREAM }.into()
            );
        }
        let Batch { source, batch_id, .. } = &batch;
        let (mut staging, status) = self.stage_batch(source, batch_id)?;
        let result = match status {
            BatchStatus::New => Ok(staging.push([batch])?),
            BatchStatus::Duplicate(earlier) => {
                let (source_name, batch_id) = (source.clone(), batch_id.clone());
                Err(Error::RepeatedBatch { source_name, batch_id, earlier: Box::new(earlier) })
            }
            BatchStatus::SourceClosed(closed_by) => {
                Err(Error::SourceClosed { source_name: source.clone(), closed_by })
            }
        };
        staging.finish().wait().and(result)
    }

    /// Acquires the writer's lock, for a caller that has its own append rules.
    pub fn stage(&self) -> Result<Staging<'_>, Error> {
        Staging::begin(&self.group_commit)
    }

    /// Acquires the writer's lock, and returns the status of `batch_id` in `source` under it. Files
    /// are read only while the lock is not held, so a slow lookup delays no other append.
    pub fn stage_batch(
        &self,
        source: &SourceName,
        batch_id: &BatchId,
    ) -> Result<(Staging<'_>, BatchStatus), Error> {
        stage_batch(&self.group_commit, source, batch_id)
    }

    /// Whether batches are staged, no thread is flushing, and a flush would be fast.
    pub fn is_idle(&self) -> bool {
        self.group_commit.is_idle()
    }

    /// Commits the staged batches on this thread, if the store [is idle](Self::is_idle). An async
    /// caller saves two wake-ups by calling this before it awaits a [`Commit`](crate::Commit).
    pub fn flush_if_idle(&self) {
        self.group_commit.flush_if_idle();
    }

    /// Compresses and indexes every event so far, as happens automatically when the tail is full.
    /// Returns the last sealed position.
    pub fn seal(&self) -> Result<Position, Error> {
        self.group_commit.seal_all()?;
        Ok(Position(self.versions.current().sealed()))
    }

    /// Executes the erasure that is logged at `erasure`, and all earlier ones: removes the payloads
    /// at `positions` from every file and cache. They must be ascending and less than `erasure`.
    ///
    /// It seals the tail and rewrites the affected segments one at a time, while appends and reads
    /// continue. If it fails or is interrupted, call it again for the remaining payloads. The
    /// caller determines which events an erasure covers, as `groundhog-domain` does.
    pub fn erase(
        &self,
        erasure: Position,
        positions: impl IntoIterator<Item = Position>,
    ) -> Result<(), Error> {
        let positions = positions
            .into_iter()
            .map(|position| position.0)
            .take_while(|&position| position < erasure.0);
        self.eraser.erase(erasure.0, positions, || self.group_commit.seal_all())
    }

    /// The position of the last completed erasure, or 0.
    pub fn erased_through(&self) -> Position {
        Position(self.versions.erased_through())
    }

    /// Does the work that the [background threads](Options::threads) would do when idle.
    pub fn maintain(&self) -> Result<(), Error> {
        self.stage()?.finish().wait()?;
        self.group_commit.write_marker_and_checkpoint()?;
        self.versions.check_fencing();
        self.versions.shared().check_open()?;
        while self.sealer.run_step()? || self.indexer.run_step()? {}
        Ok(())
    }

    /// Writes `socket` to the lock file, so that other processes can find this one's server.
    pub fn advertise(&self, socket: &Path) -> Result<(), Error> {
        self.running.lock().as_ref().ok_or(Error::Closed)?.0.advertise(socket)
    }

    /// Sizes and counters.
    pub fn stats(&self) -> Stats {
        let counters = self.group_commit.collect_stats();
        self.versions.current().collect_stats(counters)
    }

    /// The error that appends return, if the store is poisoned or closed.
    pub fn failure(&self) -> Option<Error> {
        self.versions.shared().terminal_error().cloned()
    }

    /// Whether another writer has taken over the log's storage. This store's data is then stale,
    /// may contain erased payloads, and should not be served.
    pub fn is_fenced(&self) -> bool {
        self.versions.is_fenced()
    }

    /// Commits the staged batches, ends followers, and releases the lock. Readers remain usable.
    pub fn close(&self) -> Result<(), Error> {
        // An erasure deletes files, so it must finish before the lock is released.
        let _erasures = self.eraser.block_erasures();
        let mut running = self.running.lock();
        let Some((_lock, threads)) = running.take() else {
            return self
                .failure()
                .filter(|error| !matches!(error, Error::Closed))
                .map_or(Ok(()), Err);
        };
        let result = self.stop_writing(threads);
        let dir = self.versions.dir();
        if self.versions.is_bulk_loading() && dir.session.is_none() {
            // The next open would roll it back too, but this frees the space now.
            recover_manifest(dir, false, self.segment_bytes)?;
        }
        result
    }

    fn stop_writing(&self, threads: BackgroundThreads) -> Result<(), Error> {
        let close = || self.group_commit.close(|| threads.join(&self.sealer, &self.indexer));
        self.versions.shared().poison_on_panic("close", close)
    }

    /// Creates a log that cannot be opened until [`finish_copy`](Self::finish_copy).
    pub(crate) fn start_copy(dir: &Path, options: &Options) -> Result<Self, Error> {
        Self::start(dir, options, OpenMode::Copy)
    }

    /// Makes all later appends commit atomically at [`finish_copy`](Self::finish_copy). No other
    /// thread may be appending.
    pub(crate) fn begin_bulk_load(&self) -> Result<(), Error> {
        self.group_commit.begin_bulk_load()
    }

    /// Closes the log, and passes a snapshot that reads from its files to `validate`. If that
    /// succeeds, it commits the unfinished copy or the bulk load.
    pub(crate) fn finish_copy<E: From<Error>>(
        self,
        options: &Options,
        validate: impl FnOnce(&Snapshot) -> Result<(), E>,
    ) -> Result<(), E> {
        let dir = self.versions.dir();
        if dir.session.is_some() {
            // A closed storage session accepts no manifest, so closing comes last.
            let is_bulk_loading = self.versions.is_bulk_loading();
            if is_bulk_loading {
                self.group_commit.seal_all()
            } else {
                self.stage()?.finish().wait()
            }?;
            validate(&self.reader.snapshot())?;
            if is_bulk_loading {
                self.versions.commit_remote_bulk_load()?;
            }
            return Ok(self.close()?);
        }
        let threads = self.running.lock().as_mut().map(|(_, threads)| std::mem::take(threads));
        self.stop_writing(threads.ok_or(Error::Closed)?)?;
        let manifest = Manifest { is_bulk_loading: false, ..self.versions.manifest() };
        let loaded = load(dir.clone(), options, manifest, RecoveryMode::Verifier)?;
        validate(&Snapshot { version: Arc::new(loaded.version), head: loaded.log_state.head })?;
        self.versions.commit_local_bulk_load()?;
        dir.remove(UNFINISHED_FILE)?;
        Ok(dir.sync(SyncPoint::ManifestName)?)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("reader", &self.reader).finish_non_exhaustive()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // The error has been logged, and the next open recovers a poisoned log.
        self.close().ok();
    }
}
