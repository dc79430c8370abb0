//! A fixed-rate schedule with a stop flag.

use std::iter::successors;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// The interval at which a sleeping thread checks the stop flag.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct StopFlag(AtomicBool);

impl StopFlag {
    pub(super) fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Sleeps until `due`, and returns false if the flag was set.
    pub(super) fn wait(&self, due: Instant) -> bool {
        while !self.is_set() {
            let Some(rest) = due.checked_duration_since(Instant::now()) else { return true };
            thread::sleep(rest.min(POLL_INTERVAL));
        }
        false
    }

    /// Yields each tick's due time, no earlier than that time. A late tick does not shift later
    /// ones, so a stall counts in every tick that it delayed.
    pub(super) fn ticks(&self, period: Duration) -> impl Iterator<Item = Instant> {
        successors(Some(Instant::now()), move |&due| Some(due + period))
            .take_while(|&due| self.wait(due))
    }
}
