//! The lock file, which excludes a second writer and publishes the writer's socket.

use std::ffi::OsStr;
use std::fs::{self, TryLockError};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::directory::{Directory, OpenFile};
use crate::{Error, IoOperation};

const FILE: &str = "lock";
const FIRST_LINE: &[u8] = b"groundhog lock 1\n";

/// Held until it is dropped, or the process dies.
pub(crate) struct Lock(OpenFile);

impl Lock {
    pub(crate) fn acquire(dir: &Directory) -> Result<Self, Error> {
        let path = dir.path_of(FILE);
        let Some(file) =
            dir.disk.lock(&path).map_err(|e| Error::io(IoOperation::Lock, &path, e))?
        else {
            let socket = get_lock_owner(&dir.path).ok().flatten().and_then(|owner| owner.socket);
            return Err(Error::Locked { dir: dir.path.clone(), socket });
        };
        let file = OpenFile { path, file };
        // The previous writer's socket path may now belong to the server of another log.
        file.write(FIRST_LINE, 0)?;
        file.resize(FIRST_LINE.len() as u64)?;
        Ok(Self(file))
    }

    pub(crate) fn advertise(&self, socket: &Path) -> Result<(), Error> {
        let socket =
            std::path::absolute(socket).map_err(|e| Error::io(IoOperation::Open, socket, e))?;
        let line = [socket.as_os_str().as_bytes(), b"\n"].concat();
        self.0.resize(FIRST_LINE.len() as u64)?;
        self.0.write(&line, FIRST_LINE.len() as u64)
    }
}

/// The process that is writing a log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LockOwner {
    /// The socket on which it serves the log, if it has [advertised](crate::Store::advertise) one.
    pub socket: Option<PathBuf>,
}

/// Returns the process that is writing the log in `dir`, if any. The query never makes a writer
/// fail to start.
pub fn get_lock_owner(dir: impl AsRef<Path>) -> Result<Option<LockOwner>, Error> {
    let path = dir.as_ref().join(FILE);
    let failed = |error| Error::io(IoOperation::Lock, &path, error);
    let mut file = match fs::File::open(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file.map_err(failed)?,
    };
    match file.try_lock_shared() {
        Ok(()) => return Ok(None),
        Err(TryLockError::WouldBlock) => {}
        Err(TryLockError::Error(error)) => return Err(failed(error)),
    }
    let mut text = Vec::new();
    file.read_to_end(&mut text).map_err(failed)?;
    let line = text.strip_circumfix(FIRST_LINE, b"\n");
    Ok(Some(LockOwner { socket: line.map(|line| OsStr::from_bytes(line).into()) }))
}
