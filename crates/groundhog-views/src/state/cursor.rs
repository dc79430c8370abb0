//! Finding and stepping through the entries of a run.

use super::block::Block;
use super::{Entry, Run};
use crate::read_error::ReadError;

/// A position in a run, which only moves forward.
pub(crate) struct Cursor<'r> {
    run: &'r Run,
    /// `None` past the end.
    leaf: Option<Block>,
    index: usize,
}

impl<'r> Cursor<'r> {
    /// At the newest entry of `key` that is not after `position`, or else at the next key.
    pub(crate) fn seek(run: &'r Run, key: &[u8], position: u64) -> Result<Self, ReadError> {
        let mut index = run.root.count_before(key, position);
        if index == run.root.len() {
            return Ok(Self { run, leaf: None, index: 0 });
        }
        let mut block = run.root.clone();
        for _ in 0..run.height {
            block = run.block(block.entry(index).value)?;
            index = block.count_before(key, position);
        }
        Ok(Self { run, leaf: Some(block), index })
    }

    #[inline]
    pub(crate) fn entry(&self) -> Option<Entry<'_>> {
        self.leaf.as_ref().map(|leaf| leaf.entry(self.index))
    }

    #[inline]
    pub(crate) fn step(&mut self) -> Result<(), ReadError> {
        let Some(leaf) = &self.leaf else { return Ok(()) };
        self.index += 1;
        if self.index == leaf.len() {
            let last = leaf.last();
            *self = Self::seek(self.run, last.key, last.position - 1)?;
        }
        Ok(())
    }

    /// Moves to where [`seek`](Self::seek) would, unless it is past that. It is fast over short
    /// distances.
    #[inline]
    pub(crate) fn advance(&mut self, key: &[u8], position: u64) -> Result<(), ReadError> {
        let Some(leaf) = &self.leaf else { return Ok(()) };
        if !leaf.entry(self.index).is_before(key, position) {
            return Ok(());
        }
        if leaf.last().is_before(key, position) {
            *self = Self::seek(self.run, key, position)?;
        } else if !leaf.entry(self.index + 1).is_before(key, position) {
            self.index += 1;
        } else {
            self.index = leaf.count_before(key, position);
        }
        Ok(())
    }
}

impl Run {
    /// The greatest key that is less than `bound`.
    pub(crate) fn key_before(&self, bound: &[u8]) -> Result<Option<Vec<u8>>, ReadError> {
        let (mut block, mut before) = (self.root.clone(), None);
        for level in (0..=self.height).rev() {
            let index = block.count_before(bound, u64::MAX);
            if index > 0 {
                before = Some(block.entry(index - 1).key.to_vec());
            }
            if level == 0 || index == block.len() {
                break;
            }
            block = self.block(block.entry(index).value)?;
        }
        Ok(before)
    }
}
