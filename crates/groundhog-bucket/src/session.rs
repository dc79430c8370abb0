//! The implementation of the store's `StorageSession` on the protocol and the files.

use std::path::Path;
use std::sync::Arc;

use groundhog_store::{Error, File, ManifestUpdate, StorageSession, Update};
use parking_lot::Mutex;

use crate::files::Files;
use crate::protocol::{CommitLog, Writer};

pub(crate) struct BucketSession {
    pub files: Arc<Files>,
    pub mode: SessionMode,
}

#[expect(clippy::large_enum_variant, reason = "a process has one or two")]
pub(crate) enum SessionMode {
    Writer(Writer),
    Reader(Mutex<CommitLog>),
}

impl BucketSession {
    fn writer(&self) -> Result<&Writer, Error> {
        match &self.mode {
            SessionMode::Writer(writer) => Ok(writer),
            SessionMode::Reader(_) => Err(Error::ReadOnly),
        }
    }
}

impl StorageSession for BucketSession {
    fn location(&self) -> &Path {
        self.files.client.location()
    }

    fn create(&self, name: &str) -> Result<Box<dyn File>, Error> {
        self.writer()?.create(name)
    }

    fn open(&self, name: &str, bytes: u64) -> Option<Box<dyn File>> {
        self.files.open(name, bytes)
    }

    fn discard(&self, name: &str) {
        self.files.unregister(name);
    }

    fn invalidate_cache(&self) {
        self.files.cache.invalidate_cache();
    }

    fn commit(&self, group: &[u8], last: u64) -> Result<(), Error> {
        self.writer()?.commit(group, last)
    }

    fn needs_seal(&self, first: u64) -> bool {
        self.writer().is_ok_and(|writer| writer.needs_seal(first))
    }

    fn publish(&self, update: ManifestUpdate) -> Result<(), Error> {
        self.writer()?.publish(update)
    }

    fn check(&self) -> Result<(), Error> {
        self.writer()?.check()
    }

    fn is_fenced(&self) -> bool {
        self.writer().is_ok_and(Writer::is_fenced)
    }

    fn close(&self) -> Result<(), Error> {
        self.writer()?.close()
    }

    fn manifest(&self) -> Result<Vec<u8>, Error> {
        match &self.mode {
            SessionMode::Writer(writer) => writer.manifest(),
            SessionMode::Reader(commit_log) => {
                let mut commit_log = commit_log.lock();
                commit_log.refresh_manifest()?;
                self.files.apply_manifest(&commit_log.manifest)?;
                Ok(commit_log.manifest.body.to_vec())
            }
        }
    }

    fn catch_up(&self) -> Result<Update, Error> {
        let SessionMode::Reader(commit_log) = &self.mode else { return Ok(Update::default()) };
        let mut commit_log = commit_log.lock();
        if commit_log.can_skip_poll()? {
            return Ok(Update::default());
        }
        commit_log.catch_up()?;
        self.files.apply_manifest(&commit_log.manifest)?;
        Ok(commit_log.take_update())
    }
}
