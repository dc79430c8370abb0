//! An export that is consistent despite concurrent erasures.

use std::fs::File;
use std::io::Seek;

use flate2::Compression;
use flate2::write::GzEncoder;
use groundhog_domain::store::{self, Head, Position, Snapshot};

use super::ndjson::Ndjson;
use super::ordered_writer::write_events;
use super::parquet::Parquet;
use super::{Error, Format, Sink};
use crate::progress;

/// So that an export ends even if erasures never do.
const MAX_RESTARTS: u32 = 2;

/// Opens the log as it is by now.
type Open<'a> = &'a dyn Fn() -> Result<Snapshot, store::Error>;

/// A concurrent erasure makes the snapshot stale: the export would have erased payloads but not the
/// erasure's event. A restart also discards the erased payloads that were already written.
pub(crate) fn write_log(
    mut log: Snapshot,
    open: Open<'_>,
    format: Format,
    mut file: &File,
) -> Result<Head, Error> {
    let mut restart_count = 0;
    loop {
        let is_last_attempt = restart_count == MAX_RESTARTS;
        let head = match format {
            Format::Ndjson => write_once(log, open, Ndjson::Plain(file), is_last_attempt)?,
            Format::GzipNdjson => {
                let encoder = Box::new(GzEncoder::new(file, Compression::default()));
                write_once(log, open, Ndjson::Gzip(encoder), is_last_attempt)?
            }
            Format::Parquet => write_once(log, open, Parquet::new(file)?, is_last_attempt)?,
        };
        if let Some(head) = head {
            return Ok(head);
        }
        file.set_len(0).and_then(|()| file.rewind())?;
        (log, restart_count) = (open()?, restart_count + 1);
    }
}

/// Returns `None` if the snapshot became stale. The last attempt instead continues through the
/// erasure.
fn write_once(
    mut log: Snapshot,
    open: Open<'_>,
    mut sink: impl Sink,
    is_last_attempt: bool,
) -> Result<Option<Head>, Error> {
    let (bar, mut written) = (progress::events("exporting", Some(log.head().count)), Position(0));
    loop {
        write_events(&log, written, &mut sink, &bar)?;
        if !log.has_replaced_segments() {
            sink.finish()?;
            return Ok(Some(log.head()));
        } else if !is_last_attempt {
            return Ok(None);
        }
        written = log.head().position();
        drop(log);
        log = open()?;
        bar.set_length(log.head().count);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::io;

    use groundhog_domain::store::{Batch, Events, NewEvent, Options, Reader};
    use groundhog_domain::{EraseRequest, Log};

    use super::*;

    /// Exports five sources, of which one more is erased just after each of the first `erasures`
    /// openings. Returns how many lines are blank, and how many there are.
    fn export_with_concurrent_erasures(erasures: usize, format: Format) -> (usize, usize) {
        let dir = tempfile::tempdir().unwrap();
        let log = Log::open_or_create(&dir, Options::default()).unwrap();
        let source = |n: usize| format!("s{n}").parse().unwrap();
        for n in 0..5 {
            let mut events = Events::new();
            events.push(NewEvent::new("s", "k", "k", &"1".parse().unwrap())).unwrap();
            log.append(Batch::new(source(n), "b".parse().unwrap(), events).unwrap())
                .wait()
                .unwrap();
        }
        log.seal().unwrap();
        let opened = Cell::new(0);
        let open = || {
            let (snapshot, n) = (Reader::open(&dir, Options::default())?.snapshot(), opened.get());
            opened.set(n + 1);
            if n < erasures {
                log.erase(EraseRequest::source(source(n))).unwrap();
            }
            Ok(snapshot)
        };
        let file = tempfile::NamedTempFile::new().unwrap();
        let head = write_log(open().unwrap(), &open, format, file.as_file()).ok();
        assert_eq!(head, Some(log.reader().snapshot().head()));
        let written = file.reopen().unwrap();
        let text = match format {
            Format::GzipNdjson => io::read_to_string(flate2::read::MultiGzDecoder::new(written)),
            _ => io::read_to_string(written),
        };
        let text = text.unwrap();
        assert!(text.lines().all(|line| line.starts_with(r#"{"event_id""#)));
        (text.matches(r#""erased":true"#).count(), text.lines().count())
    }

    #[test]
    fn concurrent_erasure_restarts_the_export_and_the_last_attempt_includes_it() {
        for erasures in 0..=MAX_RESTARTS as usize + 1 {
            for format in [Format::Ndjson, Format::GzipNdjson] {
                assert_eq!(
                    export_with_concurrent_erasures(erasures, format),
                    (erasures, 5 + erasures)
                );
            }
        }
    }
}
