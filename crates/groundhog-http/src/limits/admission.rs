//! Admission control for request bodies, by bytes and by count.
//!
//! Each of three size classes has its own capacity, so slow uploads of one class cannot starve a
//! smaller one. Small bodies are bounded by the connection limit alone. Large bodies reserve
//! incrementally, so a slow upload holds only the bytes that it has sent.

use std::time::Duration;

use tokio::time::timeout;

use super::limiter::{Limiter, Permit};
use super::values::{Limits, MEDIUM_BODY_BYTES, SMALL_BODY_BYTES};
use crate::error::{ApiError, Code};

pub(crate) struct Admission {
    medium: Limiter,
    /// Capacity for large bodies, reserved in increments of `MEDIUM_BODY_BYTES`.
    large_incremental: Limiter,
    /// Capacity for the whole remainder of a large body, which prevents a deadlock when
    /// `large_incremental` is exhausted.
    large_remainder: Limiter,
    admission_wait: Duration,
    pending_writes: Limiter,
}

/// A memory reservation for a body of up to `bytes`.
pub(crate) struct Reservation {
    pub bytes: usize,
    permits: Vec<Permit>,
}

impl Default for Reservation {
    fn default() -> Self {
        Self { bytes: SMALL_BODY_BYTES, permits: Vec::new() }
    }
}

impl Admission {
    pub(super) fn new(limits: &Limits) -> Self {
        let large_bytes = limits.large_bodies_bytes as usize / 2;
        Self {
            medium: Limiter::new(limits.medium_bodies_bytes as usize, "body bytes"),
            large_incremental: Limiter::new(large_bytes, "body bytes"),
            large_remainder: Limiter::new(large_bytes, "body bytes"),
            admission_wait: limits.admission_wait,
            pending_writes: Limiter::new(limits.pending_writes, "pending writes"),
        }
    }

    /// Grows `reservation` to at least `bytes`, for a body of at most `max_body_bytes`.
    pub(crate) async fn grow(
        &self,
        reservation: &mut Reservation,
        bytes: usize,
        max_body_bytes: usize,
    ) -> Result<(), ApiError> {
        if bytes <= reservation.bytes {
            return Ok(());
        }
        let acquire = async {
            if max_body_bytes <= MEDIUM_BODY_BYTES {
                return (max_body_bytes, self.medium.acquire_many(max_body_bytes).await);
            }
            let step_end = bytes.next_multiple_of(MEDIUM_BODY_BYTES);
            tokio::select! {
                biased;
                permit = self.large_incremental.acquire_many(step_end - reservation.bytes) => (step_end, permit),
                permit = self.large_remainder.acquire_many(max_body_bytes - reservation.bytes) => (max_body_bytes, permit),
            }
        };
        let timed_out = |_| {
            Code::Overloaded.with_message(format!(
                "timed out after {:?} waiting for {bytes} bytes of request body capacity",
                self.admission_wait
            ))
        };
        let (bytes, permit) = timeout(self.admission_wait, acquire).await.map_err(timed_out)?;
        reservation.bytes = bytes;
        reservation.permits.push(permit);
        Ok(())
    }

    /// Acquires a pending-write permit for a body that has been received.
    pub(crate) fn try_acquire_write_permit(&self) -> Result<Permit, ApiError> {
        self.pending_writes.acquire_or_reject()
    }

    pub(crate) fn get_pending_count(&self) -> usize {
        self.pending_writes.get_used_count()
    }
}
