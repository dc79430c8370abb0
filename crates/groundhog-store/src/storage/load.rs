//! Loading a log from a remote storage.

use std::sync::Arc;

use super::Update;
use crate::directory::Directory;
use crate::format::{FileKind, FileName, Manifest, TailEntry};
use crate::tail::RecoveredTail;
use crate::version::SegmentStore;
use crate::version::Version;
use crate::version::{LoadedLog, open_runs, unfinished_copy_error};
use crate::{Damage, Error, Options};

/// A manifest, and the groups after it as one tail.
pub(crate) struct RemoteLogState {
    pub manifest: Manifest,
    pub recovered: RecoveredTail,
}

impl RemoteLogState {
    /// Parses the manifest of the first `update`.
    pub(crate) fn new(dir: &Directory, update: &Update) -> Result<Self, Error> {
        let bytes = update.manifest.as_deref().expect("a first update has a manifest");
        Manifest::from_storage(dir, bytes).map(Self::after)
    }

    /// Like [`new`](Self::new), but fails if the storage holds an unfinished first copy.
    pub(crate) fn new_complete(dir: &Directory, update: &Update) -> Result<Self, Error> {
        let remote_state = Self::new(dir, update)?;
        if remote_state.manifest.is_bulk_loading {
            Err(unfinished_copy_error(dir.location().into()))
        } else {
            Ok(remote_state)
        }
    }

    fn after(manifest: Manifest) -> Self {
        let sealed = manifest.sealed();
        let name = FileName { kind: FileKind::Tail, first: sealed.head.count + 1, id: 0 };
        let entry = TailEntry { name, capacity_bytes: 0, durable_bytes: 0, open: true };
        Self { recovered: RecoveredTail::empty(entry, sealed, manifest.seed), manifest }
    }

    /// Switches to a later `manifest`, and keeps the batches that it does not cover.
    pub(crate) fn replace_manifest(&mut self, manifest: Manifest) {
        let earlier = std::mem::replace(self, Self::after(manifest)).recovered;
        let first = self.recovered.entry.name.first;
        if earlier.log_state.head.count >= first {
            let batches = earlier.tail.batches_from(0).into_iter();
            let kept = batches.filter(|batch| batch.appended.first.0 >= first);
            kept.for_each(|batch| self.recovered.tail.push(batch));
            self.recovered.log_state = earlier.log_state;
        }
    }

    /// Adds the groups of `update`, up to the first that is invalid.
    pub(crate) fn extend(&mut self, dir: &Directory, update: Update) -> Result<(), Error> {
        for group in update.groups {
            if self.recovered.add_group(&group).is_none() {
                let count = self.recovered.log_state.head.count;
                let reason = format!(
                    "invalid commit group: it is malformed or does not start at position {}",
                    count + 1
                );
                return Err(Damage::at(dir.location(), 0, reason));
            }
        }
        update.damage.map_or(Ok(()), Err)
    }

    /// Builds a version, and reuses the runs of `open`. Also returns the errors of unusable runs.
    pub(crate) fn version(
        &self,
        segment_store: &Arc<SegmentStore>,
        open: Option<&Version>,
    ) -> Result<(Version, Vec<Error>), Error> {
        let open = open.map_or(&[][..], |version| &version.runs);
        let (runs, run_errors) =
            open_runs(segment_store, self.manifest.runs.iter().copied(), open)?;
        let segments = Arc::new(self.manifest.segments.clone());
        let tails = vec![self.recovered.tail.clone()];
        Ok((Version { segment_store: segment_store.clone(), segments, runs, tails }, run_errors))
    }

    /// Adds the first update's groups, and returns the first [`version`](Self::version).
    pub(crate) fn open(
        &mut self,
        dir: Directory,
        options: &Options,
        state: Update,
    ) -> Result<(Version, Vec<Error>), Error> {
        self.extend(&dir, state)?;
        self.version(
            &Arc::new(SegmentStore::new(dir, options.cache_bytes, self.manifest.seed)),
            None,
        )
    }

    /// Like [`load`](crate::version::load()), it reads nothing of a segment.
    pub(crate) fn load(
        mut self,
        dir: Directory,
        options: &Options,
        state: Update,
    ) -> Result<LoadedLog, Error> {
        let (version, run_errors) = self.open(dir, options, state)?;
        let Self { manifest, recovered } = self;
        let (log_state, tails) = (recovered.log_state, vec![recovered]);
        Ok(LoadedLog { manifest, version, log_state, tails, run_errors, unreferenced: Vec::new() })
    }
}
