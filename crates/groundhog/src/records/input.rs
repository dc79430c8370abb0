//! A file to read records from, or standard input.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::rc::Rc;

use super::decoder::decode;
use crate::error::CliError;
use crate::printable::printable;

pub(crate) struct Input {
    /// As messages give it.
    pub name: String,
    /// The size, unless it is a pipe or a terminal.
    pub bytes: Option<u64>,
    file: File,
}

/// The content of an [`Input`], decompressed and decoded to UTF-8.
pub(super) struct DecodedInput {
    pub name: String,
    pub reader: Box<dyn Read>,
    /// How many bytes have been read from the file, before decoding.
    pub file_offset: Rc<Cell<u64>>,
}

struct CountingReader {
    file: File,
    offset: Rc<Cell<u64>>,
}

impl Read for CountingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&bytes| self.offset.update(|offset| offset + bytes as u64))
    }
}

impl Input {
    /// The path that stands for standard input.
    pub(crate) const STANDARD: &str = "-";

    pub(crate) fn name_of(path: &Path) -> String {
        match path == Path::new(Self::STANDARD) {
            true => "standard input".into(),
            false => printable(&path.display().to_string()),
        }
    }

    pub(crate) fn open(path: &Path) -> Result<Self, CliError> {
        let name = Self::name_of(path);
        let file = match path == Path::new(Self::STANDARD) {
            true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
            false => File::open(path),
        };
        match file.and_then(|file| Ok((file.metadata()?, file))) {
            Ok((about, file)) => {
                Ok(Self { name, bytes: about.is_file().then_some(about.len()), file })
            }
            Err(error) => Err(read_error(&name, error)),
        }
    }

    /// Reads the file's first bytes, so it waits for the writer of a pipe.
    pub(super) fn decode(self) -> Result<DecodedInput, CliError> {
        let (name, file_offset) = (self.name, Rc::default());
        let reader = decode(CountingReader { file: self.file, offset: Rc::clone(&file_offset) })
            .map_err(|error| read_error(&name, error))?;
        Ok(DecodedInput { name, reader, file_offset })
    }
}

pub(super) fn read_error(name: &str, error: io::Error) -> CliError {
    CliError::input(format!("cannot read {name}: {error}"))
}
