//! Waiting for a write to become durable, with as few wake-ups as that can take.
//!
//! An idle writer's sync runs on the request's thread, which saves two wake-ups. All other runtime
//! workers may be parked then, with none polling the sockets, so a watchdog thread wakes one if a
//! sync stalls.

use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use groundhog_domain::{Error, Log, Pending};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::task;

use crate::repoll::yield_to_scheduler;

/// About the longest that a stalled sync keeps new requests waiting, given a second core.
const CHECK_INTERVAL: Duration = Duration::from_millis(10);
/// After this many checks without a sync, the watchdog parks until the next sync.
const MAX_IDLE_CHECKS: u32 = 100;

#[derive(Default)]
pub(crate) struct Committer {
    /// The task, and so the connection, that wrote last.
    last_writer: Mutex<Option<task::Id>>,
    syncs: Arc<SyncCounters>,
    /// `None` if no thread could be started.
    watchdog: OnceLock<Option<Thread>>,
}

#[derive(Default)]
struct SyncCounters {
    started: AtomicU64,
    finished: AtomicU64,
    is_watchdog_parked: AtomicBool,
}

impl Committer {
    /// Waits until a queued write is durable.
    pub(crate) async fn commit<T: Unpin>(
        &self,
        log: &Log,
        pending: Pending<T>,
    ) -> Result<T, Error> {
        let writer = task::try_id();
        let is_same_writer = mem::replace(&mut *self.last_writer.lock(), writer) == writer;
        if log.is_idle() {
            // Other writers get the chance to join the sync. That wakes a thread, so it is left
            // out while there is no sign of any.
            if !is_same_writer {
                yield_to_scheduler().await;
            }
            self.flush(log);
        }
        pending.await
    }

    fn flush(&self, log: &Log) {
        let Some(watchdog) = self.watchdog.get_or_init(|| self.spawn_watchdog()) else { return };
        self.syncs.started.fetch_add(1, SeqCst);
        if self.syncs.is_watchdog_parked.load(SeqCst) {
            watchdog.unpark();
        }
        log.flush_if_idle();
        self.syncs.finished.fetch_add(1, SeqCst);
    }

    fn spawn_watchdog(&self) -> Option<Thread> {
        let (syncs, runtime) = (Arc::downgrade(&self.syncs), Handle::current());
        let builder = thread::Builder::new().name("sync-watchdog".into());
        Some(builder.spawn(move || run_watchdog(&syncs, &runtime)).ok()?.thread().clone())
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        // The watchdog exits when it wakes and cannot upgrade its `Weak`.
        self.syncs = Arc::default();
        self.watchdog.get().into_iter().flatten().for_each(Thread::unpark);
    }
}

fn run_watchdog(syncs: &Weak<SyncCounters>, runtime: &Handle) {
    let (mut seen, mut idle_checks) = (0, 0);
    while let Some(syncs) = syncs.upgrade() {
        syncs.is_watchdog_parked.store(idle_checks >= MAX_IDLE_CHECKS, SeqCst);
        let (finished, started) = (syncs.finished.load(SeqCst), syncs.started.load(SeqCst));
        drop(syncs);
        if started == seen && finished < started {
            drop(runtime.spawn(async {}));
        }
        idle_checks = if finished == seen && started == seen { idle_checks + 1 } else { 0 };
        seen = started;
        if idle_checks > MAX_IDLE_CHECKS {
            thread::park()
        } else {
            thread::park_timeout(CHECK_INTERVAL)
        }
    }
}
