//! `append` from a file, against `COPY` into the indexed table.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::files::{self, STREAM};
use super::fixture::{Fixture, memory_row};
use crate::bench::context::start;
use crate::bench::process::Finished;
use crate::bench::report::{Figure, Row};
use crate::sample::SOURCE;
use crate::server::{Server, System};

const RECORDS: &str = "records.ndjson";

/// Measures, if there are `rows` to add to. Either way it leaves PostgreSQL loaded, and returns a
/// server of Groundhog's that is.
pub(super) fn run<'a>(fixture: &Fixture<'a>, rows: Option<&mut Vec<Row>>) -> Result<Server<'a>> {
    let (records, table) = (fixture.dir.join(RECORDS), fixture.dir.join("rows.txt"));
    files::write_records(fixture, &records)?;
    if fixture.postgres.is_some() {
        files::write_rows(fixture, &table)?;
    }
    let server = match rows {
        Some(rows) => compare(fixture, &table, rows)?,
        None => {
            fixture
                .postgres
                .iter()
                .try_for_each(|postgres| postgres.copy_from(fixture, &table).map(drop))?;
            None
        }
    };
    let server = server.map_or_else(|| append(fixture, true).map(|(server, _)| server), Ok)?;
    if let Some(postgres) = &fixture.postgres {
        postgres.compact(fixture)?;
        fs::remove_file(table)?;
    }
    fs::remove_file(records)?;
    Ok(server)
}

fn compare<'a>(
    fixture: &Fixture<'a>,
    table: &Path,
    rows: &mut Vec<Row>,
) -> Result<Option<Server<'a>>> {
    let mut last = None;
    for (title, is_served) in [("`append`", false), ("`append` through a server", true)] {
        let (mut peak_bytes, mut server_bytes) = (0, 0);
        let row = fixture.row("commands-append", &format!("{title} against `COPY FROM`"), 2.0);
        rows.push(fixture.bench.compare(row, &mut fixture.contenders(), |peer| {
            if let Some(postgres) = peer {
                return postgres.copy_from(fixture, table);
            }
            last = None;
            let (server, finished) = append(fixture, is_served)?;
            peak_bytes = peak_bytes.max(finished.peak_bytes);
            if is_served {
                server.wait_until_idle()?;
                server_bytes = server_bytes.max(server.peak_memory_bytes()?);
                last = Some(server);
            }
            Ok(Figure::rate(fixture.events, finished.elapsed))
        })?);
        let title = if is_served { "`append` and its server together" } else { title };
        rows.push(memory_row("commands-append", title, peak_bytes + server_bytes));
    }
    Ok(last)
}

/// Loads a new log, whose server is stopped first unless it `is_served`.
fn append<'a>(fixture: &Fixture<'a>, is_served: bool) -> Result<(Server<'a>, Finished)> {
    let (_, mut server) = start(&fixture.bench.launcher, System::GROUNDHOG, fixture.bench.sample)?;
    if !is_served {
        server.stop()?;
    }
    let arguments = format!("append --source {SOURCE} --stream {STREAM} --key seq {RECORDS}");
    fixture.warm_memory()?;
    let finished = fixture.run(server.data_dir(), &arguments)?;
    let head = fixture.run_json(server.data_dir(), "head")?;
    ensure!(head["frontier_event_count"] == fixture.events, "the log's head is {head}");
    Ok((server, finished))
}
