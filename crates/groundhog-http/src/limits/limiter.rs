//! The weighted semaphore behind every concurrency and memory limit.

use std::panic::resume_unwind;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::error::{ApiError, Code};

/// A capacity in bytes, threads or requests, granted in FIFO order. Clones share the capacity.
#[derive(Clone)]
pub(crate) struct Limiter {
    semaphore: Arc<Semaphore>,
    capacity: usize,
    /// The unit of `capacity`, for error messages.
    resource: &'static str,
}

/// Part of a [`Limiter`]'s capacity, which is released on drop.
pub(crate) type Permit = OwnedSemaphorePermit;

impl Limiter {
    pub(super) fn new(capacity: usize, resource: &'static str) -> Self {
        Self { semaphore: Arc::new(Semaphore::new(capacity)), capacity, resource }
    }

    pub(crate) async fn acquire(&self) -> Permit {
        self.semaphore.clone().acquire_owned().await.expect("a limiter is never closed")
    }

    /// Waits for `count` units. A `count` over the capacity acquires the whole capacity.
    pub(crate) async fn acquire_many(&self, count: usize) -> Permit {
        let count = u32::try_from(count.min(self.capacity)).unwrap_or(u32::MAX);
        self.semaphore.clone().acquire_many_owned(count).await.expect("a limiter is never closed")
    }

    pub(crate) fn try_acquire(&self) -> Option<Permit> {
        self.semaphore.clone().try_acquire_owned().ok()
    }

    /// Acquires one unit without waiting, or returns a 429 error.
    pub(crate) fn acquire_or_reject(&self) -> Result<Permit, ApiError> {
        self.try_acquire().ok_or_else(|| self.create_overload_error())
    }

    #[cold]
    pub(crate) fn create_overload_error(&self) -> ApiError {
        let Self { capacity, resource, .. } = self;
        Code::Overloaded.with_message(format!("the limit of {capacity} {resource} is reached"))
    }

    pub(crate) fn get_used_count(&self) -> usize {
        self.capacity - self.semaphore.available_permits()
    }

    /// Waits for one unit, and runs `job` on the blocking pool.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let permit = self.acquire().await;
        run_blocking(move || (job(), permit).0).await
    }

    /// Starts `job` on the blocking pool, unless no unit is available.
    pub(crate) fn try_spawn<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<JoinHandle<T>> {
        self.try_acquire().map(|permit| spawn_blocking(move || (job(), permit).0))
    }
}

/// Runs `job` on the blocking pool, and returns `permit` with its result. The job owns the permit,
/// so it stays counted if the request is dropped.
pub(crate) async fn run_with_permit<T: Send + 'static>(
    permit: Permit,
    job: impl FnOnce() -> T + Send + 'static,
) -> (T, Permit) {
    run_blocking(move || (job(), permit)).await
}

/// Runs `job` on the blocking pool with no limit, and propagates its panic.
pub(crate) async fn run_blocking<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    match spawn_blocking(job).await {
        Ok(result) => result,
        Err(error) => resume_unwind(error.try_into_panic().unwrap_or_else(|error| Box::new(error))),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn request_over_the_capacity_acquires_the_whole_capacity() {
        let limiter = Limiter::new(10, "bytes");
        let permit = limiter.acquire_many(usize::MAX).now_or_never().unwrap();
        assert_eq!(limiter.get_used_count(), 10);
        assert!(limiter.acquire_or_reject().is_err());
        drop(permit);
        assert_eq!(limiter.get_used_count(), 0);
    }

    #[tokio::test]
    async fn job_of_a_dropped_request_holds_its_permit_until_it_returns() {
        let limiter = Limiter::new(1, "threads");
        let (sender, receiver) = mpsc::channel::<()>();
        assert!(limiter.run(move || receiver.recv()).now_or_never().is_none());
        assert!(limiter.try_acquire().is_none());
        drop(sender);
        assert_eq!(limiter.run(|| 1).await, 1);
    }
}
