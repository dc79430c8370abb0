//! The catalog of tenants, which is events of the source `system` and nothing else.
//!
//! An event's record key is the tenant that it is about, or `TENANT/NAME` for a snapshot. So each
//! query about one tenant or one snapshot is a lookup in the log's own index.

mod entry;
mod forks;
mod listing;
mod op;
mod state;

pub(crate) use forks::Fork;
pub use listing::{Catalog, ForkParent, NamedSnapshot, TenantSummary};
pub use op::CatalogOp;
pub(crate) use op::{MAX_SNAPSHOT_NAME_BYTES, verify_event};
pub use state::{Migration, Tenant, TenantId};

/// The tenant that always exists.
pub const DEFAULT_TENANT: &str = "default";

/// The stream of the source `system` that holds the catalog.
pub const TENANT_STREAM: &str = "groundhog.tenants";
