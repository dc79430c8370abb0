//! Sealed files: uploaded as they are written, and read in ranges through a local cache.

mod cache;
mod download;
mod upload;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(crate) use cache::Cache;
use download::Download;
use groundhog_store::{Error, File};
use parking_lot::Mutex;
use upload::Upload;
use xxhash_rust::xxh3::xxh3_64;

use crate::protocol::{FileKey, Manifest, RetryingClient};

/// A longer file is several objects, so that none is too large for one request or for memory.
const PART_BYTES: u64 = 32 << 20;

pub(crate) struct Files {
    pub client: RetryingClient,
    pub cache: Cache,
    /// The log's files and those that its writer is adding, by the store's file name.
    live_files: Mutex<HashMap<String, FileKey>>,
}

impl Files {
    pub(crate) fn new(client: RetryingClient, cache: Cache) -> Self {
        Self { client, cache, live_files: Mutex::default() }
    }

    /// Replaces the live files with those of `manifest`.
    pub(crate) fn apply_manifest(&self, manifest: &Manifest) -> Result<(), Error> {
        let (files, mut live_files) = (&manifest.header.files, self.live_files.lock());
        if live_files.len() != files.len()
            || files.iter().any(|key| !live_files.contains_key(&key.name))
        {
            *live_files = files.iter().map(|key| (key.name.clone(), key.clone())).collect();
        }
        drop(live_files);
        self.cache.bind_to_manifest(manifest)
    }

    pub(crate) fn unregister(&self, name: &str) {
        self.live_files.lock().remove(name);
    }

    /// Clears the cache and disables it permanently.
    pub(crate) fn disable_cache(&self) {
        if let Err(error) = self.cache.disable() {
            tracing::warn!("{error}");
        }
    }

    pub(crate) fn keys(&self) -> HashSet<FileKey> {
        self.live_files.lock().values().cloned().collect()
    }

    pub(crate) fn keys_of(&self, names: &[String]) -> Vec<FileKey> {
        let live_files = self.live_files.lock();
        let key =
            |name| live_files.get(name).expect("the store lists only files that it has").clone();
        names.iter().map(key).collect()
    }

    pub(crate) fn create(self: &Arc<Self>, key: FileKey) -> Box<dyn File> {
        self.live_files.lock().insert(key.name.clone(), key.clone());
        Box::new(Upload::new(self.handle(key)))
    }

    pub(crate) fn open(self: &Arc<Self>, name: &str, bytes: u64) -> Option<Box<dyn File>> {
        let key = self.live_files.lock().get(name)?.clone();
        Some(Box::new(Download { file: self.handle(key), bytes }))
    }

    fn handle(self: &Arc<Self>, key: FileKey) -> Handle {
        Handle { files: self.clone(), id: xxh3_64(key.to_string().as_bytes()), key }
    }
}

struct Handle {
    files: Arc<Files>,
    key: FileKey,
    /// The file's ID in the cache.
    id: u64,
}

impl Handle {
    /// Caches the bytes from `offset` on, unless an erasure may have replaced the file.
    fn add_to_cache(&self, offset: u64, bytes: &[u8]) {
        let is_live = || self.files.live_files.lock().contains_key(&self.key.name);
        self.files.cache.insert(self.id, offset, bytes, is_live);
    }
}
