//! Runs commands in one directory, and creates their rows.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::copy::Postgres;
use crate::bench::context::Bench;
use crate::bench::process;
use crate::bench::report::{Figure, Row, Table, Unit, count};

const WRITTEN_BYTES_PER_EVENT: usize = 1000;
const MAX_MEMORY_BYTES: u64 = 400_000_000;

/// The state that the command rows share.
pub(super) struct Fixture<'a> {
    pub(super) bench: &'a Bench<'a>,
    pub(super) dir: &'a Path,
    pub(super) events: u64,
    pub(super) postgres: Option<Postgres<'a>>,
}

impl Fixture<'_> {
    pub(super) fn groundhog(&self, data_dir: &Path, arguments: &str) -> Command {
        let mut command = Command::new(&self.bench.launcher.groundhog);
        command.current_dir(self.dir).args(arguments.split(' ')).arg("--data-dir").arg(data_dir);
        command
    }

    /// Runs a command, with what it prints going to [`Self::output`].
    pub(super) fn run(
        &self,
        data_dir: impl AsRef<Path>,
        arguments: &str,
    ) -> Result<process::Finished> {
        process::run(self.groundhog(data_dir.as_ref(), arguments), &self.output())
    }

    /// Runs a command that prints one JSON value.
    pub(super) fn run_json(&self, data_dir: impl AsRef<Path>, arguments: &str) -> Result<Value> {
        self.run(data_dir, arguments)?;
        self.read_json_output()
    }

    pub(super) fn read_json_output(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.output())?)?)
    }

    pub(super) fn output(&self) -> PathBuf {
        self.dir.join("output.json")
    }

    pub(super) fn with_more_records(&self) -> Self {
        Self { events: self.events + self.events / 100, postgres: None, ..*self }
    }

    /// Writes and deletes as much as a round will write. A virtual machine gives idle memory back
    /// to its host, and a file in such memory is written ten times as slowly, by any program.
    pub(super) fn warm_memory(&self) -> Result<()> {
        let mut file = tempfile::tempfile_in(self.dir)?;
        let block = vec![0; WRITTEN_BYTES_PER_EVENT * 1000];
        Ok((0..self.events / 1000).try_for_each(|_| file.write_all(&block))?)
    }

    pub(super) fn row(&self, id: &str, title: &str, floor: f64) -> Row {
        let title = format!("{title}, {} events", count(self.events as f64));
        Row::new(id, Table::Commands, title, Unit::Events, Some(floor))
    }

    /// Groundhog, and then PostgreSQL if it takes part.
    pub(super) fn contenders(&self) -> Vec<(&'static str, Option<&Postgres<'_>>)> {
        let peer = self.postgres.as_ref().map(|postgres| ("PostgreSQL", Some(postgres)));
        [("Groundhog", None)].into_iter().chain(peer).collect()
    }
}

/// The most that any round took.
pub(super) fn memory_row(id: &str, title: &str, peak_bytes: u64) -> Row {
    let figures = [("Groundhog", peak_bytes), ("limit", MAX_MEMORY_BYTES)];
    Row {
        figures: figures.map(|(name, bytes)| (name, Figure::bytes(bytes))).into(),
        ..Row::new(
            id,
            Table::CommandMemory,
            format!("peak memory of {title}"),
            Unit::Bytes,
            Some(1.0),
        )
    }
}
