//! An in-memory cache of the key ranges of an index that contain no live row.
//!
//! Runs keep the entries of deleted and replaced rows for pinned reads and forks. Such an entry
//! never becomes live again, so a range that is dead at one position is dead at every later one.
//! Liveness differs between tenants, so each has its own cache, which also covers inherited runs.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;

use super::Span;

/// The limit for one run. Exceeding it discards the older ranges.
pub(crate) const MAX_DEAD_RANGES: usize = 16_384;

/// The layer's index in the tenant's lineage, and the run's span.
pub(crate) type RunId = (usize, Span);
pub(crate) type DeadRangesByRun = HashMap<RunId, Arc<DeadRanges>>;

/// An inclusive range of keys.
pub(crate) struct KeyRange {
    pub first: Vec<u8>,
    pub last: Vec<u8>,
}

/// The dead key ranges of one run.
#[derive(Clone, Default)]
pub(crate) struct DeadRanges {
    /// The ranges apply to reads at this position or later.
    valid_from: u64,
    first_key_by_last_key: BTreeMap<Vec<u8>, Vec<u8>>,
    key_bytes: usize,
}

impl DeadRanges {
    pub(crate) fn is_valid_at(&self, position: u64) -> bool {
        self.valid_from <= position
    }

    /// Returns the first and last key of each range that ends at `start` or later, in order.
    pub(crate) fn iter_from(&self, start: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
        let ranges = self.first_key_by_last_key.range::<[u8], _>((Included(start), Unbounded));
        ranges.map(|(last, first)| (&**first, &**last))
    }

    /// Adds `ranges`, which are dead at `position`, replacing the ranges that end within them.
    pub(crate) fn insert(&mut self, ranges: Vec<KeyRange>, position: u64) {
        self.valid_from = self.valid_from.max(position);
        let by_last_key = &mut self.first_key_by_last_key;
        for KeyRange { first, last } in &ranges {
            for (last, first) in by_last_key.extract_if(first.clone()..=last.clone(), |_, _| true) {
                self.key_bytes -= first.len() + last.len();
            }
        }
        if by_last_key.len() + ranges.len() > MAX_DEAD_RANGES {
            by_last_key.clear();
            self.key_bytes = 0;
        }
        for KeyRange { first, last } in ranges.into_iter().take(MAX_DEAD_RANGES) {
            let last_bytes = last.len();
            self.key_bytes += first.len() + last_bytes;
            if let Some(replaced) = by_last_key.insert(last, first) {
                self.key_bytes -= replaced.len() + last_bytes;
            }
        }
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.key_bytes + self.first_key_by_last_key.len() * size_of::<KeyRange>()
    }
}
