//! Writing a sealed file, a part at a time.

use std::io::{self, ErrorKind};

use bytes::Bytes;
use groundhog_store::{File, StorageError, SyncPoint};
use parking_lot::Mutex;

use super::{Handle, PART_BYTES};

pub(super) struct Upload {
    file: Handle,
    /// The number of uploaded parts, and the buffered bytes after them.
    progress: Mutex<(u64, Vec<u8>)>,
}

impl Upload {
    pub(super) fn new(file: Handle) -> Self {
        Self { file, progress: Mutex::default() }
    }

    fn upload_part(&self, (parts, buffer): &mut (u64, Vec<u8>)) -> io::Result<()> {
        let rest = buffer.split_off(buffer.len().min(PART_BYTES as usize));
        let (part, client) =
            (Bytes::from(std::mem::replace(buffer, rest)), &self.file.files.client);
        let key = self.file.key.part_key(*parts);
        if !client.create(&key, &part).map_err(io::Error::other)? {
            let cause =
                StorageError::Rejected(format!("{key} already exists with different contents"));
            return Err(io::Error::other(client.error(cause)));
        }
        self.file.add_to_cache(*parts * PART_BYTES, &part);
        *parts += 1;
        Ok(())
    }
}

impl File for Upload {
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        if offset != self.size()? {
            return Err(ErrorKind::NotSeekable.into());
        }
        let mut progress = self.progress.lock();
        progress.1.extend(bytes);
        while progress.1.len() as u64 > PART_BYTES {
            self.upload_part(&mut progress)?;
        }
        Ok(())
    }

    fn sync(&self, _: SyncPoint) -> io::Result<()> {
        self.upload_part(&mut self.progress.lock())
    }

    fn size(&self) -> io::Result<u64> {
        let (parts, buffer) = &*self.progress.lock();
        Ok(parts * PART_BYTES + buffer.len() as u64)
    }

    fn read_at(&self, _: &mut [u8], _: u64) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn resize(&self, _: u64) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}
