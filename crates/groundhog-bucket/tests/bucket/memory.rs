//! An in-memory object store.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use groundhog_bucket::{Bytes, FencingCheck, Objects};
use groundhog_store::StorageError;

#[derive(Clone, Default)]
pub(crate) struct MemoryStore(pub Arc<Shared>);

#[derive(Default)]
pub(crate) struct Shared {
    objects: Mutex<BTreeMap<String, Bytes>>,
    pub down: AtomicBool,
    /// Whether every request panics.
    pub panics: AtomicBool,
    /// Whether a create overwrites an existing object.
    pub unconditional: AtomicBool,
    pub requests: AtomicU64,
    pub writes: AtomicU64,
    pub downloaded_bytes: AtomicU64,
}

impl MemoryStore {
    pub(crate) fn objects(&self) -> MutexGuard<'_, BTreeMap<String, Bytes>> {
        self.0.objects.lock().unwrap()
    }

    pub(crate) fn keys(&self, prefix: &str) -> Vec<String> {
        self.objects().keys().filter(|key| key.starts_with(prefix)).cloned().collect()
    }

    pub(crate) fn contains_text(&self, text: &str) -> bool {
        self.objects().values().any(|object| contains(object, text))
    }

    fn request(
        &self,
        writes: bool,
    ) -> Result<MutexGuard<'_, BTreeMap<String, Bytes>>, StorageError> {
        assert!(!self.0.panics.load(SeqCst), "simulated panic");
        self.0.requests.fetch_add(1, SeqCst);
        self.0.writes.fetch_add(writes.into(), SeqCst);
        if self.0.down.load(SeqCst) {
            return Err(StorageError::Unreachable("it is down".into()));
        }
        Ok(self.objects())
    }
}

pub(crate) fn contains(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

impl Objects for MemoryStore {
    fn location(&self) -> String {
        "s3://memory/log".into()
    }

    fn create(&self, key: &str, bytes: Bytes) -> Result<bool, StorageError> {
        let mut objects = self.request(true)?;
        let is_free = self.0.unconditional.load(SeqCst) || !objects.contains_key(key);
        Ok(is_free.then(|| objects.insert(key.into(), bytes)).is_some())
    }

    fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, StorageError> {
        let Range { start, end } = range.unwrap_or(0..u64::MAX);
        Ok(self.request(false)?.get(key).map(|object| {
            let [start, end] = [start, end].map(|at| at.min(object.len() as u64));
            self.0.downloaded_bytes.fetch_add(end - start, SeqCst);
            object.slice(start as usize..end as usize)
        }))
    }

    fn list(&self, first: &str, _: Option<FencingCheck>) -> Result<Vec<String>, StorageError> {
        drop(self.request(false)?);
        let mut keys = self.keys(first.split_inclusive('/').next().unwrap());
        keys.retain(|key| **key >= *first);
        Ok(keys)
    }

    fn delete(&self, keys: &[String]) -> Result<(), StorageError> {
        let mut objects = self.request(true)?;
        keys.iter().for_each(|key| _ = objects.remove(key));
        Ok(())
    }

    fn pause(&self, _: Duration) {}
}
