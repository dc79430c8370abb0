//! The time limit and the cancellation token, for long work that the query language does not see.

use std::time::Instant;

use crate::query::Options;
use crate::read_error::ReadError;

#[derive(Clone, Copy)]
pub(crate) struct Deadline<'a> {
    options: &'a Options,
    started_at: Instant,
}

impl<'a> Deadline<'a> {
    pub(crate) fn start(options: &'a Options) -> Self {
        Self { options, started_at: Instant::now() }
    }

    /// To be called between batches of work.
    pub(crate) fn check(self) -> Result<(), ReadError> {
        let Options { cancel, limits, .. } = self.options;
        if cancel.is_cancelled() {
            return Err(ReadError::Cancelled);
        }
        if self.started_at.elapsed() >= limits.time {
            return Err(ReadError::Timeout(limits.time));
        }
        Ok(())
    }
}
