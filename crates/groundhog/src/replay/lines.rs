//! Events as NDJSON on standard output.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::ops::ControlFlow;
use std::os::fd::AsFd;

use super::Page;
use crate::error::CliError;
use crate::output::print_error;
use crate::printable::printable_json;

pub(crate) struct Lines {
    /// Not [`io::Stdout`], which would search each page for its last line and copy the rest.
    out: File,
    is_terminal: bool,
    remaining: u64,
    error: Option<io::Error>,
}

impl Lines {
    pub(crate) fn new(limit: Option<u64>) -> Result<Self, CliError> {
        let out = File::from(io::stdout().as_fd().try_clone_to_owned().map_err(print_error)?);
        Ok(Self {
            is_terminal: out.is_terminal(),
            out,
            remaining: limit.unwrap_or(u64::MAX),
            error: None,
        })
    }

    /// Breaks when the limit is reached or a write fails.
    pub(crate) fn print(&mut self, mut page: Page) -> ControlFlow<()> {
        let count = self.remaining.min(page.len() as u64);
        self.remaining -= count;
        let lines = page.lines(count as usize);
        let written = match self.is_terminal {
            true => self.out.write_all(printable_json(&String::from_utf8_lossy(lines)).as_bytes()),
            false => self.out.write_all(lines),
        };
        self.error = written.err();
        if self.is_done() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub(super) fn is_done(&self) -> bool {
        self.remaining == 0 || self.error.is_some()
    }

    /// A broken pipe is not an error.
    pub(crate) fn finish(self) -> Result<(), CliError> {
        let error = self.error.filter(|error| error.kind() != ErrorKind::BrokenPipe);
        error.map_or(Ok(()), |error| Err(print_error(error)))
    }
}
