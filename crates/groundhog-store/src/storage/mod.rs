//! The interface to a remote storage for a log, such as a bucket.
//!
//! The storage treats groups, manifests and sealed files as opaque bytes, in the formats of a local
//! log. So encoding, sealing, indexes and all rules are the same for both.

mod error;
mod load;
mod poller;
mod replica;

use std::path::Path;
use std::sync::Arc;

pub use error::StorageError;
pub(crate) use load::RemoteLogState;
pub use replica::Replica;

use crate::{Error, File, Options};

/// A remote location that holds one log, and that many machines can access.
pub trait Storage: Send + Sync {
    /// Connects to the log, and reads its manifest and every later group. `dir` is the log's local
    /// directory, which the caller has locked unless `role` is [`Role::Reader`].
    fn attach(&self, dir: &Path, role: Role, options: &Options) -> Result<OpenedStorage, Error>;
}

/// The mode in which a caller opens a log.
pub enum Role {
    /// Read-only, with a temporary cache.
    Reader,
    /// Read-only, with a persistent cache in the directory.
    Replica,
    /// As the log's only writer.
    Writer {
        /// The manifest with which to create the log, if it should be created when absent.
        new: Option<Vec<u8>>,
    },
}

/// The result of [`Storage::attach`].
pub struct OpenedStorage {
    /// The open session.
    pub session: Arc<dyn StorageSession>,
    /// Its manifest and groups.
    pub state: Update,
    /// Whether it is new.
    pub created: bool,
}

/// The changes to a log since a reader's last update. All of them are committed.
#[derive(Default)]
pub struct Update {
    /// The newest manifest, unless the reader has it.
    pub manifest: Option<Vec<u8>>,
    /// The next groups that the newest manifest does not cover, in order.
    pub groups: Vec<Vec<u8>>,
    /// The corruption that prevents reading further groups.
    pub damage: Option<Error>,
}

/// A new manifest, and the metadata that its storage needs for garbage collection.
pub struct ManifestUpdate {
    /// The manifest.
    pub manifest: Vec<u8>,
    /// The sealed files that it references. All others are obsolete.
    pub files: Vec<String>,
    /// The groups up to this position are obsolete.
    pub sealed: u64,
    /// If this changes, all obsolete data must be deleted, from caches too, before the call
    /// returns.
    pub erased: u64,
}

/// One process's connection to a log. A failed commit poisons the writer, and so does any
/// [`StorageError::Indeterminate`] or [`StorageError::Fenced`]. Other failed work is retried.
pub trait StorageSession: Send + Sync {
    /// The log's location, for messages.
    fn location(&self) -> &Path;

    /// Creates a sealed file. It is written sequentially, and [`File::sync`] completes it.
    fn create(&self, name: &str) -> Result<Box<dyn File>, Error>;
    /// Opens a sealed file of a known length, unless it is no longer part of the log.
    fn open(&self, name: &str, bytes: u64) -> Option<Box<dyn File>>;
    /// Declares that no later manifest will reference the file `name`.
    fn discard(&self, name: &str);
    /// Reports that a read returned corrupt bytes, which may have come from a cache.
    fn invalidate_cache(&self);

    /// Makes the next group durable. `last` is the position of its last event.
    fn commit(&self, group: &[u8], last: u64) -> Result<(), Error>;
    /// Whether the number of groups from position `first` on requires a seal.
    fn needs_seal(&self, first: u64) -> bool;
    /// Replaces the manifest.
    fn publish(&self, update: ManifestUpdate) -> Result<(), Error>;
    /// Fails with [`StorageError::Fenced`] if there is a newer writer. A writer calls it every
    /// second.
    fn check(&self) -> Result<(), Error>;
    /// Whether any call has found a newer writer.
    fn is_fenced(&self) -> bool;
    /// Records that this writer will commit no more.
    fn close(&self) -> Result<(), Error>;

    /// Reads the newest manifest. A later [`catch_up`](Self::catch_up) still returns it.
    fn manifest(&self) -> Result<Vec<u8>, Error>;
    /// Returns the changes since the replica's last update.
    fn catch_up(&self) -> Result<Update, Error>;
}
