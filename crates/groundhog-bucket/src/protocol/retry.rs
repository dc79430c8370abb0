//! A client that retries each request until its result is known, or it times out.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use groundhog_store::{Error, StorageError};

use super::keys::{KeyPrefix, MANIFESTS};
use crate::{FencingCheck, Objects};

const INITIAL_BACKOFF: Duration = Duration::from_millis(20);
const MAX_BACKOFF: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct RetryingClient {
    objects: Arc<dyn Objects>,
    location: Arc<Path>,
    write_timeout: Duration,
    read_timeout: Duration,
}

impl RetryingClient {
    pub(crate) fn new(objects: impl Objects, timeout: Duration) -> Self {
        let location = PathBuf::from(objects.location()).into();
        let read_timeout = timeout / 10;
        Self { objects: Arc::new(objects), location, write_timeout: timeout, read_timeout }
    }

    /// Uses the write timeout for reads too, for reads that determine the result of a write.
    pub(super) fn with_write_timeout(&self) -> Self {
        Self { read_timeout: self.write_timeout, ..self.clone() }
    }

    pub(crate) fn location(&self) -> &Path {
        &self.location
    }

    pub(super) fn path(&self, key: &str) -> PathBuf {
        self.location.join(key)
    }

    pub(crate) fn error(&self, cause: StorageError) -> Error {
        Error::Storage { location: self.location.to_path_buf(), cause }
    }

    pub(crate) fn no_log_error(&self) -> Error {
        Error::NoLog { dir: self.location.to_path_buf() }
    }

    /// It makes at least two attempts, because a paused process can exceed `timeout` during the
    /// first.
    fn retry<T>(
        &self,
        timeout: Duration,
        mut request: impl FnMut(&dyn Objects) -> Result<T, StorageError>,
    ) -> Result<T, Error> {
        let (started, mut backoff) = (Instant::now(), INITIAL_BACKOFF);
        loop {
            match request(&*self.objects) {
                Err(StorageError::Unreachable(_))
                    if backoff == INITIAL_BACKOFF || started.elapsed() < timeout => {}
                result => return result.map_err(|cause| self.error(cause)),
            }
            self.objects.pause(backoff);
            backoff = MAX_BACKOFF.min(backoff * 2);
        }
    }

    /// Returns whether `key` now holds `bytes`, and not another writer's object.
    ///
    /// A conflict may be caused by an earlier attempt that succeeded, so it is resolved by reading
    /// the object.
    pub(crate) fn create(&self, key: &str, bytes: &Bytes) -> Result<bool, Error> {
        self.retry(self.write_timeout, |objects| {
            if objects.create(key, bytes.clone())? {
                return Ok(true);
            }
            let absent =
                || StorageError::Unreachable(format!("{key} was neither stored nor found"));
            objects.get(key, None)?.map(|stored| stored == bytes).ok_or_else(absent)
        })
    }

    /// Returns whether the store reported that it created an empty object.
    pub(super) fn create_empty(&self, key: &str) -> Result<bool, Error> {
        self.retry(self.read_timeout, |objects| objects.create(key, Bytes::new()))
    }

    pub(crate) fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, Error> {
        self.retry(self.read_timeout, |objects| objects.get(key, range.clone()))
    }

    pub(super) fn get_each(&self, keys: &[String]) -> Result<Vec<Option<Bytes>>, Error> {
        let firsts = keys.iter().zip(self.objects.get_each(keys));
        firsts.map(|(key, first)| first.or_else(|_| self.get(key, None))).collect()
    }

    pub(super) fn list(
        &self,
        first: &str,
        confirm: Option<FencingCheck>,
    ) -> Result<Vec<String>, Error> {
        self.retry(self.read_timeout, |objects| objects.list(first, confirm))
    }

    /// Lists the numbers under `prefix` from `first` on.
    pub(super) fn list_numbers(&self, prefix: KeyPrefix, first: u64) -> Result<Vec<u64>, Error> {
        let keys = self.list(&prefix.key(first), None)?;
        Ok(keys.iter().filter_map(|key| prefix.number(key)).collect())
    }

    /// The highest manifest, unless it is below `own`.
    pub(super) fn find_highest_manifest(
        &self,
        own: u64,
        confirm: Option<FencingCheck>,
    ) -> Result<Option<u64>, Error> {
        let keys = self.list(&MANIFESTS.key(own), confirm)?;
        Ok(keys.iter().filter_map(|key| MANIFESTS.number(key)).max())
    }

    pub(super) fn confirm(&self, own: u64, reason: FencingCheck) -> Result<bool, Error> {
        Ok(self.find_highest_manifest(own, Some(reason))? == Some(own))
    }

    pub(super) fn delete(&self, keys: &[String]) -> Result<(), Error> {
        if keys.is_empty() {
            return Ok(());
        }
        self.retry(self.read_timeout, |objects| objects.delete(keys))
    }
}
