//! Text files that a user may have edited: the configuration, a head, a schema or a script.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::CliError;
use crate::printable::printable;

const DEFAULT_MAX_BYTES: u64 = 4 << 20;

/// A small file's text, without a byte-order mark.
pub(crate) fn read(path: &Path) -> Result<String, CliError> {
    read_up_to(DEFAULT_MAX_BYTES, path)
}

pub(crate) fn read_up_to(max_bytes: u64, path: &Path) -> Result<String, CliError> {
    File::open(path).and_then(|file| load(max_bytes, file)).map_err(|error| {
        CliError::input(printable(&format!("cannot read {}: {error}", path.display())))
    })
}

pub(crate) fn read_standard_input(max_bytes: u64) -> Result<String, CliError> {
    load(max_bytes, io::stdin())
        .map_err(|error| CliError::input(format!("cannot read standard input: {error}")))
}

fn load(max_bytes: u64, file: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if file.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        return Err(io::Error::other(format!("it is larger than {} MiB", max_bytes >> 20)));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = line_at(&bytes, error.valid_up_to());
        io::Error::other(format!("line {line} is not UTF-8 text; save the file as UTF-8"))
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
