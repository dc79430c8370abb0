//! The reads of a query that can write, recorded so that its commit can be validated.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::budget::{Budget, MemoryReservation};
use crate::error::Result;
use crate::eval::Slot;
use crate::plan::{Plan, Source};
use crate::value::Value;

/// What the writes of a query depend on. [`Query::with_validator`](crate::Query::with_validator)
/// tests later events against it.
///
/// Rows and join keys are kept as 64-bit hashes. A collision can only cause a needless conflict.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReadSet {
    /// The index of each statement that scans, and its collections; `None` is `log()`.
    statements: Vec<(usize, Vec<Option<String>>)>,
    /// Of [`hash_row`] and [`hash_join_key`]. They are sorted once the query has finished.
    hashes: Vec<u64>,
    positions: Vec<u64>,
}

impl ReadSet {
    /// Whether the query scanned nothing, as a lone `insert` does.
    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    /// The collections that were scanned or joined. A name may repeat.
    pub fn collections(&self) -> impl Iterator<Item = &str> {
        self.statements.iter().flat_map(|(_, sources)| sources).filter_map(Option::as_deref)
    }

    /// Whether a statement read `log()`.
    pub fn reads_log(&self) -> bool {
        self.statements.iter().any(|(_, sources)| sources.contains(&None))
    }

    /// The position of each stored row or event that passed its filters. One may repeat.
    pub fn positions(&self) -> impl Iterator<Item = u64> {
        self.positions.iter().copied()
    }

    pub(crate) fn statement_indexes(&self) -> impl Iterator<Item = usize> {
        self.statements.iter().map(|(index, _)| *index)
    }

    pub(super) fn contains(&self, hash: u64) -> bool {
        self.hashes.binary_search(&hash).is_ok()
    }
}

pub(super) fn hash_row(collection: &str, id: &[u8]) -> u64 {
    FixedState::default().hash_one((collection, id))
}

/// `key` is an encoded key that the join to source `source_index` looked for, or only its first
/// byte, which is its kind.
pub(super) fn hash_join_key(statement_index: usize, source_index: usize, key: &[u8]) -> u64 {
    FixedState::default().hash_one((statement_index, source_index, key))
}

/// Builds a [`ReadSet`] within the query's memory limit. Each thread has one, and they are merged.
pub(super) struct ReadTracker<'b> {
    reads: ReadSet,
    /// The id slot and the position of the last row added. `unnest` and joins repeat a row.
    last_row: Option<(Slot, u64)>,
    reservation: MemoryReservation<'b>,
}

impl<'b> ReadTracker<'b> {
    pub(super) fn new(budget: &'b Budget) -> Self {
        Self { reads: ReadSet::default(), last_row: None, reservation: budget.reserve() }
    }

    pub(super) fn add_statement(&mut self, index: usize, plan: &Plan<'_>) {
        let sources = plan.sources.iter().map(|source| source.collection.map(String::from));
        self.reads.statements.push((index, sources.collect()));
    }

    pub(super) fn add_row(&mut self, source: &Source<'_>, frame: &[Value<'_>]) -> Result<()> {
        // A row that an earlier statement wrote has no position, and is checked as a write.
        let Value::Number(position) = frame[source.lsn] else { return Ok(()) };
        let row = (source.id, position as u64);
        if self.last_row.replace(row) == Some(row) {
            return Ok(());
        }
        self.reads.positions.push(position as u64);
        let id = frame[source.id].bytes();
        self.reads.hashes.extend(source.collection.map(|collection| hash_row(collection, id)));
        self.reserve_memory()
    }

    pub(super) fn add_join_key(&mut self, hash: u64) -> Result<()> {
        self.reads.hashes.push(hash);
        self.reserve_memory()
    }

    pub(super) fn merge(&mut self, mut other: ReadTracker<'_>) -> Result<()> {
        self.reads.hashes.append(&mut other.reads.hashes);
        self.reads.positions.append(&mut other.reads.positions);
        drop(other);
        self.reserve_memory()
    }

    fn reserve_memory(&self) -> Result<()> {
        let ReadSet { hashes, positions, .. } = &self.reads;
        self.reservation.raise_to((hashes.capacity() + positions.capacity()) * size_of::<u64>())
    }

    pub(super) fn finish(mut self) -> ReadSet {
        self.reads.hashes.sort_unstable();
        self.reads
    }
}
