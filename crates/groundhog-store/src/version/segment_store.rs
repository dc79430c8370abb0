//! Access to a log's sealed files, and the corruption that was found in them.
//!
//! A snapshot opens a segment lazily, and by then an erasure may have deleted the file. The read
//! then continues in the replacement, which has the same positions and lacks the erased payloads.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use crate::cache::Cache;
use crate::directory::Directory;
use crate::format::{FileName, Manifest, RunEntry, SegmentEntry};
use crate::index::{Chunk, Field, MemoryIndex, Postings, Run, SortedPostings, Term, write_run};
use crate::notify::Notify;
use crate::segment::Segment;
use crate::{CorruptionReport, Error, Event};

const MAX_CORRUPTION_REPORTS: usize = 64;

pub(crate) struct SegmentStore {
    pub dir: Directory,
    pub cache: Arc<Cache>,
    /// The manifest's hash seed.
    pub seed: u64,
    /// Notified when a run may need merging or rebuilding.
    pub index_notify: Notify,
    corruption_reports: Mutex<Vec<CorruptionReport>>,
    /// The newest replacement of each segment that an erasure has rewritten, by first position.
    replaced_segments: RwLock<HashMap<u64, SegmentEntry>>,
    /// The most recent fallback index, and its segment's ID.
    fallback_index: Mutex<Option<(u64, Arc<MemoryIndex>)>>,
}

impl SegmentStore {
    pub(crate) fn new(dir: Directory, cache_bytes: u64, seed: u64) -> Self {
        let (index_notify, corruption_reports, replaced_segments, fallback_index) =
            Default::default();
        Self {
            dir,
            cache: Arc::new(Cache::new(cache_bytes)),
            seed,
            index_notify,
            corruption_reports,
            replaced_segments,
            fallback_index,
        }
    }

    /// Visits the events of the file `name` in order, up to the first corrupt one. It ignores
    /// replacements.
    pub(crate) fn for_each_event(
        &self,
        name: FileName,
        bytes: u64,
        visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        Segment::open(&self.dir, &self.cache, name, bytes, self.cache.purge_count())?
            .for_each_event(visit)
    }

