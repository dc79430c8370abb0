//! The real disk, or the real bucket, with switches for faults, and a clock that a test sets.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use groundhog_bucket::{Bytes, FencingCheck, Objects, S3};
use groundhog_domain::store::{
    Clock, Disk, File, Options, RealDisk, StorageError, SyncPoint, Timestamp,
};
use groundhog_test_support::minio;

use super::wait_until;

/// 2026-01-01T00:00:00Z.
const START_MILLIS: i64 = 1_767_225_600_000;

#[derive(Default)]
pub(crate) struct SimEnv {
    pub syncs_fail: AtomicBool,
    pub syncs_block: AtomicBool,
    pub blocked_sync_count: AtomicI64,
    /// How many more reads block. Each stays blocked until [`unblock_reads`](Self::unblock_reads).
    reads_to_block: AtomicI64,
    reads_block: AtomicBool,
    pub blocked_read_count: AtomicI64,
    pub reads_fail: AtomicBool,
    pub reads_panic: AtomicBool,
    /// The server's threads that have read a file.
    pub reading_threads: Mutex<HashSet<ThreadId>>,
    pub full: AtomicBool,
    /// The time since the start of 2026.
    pub millis: AtomicI64,
}

impl SimEnv {
    pub(super) fn options(self: &Arc<Self>, dir: &Path) -> Options {
        let disk = Arc::new(Faulty(RealDisk, self.clone()));
        let storage = minio::objects(dir).map(|real| minio::storage(Faulty(real, self.clone())));
        Options { disk, storage, clock: self.clone(), cache_bytes: 64 << 10, ..Options::default() }
    }

    /// Blocks the next `read_count` reads of requests. Later reads proceed.
    pub(crate) fn block_reads(&self, read_count: usize) {
        self.reads_block.store(true, SeqCst);
        self.reads_to_block.store(read_count as i64, SeqCst);
    }

    pub(crate) fn unblock_reads(&self) {
        self.reads_block.store(false, SeqCst);
    }

    fn read(&self) -> Result<(), &'static str> {
        let on_request = std::thread::current().name() == Some(super::server::THREAD_NAME);
        if on_request
            && self.reads_block.load(SeqCst)
            && self.reads_to_block.fetch_sub(1, SeqCst) > 0
        {
            self.blocked_read_count.fetch_add(1, SeqCst);
            // No timeout: an expired one would free the capacity that the test keeps in use.
            while self.reads_block.load(SeqCst) {
                std::thread::sleep(Duration::from_millis(5));
            }
            self.blocked_read_count.fetch_sub(1, SeqCst);
        }
        if on_request {
            self.reading_threads.lock().unwrap().insert(std::thread::current().id());
        }
        assert!(!(on_request && self.reads_panic.load(SeqCst)), "a planted bug");
        if self.reads_fail.load(SeqCst) { Err("a planted read failure") } else { Ok(()) }
    }

    fn sync(&self) -> Result<(), &'static str> {
        if self.syncs_block.load(SeqCst) {
            self.blocked_sync_count.fetch_add(1, SeqCst);
            wait_until(|| !self.syncs_block.load(SeqCst));
            self.blocked_sync_count.fetch_sub(1, SeqCst);
        }
        if self.syncs_fail.load(SeqCst) { Err("a planted sync failure") } else { Ok(()) }
    }
}

impl Clock for SimEnv {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(START_MILLIS + self.millis.load(SeqCst))
    }
}

struct Faulty<T>(T, Arc<SimEnv>);

impl Disk for Faulty<RealDisk> {
    fn create_dir_all(&self, dir: &Path) -> io::Result<()> {
        self.0.create_dir_all(dir)
    }
    fn create(&self, path: &Path) -> io::Result<Box<dyn File>> {
        Ok(Box::new(Faulty(self.0.create(path)?, self.1.clone())))
    }
    fn open(&self, path: &Path, writable: bool) -> io::Result<Box<dyn File>> {
        Ok(Box::new(Faulty(self.0.open(path, writable)?, self.1.clone())))
    }
    fn lock(&self, path: &Path) -> io::Result<Option<Box<dyn File>>> {
        self.0.lock(path)
    }
    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>> {
        self.0.list(dir)
    }
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.0.rename(from, to)
    }
    fn remove(&self, path: &Path) -> io::Result<()> {
        self.0.remove(path)
    }
    fn sync_dir(&self, dir: &Path, sync_point: SyncPoint) -> io::Result<()> {
        self.0.sync_dir(dir, sync_point)
    }
    fn free_bytes(&self, _: &Path) -> io::Result<u64> {
        Ok(if self.1.full.load(SeqCst) { 0 } else { 1 << 40 })
    }
}

impl File for Faulty<Box<dyn File>> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.1.read().map_err(io::Error::other)?;
        self.0.read_at(buffer, offset)
    }
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.0.write_at(bytes, offset)
    }
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }
    fn resize(&self, bytes: u64) -> io::Result<()> {
        self.0.resize(bytes)
    }
    fn sync(&self, sync_point: SyncPoint) -> io::Result<()> {
        self.1.sync().map_err(io::Error::other)?;
        self.0.sync(sync_point)
    }
}

/// A create is a bucket's sync. Injected faults are `Rejected` errors, which are not retried.
impl Objects for Faulty<S3> {
    fn location(&self) -> String {
        self.0.location()
    }
    fn create(&self, key: &str, bytes: Bytes) -> Result<bool, StorageError> {
        self.1.sync().map_err(|fault| StorageError::Rejected(fault.into()))?;
        self.0.create(key, bytes)
    }
    fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, StorageError> {
        self.1.read().map_err(|fault| StorageError::Rejected(fault.into()))?;
        self.0.get(key, range)
    }
    fn list(
        &self,
        first: &str,
        confirm: Option<FencingCheck>,
    ) -> Result<Vec<String>, StorageError> {
        self.0.list(first, confirm)
    }
    fn delete(&self, keys: &[String]) -> Result<(), StorageError> {
        self.0.delete(keys)
    }
}
