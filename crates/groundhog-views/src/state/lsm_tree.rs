//! The LSM tree of one collection or index of one tenant.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use roaring::RoaringTreemap;

use super::{DeadRangesByRun, Generation, Run, RunBuilder, Span, merge};
use crate::read_error::ReadError;
use crate::rows::MAX_NONBLOCKING_EVENTS;

/// A smaller run stays in memory: after a crash, making it again takes a few milliseconds.
const MIN_FILE_ENTRIES: u64 = 8192;
/// While disk space is low, runs of up to this total size stay in memory. Beyond it, reads fail.
const MAX_UNSAVED_BYTES: usize = 32 << 20;
const NONBLOCKING_LOCK_TIMEOUT: Duration = Duration::from_micros(100);
/// What an open file counts as, so that a bound on memory bounds descriptors too.
const FILE_WEIGHT_BYTES: usize = 512 << 10;
const TREE_WEIGHT_BYTES: usize = 8 << 10;

/// Oldest first, each starting where the last ended. Those in files come before those in memory.
pub(crate) type Runs = Arc<[Arc<Run>]>;

pub(crate) struct LsmTree {
    dir: PathBuf,
    /// `None` until the directory has been read.
    progress: Mutex<Option<Progress>>,
    /// For a collection, the positions of its rows as of the latest position that was scanned.
    pub live: Mutex<(u64, Arc<RoaringTreemap>)>,
    /// For an index, the key ranges that lookups skip. It is unset until there are any.
    dead_ranges: OnceLock<Mutex<Arc<DeadRangesByRun>>>,
    dead_range_bytes: AtomicUsize,
    runs_bytes: AtomicUsize,
    live_bytes: AtomicUsize,
    pub(super) last_used: AtomicU64,
}

struct Progress {
    runs: Runs,
    /// No event between the end of the last run and this position gives an entry.
    through: u64,
}

impl LsmTree {
    pub(super) fn new(dir: PathBuf) -> Self {
        let (dead_ranges, dead_range_bytes, runs_bytes, live_bytes, last_used) = Default::default();
        Self {
            dir,
            progress: Mutex::new(None),
            live: Mutex::default(),
            dead_ranges,
            dead_range_bytes,
            runs_bytes,
            live_bytes,
            last_used,
        }
    }

    /// Returns runs that cover the log at least up to `through`.
    ///
    /// `read` receives the current runs and the missing span. It reads a prefix of that span, and
    /// returns the entries, if there are any, and the position that it reached.
    pub(crate) fn catch_up(
        &self,
        generation: &Generation,
        through: u64,
        nonblocking: bool,
        mut read: impl FnMut(&Runs, Span) -> Result<(Option<RunBuilder>, u64), ReadError>,
    ) -> Result<Runs, ReadError> {
        let mut progress = match nonblocking {
            true => {
                self.progress.try_lock_for(NONBLOCKING_LOCK_TIMEOUT).ok_or(ReadError::WouldBlock)?
            }
            false => self.progress.lock(),
        };
        let progress = match &mut *progress {
            Some(progress)
                if !nonblocking || through <= progress.through + MAX_NONBLOCKING_EVENTS =>
            {
                progress
            }
            _ if nonblocking => return Err(ReadError::WouldBlock),
            unread => {
                let runs = self.account_runs(generation, generation.load(&self.dir)?);
                unread.insert(Progress { through: end(&runs), runs })
            }
        };
        while progress.through < through {
            let (entries, reached) =
                read(&progress.runs, Span { after: progress.through, through })?;
            if let Some(entries) = entries {
                let run = entries.finish(Span { after: end(&progress.runs), through: reached })?;
                let runs = progress.runs.iter().cloned().chain([Arc::new(run)]).collect();
                progress.runs = self.compact_runs(generation, runs, nonblocking)?;
            }
            progress.through = reached;
        }
        Ok(progress.runs.clone())
    }

