//! Reading the whole input, before anything is appended.

use std::fmt::Display;
use std::fs::Metadata;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use groundhog_canon::Digest;
use groundhog_domain::store::reserved::SYSTEM_SOURCE;
use serde_json::json;

use super::flags::LoadFlags;
use super::mapper::RecordMapper;
use super::reader;
use super::spool::{Spool, SpoolReader, SpooledEvent};
use crate::error::CliError;
use crate::output::print_message;
use crate::progress;
use crate::records::{Input, SourceLocation};

const RECORDS_PER_TICK: u64 = 1024;

pub(super) struct Checked {
    pub spooled_events: SpoolReader,
    pub records: u64,
    /// Covers all that decides the events, and nothing else: not spacing, nor the files' names.
    pub digest: Digest,
}

/// Where a record is.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// Its number in the whole input, from 0.
    pub number: u64,
    /// Its file's number among the arguments.
    pub file: u64,
    pub location: SourceLocation,
}

impl Origin {
    const ENCODED_BYTES: usize = 4 * size_of::<u64>();

    /// Bytes that sort in the order of the input.
    pub(super) fn encode(self) -> [u8; Self::ENCODED_BYTES] {
        let words = [self.number, self.file, self.location.line, self.location.column];
        let mut bytes = [0; Self::ENCODED_BYTES];
        bytes.copy_from_slice(words.map(u64::to_be_bytes).as_flattened());
        bytes
    }

    /// The origin at the start of `bytes`, and the bytes after it.
    pub(super) fn decode(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let words: [[u8; 8]; 4] = *bytes.as_chunks().0.first_chunk()?;
        let [number, file, line, column] = words.map(u64::from_be_bytes);
        Some((
            Self { number, file, location: SourceLocation { line, column } },
            &bytes[Self::ENCODED_BYTES..],
        ))
    }

    /// The file and line, for a message about another record.
    pub(super) fn describe_location(self, flags: &LoadFlags) -> String {
        format!("{}, {}", self.get_file_name(flags), self.location)
    }

    /// An input error at this record.
    pub(super) fn reject(self, flags: &LoadFlags, message: impl Display) -> CliError {
        self.location.error_at(&self.get_file_name(flags), message)
    }

    fn get_file_name(self, flags: &LoadFlags) -> String {
        Input::name_of(&flags.files[self.file as usize])
    }
}

/// Calls `key_entry` with every record.
pub(super) fn check(
    flags: &LoadFlags,
    log_dir: &Path,
    mut key_entry: impl FnMut(SpooledEvent<'_>, Origin) -> Result<(), CliError>,
) -> Result<Checked, CliError> {
    if &*flags.source == SYSTEM_SOURCE {
        return Err(CliError::input(format!("the source {SYSTEM_SOURCE} is the log's own")));
    }
    let (mut spool, mut mapper, mut number) =
        (Spool::create(log_dir)?, RecordMapper::new(flags), 0);
    let is_typed = flags.reads_standard_input() && io::stdin().is_terminal();
    if is_typed {
        print_message("reading records from the terminal; end them with Ctrl-D");
    }
    let bar = (!is_typed).then(|| progress::bytes("checking", total_bytes(flags)));
    reader::for_each_record(flags, |file, record| {
        let event = mapper.map(record)?;
        key_entry(event, Origin { number, file: file as u64, location: record.location })?;
        number += 1;
        if let Some(bar) = bar.as_ref().filter(|_| number % RECORDS_PER_TICK == 0) {
            bar.set_position(record.bytes_read);
        }
        Ok(spool.push(event))
    })?;
    let (spooled_events, of_drafts) = spool.finish()?;
    let all = json!([flags.source, flags.stream, flags.kind, of_drafts]);
    Ok(Checked { spooled_events, records: number, digest: Digest::of(all.to_string().as_bytes()) })
}

/// It opens no path, since opening a named pipe waits for its writer.
fn total_bytes(flags: &LoadFlags) -> Option<u64> {
    let bytes = |path: &PathBuf| match path.as_os_str() == Input::STANDARD {
        true => Input::open(path).ok()?.bytes,
        false => path.metadata().ok().filter(Metadata::is_file).map(|file| file.len()),
    };
    flags.files.iter().map(bytes).sum()
}
