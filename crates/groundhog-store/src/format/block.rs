//! Files that are written once, front to back: a header, checksummed blocks, and a last block that
//! points at the root. Segments and indexes are such files.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{FileName, HEADER_BYTES, Input, Output, check_header, file_header};
use crate::directory::{Directory, OpenFile, length_mismatch_error};
use crate::{Error, SyncPoint};

pub(crate) const CHECKSUM_BYTES: u32 = 4;
const TRAILER_BYTES: u32 = 12 + CHECKSUM_BYTES;
const WRITE_BYTES: usize = 256 << 10;
/// The tail's syncs queue behind those of other files, so a large file, such as a merged index, is
/// synced incrementally.
const SYNC_BYTES: u64 = 8 << 20;

/// The location of a block. `bytes` includes its checksum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    pub offset: u64,
    pub bytes: u32,
}

impl Extent {
    pub(crate) fn end(self) -> u64 {
        self.offset + u64::from(self.bytes)
    }

    pub(crate) fn encode(self, out: &mut Vec<u8>) {
        out.put_u64(self.offset);
        out.put_u32(self.bytes);
    }

    #[inline]
    pub(crate) fn decode(input: &mut Input<'_>) -> Option<Self> {
        Some(Self { offset: input.u64()?, bytes: input.u32()? })
    }
}

/// The salt of file ID and offset makes a misdirected write fail too. Most blocks are short
/// records, for which XXH3 takes a third of the time of a CRC.
#[inline]
fn checksum(file_id: u64, offset: u64, contents: &[u8]) -> u32 {
    let salt = file_id.wrapping_add(offset);
    (xxh3_64(contents) ^ salt ^ salt >> 32) as u32
}

pub(crate) struct BlockWriter {
    file: OpenFile,
    id: u64,
    sync_point: SyncPoint,
    written_bytes: u64,
    /// The length at which it is next synced. `None` in a remote storage, where a sync completes
    /// the file.
    next_sync: Option<u64>,
    buffer: Vec<u8>,
}

impl BlockWriter {
    pub(crate) fn create(
        dir: &Directory,
        name: FileName,
        sync_point: SyncPoint,
    ) -> Result<Self, Error> {
        let (file, buffer) = (dir.create(name)?, file_header(name.kind, name.id));
        let next_sync = dir.session.is_none().then_some(SYNC_BYTES);
        Ok(Self { file, id: name.id, sync_point, written_bytes: 0, next_sync, buffer })
    }

    /// The offset of the next block.
    pub(crate) fn offset(&self) -> u64 {
        self.written_bytes + self.buffer.len() as u64
    }

    /// Adds the block that `fill` appends to the buffer that it is given.
    pub(crate) fn push(&mut self, fill: impl FnOnce(&mut Vec<u8>)) -> Result<Extent, Error> {
        if self.buffer.len() >= WRITE_BYTES {
            self.drain()?;
            if self.next_sync.is_some_and(|bytes| self.written_bytes >= bytes) {
                self.file.sync(self.sync_point)?;
                self.next_sync = Some(self.written_bytes + SYNC_BYTES);
            }
        }
        let (offset, start) = (self.offset(), self.buffer.len());
        fill(&mut self.buffer);
        self.buffer.put_u32(checksum(self.id, offset, &self.buffer[start..]));
        Ok(Extent { offset, bytes: (self.buffer.len() - start) as u32 })
    }

    /// Adds the root block and syncs. Returns the length of the file.
    pub(crate) fn finish(mut self, root: &[u8]) -> Result<u64, Error> {
        let root = self.push(|out| out.put(root))?;
        self.push(|out| root.encode(out))?;
        self.drain()?;
        self.file.sync(self.sync_point)?;
        Ok(self.written_bytes)
    }

    fn drain(&mut self) -> Result<(), Error> {
        self.file.write(&self.buffer, self.written_bytes)?;
        self.written_bytes = self.offset();
        self.buffer.clear();
        Ok(())
    }
}

pub(crate) struct BlockFile {
    pub file: OpenFile,
    pub id: u64,
    pub root: Extent,
}

impl BlockFile {
    pub(crate) fn open(dir: &Directory, name: FileName, bytes: u64) -> Result<Self, Error> {
        let file = dir.open_sealed(name, bytes)?;
        check_header(&file.path, &file.read(0, HEADER_BYTES)?, name.kind, name.id)?;
        let actual_bytes = file.size()?;
        if actual_bytes != bytes {
            return Err(length_mismatch_error(&file.path, actual_bytes, bytes));
        }
        let offset = bytes.saturating_sub(TRAILER_BYTES.into()).max(HEADER_BYTES);
        let mut opened = Self { file, id: name.id, root: Extent::default() };
        let trailer = opened.block(Extent { offset, bytes: TRAILER_BYTES })?;
        opened.root =
            Extent::decode(&mut Input(&trailer)).ok_or_else(|| opened.malformed_error(offset))?;
        Ok(opened)
    }

    /// The verified contents of a block.
    pub(crate) fn block(&self, extent: Extent) -> Result<Arc<[u8]>, Error> {
        let stored = self.file.read(extent.offset, extent.bytes.into())?;
        self.check(extent.offset, &stored).map(Arc::from)
    }

    /// The contents of a block whose `stored` bytes were read from `offset`.
    #[inline]
    pub(crate) fn check<'a>(&self, offset: u64, stored: &'a [u8]) -> Result<&'a [u8], Error> {
        match stored.split_last_chunk() {
            Some((contents, sum))
                if u32::from_le_bytes(*sum) == checksum(self.id, offset, contents) =>
            {
                Ok(contents)
            }
            _ => Err(self.file.corruption_error(offset, "a block fails its checksum")),
        }
    }

    #[cold]
    pub(crate) fn malformed_error(&self, offset: u64) -> Error {
        self.file.corruption_error(offset, "a block has a valid checksum but is malformed")
    }
}
