//! Exclusive locks on collections, with which a write that keeps losing conflicts can commit.
//!
//! A write checks the table under the writer's lock. If it touches a locked collection, it is queued
//! on that lock, and no thread waits. The holder resubmits the queue, in order, when it releases.
//!
//! The writer's lock is always taken before the table's mutex.

use std::collections::VecDeque;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::store::{Appended, SourceName, Staging, StreamName};
use crate::{Error, Log, Pending, RowWrite};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LockId(u64);

/// A write that can change rows, and so must wait for a lock on one of its streams.
pub(crate) trait Deferrable: Send + Sized + 'static {
    type Output: Send + 'static;

    fn source(&self) -> &str;

    /// The streams of its events. One may repeat.
    fn streams(&self) -> impl Iterator<Item = &str>;

    /// Decides or defers the write. The lock `lock_id` does not defer it.
    fn submit(self, log: &Log, lock_id: Option<LockId>) -> Pending<Self::Output>;
}

type DeferredWrite = Box<dyn FnOnce(&Log, LockId) + Send>;

#[derive(Default)]
pub(crate) struct LockTable {
    /// Whether any entry is held. A holder takes the writer's lock after setting it, and that
    /// orders the store before every later check.
    has_holders: AtomicBool,
    state: Mutex<TableState>,
    entry_removed: Condvar,
}

#[derive(Default)]
struct TableState {
    next_id: u64,
    /// Holders and waiters, in order of arrival.
    entries: Vec<LockEntry>,
}

struct LockEntry {
    id: LockId,
    source: SourceName,
    collection: StreamName,
    is_held: bool,
    deferred_writes: VecDeque<DeferredWrite>,
}

/// Exclusive write access to one collection of one tenant, until it is dropped.
///
/// Dropping it resubmits the deferred writes on the calling thread, which must be free to block.
#[must_use = "the lock is released when it is dropped"]
pub struct CollectionLock<'a> {
    log: &'a Log,
    id: LockId,
}

impl Log {
    /// Defers every other write to `collection` of `source`, and returns once the earlier ones are
    /// durable, so that a read under the lock sees them all. Other streams, tenant ops, retirements
    /// and erasures are not deferred.
    ///
    /// Locks on one collection are granted in order of arrival. It returns `None` if this one was not
    /// granted within `timeout`. A thread must hold at most one.
    pub fn lock_collection(
        &self,
        source: SourceName,
        collection: StreamName,
        timeout: Duration,
    ) -> Result<Option<CollectionLock<'_>>, Error> {
        let Some(id) = self.locks.acquire(source, collection, timeout) else { return Ok(None) };
        let lock = CollectionLock { log: self, id };
        self.begin_staging()?.finish().wait()?;
        Ok(Some(lock))
    }
}

impl CollectionLock<'_> {
    /// Does what [`Log::write`] does, ahead of the deferred writes, and releases the lock.
    pub fn write(self, rows: RowWrite) -> Pending<Appended> {
        rows.submit(self.log, Some(self.id))
    }
}

impl Drop for CollectionLock<'_> {
    fn drop(&mut self) {
        // The lock stays held until its queue is empty, so that no new write passes a deferred one.
        while let Some(resubmit) = self.log.locks.pop_write_or_release(self.id) {
            // A panic reaches the caller of that write through its `Pending`.
            catch_unwind(AssertUnwindSafe(|| resubmit(self.log, self.id))).ok();
        }
    }
}

impl LockTable {
    /// Calls `decide` on `write`, unless a lock other than `lock_id` covers one of its streams.
    #[inline]
    pub(crate) fn decide_or_defer<W: Deferrable>(
        &self,
        mut staging: Staging<'_>,
        write: W,
        lock_id: Option<LockId>,
        decide: impl FnOnce(W, &mut Staging<'_>) -> Result<W::Output, Error>,
    ) -> Pending<W::Output> {
        if self.has_holders.load(Relaxed) {
            let mut state = self.state.lock();
            let mut others = state.entries.iter_mut().filter(|entry| Some(entry.id) != lock_id);
            if let Some(entry) = others.find(|entry| entry.blocks_write(&write)) {
                return entry.defer_write(write);
            }
        }
        Pending::new(decide(write, &mut staging), staging.finish())
    }

    fn acquire(
        &self,
        source: SourceName,
        collection: StreamName,
        timeout: Duration,
    ) -> Option<LockId> {
        let mut state = self.state.lock();
        let id = LockId(state.next_id);
        state.next_id += 1;
        let deferred_writes = VecDeque::new();
        state.entries.push(LockEntry { id, source, collection, is_held: false, deferred_writes });
        self.entry_removed.wait_while_for(&mut state, |state| state.must_wait(id), timeout);
        if state.must_wait(id) {
            self.remove_entry(&mut state, id);
            return None;
        }
        let index = state.find_index(id);
        state.entries[index].is_held = true;
        self.has_holders.store(true, Relaxed);
        Some(id)
    }

    fn pop_write_or_release(&self, id: LockId) -> Option<DeferredWrite> {
        let mut state = self.state.lock();
        let index = state.find_index(id);
        let write = state.entries[index].deferred_writes.pop_front();
        if write.is_none() {
            self.remove_entry(&mut state, id);
        }
        write
    }

    fn remove_entry(&self, state: &mut TableState, id: LockId) {
        state.entries.retain(|entry| entry.id != id);
        self.has_holders.store(state.entries.iter().any(|entry| entry.is_held), Relaxed);
        self.entry_removed.notify_all();
    }
}

impl fmt::Debug for LockTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LockTable").field("has_holders", &self.has_holders).finish_non_exhaustive()
    }
}

impl TableState {
    fn find_index(&self, id: LockId) -> usize {
        let index = self.entries.iter().position(|entry| entry.id == id);
        index.expect("only its owner removes an entry")
    }

    /// Whether an earlier entry is for the same collection as the entry `id`.
    fn must_wait(&self, id: LockId) -> bool {
        let index = self.find_index(id);
        let LockEntry { source, collection, .. } = &self.entries[index];
        let mut earlier = self.entries[..index].iter();
        earlier.any(|entry| entry.source == *source && entry.collection == *collection)
    }
}

impl LockEntry {
    fn blocks_write(&self, write: &impl Deferrable) -> bool {
        self.is_held
            && *self.source == *write.source()
            && write.streams().any(|stream| stream == &*self.collection)
    }

    #[cold]
    fn defer_write<W: Deferrable>(&mut self, write: W) -> Pending<W::Output> {
        let (sender, receiver) = oneshot::async_channel();
        self.deferred_writes.push_back(Box::new(move |log, lock_id| {
            // A write whose `Pending` was dropped is committed all the same.
            sender.send(write.submit(log, Some(lock_id))).ok();
        }));
        Pending::deferred(receiver)
    }
}
