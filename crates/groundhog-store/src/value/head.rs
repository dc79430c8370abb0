//! Positions and heads.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Digest, EventId, Timestamp};

/// An event's sequence number: 1, 2, 3… with no gaps. Position 0 is before the first event.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Position(pub u64);

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The end of a log. Equal heads mean equal histories.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The last event, if there is one.
    #[serde(rename = "frontier_event_id")]
    pub frontier: Option<EventId>,
    /// The number of events.
    #[serde(rename = "frontier_event_count")]
    pub count: u64,
    /// The hash chain over all of them.
    #[serde(rename = "chain_head")]
    pub chain: Digest,
}

impl Head {
    /// The position of the last event.
    pub fn position(&self) -> Position {
        Position(self.count)
    }
}

impl Default for Head {
    /// The head of an empty log.
    fn default() -> Self {
        Self { frontier: None, count: 0, chain: groundhog_canon::genesis() }
    }
}

/// An event's ID and its `observed_at`.
pub(crate) type EventIdAndTime = (EventId, Timestamp);

/// The state that a writer needs to append to a log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct LogState {
    pub head: Head,
    pub observed_at: Timestamp,
}
