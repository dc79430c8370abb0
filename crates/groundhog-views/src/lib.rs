//! Rows, snapshots and forks, computed from a Groundhog log.
//!
//! ```
//! use groundhog_domain::Log;
//! use groundhog_views::query::{Options, Query, TenantOp};
//! use groundhog_views::{Request, Rights, STATE_DIR, Views};
//!
//! # let temp = tempfile::tempdir()?;
//! # let dir = temp.path();
//! let log = Log::open_or_create(dir, Default::default())?;
//! let views = Views::open(log, dir.join(STATE_DIR), None);
//! let options = Options::default();
//! let ask = |tenant, text| {
//!     let request = Request { tenant, pin: None, options: &options, rights: Rights::ALL };
//!     views.query(&request, &Query::parse(text)?).map(|answer| answer.rows)
//! };
//!
//! ask("default", r#"users |> insert { id: "ada", age: 36 }"#)?;
//! views.apply(&TenantOp::Fork { tenant: "default".into(), fork: "trial".into() })?;
//! ask("trial", "users |> update { age: age + 1 }")?;
//!
//! assert_eq!(ask("trial", "users |> select { age }")?, [r#"{"age":37}"#]);
//! assert_eq!(ask("default", "users |> select { age }")?, [r#"{"age":36}"#]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - A read sees every write that was acknowledged before it began, through any API, and one
//!   position throughout.
//! - Writes are serializable: one is rejected if another writer has since changed a row that it
//!   read or writes, or added one that it would have read.
//! - The log is the only truth. State that is deleted, corrupt or made from another log is rebuilt,
//!   and changes no result.
//! - The state holds positions, ids and indexed values, and no payloads. It need not fit in memory.
//! - From the moment that an erasure is logged, its rows are in no result, at any position or in
//!   any fork. The state from before it is deleted.
//! - Nothing is done for a collection or an index until it is read, and nothing on an append.
//! - A snapshot or a fork is one event, and copies nothing.
//!
//! The crate is synchronous, and knows nothing of HTTP.

mod as_of;
mod catalog;
mod change_feed;
mod deadline;
mod diff;
mod erasure;
mod error;
mod execute;
mod execution;
mod nonblocking;
mod overlay;
mod read_error;
mod response;
mod rows;
mod schema;
mod script;
mod source;
mod state;
mod tenant_cache;
mod views;
mod write;

pub use as_of::AsOf;
pub use catalog::{CollectionInfo, SnapshotInfo, TenantInfo};
pub use change_feed::{Change, ChangeFeed, ChangeOp, Page};
pub use diff::Diff;
pub use erasure::drop_outdated;
pub use error::{Error, Result, StateError};
pub use execute::{Progress, Request, Rights};
pub use execution::{Execution, WriteOptions};
pub use groundhog_domain::DEFAULT_TENANT;
pub use groundhog_query as query;
pub use response::Response;
pub use schema::{FieldInfo, SchemaFile, SchemaInfo, SchemaStatus};
pub use script::Step;
pub use views::{STATE_DIR, Views};
pub use write::PendingWrite;
