//! The state that the writer shares with readers.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use event_listener::{Event, EventListener};
use parking_lot::RwLock;

use crate::version::Version;
use crate::{Error, Head, IoOperation, Snapshot};

pub(crate) struct SharedState {
    /// The current version, at the durable head.
    current: RwLock<Snapshot>,
    /// The durable head's event count, for waiters that need no snapshot.
    durable: AtomicU64,
    /// The reason that the head will not advance again.
    terminal_error: OnceLock<Error>,
    /// Set when closing begins, which stops new appends and background work.
    is_closing: AtomicBool,
    changes: Event,
}

impl SharedState {
    pub(crate) fn new(version: Version, head: Head) -> Self {
        let current = RwLock::new(Snapshot { version: Arc::new(version), head });
        Self {
            current,
            durable: head.count.into(),
            terminal_error: OnceLock::new(),
            is_closing: AtomicBool::new(false),
            changes: Event::new(),
        }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        self.current.read().clone()
    }

    pub(crate) fn version(&self) -> Arc<Version> {
        self.current.read().version.clone()
    }

    pub(crate) fn update_version(&self, change: impl FnOnce(&mut Version)) {
        let mut current = self.current.write();
        let mut version = Version::clone(&current.version);
        change(&mut version);
        let replaced = std::mem::replace(&mut current.version, Arc::new(version));
        // Freeing a tail is slow, and must not block readers.
        drop(current);
        drop(replaced);
    }

    /// Publishes the events up to `head`, which must be durable.
    pub(crate) fn advance(&self, head: Head) {
        self.current.write().head = head;
        self.durable.store(head.count, SeqCst);
        self.changes.notify(usize::MAX);
    }

    /// Sets the terminal error unless one is set, and wakes all waiters. Returns the error that is
    /// set.
    pub(crate) fn terminate(&self, reason: Error) -> Error {
        let reason = self.terminal_error.get_or_init(|| reason).clone();
        self.changes.notify(usize::MAX);
        reason
    }

    /// Stops all writing permanently. Returns the first terminal error, which may be an earlier one.
    pub(crate) fn poison(&self, cause: Error) -> Error {
        if let Some(terminal_error) = self.terminal_error() {
            return terminal_error.clone();
        }
        let poisoned = Error::Poisoned { cause: Arc::new(cause) };
        tracing::error!("{poisoned}");
        self.terminate(poisoned)
    }

    /// Poisons the log if `error` leaves the state of the disk unknown. Returns the error to report.
    pub(crate) fn poison_if_indeterminate(&self, error: Error) -> Error {
        if error.is_indeterminate() { self.poison(error) } else { error }
    }

    /// Logs and ignores an I/O or disk space error of work that can be retried later.
    pub(crate) fn ignore_retryable_error(&self, result: Result<(), Error>) -> Result<(), Error> {
        match result {
            Err(error @ (Error::Io { .. } | Error::LowDisk { .. })) => {
                tracing::warn!("{error}");
                self.check_open()
            }
            other => other,
        }
    }

    /// Fails if the log is poisoned or closed.
    pub(crate) fn check_open(&self) -> Result<(), Error> {
        self.terminal_error().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn begin_close(&self) {
        self.is_closing.store(true, SeqCst);
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.is_closing.load(SeqCst)
    }

    /// The flag behind [`is_closing`](Self::is_closing), which cancels a merge.
    pub(crate) fn closing_flag(&self) -> &AtomicBool {
        &self.is_closing
    }

    /// Runs `work`, and poisons the log if it panics, because memory and disk may then disagree.
    /// The panic propagates. `operation` names the work in the error.
    #[inline]
    pub(crate) fn poison_on_panic<T>(&self, operation: &str, work: impl FnOnce() -> T) -> T {
        // `thread::panicking` would also be true for a store that is closed during unwinding.
        struct Guard<'a>(&'a SharedState, &'a str);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                let Self(shared, operation) = self;
                let cause = io::Error::other(format!("the {operation} panicked"));
                shared.poison(Error::io(
                    IoOperation::Write,
                    &shared.version().segment_store.dir.path,
                    cause,
                ));
            }
        }
        let guard = Guard(self, operation);
        let result = work();
        std::mem::forget(guard);
        result
    }

    pub(crate) fn terminal_error(&self) -> Option<&Error> {
        self.terminal_error.get()
    }

    /// `Ok` if `count` events are durable, the terminal error if they never will be, and otherwise
    /// `None`.
    pub(crate) fn commit_result(&self, count: u64) -> Option<Result<(), Error>> {
        // The error is read first, so that the last commit before termination is not missed.
        let terminal_error = self.terminal_error.get();
        if self.durable.load(SeqCst) >= count {
            Some(Ok(()))
        } else {
            terminal_error.cloned().map(Err)
        }
    }

    pub(super) fn listen(&self) -> EventListener {
        self.changes.listen()
    }
}
