//! The file of a run: its blocks and then a footer, each followed by a checksum.
//!
//! A checksum is salted with its offset and with the file's path below the views' directory, so
//! that valid bytes at the wrong location fail too.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use groundhog_domain::store::{Digest, File, SyncPoint};

use super::StateDisk;
use super::block::Block;
use crate::read_error::ReadError;

const CACHE_BYTES: u64 = 32 << 20;
const WRITE_BUFFER_BYTES: usize = 256 << 10;
const CHECKSUM_BYTES: usize = 4;
/// A long run is synced as it grows, or appends would wait while the disk takes all of it at once.
const SYNC_BYTES: u64 = 8 << 20;
const FOOTER_BYTES: u64 = 56;
/// An address is a block's offset, above this many bits of length.
const LENGTH_BITS: u32 = 16;

#[derive(Clone)]
struct ByLength;

impl quick_cache::Weighter<(u64, u64), Block> for ByLength {
    fn weight(&self, _: &(u64, u64), block: &Block) -> u64 {
        block.0.len() as u64
    }
}

/// Checked blocks, by the number of their file and their address.
pub(super) struct Cache {
    blocks: quick_cache::sync::Cache<(u64, u64), Block, ByLength>,
    files: AtomicU64,
}

impl Cache {
    pub(super) fn new() -> Arc<Self> {
        let expected = (CACHE_BYTES / 4096) as usize;
        let blocks = quick_cache::sync::Cache::with_weighter(expected, CACHE_BYTES, ByLength);
        Arc::new(Self { blocks, files: AtomicU64::new(0) })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Footer {
    pub root: u64,
    pub height: u64,
    pub entries: u64,
    /// The hash of the event that ends the run's span.
    pub last_event: Digest,
}

pub(super) struct RunFile {
    file: Box<dyn File>,
    pub size_bytes: u64,
    path: PathBuf,
    salt: u32,
    cache: Arc<Cache>,
    number: u64,
}

impl RunFile {
    fn new(file: Box<dyn File>, size_bytes: u64, path: PathBuf, cache: &Arc<Cache>) -> Self {
        let mut salt = crc32fast::Hasher::new();
        path.iter().rev().take(3).for_each(|part| salt.update(part.as_encoded_bytes()));
        let number = cache.files.fetch_add(1, Relaxed);
        Self { file, size_bytes, path, salt: salt.finalize(), cache: cache.clone(), number }
    }

    pub(super) fn open(
        disk: &StateDisk,
        path: PathBuf,
        cache: &Arc<Cache>,
    ) -> Result<(Self, Footer), ReadError> {
        let file = disk.open(&path, false).map_err(ReadError::io(&path))?;
        let bytes = file.size().map_err(ReadError::io(&path))?;
        let file = Self::new(file, bytes, path, cache);
        let offset = bytes.saturating_sub(FOOTER_BYTES + CHECKSUM_BYTES as u64);
        let footer = file.read(offset << LENGTH_BITS | FOOTER_BYTES)?;
        let number = |index: usize| u64::from_le_bytes(footer.as_chunks().0[index]);
        let last_event = Digest(*footer.last_chunk().expect("a footer ends with a hash"));
        Ok((file, Footer { root: number(0), height: number(1), entries: number(2), last_event }))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn block(&self, address: u64) -> Result<Block, ReadError> {
        let key = (self.number, address);
        if let Some(block) = self.cache.blocks.get(&key) {
            return Ok(block);
        }
        let block = Block(self.read(address)?);
        self.cache.blocks.insert(key, block.clone());
        Ok(block)
    }

    fn read(&self, address: u64) -> Result<Arc<[u8]>, ReadError> {
        let (offset, length) = (address >> LENGTH_BITS, usize::from(address as u16));
        let mut stored = vec![0; length + CHECKSUM_BYTES];
        let read = self.file.read_at(&mut stored, offset);
        let (bytes, checksum) = stored.split_at(length);
        if read.is_err() || checksum != self.checksum(offset, bytes) {
            return Err(ReadError::corrupt(&self.path));
        }
        Ok(bytes.into())
    }

    fn checksum(&self, offset: u64, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.salt ^ offset as u32);
        hasher.update(bytes);
        hasher.finalize().to_le_bytes()
    }
}

/// Writes a run under a temporary name, so that a crash leaves no partial run.
pub(super) struct RunWriter {
    run: RunFile,
    disk: StateDisk,
    /// The bytes that follow `run.size_bytes`.
    buffer: Vec<u8>,
    temporary_path: PathBuf,
    is_linked: bool,
    last_event: Digest,
}

impl RunWriter {
    pub(super) fn create(
        disk: &StateDisk,
        path: PathBuf,
        last_event: Digest,
        cache: &Arc<Cache>,
    ) -> Result<Self, ReadError> {
        let (temporary_path, file) = disk.create_temporary(&path).map_err(ReadError::io(&path))?;
        let (run, disk) = (RunFile::new(file, 0, path, cache), disk.clone());
        Ok(Self { run, disk, buffer: Vec::new(), temporary_path, is_linked: true, last_event })
    }

    /// Unlinks the file, so that it exists only while it is open.
    pub(super) fn unlink(&mut self) -> Result<(), ReadError> {
        self.is_linked = false;
        self.disk.remove(&self.temporary_path).map_err(ReadError::io(&self.temporary_path))
    }

    /// Returns the block's address.
    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<u64, ReadError> {
        let offset = self.run.size_bytes + self.buffer.len() as u64;
        self.buffer.extend_from_slice(bytes);
        self.buffer.extend_from_slice(&self.run.checksum(offset, bytes));
        if self.buffer.len() >= WRITE_BUFFER_BYTES {
            self.flush().map_err(|cause| self.abort(cause))?;
        }
        Ok(offset << LENGTH_BITS | bytes.len() as u64)
    }

    /// Checks the free space at each write, because appends and other runs consume it concurrently.
    fn flush(&mut self) -> io::Result<()> {
        let (offset, bytes) = (self.run.size_bytes, self.buffer.len() as u64);
        self.disk.check_capacity(&self.temporary_path, bytes)?;
        self.run.file.write_at(&self.buffer, offset)?;
        self.run.size_bytes += bytes;
        self.buffer.clear();
        if self.run.size_bytes / SYNC_BYTES > offset / SYNC_BYTES {
            self.run.file.sync(SyncPoint::Index)?;
        }
        Ok(())
    }

    pub(super) fn finish(
        mut self,
        root: u64,
        height: u64,
        entries: u64,
    ) -> Result<RunFile, ReadError> {
        let numbers = [root, height, entries].map(u64::to_le_bytes);
        self.append(&[numbers.as_flattened(), &self.last_event.0].concat())?;
        // No result depends on this sync. It prevents a full rebuild after a power loss.
        (self.flush().and_then(|()| self.run.file.sync(SyncPoint::Index)))
            .and_then(|()| match self.is_linked {
                true => self.disk.rename(&self.temporary_path, &self.run.path),
                false => Ok(()),
            })
            .map_err(|cause| self.abort(cause))?;
        Ok(self.run)
    }

    /// Deletes the partial file, because the likely `cause` is a full disk.
    fn abort(&self, cause: io::Error) -> ReadError {
        self.disk.remove(&self.temporary_path).ok();
        ReadError::io(&self.temporary_path)(cause)
    }
}
