//! `read` and `export` to a file, against `COPY TO`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::files;
use super::fixture::{Fixture, memory_row};
use crate::bench::process;
use crate::bench::report::{Figure, Row};
use crate::server::Server;

const EVENTS: &str = "events.ndjson";

/// Stops the server once the row that needs it is done.
pub(super) fn run(fixture: &Fixture, server: &mut Server, rows: &mut Vec<Row>) -> Result<()> {
    let (is_selected, data) = (|row| fixture.bench.flags.is_selected(row), &server.data_dir());
    if is_selected("commands-read") {
        compare(fixture, "commands-read", data, "`read` through a server", "read", EVENTS, rows)?;
    }
    server.stop()?;
    if is_selected("commands-read") {
        compare(fixture, "commands-read", data, "`read`", "read", EVENTS, rows)?;
    }
    if is_selected("commands-export") {
        let arguments = format!("export --format ndjson --output {EVENTS}");
        compare(
            fixture,
            "commands-export",
            data,
            "`export` to NDJSON",
            &arguments,
            "report.json",
            rows,
        )?;
    }
    Ok(())
}

fn compare(
    fixture: &Fixture,
    id: &str,
    data_dir: &Path,
    title: &str,
    arguments: &str,
    output: &str,
    rows: &mut Vec<Row>,
) -> Result<()> {
    let (mut peak_bytes, mut is_audited, events) = (0, false, fixture.dir.join(EVENTS));
    let row = fixture.row(id, &format!("{title} against `COPY TO`"), 2.0);
    rows.push(fixture.bench.compare(row, &mut fixture.contenders(), |peer| {
        if let Some(postgres) = peer {
            return postgres.copy_to(fixture);
        }
        fixture.warm_memory()?;
        let finished =
            process::run(fixture.groundhog(data_dir, arguments), &fixture.dir.join(output))?;
        if !std::mem::replace(&mut is_audited, true) {
            files::audit(fixture, &events).context("its output failed the audit")?;
        }
        fs::remove_file(&events)?;
        peak_bytes = peak_bytes.max(finished.peak_bytes);
        Ok(Figure::rate(fixture.events, finished.elapsed))
    })?);
    rows.push(memory_row(id, title, peak_bytes));
    Ok(())
}
