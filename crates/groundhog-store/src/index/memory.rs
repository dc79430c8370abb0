//! An index in memory, of one tail or one segment.

use std::collections::BTreeSet;
use std::ops::{Bound, ControlFlow};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::chunk::CHUNK_POSITIONS;
use super::{Chunk, Field, Postings, SortedPostings, Term};
use crate::{Error, Event, Record};

/// Positions, counted from the index's first.
type List = SmallVec<u32, 4>;

pub(crate) struct MemoryIndex {
    first: u64,
    seed: u64,
    batches: u64,
    /// Batch and key terms, which are mostly unique, in insertion order. Writing a run only sorts
    /// them. Lookups need them [merged](Self::merge_pending_terms) into `hashed`.
    unmerged: Vec<(u64, u32)>,
    hashed: HashMap<u64, List>,
    streams: HashMap<Term, List>,
    stream_order: BTreeSet<Term>,
}

impl MemoryIndex {
    pub(crate) fn new(first: u64, seed: u64) -> Self {
        let (unmerged, hashed, streams, stream_order) = Default::default();
        Self { first, seed, batches: 0, unmerged, hashed, streams, stream_order }
    }

    pub(crate) fn add_batch(&mut self, position: u64, source: &str, batch_id: &str) {
        self.batches += 1;
        let hash = Field::hash_batch(self.seed, source, batch_id);
        self.unmerged.push((hash, (position - self.first) as u32));
    }

    #[inline]
    pub(crate) fn add_event(&mut self, position: u64, source: &str, record: &Record<'_>) {
        let offset = (position - self.first) as u32;
        self.unmerged.push((Field::Key.hash(self.seed, record.record_key), offset));
        for (field, text) in [
            (Field::Kind, record.kind),
            (Field::Source, source),
            (Field::StreamName, record.stream),
        ] {
            self.hashed.entry(field.hash(self.seed, text)).or_default().push(offset);
        }
        let term = Term::stream(source, record.stream);
        if let Some(list) = self.streams.get_mut(&term) {
            list.push(offset);
        } else {
            self.stream_order.insert(term.clone());
            self.streams.insert(term, [offset].into());
        }
    }

    /// Adds an event and, with the first of a batch, that batch.
    pub(crate) fn add(&mut self, event: &Event<'_>) {
        if event.position == event.batch.first {
            self.add_batch(event.position.0, event.source, event.batch_id);
        }
        self.add_event(event.position.0, event.source, &event.record());
    }

    /// Makes the added terms available to lookups.
    pub(crate) fn merge_pending_terms(&mut self) {
        for (hash, offset) in self.unmerged.drain(..) {
            self.hashed.entry(hash).or_default().push(offset);
        }
    }

    fn position(&self, offset: u32) -> u64 {
        self.first + u64::from(offset)
    }

    fn expand_offsets(&self, offsets: &[u32], positions: &mut Vec<u64>) {
        positions.clear();
        positions.extend(offsets.iter().map(|&offset| self.position(offset)));
    }
}

impl Postings for MemoryIndex {
    fn chunk(&self, term: &Term, at: u64, chunk: &mut Chunk) -> Result<bool, Error> {
        debug_assert!(self.unmerged.is_empty());
        let list = match term.as_hash() {
            Some(hash) => self.hashed.get(&hash),
            None => self.streams.get(term),
        };
        let Some(list) = list else { return Ok(false) };
        let index = list.partition_point(|&offset| self.position(offset) < at).min(list.len() - 1);
        let start = index - index % CHUNK_POSITIONS;
        let end = list.len().min(start + CHUNK_POSITIONS);
        chunk.after = list[..start].last().map_or(0, |&offset| self.position(offset));
        chunk.upto = if end < list.len() { self.position(list[end - 1]) } else { u64::MAX };
        chunk.earlier = start as u64;
        self.expand_offsets(&list[start..end], &mut chunk.positions);
        Ok(true)
    }

    fn term_after(&self, term: &Term) -> Result<Option<Term>, Error> {
        Ok(self.stream_order.range((Bound::Excluded(term), Bound::Unbounded)).next().cloned())
    }
}

/// An index must not be iterated after `merge_pending_terms`.
impl SortedPostings for MemoryIndex {
    fn batches(&self) -> u64 {
        self.batches
    }

    fn for_each(
        &self,
        mut visit: impl FnMut(&[u8], &[u64]) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        // One field at a time, because the pass for a Bloom filter stops after the batch terms.
        for field in [Field::Batch, Field::Key] {
            let mut entries: Vec<_> = self
                .unmerged
                .iter()
                .filter(|(hash, _)| field.is_field_of(*hash))
                .copied()
                .collect();
            entries.sort_by_key(|(hash, _)| *hash);
            for (hash, offset) in entries {
                if visit(&hash.to_be_bytes(), &[self.position(offset)])?.is_break() {
                    return Ok(());
                }
            }
        }
        let mut lists: Vec<_> = self.hashed.iter().map(|(hash, list)| (*hash, list)).collect();
        lists.sort_unstable_by_key(|(hash, _)| *hash);
        let lists = lists.into_iter().map(|(hash, list)| (Term::hashed(hash), list));
        let streams = self.stream_order.iter().map(|term| (term.clone(), &self.streams[term]));
        let mut positions = Vec::new();
        for (term, list) in lists.chain(streams) {
            self.expand_offsets(list, &mut positions);
            if visit(term.bytes(), &positions)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
