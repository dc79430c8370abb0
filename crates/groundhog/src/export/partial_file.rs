//! A file that gets its name only once it is whole and durable.
//!
//! Until then it is `NAME.partial`. That name is fixed, so that a rerun clears away what a killed
//! run left.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::Error;
use crate::error::CliError;
use crate::printable::printable;

/// The disk works while the file is written, and so has little left to do at the end.
const SYNC_PAUSE: Duration = Duration::from_millis(20);

pub(crate) struct PartialFile {
    file: File,
    partial: PathBuf,
    target: PathBuf,
}

impl PartialFile {
    /// The absolute path of the file that `path` leads to. A rename must never replace a link, a
    /// device or a pipe.
    pub(crate) fn target(path: &Path) -> Result<PathBuf, CliError> {
        let is_special = path == Path::new("-")
            || path.as_os_str().as_encoded_bytes().ends_with(b"/")
            || path.metadata().is_ok_and(|about| !about.is_file());
        let Some(name) = path.file_name().filter(|_| !is_special) else {
            return Err(CliError::input(printable(&format!("{} is not a file", path.display())))
                .hint("`groundhog read` prints the events on standard output"));
        };
        let resolved = match path.symlink_metadata() {
            Ok(_) => path.canonicalize(),
            Err(_) => Path::new(".")
                .join(path)
                .with_file_name("")
                .canonicalize()
                .map(|dir| dir.join(name)),
        };
        resolved.map_err(|error| write_error(path, error))
    }

    /// The file is for its owner alone, like the log.
    pub(crate) fn create(target: PathBuf) -> Result<Self, CliError> {
        let partial = target.with_added_extension("partial");
        let create = || {
            if partial.is_file() {
                let _left = lock(File::open(&partial)?)?;
                fs::remove_file(&partial)?;
            }
            lock(File::options().write(true).create_new(true).mode(0o600).open(&partial)?)
        };
        let file = create().map_err(|error| write_error(&partial, error))?;
        Ok(Self { file, partial, target })
    }

    /// Lets `fill` write the file, and makes that durable.
    pub(crate) fn write<'a, T>(
        &'a self,
        fill: impl FnOnce(&'a File) -> Result<T, Error>,
    ) -> Result<T, CliError> {
        let (filling, filled) = mpsc::channel::<()>();
        let written = thread::scope(|scope| {
            let syncer = scope.spawn(move || {
                while filled.recv_timeout(SYNC_PAUSE) == Err(RecvTimeoutError::Timeout) {
                    let bytes = self.file.metadata()?.len();
                    self.file.sync_data()?;
                    evict_from_page_cache(&self.file, bytes);
                }
                Ok(())
            });
            let result = fill(&self.file);
            drop(filling);
            // A failed sync is reported only once, so the last one would not tell.
            let synced: io::Result<()> = syncer.join().expect("syncing does not panic");
            let result = result?;
            synced.and_then(|()| self.file.sync_all())?;
            Ok(result)
        });
        written.map_err(|error| match error {
            Error::Log(error) => error.into(),
            Error::File(error) => write_error(&self.target, error),
        })
    }

    pub(crate) fn commit(self) -> Result<(), CliError> {
        let keep = || {
            if !self.is_committed() {
                return Err(io::Error::other("its partial file was deleted meanwhile"));
            }
            fs::rename(&self.partial, &self.target)?;
            File::open(self.target.with_file_name(""))?.sync_all()
        };
        keep().map_err(|error| write_error(&self.target, error))
    }

    fn is_committed(&self) -> bool {
        let inode = |about: io::Result<fs::Metadata>| about.ok().map(|about| about.ino());
        inode(self.partial.symlink_metadata())
            .is_some_and(|named| Some(named) == inode(self.file.metadata()))
    }
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        if self.is_committed() {
            // The failure that led here is the one to report.
            let _ = fs::remove_file(&self.partial);
        }
    }
}

/// Lets the kernel reuse the memory of the first `bytes`, which are synced. Otherwise a large
/// export would push the log out of the page cache.
fn evict_from_page_cache(_file: &File, _bytes: u64) {
    #[cfg(target_os = "linux")]
    if let Some(bytes) = std::num::NonZero::new(_bytes) {
        // It is only advice.
        let _ = rustix::fs::fadvise(_file, 0, Some(bytes), rustix::fs::Advice::DontNeed);
    }
}

fn lock(file: File) -> io::Result<File> {
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another export is writing it")),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn write_error(path: &Path, error: io::Error) -> CliError {
    CliError::operational(printable(&format!("cannot write {}: {error}", path.display())))
}
