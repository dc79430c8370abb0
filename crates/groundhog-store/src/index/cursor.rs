//! Iterating over one posting list, and intersecting several.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::{Chunk, Postings, Term};
use crate::Error;

/// A key's events usually match the rest of the filter, so up to this many are read without
/// querying the other terms.
const FEW_CANDIDATES: usize = 16;

pub(crate) struct Cursor<'a> {
    postings: &'a dyn Postings,
    term: &'a Term,
    chunk: Chunk,
    /// The index in the chunk of the last result.
    index: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(postings: &'a dyn Postings, term: &'a Term) -> Self {
        Self { postings, term, chunk: Chunk::default(), index: 0 }
    }

    #[inline]
    fn load_chunk(&mut self, at: u64) -> Result<(), Error> {
        let covered = self.chunk.after < at && at <= self.chunk.upto;
        if !covered && !self.postings.chunk(self.term, at, &mut self.chunk)? {
            self.chunk = Chunk { upto: u64::MAX, ..Chunk::default() };
        }
        Ok(())
    }

    #[inline]
    fn at_or_after(&mut self, at: u64) -> Result<Option<u64>, Error> {
        self.load_chunk(at)?;
        let positions = &self.chunk.positions;
        self.index = match positions.get(self.index..self.index + 2) {
            Some(&[last, next]) if last < at && at <= next => self.index + 1,
            _ => positions.partition_point(|&position| position < at),
        };
        Ok(positions.get(self.index).copied())
    }

    /// The number of positions up to `at`, and the last of them.
    pub(crate) fn through(&mut self, at: u64) -> Result<(u64, Option<u64>), Error> {
        self.load_chunk(at)?;
        let Chunk { after, earlier, positions, .. } = &self.chunk;
        let prefix = &positions[..positions.partition_point(|&position| position <= at)];
        let last = prefix.last().copied().or((*earlier > 0).then_some(*after));
        Ok((earlier + prefix.len() as u64, last))
    }

    fn has_few_positions(&mut self, at: u64) -> Result<bool, Error> {
        self.load_chunk(at)?;
        Ok(self.chunk.earlier == 0 && self.chunk.positions.len() <= FEW_CANDIDATES)
    }
}

/// A request for the next positions that may have all of some terms.
pub(crate) struct Search<'a> {
    /// The likely rarest first.
    pub terms: &'a [Term],
    pub newest_first: bool,
    pub max_count: usize,
}

impl Search<'_> {
    /// Replaces `found` with up to `max_count` positions in `range`, and returns the furthest
    /// position that was searched. That is the end of `range`, unless `found` is full or `budget`
    /// is 0. Each position that only some terms have, and that a cursor skips, decrements `budget`.
    pub(crate) fn run(
        &self,
        postings: &dyn Postings,
        range: RangeInclusive<u64>,
        budget: &mut u64,
        found: &mut Vec<u64>,
    ) -> Result<u64, Error> {
        found.clear();
        let mut at = if self.newest_first { *range.end() } else { *range.start() };
        let mut cursors = SmallVec::<_, 3>::new();
        for term in self.terms {
            let mut cursor = Cursor::new(postings, term);
            let is_selective = term.is_key() && cursor.has_few_positions(at)?;
            cursors.push(cursor);
            if is_selective {
                break;
            }
        }
        // Leapfrog intersection: each cursor in turn seeks to the current position, until all
        // match.
        let (mut cursor_index, mut match_count) = (0, 0);
        while found.len() < self.max_count && range.contains(&at) {
            let cursor = &mut cursors[cursor_index];
            let next =
                if self.newest_first { cursor.through(at)?.1 } else { cursor.at_or_after(at)? };
            let Some(next) = next.filter(|next| range.contains(next)) else { break };
            if next != at && match_count > 0 {
                *budget = budget.saturating_sub(1);
                if *budget == 0 {
                    return Ok(if self.newest_first { next + 1 } else { next - 1 });
                }
            }
            match_count = if next == at { match_count + 1 } else { 1 };
            at = next;
            if match_count == cursors.len() {
                found.push(at);
                at = if self.newest_first { at - 1 } else { at + 1 };
                match_count = 0;
            }
            cursor_index = if cursor_index + 1 == cursors.len() { 0 } else { cursor_index + 1 };
        }
        let end = if self.newest_first { *range.start() } else { *range.end() };
        Ok(found.get(self.max_count - 1).copied().unwrap_or(end))
    }
}
