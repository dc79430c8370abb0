//! The baseline of a row that has no peer: the minimum I/O and hashing of its job, on one thread.

use std::fs::File;
use std::hint::black_box;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

pub(super) const NAME: &str = "bare";
/// It fits in a core's cache.
const BUFFER_BYTES: u64 = 256 << 10;

/// Reads `bytes` from `path`, starting over at its end.
pub(super) fn read(path: &Path, bytes: u64, hashes: bool) -> Result<Duration> {
    let (mut buffer, mut hash) = (vec![0; BUFFER_BYTES as usize], Sha256::new());
    let (began, file) = (Instant::now(), File::open(path)?);
    let (length, mut done) = (file.metadata()?.len(), 0);
    ensure!(length > 0, "{} is empty", path.display());
    while done < bytes {
        let read_limit = BUFFER_BYTES.min(bytes - done) as usize;
        let read = file.read_at(&mut buffer[..read_limit], done % length)?;
        if hashes {
            hash.update(&buffer[..read]);
        }
        done += read as u64;
    }
    black_box(hash.finalize());
    Ok(began.elapsed())
}

/// Reads each of `extents`, an offset and a length, with one system call.
pub(super) fn read_extents(path: &Path, extents: &[(u64, usize)]) -> Result<Duration> {
    let mut buffer = vec![0; extents.iter().map(|&(_, bytes)| bytes).max().unwrap_or(0)];
    let (file, began) = (File::open(path)?, Instant::now());
    for &(offset, bytes) in extents {
        file.read_exact_at(&mut buffer[..bytes], offset)?;
    }
    Ok(began.elapsed())
}

/// Writes a new file of `bytes` in `dir`, and syncs both.
pub(super) fn write(dir: &Path, bytes: u64) -> Result<Duration> {
    let (buffer, began) = (vec![1; BUFFER_BYTES as usize], Instant::now());
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    for done in (0..bytes).step_by(buffer.len()) {
        file.write_all(&buffer[..BUFFER_BYTES.min(bytes - done) as usize])?;
    }
    file.as_file().sync_all()?;
    File::open(dir)?.sync_all()?;
    Ok(began.elapsed())
}

/// Hashes, writes and syncs `text` in as many `pieces`. The file is filled beforehand, untimed, so
/// that no sync has to record a new length.
pub(super) fn append(dir: &Path, text: &[u8], pieces: u64) -> Result<Duration> {
    let mut file = tempfile::tempfile_in(dir)?;
    // A large write would leave large pages in the cache, and each sync would write a whole one.
    text.chunks(4096).try_for_each(|page| file.write_all(page))?;
    file.sync_all()?;
    let (piece_bytes, began) = (text.len().div_ceil(pieces as usize), Instant::now());
    for (index, piece) in text.chunks(piece_bytes).enumerate() {
        black_box(Sha256::digest(piece));
        file.write_all_at(piece, (index * piece_bytes) as u64)?;
        file.sync_data()?;
    }
    Ok(began.elapsed())
}
