//! Converts the errors of the views to [`ApiError`].

use groundhog_domain::{self as domain, store};
use groundhog_views::Error;
use groundhog_views::query::{self, ErrorKind};

use super::{ApiError, Code};

/// Every code with the status 400 under `/api/`, except those that queries choose with `else`.
pub(crate) const VIEWS_BAD_REQUEST_CODES: &[Code] = &[
    Code::InvalidRequest,
    Code::SyntaxError,
    Code::InvalidQuery,
    Code::TypeMismatch,
    Code::DuplicateId,
    Code::ExpectFailed,
    Code::UnknownCollection,
    Code::LimitExceeded,
    Code::AtomicConflict,
    Code::ScriptFailed,
    Code::InvalidPin,
    Code::TenantSuspended,
    Code::TenantRetired,
    Code::TenantExists,
    Code::SnapshotExists,
];

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::Query(error) => convert_query_error(&error),
            Error::Store(error) => convert_store_error(error),
            Error::UnknownTenant(_) => Code::UnknownTenant.with_message(error),
            Error::Conflict(_) => Code::AtomicConflict.with_message(error),
            Error::BatchIdConflict { .. } => Code::BatchIdConflict.with_message(error),
            Error::Forbidden { right: "append" } => Code::Forbidden.with_message(
                "a write needs the append scope, and this tenant among the token's sources",
            ),
            Error::Forbidden { right } => {
                Code::Forbidden.with_message(format!("the token lacks the {right} scope"))
            }
            Error::Suspended(_) => Code::TenantSuspended.with_message(error),
            Error::InvalidPin(_) => Code::InvalidPin.with_message(error),
            Error::Script(_) => Code::ScriptFailed.with_message(error),
            Error::Invalid(_) => Code::InvalidRequest.with_message(error),
            Error::Timeout(_) => Code::LimitExceeded.with_message(error),
            Error::Rejected(error) => classify_domain_error(&error).with_message(error),
            Error::Cancelled => cancelled_error(),
            Error::State(_) => {
                tracing::error!("a request failed: {error}");
                Code::StorageError.with_message(error)
            }
        }
    }
}

fn convert_query_error(error: &query::Error) -> ApiError {
    let mut api_error = match error.kind() {
        ErrorKind::Syntax => Code::SyntaxError.with_message(error),
        ErrorKind::Invalid => Code::InvalidQuery.with_message(error),
        ErrorKind::TypeMismatch => Code::TypeMismatch.with_message(error),
        ErrorKind::DuplicateId => Code::DuplicateId.with_message(error),
        ErrorKind::ExpectFailed(_) => ApiError {
            user_code: Some(error.code().into()),
            ..Code::ExpectFailed.with_message(error)
        },
        ErrorKind::UnknownCollection(name) => {
            Code::UnknownCollection.with_message(error).with("unknown_collection", name)
        }
        ErrorKind::Limit => Code::LimitExceeded.with_message(error),
        ErrorKind::Cancelled => return cancelled_error(),
        ErrorKind::Storage => return Code::StorageError.with_message(error),
    };
    if let Some(location) = error.location() {
        api_error = api_error.with("line", location.line).with("column", location.column);
    }
    api_error
}

/// `/v1` reports a failed read as `internal_error`, which under `/api/` means a bug.
fn convert_store_error(error: store::Error) -> ApiError {
    let mut api_error = ApiError::from(error);
    if api_error.code == Code::InternalError {
        api_error.code = Code::StorageError;
    }
    api_error
}

fn classify_domain_error(error: &domain::Error) -> Code {
    match error {
        domain::Error::TenantExists { .. } => Code::TenantExists,
        domain::Error::SnapshotExists { .. } => Code::SnapshotExists,
        domain::Error::SourceRetired { .. } => Code::TenantRetired,
        domain::Error::MalformedCatalog { .. } | domain::Error::MalformedReceipt { .. } => {
            Code::StorageError
        }
        _ => Code::InvalidRequest,
    }
}

pub(crate) fn cancelled_error() -> ApiError {
    Code::Cancelled.with_message(
        "the query was stopped: the server is shutting down, or the client closed its side of the \
         connection",
    )
}
