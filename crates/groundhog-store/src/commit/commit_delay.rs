//! The adaptive group commit delay. Fast flushes start immediately, on any thread. A slow flush may
//! first wait for the clients that the previous one acknowledged.
//!
//! Closed-loop clients split into two halves: one is being flushed while the other is staged, so
//! every client waits for two flushes. If the first half returns within a flush's fixed cost, it is
//! faster to wait for it and flush both together.

use std::time::{Duration, Instant};

/// A flush this fast costs less than a hand-over to another thread and back.
const FAST_FLUSH: Duration = Duration::from_micros(500);
/// The limit of the exponential backoff after consecutive delays that missed their target.
const MAX_MISSES: u32 = 6;

#[derive(Default)]
pub(super) struct CommitDelay {
    /// A moving average.
    mean_latency: Duration,
    /// The fastest flush, which estimates the cost that is independent of the group's size.
    min_latency: Option<Duration>,
    /// The batch count that the next group waits for, and its deadline.
    target: Option<(usize, Instant)>,
    misses: u32,
    flushes_since_miss: u32,
}

impl CommitDelay {
    pub(super) fn is_fast(&self) -> bool {
        self.mean_latency <= FAST_FLUSH
    }

    /// Records a flush of `flushed_count` batches that ended at `now`, with `pending_count` more
    /// staged.
    pub(super) fn record(
        &mut self,
        latency: Duration,
        flushed_count: usize,
        pending_count: usize,
        now: Instant,
    ) {
        self.mean_latency = (self.mean_latency * 7 + latency) / 8;
        let min_latency = *self
            .min_latency
            .insert(self.min_latency.map_or(latency, |min_latency| min_latency.min(latency)));
        match self.target.take() {
            Some((batches, _)) if flushed_count >= batches => self.misses = 0,
            Some(_) => {
                (self.misses, self.flushes_since_miss) = (MAX_MISSES.min(self.misses + 1), 0)
            }
            None => {}
        }
        self.flushes_since_miss = self.flushes_since_miss.saturating_add(1);
        if min_latency > FAST_FLUSH && self.flushes_since_miss >= 1 << self.misses.saturating_sub(1)
        {
            self.target = Some((flushed_count + pending_count, now + min_latency * 3 / 4));
        }
    }

    /// The time until which a group of `pending_count` batches should wait. It may be in the past.
    pub(super) fn deadline(&self, pending_count: usize) -> Option<Instant> {
        self.target.filter(|(batches, _)| pending_count < *batches).map(|(_, deadline)| deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOW: Duration = Duration::from_millis(40);

    #[test]
    fn slow_flush_waits_for_its_clients_unless_there_is_only_one() {
        let (mut commit_delay, now) = (CommitDelay::default(), Instant::now());
        commit_delay.record(SLOW, 32, 32, now);
        assert_eq!(
            (commit_delay.deadline(63), commit_delay.deadline(64)),
            (Some(now + SLOW * 3 / 4), None)
        );
        commit_delay.record(SLOW, 1, 0, now);
        assert_eq!(commit_delay.deadline(1), None);
    }

    #[test]
    fn disk_that_is_fast_for_small_groups_gets_no_delay() {
        let (mut commit_delay, now) = (CommitDelay::default(), Instant::now());
        commit_delay.record(FAST_FLUSH, 1, 0, now);
        commit_delay.record(SLOW, 32, 32, now);
        assert_eq!(commit_delay.deadline(1), None);
    }

    #[test]
    fn delay_backs_off_when_clients_do_not_return() {
        let (mut commit_delay, now) = (CommitDelay::default(), Instant::now());
        let mut waits = |_: &u32| {
            commit_delay.record(SLOW, 10, 10, now);
            commit_delay.deadline(10).is_some()
        };
        assert!((30..40).contains(&(0..1000).filter(&mut waits).count()));
    }
}
