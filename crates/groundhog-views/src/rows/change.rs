//! What one event did to one row.
//!
//! A collection has two entries for each of its row events, both with a [`Change`] as their value:
//! one under the row's id, and one under the empty key, where they lie in the order of the log.

use crate::state::Entry;

/// No id is empty.
pub(super) const IN_LOG_ORDER: &[u8] = b"";

#[derive(Debug, Clone, Copy)]
pub(crate) struct Change {
    /// The position of the event that held the row until then, if the row existed.
    pub replaced: Option<u64>,
    pub deletes: bool,
}

impl Change {
    pub(super) fn pack(self) -> u64 {
        self.replaced.unwrap_or(0) << 1 | u64::from(self.deletes)
    }

    pub(super) fn unpack(value: u64) -> Self {
        Self { replaced: Some(value >> 1).filter(|&at| at != 0), deletes: value & 1 == 1 }
    }
}

/// The position of the row that an entry's event leaves, unless it deletes it.
pub(super) fn get_resulting_row(entry: Entry<'_>) -> Option<u64> {
    (!Change::unpack(entry.value).deletes).then_some(entry.position)
}
