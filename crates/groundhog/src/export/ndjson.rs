//! An event to a line, as replay shows it.

use std::fs::File;
use std::io::{self, Write};

use flate2::write::GzEncoder;
use groundhog_domain::store::Event;

use super::Sink;

pub(super) enum Ndjson<'a> {
    Plain(&'a File),
    Gzip(Box<GzEncoder<&'a File>>),
}

impl Sink for Ndjson<'_> {
    type Part = Vec<u8>;
    /// Few enough that small events are still in the processor's cache when they are written.
    const PART_EVENTS: u64 = 2048;
    const PART_BYTES: usize = 16 << 20;

    #[inline]
    fn render(event: &Event<'_>, part: &mut Vec<u8>) -> usize {
        event.write_json(part);
        part.push(b'\n');
        part.len()
    }

    fn write(&mut self, part: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.write_all(part)?,
            Self::Gzip(encoder) => encoder.write_all(part)?,
        }
        part.clear();
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(_) => Ok(()),
            Self::Gzip(encoder) => encoder.finish().map(drop),
        }
    }
}
