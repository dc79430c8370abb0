//! The k-way merge of adjacent runs.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::node::Node;
use super::{Chunk, Run, SortedPostings};
use crate::Error;
use crate::format::Extent;

pub(crate) struct Merge<'a> {
    /// In log order. A run that cannot be read gets its [`Run::error`] set.
    pub runs: &'a [Arc<Run>],
    /// Ends the merge with [`Error::Closed`], so that closing never waits for a long one.
    pub is_cancelled: &'a AtomicBool,
}

impl SortedPostings for Merge<'_> {
    fn batches(&self) -> u64 {
        self.runs.iter().map(|run| run.batches).sum()
    }

    fn for_each(
        &self,
        mut visit: impl FnMut(&[u8], &[u64]) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let mut iterators = Vec::new();
        for run in self.runs {
            let mut iterator =
                RunIterator { run, path: Vec::new(), term: Vec::new(), chunk: Chunk::default() };
            iterator.enter(run.top).inspect_err(|error| iterator.record_error(error))?;
            if iterator.advance()? {
                iterators.push(iterator);
            }
        }
        // For equal terms the first iterator is chosen, which has the earliest positions.
        while let Some(min_index) = (0..iterators.len()).min_by_key(|&index| &iterators[index].term)
        {
            if self.is_cancelled.load(Relaxed) {
                return Err(Error::Closed);
            }
            let iterator = &mut iterators[min_index];
            if visit(&iterator.term, &iterator.chunk.positions)?.is_break() {
                break;
            }
            if !iterator.advance()? {
                iterators.remove(min_index);
            }
        }
        Ok(())
    }
}

/// An iterator over a run's leaf entries. It bypasses the cache, to avoid evicting useful blocks.
struct RunIterator<'a> {
    run: &'a Run,
    /// From the top down: each node's offset, its bytes, and its next entry.
    path: Vec<(u64, Arc<[u8]>, usize)>,
    term: Vec<u8>,
    chunk: Chunk,
}

impl RunIterator<'_> {
    /// Moves to the next entry. False at the end.
    fn advance(&mut self) -> Result<bool, Error> {
        self.step().inspect_err(|error| self.record_error(error))
    }

    fn step(&mut self) -> Result<bool, Error> {
        loop {
            let at_leaf = self.path.len() >= self.run.levels;
            let Some((offset, block, next)) = self.path.last_mut() else { return Ok(false) };
            let malformed = || self.run.file.malformed_error(*offset);
            let node = Node::decode(block).ok_or_else(malformed)?;
            if *next == node.len() {
                self.path.pop();
                continue;
            }
            let mut entry = node.entry(*next).ok_or_else(malformed)?;
            *next += 1;
            if at_leaf {
                entry.term.clone_into(&mut self.term);
                return self
                    .run
                    .decode(entry, &mut self.chunk)
                    .map(|()| true)
                    .ok_or_else(malformed);
            }
            let child = Extent::decode(&mut entry.value).ok_or_else(malformed)?;
            self.enter(child)?;
        }
    }

    fn enter(&mut self, node: Extent) -> Result<(), Error> {
        self.path.push((node.offset, self.run.file.block(node)?, 0));
        Ok(())
    }

    fn record_error(&self, error: &Error) {
        self.run.error.get_or_init(|| error.clone());
    }
}
