//! A tree of blocks that is written once, in order, to memory or to a file.
//!
//! A branch has the last entry of each child, with the child's address as its value.

use std::path::Path;

use super::block::{Block, BlockBuilder, Entry};
use super::file::{Footer, RunFile, RunWriter};
use crate::read_error::ReadError;

/// The events that a run is made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub after: u64,
    pub through: u64,
}

/// The entries for one span of the log. It has at least one.
pub(crate) struct Run {
    pub span: Span,
    pub entries: u64,
    pub(super) root: Block,
    /// How many branches are above each leaf.
    pub(super) height: u64,
    blocks: Blocks<RunFile>,
}

enum Blocks<F> {
    Memory(Vec<Block>),
    File(F),
}

impl Run {
    pub(super) fn in_file(file: RunFile, span: Span, footer: &Footer) -> Result<Self, ReadError> {
        let (root, Footer { entries, height, .. }) = (file.block(footer.root)?, *footer);
        Ok(Self { span, entries, root, height, blocks: Blocks::File(file) })
    }

    #[inline]
    pub(super) fn block(&self, address: u64) -> Result<Block, ReadError> {
        match &self.blocks {
            Blocks::Memory(blocks) => Ok(blocks[address as usize].clone()),
            Blocks::File(file) => file.block(address),
        }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.blocks {
            Blocks::Memory(_) => None,
            Blocks::File(file) => Some(file.path()),
        }
    }

    /// The size of all its blocks, in memory or in the file.
    pub(super) fn size_bytes(&self) -> u64 {
        match &self.blocks {
            Blocks::Memory(_) => self.memory_bytes() as u64,
            Blocks::File(file) => file.size_bytes,
        }
    }

    pub(super) fn memory_bytes(&self) -> usize {
        match &self.blocks {
            Blocks::Memory(blocks) => blocks.iter().map(|block| block.0.len()).sum(),
            Blocks::File(_) => self.root.0.len(),
        }
    }
}

/// Builds a run from sorted entries.
pub(crate) struct RunBuilder {
    /// The unfinished block of each level, from the leaves up. None is empty.
    block_builders: Vec<BlockBuilder>,
    entries: u64,
    blocks: Blocks<RunWriter>,
}

impl RunBuilder {
    pub(crate) fn in_memory() -> Self {
        Self { block_builders: Vec::new(), entries: 0, blocks: Blocks::Memory(Vec::new()) }
    }

    pub(super) fn in_file(file: RunWriter) -> Self {
        Self { blocks: Blocks::File(file), ..Self::in_memory() }
    }

    /// Adds an entry, which must sort after all so far.
    #[inline]
    pub(crate) fn push(&mut self, entry: Entry<'_>) -> Result<(), ReadError> {
        self.entries += 1;
        self.push_at(0, entry)
    }

    fn push_at(&mut self, level: usize, entry: Entry<'_>) -> Result<(), ReadError> {
        if level == self.block_builders.len() {
            self.block_builders.push(BlockBuilder::default());
        } else if self.block_builders[level].is_full() {
            self.close(level)?;
        }
        self.block_builders[level].push(entry);
        Ok(())
    }

    fn close(&mut self, level: usize) -> Result<(), ReadError> {
        let block = self.block_builders[level].finish();
        let address = self.store(&block)?;
        self.push_at(level + 1, Entry { value: address, ..block.last() })
    }

    fn store(&mut self, block: &Block) -> Result<u64, ReadError> {
        match &mut self.blocks {
            Blocks::Memory(blocks) => {
                blocks.push(block.clone());
                Ok(blocks.len() as u64 - 1)
            }
            Blocks::File(file) => file.append(&block.0),
        }
    }

    /// Ends the run, to which something must have been pushed.
    pub(crate) fn finish(mut self, span: Span) -> Result<Run, ReadError> {
        let mut level = 0;
        while level + 1 < self.block_builders.len() {
            self.close(level)?;
            level += 1;
        }
        let root = self.block_builders[level].finish();
        let (address, entries, height) = (self.store(&root)?, self.entries, level as u64);
        let blocks = match self.blocks {
            Blocks::Memory(blocks) => Blocks::Memory(blocks),
            Blocks::File(file) => Blocks::File(file.finish(address, height, entries)?),
        };
        Ok(Run { span, entries, root, height, blocks })
    }
}