    /// Merges the newest run with those before it that are not much larger.
    fn compact_runs(
        &self,
        generation: &Generation,
        runs: Vec<Arc<Run>>,
        nonblocking: bool,
    ) -> Result<Runs, ReadError> {
        let kept = merge::count_retained_runs(&runs, runs.len() - 1);
        if merge::entries(&runs[kept..]) >= MIN_FILE_ENTRIES || runs[kept].path().is_some() {
            if nonblocking {
                return Err(ReadError::WouldBlock);
            }
            let memory_bytes: usize = runs.iter().map(|run| run.memory_bytes()).sum();
            match self.save(generation, &runs) {
                Err(error) if error.is_storage_full() && memory_bytes <= MAX_UNSAVED_BYTES => {}
                result => return result,
            }
        }
        let kept = kept.max(count_files(&runs));
        if kept + 1 == runs.len() {
            return Ok(self.account_runs(generation, runs));
        }
        self.replace(generation, &runs, kept, RunBuilder::in_memory())
    }

    /// Puts all that is in memory into a file.
    fn save(&self, generation: &Generation, runs: &[Arc<Run>]) -> Result<Runs, ReadError> {
        let kept = merge::count_retained_runs(runs, count_files(runs));
        let estimated_bytes = runs[kept..].iter().map(|run| run.size_bytes()).sum();
        let file = generation.create(&self.dir, merge::span(&runs[kept..]), estimated_bytes)?;
        self.replace(generation, runs, kept, RunBuilder::in_file(file))
    }

    fn replace(
        &self,
        generation: &Generation,
        runs: &[Arc<Run>],
        kept: usize,
        merged: RunBuilder,
    ) -> Result<Runs, ReadError> {
        let (kept, replaced) = runs.split_at(kept);
        let merged = Arc::new(merge::merge(replaced, merged)?);
        // Readers keep these open. One that cannot be deleted is tried again at the next load.
        replaced
            .iter()
            .filter_map(|run| run.path())
            .for_each(|path| _ = generation.disk.remove(path));
        Ok(self.account_runs(generation, kept.iter().cloned().chain([merged]).collect()))
    }

    pub(super) fn checkpoint(&self, generation: &Generation) -> Result<(), ReadError> {
        if let Some(Progress { runs, .. }) = &mut *self.progress.lock()
            && runs.last().is_some_and(|run| run.path().is_none())
        {
            *runs = self.save(generation, runs)?;
        }
        Ok(())
    }

    fn account_runs(&self, generation: &Generation, runs: Vec<Arc<Run>>) -> Runs {
        let weight =
            |run: &Arc<Run>| run.memory_bytes() + run.path().map_or(0, |_| FILE_WEIGHT_BYTES);
        let bytes = TREE_WEIGHT_BYTES + runs.iter().map(weight).sum::<usize>();
        generation.update_open_bytes(self.runs_bytes.swap(bytes, Relaxed), bytes);
        runs.into()
    }

    /// Accounts for a change to [`live`](Self::live).
    pub(crate) fn account_live_rows(&self, generation: &Generation, live: &RoaringTreemap) {
        let bytes = live.serialized_size();
        generation.update_open_bytes(self.live_bytes.swap(bytes, Relaxed), bytes);
    }

    pub(crate) fn get_dead_ranges(&self) -> Option<Arc<DeadRangesByRun>> {
        self.dead_ranges.get().map(|by_run| by_run.lock().clone())
    }

    /// Replaces the cached ranges. Of two concurrent updates one is lost, which is a cache miss.
    pub(crate) fn set_dead_ranges(&self, generation: &Generation, by_run: DeadRangesByRun) {
        let bytes = by_run.values().map(|ranges| ranges.memory_bytes()).sum();
        let current = self.dead_ranges.get_or_init(Mutex::default);
        // Dropped after the lock is released.
        let _replaced = std::mem::replace(&mut *current.lock(), Arc::new(by_run));
        generation.update_open_bytes(self.dead_range_bytes.swap(bytes, Relaxed), bytes);
    }

    pub(super) fn weight_bytes(&self) -> usize {
        self.runs_bytes.load(Relaxed)
            + self.live_bytes.load(Relaxed)
            + self.dead_range_bytes.load(Relaxed)
    }
}

fn count_files(runs: &[Arc<Run>]) -> usize {
    runs.partition_point(|run| run.path().is_some())
}

fn end(runs: &[Arc<Run>]) -> u64 {
    runs.last().map_or(0, |run| run.span.through)
}
