//! The errors that are specific to a remote [`Storage`](super::Storage).

/// A failure of the log's remote storage.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StorageError {
    /// Try again later.
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    /// Change the credentials, the permissions or the address.
    #[error("cannot be used: {0}")]
    Rejected(String),
    /// Use another store.
    #[error(
        "is in a store without conditional writes (If-None-Match), which cannot fence a writer"
    )]
    NoConditionalWrites,
    /// Stop that writer, or take over from it.
    #[error("has a writer elsewhere, or its last writer did not close it")]
    NotClosed,
    /// Open the log again.
    #[error("did not confirm whether a write was stored: {0}")]
    Indeterminate(String),
    /// Send requests to the new writer.
    #[error("was taken over by another writer")]
    Fenced,
}
