//! Internal errors of a read. Most of these never reach a caller.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use groundhog_domain::store;

use crate::{Error, StateError, query};

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ReadError {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Io(StateError),
    /// Discard the state and retry.
    #[error("{} is corrupt", .0.display())]
    Corrupt(PathBuf),
    /// A non-blocking read or an ordered scan exceeded its budget. Retry on the general path.
    #[error("the read exceeded its work budget")]
    WouldBlock,
    #[error("the read was cancelled")]
    Cancelled,
    #[error("the read timed out after {0:?}")]
    Timeout(Duration),
}

impl ReadError {
    pub(crate) fn corrupt(path: &Path) -> Self {
        Self::Corrupt(path.into())
    }

    /// Wraps an I/O error, and treats a missing file as corruption.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| match cause.kind() {
            io::ErrorKind::NotFound => Self::corrupt(path),
            _ => Self::from_io_error(path)(cause),
        }
    }

    pub(crate) fn from_io_error(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io(StateError { path: path.into(), cause: Arc::new(cause) })
    }

    pub(crate) fn is_storage_full(&self) -> bool {
        matches!(self, Self::Io(error) if error.cause.kind() == io::ErrorKind::StorageFull)
    }

    /// Extracts the `ReadError` that a query error wraps, if it wraps one.
    pub(crate) fn split<T>(
        result: Result<T, query::Error>,
    ) -> Result<Result<T, query::Error>, Self> {
        let source = result.as_ref().err().and_then(std::error::Error::source);
        match source.and_then(|source| source.downcast_ref::<Self>()) {
            Some(error) => Err(error.clone()),
            None => Ok(result),
        }
    }
}

impl From<store::ValidationError> for ReadError {
    fn from(invalid: store::ValidationError) -> Self {
        Self::Store(invalid.into())
    }
}

impl From<ReadError> for query::Error {
    fn from(error: ReadError) -> Self {
        Self::storage(error)
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Store(error) => error.into(),
            ReadError::Io(error) => Self::State(error),
            ReadError::Corrupt(path) => {
                let cause = io::Error::other("the file failed validation again after a rebuild");
                Self::State(StateError { path, cause: cause.into() })
            }
            ReadError::Cancelled => Self::Cancelled,
            ReadError::Timeout(limit) => Self::Timeout(limit),
            ReadError::WouldBlock => {
                unreachable!("a caller that sets a work budget handles WouldBlock")
            }
        }
    }
}
