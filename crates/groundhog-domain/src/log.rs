//! The handle through which every API and command reaches a log.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::collection_lock::{Deferrable, LockTable};
use crate::store::{
    self, Appended, Options, Position, Reader, Replica, SourceName, Staging, Stats, Store,
};
use crate::{
    Append, CatalogOp, Entries, Error, Pending, Receipt, Retirement, RowWrite, SimpleReceipt,
    retirement,
};

/// A log and its one writer. Clones share both.
///
/// A write is decided and queued before its method returns, and only its result is waited for. The
/// exception is a write to a [locked collection](Self::lock_collection), which is decided when the
/// lock is released.
#[derive(Debug, Clone)]
pub struct Log {
    reader: Reader,
    role: Role,
    /// Held from an erasure's first look at the log until it is applied.
    pub(crate) erasing: Arc<Mutex<()>>,
    pub(crate) locks: Arc<LockTable>,
}

#[derive(Debug, Clone)]
enum Role {
    Writer(Arc<Store>),
    Replica(Arc<Replica>),
    /// It was [opened to read](Log::open_to_read).
    ReadOnly,
}

impl Log {
    fn of(reader: Reader, role: Role) -> Self {
        Self { reader, role, erasing: Arc::default(), locks: Arc::default() }
    }

    /// Puts a store under these rules, and finishes any erasure that was interrupted.
    pub fn new(store: Store) -> Self {
        let log = Self::of(store.reader().clone(), Role::Writer(store.into()));
        // A full disk or one corrupt segment must not keep the rest of the log from being served.
        if let Err(error) = log.finish_erasures() {
            tracing::error!(
                "an erasure may be unfinished, until the next one or the next start: {error}"
            );
        }
        log
    }

    /// Opens the log in `dir`, which must exist.
    pub fn open(dir: impl AsRef<Path>, options: Options) -> Result<Self, store::Error> {
        Store::open(dir, options).map(Self::new)
    }

    /// Opens the log in `dir`, or creates an empty one there.
    pub fn open_or_create(dir: impl AsRef<Path>, options: Options) -> Result<Self, store::Error> {
        Store::open_or_create(dir, options).map(Self::new)
    }

    /// Opens the log as [`Reader::open`] does: as it stands, with no lock. It takes no writes, like
    /// a log that was closed.
    pub fn open_to_read(dir: impl AsRef<Path>, options: Options) -> Result<Self, store::Error> {
        Reader::open(dir, options).map(|reader| Self::of(reader, Role::ReadOnly))
    }

    /// A log that follows another machine's writer. It rejects every write as `ReadOnly`.
    pub fn following(replica: Replica) -> Self {
        Self::of(replica.reader().clone(), Role::Replica(replica.into()))
    }

    pub(crate) fn store(&self) -> Result<&Store, store::Error> {
        match &self.role {
            Role::Writer(store) => Ok(store),
            Role::Replica(_) => Err(store::Error::ReadOnly),
            Role::ReadOnly => Err(store::Error::Closed),
        }
    }

    /// Appends a batch, unless its source has it already.
    ///
    /// The writer decides in this order: a known batch ID, a retired source, lineage,
    /// preconditions. So a retry gets its first receipt, whatever has happened since.
    pub fn append(&self, append: impl Into<Append>) -> Pending<Receipt> {
        match append.into().check() {
            Ok(append) => append.submit(self, None),
            Err(error) => Pending::rejected(error),
        }
    }

    /// Closes a source to new batches, permanently. Its events stay.
    pub fn retire(&self, source: SourceName) -> Pending<Retirement> {
        retirement::submit(source, self).unwrap_or_else(Pending::rejected)
    }

    /// Appends payloads that have only a source each, all or none. A retry appends them again.
    pub fn record(&self, entries: Entries) -> Pending<SimpleReceipt> {
        entries.submit(self)
    }

    /// Changes the catalog's entry for `tenant`. The result is the position from which that holds.
    pub fn apply_catalog_op(&self, tenant: &str, op: CatalogOp) -> Pending<Position> {
        op.submit(tenant, self).unwrap_or_else(Pending::rejected)
    }

    /// Appends changes to rows, unless an event after their read position conflicts with them, as
    /// [`RowWrite`] describes. The result says where the rows' events are.
    pub fn write(&self, rows: RowWrite) -> Pending<Appended> {
        rows.submit(self, None)
    }

    /// Does what [`write`](Self::write) does, for a thread that must not block. It returns `None`
    /// and writes nothing if there are too many events to test against the write's read set.
    pub fn try_write(&self, rows: RowWrite) -> Option<Pending<Appended>> {
        rows.try_submit(self)
    }

    /// Returns the error that any [`write`](Self::write) to `tenant` would get now, if there is one.
    pub fn check_writable(&self, tenant: &SourceName) -> Result<(), Error> {
        self.store()?.failure().map_or(Ok(()), Err)?;
        let log = self.reader.snapshot();
        retirement::require_open_at(tenant, &log, log.head().position())
    }

    /// Takes the writer's lock.
    pub(crate) fn begin_staging(&self) -> Result<Staging<'_>, Error> {
        Ok(self.store()?.stage()?)
    }

    /// See [`Store::is_idle`].
    pub fn is_idle(&self) -> bool {
        matches!(&self.role, Role::Writer(store) if store.is_idle())
    }

    /// See [`Store::flush_if_idle`].
    pub fn flush_if_idle(&self) {
        if let Role::Writer(store) = &self.role {
            store.flush_if_idle();
        }
    }

    /// The way to read and follow the log.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// See [`Store::seal`].
    pub fn seal(&self) -> Result<Position, store::Error> {
        self.store()?.seal()
    }

    /// What opening the log found and did, if this is its writer.
    pub fn recovery(&self) -> Option<&store::Recovery> {
        self.store().ok().map(Store::recovery)
    }

    /// Sizes and counters.
    pub fn stats(&self) -> Stats {
        match &self.role {
            Role::Writer(store) => store.stats(),
            Role::Replica(replica) => replica.stats(),
            Role::ReadOnly => Stats::default(),
        }
    }

    /// Why the head will move no more, once the log is poisoned or closed.
    pub fn failure(&self) -> Option<store::Error> {
        match &self.role {
            Role::Writer(store) => store.failure(),
            Role::Replica(replica) => replica.failure(),
            Role::ReadOnly => Some(store::Error::Closed),
        }
    }

    /// See [`Store::is_fenced`].
    pub fn is_fenced(&self) -> bool {
        matches!(&self.role, Role::Writer(store) if store.is_fenced())
    }

    /// See [`Replica::staleness`]. It is `None` unless this is a replica.
    pub fn staleness(&self) -> Option<Duration> {
        if let Role::Replica(replica) = &self.role { Some(replica.staleness()) } else { None }
    }

    /// Tells other processes, through the lock, where this one serves the log.
    pub fn advertise(&self, socket: &Path) -> Result<(), store::Error> {
        match &self.role {
            Role::Replica(replica) => replica.advertise(socket),
            _ => self.store()?.advertise(socket),
        }
    }

    /// Commits what is queued and releases the log, as dropping the last clone does.
    pub fn close(&self) -> Result<(), store::Error> {
        if let Role::Replica(replica) = &self.role {
            replica.close();
        }
        self.store().map_or(Ok(()), Store::close)
    }
}
