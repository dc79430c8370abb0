//! A durable, hash-chained log of JSON events, to embed in a program.
//!
//! ```
//! use std::ops::ControlFlow;
//! use groundhog_store::{Batch, Checks, Events, NewEvent, Options, Scan, Store, verify};
//!
//! # let temp = tempfile::tempdir()?;
//! # let dir = temp.path().join("data/log");
//! let store = Store::open_or_create(&dir, Options::default())?;
//!
//! let mut events = Events::new();
//! events.push(NewEvent::new("orders", "ord_1", "upserted", &r#"{"total": 19.90}"#.parse()?))?;
//! let appended = store.append(Batch::new("shop".parse()?, "sync-1".parse()?, events)?)?;
//!
//! store.reader().snapshot().scan(&Scan::default(), |event| {
//!     assert_eq!(event.event_id, appended.first_event_id);
//!     assert_eq!(event.payload, br#"{"total":19.9}"#);
//!     ControlFlow::Continue(())
//! })?;
//!
//! let report = verify(&dir, Options::default(), Checks { chain: true, against: None }, &mut ())?;
//! assert!(report.failure.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - A batch is stored atomically, and [`Store::append`] returns only once it is synced.
//! - A [`Snapshot`] shows durable events only, in one order that never changes.
//! - Every stored byte has a checksum. Corruption gives [`Error::Damaged`], never a wrong result
//!   or a shorter log. A corrupt index changes no result: it is rebuilt.
//! - Memory is bounded by [`Options`], whatever the number of events, batches and keys.
//!
//! The crate is synchronous and needs no runtime. It has no HTTP code, and implements the rules for
//! receipts, preconditions and retirement only as far as [`Store::append`] needs. The full rules
//! are in `groundhog-domain`, which builds on [`Store::stage`].

mod batch;
mod cache;
mod commit;
mod copy;
mod directory;
mod disk;
mod error;
mod event;
mod format;
mod index;
mod limits;
mod lock;
mod maintenance;
mod notify;
mod options;
mod read;
pub mod reserved;
mod segment;
mod stats;
mod storage;
mod store;
mod tail;
mod value;
mod verify;
mod version;

pub use batch::{Appended, Batch, Events, NewEvent};
pub use commit::{BatchStatus, Commit, Staging};
pub use copy::{
    BackupReport, CopyError, Import, ImportEvent, SalvageReport, backup, salvage, salvage_then,
};
pub use disk::{Disk, File, RealDisk, SyncPoint};
pub use error::{Damage, Error, IoOperation};
pub use event::Event;
pub use format::Record;
pub use groundhog_canon::{CanonicalJson, Digest};
pub use limits::{MAX_BATCH_BYTES, MAX_BATCH_EVENTS};
pub use lock::{LockOwner, get_lock_owner};
pub use options::{Clock, Options, SystemClock};
pub use read::{CommitWatch, Filter, Reader, Scan, ScanStatus, Snapshot, StreamSummary};
pub use stats::{CorruptionReport, LatencyHistogram, Stats};
pub use storage::{
    ManifestUpdate, OpenedStorage, Replica, Role, Storage, StorageError, StorageSession, Update,
};
pub use store::{Recovery, Store};
pub use value::{
    BatchId, EventId, Head, Kind, Position, RecordKey, SourceName, StreamName, Timestamp,
    ValidationError,
};
pub use verify::{Checks, EventValidator, Report, verify};
