//! The write-ahead log: the tail's file, or the commits of a remote storage.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::sequencer::Group;
use crate::format::{FileName, TailEntry};
use crate::tail::{RecoveredTail, TailFile, encode_group};
use crate::version::VersionSet;
use crate::{Error, Options, StorageSession};

/// Makes groups durable, one at a time. Only the flush leader has access to it.
pub(crate) enum Journal {
    File {
        file: TailFile,
        /// The length of each new tail file.
        capacity_bytes: u64,
    },
    /// A remote commit is atomic, so it needs no tail files, markers or checkpoints.
    Remote {
        session: Arc<dyn StorageSession>,
        commit_interval: Duration,
        next_commit_time: Instant,
        /// Whether groups are skipped, because their events are committed only as segments.
        is_bulk_loading: bool,
    },
}

impl Journal {
    /// Continues after `last_tail`. Also returns the path of the quarantined torn write, if any.
    pub(crate) fn resume(
        versions: &VersionSet,
        last_tail: &RecoveredTail,
        options: &Options,
    ) -> Result<(Self, Option<PathBuf>), Error> {
        let Some(session) = versions.dir().session.clone() else {
            let (file, torn_write) = TailFile::resume(versions.dir(), last_tail)?;
            let capacity_bytes = options.segment_bytes;
            return Ok((Self::File { file, capacity_bytes }, torn_write));
        };
        let journal = Self::Remote {
            session,
            commit_interval: options.commit_interval,
            next_commit_time: Instant::now(),
            is_bulk_loading: versions.is_bulk_loading(),
        };
        Ok((journal, None))
    }

    fn file(&self) -> Option<&TailFile> {
        match self {
            Self::File { file, .. } => Some(file),
            Self::Remote { .. } => None,
        }
    }

    /// Whether a commit takes only one local write and one sync.
    pub(super) fn can_commit_inline(&self) -> bool {
        self.file().is_some_and(|file| file.entry.open)
    }

    /// Whether no marker follows the last group.
    pub(super) fn needs_marker(&self) -> bool {
        self.file().is_some_and(|file| file.needs_marker)
    }

    /// Whether more of the tail is durable than the manifest records.
    pub(super) fn needs_checkpoint(&self) -> bool {
        self.file().is_some_and(|file| file.recorded_bytes < file.entry.durable_bytes)
    }

    /// The earliest time for the next commit, which may be in the past.
    pub(super) fn next_commit_time(&self) -> Option<Instant> {
        match self {
            Self::File { .. } => None,
            Self::Remote { next_commit_time, .. } => Some(*next_commit_time),
        }
    }

    pub(super) fn begin_bulk_load(&mut self) {
        if let Self::Remote { is_bulk_loading, .. } = self {
            *is_bulk_loading = true;
        }
    }

    /// Makes `group` durable. An empty group is written as a marker.
    pub(super) fn commit(&mut self, versions: &VersionSet, group: &Group) -> Result<(), Error> {
        let head = &group.log_state.head;
        match self {
            Self::File { file, .. } => {
                if !file.entry.open {
                    file.entry.open = true;
                    versions.replace_last_tail(&[file.entry])?;
                }
                file.commit(&group.batches, &head.chain)
            }
            Self::Remote { is_bulk_loading: true, .. } => Ok(()),
            Self::Remote { session, commit_interval, next_commit_time, .. } => {
                *next_commit_time = Instant::now() + *commit_interval;
                let mut bytes = Vec::new();
                encode_group(&mut bytes, &group.batches, &head.chain);
                session.commit(&bytes, head.count)
            }
        }
    }

    /// Closes the current tail file, and sends later groups to a new one named `next`.
    pub(super) fn rotate(&mut self, versions: &VersionSet, next: FileName) -> Result<(), Error> {
        if let Self::File { file, capacity_bytes, .. } = self {
            let next = TailFile::create(versions.dir(), next, *capacity_bytes)?;
            versions.replace_last_tail(&[TailEntry { open: false, ..file.entry }, next.entry])?;
            *file = next;
        }
        Ok(())
    }

    /// Writes the tail's durable length to the manifest.
    pub(super) fn checkpoint_tail_length(&mut self, versions: &VersionSet) {
        let Self::File { file, .. } = self else { return };
        // Without the checkpoint, the tail is as safe as under load. An indeterminate error has
        // already poisoned the log.
        versions.shared().ignore_retryable_error(versions.replace_last_tail(&[file.entry])).ok();
        file.recorded_bytes = file.entry.durable_bytes;
    }

    /// Records that no group follows.
    pub(super) fn close(&mut self, versions: &VersionSet) -> Result<(), Error> {
        let shared = versions.shared();
        match self {
            Self::File { file, .. } if file.entry.open => {
                let closed = TailEntry { open: false, ..file.entry };
                shared.ignore_retryable_error(versions.replace_last_tail(&[closed]))
            }
            Self::File { .. } => Ok(()),
            Self::Remote { session, .. } => session.close().map_err(|error| shared.poison(error)),
        }
    }
}
