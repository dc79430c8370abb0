//! The store's errors, grouped by the action that the caller should take.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use crate::{Appended, BatchId, EventId, SourceName, StorageError, ValidationError};

/// A failure of the store.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// Fix the input. Nothing was written.
    #[error(transparent)]
    Invalid(#[from] ValidationError),
    /// The source already has a batch with this ID. Nothing was written.
    #[error("source {source_name} already has a batch with the ID {batch_id:?}")]
    RepeatedBatch {
        /// The batch's source.
        source_name: SourceName,
        /// The repeated ID.
        batch_id: BatchId,
        /// The earlier batch. If its digest is the new one's, this was a retry.
        earlier: Box<Appended>,
    },
    /// The source was retired. Nothing was written.
    #[error("source {source_name} is retired and takes no new batches")]
    SourceClosed {
        /// The batch's source.
        source_name: SourceName,
        /// The event that closed it.
        closed_by: EventId,
    },

    /// Free some space and try again. Nothing was written.
    #[error(
        "the disk is nearly full: free_bytes={free_bytes} is less than this write plus \
         min_free_bytes={min_free_bytes}"
    )]
    LowDisk {
        /// The free disk space.
        free_bytes: u64,
        /// The reserve.
        min_free_bytes: u64,
    },
    /// Try again later. Nothing was written.
    #[error("{reason}")]
    Backlog {
        /// Which limit was reached.
        reason: String,
    },

    /// Open the log again. A batch that was in flight may or may not be in it.
    #[error("the writer has stopped: {cause}")]
    Poisoned {
        /// The failure.
        cause: Arc<Error>,
    },
    /// Open the log again.
    #[error("the log is closed")]
    Closed,

    /// Create a log, or use another directory.
    #[error("there is no log in {}", dir.display())]
    NoLog {
        /// The directory that was searched.
        dir: PathBuf,
    },
    /// Choose an empty directory.
    #[error("there is already a log in {}", dir.display())]
    LogExists {
        /// The directory for the new log.
        dir: PathBuf,
    },
    /// Stop the other writer, or send requests to it.
    #[error("another process is writing the log in {}", dir.display())]
    Locked {
        /// The log's directory.
        dir: PathBuf,
        /// The socket on which that writer serves the log, if any.
        socket: Option<PathBuf>,
    },
    /// Use a newer release.
    #[error("{} has format version {version}, which this release cannot read", file.display())]
    UnsupportedFormat {
        /// The file.
        file: PathBuf,
        /// The version in its header.
        version: u32,
    },
    /// Restore a backup, or [`salvage`](crate::salvage) what is intact.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// Write to the log's writer.
    #[error("this is a read-only replica")]
    ReadOnly,
    /// The [`Storage`](crate::Storage) failed.
    #[error("{} {cause}", location.display())]
    Storage {
        /// The log's location.
        location: PathBuf,
        /// The storage's error.
        cause: StorageError,
    },
    /// A system call failed.
    #[error("cannot {operation} {}: {cause}", path.display())]
    Io {
        /// The operation that failed.
        operation: IoOperation,
        /// Its file or directory.
        path: PathBuf,
        /// The operating system's error.
        cause: Arc<io::Error>,
    },
}

impl Error {
    /// The failure of `operation` on `path`. If `cause` wraps an error of this type, as a storage's
    /// file may return, that error is returned unchanged.
    pub fn io(operation: IoOperation, path: impl Into<PathBuf>, cause: io::Error) -> Self {
        let other = |cause| Self::Io { operation, path: path.into(), cause: Arc::new(cause) };
        cause.downcast().unwrap_or_else(other)
    }

    /// Whether the state on disk is now unknown. After a failed sync the kernel may have dropped
    /// the dirty pages, so that a second sync succeeds without them.
    pub(crate) fn is_indeterminate(&self) -> bool {
        match self {
            Self::Io { operation, .. } => {
                matches!(operation, IoOperation::Sync | IoOperation::Rename)
            }
            Self::Storage { cause, .. } => {
                matches!(cause, StorageError::Fenced | StorageError::Indeterminate(_))
            }
            _ => false,
        }
    }
}

/// Corruption: stored bytes that differ from what was written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize)]
#[error("{} is damaged at byte {offset}: {reason}", file.display())]
pub struct Damage {
    /// The damaged or missing file.
    pub file: PathBuf,
    /// The offset of the corrupt header, group, block or record.
    pub offset: u64,
    /// The check that failed.
    pub reason: String,
}

impl Damage {
    pub(crate) fn at(file: impl Into<PathBuf>, offset: u64, reason: impl Into<String>) -> Error {
        Error::Damaged(Self { file: file.into(), offset, reason: reason.into() })
    }
}

/// The kind of a system call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are self-explanatory")]
pub enum IoOperation {
    Create,
    Open,
    Lock,
    Read,
    Write,
    Sync,
    Rename,
    Delete,
}

impl fmt::Display for IoOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
