//! A run: the index of some adjacent segments, as a static B-tree in a file.

use std::sync::{Arc, OnceLock};

use super::bloom::Bloom;
use super::node::{Entry, Node};
use super::term::batch_hash;
use super::{Chunk, Postings, Term};
use crate::Error;
use crate::cache::{Cache, prefetch};
use crate::directory::Directory;
use crate::format::{BlockFile, Extent, Input, RunEntry};

/// Its file stays open, so that a snapshot can still read it once it has been merged and deleted.
pub(crate) struct Run {
    pub entry: RunEntry,
    /// The first error from reading it, after which it is not used.
    pub error: OnceLock<Error>,
    pub(super) file: BlockFile,
    pub(super) batches: u64,
    pub(super) levels: usize,
    pub(super) top: Extent,
    top_node: Arc<[u8]>,
    cache: Arc<Cache>,
}

impl Run {
    pub(crate) fn open(
        dir: &Directory,
        cache: &Arc<Cache>,
        entry: RunEntry,
    ) -> Result<Self, Error> {
        let file = BlockFile::open(dir, entry.name, entry.bytes)?;
        let root = file.block(file.root)?;
        let mut input = Input(&root);
        let fields = (|| Some((input.u64()?, input.u8()?.into(), Extent::decode(&mut input)?)))();
        let (batches, levels, top) =
            fields.ok_or_else(|| file.malformed_error(file.root.offset))?;
        let (top_node, cache) = (file.block(top)?, cache.clone());
        Ok(Self { entry, error: OnceLock::new(), file, batches, levels, top, top_node, cache })
    }

    /// False only if the run definitely lacks the term.
    pub(crate) fn may_contain(&self, term: &[u8]) -> Result<bool, Error> {
        let Some(hash) = batch_hash(term) else { return Ok(true) };
        let (block, mut probes) = Bloom::for_batches(self.batches).probes(hash);
        let bits = self.cache.block(&self.file, Bloom::extent(block))?;
        Ok(probes.all(|(byte, mask)| bits[byte] & mask != 0))
    }

    /// Verifies the Bloom filter's blocks, which a tree traversal does not read.
    pub(crate) fn check_bloom(&self) -> Result<(), Error> {
        let blocks = Bloom::for_batches(self.batches).blocks;
        (0..blocks).try_for_each(|block| self.file.block(Bloom::extent(block)).map(drop))
    }

    /// Reads the first leaf entry for which `before` is false, if there is one. `read` returns
    /// `None` if the entry is malformed.
    fn lower_bound<T>(
        &self,
        before: impl Fn(&Entry<'_>) -> bool,
        read: impl FnOnce(Entry<'_>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let (mut extent, mut level) = (self.top, self.levels);
        let mut lower: Option<Arc<[u8]>> = None;
        loop {
            let block = lower.as_ref().unwrap_or(&self.top_node);
            let malformed = move || self.file.malformed_error(extent.offset);
            let node = Node::decode(block).ok_or_else(malformed)?;
            let index = node.lower_bound(&before);
            if index == node.len() {
                return Ok(None);
            }
            let mut entry = node.entry(index).ok_or_else(malformed)?;
            if level <= 1 {
                return read(entry).map(Some).ok_or_else(malformed);
            }
            (extent, level) = (Extent::decode(&mut entry.value).ok_or_else(malformed)?, level - 1);
            let block = lower.insert(self.cache.block(&self.file, extent)?);
            prefetch((level == 1).then_some(&block[..]));
        }
    }

    pub(super) fn decode(&self, entry: Entry<'_>, chunk: &mut Chunk) -> Option<()> {
        chunk.decode(self.entry.name.first - 1, entry.upto, entry.value)
    }
}

impl Postings for Run {
    fn chunk(&self, term: &Term, at: u64, chunk: &mut Chunk) -> Result<bool, Error> {
        let term = term.bytes();
        if !self.may_contain(term)? {
            return Ok(false);
        }
        let read = |entry: Entry<'_>| match entry.term == term {
            true => self.decode(entry, chunk).map(|()| true),
            false => Some(false),
        };
        Ok(self.lower_bound(|entry| (entry.term, entry.upto) < (term, at), read)? == Some(true))
    }

    fn term_after(&self, term: &Term) -> Result<Option<Term>, Error> {
        self.lower_bound(
            |entry| entry.term <= term.bytes(),
            |entry| Some(Term::from_bytes(entry.term)),
        )
    }
}
