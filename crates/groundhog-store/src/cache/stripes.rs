//! An LRU cache of the stripes that scans are reading. The other caches' scan-resistant policy
//! would evict these large, short-lived entries.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Key;
use crate::Error;
use crate::format::{BlockFile, Extent};

const MAX_PARTIALLY_READ_STRIPES: usize = 16;
/// The estimated cost of one read call, in bytes of sequential reading.
const READ_COST_BYTES: usize = 12 << 10;

/// Most recently used first.
type StripeLru = VecDeque<(Key, Arc<Vec<u8>>)>;

pub(crate) struct Stripes {
    loaded: Mutex<StripeLru>,
    max_bytes: usize,
    /// The stripes that are being read in ranges, each with its number of reads so far.
    partially_read: Mutex<VecDeque<(Key, usize)>>,
}

impl Stripes {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { loaded: Mutex::default(), max_bytes, partially_read: Mutex::default() }
    }

    pub(super) fn evict(&self, file_id: u64) {
        self.loaded.lock().retain(|((file, _), _)| *file != file_id);
    }

    /// The stored records of a stripe, if it is cached.
    pub(crate) fn get(&self, file: &BlockFile, extent: Extent) -> Option<Arc<Vec<u8>>> {
        let mut stripes = self.loaded.lock();
        let index = stripes.iter().position(|(key, _)| *key == (file.id, extent.offset))?;
        let entry = stripes.remove(index)?;
        stripes.push_front(entry.clone());
        Some(entry.1)
    }

    /// Whether to load the whole stripe instead of making `reads` more reads. It is true once the
    /// reads on the stripe cost as much as loading it, so one short page never loads it.
    pub(crate) fn should_load(&self, file: &BlockFile, extent: Extent, reads: usize) -> bool {
        let (key, bytes) = ((file.id, extent.offset), extent.bytes as usize);
        let mut partially_read = self.partially_read.lock();
        let earlier = partially_read.iter().position(|(other, _)| *other == key);
        let reads =
            reads + earlier.and_then(|index| partially_read.remove(index)).map_or(0, |(_, n)| n);
        let should_load = reads * READ_COST_BYTES >= bytes && bytes <= self.max_bytes / 2;
        if !should_load {
            partially_read.push_front((key, reads));
            partially_read.truncate(MAX_PARTIALLY_READ_STRIPES);
        }
        should_load
    }

    pub(crate) fn load(&self, file: &BlockFile, extent: Extent) -> Result<Arc<Vec<u8>>, Error> {
        let (key, bytes) = ((file.id, extent.offset), extent.bytes as usize);
        // Allocation costs more than the read, so an evicted stripe's buffer is reused.
        let evicted = self.evict_to_fit(&mut self.loaded.lock(), bytes);
        let fits = |buffer: &Vec<u8>| (bytes..=2 * bytes).contains(&buffer.capacity());
        let allocate = || Vec::with_capacity(bytes + bytes / 32);
        let mut buffer = evicted.and_then(Arc::into_inner).filter(fits).unwrap_or_else(allocate);
        buffer.resize(bytes, 0);
        file.file.read_into(&mut buffer, extent.offset)?;

        let (stripe, mut stripes) = (Arc::new(buffer), self.loaded.lock());
        stripes.retain(|(other, _)| *other != key);
        self.evict_to_fit(&mut stripes, bytes);
        stripes.push_front((key, stripe.clone()));
        Ok(stripe)
    }

    /// Evicts stripes until `bytes` more fit. Returns the last one evicted.
    fn evict_to_fit(&self, stripes: &mut StripeLru, bytes: usize) -> Option<Arc<Vec<u8>>> {
        let weight = |(_, stripe): &(Key, Arc<Vec<u8>>)| stripe.capacity().max(self.max_bytes / 64);
        let mut evicted = None;
        while !stripes.is_empty()
            && stripes.iter().map(weight).sum::<usize>() + bytes > self.max_bytes
        {
            evicted = stripes.pop_back();
        }
        evicted.map(|(_, stripe)| stripe)
    }
}
