//! The checkpoint file, whose chain head identifies the log that a generation was built from.

use std::path::Path;

use groundhog_domain::store::{self, Head, Reader, SyncPoint};
use serde::{Deserialize, Serialize};

use super::StateDisk;
use crate::read_error::ReadError;

const FILE_NAME: &str = "head";
/// Raise this when runs, entries, index keys or file modes change. Older state is then rebuilt.
const FORMAT: u32 = 3;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    format: u32,
    head: Head,
}

/// Whether `log` is the log that `dir` was made from, or a continuation of it.
pub(super) fn matches_log(
    disk: &StateDisk,
    dir: &Path,
    log: &Reader,
) -> Result<bool, store::Error> {
    let bytes = disk.read_file(&dir.join(FILE_NAME)).unwrap_or_default();
    match serde_json::from_slice(&bytes) {
        Ok(Checkpoint { format: FORMAT, head }) => log.starts_with(head),
        _ => Ok(false),
    }
}

pub(super) fn write(disk: &StateDisk, dir: &Path, head: Head) -> Result<(), ReadError> {
    let path = dir.join(FILE_NAME);
    let write = || {
        let bytes = serde_json::to_vec(&Checkpoint { format: FORMAT, head })?;
        disk.replace_file(&path, &bytes, Some(SyncPoint::Index))
    };
    write().map_err(ReadError::io(&path))
}
