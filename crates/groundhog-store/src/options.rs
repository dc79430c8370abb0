//! The settings for opening a log: its limits, disk, clock and storage.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{Disk, RealDisk, Storage, Timestamp, limits};

/// The settings of a [`Store`](crate::Store) or [`Reader`](crate::Reader). None disables
/// durability, and all may change between opens.
#[derive(Clone)]
pub struct Options {
    /// How large the tail grows before it is sealed; 32 MiB by default. The tail and up to two
    /// full ones that await sealing are held in memory.
    pub segment_bytes: u64,
    /// The free disk space that appends must leave for sealing. `None` means two segments.
    pub min_free_bytes: Option<u64>,
    /// The memory for parts of sealed files; 96 MiB by default.
    pub cache_bytes: u64,
    /// Whether the store flushes, seals and merges on background threads, as it does by default.
    /// Without them, the caller's thread does the required work and
    /// [`Store::maintain`](crate::Store::maintain) does the rest.
    pub threads: bool,
    /// The log's remote storage, if any. The directory then holds only a lock and a cache.
    pub storage: Option<Arc<dyn Storage>>,
    /// The minimum time between two commits to a remote storage; zero by default.
    pub commit_interval: Duration,
    /// The file system.
    pub disk: Arc<dyn Disk>,
    /// The source of time and randomness.
    pub clock: Arc<dyn Clock>,
}

impl Options {
    /// The values that [`segment_bytes`](Self::segment_bytes) may take.
    pub const SEGMENT_BYTES: RangeInclusive<u64> = limits::SEGMENT_BYTES;

    /// [`min_free_bytes`](Self::min_free_bytes), or its default.
    pub fn reserve_bytes(&self) -> u64 {
        self.min_free_bytes.unwrap_or(2 * self.segment_bytes)
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("segment_bytes", &self.segment_bytes)
            .field("min_free_bytes", &self.min_free_bytes)
            .field("cache_bytes", &self.cache_bytes)
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            segment_bytes: 32 << 20,
            min_free_bytes: None,
            cache_bytes: 96 << 20,
            threads: true,
            storage: None,
            commit_interval: Duration::ZERO,
            disk: Arc::new(RealDisk),
            clock: Arc::new(SystemClock),
        }
    }
}

/// The store's source of time and randomness.
pub trait Clock: Send + Sync {
    /// The time of day. It may step back.
    fn now(&self) -> Timestamp;

    /// Unpredictable bits, for event IDs, file names and checksum salts.
    fn random(&self) -> u64 {
        RandomState::new().hash_one(())
    }
}

/// The operating system's clock.
#[derive(Debug, Clone, Copy)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Timestamp::from_millis(since_epoch.as_millis() as i64)
    }
}
