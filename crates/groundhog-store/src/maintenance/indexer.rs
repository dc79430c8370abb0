//! Index maintenance: dropping corrupt runs, merging runs, and rebuilding missing ones.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::Error;
use crate::format::{FileKind, RunEntry, SegmentEntry};
use crate::index::{Merge, Run, SortedPostings};
use crate::notify::Notify;
use crate::version::{Version, VersionSet};

/// The number of runs of one level that are merged. A position is rewritten each time the log grows
/// by this factor, and a lookup queries fewer than this many runs of each level.
const FAN_IN: usize = 8;

enum IndexTask {
    Drop(RunEntry, Error),
    Merge(Vec<Arc<Run>>),
    Rebuild(SegmentEntry),
}

/// Keeps the index runs valid, complete and few. Query results never depend on its progress.
///
/// A merge is postponed while it would leave less than `min_free_bytes`, and closing cancels it.
pub(crate) struct Indexer {
    versions: Arc<VersionSet>,
    min_free_bytes: u64,
    /// Held while a task runs.
    lock: Mutex<()>,
}

impl Indexer {
    pub(crate) fn new(versions: Arc<VersionSet>, min_free_bytes: u64) -> Self {
        Self { versions, min_free_bytes, lock: Mutex::default() }
    }

    /// Notified when a run is added or found corrupt.
    pub(crate) fn work_notify(&self) -> &Notify {
        &self.versions.segment_store().index_notify
    }

    /// Indexes every segment that has no run. `run_errors` says why some runs could not be opened.
    /// A retryable error leaves the rest to the background thread.
    pub(crate) fn rebuild_missing_runs(&self, run_errors: &[Error]) -> Result<(), Error> {
        run_errors.iter().for_each(|error| self.report_run_error(error));
        let has_unindexed = || find_unindexed_segment(&self.versions.current()).is_some();
        if has_unindexed() {
            let path = self.versions.dir().path.display();
            tracing::warn!("indexing the segments of {path} that have no index");
        }
        while has_unindexed() {
            if let Err(error) = self.run_step() {
                return self.versions.shared().ignore_retryable_error(Err(error));
            }
        }
        Ok(())
    }

    /// Runs the task with the highest priority. Returns whether there was one.
    pub(crate) fn run_step(&self) -> Result<bool, Error> {
        let _lock = self.lock.lock();
        let shared = self.versions.shared();
        shared.check_open()?;
        let Some(task) = self.select_task()? else { return Ok(false) };
        shared.poison_on_panic("index task", || self.run_task(task)).map(|()| true)
    }

    /// Merging precedes rebuilding, so that a long rebuild keeps few files open.
    fn select_task(&self) -> Result<Option<IndexTask>, Error> {
        let version = self.versions.current();
        let drop_if_failed =
            |run: &Arc<Run>| Some(IndexTask::Drop(run.entry, run.error.get()?.clone()));
        if let Some(task) = version.runs.iter().find_map(drop_if_failed) {
            return Ok(Some(task));
        }
        if let Some(runs) = find_mergeable_runs(&version) {
            let bytes: u64 = runs.iter().map(|run| run.entry.bytes).sum();
            if self.versions.dir().free_bytes()? >= self.min_free_bytes.saturating_add(bytes) {
                return Ok(Some(IndexTask::Merge(runs.to_vec())));
            }
        }
        Ok(find_unindexed_segment(&version).map(IndexTask::Rebuild))
    }

    fn run_task(&self, task: IndexTask) -> Result<(), Error> {
        match task {
            IndexTask::Drop(run, error) => {
                self.report_run_error(&error);
                self.versions.replace_runs(run, None)
            }
            IndexTask::Merge(runs) => {
                let (first, last) = (runs[0].entry.name.first, runs[runs.len() - 1].entry.last);
                let is_cancelled = self.versions.shared().closing_flag();
                let result = self.add_run(first, last, &Merge { runs: &runs, is_cancelled });
                // The next step drops an input run that failed.
                if runs.iter().any(|run| run.error.get().is_some()) { Ok(()) } else { result }
            }
            IndexTask::Rebuild(segment) => {
                let segment_store = self.versions.segment_store();
                let index = segment_store
                    .build_index(&segment)
                    .inspect_err(|error| segment_store.report_corruption(error))?;
                self.add_run(segment.name.first, segment.log_state.head.count, &index)
            }
        }
    }

    fn add_run(&self, first: u64, last: u64, index: &impl SortedPostings) -> Result<(), Error> {
        let name = self.versions.dir().new_name(FileKind::Index, first);
        self.versions.with_new_files(&[name], || {
            let run = self.versions.segment_store().create_run(name, last, index)?;
            self.versions.replace_runs(run.entry, Some(run))
        })
    }

    fn report_run_error(&self, error: &Error) {
        self.versions.segment_store().report_corruption(error);
        tracing::warn!("rebuilding an index, which does not affect results: {error}");
    }
}

/// Finds [`FAN_IN`] adjacent runs of one level.
fn find_mergeable_runs(version: &Version) -> Option<&[Arc<Run>]> {
    let segments_through =
        |position| version.segments.partition_point(|s| s.name.first <= position);
    let level = |run: &RunEntry| {
        (segments_through(run.last) - segments_through(run.name.first - 1)).ilog(FAN_IN)
    };
    version.runs.windows(FAN_IN).find(|runs| {
        runs.array_windows().all(|[a, b]| {
            a.entry.last + 1 == b.entry.name.first && level(&a.entry) == level(&b.entry)
        })
    })
}

fn find_unindexed_segment(version: &Version) -> Option<SegmentEntry> {
    let mut position = 1;
    while let Some(run) = version.run_at(position) {
        position = run.entry.last + 1;
    }
    version.segment_at(position).copied()
}
