//! Erasure: rewriting segments without some of their payloads.

use std::collections::HashSet;
use std::iter::Peekable;
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::format::{FileKind, FileName, Records, SegmentEntry};
use crate::segment::write_segment;
use crate::tail::SequencedBatch;
use crate::version::VersionSet;
use crate::{Error, Record, ValidationError};

/// Removes payloads from every file, one segment at a time.
///
/// The erasure is logged before this starts, and the manifest records its completion last. Every
/// step is idempotent, so an interrupted erasure is run again from the start.
pub(crate) struct Eraser {
    versions: Arc<VersionSet>,
    /// Held while an erasure runs.
    lock: Mutex<()>,
}

impl Eraser {
    pub(crate) fn new(versions: Arc<VersionSet>) -> Self {
        Self { versions, lock: Mutex::default() }
    }

    /// Waits for the running erasure, if any, and blocks others while the guard lives.
    pub(crate) fn block_erasures(&self) -> MutexGuard<'_, ()> {
        self.lock.lock()
    }

    /// Removes the payloads at `positions`, which must be ascending, for the erasure logged at
    /// `erasure`. It calls `seal_all` first if that position is not sealed.
    pub(crate) fn erase(
        &self,
        erasure: u64,
        positions: impl Iterator<Item = u64>,
        seal_all: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let _lock = self.lock.lock();
        let versions = &*self.versions;
        versions.shared().check_open()?;
        versions.shared().poison_on_panic("erasure", || {
            if versions.current().sealed() < erasure {
                seal_all()?;
            }
            let mut positions = positions.skip_while(|&position| position == 0).peekable();
            while let Some(&position) = positions.peek()
                && let Some(&segment) = versions.current().segment_at(position)
            {
                let batches = self
                    .read_without_payloads(&segment, &mut positions)
                    .inspect_err(|error| versions.segment_store().report_corruption(error))?;
                self.rewrite_segment(segment, &batches)?;
            }
            self.delete_obsolete_files()?;
            // Writing a manifest syncs the directory first, so the deletions are durable before it.
            versions.record_erasure(erasure.min(versions.current().sealed()))
        })
    }

    /// Reads the batches of `segment`. It consumes the `positions` within the segment, and omits
    /// their payloads.
    fn read_without_payloads(
        &self,
        segment: &SegmentEntry,
        positions: &mut Peekable<impl Iterator<Item = u64>>,
    ) -> Result<Vec<Arc<SequencedBatch>>, Error> {
        let (mut batches, mut records) = (Vec::new(), Records::default());
        self.versions.segment_store().for_each_event_of(segment, |event| {
            let mut payload = event.payload;
            while let Some(position) = positions.next_if(|&position| position <= event.position.0) {
                assert_eq!(position, event.position.0, "the positions to erase must be ascending");
                payload = &[];
            }
            records.push(&event.content_hash, &Record { payload, ..event.record() });
            records.set_event_hash(records.len() - 1, &event.event_hash);
            if event.position == event.batch.last() {
                batches.push(
                    SequencedBatch::from_records(event, std::mem::take(&mut records)).map(Arc::new),
                );
            }
            ControlFlow::Continue(())
        })?;
        Ok(batches.into_iter().collect::<Result<_, ValidationError>>()?)
    }

    /// The new segment gets a new dictionary, because the old one is sampled from payloads. The
    /// runs contain only terms and positions, and remain valid.
    fn rewrite_segment(
        &self,
        old: SegmentEntry,
        batches: &[Arc<SequencedBatch>],
    ) -> Result<(), Error> {
        let dir = self.versions.dir();
        let name = dir.new_name(FileKind::Segment, old.name.first);
        self.versions.with_new_files(&[name], || {
            let new = SegmentEntry { name, bytes: write_segment(dir, name, batches)?, ..old };
            self.versions.replace_segment(&old, new)
        })?;
        // Deleted immediately, so that an erasure needs free space for only one segment.
        dir.remove(old.name)
    }

    /// Deletes torn writes and unreferenced copies of sealed events. A file that another thread is
    /// writing is an index or starts after the sealed events, and so is not affected.
    fn delete_obsolete_files(&self) -> Result<(), Error> {
        let (version, dir) = (self.versions.current(), self.versions.dir());
        let referenced: HashSet<_> = version.segments.iter().map(|segment| segment.name).collect();
        let is_obsolete = |name: &FileName| match name.kind {
            FileKind::Torn => true,
            FileKind::Segment | FileKind::Tail => {
                name.first <= version.sealed() && !referenced.contains(name)
            }
            FileKind::Index | FileKind::Manifest => false,
        };
        let mut obsolete: Vec<_> = dir.list_files()?.into_keys().filter(is_obsolete).collect();
        obsolete.sort();
        obsolete.into_iter().try_for_each(|name| dir.remove(name))
    }
}
