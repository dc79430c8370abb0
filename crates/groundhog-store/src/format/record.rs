//! The fields of an event that it does not share with its batch: two hashes, then a body.

use super::{Input, Output};
use crate::Digest;
use crate::value::EventIdAndTime;

/// `content_hash`, then `event_hash`.
pub(crate) type Hashes = [[u8; 32]; 2];

const LENGTH_BYTES: usize = 4;
/// Set in the record key's length if the body has an event ID and a timestamp.
const HAS_ID_AND_TIME: u16 = 1 << 15;

/// The fields of an event that its producer submitted, as stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record<'a> {
    /// The stream.
    pub stream: &'a str,
    /// The record that the event is about.
    pub record_key: &'a str,
    /// What happened to it.
    pub kind: &'a str,
    /// The producer's timestamp.
    pub occurred_at: Option<&'a str>,
    /// Canonical JSON, which is never empty, or nothing if it was erased.
    pub payload: &'a [u8],
    /// Only an imported event can have another ID or time than its batch implies.
    pub(crate) id_and_time: Option<EventIdAndTime>,
}

impl<'a> Record<'a> {
    /// The fields that vary least come first, where one match with a dictionary covers them.
    fn encode(&self, out: &mut Vec<u8>) {
        let occurred_at = self.occurred_at.unwrap_or_default();
        out.put_u16(self.record_key.len() as u16 | self.id_and_time.map_or(0, |_| HAS_ID_AND_TIME));
        out.put(&[self.stream.len() as u8, occurred_at.len() as u8, self.kind.len() as u8]);
        for text in [self.kind, self.stream, self.record_key, occurred_at] {
            out.put(text.as_bytes());
        }
        if let Some((event_id, observed_at)) = self.id_and_time {
            out.put_id_and_time(event_id, observed_at);
        }
        out.put(self.payload);
    }

    #[inline]
    pub(crate) fn decode(body: &'a [u8]) -> Option<Self> {
        let mut input = Input(body);
        let key_field = input.u16()?;
        let key_bytes = usize::from(key_field & !HAS_ID_AND_TIME);
        let [stream_bytes, occurred_bytes, kind_bytes] = input.array()?.map(usize::from);
        let text = input.take(kind_bytes + stream_bytes + key_bytes + occurred_bytes)?;
        let (kind, text) = str::from_utf8(text).ok()?.split_at_checked(kind_bytes)?;
        let (stream, text) = text.split_at_checked(stream_bytes)?;
        let (record_key, occurred_at) = text.split_at_checked(key_bytes)?;
        let occurred_at = (occurred_bytes > 0).then_some(occurred_at);
        let id_and_time =
            if key_field & HAS_ID_AND_TIME == 0 { None } else { Some(input.id_and_time()?) };
        Some(Self { stream, record_key, kind, occurred_at, payload: input.0, id_and_time })
    }
}

/// One of [`Records`].
#[derive(Clone, Copy)]
pub(crate) struct Encoded<'a> {
    pub hashes: &'a Hashes,
    pub body: &'a [u8],
}

impl<'a> Encoded<'a> {
    #[inline]
    pub(crate) fn split(bytes: &'a [u8]) -> Option<Self> {
        let (hashes, body) = bytes.split_at_checked(size_of::<Hashes>())?;
        Some(Self { hashes: hashes.as_chunks().0.try_into().ok()?, body })
    }

    #[inline]
    pub(crate) fn record(self) -> Record<'a> {
        Record::decode(self.body).expect("records in memory were encoded or checked here")
    }
}

/// The records of a batch, in the bytes that the tail stores: each has its length in front.
#[derive(Clone, Default)]
pub(crate) struct Records {
    bytes: Vec<u8>,
    /// Where the hashes of each record start.
    starts: Vec<u32>,
}

impl Records {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), starts: Vec::new() }
    }

    /// Adds a record whose `event_hash` is [set](Self::set_event_hash) once it has an ID.
    pub(crate) fn push(&mut self, content_hash: &Digest, record: &Record<'_>) {
        let start = self.bytes.len() + LENGTH_BYTES;
        self.starts.push(start as u32);
        self.bytes.put_u32(0);
        self.bytes.put([content_hash.0, [0; 32]].as_flattened());
        record.encode(&mut self.bytes);
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - LENGTH_BYTES..start].copy_from_slice(&length.to_le_bytes());
    }

    pub(crate) fn set_event_hash(&mut self, index: usize, hash: &Digest) {
        self.bytes[self.starts[index] as usize + 32..][..32].copy_from_slice(&hash.0);
    }

    pub(crate) fn decode(input: &mut Input<'_>, count: u64) -> Option<Self> {
        let all = input.0;
        let mut starts = Vec::new();
        for _ in 0..count {
            let length = input.u32()?;
            starts.push((all.len() - input.0.len()) as u32);
            Record::decode(Encoded::split(input.take(length as usize)?)?.body)?;
        }
        Some(Self { bytes: all[..all.len() - input.0.len()].to_vec(), starts })
    }

    /// Releases excess capacity, because the tail retains these bytes and counts only their length.
    pub(crate) fn trim(&mut self) {
        if self.bytes.capacity() > self.bytes.len() + self.bytes.len() / 4 + 64 {
            self.bytes = self.bytes.clone();
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Encoded<'_> {
        let next = self.starts.get(index + 1);
        let end = next.map_or(self.bytes.len(), |&next| next as usize - LENGTH_BYTES);
        Encoded::split(&self.bytes[self.starts[index] as usize..end]).expect("a record has hashes")
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Encoded<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
