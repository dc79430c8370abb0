//! The bounded cache of sealed files. They are immutable and their IDs are never reused, so no
//! entry becomes stale.

mod prefetch;
mod stripes;

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

pub(crate) use prefetch::prefetch;
use quick_cache::sync::Cache as Map;
use quick_cache::{OptionsBuilder, Weighter};
use stripes::Stripes;

use crate::Error;
use crate::format::{BlockFile, Extent};
use crate::segment::{Pages, Root};

const OPEN_SEGMENTS: u64 = 256;
/// Fewer than the default, because a shard must fit the pages of several stripes.
const SHARDS: usize = 8;
/// The overhead of an entry: its slot, its key and its allocation.
const ENTRY_BYTES: u64 = 96;

/// A file's ID and an offset in it.
type Key = (u64, u64);

#[derive(Clone)]
enum CacheEntry {
    Block(Arc<[u8]>),
    Pages(Arc<Pages>),
}

#[derive(Clone)]
struct SizeWeighter {
    min_bytes: u64,
}

impl Weighter<Key, CacheEntry> for SizeWeighter {
    fn weight(&self, _: &Key, entry: &CacheEntry) -> u64 {
        let bytes = match entry {
            CacheEntry::Block(block) => block.len(),
            CacheEntry::Pages(pages) => pages.bytes(),
        };
        bytes as u64 + self.min_bytes
    }
}

impl Weighter<u64, Arc<Root>> for SizeWeighter {
    fn weight(&self, _: &u64, root: &Arc<Root>) -> u64 {
        self.min_bytes.max(root.bytes() as u64)
    }
}

fn new_map<K: Eq + Hash, V: Clone>(
    bytes: u64,
    shards: usize,
    entry_count: u64,
    min_bytes: u64,
) -> Map<K, V, SizeWeighter>
where
    SizeWeighter: Weighter<K, V>,
{
    let options = (OptionsBuilder::new().shards(shards).weight_capacity(bytes))
        .estimated_items_capacity(entry_count as usize)
        .build()
        .expect("both capacities are set");
    Map::with_options(options, SizeWeighter { min_bytes }, Default::default(), Default::default())
}

pub(crate) struct Cache {
    /// Each root holds a file descriptor, so a minimum weight limits their number.
    roots: Map<u64, Arc<Root>, SizeWeighter>,
    entries: Map<Key, CacheEntry, SizeWeighter>,
    pub stripes: Stripes,
    purge_count: AtomicU64,
}

impl Cache {
    pub(crate) fn new(bytes: u64) -> Self {
        let (root_bytes, stripe_bytes) = (bytes / 6, bytes / 4);
        let entry_bytes = bytes - root_bytes - stripe_bytes;
        Self {
            roots: new_map(root_bytes, 1, OPEN_SEGMENTS, root_bytes / OPEN_SEGMENTS),
            entries: new_map(entry_bytes, SHARDS, entry_bytes / 2048, ENTRY_BYTES),
            stripes: Stripes::new(stripe_bytes as usize),
            purge_count: AtomicU64::new(0),
        }
    }

    /// Evicts a segment that an erasure has replaced, and increments the purge count.
    pub(crate) fn purge(&self, id: u64) {
        self.purge_count.fetch_add(1, SeqCst);
        self.evict(id);
    }

    /// The number of [`purge`](Self::purge) calls.
    #[inline]
    pub(crate) fn purge_count(&self) -> u64 {
        self.purge_count.load(SeqCst)
    }

    /// Evicts a segment's file, dictionary and records. Its pages contain no payloads.
    #[cold]
    pub(crate) fn evict(&self, id: u64) {
        self.roots.remove(&id);
        self.stripes.evict(id);
    }

    #[inline]
    pub(crate) fn root(
        &self,
        id: u64,
        open: impl FnOnce() -> Result<Root, Error>,
    ) -> Result<Arc<Root>, Error> {
        self.roots
            .get(&id)
            .map_or_else(|| self.roots.get_or_insert_with(&id, || open().map(Arc::new)), Ok)
    }

    /// The verified contents of a block.
    #[inline]
    pub(crate) fn block(&self, file: &BlockFile, extent: Extent) -> Result<Arc<[u8]>, Error> {
        let key = (file.id, extent.offset);
        if let Some(CacheEntry::Block(block)) = self.entries.get(&key) {
            return Ok(block);
        }
        file.block(extent)
            .inspect(|block| self.entries.insert(key, CacheEntry::Block(block.clone())))
    }

    /// The pages of the stripe whose records are at `extent`.
    #[inline]
    pub(crate) fn pages(
        &self,
        file: &BlockFile,
        extent: Extent,
        list: impl FnOnce() -> Pages,
    ) -> Arc<Pages> {
        let key = (file.id, extent.offset);
        if let Some(CacheEntry::Pages(pages)) = self.entries.get(&key) {
            return pages;
        }
        let pages = Arc::new(list());
        self.entries.insert(key, CacheEntry::Pages(pages.clone()));
        pages
    }
}
