//! A log in a bucket, and opening a session on it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use groundhog_store::{Error, OpenedStorage, Options, Role, Storage};

use crate::Objects;
use crate::files::{Cache, Files};
use crate::protocol::{CommitLog, RetryingClient, Writer, take_over};
use crate::session::{BucketSession, SessionMode};

/// The settings for using a bucket.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Whether a writer takes over from one that has not closed the log, and may still be running.
    /// By default, opening fails instead.
    pub take_over: bool,
    /// The disk space for the cache of sealed files; 10 GiB by default.
    pub cache_bytes: u64,
    /// How long a write is retried before the writer is poisoned; 30 s by default. A read is
    /// retried for a tenth of that.
    pub retry_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { take_over: false, cache_bytes: 10 << 30, retry_timeout: Duration::from_secs(30) }
    }
}

/// A log in an object store. Put it in [`Options::storage`].
pub struct Bucket {
    client: RetryingClient,
    settings: Settings,
}

impl Bucket {
    /// Creates it without making a request.
    pub fn new(objects: impl Objects, settings: Settings) -> Self {
        Self { client: RetryingClient::new(objects, settings.retry_timeout), settings }
    }
}

impl Storage for Bucket {
    fn attach(&self, dir: &Path, role: Role, options: &Options) -> Result<OpenedStorage, Error> {
        let (client, settings) = (&self.client, &self.settings);
        let cache = match role {
            Role::Reader => Cache::temporary(settings.cache_bytes)?,
            _ => Cache::in_dir(dir, settings.cache_bytes, options)?,
        };
        let files = Arc::new(Files::new(client.clone(), cache));
        let (mode, state, created) = if let Role::Writer { new } = role {
            let id = options.clock.random();
            let (mut commit_log, created) = take_over(client, id, new, settings.take_over)?;
            let state = commit_log.take_update();
            (SessionMode::Writer(Writer::start(id, commit_log, files.clone())?), state, created)
        } else {
            let mut commit_log = CommitLog::open(client)?.ok_or_else(|| client.no_log_error())?;
            commit_log.catch_up()?;
            files.apply_manifest(&commit_log.manifest)?;
            let state = commit_log.take_update();
            (SessionMode::Reader(commit_log.into()), state, false)
        };
        Ok(OpenedStorage { session: Arc::new(BucketSession { files, mode }), state, created })
    }
}
