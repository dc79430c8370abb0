//! The commands: those that move a whole log as PostgreSQL can, and the [`standalone`] rest.
//!
//! Each is timed from the start of its process to the end.

mod copy;
mod dump;
mod files;
mod fixture;
mod load;
mod maintenance;
pub(super) mod standalone;
mod verify;

use anyhow::Result;

use self::copy::Postgres;
use self::fixture::Fixture;
use crate::bench::context::Bench;
use crate::bench::report::Row;
use crate::server::System;

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let is_selected = |row| bench.flags.is_selected(row);
    if !bench.flags.is_any_selected("commands") {
        return Ok(());
    }
    let dir = crate::workspace::shared_tempdir(&bench.launcher.temp_dir)?;
    let compares = bench.includes(System::Postgres)
        && ["commands-append", "commands-read", "commands-export"].into_iter().any(is_selected);
    let postgres = compares.then(|| Postgres::start(bench)).transpose()?;
    let fixture = Fixture { bench, dir: dir.path(), events: bench.flags.events, postgres };

    let mut server = load::run(&fixture, is_selected("commands-append").then_some(&mut *rows))?;
    server.compact()?;
    dump::run(&fixture, &mut server, rows)?;
    if is_selected(verify::ID) {
        verify::run(&fixture, &server.data_dir(), rows)?;
    }
    Ok(())
}
