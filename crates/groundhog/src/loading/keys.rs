//! Groups entries by record key in bounded memory.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::thread::{self, JoinHandle};

use super::sorter::Sorter;
use crate::error::CliError;

/// A hash of the key, since keys that start alike would make the sort slow, and the key's length.
const HEADER_BYTES: usize = 8 + 2;

pub(super) struct Keys {
    sorter: Sorter,
    hasher: RandomState,
}

impl Keys {
    pub(super) fn create(log_dir: &Path) -> Result<Self, CliError> {
        Ok(Self { sorter: Sorter::create(log_dir)?, hasher: RandomState::new() })
    }

    pub(super) fn push(&mut self, key: &str, key_entry: &[u8]) -> Result<(), CliError> {
        let (hash, length) = (self.hasher.hash_one(key), key.len() as u16);
        self.sorter.push(&[&hash.to_be_bytes(), &length.to_be_bytes(), key.as_bytes(), key_entry])
    }

    /// Visits each key and entry. A key's entries are adjacent and sorted.
    pub(super) fn drain(
        self,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<(), CliError>,
    ) -> Result<(), CliError> {
        self.sorter.drain(|entry| {
            let (header, rest) = entry.split_at(HEADER_BYTES);
            let (key, key_entry) = rest.split_at(u16::from_be_bytes([header[8], header[9]]).into());
            visit(key, key_entry)
        })
    }

    /// Starts a thread that counts the entries whose key has an earlier entry. A full disk fails
    /// this call, and never the count.
    pub(super) fn count_repeats(mut self) -> Result<JoinHandle<Result<u64, CliError>>, CliError> {
        self.sorter.flush()?;
        Ok(thread::spawn(|| self.drain_counting_repeats(|_, _, _| Ok(()))))
    }

    /// Like [`drain`](Self::drain), but also passes `visit` whether the key has an earlier entry.
    /// Returns the number of such entries.
    pub(super) fn drain_counting_repeats(
        self,
        mut visit: impl FnMut(&[u8], &[u8], bool) -> Result<(), CliError>,
    ) -> Result<u64, CliError> {
        let (mut previous_key, mut repeat_count) = (Vec::new(), 0);
        self.drain(|key, key_entry| {
            let is_repeat = key == previous_key;
            repeat_count += u64::from(is_repeat);
            key.clone_into(&mut previous_key);
            visit(key, key_entry, is_repeat)
        })?;
        Ok(repeat_count)
    }
}
