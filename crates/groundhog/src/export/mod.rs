//! Writing a log's events to a file: rendered on several cores, and written in order.

mod consistent_export;
mod format;
mod ndjson;
mod ordered_writer;
mod parquet;
mod partial_file;

use std::io;

use groundhog_domain::store::{self, Event};

pub(crate) use self::consistent_export::write_log;
pub(crate) use self::format::{Format, FormatFlag, is_named_parquet};
pub(crate) use self::partial_file::PartialFile;

/// A file in one of the formats.
trait Sink: Send {
    /// Adjacent events, ready to be written.
    type Part: Default;
    /// A part is written when it has this many events, or this many bytes.
    const PART_EVENTS: u64;
    const PART_BYTES: usize;

    /// Adds an event to `part`, and returns how many bytes that then has.
    fn render(event: &Event<'_>, part: &mut Self::Part) -> usize;

    /// Writes `part`, and leaves it empty.
    fn write(&mut self, part: &mut Self::Part) -> io::Result<()>;

    fn finish(self) -> io::Result<()>;
}

/// Which side of an export failed.
pub(crate) enum Error {
    Log(store::Error),
    File(io::Error),
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        Self::Log(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::File(error)
    }
}
