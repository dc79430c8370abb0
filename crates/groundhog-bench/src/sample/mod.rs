//! Seeded events. Each is a function of its number, so whatever a server returns can be checked
//! without a record of what was sent.

pub(crate) mod bodies;
mod payloads;

use core::fmt::NumBuffer;

use fastrand::Rng;

pub(crate) use self::payloads::Payloads;

pub(crate) const SOURCE: &str = "shop";
/// The stream of [`Sample::one_collection`].
pub(crate) const COLLECTION: &[u8; 11] = b"shop_orders";
pub(crate) const KIND: &str = "upserted";
pub(crate) const PAYLOAD_BYTES: usize = 300;
pub(crate) const EVENTS_PER_STREAM: u64 = 1_000;
pub(crate) const EVENTS_PER_KEY: u64 = 10;

/// An endless sequence of events, numbered from 0.
pub(crate) struct Sample<'a> {
    pub(crate) payloads: &'a Payloads,
    /// The key of each event, repeated endlessly. `None` gives every event a key of its own.
    order: Option<Vec<u32>>,
    /// `None` puts every event in [`COLLECTION`].
    streams: Option<u32>,
    /// Whether keys and batch IDs are random, with no start in common.
    has_random_names: bool,
}

/// An event's stream and record key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct EventKey {
    pub(crate) stream: [u8; 11],
    pub(crate) key: [u8; 12],
}

impl<'a> Sample<'a> {
    /// Shuffles the first `events`, a multiple of [`EVENTS_PER_STREAM`], so that each stream and
    /// each key has exactly its share of them.
    pub(crate) fn interleaved(payloads: &'a Payloads, events: u64, seed: u64) -> Self {
        let streams = (events / EVENTS_PER_STREAM) as u32;
        Self::shuffled(payloads, events, events / EVENTS_PER_KEY, streams, seed)
    }

    /// 100,000 keys in turn, spread over up to as many `streams`.
    pub(crate) fn in_streams(payloads: &'a Payloads, streams: u32, seed: u64) -> Self {
        Self::shuffled(payloads, 100_000, 100_000, streams, seed)
    }

    fn shuffled(payloads: &'a Payloads, events: u64, keys: u64, streams: u32, seed: u64) -> Self {
        let mut order: Vec<u32> = (0..events).map(|number| (number % keys) as u32).collect();
        Rng::with_seed(seed).shuffle(&mut order);
        Self { payloads, order: Some(order), streams: Some(streams), has_random_names: false }
    }

    /// No two events share a key.
    pub(crate) fn distinct_keys(payloads: &'a Payloads) -> Self {
        Self { payloads, order: None, streams: Some(1_000), has_random_names: false }
    }

    /// Every event has a random key of 12 letters, and every batch a random ID of 32.
    pub(crate) fn random_names(payloads: &'a Payloads) -> Self {
        Self { has_random_names: true, ..Self::distinct_keys(payloads) }
    }

    /// Every event makes a new row of [`COLLECTION`].
    pub(crate) fn one_collection(payloads: &'a Payloads) -> Self {
        Self { streams: None, ..Self::distinct_keys(payloads) }
    }

    pub(crate) fn event_key(&self, number: u64) -> EventKey {
        self.event_key_at(match &self.order {
            Some(order) => order[number as usize % order.len()],
            // An odd factor permutes the 32-bit numbers, so the keys come unsorted and never repeat.
            None => (number as u32).wrapping_mul(0x9e37_79b1),
        })
    }

    /// Keys 0, 1, 2… are in streams 0, 1, 2…, and wrap around.
    pub(crate) fn event_key_at(&self, key: u32) -> EventKey {
        let mut event_key = EventKey { stream: *b"stream00000", key: *b"key-00000000" };
        match self.streams {
            Some(streams) => write_hex(&mut event_key.stream[6..], key % streams),
            None => event_key.stream = *COLLECTION,
        }
        if self.has_random_names {
            write_random(&mut event_key.key, key.into());
        } else {
            write_hex(&mut event_key.key[4..], key);
        }
        event_key
    }

    /// The ID of the batch that starts with the event `number`.
    pub(crate) fn write_batch_id(&self, number: u64, out: &mut Vec<u8>) {
        if self.has_random_names {
            let mut id = [0; 32];
            write_random(&mut id, !number);
            out.extend_from_slice(&id);
        } else {
            out.extend_from_slice(b"batch-");
            out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
        }
    }
}

fn write_random(letters: &mut [u8], seed: u64) {
    Rng::with_seed(seed).fill(letters);
    for letter in letters {
        *letter = b"0123456789abcdefghjkmnpqrstvwxyz"[usize::from(*letter % 32)];
    }
}

fn write_hex(digits: &mut [u8], mut value: u32) {
    for digit in digits.iter_mut().rev() {
        *digit = b"0123456789abcdef"[value as usize % 16];
        value /= 16;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use super::*;

    #[test]
    fn every_stream_and_key_has_its_share() {
        let payloads = Payloads::from_ndjson("null").unwrap();
        let sample = Sample::interleaved(&payloads, 7_000, 1);
        let (mut streams, mut keys) = (HashMap::new(), HashMap::new());
        for event_key in (0..7_000).map(|number| sample.event_key(number)) {
            *streams.entry(event_key.stream).or_insert(0) += 1;
            *keys.entry(event_key.key).or_insert(0) += 1;
        }
        assert_eq!(streams.into_values().collect::<Vec<u64>>(), [EVENTS_PER_STREAM; 7]);
        assert_eq!(keys.into_values().collect::<Vec<u64>>(), [EVENTS_PER_KEY; 700]);

        let sample = Sample::in_streams(&payloads, 100_000, 1);
        let streams: HashSet<_> =
            (0..100_000).map(|number| sample.event_key(number).stream).collect();
        assert_eq!(streams.len(), 100_000);
    }
}
