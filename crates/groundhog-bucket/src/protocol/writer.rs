//! Appending commits and manifests, until another writer takes over.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use groundhog_store::{Error, File, ManifestUpdate, StorageError};
use parking_lot::Mutex;

use super::gc::{collect_garbage, delete_superseded_objects};
use super::keys::{COMMITS, MANIFESTS};
use super::record::{Commit, CommitHeader, Kind};
use super::{CommitLog, FileKey, Manifest, RetryingClient};
use crate::FencingCheck;
use crate::files::Files;

/// A start reads every unsealed commit, however small, so this many trigger a seal.
const MAX_UNSEALED_COMMITS: usize = 2048;
/// The number of checks between two full garbage collections, which delete delayed writes.
const CHECKS_PER_GC: u32 = 60;

pub(crate) struct Writer {
    id: u64,
    client: RetryingClient,
    files: Arc<Files>,
    /// Never held across a request.
    commit_log: Mutex<CommitLog>,
    /// Held while manifests are created or listed, and during garbage collection.
    gc_state: Mutex<GcState>,
    /// The reason that this writer has stopped. After an indeterminate write, garbage collection
    /// stops too.
    terminal_error: OnceLock<Error>,
    fenced: AtomicBool,
}

#[derive(Default)]
struct GcState {
    checks: u32,
    /// Files that were replaced since the last full garbage collection, which readers may still
    /// use.
    replaced: HashSet<FileKey>,
}

impl Writer {
    /// `commit_log` ends in this writer's fence. The garbage collection completes any interrupted
    /// erasure.
    pub(crate) fn start(id: u64, commit_log: CommitLog, files: Arc<Files>) -> Result<Self, Error> {
        files.apply_manifest(&commit_log.manifest)?;
        let (client, gc_state, terminal_error) =
            (commit_log.client.clone(), Mutex::default(), OnceLock::new());
        collect_garbage(&client, &commit_log.manifest, &HashSet::new())?;
        Ok(Self {
            id,
            client,
            files,
            commit_log: commit_log.into(),
            gc_state,
            terminal_error,
            fenced: false.into(),
        })
    }

    /// Runs `work`, which returns whether this is still the writer. On `false` or an error, the
    /// writer stops permanently.
    fn run_or_terminate(&self, work: impl FnOnce() -> Result<bool, Error>) -> Result<(), Error> {
        self.check_open()?;
        let reason = match work() {
            Ok(true) => return Ok(()),
            Ok(false) => return Err(self.fence()),
            Err(Error::Storage {
                cause: StorageError::Unreachable(reason) | StorageError::Rejected(reason),
                ..
            }) => self.client.error(StorageError::Indeterminate(reason)),
            Err(other) => self.client.error(StorageError::Indeterminate(other.to_string())),
        };
        Err(self.terminal_error.get_or_init(|| reason).clone())
    }

    fn fence(&self) -> Error {
        self.fenced.store(true, Relaxed);
        // A fenced writer does not learn of later erasures.
        self.files.disable_cache();
        let reason = self.client.error(StorageError::Fenced);
        self.terminal_error.get_or_init(|| reason.clone());
        reason
    }

    pub(crate) fn is_fenced(&self) -> bool {
        self.fenced.load(Relaxed)
    }

