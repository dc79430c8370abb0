//! The log's value types, which are validated on construction.

mod event_id;
mod head;
mod name;
mod timestamp;
mod validation_error;

pub use event_id::EventId;
pub(crate) use head::{EventIdAndTime, LogState};
pub use head::{Head, Position};
pub use name::{BatchId, Kind, RecordKey, SourceName, StreamName};
pub use timestamp::Timestamp;
pub(crate) use timestamp::check_occurred_at;
pub use validation_error::ValidationError;

/// Converts ASCII text that this crate has formatted.
pub(crate) fn ascii(printed: &[u8]) -> &str {
    str::from_utf8(printed).expect("the printer writes ASCII")
}
