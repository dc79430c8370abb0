//! A temporary directory on a disk with a read counter and a settable capacity.

use std::path::Path;
use std::sync::mpsc::channel;

use groundhog_test_support::blocking_disk::BlockingDisk;
use tempfile::TempDir;

use crate::fixture::files;

pub(crate) struct MeteredDisk {
    /// The directory whose files count against the capacity.
    root: TempDir,
    pub(crate) inner: BlockingDisk,
}

#[derive(Debug)]
pub(crate) struct Reads {
    pub(crate) count: u64,
    pub(crate) bytes: u64,
}

impl MeteredDisk {
    pub(crate) fn new() -> Self {
        let disk = Self { root: TempDir::new().unwrap(), inner: BlockingDisk::default() };
        disk.set_free_bytes(1 << 40);
        disk
    }

    pub(crate) fn root(&self) -> &Path {
        self.root.path()
    }

    /// Sets the capacity so that `free_bytes` are free now.
    pub(crate) fn set_free_bytes(&self, free_bytes: u64) {
        let root = self.root().to_owned();
        let capacity_bytes = sum_file_sizes(&root) + free_bytes;
        *self.inner.free_bytes_hook.lock().unwrap() =
            Some(Box::new(move || capacity_bytes.saturating_sub(sum_file_sizes(&root))));
    }

    pub(crate) fn count_reads(&self, work: impl FnOnce()) -> Reads {
        let (sender, receiver) = channel();
        *self.inner.read_hook.lock().unwrap() =
            Some(Box::new(move |length| sender.send(length as u64).unwrap()));
        work();
        self.inner.read_hook.lock().unwrap().take();
        let lengths: Vec<u64> = receiver.iter().collect();
        Reads { count: lengths.len() as u64, bytes: lengths.iter().sum() }
    }
}

fn sum_file_sizes(root: &Path) -> u64 {
    files(root).iter().map(|file| file.metadata().unwrap().len()).sum()
}
