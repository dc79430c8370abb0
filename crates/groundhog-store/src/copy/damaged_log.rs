//! Finding and reading the files of a damaged log.
//!
//! The file names define the order, so the manifest is optional. It only shows how much is missing.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::path::Path;

use crate::directory::{Directory, missing_file_error};
use crate::format::{FileKind, FileName, HEADER_BYTES, Manifest, TailEntry};
use crate::storage::RemoteLogState;
use crate::tail::{RecoveredTail, RecoveryMode, TailStatus, read_tail};
use crate::value::LogState;
use crate::version::SegmentStore;
use crate::version::log_exists;
use crate::{Damage, Error, Event, Head, LockOwner, Options, Role, Update, get_lock_owner};

pub(super) struct DamagedLog {
    pub segment_store: SegmentStore,
    manifest: Option<Manifest>,
    /// Segments and tails with their lengths, by first position.
    pub files: Vec<(FileName, u64)>,
    /// The tail of a log in a storage, until it is read.
    remote_state: Cell<Option<RecoveredTail>>,
}

impl DamagedLog {
    pub(super) fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        let mut dir = Directory::new(path, options);
        if let Some(opened) = dir.attach(Role::Reader, options)? {
            return Self::from_storage(dir, options, opened.state);
        }
        if !log_exists(&dir)? {
            return Err(Error::NoLog { dir: dir.path });
        }
        if let Some(LockOwner { socket }) = get_lock_owner(path)? {
            return Err(Error::Locked { dir: dir.path, socket });
        }
        let manifest = match Manifest::read(&dir) {
            Err(error @ Error::UnsupportedFormat { .. }) => return Err(error),
            other => other.ok(),
        };
        let mut files: Vec<_> = dir.list_files()?.into_iter().collect();
        files.retain(|(name, _)| matches!(name.kind, FileKind::Segment | FileKind::Tail));
        files.sort();
        Ok(Self {
            segment_store: SegmentStore::new(dir, options.cache_bytes, 0),
            manifest,
            files,
            remote_state: None.into(),
        })
    }

    /// In a remote storage, only the manifest identifies the files.
    fn from_storage(dir: Directory, options: &Options, state: Update) -> Result<Self, Error> {
        let mut remote_state = RemoteLogState::new_complete(&dir, &state)?;
        let status = remote_state
            .extend(&dir, state)
            .map_or_else(TailStatus::Damaged, |()| TailStatus::Clean);
        let RemoteLogState { mut manifest, recovered } = remote_state;
        manifest.tails.push(recovered.entry);
        let segments = manifest.segments.iter().map(|segment| (segment.name, segment.bytes));
        let files = segments.chain([(recovered.entry.name, 0)]).collect();
        let (segment_store, remote_state) = (
            SegmentStore::new(dir, options.cache_bytes, 0),
            Some(RecoveredTail { status, ..recovered }),
        );
        Ok(Self {
            segment_store,
            manifest: Some(manifest),
            files,
            remote_state: remote_state.into(),
        })
    }

    fn referenced(&self) -> impl Iterator<Item = FileName> {
        self.manifest.iter().flat_map(Manifest::names).filter(|name| name.kind != FileKind::Index)
    }

    /// Whether the file may belong to the log, as opposed to an interrupted operation.
    pub(super) fn is_needed(&self, name: FileName) -> bool {
        self.manifest.is_none() || self.referenced().any(|referenced| referenced == name)
    }

    pub(super) fn known_event_count(&self) -> u64 {
        let names = self.files.iter().map(|(name, _)| *name).chain(self.referenced());
        names.map(|name| name.first.saturating_sub(1)).max().unwrap_or_default()
    }

    /// The error for events missing after position `count`, if no existing file explains it.
    pub(super) fn find_missing_file(&self, count: u64, known_count: u64) -> Option<Error> {
        let exists = |name: &FileName| self.files.iter().any(|(file, _)| file == name);
        let dir = &self.segment_store.dir;
        match self.referenced().find(|name| name.first == count + 1 && !exists(name)) {
            Some(name) => Some(missing_file_error(dir.path_of(name))),
            None if count < known_count => {
                Some(Damage::at(&dir.path, 0, format!("no file has event {}", count + 1)))
            }
            // A log always ends in a tail, so without a manifest this detects the tail's loss.
            None if self.manifest.is_none()
                && self.files.last().is_none_or(|(name, _)| name.kind != FileKind::Tail) =>
            {
                Some(Damage::at(&dir.path, 0, "the manifest and the last tail are missing"))
            }
            None => None,
        }
    }

    /// Visits a file's events up to the first error. Also returns the last position found.
    pub(super) fn read(
        &self,
        name: FileName,
        bytes: u64,
        visit: Option<&mut impl FnMut(&Event<'_>) -> ControlFlow<()>>,
    ) -> (Result<(), Error>, u64) {
        if name.kind == FileKind::Segment {
            return (
                visit.map_or(Ok(()), |visit| self.segment_store.for_each_event(name, bytes, visit)),
                0,
            );
        }
        let recovered = match self.remote_state.take().map_or_else(|| self.read_tail(name), Ok) {
            Ok(recovered) => recovered,
            Err(error) => return (Err(error), 0),
        };
        if let Some(visit) = visit {
            let batches = recovered.tail.batches_from(0);
            _ = batches.iter().try_for_each(|batch| batch.visit(batch.positions(), &mut *visit));
        }
        let last = recovered.log_state.head.count.max(recovered.last_position_after_corruption);
        match recovered.status {
            TailStatus::Damaged(error) => return (Err(error), last),
            TailStatus::Torn(bytes) => {
                tracing::warn!(
                    "{name} ends in a torn write of {} bytes, which is left out",
                    bytes.len()
                );
            }
            TailStatus::Clean => {}
        }
        (Ok(()), last)
    }

    /// Reads the tail as an open one, because the manifest may predate its last group.
    fn read_tail(&self, name: FileName) -> Result<RecoveredTail, Error> {
        let unreferenced =
            TailEntry { name, capacity_bytes: 0, durable_bytes: HEADER_BYTES, open: true };
        let referenced = self
            .manifest
            .iter()
            .flat_map(|manifest| &manifest.tails)
            .find(|tail| tail.name == name);
        let entry =
            referenced.map_or(unreferenced, |&referenced| TailEntry { open: true, ..referenced });
        let before = LogState {
            head: Head { count: name.first.saturating_sub(1), ..Head::default() },
            ..LogState::default()
        };
        read_tail(&self.segment_store.dir, entry, before, 0, RecoveryMode::Reader)
    }
}
