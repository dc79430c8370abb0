//! The local cache of chunks of sealed files: a file of fixed-size slots, and an index of them.
//!
//! Inserts are not synced. Each chunk has a checksum instead, which a process verifies on its first
//! read.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use groundhog_store::{Disk, Error, File, IoOperation, Options, RealDisk, SyncPoint};
use parking_lot::{Mutex, RwLock};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::protocol::Manifest;

pub(super) const CHUNK_BYTES: u64 = 1 << 20;
/// A reader without the lock cannot share the directory's cache, and uses a temporary one of this
/// size.
const MAX_TEMPORARY_BYTES: u64 = 256 << 20;
const FORMAT: u64 = 1;

/// The index is a header and then one for each slot, as four little-endian numbers.
type Entry = [u64; 4];
const ENTRY_BYTES: u64 = 32;

/// A file's ID, and the number of a chunk of it.
type Chunk = (u64, u64);

pub(crate) struct Cache {
    dir: PathBuf,
    disk: Arc<dyn Disk>,
    data: Box<dyn File>,
    index: Box<dyn File>,
    max_slots: usize,
    /// The free disk space that the cache leaves.
    reserve_bytes: u64,
    /// Held while the files are modified. It is acquired before `slots`.
    write_state: Mutex<WriteState>,
    /// Held while a slot is read, so that it is not reused meanwhile.
    slots: RwLock<Slots>,
}

#[derive(Default)]
struct WriteState {
    /// The format, log ID and last erasure for which the files are valid, once that is checked.
    header: Option<Entry>,
    is_disabled: bool,
    /// The hand of the CLOCK eviction algorithm.
    hand: usize,
}

#[derive(Default)]
struct Slots {
    all: Vec<Slot>,
    by_chunk: HashMap<Chunk, usize>,
}

#[derive(Default)]
struct Slot {
    chunk: Chunk,
    bytes: u64,
    checksum: u64,
    is_verified: AtomicBool,
    used: AtomicBool,
}

fn checksum((file, number): Chunk, bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, file.wrapping_add(number))
}

impl Cache {
    /// Opens the persistent cache in `dir`, which the caller has locked.
    pub(crate) fn in_dir(dir: &Path, max_bytes: u64, options: &Options) -> Result<Self, Error> {
        let open = |name: &str| {
            let path = dir.join(name);
            let file = options.disk.open(&path, true).or_else(|_| options.disk.create(&path));
            file.map_err(|error| Error::io(IoOperation::Open, path, error))
        };
        let files = [open("cache")?, open("cache.index")?];
        // Twice the reserve for appends, so that the cache never causes their rejection.
        let reserve_bytes = 2 * options.reserve_bytes();
        Ok(Self::new(dir.into(), options.disk.clone(), files, max_bytes, reserve_bytes))
    }

    /// Creates a cache in anonymous files, which are deleted when the process exits.
    pub(crate) fn temporary(max_bytes: u64) -> Result<Self, Error> {
        let dir = std::env::temp_dir();
        let open = || match tempfile::tempfile_in(&dir) {
            Ok(file) => Ok(Box::new(file) as Box<dyn File>),
            Err(error) => Err(Error::io(IoOperation::Create, &dir, error)),
        };
        let files = [open()?, open()?];
        Ok(Self::new(dir, Arc::new(RealDisk), files, max_bytes.min(MAX_TEMPORARY_BYTES), 0))
    }

    fn new(
        dir: PathBuf,
        disk: Arc<dyn Disk>,
        [data, index]: [Box<dyn File>; 2],
        max_bytes: u64,
        reserve_bytes: u64,
    ) -> Self {
        let (max_slots, (write_state, slots)) =
            ((max_bytes / CHUNK_BYTES) as usize, Default::default());
        Self { dir, disk, data, index, max_slots, reserve_bytes, write_state, slots }
    }

    /// Clears the cache unless it was filled from this log after its last erasure.
    pub(crate) fn bind_to_manifest(&self, manifest: &Manifest) -> Result<(), Error> {
        let header = [FORMAT, manifest.log, manifest.header.erased, CHUNK_BYTES];
        let mut write_state = self.write_state.lock();
        if write_state.header != Some(header) {
            if write_state.header.take().is_some() || self.load(header).is_none() {
                self.clear()?;
                // If this write fails, the next start clears the cache again.
                self.write_entry(0, header).ok();
            }
            write_state.header = Some(header);
        }
        Ok(())
    }

    pub(super) fn disable(&self) -> Result<(), Error> {
        let mut write_state = self.write_state.lock();
        write_state.is_disabled = true;
        self.clear()
    }

