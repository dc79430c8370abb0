//! File I/O of the views, on the log's [`Disk`] and within its free-space reserve.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use groundhog_domain::store::{Disk, File, MAX_BATCH_BYTES, Reader, SyncPoint};

/// Left free above `min_free_bytes`, because an append needs its own size on top of the reserve.
const APPEND_HEADROOM_BYTES: u64 = MAX_BATCH_BYTES as u64;

/// The log's disk, which creates files and directories for their owner only.
///
/// [`Disk`] cannot delete or lock a directory, so those operations use the operating system.
#[derive(Clone)]
pub(crate) struct StateDisk {
    disk: Arc<dyn Disk>,
    min_free_bytes: u64,
}

impl Deref for StateDisk {
    type Target = dyn Disk;

    fn deref(&self) -> &Self::Target {
        &*self.disk
    }
}

impl StateDisk {
    pub(crate) fn new(log: &Reader) -> Self {
        Self { disk: log.disk(), min_free_bytes: log.min_free_bytes() }
    }

    /// Fails with [`io::ErrorKind::StorageFull`] if writing `bytes` to `path`, which need not
    /// exist, would leave too little space for appends.
    pub(super) fn check_capacity(&self, path: &Path, bytes: u64) -> io::Result<()> {
        let free_bytes = (path.ancestors().map(|dir| self.free_bytes(dir)))
            .find(|result| !result.as_ref().is_err_and(is_not_found))
            .unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()))?;
        let min_free_bytes = self.min_free_bytes;
        if free_bytes >= min_free_bytes.saturating_add(APPEND_HEADROOM_BYTES + bytes) {
            return Ok(());
        }
        let message = format!(
            "writing {bytes} bytes with free_bytes={free_bytes} would leave less than \
             min_free_bytes={min_free_bytes} plus {APPEND_HEADROOM_BYTES} bytes for appends"
        );
        Err(io::Error::new(io::ErrorKind::StorageFull, message))
    }

    pub(super) fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.open(path, false)?;
        let mut bytes = vec![0; file.size()? as usize];
        file.read_at(&mut bytes, 0).map(|()| bytes)
    }

    /// Creates the file that is later renamed to `path`, replacing any that a crash left.
    pub(super) fn create_temporary(&self, path: &Path) -> io::Result<(PathBuf, Box<dyn File>)> {
        let temporary_path = path.with_extension("new");
        ignore_not_found(self.remove(&temporary_path))?;
        self.create(&temporary_path).map(|file| (temporary_path, file))
    }

    /// Replaces the file at `path` atomically, after a sync if `sync_point` is given.
    pub(super) fn replace_file(
        &self,
        path: &Path,
        bytes: &[u8],
        sync_point: Option<SyncPoint>,
    ) -> io::Result<()> {
        let (temporary_path, file) = self.create_temporary(path)?;
        file.write_at(bytes, 0)?;
        sync_point.map_or(Ok(()), |sync_point| file.sync(sync_point))?;
        self.rename(&temporary_path, path)
    }

    /// Deletes `dir` and its contents, if it exists.
    pub(super) fn remove_dir_all(&self, dir: &Path) -> io::Result<()> {
        ignore_not_found(fs::remove_dir_all(dir))
    }

    /// Blocks until `dir` is locked against other processes.
    pub(super) fn lock_dir(&self, dir: &Path) -> io::Result<DirLock> {
        let handle = fs::File::open(dir)?;
        handle.lock().map(|()| DirLock { _handle: handle })
    }

    /// Returns `None` if `dir` is locked already or cannot be opened.
    pub(super) fn try_lock_dir(&self, dir: &Path) -> Option<DirLock> {
        let handle = fs::File::open(dir).ok()?;
        handle.try_lock().ok().map(|()| DirLock { _handle: handle })
    }
}

/// An exclusive lock on a directory, which is released on drop.
pub(super) struct DirLock {
    _handle: fs::File,
}

fn is_not_found(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

fn ignore_not_found(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if is_not_found(&error) { Ok(()) } else { Err(error) })
}
