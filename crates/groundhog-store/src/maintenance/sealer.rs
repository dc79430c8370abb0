//! Sealing: converting a frozen tail to a segment and an index run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

use crate::Error;
use crate::format::{FileKind, SegmentEntry};
use crate::notify::Notify;
use crate::segment::write_segment;
use crate::tail::Tail;
use crate::value::LogState;
use crate::version::VersionSet;

/// The number of frozen tails beyond which flushes wait for sealing. It bounds memory.
const MAX_FROZEN_TAILS: usize = 2;
/// Closing seals a tail larger than `segment_bytes` divided by this, so that the next open is fast.
const SEAL_ON_CLOSE_DIVISOR: u64 = 8;

/// Decides when a tail is full, by `segment_bytes`, and seals frozen tails, oldest first.
///
/// While sealing fails and the backlog is at its limit, appends are rejected.
pub(crate) struct Sealer {
    versions: Arc<VersionSet>,
    segment_bytes: u64,
    /// Held while a tail is sealed.
    lock: Mutex<()>,
    /// Whether the last attempt failed.
    is_failing: AtomicBool,
    notify: Notify,
}

impl Sealer {
    pub(crate) fn new(versions: Arc<VersionSet>, segment_bytes: u64) -> Self {
        let (lock, is_failing, notify) = Default::default();
        Self { versions, segment_bytes, lock, is_failing, notify }
    }

    /// Notified when a tail is frozen.
    pub(crate) fn work_notify(&self) -> &Notify {
        &self.notify
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.is_failing.load(SeqCst)
    }

    pub(crate) fn is_full(&self, tail: &Tail) -> bool {
        let session = self.versions.dir().session.as_ref();
        tail.weight_bytes() >= self.segment_bytes
            || session.is_some_and(|session| session.needs_seal(tail.name.first))
    }

    pub(crate) fn should_seal_on_close(&self, tail: &Tail) -> bool {
        tail.weight_bytes() > self.segment_bytes / SEAL_ON_CLOSE_DIVISOR || self.is_full(tail)
    }

    /// Whether the active `tail` is full, and cannot be rotated until an older one is sealed.
    pub(crate) fn is_backlogged(&self, tail: &Tail) -> bool {
        self.is_full(tail) && self.versions.current().tails.len() > MAX_FROZEN_TAILS
    }

    /// Fails if the active `tail` is backlogged and sealing cannot currently free it.
    pub(crate) fn check_backlog(&self, tail: &Tail) -> Result<(), Error> {
        if self.is_failing() && self.is_backlogged(tail) {
            let reason = format!(
                "append rejected: sealing is failing and the limit of {MAX_FROZEN_TAILS} frozen \
                 tails is reached; check the free disk space"
            );
            return Err(Error::Backlog { reason });
        }
        Ok(())
    }

    /// Schedules `tail`, which is durable and ends at `log_state`, for sealing.
    pub(crate) fn freeze(&self, tail: &Tail, log_state: LogState) {
        tail.frozen.get_or_init(|| log_state);
        self.notify.notify();
    }

    /// Seals the oldest tail if it is frozen. Returns whether it was.
    pub(crate) fn run_step(&self) -> Result<bool, Error> {
        let oldest = self.versions.current().tails[0].frozen.get().copied();
        oldest.map_or(Ok(false), |log_state| self.seal_through(log_state.head.count).map(|()| true))
    }

    /// Seals the frozen tails that start at or before `position`.
    pub(crate) fn seal_through(&self, position: u64) -> Result<(), Error> {
        let shared = self.versions.shared();
        loop {
            let _lock = self.lock.lock();
            shared.check_open()?;
            let tail = self.versions.current().tails[0].clone();
            let Some(&log_state) = tail.frozen.get().filter(|_| tail.name.first <= position) else {
                return Ok(());
            };
            let result = shared.poison_on_panic("seal", || self.seal_tail(&tail, log_state));
            self.is_failing.store(result.is_err(), SeqCst);
            result?;
            self.versions.segment_store().index_notify.notify();
            if log_state.head.count >= position {
                return Ok(());
            }
        }
    }

    fn seal_tail(&self, tail: &Tail, log_state: LogState) -> Result<(), Error> {
        let (dir, segment_store) = (self.versions.dir(), self.versions.segment_store());
        let [name, run_name] =
            [FileKind::Segment, FileKind::Index].map(|kind| dir.new_name(kind, tail.name.first));
        self.versions.with_new_files(&[name, run_name], || {
            let bytes = write_segment(dir, name, &tail.batches_from(0))?;
            let run = segment_store.create_run(
                run_name,
                log_state.head.count,
                &tail.index_all(segment_store.seed),
            )?;
            self.versions.add_segment(SegmentEntry { name, bytes, log_state }, run)
        })
    }
}
