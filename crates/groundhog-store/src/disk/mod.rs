//! The interface for all file access, so that a simulated disk runs the same code as a real one.

mod real;

use std::io;
use std::path::Path;

pub use real::RealDisk;

/// A file system. A change may be lost in a power failure until it is synced: a file's bytes and
/// length by [`File::sync`], and a directory's entries by [`Disk::sync_dir`].
pub trait Disk: Send + Sync {
    /// Creates a directory and its missing ancestors, with access for the owner only.
    fn create_dir_all(&self, dir: &Path) -> io::Result<()>;
    /// Creates a file that must not exist, with access for the owner only.
    fn create(&self, path: &Path) -> io::Result<Box<dyn File>>;
    /// Opens a file that must exist.
    fn open(&self, path: &Path, writable: bool) -> io::Result<Box<dyn File>>;
    /// Opens or creates a file and locks it until it is dropped; `None` if it is locked already.
    fn lock(&self, path: &Path) -> io::Result<Option<Box<dyn File>>>;
    /// The name and length of each file in a directory.
    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>>;
    /// Atomically replaces `to` with `from`.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Deletes a file. Open handles can still read it.
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Makes a directory's entries durable.
    fn sync_dir(&self, dir: &Path, sync_point: SyncPoint) -> io::Result<()>;
    /// The free space on the file system of `dir`.
    fn free_bytes(&self, dir: &Path) -> io::Result<u64>;
}

/// An open file.
pub trait File: Send + Sync {
    /// Fills `buffer` from `offset`, or fails with [`io::ErrorKind::UnexpectedEof`].
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Writes all of `bytes` at `offset`.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    /// Its length in bytes.
    fn size(&self) -> io::Result<u64>;
    /// Truncates it, or extends it with zeros.
    fn resize(&self, bytes: u64) -> io::Result<()>;
    /// Makes its bytes and length durable.
    fn sync(&self, sync_point: SyncPoint) -> io::Result<()>;
}

/// The purpose of a sync: one variant for each call site. A real disk ignores it. The simulation
/// omits each in turn, to prove that its checks detect the omission.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SyncPoint {
    /// The ancestors of a new log's directory, before the log is created.
    Parents,
    /// A group of batches, before their receipts.
    Group,
    /// The marker after the last group, which distinguishes later corruption from a torn write.
    Marker,
    /// A new tail, before a manifest references it.
    NewTail,
    /// A segment, before a manifest references it.
    Segment,
    /// An index, before a manifest references it.
    Index,
    /// A new manifest, before it replaces the old one.
    Manifest,
    /// The names of new files, before the manifest that lists them replaces the old one.
    NewNames,
    /// The manifest's replacement, or the end of a copy, before anything relies on it.
    ManifestName,
    /// The directory during recovery, because the previous writer may have crashed before syncing
    /// it.
    RecoveredNames,
    /// The copy of a torn write, before the original is zeroed.
    TornCopy,
    /// That copy's name.
    TornName,
    /// The last group found in recovery, before it is served.
    RecoveredGroup,
    /// The tail that a reader without the lock has read, before it is served.
    UnlockedTail,
    /// A storage's cache that an erasure has cleared, before it is refilled.
    ClearedCache,
}
