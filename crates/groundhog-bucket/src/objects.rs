//! The interface for all requests, so that a simulated store runs the same code as S3.

use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use groundhog_store::StorageError;

/// The objects of one log. Keys are relative to it, as in `commits/00000000000000000007`.
///
/// Each call is one attempt. After [`StorageError::Unreachable`], the request may still take effect
/// at any time.
pub trait Objects: Send + Sync + 'static {
    /// The objects' location, for messages.
    fn location(&self) -> String;

    /// Creates an object unless `key` exists. Returns whether it did.
    fn create(&self, key: &str, bytes: Bytes) -> Result<bool, StorageError>;

    /// Reads an object, or the part of `range` that exists.
    fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, StorageError>;

    /// Reads whole objects, concurrently if possible.
    fn get_each(&self, keys: &[String]) -> Vec<Result<Option<Bytes>, StorageError>> {
        keys.iter().map(|key| self.get(key, None)).collect()
    }

    /// Lists, in order, the keys from `first` on that share its directory prefix.
    fn list(&self, first: &str, confirm: Option<FencingCheck>)
    -> Result<Vec<String>, StorageError>;

    /// Deletes those of `keys` that exist.
    fn delete(&self, keys: &[String]) -> Result<(), StorageError>;

    /// Sleeps before a retry.
    fn pause(&self, time: Duration) {
        std::thread::sleep(time);
    }
}

/// The purpose of a check that a manifest is the highest: one variant for each call site. A real
/// store ignores it. The simulation omits each in turn, to prove that its checks detect the
/// omission.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FencingCheck {
    /// A superseded writer must not fence its successor.
    BeforeFence,
    /// A fence is valid only if its number had not been garbage-collected.
    AfterFence,
    /// A manifest is valid, and may drive garbage collection, only if its number had not been
    /// collected.
    Seal,
    /// An object that a reader found may be a delayed write to a garbage-collected number.
    Read,
}
