//! SQLite and DuckDB, each inside a Python process that times it. Their wheels come built, which
//! spares every user of this crate a long C++ build.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use xshell::cmd;

use crate::workspace;

/// The driver's path from the workspace root.
pub const DRIVER: &str = "crates/groundhog-bench/embedded/driver.py";
/// The path of the driver's pip requirements.
pub const REQUIREMENTS: &str = "crates/groundhog-bench/embedded/requirements.txt";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    Sqlite,
    Duckdb,
}

impl Engine {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Duckdb => "DuckDB",
        }
    }
}

/// An engine with its tables in memory, gone when dropped.
pub(crate) struct Database {
    pub(crate) engine: Engine,
    /// Its name and version, as it gives them.
    pub(crate) version: String,
    child: Child,
    output: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
struct QueryResult {
    rows: Vec<Vec<Value>>,
    seconds: f64,
}

impl Database {
    /// Loads files of `id`, a tab and JSON text, each as the table of its name.
    pub(crate) fn open(engine: Engine, tables: &[PathBuf]) -> Result<Self> {
        let python = python().context("cannot install SQLite and DuckDB; see --peers")?;
        let mut command = Command::new(python);
        command.arg(workspace::root().join(DRIVER)).arg(engine.name()).args(tables);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().context("the driver has no output")?);
        let mut database = Self { engine, version: String::new(), child, output };
        database.version = database.line()?.trim_end().into();
        Ok(database)
    }

    /// The rows, and the time that the engine took to give them within its process.
    pub(crate) fn run_query(&mut self, sql: &str) -> Result<(Vec<Vec<Value>>, Duration)> {
        writeln!(self.child.stdin.as_ref().context("the driver has no input")?, "{sql}")?;
        let QueryResult { rows, seconds } = serde_json::from_str(&self.line()?)?;
        Ok((rows, Duration::try_from_secs_f64(seconds)?))
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.output.read_line(&mut line)? > 0, "{} has stopped", self.engine.name());
        Ok(line)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            drop(self.child.wait());
        }
    }
}

/// A Python that has both engines. They are downloaded only when the requirements are new.
fn python() -> Result<PathBuf> {
    let sh = workspace::shell()?;
    let prefix = workspace::target().join("bench/venv");
    let (required, installed) = (sh.read_file(REQUIREMENTS)?, prefix.join("requirements.txt"));
    if sh.read_file(&installed).ok().as_ref() != Some(&required) {
        cmd!(sh, "python3 -m venv --clear {prefix}").run()?;
        cmd!(sh, "{prefix}/bin/pip install --quiet -r {REQUIREMENTS}").run()?;
        sh.write_file(installed, required)?;
    }
    Ok(prefix.join("bin/python"))
}
