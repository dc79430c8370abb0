//! The names that are reserved for the log's own events.

use crate::{Filter, SourceName};

/// The source of the log's own events.
pub const SYSTEM_SOURCE: &str = "system";

/// The prefix of the IDs of the log's own batches.
pub const BATCH_ID_PREFIX: &str = "groundhog/";

/// The stream of [`SYSTEM_SOURCE`] in which an event closes the source that its record key names.
pub const LIFECYCLE_STREAM: &str = "groundhog.source_lifecycle";

/// The stream of [`SYSTEM_SOURCE`] in which an event erases payloads of the source that its record
/// key names.
pub const ERASURES_STREAM: &str = "groundhog.erasures";

/// The stream in which a source declares its predecessor.
pub const LINEAGE_STREAM: &str = "groundhog.source_lineage";

/// Matches the event that closes `source`.
pub fn closing(source: &SourceName) -> Filter {
    let valid = "the reserved names are names, and every name is a record key";
    Filter {
        source: Some(SYSTEM_SOURCE.parse().expect(valid)),
        stream: Some(LIFECYCLE_STREAM.parse().expect(valid)),
        record_key: Some(source.parse().expect(valid)),
        kind: None,
    }
}
