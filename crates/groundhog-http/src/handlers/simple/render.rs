//! The simple API's JSON form of an event.

use core::fmt::NumBuffer;

use groundhog_canon::write_string;
use groundhog_domain::caller_source;
use groundhog_domain::store::Event;

pub(super) fn render(event: &Event<'_>, out: &mut Vec<u8>) {
    out.reserve(event.payload.len() + 512);
    out.extend_from_slice(br#"{"id":""#);
    out.extend_from_slice(event.position.0.format_into(&mut NumBuffer::new()).as_bytes());
    out.extend_from_slice(br#"","source":"#);
    write_string(out, caller_source(event));
    out.extend_from_slice(br#","recorded_at":""#);
    out.extend_from_slice(&event.observed_at.text());
    out.push(b'"');
    event.write_payload(out);
    out.push(b'}');
}
