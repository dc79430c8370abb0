//! What a query runs with, besides its rows.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use groundhog_canon::CanonicalJson;

/// The values of `$name`s. They are never parsed as query text.
pub type Params = BTreeMap<String, CanonicalJson>;

/// The inputs and bounds of one run.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The values of the query's `$name`s.
    pub params: Params,
    /// What it may use.
    pub limits: Limits,
    /// Stops it from another thread.
    pub cancel: Cancel,
}

/// What one query, or one whole `atomic` block, may use. Past a limit it fails; nothing is cut.
#[derive(Debug, Clone)]
pub struct Limits {
    /// Rows in the answer.
    pub result_rows: usize,
    /// Bytes of those rows.
    pub result_bytes: usize,
    /// Rows inserted, updated or deleted.
    pub write_rows: usize,
    /// Bytes of their ids and payloads.
    pub write_bytes: usize,
    /// Bytes held to sort, group and join, over all threads.
    pub memory_bytes: usize,
    /// Time from start to answer.
    pub time: Duration,
    /// Threads that share a scan, the caller's included.
    pub threads: usize,
}

impl Default for Limits {
    fn default() -> Self {
        // Counting cores reads several files, which takes longer than a lookup does.
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        Self {
            result_rows: 100_000,
            result_bytes: 64 << 20,
            write_rows: 10_000,
            write_bytes: 32 << 20,
            memory_bytes: 512 << 20,
            time: Duration::from_secs(30),
            threads: *CORES,
        }
    }
}

/// A switch that stops every query that was given a clone of it.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Makes those queries fail soon with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
