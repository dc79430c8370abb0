//! The writer's changes to the set of files.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{SegmentStore, Version};
use crate::Error;
use crate::directory::Directory;
use crate::format::{FileName, Manifest, RunEntry, SegmentEntry, TailEntry};
use crate::index::Run;
use crate::read::SharedState;

/// Keeps the manifest and the readers' [`Version`] consistent.
///
/// Every change has the same order: the caller syncs the new files, the manifest is replaced, the
/// new version is published, and the obsolete files are deleted. An error that leaves the stored
/// manifest unknown poisons the log. Any other error changes nothing.
///
/// During a *bulk load*, changes apply only to the manifest in memory. The new files stay
/// unreferenced until one manifest commits them all, and recovery deletes them otherwise.
pub(crate) struct VersionSet {
    shared: Arc<SharedState>,
    segment_store: Arc<SegmentStore>,
    manifest: Mutex<Manifest>,
}

impl VersionSet {
    pub(crate) fn new(shared: Arc<SharedState>, manifest: Manifest) -> Self {
        let segment_store = shared.version().segment_store.clone();
        Self { shared, segment_store, manifest: Mutex::new(manifest) }
    }

    pub(crate) fn shared(&self) -> &Arc<SharedState> {
        &self.shared
    }

    pub(crate) fn segment_store(&self) -> &SegmentStore {
        &self.segment_store
    }

    pub(crate) fn dir(&self) -> &Directory {
        &self.segment_store.dir
    }

    pub(crate) fn current(&self) -> Arc<Version> {
        self.shared.version()
    }

    pub(crate) fn manifest(&self) -> Manifest {
        self.manifest.lock().clone()
    }

    /// The position of the last completed erasure, or 0.
    pub(crate) fn erased_through(&self) -> u64 {
        self.manifest.lock().erased
    }

    pub(crate) fn is_bulk_loading(&self) -> bool {
        self.manifest.lock().is_bulk_loading
    }

    /// Poisons the log if another writer has taken over its storage. An unreachable storage is
    /// ignored, because it accepts no commit either.
    pub(crate) fn check_fencing(&self) {
        if let Some(Err(error)) = self.dir().session.as_ref().map(|session| session.check()) {
            self.shared.poison_if_indeterminate(error);
        }
    }

    pub(crate) fn is_fenced(&self) -> bool {
        self.dir().session.as_ref().is_some_and(|session| session.is_fenced())
    }

    /// Replaces the manifest's last tail entry with `entries`.
    pub(crate) fn replace_last_tail(&self, entries: &[TailEntry]) -> Result<(), Error> {
        let edit = |manifest: &mut Manifest| {
            manifest.tails.pop();
            manifest.tails.extend(entries);
        };
        self.update_manifest(edit, |_| {})
    }

    /// Replaces the oldest tail with its `segment` and `run`.
    pub(crate) fn add_segment(&self, segment: SegmentEntry, run: Arc<Run>) -> Result<(), Error> {
        let entry = run.entry;
        self.update_manifest(
            |manifest| {
                manifest.tails.retain(|tail| tail.name.first != segment.name.first);
                manifest.segments.push(segment);
                manifest.runs.push(entry);
            },
            |version| {
                version.tails.remove(0);
                Arc::make_mut(&mut version.segments).push(segment);
                version.runs.push(run);
            },
        )
    }

    /// Replaces the segment `old` with `new`, and redirects its readers. The caller deletes `old`.
    pub(crate) fn replace_segment(
        &self,
        old: &SegmentEntry,
        new: SegmentEntry,
    ) -> Result<(), Error> {
        let replace = |segments: &mut [SegmentEntry]| {
            segments[segments.partition_point(|other| other.name.first < new.name.first)] = new;
        };
        self.update_manifest(
            |manifest| replace(&mut manifest.segments),
            |version| replace(Arc::make_mut(&mut version.segments).as_mut_slice()),
        )?;
        self.segment_store.supersede(old, new);
        Ok(())
    }

    /// Replaces the runs within the positions of `span`, if any, with `run`, if any.
    pub(crate) fn replace_runs(&self, span: RunEntry, run: Option<Arc<Run>>) -> Result<(), Error> {
        fn replace<T>(runs: &mut Vec<T>, span: RunEntry, new: Option<T>, last: fn(&T) -> u64) {
            let start = runs.partition_point(|run| last(run) < span.name.first);
            let end = runs.partition_point(|run| last(run) <= span.last);
            runs.splice(start..end, new);
        }
        let entry = run.as_ref().map(|run| run.entry);
        self.update_manifest(
            |manifest| replace(&mut manifest.runs, span, entry, |run| run.last),
            |version| replace(&mut version.runs, span, run, |run| run.entry.last),
        )
    }

    /// Records that every erasure through `position` is complete.
    pub(crate) fn record_erasure(&self, position: u64) -> Result<(), Error> {
        self.update_manifest(|manifest| manifest.erased = manifest.erased.max(position), |_| {})
    }

    /// Starts a bulk load. Every event must be sealed, because a rollback keeps no tail.
    pub(crate) fn begin_bulk_load(&self) -> Result<(), Error> {
        let mut manifest = self.manifest.lock();
        // A remote storage collects unreferenced files itself, and so needs no rollback record.
        if self.dir().session.is_none() {
            let base = Manifest { tails: Vec::new(), is_bulk_loading: true, ..manifest.clone() };
            base.write(self.dir()).map_err(|error| self.shared.poison(error))?;
        }
        manifest.is_bulk_loading = true;
        Ok(())
    }

    /// Commits a bulk load to a remote storage, which must still be open.
    pub(crate) fn commit_remote_bulk_load(&self) -> Result<(), Error> {
        self.update_manifest(|manifest| manifest.is_bulk_loading = false, |_| {})
    }

    /// Commits the bulk load, if any, of a local log whose writer has closed.
    pub(crate) fn commit_local_bulk_load(&self) -> Result<(), Error> {
        let mut manifest = self.manifest.lock();
        if std::mem::take(&mut manifest.is_bulk_loading) {
            manifest.write(self.dir())?;
        }
        Ok(())
    }

    /// Runs `work`, which creates the files `names` and adds them to the manifest. If it fails,
    /// they are deleted, unless the stored manifest may reference them.
    pub(crate) fn with_new_files(
        &self,
        names: &[FileName],
        work: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let result = work().map_err(|error| self.shared.poison_if_indeterminate(error));
        if result.is_err() && self.shared.check_open().is_ok() {
            names.iter().for_each(|&name| self.dir().discard(name));
        }
        result
    }

    fn update_manifest(
        &self,
        edit_manifest: impl FnOnce(&mut Manifest),
        edit_version: impl FnOnce(&mut Version),
    ) -> Result<(), Error> {
        let mut manifest = self.manifest.lock();
        self.shared.check_open()?;
        let mut next = manifest.clone();
        edit_manifest(&mut next);
        // It poisons before the lock is released, so no other thread edits a stale manifest.
        self.shared.poison_on_panic("manifest update", || {
            if !next.is_bulk_loading {
                next.write(self.dir())
                    .map_err(|error| self.shared.poison_if_indeterminate(error))?;
            }
            self.shared.update_version(edit_version);
            Ok::<_, Error>(())
        })?;

        let obsolete: Vec<_> = manifest
            .run_and_tail_names()
            .filter(|old| next.run_and_tail_names().all(|new| new != *old))
            .collect();
        *manifest = next;
        drop(manifest);
        obsolete.into_iter().for_each(|name| self.dir().discard(name));
        Ok(())
    }
}
