//! The errors for invalid input.

use crate::limits::{MAX_BATCH_BYTES, MAX_BATCH_EVENTS, SEGMENT_BYTES};

/// A value or batch that breaks a rule.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValidationError {
    /// Text that is empty or too long.
    #[error("{field} must be 1 to {max_bytes} bytes long, not {bytes}")]
    Length {
        /// The field's name.
        field: &'static str,
        /// Its length.
        bytes: usize,
        /// The maximum length.
        max_bytes: usize,
    },
    /// A source or stream name with a character that it may not have.
    #[error("{field} {name:?} must match [a-z0-9_][a-z0-9_.-]*")]
    Name {
        /// The field's name.
        field: &'static str,
        /// The name.
        name: String,
    },
    /// A name that is reserved for the log's own events.
    #[error("{what} {name:?} is reserved")]
    Reserved {
        /// The kind of name.
        what: &'static str,
        /// The reserved name.
        name: &'static str,
    },
    /// A malformed `occurred_at`.
    #[error(
        "occurred_at must be a real UTC time such as 2026-07-14T16:30:00Z, with at most nine \
         fractional digits, a final Z and no leap second"
    )]
    OccurredAt,
    /// A malformed `observed_at`.
    #[error("a timestamp must be a valid time in the format 2026-07-14T16:30:00.000Z")]
    Timestamp,
    /// A malformed event ID.
    #[error("an event ID must be a lowercase, hyphenated UUIDv7")]
    EventId,
    /// An empty batch.
    #[error("a batch needs at least one event")]
    NoEvents,
    /// More than [`MAX_BATCH_EVENTS`].
    #[error("a batch holds at most {MAX_BATCH_EVENTS} events")]
    TooManyEvents,
    /// More than [`MAX_BATCH_BYTES`].
    #[error("a batch holds at most {} MiB once its payloads are canonical", MAX_BATCH_BYTES >> 20)]
    TooManyBytes,
    /// A segment size outside [`Options::SEGMENT_BYTES`](crate::Options::SEGMENT_BYTES).
    #[error(
        "segment_bytes must be from {} to {}",
        SEGMENT_BYTES.start(),
        SEGMENT_BYTES.end()
    )]
    SegmentBytes,
}
