//! The timed appends, through both APIs and both listeners.

use std::mem::take;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::Soak;
use crate::client::{Api, Request};
use crate::server::System;

/// One kind of append, and how many are sent at the base rate.
pub(super) struct Writer {
    api: Api,
    tcp: bool,
    batch_events: u64,
    per_second: u32,
    /// They send in rotation. One that waits for a response falls behind, and catches up later.
    pub(super) connections: u32,
}

pub(super) const WRITERS: &[Writer] = &[
    Writer { api: Api::V1, tcp: false, batch_events: 1, per_second: 70, connections: 4 },
    Writer { api: Api::V1, tcp: true, batch_events: 1, per_second: 60, connections: 4 },
    Writer { api: Api::Simple, tcp: true, batch_events: 1, per_second: 70, connections: 4 },
    Writer { api: Api::Simple, tcp: false, batch_events: 20, per_second: 40, connections: 2 },
    Writer { api: Api::V1, tcp: false, batch_events: 100, per_second: 30, connections: 2 },
    Writer { api: Api::V1, tcp: true, batch_events: 1_000, per_second: 1, connections: 1 },
];

/// The appends of all writers.
#[derive(Default)]
pub(super) struct AppendTracker {
    events: AtomicU64,
    receipts: Mutex<Receipts>,
}

#[derive(Default)]
struct Receipts {
    /// From when each append was due to its receipt, since they were last taken.
    delays: Vec<Duration>,
    /// The first event of each batch with keys, which `/events` has not.
    keyed: Vec<u64>,
}

impl Writer {
    pub(super) fn run(&self, soak: &Soak, connection: u32) -> Result<()> {
        let system = System::Groundhog(self.api);
        let mut client = soak.server.connect_as(system, self.tcp, 1)?;
        let period = soak.flags.period(self.per_second);
        soak.stop_writes.wait(Instant::now() + period * connection);
        for due in soak.stop_writes.ticks(period * self.connections) {
            let first = soak.tracker.events.fetch_add(self.batch_events, Ordering::Relaxed);
            client.call(Request::Append(first..first + self.batch_events))?;
            let delay = due.elapsed();
            let mut receipts = soak.tracker.receipts();
            receipts.delays.push(delay);
            receipts.keyed.extend((self.api == Api::V1).then_some(first));
        }
        Ok(())
    }
}

impl AppendTracker {
    /// The sample's events `0..events` have been sent. Once the writers end, all are acknowledged.
    pub(super) fn events(&self) -> u64 {
        self.events.load(Ordering::Relaxed)
    }

    pub(super) fn take_delays(&self) -> Vec<Duration> {
        take(&mut self.receipts().delays)
    }

    /// An acknowledged event of any age that can be found by its key.
    pub(super) fn choose_keyed_event(&self, rng: &mut fastrand::Rng) -> Option<u64> {
        rng.choice(&self.receipts().keyed).copied()
    }

    fn receipts(&self) -> MutexGuard<'_, Receipts> {
        self.receipts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::soak::flags::BASE_EVENTS_PER_SECOND;

    #[test]
    fn the_writers_add_up_to_the_stated_rate() {
        let rates = WRITERS.iter().map(|writer| writer.batch_events * u64::from(writer.per_second));
        assert_eq!(rates.sum::<u64>(), u64::from(BASE_EVENTS_PER_SECOND));
    }
}
