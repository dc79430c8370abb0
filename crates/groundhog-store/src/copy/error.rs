//! The errors of a copy.

use std::path::PathBuf;

use crate::{Error, Event, Head, Position};

/// A failure of an [`Import`](crate::Import) or a [`backup`](crate::backup).
#[derive(Debug, Clone, thiserror::Error)]
pub enum CopyError {
    /// One of the two logs failed.
    #[error(transparent)]
    Store(#[from] Error),
    /// An event is invalid at its position.
    #[error("event {position} {fault}")]
    BadEvent {
        /// Its position among the copied events.
        position: Position,
        /// The reason, as a predicate that completes "event 7 …".
        fault: String,
    },
    /// Each event is valid, but they do not lead to the expected head.
    #[error(
        "the events lead to the chain head {} after {}, and should lead to {} after {}",
        found.chain, found.count, expected.chain, expected.count
    )]
    WrongHead {
        /// The head that was expected.
        expected: Box<Head>,
        /// The head of the events.
        found: Box<Head>,
    },
    /// The destination's history is not a prefix of the source's.
    #[error("the log in {} has a history of its own", dir.display())]
    OtherHistory {
        /// That log's directory.
        dir: PathBuf,
        /// Its head.
        head: Box<Head>,
    },
}

impl CopyError {
    #[cold]
    pub(super) fn bad_event(event: &Event<'_>, fault: impl ToString) -> Self {
        Self::BadEvent { position: event.position, fault: fault.to_string() }
    }

    pub(super) fn check_head(expected: Head, found: Head) -> Result<(), Self> {
        match expected == found {
            true => Ok(()),
            false => Err(Self::WrongHead { expected: expected.into(), found: found.into() }),
        }
    }
}
