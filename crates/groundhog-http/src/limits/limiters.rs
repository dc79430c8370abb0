//! The limiter of each class of work.

use super::admission::Admission;
use super::limiter::{Limiter, run_blocking};
use super::values::{self, Limits};

/// No two classes share a limiter, so a saturated class delays only its own requests.
pub(crate) struct Limiters {
    /// Threads for queries and scripts with the language's full limits.
    pub heavy_queries: Limiter,
    /// Threads for queries within the light limits, and for catalog listings.
    pub light_queries: Limiter,
    /// Threads for requests other than queries that read whole collections, such as diffs.
    pub scans: Limiter,
    /// Threads that read changes for tails.
    pub tail_polls: Limiter,
    /// Threads for replays, followers, previews, stream listings and volumes.
    pub log_reads: Limiter,
    /// Threads that render predicted pages.
    pub prefetches: Limiter,
    /// Threads that read back the events of a large `POST /events` response.
    pub append_responses: Limiter,
    /// Threads for tenant ops.
    pub ops: Limiter,
    /// The thread for erasures.
    pub erasures: Limiter,
    /// The thread for seals.
    pub seals: Limiter,
    /// The thread for compactions, which can wait for a read of the views.
    pub compactions: Limiter,
    /// Threads for metrics, stats and health details.
    pub monitoring: Limiter,
    /// Threads that read the Studio's files.
    pub studio_files: Limiter,
    /// Queries and scripts that run or wait.
    pub pending_queries: Limiter,
    /// Open follow responses.
    pub followers: Limiter,
    /// Open WebSocket tails.
    pub websockets: Limiter,
    /// Bytes of large query responses that are not sent yet.
    pub large_responses: Limiter,
    /// Bytes of the bodies that are being parsed on the blocking pool.
    parsing: Limiter,
    write_bodies: Admission,
    query_bodies: Admission,
}

/// The capacity that a route's body counts against.
#[derive(Clone, Copy)]
pub(crate) enum BodyClass {
    /// Appends, ops and the other administrative writes.
    Write,
    /// Queries and scripts, which can queue for a long time and must not starve writes.
    Query,
}

impl Limiters {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            heavy_queries: Limiter::new(limits.heavy_queries, "heavy queries"),
            light_queries: Limiter::new(values::LIGHT_QUERY_THREADS, "light queries"),
            scans: Limiter::new(values::SCAN_THREADS, "scans"),
            tail_polls: Limiter::new(values::TAIL_THREADS, "tail polls"),
            log_reads: Limiter::new(values::LOG_READ_THREADS, "log reads"),
            prefetches: Limiter::new(values::PREFETCH_THREADS, "prefetches"),
            append_responses: Limiter::new(values::APPEND_RESPONSE_THREADS, "append responses"),
            ops: Limiter::new(values::OP_THREADS, "tenant ops"),
            erasures: Limiter::new(1, "erasures"),
            seals: Limiter::new(1, "seals"),
            compactions: Limiter::new(1, "compactions"),
            monitoring: Limiter::new(values::MONITORING_THREADS, "stats reads"),
            studio_files: Limiter::new(values::STUDIO_FILE_THREADS, "file reads"),
            pending_queries: Limiter::new(limits.pending_queries, "queries in flight"),
            followers: Limiter::new(limits.followers, "followers"),
            websockets: Limiter::new(limits.followers, "WebSocket tails"),
            large_responses: Limiter::new(limits.large_payloads_bytes as usize, "response bytes"),
            parsing: Limiter::new(values::PARSING_BYTES, "bytes being parsed"),
            write_bodies: Admission::new(limits),
            query_bodies: Admission::new(limits),
        }
    }

    pub(crate) fn get_admission(&self, class: BodyClass) -> &Admission {
        match class {
            BodyClass::Write => &self.write_bodies,
            BodyClass::Query => &self.query_bodies,
        }
    }

    /// Whether any request that may write has been received and has no response yet.
    pub(crate) fn has_pending_writes(&self) -> bool {
        self.write_bodies.get_pending_count() + self.query_bodies.get_pending_count() > 0
    }

    /// Runs `job`, which parses a body of `body_bytes`, on the blocking pool.
    pub(crate) async fn run_parser<T: Send + 'static>(
        &self,
        body_bytes: usize,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let permit = self.parsing.acquire_many(body_bytes.max(values::MIN_PARSING_JOB_BYTES)).await;
        run_blocking(move || (job(), permit).0).await
    }
}

/// The limiters of one listener.
pub(crate) struct ConnectionLimiters {
    pub served: Limiter,
    /// Connections that are accepted only to receive a 429.
    pub overflow: Limiter,
}

impl ConnectionLimiters {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            served: Limiter::new(limits.connections, "connections on this listener"),
            overflow: Limiter::new(values::OVERFLOW_CONNECTIONS, "rejected connections"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::iter::from_fn;
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn prefetches_are_bounded_and_block_no_other_read() {
        let limiters = Limiters::new(&Limits::default());
        let start_blocked_prefetch = || {
            let (sender, receiver) = mpsc::channel::<()>();
            Some((sender, limiters.prefetches.try_spawn(move || receiver.recv())?))
        };
        let mut prefetches: Vec<_> = from_fn(start_blocked_prefetch).take(100).collect();
        assert_eq!(prefetches.len(), values::PREFETCH_THREADS);
        assert_eq!(limiters.log_reads.run(|| 1).await, 1);

        let (sender, job) = prefetches.remove(0);
        sender.send(()).unwrap();
        job.await.unwrap().unwrap();
        assert!(start_blocked_prefetch().is_some());
    }
}
