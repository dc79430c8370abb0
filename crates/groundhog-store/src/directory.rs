//! A log's directory: file operations by name, with errors that include the path.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::format::{FileKind, FileName};
use crate::{
    Clock, Damage, Disk, Error, File, IoOperation, OpenedStorage, Options, Role, StorageSession,
    SyncPoint,
};

#[derive(Clone)]
pub(crate) struct Directory {
    pub path: PathBuf,
    pub disk: Arc<dyn Disk>,
    pub clock: Arc<dyn Clock>,
    pub min_free_bytes: u64,
    /// The remote storage that holds the manifest and sealed files, if any.
    pub session: Option<Arc<dyn StorageSession>>,
}

impl Directory {
    pub(crate) fn new(path: &Path, options: &Options) -> Self {
        let (disk, clock) = (options.disk.clone(), options.clock.clone());
        let min_free_bytes = options.reserve_bytes();
        Self { path: path.into(), disk, clock, min_free_bytes, session: None }
    }

    /// Opens the log's remote storage, if it has one.
    pub(crate) fn attach(
        &mut self,
        role: Role,
        options: &Options,
    ) -> Result<Option<OpenedStorage>, Error> {
        let Some(storage) = &options.storage else { return Ok(None) };
        let opened = storage.attach(&self.path, role, options)?;
        self.session = Some(opened.session.clone());
        Ok(Some(opened))
    }

    /// The log's location, for messages.
    pub(crate) fn location(&self) -> &Path {
        self.session.as_ref().map_or(&self.path, |session| session.location())
    }

    /// A unique name for a file that starts at position `first`.
    pub(crate) fn new_name(&self, kind: FileKind, first: u64) -> FileName {
        FileName { kind, first, id: self.clock.random() }
    }

    pub(crate) fn path_of(&self, name: impl ToString) -> PathBuf {
        self.location().join(name.to_string())
    }

