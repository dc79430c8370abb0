//! A tail in memory. A batch is added when it is staged, so that the next append's checks see it.
//! Readers do not, because their snapshots end at the durable head.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::format::{BatchHeader, FileName, Input, Output, Records};
use crate::index::{Chunk, MemoryIndex, Postings, Term};
use crate::value::LogState;
use crate::{Appended, Batch, Error, Event, ValidationError};

/// A batch with assigned positions and event IDs.
pub(crate) struct SequencedBatch {
    pub appended: Appended,
    pub batch: Batch,
}

impl SequencedBatch {
    /// Rebuilds the stored batch that contains `event` from its `records`.
    pub(crate) fn from_records(
        event: &Event<'_>,
        mut records: Records,
    ) -> Result<Self, ValidationError> {
        records.trim();
        let (source, batch_id) = (event.source.parse()?, event.batch_id.parse()?);
        let batch = Batch { source, batch_id, digest: event.batch.digest, records };
        Ok(Self { appended: *event.batch, batch })
    }

    pub(crate) fn header(&self) -> BatchHeader<'_> {
        let Batch { source, batch_id, .. } = &self.batch;
        BatchHeader { appended: self.appended, source, batch_id }
    }

    /// Visits the events at `positions`, which must be in this batch.
    #[inline]
    pub(crate) fn visit<B>(
        &self,
        positions: impl IntoIterator<Item = u64>,
        mut visit: impl FnMut(&Event<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let header = self.header();
        positions.into_iter().try_for_each(|position| {
            let encoded = self.batch.records.get((position - self.appended.first.0) as usize);
            visit(&Event::new(position, &header, encoded.hashes, encoded.record()))
        })
    }

    pub(crate) fn positions(&self) -> std::ops::RangeInclusive<u64> {
        self.appended.first.0..=self.appended.last().0
    }

    fn index_batch(&self, index: &mut MemoryIndex) {
        index.add_batch(self.appended.first.0, &self.batch.source, &self.batch.batch_id);
    }

    fn index_events(&self, index: &mut MemoryIndex) {
        for (position, record) in self.positions().zip(self.batch.records()) {
            index.add_event(position, &self.batch.source, &record);
        }
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        self.header().encode(out);
        out.put(self.batch.records.bytes());
    }

    pub(super) fn decode(input: &mut Input<'_>) -> Option<Self> {
        let BatchHeader { appended, source, batch_id } = BatchHeader::decode(input)?;
        let batch = Batch {
            source: source.parse().ok()?,
            batch_id: batch_id.parse().ok()?,
            digest: appended.digest,
            records: Records::decode(input, appended.events)?,
        };
        Some(Self { appended, batch })
    }
}

pub(crate) struct Tail {
    pub name: FileName,
    /// The log after the last event. It is set when all events are durable and the manifest
    /// references a newer tail.
    pub frozen: OnceLock<LogState>,
    batches: RwLock<Vec<Arc<SequencedBatch>>>,
    weight_bytes: AtomicU64,
    /// Each index, with the number of batches that it covers, is updated lazily by lookups. They
    /// are separate because every append looks up a batch ID, and must not pay for indexing events.
    batch_index: RwLock<(usize, MemoryIndex)>,
    event_index: RwLock<(usize, MemoryIndex)>,
}

impl Tail {
    pub(crate) fn new(name: FileName, seed: u64) -> Self {
        let index = || RwLock::new((0, MemoryIndex::new(name.first, seed)));
        Self {
            name,
            frozen: OnceLock::new(),
            batches: RwLock::default(),
            weight_bytes: AtomicU64::new(0),
            batch_index: index(),
            event_index: index(),
        }
    }

    pub(crate) fn push(&self, batch: Arc<SequencedBatch>) {
        self.weight_bytes.fetch_add(batch.batch.weight_bytes(), Relaxed);
        self.batches.write().push(batch);
    }

    pub(crate) fn weight_bytes(&self) -> u64 {
        self.weight_bytes.load(Relaxed)
    }

    /// The batches after the first `skip`.
    pub(crate) fn batches_from(&self, skip: usize) -> Vec<Arc<SequencedBatch>> {
        self.batches.read()[skip..].to_vec()
    }

    /// The first batch for which `before` is false. It must be true of a prefix of the batches.
    pub(crate) fn lower_bound(
        &self,
        before: impl Fn(&Appended) -> bool,
    ) -> Option<Arc<SequencedBatch>> {
        let batches = self.batches.read();
        batches.get(batches.partition_point(|batch| before(&batch.appended))).cloned()
    }

    /// Visits the events at `positions`, which must be in this tail. No lock is held meanwhile.
    pub(crate) fn read(
        &self,
        mut positions: &[u64],
        visit: &mut impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        while let Some(&position) = positions.first() {
            let batch = self.lower_bound(|batch| batch.last().0 < position);
            let batch = batch.expect("a snapshot ends within its last tail");
            let count = positions.iter().take_while(|at| batch.positions().contains(at)).count();
            batch.visit(positions[..count].iter().copied(), &mut *visit)?;
            positions = &positions[count..];
        }
        ControlFlow::Continue(())
    }

    /// Builds a separate index for sealing, so that sealing never blocks a lookup.
    pub(crate) fn index_all(&self, seed: u64) -> MemoryIndex {
        let mut index = MemoryIndex::new(self.name.first, seed);
        for batch in self.batches_from(0) {
            batch.index_batch(&mut index);
            batch.index_events(&mut index);
        }
        index
    }

    fn update_index<'a>(
        &self,
        index: &'a RwLock<(usize, MemoryIndex)>,
        add: fn(&SequencedBatch, &mut MemoryIndex),
    ) -> RwLockReadGuard<'a, (usize, MemoryIndex)> {
        let current = index.read();
        if current.0 == self.batches.read().len() {
            return current;
        }
        drop(current);
        let mut stale = index.write();
        for batch in self.batches_from(stale.0) {
            add(&batch, &mut stale.1);
            stale.0 += 1;
        }
        stale.1.merge_pending_terms();
        RwLockWriteGuard::downgrade(stale)
    }
}

impl Postings for Tail {
    fn chunk(&self, term: &Term, at: u64, chunk: &mut Chunk) -> Result<bool, Error> {
        let index = match term.is_batch() {
            true => self.update_index(&self.batch_index, SequencedBatch::index_batch),
            false => self.update_index(&self.event_index, SequencedBatch::index_events),
        };
        index.1.chunk(term, at, chunk)
    }

    fn term_after(&self, after: &Term) -> Result<Option<Term>, Error> {
        self.update_index(&self.event_index, SequencedBatch::index_events).1.term_after(after)
    }
}
