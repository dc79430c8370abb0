//! Rows as pointers into the log: which event holds each row, at any position and through forks.

mod batch;
mod change;
mod collection;
mod erasure_filter;
mod id_iterator;
mod index;
mod index_scan;
mod lineage;
mod live;

use groundhog_domain::Tenant;
use groundhog_domain::store::Snapshot;

pub(crate) use collection::Collection;
pub(crate) use erasure_filter::detect_erased_payload;
pub(crate) use id_iterator::IdIterator;
pub(crate) use lineage::{Layer, collections, layers};
pub(crate) use live::Rows;

use crate::deadline::Deadline;
use crate::read_error::ReadError;
use crate::state::Generation;

/// A non-blocking read catches up by no more than this, which the store scans without an index.
pub(crate) const MAX_NONBLOCKING_EVENTS: u64 = 128;

/// Up to this many rows are found one by one, and a non-blocking read touches no more.
pub(crate) const MAX_POINT_LOOKUP_ROWS: usize = 64;

/// The context of a read of one tenant at one position.
#[derive(Clone, Copy)]
pub(crate) struct ReadContext<'a> {
    pub log: &'a Snapshot,
    pub generation: &'a Generation,
    pub tenant: &'a Tenant,
    pub through: u64,
    /// Whether to fail with `WouldBlock` instead of waiting, writing a file or reading many rows.
    pub nonblocking: bool,
    /// Checked between batches.
    pub deadline: Option<Deadline<'a>>,
}

impl<'a> ReadContext<'a> {
    pub(crate) fn with_deadline(self, deadline: Deadline<'a>) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    pub(crate) fn check_deadline(self) -> Result<(), ReadError> {
        self.deadline.map_or(Ok(()), Deadline::check)
    }
}