    /// Runs `work` on the current segment for the events of `entry`. If an erasure replaces that
    /// segment meanwhile, which deletes a remote file, it reruns `work` on the replacement.
    #[inline]
    pub(crate) fn with_segment<T>(
        &self,
        entry: &SegmentEntry,
        mut work: impl FnMut(&Segment<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        loop {
            let purge_count = self.cache.purge_count();
            let newest = if purge_count == 0 { *entry } else { self.resolve_segment(entry) };
            let segment =
                Segment::open(&self.dir, &self.cache, newest.name, newest.bytes, purge_count);
            match segment.and_then(|segment| work(&segment)) {
                Err(error @ Error::Storage { .. }) => return Err(error),
                Err(_) if self.find_replacement(&newest)? => {}
                result => return result,
            }
        }
    }

    /// Visits each event of a segment once and in order, up to the first corrupt one.
    pub(crate) fn for_each_event_of(
        &self,
        entry: &SegmentEntry,
        mut visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut visited = 0;
        self.with_segment(entry, |segment| {
            let mut seen = 0;
            segment.for_each_event(|event| {
                seen += 1;
                if seen <= visited {
                    return ControlFlow::Continue(());
                }
                visited = seen;
                visit(event)
            })
        })
    }

    /// Redirects readers of `old` to `new`, and purges `old` from the cache.
    pub(crate) fn supersede(&self, old: &SegmentEntry, new: SegmentEntry) {
        let mut replaced_segments = self.replaced_segments.write();
        // A reader may call this with an entry from a manifest that is already stale.
        let newest = replaced_segments.entry(old.name.first).or_insert(new);
        if newest == old {
            *newest = new;
        }
        self.cache.purge(old.name.id);
    }

    pub(crate) fn resolve_segment(&self, entry: &SegmentEntry) -> SegmentEntry {
        *self.replaced_segments.read().get(&entry.name.first).unwrap_or(entry)
    }

    /// Whether `failed` has a replacement. One by a writer in another process is only in the
    /// manifest.
    #[cold]
    fn find_replacement(&self, failed: &SegmentEntry) -> Result<bool, Error> {
        let is_replacement = |other: &&SegmentEntry| {
            (other.name.first, other.log_state) == (failed.name.first, failed.log_state)
                && *other != failed
        };
        if self.resolve_segment(failed) == *failed {
            match Manifest::read(&self.dir)
                .map(|now| now.segments.iter().find(is_replacement).copied())
            {
                Ok(Some(new)) => self.supersede(failed, new),
                // An unreachable storage is no evidence of corruption.
                Err(error @ Error::Storage { .. }) => return Err(error),
                _ => {}
            }
        }
        Ok(self.resolve_segment(failed) != *failed)
    }

    /// Writes `index` as the run `name`, which covers the positions through `last`, and opens it.
    pub(crate) fn create_run(
        &self,
        name: FileName,
        last: u64,
        index: &impl SortedPostings,
    ) -> Result<Arc<Run>, Error> {
        let bytes = write_run(&self.dir, name, index)?;
        Run::open(&self.dir, &self.cache, RunEntry { name, bytes, last }).map(Arc::new)
    }

    /// Indexes a segment by reading it.
    pub(crate) fn build_index(&self, entry: &SegmentEntry) -> Result<MemoryIndex, Error> {
        let mut index = MemoryIndex::new(entry.name.first, self.seed);
        self.for_each_event_of(entry, |event| {
            index.add(event);
            ControlFlow::Continue(())
        })?;
        Ok(index)
    }

    /// The in-memory index of a segment that no valid run covers. One is built at a time, to bound
    /// memory.
    fn fallback_index(&self, entry: &SegmentEntry) -> Result<Arc<MemoryIndex>, Error> {
        match &mut *self.fallback_index.lock() {
            Some((id, index)) if *id == entry.name.id => Ok(index.clone()),
            last => {
                let mut index = self.build_index(entry)?;
                index.merge_pending_terms();
                Ok(last.insert((entry.name.id, Arc::new(index))).1.clone())
            }
        }
    }

    pub(crate) fn corruption_reports(&self) -> Vec<CorruptionReport> {
        self.corruption_reports.lock().clone()
    }

    /// Logs the first occurrence of each corruption, and counts it for the statistics.
    #[cold]
    pub(crate) fn report_corruption(&self, error: &Error) {
        let Error::Damaged(damage) = error else { return };
        self.dir.session.iter().for_each(|session| session.invalidate_cache());
        let mut reports = self.corruption_reports.lock();
        let last_seen = self.dir.clock.now();
        if let Some(report) = reports.iter_mut().find(|report| report.damage == *damage) {
            (report.count, report.last_seen) = (report.count + 1, last_seen);
        } else if reports.len() < MAX_CORRUPTION_REPORTS {
            tracing::error!("{damage}");
            reports.push(CorruptionReport { damage: damage.clone(), count: 1, last_seen });
        }
    }
}

/// The postings of a segment that no valid run covers.
pub(crate) struct FallbackPostings<'a>(pub &'a SegmentStore, pub &'a SegmentEntry);

impl Postings for FallbackPostings<'_> {
    fn chunk(&self, term: &Term, at: u64, chunk: &mut Chunk) -> Result<bool, Error> {
        let Self(segment_store, entry) = self;
        if !term.is_batch() {
            return segment_store.fallback_index(entry)?.chunk(term, at, chunk);
        }
        // Every append looks up its batch ID in every segment, and the pages suffice for that.
        segment_store.with_segment(entry, |segment| {
            *chunk = Chunk { upto: u64::MAX, ..Chunk::default() };
            segment.for_each_batch(|batch| {
                let hash = Field::hash_batch(segment_store.seed, batch.source, batch.batch_id);
                if term.as_hash() == Some(hash) {
                    chunk.positions.push(batch.appended.first.0);
                }
            })
        })?;
        Ok(true)
    }

    fn term_after(&self, term: &Term) -> Result<Option<Term>, Error> {
        self.0.fallback_index(self.1)?.term_after(term)
    }
}
