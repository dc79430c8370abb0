//! Assigning positions, IDs, timestamps and hashes to batches.

use std::sync::Arc;

use foldhash::HashSet;
use groundhog_canon::chain;

use crate::format::BatchHeader;
use crate::reserved::{LIFECYCLE_STREAM, SYSTEM_SOURCE};
use crate::tail::{SequencedBatch, Tail};
use crate::value::LogState;
use crate::{Appended, Batch, Clock, Digest, Error, Event, EventId, Head, Position, SourceName};

/// Appends are rejected while this many bytes wait for a flush.
const MAX_PENDING_BYTES: u64 = 128 << 20;
const MAX_CACHED_SOURCES: usize = 4096;

/// The batches that one flush commits.
pub(super) struct Group {
    pub batches: Vec<Arc<SequencedBatch>>,
    pub bytes: u64,
    /// The log after the last batch.
    pub log_state: LogState,
}

/// Orders batches, extends the hash chain, and collects the next [`Group`]. It touches only memory.
///
/// A sequenced batch is in the tail immediately, so that the next append's checks see it, and it
/// cannot be withdrawn. Readers do not see it, because their snapshots end at the durable head.
pub(crate) struct Sequencer {
    /// The log after the last sequenced batch.
    log_state: LogState,
    tail: Arc<Tail>,
    pending: Vec<Arc<SequencedBatch>>,
    pending_bytes: u64,
    /// The free disk space before the first pending batch, or the error from querying it.
    free_bytes: Result<u64, Error>,
    /// A cache of sources that are not closed. Any lifecycle event clears it.
    open_sources: HashSet<SourceName>,
    hash_buffer: Vec<u8>,
}

impl Sequencer {
    pub(crate) fn new(log_state: LogState, tail: Arc<Tail>) -> Self {
        let (pending, open_sources, hash_buffer) = Default::default();
        Self {
            log_state,
            tail,
            pending,
            pending_bytes: 0,
            free_bytes: Ok(0),
            open_sources,
            hash_buffer,
        }
    }

    pub(super) fn log_state(&self) -> LogState {
        self.log_state
    }

    pub(super) fn tail(&self) -> &Tail {
        &self.tail
    }

    pub(super) fn pending_count(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn pending_bytes(&self) -> u64 {
        self.pending_bytes
    }

    pub(super) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(super) fn set_free_bytes(&mut self, free_bytes: Result<u64, Error>) {
        self.free_bytes = free_bytes;
    }

    /// Checks that `bytes` more fit in memory, and leave `min_free_bytes` of disk space.
    pub(super) fn check_capacity(&self, bytes: u64, min_free_bytes: u64) -> Result<(), Error> {
        let (free_bytes, pending_bytes) = (self.free_bytes.clone()?, self.pending_bytes);
        if free_bytes < min_free_bytes.saturating_add(pending_bytes + bytes) {
            return Err(Error::LowDisk { free_bytes, min_free_bytes });
        }
        if pending_bytes >= MAX_PENDING_BYTES {
            let reason = format!(
                "append rejected: pending_bytes={pending_bytes} reached the limit of \
                 {MAX_PENDING_BYTES}"
            );
            return Err(Error::Backlog { reason });
        }
        Ok(())
    }

    pub(super) fn is_cached_as_open(&self, source: &SourceName) -> bool {
        self.open_sources.contains(source)
    }

    pub(super) fn cache_as_open(&mut self, source: &SourceName) {
        if self.open_sources.len() == MAX_CACHED_SOURCES {
            self.open_sources.clear();
        }
        self.open_sources.insert(source.clone());
    }

    /// Sequences `batches` with one `observed_at`. Returns the first one's receipt, if any.
    pub(super) fn push(
        &mut self,
        batches: impl IntoIterator<Item = Batch>,
        clock: &dyn Clock,
    ) -> Option<Appended> {
        let observed_at = clock.now().max(self.log_state.observed_at);
        let mut first = None;
        for batch in batches {
            let head = self.log_state.head;
            let event_id = EventId::next(head.frontier, observed_at, || clock.random());
            let (position, event_count) = (Position(head.count + 1), batch.records.len() as u64);
            let appended =
                Appended::regular(position, event_count, (event_id, observed_at), batch.digest);
            self.hash_and_push(batch, appended);
            first.get_or_insert(appended);
        }
        first
    }

    fn hash_and_push(&mut self, mut batch: Batch, appended: Appended) {
        let header = BatchHeader { appended, source: &batch.source, batch_id: &batch.batch_id };
        let mut chain_head = self.log_state.head.chain;
        for (index, position) in (appended.first.0..=appended.last().0).enumerate() {
            let encoded = batch.records.get(index);
            let event = Event::new(position, &header, encoded.hashes, encoded.record());
            let event_hash = event.compute_hash(&mut self.hash_buffer);
            chain_head = chain(&chain_head, &event_hash);
            batch.records.set_event_hash(index, &event_hash);
        }
        self.push_sequenced(SequencedBatch { appended, batch }, chain_head);
    }

    /// Adds a batch that already has its IDs and hashes. `chain` is the chain head after it.
    pub(super) fn push_sequenced(&mut self, sequenced: SequencedBatch, chain: Digest) {
        let SequencedBatch { appended, batch } = &sequenced;
        if &*batch.source == SYSTEM_SOURCE
            && batch.records().any(|record| record.stream == LIFECYCLE_STREAM)
        {
            self.open_sources.clear();
        }
        let head = Head { frontier: Some(appended.last_event_id), count: appended.last().0, chain };
        self.log_state = LogState { head, observed_at: appended.last_observed_at };
        self.pending_bytes += batch.weight_bytes();
        let sequenced = Arc::new(sequenced);
        self.tail.push(sequenced.clone());
        self.pending.push(sequenced);
    }

    /// Removes the pending batches, which may be none.
    pub(super) fn take_group(&mut self) -> Group {
        Group {
            batches: std::mem::take(&mut self.pending),
            bytes: std::mem::take(&mut self.pending_bytes),
            log_state: self.log_state,
        }
    }

    /// Sends later batches to `next`. Returns the previous tail.
    pub(super) fn replace_tail(&mut self, next: Arc<Tail>) -> Arc<Tail> {
        std::mem::replace(&mut self.tail, next)
    }
}
