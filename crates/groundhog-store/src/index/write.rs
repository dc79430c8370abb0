//! Writing a run, in memory that does not depend on its size.

use std::ops::ControlFlow::{Break, Continue};

use super::bloom::{BLOCK_BYTES, Bloom};
use super::chunk::CHUNK_POSITIONS;
use super::node::NodeBuilder;
use super::term::batch_hash;
use super::{Chunk, SortedPostings};
use crate::directory::Directory;
use crate::format::{BlockWriter, Extent, FileName, Output};
use crate::{Error, SyncPoint};

/// A leaf is rarely in the CPU cache, so it is small enough to prefetch whole.
const LEAF_BYTES: usize = 1024;
const BRANCH_BYTES: usize = 4096;

/// Writes and syncs a run. Returns its length.
pub(crate) fn write_run(
    dir: &Directory,
    name: FileName,
    index: &impl SortedPostings,
) -> Result<u64, Error> {
    let mut file = BlockWriter::create(dir, name, SyncPoint::Index)?;
    write_bloom(&mut file, index)?;

    let base = name.first - 1;
    let mut tree = Tree { file, levels: Vec::new() };
    let (mut term, mut chunk) = (Vec::new(), Chunk::default());
    index.for_each(|next_term, positions| {
        if next_term != term {
            if !chunk.positions.is_empty() {
                tree.push(0, &term, u64::MAX, &|out| chunk.encode(base, out))?;
            }
            next_term.clone_into(&mut term);
            (chunk.after, chunk.earlier) = (0, 0);
            chunk.positions.clear();
        }
        for &position in positions {
            if let Some(&upto) = chunk.positions.get(CHUNK_POSITIONS - 1) {
                tree.push(0, &term, upto, &|out| chunk.encode(base, out))?;
                (chunk.after, chunk.earlier) = (upto, chunk.earlier + CHUNK_POSITIONS as u64);
                chunk.positions.clear();
            }
            chunk.positions.push(position);
        }
        Ok(Continue(()))
    })?;
    tree.push(0, &term, u64::MAX, &|out| chunk.encode(base, out))?;

    let top = tree.finish()?;
    let mut root = Vec::new();
    root.put_u64(index.batches());
    root.push(tree.levels.len() as u8);
    top.encode(&mut root);
    tree.file.finish(&root)
}

fn write_bloom(file: &mut BlockWriter, index: &impl SortedPostings) -> Result<(), Error> {
    let bloom = Bloom::for_batches(index.batches());
    let mut written = 0;
    let mut write_until = |block, bits: &mut [u8; BLOCK_BYTES]| {
        while written < block {
            file.push(|out| out.put(bits))?;
            bits.fill(0);
            written += 1;
        }
        Ok(())
    };
    let mut bits = [0; BLOCK_BYTES];
    let mut remaining = index.batches() as usize;
    index.for_each(|term, positions| {
        let Some(hash) = batch_hash(term) else { return Ok(Break(())) };
        let (block, probes) = bloom.probes(hash);
        write_until(block, &mut bits)?;
        probes.for_each(|(byte, mask)| bits[byte] |= mask);
        remaining = remaining.saturating_sub(positions.len());
        Ok(if remaining == 0 { Break(()) } else { Continue(()) })
    })?;
    write_until(bloom.blocks, &mut bits)
}

/// The unfinished node of each level, leaves first. None is ever empty.
struct Tree {
    file: BlockWriter,
    levels: Vec<NodeBuilder>,
}

impl Tree {
    fn push(
        &mut self,
        level: usize,
        term: &[u8],
        upto: u64,
        value: &dyn Fn(&mut Vec<u8>),
    ) -> Result<(), Error> {
        if level == self.levels.len() {
            self.levels.push(NodeBuilder::default());
        } else if self.levels[level].bytes() >= if level == 0 { LEAF_BYTES } else { BRANCH_BYTES } {
            self.close(level)?;
        }
        self.levels[level].push(term, upto, value);
        Ok(())
    }

    fn close(&mut self, level: usize) -> Result<(), Error> {
        let node = std::mem::take(&mut self.levels[level]);
        let extent = self.file.push(|out| node.encode(out))?;
        let last = node.last().expect("a node is made for an entry");
        self.push(level + 1, last.term, last.upto, &|out| extent.encode(out))
    }

    /// Returns the extent of the top node.
    fn finish(&mut self) -> Result<Extent, Error> {
        let mut level = 0;
        while level + 1 < self.levels.len() {
            self.close(level)?;
            level += 1;
        }
        self.file.push(|out| self.levels[level].encode(out))
    }
}
