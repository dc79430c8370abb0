//! Finding the records of every file on one thread, while another parses them.

use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::sync::mpsc::{self, SyncSender};
use std::{mem, panic, thread};

use super::flags::LoadFlags;
use crate::error::CliError;
use crate::output::print_message;
use crate::records::{Input, Record, Records, SourceLocation};

const MAX_RECORD_BYTES: usize = 32 << 20;
const SIZE_HINT: &str = "if it is a saved response, pick its records with --records PATH";
const IF_EMPTY: &str = "and --sync would delete the rows that it should have; a list of none is []";
const CHUNK_BYTES: usize = 256 << 10;

/// Records that follow each other in one file.
#[derive(Default)]
struct Chunk {
    file: usize,
    text: Vec<u8>,
    records: Vec<(Range<usize>, SourceLocation, u64)>,
}

/// Calls `visit` with each record with its file's number, until it fails or breaks. A record's
/// `bytes_read` counts the earlier files too.
pub(super) fn for_each_record(
    flags: &LoadFlags,
    mut visit: impl FnMut(usize, &Record<'_>) -> Result<ControlFlow<()>, CliError>,
) -> Result<(), CliError> {
    let files = flags.files.clone();
    let path = flags.records.as_ref().map(|field| field.names.clone()).unwrap_or_default();
    let if_empty = flags.sync.then_some(IF_EMPTY);
    let warn_on_dropped_names = flags.generate_keys;
    let (sender, chunks) = mpsc::sync_channel(1);
    // It is not waited for after a bad record, since it may be waiting for a pipe.
    let reader =
        thread::spawn(move || read(&files, &path, if_empty, warn_on_dropped_names, &sender));
    for chunk in chunks {
        let file = &Input::name_of(&flags.files[chunk.file]);
        for (range, location, bytes_read) in chunk.records {
            let record = Record { text: &chunk.text[range], file, location, bytes_read };
            if visit(chunk.file, &record)?.is_break() {
                return Ok(());
            }
        }
    }
    reader.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
}

fn read(
    files: &[PathBuf],
    path: &[String],
    if_empty: Option<&'static str>,
    mut warn_on_dropped_names: bool,
    chunks: &SyncSender<Chunk>,
) -> Result<(), CliError> {
    let mut bytes_read = 0;
    for (file, name) in files.iter().enumerate() {
        let mut records = Records::new(Input::open(name)?, path, MAX_RECORD_BYTES)?
            .with_size_hint(SIZE_HINT)
            .rejecting_empty(if_empty);
        let empty =
            || Chunk { file, text: Vec::with_capacity(2 * CHUNK_BYTES), ..Chunk::default() };
        let (mut chunk, earlier_bytes) = (empty(), bytes_read);
        let outcome = loop {
            let record = match records.next() {
                Ok(Some(record)) => record,
                other => break other.map(drop),
            };
            let start = chunk.text.len();
            bytes_read = earlier_bytes + record.bytes_read;
            chunk.text.extend_from_slice(record.text);
            chunk.records.push((start..chunk.text.len(), record.location, bytes_read));
            if chunk.text.len() >= CHUNK_BYTES
                && chunks.send(mem::replace(&mut chunk, empty())).is_err()
            {
                return Ok(());
            }
        };
        if records.has_dropped_names() && mem::take(&mut warn_on_dropped_names) {
            print_message(
                "warning: --records names an object, and the names of its members are not stored",
            );
        }
        // The records before an error are sent first, so that the earliest error is reported.
        if chunks.send(chunk).is_err() || outcome.is_err() {
            return outcome;
        }
    }
    Ok(())
}
