//! The options of a write, and the retry policy of one request.

use std::time::Instant;

use groundhog_domain::IdempotencyKey;
use groundhog_domain::store::{BatchId, Digest, StreamName};

use crate::query::{Options, Params, Query};
use crate::{Error, Response, Result};

/// After this many conflicts, a lone pipeline runs under a lock on its collection.
const MAX_OPTIMISTIC_CONFLICTS: usize = 3;

/// How a query's write is committed. The default commits it, and a repeat writes again.
#[derive(Debug, Clone, Default)]
pub struct WriteOptions {
    /// Responds as the write would, and adds nothing to the log.
    pub dry_run: bool,
    pub(crate) idempotency_key: Option<IdempotencyKey>,
}

impl WriteOptions {
    /// Makes the request safe to repeat. `text` and `params` must be those of its query.
    ///
    /// Once it has written a row, the same request under `batch_id` gets a duplicate
    /// [`Response`], and any other in that tenant gets [`Error::BatchIdConflict`].
    pub fn set_batch_id(&mut self, batch_id: BatchId, text: &str, params: &Params) -> Result<()> {
        // Hashing each part first keeps their boundaries unambiguous.
        let parts = params.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
        let parts = [text.as_bytes()].into_iter().chain(parts);
        let digests: Vec<_> = parts.flat_map(|part| Digest::of(part).0).collect();
        self.idempotency_key = Some(IdempotencyKey::new(batch_id, Digest::of(&digests))?);
        Ok(())
    }

    /// Whether these are the defaults, which [`Views::try_query`](crate::Views::try_query) uses.
    pub fn is_default(&self) -> bool {
        !self.dry_run && self.idempotency_key.is_none()
    }
}

/// The state of one request across its attempts.
#[derive(Debug)]
pub struct Execution {
    options: WriteOptions,
    started_at: Instant,
    conflict_count: usize,
    /// What the last attempt wrote to. A lone pipeline that writes can read no other collection.
    collection: Option<StreamName>,
    /// The result to give unless a concurrent request turns out to have used the batch ID.
    held_result: Option<Result<Response>>,
}

impl Execution {
    /// A request that has made no attempt yet.
    pub fn new(options: WriteOptions) -> Self {
        let (conflict_count, collection, held_result) = Default::default();
        Self { options, started_at: Instant::now(), conflict_count, collection, held_result }
    }

    /// The request's options.
    pub fn options(&self) -> &WriteOptions {
        &self.options
    }

    /// Takes the `result` of an attempt, and returns it if it is final. After `None`, call
    /// [`Views::advance`](crate::Views::advance).
    ///
    /// A lone pipeline always gets its run under the lock, however long its earlier attempts took.
    /// Only an erasure, a tenant op or a timeout on the lock can make that one conflict, and it is
    /// then retried within the time limit of `options`.
    pub fn finish_attempt(
        &mut self,
        query: &Query,
        options: &Options,
        result: Result<Response>,
    ) -> Option<Result<Response>> {
        if matches!(result, Err(Error::Conflict(_))) && !query.is_atomic() {
            self.conflict_count += 1;
            let may_retry = self.conflict_count <= MAX_OPTIMISTIC_CONFLICTS
                || self.started_at.elapsed() < options.limits.time;
            if may_retry && !options.cancel.is_cancelled() {
                return None;
            }
        }
        let has_written = result.as_ref().is_ok_and(|response| response.lsn.is_some());
        if has_written || self.options.idempotency_key.is_none() {
            return Some(result);
        }
        self.held_result = Some(result);
        None
    }

    pub(crate) fn take_held_result(&mut self) -> Option<Result<Response>> {
        self.held_result.take()
    }

    pub(crate) fn set_collection(&mut self, collection: StreamName) {
        self.collection = Some(collection);
    }

    pub(crate) fn collection_to_lock(&self) -> Option<&StreamName> {
        self.collection.as_ref().filter(|_| self.conflict_count >= MAX_OPTIMISTIC_CONFLICTS)
    }
}
