//! The handle of a log that another machine writes.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use super::poller::ReplicaPoller;
use crate::directory::Directory;
use crate::lock::Lock;
use crate::{Error, IoOperation, Options, Reader, Role, Stats};

/// A reader of a growing prefix of a log in a [`Storage`](crate::Storage). It needs only read
/// permission. Dropping it closes it.
pub struct Replica {
    poller: Arc<ReplicaPoller>,
    reader: Reader,
    running: Mutex<Running>,
}

#[derive(Default)]
struct Running {
    lock: Option<Lock>,
    thread: Option<JoinHandle<()>>,
}

impl Replica {
    /// Opens the log in [`Options::storage`], with its lock and cache in `dir`.
    pub fn open(dir: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        let dir = Directory::new(dir.as_ref(), &options);
        dir.create_durably()?;
        let lock = Lock::acquire(&dir)?;
        Self::start(dir, Some(lock), &options)
    }

    /// Opens the log without the lock and with a temporary cache, so that other processes can use
    /// `dir`.
    pub fn open_unlocked(dir: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Self::start(Directory::new(dir.as_ref(), &options), None, &options)
    }

    fn start(mut dir: Directory, lock: Option<Lock>, options: &Options) -> Result<Self, Error> {
        let opened =
            dir.attach(if lock.is_some() { Role::Replica } else { Role::Reader }, options)?;
        let opened = opened.ok_or_else(|| Error::NoLog { dir: dir.path.clone() })?;
        let poller = Arc::new(ReplicaPoller::new(dir, options, opened)?);
        let thread = options.threads.then(|| poller.clone().spawn()).transpose();
        let thread =
            thread.map_err(|e| Error::io(IoOperation::Read, poller.session.location(), e))?;
        let reader = Reader(poller.shared.clone());
        Ok(Self { poller, reader, running: Running { lock, thread }.into() })
    }

    /// The handle for reading and following the log.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Polls for changes, as the replica's [thread](Options::threads) does ten times a second.
    pub fn catch_up(&self) -> Result<(), Error> {
        self.poller.catch_up()
    }

    /// The time since the last successful poll.
    pub fn staleness(&self) -> Duration {
        self.poller.last_poll_time.lock().elapsed()
    }

    /// The reason that it stopped polling, if it is poisoned or closed.
    pub fn failure(&self) -> Option<Error> {
        self.poller.shared.terminal_error().cloned()
    }

    /// Sizes. The counters of appends stay at zero.
    pub fn stats(&self) -> Stats {
        self.poller.shared.version().collect_stats(Stats::default())
    }

    /// See [`Store::advertise`](crate::Store::advertise).
    pub fn advertise(&self, socket: &Path) -> Result<(), Error> {
        self.running.lock().lock.as_ref().ok_or(Error::Closed)?.advertise(socket)
    }

    /// Stops polling, ends followers, and releases the lock.
    pub fn close(&self) {
        self.poller.shared.terminate(Error::Closed);
        self.poller.close_notify.notify();
        let Running { lock: _lock, thread } = std::mem::take(&mut *self.running.lock());
        if let Some(thread) = thread {
            // A panic has already poisoned the replica.
            thread.join().ok();
        }
    }
}

impl fmt::Debug for Replica {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replica").field("reader", &self.reader).finish_non_exhaustive()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.close();
    }
}