    /// Creates the directory and syncs its ancestors.
    pub(crate) fn create_durably(&self) -> Result<(), Error> {
        let failed = |error| Error::io(IoOperation::Create, &self.path, error);
        self.disk.create_dir_all(&self.path).map_err(failed)?;
        // Every ancestor, because an earlier attempt may have crashed between creating and syncing
        // one.
        for parent in std::path::absolute(&self.path).map_err(failed)?.ancestors().skip(1) {
            use io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem};
            match self.disk.sync_dir(parent, SyncPoint::Parents) {
                // An unreadable or read-only ancestor was not created by this store.
                Err(e)
                    if matches!(e.kind(), PermissionDenied | ReadOnlyFilesystem | InvalidInput) => {
                }
                result => result.map_err(|error| Error::io(IoOperation::Sync, parent, error))?,
            }
        }
        Ok(())
    }

    pub(crate) fn create(&self, name: impl ToString) -> Result<OpenFile, Error> {
        let name = name.to_string();
        let path = self.path_of(&name);
        let file = match &self.session {
            Some(session) => session.create(&name)?,
            None => {
                self.disk.create(&path).map_err(|e| Error::io(IoOperation::Create, &path, e))?
            }
        };
        Ok(OpenFile { path, file })
    }

    /// Opens a segment or a run, which should be `bytes` long.
    pub(crate) fn open_sealed(&self, name: FileName, bytes: u64) -> Result<OpenFile, Error> {
        let Some(session) = &self.session else { return self.open(name, false) };
        let path = self.path_of(name);
        match session.open(&name.to_string(), bytes) {
            Some(file) => Ok(OpenFile { path, file }),
            None => Err(missing_file_error(path)),
        }
    }

    /// Opens a required file. Its absence is reported as corruption.
    pub(crate) fn open(&self, name: impl ToString, writable: bool) -> Result<OpenFile, Error> {
        let path = self.path_of(name);
        match self.disk.open(&path, writable) {
            Ok(file) => Ok(OpenFile { path, file }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(missing_file_error(path)),
            Err(error) => Err(Error::io(IoOperation::Open, path, error)),
        }
    }

    pub(crate) fn contains_file(&self, name: &str) -> Result<bool, Error> {
        match self.open(name, false) {
            Err(Error::Damaged(_)) => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// Returns the length of each file that has a [`FileName`], which excludes the manifest. A
    /// directory that does not exist has none.
    pub(crate) fn list_files(&self) -> Result<HashMap<FileName, u64>, Error> {
        let files = match self.disk.list(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            result => result.map_err(|error| Error::io(IoOperation::Read, &self.path, error))?,
        };
        let parse = |(name, bytes): (String, u64)| Some((FileName::parse(&name)?, bytes));
        Ok(files.into_iter().filter_map(parse).collect())
    }

    pub(crate) fn rename(&self, from: FileName, to: &str) -> Result<(), Error> {
        let from = self.path_of(from);
        self.disk
            .rename(&from, &self.path_of(to))
            .map_err(|e| Error::io(IoOperation::Rename, from, e))
    }

    /// Deletes an unreferenced file. A failure is logged, and the next writer retries.
    pub(crate) fn discard(&self, name: FileName) {
        if let Err(error) = self.remove(name) {
            tracing::warn!("{error}");
        }
    }

    pub(crate) fn remove(&self, name: impl ToString) -> Result<(), Error> {
        if let Some(session) = &self.session {
            session.discard(&name.to_string());
            return Ok(());
        }
        let path = self.path_of(name);
        match self.disk.remove(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::io(IoOperation::Delete, path, error))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn sync(&self, sync_point: SyncPoint) -> Result<(), Error> {
        self.disk
            .sync_dir(&self.path, sync_point)
            .map_err(|e| Error::io(IoOperation::Sync, &self.path, e))
    }

    pub(crate) fn free_bytes(&self) -> Result<u64, Error> {
        self.disk.free_bytes(&self.path).map_err(|e| Error::io(IoOperation::Read, &self.path, e))
    }
}

pub(crate) fn missing_file_error(path: PathBuf) -> Error {
    Damage::at(path, 0, "the file is missing")
}

pub(crate) fn length_mismatch_error(path: &Path, bytes: u64, expected_bytes: u64) -> Error {
    let reason = format!("the file has {bytes} bytes and should have {expected_bytes}");
    Damage::at(path, bytes.min(expected_bytes), reason)
}

pub(crate) struct OpenFile {
    pub path: PathBuf,
    pub file: Box<dyn File>,
}

impl OpenFile {
    pub(crate) fn read_into(&self, buffer: &mut [u8], offset: u64) -> Result<(), Error> {
        self.file.read_at(buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => self.corruption_error(
                offset,
                format!("unexpected end of file in a read of {} bytes", buffer.len()),
            ),
            io::ErrorKind::NotFound => missing_file_error(self.path.clone()),
            _ => Error::io(IoOperation::Read, &self.path, error),
        })
    }

    pub(crate) fn read(&self, offset: u64, bytes: u64) -> Result<Vec<u8>, Error> {
        let mut buffer = vec![0; bytes as usize];
        self.read_into(&mut buffer, offset).map(|()| buffer)
    }

    pub(crate) fn write(&self, bytes: &[u8], offset: u64) -> Result<(), Error> {
        self.file.write_at(bytes, offset).map_err(|e| Error::io(IoOperation::Write, &self.path, e))
    }

    pub(crate) fn size(&self) -> Result<u64, Error> {
        self.file.size().map_err(|e| Error::io(IoOperation::Read, &self.path, e))
    }

    pub(crate) fn resize(&self, bytes: u64) -> Result<(), Error> {
        self.file.resize(bytes).map_err(|e| Error::io(IoOperation::Write, &self.path, e))
    }

    pub(crate) fn sync(&self, sync_point: SyncPoint) -> Result<(), Error> {
        self.file.sync(sync_point).map_err(|e| Error::io(IoOperation::Sync, &self.path, e))
    }

    pub(crate) fn corruption_error(&self, offset: u64, reason: impl Into<String>) -> Error {
        Damage::at(&self.path, offset, reason)
    }
}
