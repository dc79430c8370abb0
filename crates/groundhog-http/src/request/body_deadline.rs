//! The minimum-throughput deadline of a request body.

use std::time::Duration;

use tokio::time::Instant;

const MIN_BYTES_PER_SECOND: f64 = 65_536.0;

/// A deadline that each received byte extends, to at most `max_lag` from now. Neither a slow upload
/// nor a burst followed by silence holds its memory reservation for long.
pub(crate) struct BodyDeadline {
    deadline: Instant,
    max_lag: Duration,
}

impl BodyDeadline {
    pub(crate) fn new(max_lag: Duration) -> Self {
        Self { deadline: Instant::now() + max_lag, max_lag }
    }

    pub(crate) fn deadline(&self) -> Instant {
        self.deadline
    }

    pub(crate) fn advance(&mut self, bytes: usize) {
        let extension = Duration::from_secs_f64(bytes as f64 / MIN_BYTES_PER_SECOND);
        self.deadline = (self.deadline + extension).min(Instant::now() + self.max_lag);
    }
}
