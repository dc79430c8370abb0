//! The rules of a Groundhog log: receipts, preconditions, retirement, lineage, tenants and erasure.
//!
//! ```
//! use groundhog_domain::store::{Batch, Events, NewEvent, Options};
//! use groundhog_domain::{Error, Log};
//!
//! # let dir = tempfile::tempdir()?;
//! let log = Log::open_or_create(&dir, Options::default())?;
//! let batch = |id: &str| -> Result<Batch, Box<dyn std::error::Error>> {
//!     let mut events = Events::new();
//!     events.push(NewEvent::new("orders", "ord_1", "upserted", &r#"{"total": 20}"#.parse()?))?;
//!     Ok(Batch::new("shop".parse()?, id.parse()?, events)?)
//! };
//!
//! let first = log.append(batch("sync-1")?).wait()?;
//! let retry = log.append(batch("sync-1")?).wait()?;
//! assert!(retry.duplicate && retry.appended == first.appended);
//!
//! log.retire("shop".parse()?).wait()?;
//! assert!(matches!(log.append(batch("sync-2")?).wait(), Err(Error::SourceRetired { .. })));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - Each decision and its write are one step, which sees every batch ahead of it, durable or not.
//! - No result is returned before the batches that it depends on are durable, be it a receipt, a
//!   duplicate or a conflict.
//! - A rejected batch writes nothing and reserves nothing.
//! - Every rule is decided from the log. The only other state is the table of collection locks, which
//!   delays writes and changes no rule.
//!
//! The crate knows nothing of HTTP or queries, and needs no runtime. A [`Pending`] answer can be
//! waited for on a thread or awaited in any executor.

mod append;
mod collection_lock;
mod copy;
mod erasure;
mod error;
mod find;
mod lineage;
mod log;
mod lookups;
mod pending;
mod precondition;
mod retirement;
mod rows;
mod simple;
mod tenant;
mod verify;

pub use append::{Append, Receipt};
pub use collection_lock::CollectionLock;
pub use copy::{Import, backup};
pub use erasure::{
    Coverage, EraseReport, EraseRequest, Erasure, Erasures, MAX_ERASED_IDS, SalvageReport, salvage,
};
pub use error::Error;
pub use find::find_first_event;
pub use groundhog_store::{self as store, Checks, Report};
pub use log::Log;
pub use pending::Pending;
pub use precondition::{RecordPrecondition, StreamPrecondition};
pub use retirement::Retirement;
pub use rows::{
    DELETED, EventValidator, IdempotencyKey, ReadSet, RowWrite, StatementKind, StatementSummary,
    UPSERTED, WriteReceipt, WriteSummary,
};
pub use simple::{Entries, SimpleReceipt, caller_source, log_source};
pub use tenant::{
    Catalog, CatalogOp, DEFAULT_TENANT, ForkParent, Migration, NamedSnapshot, TENANT_STREAM,
    Tenant, TenantId, TenantSummary,
};
pub use verify::verify;
