//! Statistics for operators.

use std::time::Duration;

use crate::{Damage, Position, Timestamp};

const FIRST_BOUND: Duration = Duration::from_micros(50);
const BUCKETS: usize = 18;

/// The state of a store. Counters start from zero when it is opened.
#[derive(Debug, Clone, Default)]
pub struct Stats {
    /// Batches committed.
    pub appended_batches: u64,
    /// Events committed.
    pub appended_events: u64,
    /// Their size before compression.
    pub appended_bytes: u64,
    /// The latency of each group's write and sync.
    pub flushes: LatencyHistogram,
    /// Batches that wait for the next flush.
    pub queued_batches: u64,
    /// Their size.
    pub queued_bytes: u64,
    /// Sealed segments.
    pub segments: u64,
    /// Their size on disk.
    pub segment_bytes: u64,
    /// Index files.
    pub indexes: u64,
    /// Their size on disk.
    pub index_bytes: u64,
    /// The last sealed event.
    pub sealed: Position,
    /// The size of the events after it.
    pub tail_bytes: u64,
    /// The free space on the log's disk, or `None` if the query failed.
    pub free_bytes: Option<u64>,
    /// The space that appends must leave.
    pub min_free_bytes: u64,
    /// The first distinct corruptions that reads have found.
    pub damage: Vec<CorruptionReport>,
}

/// A corruption that reads have found.
#[derive(Debug, Clone)]
pub struct CorruptionReport {
    /// Its file, offset and reason.
    pub damage: Damage,
    /// The number of reads that found it.
    pub count: u64,
    /// The time of the last such read.
    pub last_seen: Timestamp,
}

/// A histogram whose buckets double in width.
#[derive(Debug, Clone, Default)]
pub struct LatencyHistogram {
    /// The number of samples.
    pub count: u64,
    /// Their sum.
    pub total: Duration,
    /// The largest sample.
    pub max: Duration,
    counts: [u64; BUCKETS],
}

impl LatencyHistogram {
    /// Each bucket's upper bound and its non-cumulative sample count. The last bound is
    /// [`Duration::MAX`].
    pub fn buckets(&self) -> impl Iterator<Item = (Duration, u64)> + use<> {
        bounds().zip(self.counts)
    }

    pub(crate) fn record(&mut self, time: Duration) {
        self.count += 1;
        self.total += time;
        self.max = self.max.max(time);
        self.counts[bounds().take_while(|&bound| bound < time).count()] += 1;
    }
}

fn bounds() -> impl Iterator<Item = Duration> {
    (0..BUCKETS - 1).map(|doublings| FIRST_BOUND * (1 << doublings)).chain([Duration::MAX])
}
