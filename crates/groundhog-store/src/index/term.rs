//! Index terms. A term is a byte string whose first byte gives its kind.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{SourceName, StreamName};

/// The kinds of term that are a hash. Batch terms sort first.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Batch = 1,
    Key = 2,
    Kind = 3,
    Source = 4,
    /// A stream's name, in whichever source.
    StreamName = 5,
}

/// A stream within its source. The names are stored unhashed, so that streams can be listed and
/// counted.
const STREAM: u8 = 6;

impl Field {
    #[inline]
    pub(crate) fn hash(self, seed: u64, text: &str) -> u64 {
        (self as u64) << 56 | xxh3_64_with_seed(text.as_bytes(), seed) >> 8
    }

    /// Whether `hash` is one of this field's.
    pub(super) fn is_field_of(self, hash: u64) -> bool {
        hash >> 56 == self as u64
    }

    pub(crate) fn hash_batch(seed: u64, source: &str, batch_id: &str) -> u64 {
        Self::Batch.hash(xxh3_64_with_seed(source.as_bytes(), seed), batch_id)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(SmallVec<u8, 48>);

impl Term {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    pub(crate) fn hashed(hash: u64) -> Self {
        Self::from_bytes(&hash.to_be_bytes())
    }

    /// The zero between the names sorts the terms by source and then by stream. With an empty
    /// `stream`, this is the term just before all those of `source`.
    #[inline]
    pub(crate) fn stream(source: &str, stream: &str) -> Self {
        let mut term = Self::from_bytes(&[STREAM]);
        term.0.extend(source.as_bytes());
        term.0.push(0);
        term.0.extend(stream.as_bytes());
        term
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The hash, unless this is a stream term.
    pub(crate) fn as_hash(&self) -> Option<u64> {
        hash_of(&self.0)
    }

    pub(crate) fn is_batch(&self) -> bool {
        batch_hash(&self.0).is_some()
    }

    pub(crate) fn is_key(&self) -> bool {
        self.0.first() == Some(&(Field::Key as u8))
    }

    /// The names in a stream term.
    pub(crate) fn names(&self) -> Option<(SourceName, StreamName)> {
        let (source, stream) =
            str::from_utf8(self.0.strip_prefix(&[STREAM])?).ok()?.split_once('\0')?;
        Some((source.parse().ok()?, stream.parse().ok()?))
    }
}

fn hash_of(term: &[u8]) -> Option<u64> {
    term.try_into().ok().filter(|bytes: &[u8; 8]| bytes[0] < STREAM).map(u64::from_be_bytes)
}

/// The hash, if these are the bytes of a batch term.
pub(super) fn batch_hash(term: &[u8]) -> Option<u64> {
    hash_of(term).filter(|&hash| Field::Batch.is_field_of(hash))
}
