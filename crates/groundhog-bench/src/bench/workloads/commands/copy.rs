//! PostgreSQL's `COPY`, at its fastest: the server reads and writes the files itself.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::files::COLUMNS;
use super::fixture::Fixture;
use crate::bench::context::{Bench, start};
use crate::bench::process;
use crate::bench::report::Figure;
use crate::server::{Server, System};

pub(super) struct Postgres<'a>(Server<'a>);

impl<'a> Postgres<'a> {
    pub(super) fn start(bench: &Bench<'a>) -> Result<Self> {
        Ok(Self(start(&bench.launcher, System::Postgres, bench.sample)?.1))
    }

    pub(super) fn copy_from(&self, fixture: &Fixture, path: &Path) -> Result<Figure> {
        self.execute(fixture, "TRUNCATE events RESTART IDENTITY")?;
        self.execute(fixture, "CHECKPOINT")?;
        self.copy(fixture, &format!("COPY events ({COLUMNS}) FROM '{}'", path.display()))
    }

    pub(super) fn compact(&self, fixture: &Fixture) -> Result<()> {
        ["VACUUM ANALYZE", "CHECKPOINT"]
            .iter()
            .try_for_each(|sql| self.execute(fixture, sql).map(drop))
    }

    pub(super) fn copy_to(&self, fixture: &Fixture) -> Result<Figure> {
        let path = self.0.dir().join("copy.txt");
        let figure = self.copy(fixture, &format!("COPY events TO '{}'", path.display()))?;
        fs::remove_file(path)?;
        Ok(figure)
    }

    fn copy(&self, fixture: &Fixture, sql: &str) -> Result<Figure> {
        fixture.warm_memory()?;
        let (finished, response) = self.execute(fixture, sql)?;
        ensure!(response.trim() == format!("COPY {}", fixture.events), "{sql} returned {response}");
        self.0.wait_until_idle()?;
        Ok(Figure::rate(fixture.events, finished.elapsed))
    }

    fn execute(&self, fixture: &Fixture, sql: &str) -> Result<(process::Finished, String)> {
        let mut psql = Command::new("psql");
        psql.args(["--no-psqlrc", "--username=postgres", "--port=5432", "--dbname=postgres"]);
        psql.args(["--command", sql, "--host"]).arg(self.0.dir());
        let output = fixture.dir.join("psql.txt");
        Ok((process::run(psql, &output)?, fs::read_to_string(output)?))
    }
}
