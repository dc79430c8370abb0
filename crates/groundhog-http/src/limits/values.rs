//! The values of the limits: [`Limits`], which the embedding program sets, and the fixed ones.

use std::time::Duration;

use groundhog_views::query::Limits as QueryLimits;

pub(crate) const MAX_HEADER_BYTES: usize = 64 << 10;
pub(crate) const MAX_APPEND_BYTES: usize = 32 << 20;
pub(crate) const MAX_CONTROL_BYTES: usize = 1 << 20;
/// The limit on a page's event bytes. Clients reject a response over 64 MiB, envelope included.
pub(crate) const MAX_PAGE_BYTES: usize = (64 << 20) - 1024;

/// The largest body that needs no memory reservation.
pub(super) const SMALL_BODY_BYTES: usize = 64 << 10;
/// The largest body that counts against [`Limits::medium_bodies_bytes`].
pub(crate) const MEDIUM_BODY_BYTES: usize = 1 << 20;
/// A query response over this size counts against [`Limits::large_payloads_bytes`].
pub(crate) const LARGE_RESPONSE_BYTES: usize = 1 << 20;
/// Parsing can take several times a body's size, so only one of the largest is parsed at a time.
pub(super) const PARSING_BYTES: usize = 48 << 20;
/// The minimum weight of a parsing job, which bounds the number of parsing threads.
pub(super) const MIN_PARSING_JOB_BYTES: usize = 2 << 20;
/// The maximum number of predicted page requests. Each holds at most one chunk.
pub(crate) const MAX_PREFETCH_ENTRIES: usize = 8;
/// Concurrent connections over the limit that receive a 429. Further ones stay in the backlog.
pub(super) const OVERFLOW_CONNECTIONS: usize = 64;

// With the default `Limits`, the threads below total well under the 512 of Tokio's blocking pool,
// so a job that has a permit never waits for a thread.

/// A read of the largest event holds about three times its size.
pub(super) const LOG_READ_THREADS: usize = 6;
pub(super) const APPEND_RESPONSE_THREADS: usize = 2;
pub(super) const PREFETCH_THREADS: usize = 4;
/// Each small write holds a thread until its sync, so this many can share one sync.
pub(super) const LIGHT_QUERY_THREADS: usize = 32;
/// Like small writes, concurrent ops share a sync.
pub(super) const OP_THREADS: usize = 32;
pub(super) const SCAN_THREADS: usize = 32;
pub(super) const TAIL_THREADS: usize = 8;
pub(super) const MONITORING_THREADS: usize = 4;
pub(super) const STUDIO_FILE_THREADS: usize = 4;

/// Returns the limits of a light query. All light queries together can hold half of the memory of
/// one heavy query.
pub(crate) fn derive_light_limits(full: &QueryLimits) -> QueryLimits {
    QueryLimits {
        result_bytes: 1 << 20,
        write_bytes: 1 << 20,
        memory_bytes: 6 << 20,
        time: Duration::from_millis(250),
        threads: 1,
        ..*full
    }
}

/// The configurable limits on what clients consume. The defaults exceed typical use.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Open connections on each listener, so that a flood on TCP leaves the socket usable.
    pub connections: usize,
    /// Open follow responses, and apart from those, open WebSocket tails.
    pub followers: usize,
    /// Queries and scripts that run at once with the language's full limits.
    pub heavy_queries: usize,
    /// Queries and scripts that are running or waiting to.
    pub pending_queries: usize,
    /// Writes that have been received and have no response yet. Queries and scripts have a separate
    /// capacity of the same size for this limit and the next two.
    pub pending_writes: usize,
    /// The total of request bodies from 64 KiB to 1 MiB that are held at once.
    pub medium_bodies_bytes: u32,
    /// The same for larger bodies.
    pub large_bodies_bytes: u32,
    /// The total size of payloads over 1 MiB cached for readers, and separately of query responses
    /// over 1 MiB.
    pub large_payloads_bytes: u32,
    /// How long a body waits for a memory reservation before it gets 429.
    pub admission_wait: Duration,
    /// How long a connection may stay open between requests.
    pub idle_timeout: Duration,
    /// How long a request's headers may take, from their first byte.
    pub header_timeout: Duration,
    /// How far a request's body may lag behind a throughput of 64 KiB/s.
    pub body_timeout: Duration,
    /// How long a client may leave a response unread.
    pub send_timeout: Duration,
    /// How long a follower goes without a record before it gets an empty one.
    pub heartbeat: Duration,
    /// How long a shutdown waits for slow clients. It always waits for accepted writes.
    pub shutdown_grace: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 4096,
            followers: 1024,
            heavy_queries: 2,
            pending_queries: 1024,
            pending_writes: 2048,
            medium_bodies_bytes: 32 << 20,
            large_bodies_bytes: 128 << 20,
            large_payloads_bytes: 256 << 20,
            admission_wait: Duration::from_secs(5),
            idle_timeout: Duration::from_secs(120),
            header_timeout: Duration::from_secs(10),
            body_timeout: Duration::from_secs(10),
            send_timeout: Duration::from_secs(120),
            heartbeat: Duration::from_secs(15),
            shutdown_grace: Duration::from_secs(5),
        }
    }
}