    fn load(&self, header: Entry) -> Option<()> {
        let entries = self.index.size().ok()? / ENTRY_BYTES;
        let fits = entries <= self.max_slots as u64 + 1
            && self.data.size().ok()? <= self.max_slots as u64 * CHUNK_BYTES;
        let mut bytes = vec![0; fits.then_some(entries * ENTRY_BYTES)? as usize];
        self.index.read_at(&mut bytes, 0).ok()?;
        let numbers: Vec<_> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let entries = numbers.as_chunks::<4>().0.strip_prefix(&[header])?;
        let mut slots = self.slots.write();
        for (at, &[file, number, bytes, checksum]) in entries.iter().enumerate() {
            let (chunk, bytes) = ((file, number), bytes.min(CHUNK_BYTES));
            slots.all.push(Slot { chunk, bytes, checksum, ..Slot::default() });
            slots.by_chunk.insert(chunk, at);
        }
        Some(())
    }

    /// The truncation is durable before the index can record a later erasure.
    fn clear(&self) -> Result<(), Error> {
        *self.slots.write() = Slots::default();
        let truncate = || {
            if self.data.size()? > 0 {
                self.data.resize(0)?;
                self.data.sync(SyncPoint::ClearedCache)?;
            }
            self.index.resize(0)
        };
        truncate().map_err(|error| Error::io(IoOperation::Delete, self.dir.join("cache"), error))
    }

    fn write_entry(&self, at: usize, entry: Entry) -> io::Result<()> {
        self.index.write_at(entry.map(u64::to_le_bytes).as_flattened(), at as u64 * ENTRY_BYTES)
    }

    pub(crate) fn invalidate_cache(&self) {
        self.slots.read().all.iter().for_each(|slot| slot.is_verified.store(false, Relaxed));
    }

    pub(super) fn contains(&self, file: u64, offset: u64) -> bool {
        self.slots.read().by_chunk.contains_key(&(file, offset / CHUNK_BYTES))
    }

    /// Fills a prefix of `buffer` from the chunk that contains `offset`. Returns the prefix's
    /// length.
    pub(super) fn read(&self, file: u64, offset: u64, buffer: &mut [u8]) -> Option<usize> {
        let (chunk, within, slots) =
            ((file, offset / CHUNK_BYTES), offset % CHUNK_BYTES, self.slots.read());
        let at = *slots.by_chunk.get(&chunk)?;
        let (slot, start) = (&slots.all[at], at as u64 * CHUNK_BYTES);
        if !slot.is_verified.load(Relaxed) {
            let mut bytes = vec![0; slot.bytes as usize];
            self.data.read_at(&mut bytes, start).ok()?;
            (checksum(chunk, &bytes) == slot.checksum)
                .then(|| slot.is_verified.store(true, Relaxed))?;
        }
        slot.used.store(true, Relaxed);
        let filled = buffer.len().min(slot.bytes.checked_sub(within + 1)? as usize + 1);
        self.data.read_at(&mut buffer[..filled], start + within).ok().map(|()| filled)
    }

    /// Inserts whole chunks from `offset` on; a file's last chunk may be shorter. `is_live` is
    /// called while the cache cannot be cleared. A chunk whose write fails is skipped.
    pub(super) fn insert(&self, file: u64, offset: u64, bytes: &[u8], is_live: impl Fn() -> bool) {
        for (number, bytes) in (offset / CHUNK_BYTES..).zip(bytes.chunks(CHUNK_BYTES as usize)) {
            let (chunk, mut write_state) = ((file, number), self.write_state.lock());
            let is_open = write_state.header.is_some() && !write_state.is_disabled && is_live();
            let Some(at) =
                is_open.then(|| self.allocate_slot(chunk, &mut write_state.hand)).flatten()
            else {
                return;
            };
            let (checksum, length) = (checksum(chunk, bytes), bytes.len() as u64);
            if self.data.write_at(bytes, at as u64 * CHUNK_BYTES).is_ok()
                && self.write_entry(at + 1, [file, number, length, checksum]).is_ok()
            {
                let (mut slots, is_verified, used) = (self.slots.write(), true.into(), true.into());
                slots.all[at] = Slot { chunk, bytes: length, checksum, is_verified, used };
                slots.by_chunk.insert(chunk, at);
            }
        }
    }

    /// Returns a slot that no reader can look up: the chunk's own, a new one, or an evicted one.
    fn allocate_slot(&self, chunk: Chunk, hand: &mut usize) -> Option<usize> {
        let free_bytes = self.disk.free_bytes(&self.dir).unwrap_or_default();
        let Slots { all, by_chunk } = &mut *self.slots.write();
        if let Some(at) = by_chunk.remove(&chunk) {
            return Some(at);
        }
        if all.len() < self.max_slots && free_bytes >= self.reserve_bytes + CHUNK_BYTES {
            all.push(Slot::default());
            return Some(all.len() - 1);
        }
        loop {
            *hand = (*hand + 1).checked_rem(all.len())?;
            if !all[*hand].used.swap(false, Relaxed) {
                if by_chunk.get(&all[*hand].chunk) == Some(hand) {
                    by_chunk.remove(&all[*hand].chunk);
                }
                return Some(*hand);
            }
        }
    }
}
