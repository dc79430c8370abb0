//! Group commit: one leader at a time writes every pending batch with one sync.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};

use super::commit_delay::CommitDelay;
use super::sequencer::Group;
use super::{Journal, Sequencer};
use crate::format::{FileKind, FileName};
use crate::maintenance::Sealer;
use crate::read::SharedState;
use crate::tail::Tail;
use crate::version::VersionSet;
use crate::{Error, Options, Stats};

/// The disk space for a new tail's header and a manifest. A failed rotation poisons the log.
pub(super) const ROTATION_BYTES: u64 = 64 << 10;
/// The idle time after which a marker is written behind the last group.
const MARKER_DELAY: Duration = Duration::from_millis(100);
/// The further idle time after which the tail's length is checkpointed. A marker shares a sector
/// with the last groups, so it cannot detect the loss of that sector.
const CHECKPOINT_DELAY: Duration = Duration::from_secs(1);
/// The largest group that is flushed on the thread of an async caller.
const MAX_INLINE_BYTES: u64 = 16 << 10;

/// Makes sequenced batches durable, and then publishes them to readers.
///
/// The thread that takes the journal out of the queue is the *leader*: a waiting caller, or the
/// flusher thread. It releases the queue's lock during I/O, so other callers sequence the next
/// group meanwhile. An error or a panic in a flush poisons the log. The journal is always
/// returned, which wakes every blocked caller.
pub(crate) struct GroupCommit {
    versions: Arc<VersionSet>,
    sealer: Arc<Sealer>,
    min_free_bytes: u64,
    has_flusher_thread: bool,
    queue: Mutex<Queue>,
    /// Signalled when a leader returns the journal, or a delayed group reaches its target size.
    journal_released: Condvar,
    /// Wakes the flusher thread.
    flush_requested: Condvar,
    /// Only the fields that count appends and flushes are set.
    counters: Mutex<Stats>,
}

struct Queue {
    sequencer: Sequencer,
    /// `None` while a leader has it, so that at most one group is unsynced.
    journal: Option<Journal>,
    commit_delay: CommitDelay,
    /// Whether the flusher thread must be woken to write the next marker in time.
    is_flusher_asleep: bool,
    /// Whether the next flush must start a new tail, even if the current one is not full.
    is_rotation_requested: bool,
}

type QueueGuard<'a> = MutexGuard<'a, Queue>;

/// Owns the journal for one leader, and returns it to the queue on drop.
struct Leader<'a, 'b> {
    group_commit: &'a GroupCommit,
    queue: &'a mut QueueGuard<'b>,
    journal: Option<Journal>,
}

impl Drop for Leader<'_, '_> {
    fn drop(&mut self) {
        self.queue.journal = self.journal.take();
        self.group_commit.journal_released.notify_all();
        if self.queue.is_flusher_asleep || self.queue.sequencer.has_pending() {
            self.group_commit.notify_flusher();
        }
    }
}

impl GroupCommit {
    pub(crate) fn new(
        sequencer: Sequencer,
        journal: Journal,
        versions: Arc<VersionSet>,
        sealer: Arc<Sealer>,
        options: &Options,
    ) -> Self {
        let queue = Queue {
            sequencer,
            journal: Some(journal),
            commit_delay: CommitDelay::default(),
            is_flusher_asleep: false,
            is_rotation_requested: false,
        };
        Self {
            versions,
            sealer,
            min_free_bytes: options.reserve_bytes(),
            has_flusher_thread: options.threads,
            queue: Mutex::new(queue),
            journal_released: Condvar::new(),
            flush_requested: Condvar::new(),
            counters: Mutex::default(),
        }
    }

    pub(super) fn versions(&self) -> &VersionSet {
        &self.versions
    }

    pub(super) fn sealer(&self) -> &Sealer {
        &self.sealer
    }

    pub(super) fn min_free_bytes(&self) -> u64 {
        self.min_free_bytes
    }

    pub(super) fn has_flusher_thread(&self) -> bool {
        self.has_flusher_thread
    }

    fn shared(&self) -> &SharedState {
        self.versions.shared()
    }

