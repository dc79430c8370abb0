use super::Digest;
use crate::write_string;

/// What an event's hash covers. The payload is covered through its own hash.
#[derive(Clone, Copy, Debug)]
pub struct Envelope<'a> {
    /// The ID of the batch that brought the event.
    pub batch_id: &'a str,
    /// The hash of the canonical payload.
    pub content_hash: &'a Digest,
    /// The ID that the log gave the event.
    pub event_id: &'a str,
    /// What happened to the record.
    pub kind: &'a str,
    /// When the log took the event.
    pub observed_at: &'a str,
    /// When the source says it happened, in its submitted form.
    pub occurred_at: Option<&'a str>,
    /// The record that the event is about.
    pub record_key: &'a str,
    /// Who sent the event.
    pub source: &'a str,
    /// The stream within the source.
    pub stream: &'a str,
}

impl Envelope<'_> {
    /// Hashes the canonical JSON of these fields. `scratch` is overwritten; passing the same one
    /// again saves an allocation.
    pub fn event_hash(&self, scratch: &mut Vec<u8>) -> Digest {
        scratch.clear();
        scratch.extend_from_slice(br#"{"batch_id":"#);
        write_string(scratch, self.batch_id);
        scratch.extend_from_slice(br#","content_hash":""#);
        scratch.extend_from_slice(&self.content_hash.hex());
        scratch.extend_from_slice(br#"","event_id":"#);
        write_string(scratch, self.event_id);
        scratch.extend_from_slice(br#","kind":"#);
        write_string(scratch, self.kind);
        scratch.extend_from_slice(br#","observed_at":"#);
        write_string(scratch, self.observed_at);
        if let Some(occurred_at) = self.occurred_at {
            scratch.extend_from_slice(br#","occurred_at":"#);
            write_string(scratch, occurred_at);
        }
        scratch.extend_from_slice(br#","record_key":"#);
        write_string(scratch, self.record_key);
        scratch.extend_from_slice(br#","source":"#);
        write_string(scratch, self.source);
        scratch.extend_from_slice(br#","stream":"#);
        write_string(scratch, self.stream);
        scratch.push(b'}');
        Digest::of(scratch)
    }
}
