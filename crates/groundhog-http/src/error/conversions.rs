//! Converts the errors of the lower crates to [`ApiError`].

use groundhog_domain::Error;
use groundhog_domain::store::{self, StorageError, ValidationError};

use super::{ApiError, Code};

impl From<groundhog_canon::Error> for ApiError {
    fn from(error: groundhog_canon::Error) -> Self {
        Code::InvalidRequest.with_message(error)
    }
}

impl From<ValidationError> for ApiError {
    fn from(invalid: ValidationError) -> Self {
        match invalid {
            ValidationError::TooManyEvents | ValidationError::TooManyBytes => {
                Code::BodyTooLarge.with_message(invalid)
            }
            _ => Code::InvalidBatch.with_message(invalid),
        }
    }
}

impl From<store::Error> for ApiError {
    fn from(error: store::Error) -> Self {
        use store::Error::{Backlog, Closed, Invalid, LowDisk, Poisoned, ReadOnly, Storage};
        match error {
            Invalid(invalid) => invalid.into(),
            LowDisk { .. } | Backlog { .. } => Code::Overloaded.with_message(error),
            ReadOnly => {
                Code::ReadOnly.with_message(format!("{error}; send writes to the log's writer"))
            }
            Storage { cause: StorageError::Unreachable(_) | StorageError::Rejected(_), .. } => {
                Code::StoreUnavailable.with_message(error)
            }
            Poisoned { .. } | Closed | Storage { .. } => {
                Code::WriterPoisoned.with_message(format!("{error}; restart the server"))
            }
            _ => {
                tracing::error!("a request failed: {error}");
                let api_error = Code::InternalError.with_message(&error);
                match error {
                    store::Error::Damaged(_) => api_error.with("damaged", true),
                    _ => api_error,
                }
            }
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let to_api_error = |code: Code| code.with_message(&error);
        match &error {
            Error::Store(error) => error.clone().into(),
            Error::OutsidePrecondition { .. } | Error::TooManyPreconditions => {
                to_api_error(Code::InvalidBatch)
            }
            Error::InvalidLineage { .. } => to_api_error(Code::InvalidSourceLineage),
            Error::CannotRetire { .. } => to_api_error(Code::InvalidSourceRetirement),
            Error::InvalidErasure { .. } => to_api_error(Code::InvalidErasure),
            Error::NotErasable { .. } => to_api_error(Code::EventNotFound),
            Error::SourceNotFound { source_name } => {
                to_api_error(Code::SourceNotFound).with("source", source_name)
            }
            Error::BatchIdConflict { source_name, batch_id } => to_api_error(Code::BatchIdConflict)
                .with("source", source_name)
                .with("batch_id", batch_id),
            Error::SourceRetired { source_name, final_frontier, retirement_event_id } => {
                to_api_error(Code::SourceRetired)
                    .with("source", source_name)
                    .with("final_frontier", final_frontier)
                    .with("retirement_event_id", retirement_event_id)
            }
            Error::StreamFrontierConflict {
                source_name,
                stream,
                expected_frontier,
                actual_frontier,
            } => to_api_error(Code::StreamFrontierConflict)
                .with("source", source_name)
                .with("stream", stream)
                .with("expected_frontier", expected_frontier)
                .with("actual_frontier", actual_frontier),
            Error::RecordConflict {
                source_name,
                stream,
                record_key,
                expected_event_id,
                actual_event_id,
            } => to_api_error(Code::RecordConflict)
                .with("source", source_name)
                .with("stream", stream)
                .with("record_key", record_key)
                .with("expected_event_id", expected_event_id)
                .with("actual_event_id", actual_event_id),
            Error::LineageConflict {
                source_name,
                predecessor_source,
                expected_predecessor_frontier,
                actual_predecessor_frontier,
            } => to_api_error(Code::SourceLineageConflict)
                .with("source", source_name)
                .with("predecessor_source", predecessor_source)
                .with("expected_predecessor_frontier", expected_predecessor_frontier)
                .with("actual_predecessor_frontier", actual_predecessor_frontier),
            // Only the views produce these errors, and `views.rs` converts them.
            Error::UnknownTenant { .. }
            | Error::TenantExists { .. }
            | Error::CannotDeleteDefault
            | Error::SnapshotExists { .. }
            | Error::InvalidSnapshotName { .. }
            | Error::RowConflict { .. }
            | Error::TenantConflict { .. }
            | Error::ErasureConflict { .. }
            | Error::MalformedReceipt { .. }
            | Error::MalformedCatalog { .. } => to_api_error(Code::InternalError),
        }
    }
}
