//! What can go wrong, grouped by what the caller should do about it.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use groundhog_domain::{self as domain, store};

use crate::query;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A rejection or a failure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Create the tenant, or name another.
    #[error("unknown tenant {0:?}")]
    UnknownTenant(String),
    /// Retry with more [`Rights`](crate::Rights).
    #[error("this needs the right {right:?}")]
    Forbidden {
        /// `append` or `admin`.
        right: &'static str,
    },

    /// Fix the query or the schema.
    #[error(transparent)]
    Query(#[from] query::Error),
    /// Run the block again. Nothing was written.
    #[error("atomic conflict: {0}")]
    Conflict(Box<domain::Error>),
    /// Give a different query a new batch ID. Nothing was written.
    #[error(
        "tenant '{tenant}' has already used the batch_id {batch_id:?} for a query with other text \
         or parameters"
    )]
    BatchIdConflict {
        /// The request's tenant.
        tenant: store::SourceName,
        /// The request's batch ID.
        batch_id: store::BatchId,
    },
    /// Resume the tenant.
    #[error("tenant '{0}' is suspended; the op `resume` opens it again")]
    Suspended(String),
    /// Fix the pin, or leave it out.
    #[error("{0}")]
    InvalidPin(String),
    /// Fix the script.
    #[error("{0}")]
    Script(String),
    /// Fix the name or the size that the message states.
    #[error("{0}")]
    Invalid(String),
    /// Retry, or request less data. Nothing was written.
    #[error(
        "reading the log took more than {} s; the views keep what they have caught up on, so ask \
         again, or for a diff choose nearer points",
        .0.as_secs_f64()
    )]
    Timeout(Duration),
    /// The caller's cancellation token stopped a read of the log. Nothing was written.
    #[error("the read was cancelled")]
    Cancelled,
    /// The writer rejected, for a reason other than its store's.
    #[error(transparent)]
    Rejected(Box<domain::Error>),

    /// The store's own errors say what to do.
    #[error(transparent)]
    Store(store::Error),
    /// Free disk space, or fix the permissions.
    #[error(transparent)]
    State(StateError),
}

/// A failure to keep the views' own files. Deleting them is always safe.
#[derive(Debug, Clone, thiserror::Error)]
#[error("cannot write the views' state to {}: {cause}", path.display())]
pub struct StateError {
    /// The file or directory.
    pub path: PathBuf,
    /// The I/O error.
    pub cause: Arc<io::Error>,
}

impl From<store::ValidationError> for Error {
    fn from(invalid: store::ValidationError) -> Self {
        Self::Invalid(invalid.to_string())
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Invalid(invalid) => invalid.into(),
            error => Self::Store(error),
        }
    }
}

impl From<domain::Error> for Error {
    fn from(error: domain::Error) -> Self {
        use domain::Error::{
            BatchIdConflict, ErasureConflict, RowConflict, Store, TenantConflict, UnknownTenant,
        };
        match error {
            Store(error) => error.into(),
            UnknownTenant { tenant } => Self::UnknownTenant(tenant),
            RowConflict { .. } | TenantConflict { .. } | ErasureConflict { .. } => {
                Self::Conflict(error.into())
            }
            BatchIdConflict { source_name: tenant, batch_id } => {
                Self::BatchIdConflict { tenant, batch_id }
            }
            error => Self::Rejected(error.into()),
        }
    }
}
