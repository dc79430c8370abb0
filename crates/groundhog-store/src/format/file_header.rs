//! The 32 bytes that start every file. Their layout is the same in every format version.

use std::path::Path;

use super::{FileKind, Input, Output};
use crate::{Damage, Error};

pub(crate) const HEADER_BYTES: u64 = 32;
const MAGIC: &[u8; 12] = b"groundhog\0\0\0";
const VERSION: u32 = 1;

pub(crate) fn file_header(kind: FileKind, id: u64) -> Vec<u8> {
    let mut header = MAGIC.to_vec();
    header.put_u32(VERSION);
    header.put(kind.extension().as_bytes());
    header.resize(20, 0);
    header.put_u64(id);
    header.put_u32(crc32fast::hash(&header));
    header
}

/// Checks that `header` has this format version, `kind` and `id`.
pub(crate) fn check_header(
    path: &Path,
    header: &[u8],
    kind: FileKind,
    id: u64,
) -> Result<(), Error> {
    if header == file_header(kind, id) {
        return Ok(());
    }
    // The checksum is verified first, so that a flipped bit is not reported as a newer format.
    let intact = header.split_last_chunk().filter(|(fields, checksum)| {
        fields.starts_with(MAGIC) && **checksum == crc32fast::hash(fields).to_le_bytes()
    });
    match intact.and_then(|(fields, _)| Input::at(fields, MAGIC.len()).u32()) {
        None => Err(Damage::at(path, 0, "the header fails its checksum")),
        Some(VERSION) => Err(Damage::at(
            path,
            0,
            format!(
                "the header does not match the file name: expected kind={} id={id:016x}",
                kind.extension()
            ),
        )),
        Some(version) => Err(Error::UnsupportedFormat { file: path.into(), version }),
    }
}
