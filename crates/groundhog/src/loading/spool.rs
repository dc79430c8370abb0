//! A temporary file of validated records, which are sent only after the whole input is validated.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::{mem, panic};

use groundhog_canon::Digest;
use sha2::{Digest as _, Sha256};

use super::temp_file;
use crate::error::CliError;

const BUFFER_BYTES: usize = 256 << 10;

/// The fields that differ between the events of a load. A key that is to be generated and a missing
/// time are empty.
#[derive(Clone, Copy)]
pub(super) struct SpooledEvent<'a> {
    pub key: &'a str,
    pub occurred_at: &'a str,
    pub payload: &'a [u8],
}

/// Each event is encoded as three lengths and then three fields, so different events have different
/// digests.
pub(super) struct Spool {
    buffer: Vec<u8>,
    full_buffers: SyncSender<Vec<u8>>,
    /// Hashes and writes one buffer while the next is filled.
    writer: JoinHandle<io::Result<(File, Digest)>>,
}

impl Spool {
    pub(super) fn create(log_dir: &Path) -> Result<Self, CliError> {
        let (mut file, mut hasher) = (temp_file::create(log_dir)?, Sha256::new());
        let (full_buffers, received) = mpsc::sync_channel::<Vec<u8>>(1);
        let writer = thread::spawn(move || {
            for buffer in received {
                hasher.update(&buffer);
                file.write_all(&buffer)?;
            }
            file.rewind()?;
            Ok((file, Digest(hasher.finalize().into())))
        });
        Ok(Self { buffer: Vec::new(), full_buffers, writer })
    }

    /// Breaks if the spool has failed, and [`finish`](Self::finish) then returns the error.
    pub(super) fn push(&mut self, event: SpooledEvent<'_>) -> ControlFlow<()> {
        let parts = [event.key.as_bytes(), event.occurred_at.as_bytes(), event.payload];
        self.buffer.extend(parts.map(|part| (part.len() as u32).to_le_bytes()).as_flattened());
        parts.iter().for_each(|part| self.buffer.extend_from_slice(part));
        if self.buffer.len() >= BUFFER_BYTES {
            let full = mem::replace(&mut self.buffer, Vec::with_capacity(2 * BUFFER_BYTES));
            if self.full_buffers.send(full).is_err() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }

    /// Returns a reader of the spooled events, and their digest.
    pub(super) fn finish(self) -> Result<(SpoolReader, Digest), CliError> {
        // Only a writer that has failed stops listening.
        let _ = self.full_buffers.send(self.buffer);
        drop(self.full_buffers);
        let written = self.writer.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
        let (file, digest) = written.map_err(temp_file::to_cli_error)?;
        Ok((
            SpoolReader { file: BufReader::with_capacity(BUFFER_BYTES, file), parts: Vec::new() },
            digest,
        ))
    }
}

pub(super) struct SpoolReader {
    file: BufReader<File>,
    parts: Vec<u8>,
}

impl SpoolReader {
    /// There must be one.
    pub(super) fn next(&mut self) -> Result<SpooledEvent<'_>, CliError> {
        self.read().map_err(temp_file::to_cli_error)
    }

    fn read(&mut self) -> io::Result<SpooledEvent<'_>> {
        let mut lengths = [[0; 4]; 3];
        self.file.read_exact(lengths.as_flattened_mut())?;
        let [key, time, payload] = lengths.map(|length| u32::from_le_bytes(length) as usize);
        self.parts.resize(key + time + payload, 0);
        self.file.read_exact(&mut self.parts)?;
        let (texts, payload) = self.parts.split_at(key + time);
        let (key, occurred_at) = str::from_utf8(texts).map_err(io::Error::other)?.split_at(key);
        Ok(SpooledEvent { key, occurred_at, payload })
    }
}
