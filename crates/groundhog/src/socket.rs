//! The file of a Unix socket: created with its final mode, and removed only if it is ours or dead.

use std::fmt::Display;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, Mode, access};
use rustix::process::umask;
use tokio::net::{UnixListener, UnixStream};

use crate::error::CliError;

/// Removes the socket's file when it is dropped.
pub(crate) struct SocketFile {
    path: PathBuf,
    created: Metadata,
    /// Keeps the socket from looking stale while the server drains. The log's lock still names
    /// the path then, so the server of another log must not take it over.
    _listening: OwnedFd,
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        let identity = |file: &Metadata| (file.dev(), file.ino());
        if fs::symlink_metadata(&self.path)
            .is_ok_and(|now| identity(&now) == identity(&self.created))
        {
            // A file that stays behind is stale, and the next server replaces it.
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn fits_an_address(path: &Path) -> bool {
    SocketAddr::from_pathname(path).is_ok()
}

pub(crate) fn check_length(path: &Path) -> Result<(), CliError> {
    if fits_an_address(path) {
        return Ok(());
    }
    let (bytes, path) = (path.as_os_str().len(), path.display());
    Err(CliError::input(format!(
        "the socket path {path} is too long: it has {bytes} bytes, and the system allows about 100"
    ))
    .hint("choose a shorter one with --socket or [server].socket"))
}

pub(crate) async fn listen(
    path: &Path,
    mode: Mode,
) -> Result<(UnixListener, SocketFile), CliError> {
    if is_stale(path).await? {
        fs::remove_file(path).map_err(|error| listen_error(path, error))?;
    }
    // A chmod after the bind would leave a moment in which anyone could connect. The mask is the
    // whole process's, but it keeps the owner's bits, which are all that the store's files use.
    let earlier_mask = umask((Mode::RWXU | Mode::RWXG | Mode::RWXO).difference(mode));
    let listener = UnixListener::bind(path);
    umask(earlier_mask);

    let guarded = listener.and_then(|listener| {
        let created = fs::symlink_metadata(path)?;
        let _listening = listener.as_fd().try_clone_to_owned()?;
        Ok((listener, SocketFile { path: path.into(), created, _listening }))
    });
    guarded.map_err(|error| listen_error(path, error))
}

/// Fails where [`listen`] would, as far as that can be told without touching the path.
pub(crate) async fn check_is_free(path: &Path) -> Result<(), CliError> {
    is_stale(path).await?;
    let dir = Path::new(".").join(path.parent().unwrap_or(path));
    access(dir, Access::WRITE_OK).map_err(|error| listen_error(path, error))
}

/// Fails if anything else is there. Only a refused connection proves that a socket has no listener.
async fn is_stale(path: &Path) -> Result<bool, CliError> {
    match fs::symlink_metadata(path) {
        Ok(file) if file.file_type().is_socket() => {}
        Ok(_) => return Err(listen_error(path, "something that is not a socket is in the way")),
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        Err(error) => return Err(listen_error(path, error)),
    }
    match UnixStream::connect(path).await {
        Ok(_) => Err(listen_error(path, "another process is listening there")),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => Ok(true),
        Err(error) => Err(listen_error(path, format!("the socket there may be in use: {error}"))),
    }
}

fn listen_error(path: &Path, cause: impl Display) -> CliError {
    CliError::operational(format!("cannot listen on {}: {cause}", path.display()))
}

/// Connects to the absolute path in a log's lock. That may be too long for an address where the
/// relative path that the server bound was not, so this may change directory for a moment.
pub(crate) async fn connect(path: &Path) -> io::Result<UnixStream> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if !fits_an_address(path) => {
            let here = std::env::current_dir()?;
            std::env::set_current_dir(parent)?;
            let stream = UnixStream::connect(name).await;
            std::env::set_current_dir(here).and(stream)
        }
        _ => UnixStream::connect(path).await,
    }
}
