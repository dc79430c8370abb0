//! The files that are loaded, and the audit of those that are written.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::fixture::Fixture;
use crate::sample::{KIND, SOURCE};

pub(super) const STREAM: &str = "orders";
/// The columns of [`write_rows`].
pub(super) const COLUMNS: &str = "source, batch_id, kind, stream, record_key, payload";

/// A payload on each line. Its `seq` is its key.
pub(super) fn write_records(fixture: &Fixture, path: &Path) -> Result<()> {
    write_lines(fixture, path, |_, payload, out| Ok(out.write_all(payload)?))
}

/// The same in the text format of `COPY`, with the columns that `append` takes from its flags.
pub(super) fn write_rows(fixture: &Fixture, path: &Path) -> Result<()> {
    write_lines(fixture, path, |number, payload, out| {
        let payload = str::from_utf8(payload)?.replace('\\', r"\\").replace('\t', r"\t");
        let batch = number / 1000;
        Ok(write!(out, "{SOURCE}\tbatch-{batch}\t{KIND}\t{STREAM}\t{number}\t{payload}")?)
    })
}

fn write_lines(
    fixture: &Fixture,
    path: &Path,
    line: impl Fn(u64, &[u8], &mut dyn Write) -> Result<()>,
) -> Result<()> {
    let (mut out, mut payload) = (BufWriter::new(File::create(path)?), Vec::new());
    for number in 0..fixture.events {
        payload.clear();
        fixture.bench.sample.payloads.write(number, &mut payload);
        line(number, &payload, &mut out)?;
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}

#[derive(Deserialize)]
struct Event<'a> {
    record_key: &'a str,
    payload: &'a RawValue,
}

/// Requires that the NDJSON at `path` holds every record that was loaded, in order, under its key.
pub(super) fn audit(fixture: &Fixture, path: &Path) -> Result<()> {
    let mut lines = BufReader::new(File::open(path)?).lines();
    for number in 0..fixture.events {
        let line = lines.next().with_context(|| format!("it ends after {number} events"))??;
        let Event { record_key, payload } = serde_json::from_str(&line)?;
        let found = fixture.bench.sample.payloads.identify(payload.get().as_bytes())?;
        ensure!(found == number && record_key.parse() == Ok(number), "event {number} is {line}");
    }
    ensure!(lines.next().is_none(), "it has more events than were loaded");
    Ok(())
}
