use sha2::{Digest as _, Sha256};

use super::Digest;
use crate::write_string;

/// Text is hashed in runs of about this size: long enough to hide the cost of a call, and short
/// enough to stay in the nearest cache.
const RUN_BYTES: usize = 768;

/// Computes a batch's digest, which distinguishes a retry from a different batch under the same ID.
///
/// The digest covers the canonical JSON of `{events: [...], source, v: 1}`, in constant memory.
#[derive(Clone, Debug, Default)]
pub struct BatchDigester {
    hasher: Sha256,
    unhashed: Vec<u8>,
    has_events: bool,
}

impl BatchDigester {
    /// Starts a batch with no events.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next event.
    pub fn push(
        &mut self,
        content_hash: &Digest,
        kind: &str,
        occurred_at: Option<&str>,
        record_key: &str,
        stream: &str,
    ) {
        if self.has_events {
            self.unhashed.push(b',');
        } else {
            self.open();
        }
        let text = &mut self.unhashed;
        text.extend_from_slice(br#"{"content_hash":""#);
        text.extend_from_slice(&content_hash.hex());
        text.extend_from_slice(br#"","kind":"#);
        write_string(text, kind);
        if let Some(occurred_at) = occurred_at {
            text.extend_from_slice(br#","occurred_at":"#);
            write_string(text, occurred_at);
        }
        text.extend_from_slice(br#","record_key":"#);
        write_string(text, record_key);
        text.extend_from_slice(br#","stream":"#);
        write_string(text, stream);
        text.push(b'}');
        if text.len() >= RUN_BYTES {
            self.hasher.update(&text);
            text.clear();
        }
        self.has_events = true;
    }

    /// The digest of the events so far, as sent by `source`.
    pub fn finish(mut self, source: &str) -> Digest {
        if !self.has_events {
            self.open();
        }
        self.unhashed.extend_from_slice(br#"],"source":"#);
        write_string(&mut self.unhashed, source);
        self.unhashed.extend_from_slice(br#","v":1}"#);
        Digest(self.hasher.chain_update(self.unhashed).finalize().into())
    }

    fn open(&mut self) {
        self.unhashed.reserve(RUN_BYTES.next_power_of_two());
        self.unhashed.extend_from_slice(br#"{"events":["#);
    }
}