    fn check_open(&self) -> Result<(), Error> {
        self.terminal_error.get().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn create(&self, name: &str) -> Result<Box<dyn File>, Error> {
        self.check_open()?;
        // Under the lock, so that garbage collection sees every upload that its manifest could
        // delete.
        let commit_log = self.commit_log.lock();
        let key = FileKey {
            manifest: commit_log.manifest.number + 1,
            writer: self.id,
            name: name.into(),
        };
        Ok(self.files.create(key))
    }

    pub(crate) fn commit(&self, group: &[u8], last: u64) -> Result<(), Error> {
        self.append_commit(CommitHeader { kind: Kind::Group, last }, group)
    }

    fn append_commit(&self, header: CommitHeader, body: &[u8]) -> Result<(), Error> {
        let commit_log = self.commit_log.lock();
        let commit =
            Commit::new(commit_log.manifest.log, self.id, commit_log.next_number(), header);
        drop(commit_log);
        self.run_or_terminate(|| {
            self.client.create(&COMMITS.key(commit.number), &commit.encode(body))
        })?;
        self.commit_log.lock().commits.push_back(commit);
        Ok(())
    }

    pub(crate) fn needs_seal(&self, first: u64) -> bool {
        let commits = &self.commit_log.lock().commits;
        commits.len() - commits.partition_point(|commit| commit.header.last < first)
            >= MAX_UNSEALED_COMMITS
    }

    /// Fails if there is a newer writer, whose erasure is the usual reason for this call.
    pub(crate) fn manifest(&self) -> Result<Vec<u8>, Error> {
        self.confirm(&mut self.gc_state.lock())?;
        Ok(self.commit_log.lock().manifest.body.to_vec())
    }

    pub(crate) fn publish(&self, update: ManifestUpdate) -> Result<(), Error> {
        let mut gc_state = self.gc_state.lock();
        self.check_open()?;
        let mut next = self.build_next_manifest(update.sealed);
        next.header.erased = update.erased;
        next.header.files = self.files.keys_of(&update.files);
        next.body = update.manifest.into();
        self.replace_manifest(&mut gc_state, next)
    }

    /// The next manifest, which covers the commits up to the position `sealed`.
    fn build_next_manifest(&self, sealed: u64) -> Manifest {
        let commit_log = self.commit_log.lock();
        let (mut next, mut before) = (commit_log.manifest.clone(), None);
        (next.number, next.header.sealed) = (next.number + 1, sealed);
        for commit in commit_log.commits.iter().take_while(|commit| commit.header.last <= sealed) {
            let kind = commit.header.kind;
            // A writer that closed the log never conflicts with the fence after its close.
            if before.replace(kind) != Some(Kind::Close) && kind == Kind::Fence {
                next.header.fences.push(commit.number);
            }
            next.header.covered = commit.number;
        }
        next
    }

    fn replace_manifest(&self, gc_state: &mut GcState, next: Manifest) -> Result<(), Error> {
        let with_write_timeout = self.client.with_write_timeout();
        self.run_or_terminate(|| {
            Ok(with_write_timeout.create(&MANIFESTS.key(next.number), &next.encode(&next.body))?
                && with_write_timeout.confirm(next.number, FencingCheck::Seal)?)
        })?;
        let mut commit_log = self.commit_log.lock();
        let last = commit_log.manifest.clone();
        commit_log.set_manifest(next.clone());
        drop(commit_log);

        let listed: HashSet<_> = next.header.files.iter().collect();
        for file in last.header.files.iter().filter(|file| !listed.contains(file)) {
            self.files.unregister(&file.name);
            gc_state.replaced.insert(file.clone());
        }
        if next.header.erased != last.header.erased {
            gc_state.replaced.clear();
            return self.run_or_terminate(|| {
                self.files.cache.bind_to_manifest(&next)?;
                collect_garbage(&with_write_timeout, &next, &self.files.keys()).map(|()| true)
            });
        }
        if let Err(error) = delete_superseded_objects(&self.client, &last, &next) {
            tracing::warn!("{error}; a later garbage collection will delete the obsolete objects");
        }
        Ok(())
    }

    /// A writer with an indeterminate write checks too, because it still serves reads. It may find
    /// its own last manifest, which only makes it stop earlier than necessary.
    fn confirm(&self, _: &mut GcState) -> Result<(), Error> {
        let own = self.commit_log.lock().manifest.number;
        if self.client.find_highest_manifest(own, None)? == Some(own) {
            Ok(())
        } else {
            Err(self.fence())
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        // The lock's holder is about to confirm, or has just done so.
        let Some(mut gc_state) = self.gc_state.try_lock() else { return self.check_open() };
        self.confirm(&mut gc_state)?;
        self.check_open()?;
        gc_state.checks += 1;
        if gc_state.checks.is_multiple_of(CHECKS_PER_GC) {
            let manifest = self.commit_log.lock().manifest.clone();
            let mut retained = self.files.keys();
            retained.extend(gc_state.replaced.drain());
            collect_garbage(&self.client, &manifest, &retained)?;
        }
        Ok(())
    }

    pub(crate) fn close(&self) -> Result<(), Error> {
        let mut gc_state = self.gc_state.lock();
        let commit_log = self.commit_log.lock();
        let (last, sealed, covered) = (
            commit_log.last_position(),
            commit_log.manifest.header.sealed,
            commit_log.manifest.header.covered,
        );
        drop(commit_log);
        // Otherwise each start and stop of a log with nothing to seal would leave two commits.
        let next = self.build_next_manifest(sealed);
        if next.header.covered > covered {
            self.replace_manifest(&mut gc_state, next)?;
        }
        self.append_commit(CommitHeader { kind: Kind::Close, last }, &[])?;
        self.terminal_error.get_or_init(|| Error::Closed);
        Ok(())
    }
}
