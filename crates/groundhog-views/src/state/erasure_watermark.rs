//! The erasure watermark. State that predates it is deleted, because indexes hold payload values.
//!
//! A generation's name contains the position of the last erasure that it applies, and the file
//! `erased` contains that of the log's last. A process that observes an erasure writes that file
//! and then deletes the older generations. A process that creates a generation reads the file
//! afterwards, and deletes the generation if it is older. So no stale generation survives a race.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

use groundhog_domain::store::{Position, SyncPoint};

use super::StateDisk;
use crate::read_error::ReadError;

const FILE_NAME: &str = "erased";
const PREFIX: &str = "generation-";
/// A concurrent writer can add a few files to the generation before it fails, so deletion retries.
const MAX_DELETE_ATTEMPTS: usize = 16;

/// Returns a unique path for a generation that applies the erasures through `erasure`.
pub(super) fn build_generation_path(root: &Path, erasure: Position) -> PathBuf {
    root.join(format!("{PREFIX}{erasure}-{:016x}", RandomState::new().hash_one(())))
}

/// Returns each generation's path and the last erasure that it applies.
pub(super) fn list_generations(
    disk: &StateDisk,
    root: &Path,
) -> io::Result<Vec<(PathBuf, Position)>> {
    let entries = match disk.list(root) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries?,
    };
    let generation = |(name, _): &(String, u64)| {
        let erasure = name.strip_prefix(PREFIX)?.split('-').next()?.parse();
        Some((root.join(name), Position(erasure.unwrap_or(0))))
    };
    Ok(entries.iter().filter_map(generation).collect())
}

/// Whether `erasure` is at or above the watermark. Call it after creating the generation.
pub(super) fn is_current(disk: &StateDisk, root: &Path, erasure: Position) -> bool {
    read(disk, root) <= erasure
}

/// Raises the watermark to `erasure`, and durably deletes every generation below it.
///
/// Only the log's writer knows that there is no later erasure, so only it may `lower` the
/// watermark, as after the log was restored from an older copy.
pub(crate) fn advance(
    disk: &StateDisk,
    root: &Path,
    erasure: Position,
    lower: bool,
) -> Result<(), ReadError> {
    // On a full disk this fails until something is deleted.
    let written = write(disk, root, erasure, lower).or_else(|_| {
        delete_before(disk, root, erasure)?;
        write(disk, root, erasure, lower)
    });
    written
        .and_then(|()| delete_before(disk, root, erasure))
        .map_err(ReadError::from_io_error(root))
}

fn delete_before(disk: &StateDisk, root: &Path, erasure: Position) -> io::Result<()> {
    let mut outdated = list_generations(disk, root)?;
    outdated.retain(|(_, last_erasure)| *last_erasure < erasure);
    for (dir, _) in &outdated {
        let delete = || disk.remove_dir_all(dir);
        if !(1..MAX_DELETE_ATTEMPTS).any(|_| delete().is_ok()) {
            delete()?;
        }
    }
    if outdated.is_empty() { Ok(()) } else { disk.sync_dir(root, SyncPoint::ClearedCache) }
}

fn read(disk: &StateDisk, root: &Path) -> Position {
    let bytes = disk.read_file(&root.join(FILE_NAME)).unwrap_or_default();
    Position(String::from_utf8_lossy(&bytes).parse().unwrap_or(0))
}

/// It needs no sync: only running processes read it.
fn write(disk: &StateDisk, root: &Path, erasure: Position, lower: bool) -> io::Result<()> {
    let is_up_to_date = || read(disk, root) == erasure || read(disk, root) > erasure && !lower;
    if is_up_to_date() {
        return Ok(());
    }
    disk.create_dir_all(root)?;
    let _lock = disk.lock_dir(root)?;
    if is_up_to_date() {
        return Ok(());
    }
    disk.replace_file(&root.join(FILE_NAME), erasure.to_string().as_bytes(), None)
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
