//! Indexes: for each term, the positions of the events that have it.
//!
//! A tail is indexed in memory. Sealed segments are indexed by runs: immutable files that are
//! merged, so that their number is logarithmic in the log's size. Most terms are hashes, so a
//! position is only a candidate until its event is checked.

mod bloom;
mod chunk;
mod cursor;
mod memory;
mod merge;
mod node;
mod run;
mod term;
mod write;

use std::ops::ControlFlow;

pub(crate) use chunk::Chunk;
pub(crate) use cursor::{Cursor, Search};
pub(crate) use memory::MemoryIndex;
pub(crate) use merge::Merge;
pub(crate) use run::Run;
pub(crate) use term::{Field, Term};
pub(crate) use write::write_run;

use crate::Error;

/// An index that supports lookups.
pub(crate) trait Postings {
    /// Loads the chunk of `term` that covers the position `at`. False if no event has the term.
    fn chunk(&self, term: &Term, at: u64, chunk: &mut Chunk) -> Result<bool, Error>;

    /// The first stream term after `term`.
    fn term_after(&self, term: &Term) -> Result<Option<Term>, Error>;
}

/// An index that can be iterated in term order.
pub(crate) trait SortedPostings {
    /// The number of batches that it covers.
    fn batches(&self) -> u64;

    /// Visits the terms in order, each in one or more calls with ascending positions.
    fn for_each(
        &self,
        visit: impl FnMut(&[u8], &[u64]) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error>;
}
