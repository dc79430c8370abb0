//! Reading a sealed file: from the cache, or else in whole chunks from the bucket.

use std::io::{self, ErrorKind};

use groundhog_store::{File, SyncPoint};

use super::cache::CHUNK_BYTES;
use super::{Handle, PART_BYTES};

/// The size of a request during a sequential read.
const READ_AHEAD_BYTES: u64 = 8 * CHUNK_BYTES;

pub(super) struct Download {
    pub file: Handle,
    pub bytes: u64,
}

impl Download {
    /// Fills a prefix of `buffer` with one request. Returns the prefix's length.
    fn fetch(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let Handle { files, key, id } = &self.file;
        let start = offset - offset % CHUNK_BYTES;
        let mut end = (offset + buffer.len() as u64).next_multiple_of(CHUNK_BYTES);
        if start > 0 && files.cache.contains(*id, start - 1) {
            end = end.max(start + READ_AHEAD_BYTES);
        }
        let (part, base) = (start / PART_BYTES, start - start % PART_BYTES);
        let end = end.min(base + PART_BYTES).min(self.bytes);
        let mut later = (start + CHUNK_BYTES..end).step_by(CHUNK_BYTES as usize);
        let end = later.find(|&at| files.cache.contains(*id, at)).unwrap_or(end);

        let fetched = files.client.get(&key.part_key(part), Some(start - base..end - base));
        let fetched = fetched.map_err(io::Error::other)?.ok_or(ErrorKind::NotFound)?;
        if fetched.len() as u64 != end - start {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        self.file.add_to_cache(start, &fetched);
        let requested = &fetched[(offset - start) as usize..];
        let filled = requested.len().min(buffer.len());
        buffer[..filled].copy_from_slice(&requested[..filled]);
        Ok(filled)
    }
}

impl File for Download {
    fn read_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.bytes {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        while !buffer.is_empty() {
            let cached = self.file.files.cache.read(self.file.id, offset, buffer);
            let filled = cached.map_or_else(|| self.fetch(buffer, offset), Ok)?;
            (buffer, offset) = (&mut buffer[filled..], offset + filled as u64);
        }
        Ok(())
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.bytes)
    }

    fn write_at(&self, _: &[u8], _: u64) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn resize(&self, _: u64) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn sync(&self, _: SyncPoint) -> io::Result<()> {
        Ok(())
    }
}
