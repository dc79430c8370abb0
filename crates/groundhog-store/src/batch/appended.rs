//! A batch's positions, event IDs and timestamps.

use crate::value::EventIdAndTime;
use crate::{Digest, EventId, Position, Timestamp};

/// The positions, IDs and digest of an appended batch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Appended {
    /// The position of its first event. The others follow with no gap.
    pub first: Position,
    /// The number of events.
    pub events: u64,
    /// The ID of its first event.
    pub first_event_id: EventId,
    /// The `observed_at` of its first event.
    pub observed_at: Timestamp,
    /// Its [digest](crate::Batch::digest).
    pub digest: Digest,
    pub(crate) last_event_id: EventId,
    pub(crate) last_observed_at: Timestamp,
}

impl Appended {
    /// Creates a *regular* batch: consecutive event IDs and one timestamp, as this writer assigns.
    #[inline]
    pub(crate) fn regular(
        first: Position,
        events: u64,
        id_and_time: EventIdAndTime,
        digest: Digest,
    ) -> Self {
        let (first_event_id, observed_at) = id_and_time;
        let (last_event_id, last_observed_at) = (first_event_id.plus(events - 1), observed_at);
        Self { first, events, first_event_id, observed_at, digest, last_event_id, last_observed_at }
    }

    /// The ID and timestamp of the event at `position`, unless its record overrides them.
    #[inline]
    pub(crate) fn implied_id_and_time(&self, position: u64) -> EventIdAndTime {
        (self.first_event_id.plus(position - self.first.0), self.observed_at)
    }

    #[inline]
    pub(crate) fn last_id_and_time(&self) -> EventIdAndTime {
        (self.last_event_id, self.last_observed_at)
    }

    /// Whether every event has its implied ID and timestamp. Both are monotonic, so checking the
    /// last event suffices.
    pub(crate) fn is_regular(&self) -> bool {
        self.last_id_and_time() == self.implied_id_and_time(self.last().0)
    }

    /// The position of its last event.
    pub fn last(&self) -> Position {
        Position(self.first.0 + self.events - 1)
    }

    /// The ID of its last event.
    pub fn last_event_id(&self) -> EventId {
        self.last_event_id
    }
}
