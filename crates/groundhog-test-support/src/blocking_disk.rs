//! The real disk, on which a test can block or fail the sync of a group. It forwards no sync.

use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use groundhog_store::{Disk, File, RealDisk, SyncPoint};

#[derive(Clone, Default)]
pub struct BlockingDisk {
    blocker: Arc<Mutex<Option<SyncBlocker>>>,
    /// Called with the length of each read, before that read. It may block.
    pub read_hook: Arc<Mutex<Option<ReadHook>>>,
    /// Replaces the free space of the real disk.
    pub free_bytes_hook: Arc<Mutex<Option<FreeBytesHook>>>,
}

type ReadHook = Box<dyn FnMut(usize) + Send>;
type FreeBytesHook = Box<dyn Fn() -> u64 + Send>;

struct SyncBlocker {
    arrived: Sender<()>,
    outcome: Receiver<io::Result<()>>,
}

/// The next sync of a group, which blocks until `end` supplies its result.
pub struct BlockedSync {
    arrived: Receiver<()>,
    outcome: Sender<io::Result<()>>,
}

impl BlockedSync {
    pub fn wait_until_started(&self) {
        self.arrived.recv().unwrap();
    }

    pub fn end(self, outcome: io::Result<()>) {
        self.outcome.send(outcome).unwrap();
    }
}

impl BlockingDisk {
    pub fn block_next_sync(&self) -> BlockedSync {
        let (arrived, outcome) = (channel(), channel());
        *self.blocker.lock().unwrap() =
            Some(SyncBlocker { arrived: arrived.0, outcome: outcome.1 });
        BlockedSync { arrived: arrived.1, outcome: outcome.0 }
    }

    fn wrap_file(&self, file: Box<dyn File>) -> Box<dyn File> {
        Box::new(BlockingFile { file, blocking_disk: self.clone() })
    }
}

impl Disk for BlockingDisk {
    fn create_dir_all(&self, dir: &Path) -> io::Result<()> {
        RealDisk.create_dir_all(dir)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn File>> {
        RealDisk.create(path).map(|file| self.wrap_file(file))
    }

    fn open(&self, path: &Path, writable: bool) -> io::Result<Box<dyn File>> {
        RealDisk.open(path, writable).map(|file| self.wrap_file(file))
    }

    fn lock(&self, path: &Path) -> io::Result<Option<Box<dyn File>>> {
        RealDisk.lock(path)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>> {
        RealDisk.list(dir)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        RealDisk.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        RealDisk.remove(path)
    }

    fn sync_dir(&self, _: &Path, _: SyncPoint) -> io::Result<()> {
        Ok(())
    }

    fn free_bytes(&self, dir: &Path) -> io::Result<u64> {
        match &*self.free_bytes_hook.lock().unwrap() {
            Some(free_bytes_hook) => Ok(free_bytes_hook()),
            None => RealDisk.free_bytes(dir),
        }
    }
}

struct BlockingFile {
    file: Box<dyn File>,
    blocking_disk: BlockingDisk,
}

impl File for BlockingFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if let Some(read_hook) = &mut *self.blocking_disk.read_hook.lock().unwrap() {
            read_hook(buffer.len());
        }
        self.file.read_at(buffer, offset)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.file.write_at(bytes, offset)
    }

    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn resize(&self, bytes: u64) -> io::Result<()> {
        self.file.resize(bytes)
    }

    fn sync(&self, sync_point: SyncPoint) -> io::Result<()> {
        let blocker =
            self.blocking_disk.blocker.lock().unwrap().take_if(|_| sync_point == SyncPoint::Group);
        let Some(SyncBlocker { arrived, outcome }) = blocker else { return Ok(()) };
        arrived.send(()).map_err(io::Error::other)?;
        outcome.recv().map_err(io::Error::other)?
    }
}
