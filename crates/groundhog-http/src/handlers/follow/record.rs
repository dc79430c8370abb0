//! The lines of a follow response.

use groundhog_domain::store::{Error, EventId, Head};

use crate::read::{Chunk, ChunkBuilder};
use crate::response::write_member;

pub(super) const SNAPSHOT_START: &[u8] = br#"{"type":"events","phase":"snapshot","events":["#;
pub(super) const LIVE_START: &[u8] = br#"{"type":"events","phase":"live","events":["#;

/// Ends an `events` record that began with one of the two starts.
pub(super) fn render_events(
    mut builder: ChunkBuilder,
    last: Option<EventId>,
    next_after: Option<EventId>,
    head: &Head,
) -> Chunk {
    builder.out.push(b']');
    if let Some(last) = last {
        write_member(&mut builder.out, "last_event_id", &last);
    }
    write_member(&mut builder.out, "next_after", &next_after);
    write_member(&mut builder.out, "snapshot_through_event_id", &head.frontier);
    builder.out.extend_from_slice(b"}\n");
    builder.into()
}

pub(super) fn render_caught_up(next_after: Option<EventId>, head: &Head) -> Chunk {
    let mut out = br#"{"type":"caught_up""#.to_vec();
    write_member(&mut out, "next_after", &next_after);
    write_member(&mut out, "snapshot_through_event_id", &head.frontier);
    write_member(&mut out, "snapshot", head);
    out.extend_from_slice(b"}\n");
    out.into()
}

/// The last record. With no `cause`, the server is shutting down.
pub(super) fn render_end(cause: Option<Error>, delivered: Option<EventId>) -> Chunk {
    let reason = match &cause {
        None => "shutdown",
        Some(Error::Poisoned { .. }) => "writer_poisoned",
        Some(Error::Closed) => "session_closed",
        Some(error) => {
            tracing::error!("a follower failed: {error}");
            "replay_failed"
        }
    };
    let mut out = br#"{"type":"end""#.to_vec();
    write_member(&mut out, "reason", &reason);
    write_member(&mut out, "last_event_id", &delivered);
    if let Some(cause) = cause {
        write_member(&mut out, "detail", &cause.to_string());
    }
    out.extend_from_slice(b"}\n");
    out.into()
}