    /// Returns the counters and the size of the queue.
    pub(crate) fn collect_stats(&self) -> Stats {
        let queue = self.queue.lock();
        let queued_batches = queue.sequencer.pending_count() as u64;
        let queued_bytes = queue.sequencer.pending_bytes();
        drop(queue);
        let counters = self.counters.lock().clone();
        Stats { queued_batches, queued_bytes, min_free_bytes: self.min_free_bytes, ..counters }
    }

    /// Locks the sequencer. Fails if the log is poisoned or closing.
    pub(super) fn lock_sequencer(&self) -> Result<MappedMutexGuard<'_, Sequencer>, Error> {
        let mut queue = self.queue.lock();
        if !queue.sequencer.has_pending() {
            // Once for each group, because it is a system call.
            let free_bytes = MutexGuard::unlocked(&mut queue, || self.versions.dir().free_bytes());
            queue.sequencer.set_free_bytes(free_bytes);
        }
        self.shared().check_open()?;
        if self.shared().is_closing() {
            return Err(Error::Closed);
        }
        Ok(MutexGuard::map(queue, |queue| &mut queue.sequencer))
    }

    /// Blocks until the first `event_count` events are durable, and leads if there is no leader.
    pub(super) fn flush_through(&self, event_count: u64) -> Result<(), Error> {
        let mut queue = self.queue.lock();
        loop {
            match self.shared().commit_result(event_count) {
                Some(result) => return result,
                None if queue.journal.is_some() => self.flush_when_ready(&mut queue),
                None => self.journal_released.wait(&mut queue),
            }
        }
    }

    /// Ensures that the pending batches get flushed. A leader notifies the flusher when it ends.
    pub(super) fn request_flush(&self) {
        let queue = self.queue.lock();
        if queue.journal.is_some() && queue.sequencer.has_pending() {
            self.notify_flusher();
            if queue.commit_delay.deadline(queue.sequencer.pending_count()).is_none() {
                self.journal_released.notify_all();
            }
        }
    }

    /// The caller must hold the queue's lock, or the notification may be lost.
    pub(super) fn notify_flusher(&self) {
        self.flush_requested.notify_one();
    }

    /// Whether a small group is pending, there is no leader, and flushes are fast.
    pub(crate) fn is_idle(&self) -> bool {
        self.can_flush_inline(&self.queue.lock())
    }

    pub(crate) fn flush_if_idle(&self) {
        let mut queue = self.queue.lock();
        if self.can_flush_inline(&queue) {
            self.flush(&mut queue, false);
        }
    }

    fn can_flush_inline(&self, queue: &Queue) -> bool {
        queue.journal.as_ref().is_some_and(Journal::can_commit_inline)
            && !self.sealer.is_full(queue.sequencer.tail())
            && (1..=MAX_INLINE_BYTES).contains(&queue.sequencer.pending_bytes())
            && queue.commit_delay.is_fast()
    }

    /// Flushes on request, and writes markers and checkpoints when idle, until the log closes.
    pub(crate) fn run_flusher(&self) {
        let mut queue = self.queue.lock();
        while !self.shared().is_closing() && self.shared().check_open().is_ok() {
            match &queue.journal {
                Some(_) if queue.sequencer.has_pending() => self.flush_when_ready(&mut queue),
                Some(journal) if !journal.needs_marker() && !journal.needs_checkpoint() => {
                    queue.is_flusher_asleep = true;
                    self.flush_requested.wait(&mut queue);
                    queue.is_flusher_asleep = false;
                }
                journal => {
                    let has_marker =
                        journal.as_ref().is_some_and(|journal| !journal.needs_marker());
                    let flush_count = self.counters.lock().flushes.count;
                    queue.is_flusher_asleep = has_marker;
                    let delay = if has_marker { CHECKPOINT_DELAY } else { MARKER_DELAY };
                    let timed_out = self.flush_requested.wait_for(&mut queue, delay).timed_out();
                    queue.is_flusher_asleep = false;
                    if timed_out && flush_count == self.counters.lock().flushes.count {
                        if has_marker {
                            self.write_checkpoint(&mut queue)
                        } else {
                            self.write_marker(&mut queue)
                        }
                    }
                }
            }
        }
    }

    /// Writes the marker and the checkpoint that the flusher thread would write when idle.
    pub(crate) fn write_marker_and_checkpoint(&self) -> Result<(), Error> {
        self.write_marker(&mut self.lock_journal()?);
        self.write_checkpoint(&mut self.lock_journal()?);
        Ok(())
    }

    fn write_marker(&self, queue: &mut QueueGuard<'_>) {
        if !queue.sequencer.has_pending()
            && queue.journal.as_ref().is_some_and(Journal::needs_marker)
        {
            self.flush(queue, false);
        }
    }

    fn write_checkpoint(&self, queue: &mut QueueGuard<'_>) {
        if queue.journal.as_ref().is_some_and(Journal::needs_checkpoint) {
            self.lead(queue, |queue, journal| {
                MutexGuard::unlocked(queue, || journal.checkpoint_tail_length(&self.versions));
            });
        }
    }

    /// Flushes and seals every event that is staged now.
    pub(crate) fn seal_all(&self) -> Result<(), Error> {
        // The frozen tails come first, so that their number does not grow while sealing fails.
        self.sealer.seal_through(self.shared().snapshot().head.count)?;
        let free_bytes = self.versions.dir().free_bytes();
        let mut queue = self.queue.lock();
        let event_count = queue.sequencer.log_state().head.count;
        if event_count >= queue.sequencer.tail().name.first {
            let free_bytes = free_bytes?;
            if free_bytes < ROTATION_BYTES {
                return Err(Error::LowDisk { free_bytes, min_free_bytes: self.min_free_bytes });
            }
            queue.is_rotation_requested = true;
        }
        let has_events = |tail: &&Arc<Tail>| tail.name.first <= event_count;
        let last_tail = self.versions.current().tails.iter().rfind(has_events).cloned();
        while last_tail.as_ref().is_some_and(|tail| tail.frozen.get().is_none()) {
            self.shared().check_open()?;
            match queue.journal {
                Some(_) => self.flush(&mut queue, true),
                None => self.journal_released.wait(&mut queue),
            }
        }
        drop(queue);
        self.sealer.seal_through(event_count)
    }

    /// Seals every event and starts a bulk load, unless one is in progress.
    pub(crate) fn begin_bulk_load(&self) -> Result<(), Error> {
        if self.versions.is_bulk_loading() {
            return Ok(());
        }
        self.seal_all()?;
        self.lock_journal()?.journal.iter_mut().for_each(Journal::begin_bulk_load);
        self.versions.begin_bulk_load()
    }

    /// Rejects new appends, calls `join_threads`, commits what is staged, and closes the journal.
    pub(crate) fn close(&self, join_threads: impl FnOnce()) -> Result<(), Error> {
        let queue = self.queue.lock();
        self.shared().begin_close();
        let event_count = queue.sequencer.log_state().head.count;
        let should_seal = self.sealer.should_seal_on_close(queue.sequencer.tail());
        self.notify_flusher();
        drop(queue);
        join_threads();
        let result =
            self.flush_and_seal(event_count, should_seal).and_then(|()| self.close_journal());
        self.shared().terminate(Error::Closed);
        let _journal = self.queue.lock().journal.take();
        result
    }

    /// Recovery needs nothing after the marker, so a full disk fails no later step.
    fn flush_and_seal(&self, event_count: u64, should_seal: bool) -> Result<(), Error> {
        self.flush_through(event_count)?;
        self.write_marker(&mut self.lock_journal()?);
        let has_space = |free_bytes| free_bytes >= self.min_free_bytes;
        let result = match should_seal && self.versions.dir().free_bytes().is_ok_and(has_space) {
            true => self.seal_all(),
            false => self.sealer.seal_through(event_count),
        };
        self.shared().ignore_retryable_error(result)
    }

    fn close_journal(&self) -> Result<(), Error> {
        self.lead(&mut self.lock_journal()?, |queue, journal| {
            let result = MutexGuard::unlocked(queue, || journal.close(&self.versions));
            // Before the journal is returned, so that no frame can follow the recorded length.
            self.shared().terminate(Error::Closed);
            result
        })
    }

    /// Locks the queue when it has the journal.
    fn lock_journal(&self) -> Result<QueueGuard<'_>, Error> {
        let mut queue = self.queue.lock();
        let has_leader =
            |queue: &mut Queue| queue.journal.is_none() && self.shared().terminal_error().is_none();
        self.journal_released.wait_while(&mut queue, has_leader);
        self.shared().check_open().map(|()| queue)
    }

    /// Runs `work` as the leader. `queue` must have the journal.
    fn lead<T>(
        &self,
        queue: &mut QueueGuard<'_>,
        work: impl FnOnce(&mut QueueGuard<'_>, &mut Journal) -> T,
    ) -> T {
        let mut leader = Leader { group_commit: self, journal: queue.journal.take(), queue };
        let journal = leader.journal.as_mut().expect("the queue has the journal");
        self.shared().poison_on_panic("flush", || work(leader.queue, journal))
    }

    /// Takes one step towards a flush: waits out the commit delay, seals a tail, or flushes.
    fn flush_when_ready(&self, queue: &mut QueueGuard<'_>) {
        let is_backlogged = self.sealer.is_backlogged(queue.sequencer.tail());
        let deadline = (queue.journal.as_ref().and_then(Journal::next_commit_time))
            .max(queue.commit_delay.deadline(queue.sequencer.pending_count()));
        if let Some(deadline) = deadline.filter(|deadline| *deadline > Instant::now()) {
            self.journal_released.wait_until(queue, deadline);
        } else if is_backlogged && !self.sealer.is_failing() {
            let first_unsealed = self.versions.current().sealed() + 1;
            // After an error, `is_failing` is true and the pending batches go in the full tail.
            MutexGuard::unlocked(queue, || self.sealer.seal_through(first_unsealed).ok());
        } else {
            let should_rotate = self.sealer.is_full(queue.sequencer.tail()) && !is_backlogged;
            self.flush(queue, should_rotate);
        }
    }

    /// Commits the pending batches, and then starts a new tail if `should_rotate`. With neither to
    /// do, it writes a marker. `queue` must have the journal.
    fn flush(&self, queue: &mut QueueGuard<'_>, should_rotate: bool) {
        self.lead(queue, |queue, journal| {
            let group = queue.sequencer.take_group();
            let should_rotate = std::mem::take(&mut queue.is_rotation_requested) || should_rotate;
            let rotation = should_rotate.then(|| self.switch_tail(&mut queue.sequencer));
            let latency = MutexGuard::unlocked(queue, || {
                self.write_group(journal, &group, rotation)
                    .map_err(|error| self.shared().poison(error))
            });
            if let Ok(latency) = latency
                && !group.batches.is_empty()
            {
                let pending_count = queue.sequencer.pending_count();
                queue.commit_delay.record(
                    latency,
                    group.batches.len(),
                    pending_count,
                    Instant::now(),
                );
            }
        });
    }

    /// Sends later batches to a new tail, whose file is created before any of them is flushed.
    /// Returns the previous tail and the new one's name.
    fn switch_tail(&self, sequencer: &mut Sequencer) -> (Arc<Tail>, FileName) {
        let first_position = sequencer.log_state().head.count + 1;
        let name = self.versions.dir().new_name(FileKind::Tail, first_position);
        let next = Arc::new(Tail::new(name, self.versions.segment_store().seed));
        self.shared().update_version(|version| version.tails.push(next.clone()));
        (sequencer.replace_tail(next), name)
    }

    /// Performs the I/O of a flush. Returns the latency of the commit, without the rotation.
    fn write_group(
        &self,
        journal: &mut Journal,
        group: &Group,
        rotation: Option<(Arc<Tail>, FileName)>,
    ) -> Result<Duration, Error> {
        self.shared().check_open()?;
        let mut latency = Duration::ZERO;
        if !group.batches.is_empty() || rotation.is_none() {
            let started = Instant::now();
            journal.commit(&self.versions, group)?;
            latency = started.elapsed();
            // The counters come first, so that a caller with a receipt finds its batch counted.
            self.count_group(group, latency);
            self.shared().advance(group.log_state.head);
        }
        if let Some((full_tail, next_name)) = rotation {
            journal.rotate(&self.versions, next_name)?;
            self.sealer.freeze(&full_tail, group.log_state);
        }
        Ok(latency)
    }

    fn count_group(&self, group: &Group, latency: Duration) {
        if let Some(first) = group.batches.first() {
            let mut counters = self.counters.lock();
            counters.flushes.record(latency);
            counters.appended_batches += group.batches.len() as u64;
            counters.appended_events += group.log_state.head.count + 1 - first.appended.first.0;
            counters.appended_bytes += group.bytes;
        }
    }
}
