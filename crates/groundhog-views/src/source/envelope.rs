//! Passing a stored event to a query by reference.

use std::ops::ControlFlow;

use groundhog_domain::store::Event;

use crate::query::{Envelope, EventField, Row, Visit};
use crate::rows::detect_erased_payload;
use crate::state::Generation;

struct Stored<'a>(&'a Event<'a>);

#[inline]
pub(crate) fn with_row<T>(event: &Event<'_>, visit: impl FnOnce(&Row<'_>) -> T) -> T {
    let Event { record_key: id, position, .. } = *event;
    let payload = event.payload_or_null();
    visit(&Row { id, payload, lsn: position.0, event: &Stored(event) })
}

/// Skips a row that has been erased since the read began.
#[inline]
pub(super) fn visit_live_row(
    generation: &Generation,
    event: &Event<'_>,
    visit: &mut Visit<'_>,
) -> ControlFlow<()> {
    if detect_erased_payload(generation, event) {
        ControlFlow::Continue(())
    } else {
        with_row(event, visit)
    }
}

impl Envelope for Stored<'_> {
    fn write(&self, field: EventField, out: &mut Vec<u8>) {
        let event = self.0;
        let mut put = |text: &[u8]| out.extend_from_slice(text);
        match field {
            EventField::EventId => put(&event.event_id.text()),
            EventField::Source => put(event.source.as_bytes()),
            EventField::Stream => put(event.stream.as_bytes()),
            EventField::Kind => put(event.kind.as_bytes()),
            EventField::OccurredAt => put(event.occurred_at.unwrap_or_default().as_bytes()),
            EventField::ObservedAt => put(&event.observed_at.text()),
            EventField::ContentHash => put(&event.content_hash.hex()),
            EventField::BatchId => put(event.batch_id.as_bytes()),
            EventField::EventHash => put(&event.event_hash.hex()),
            EventField::Erased if event.is_erased() => put(b"true"),
            EventField::Erased => {}
        }
    }
}
