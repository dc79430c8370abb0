//! Installs the outside programs that a step needs, and puts them first on its `PATH`.

use std::path::Path;
use std::time::Duration;
use std::{env, thread};

use anyhow::Result;
use groundhog_bench::embedded::REQUIREMENTS;
use groundhog_bench::workspace::{self, TEMP_DIR};
use tempfile::TempDir;
use xshell::{Cmd, Shell, cmd};

/// The oldest major version that the Studio builds with.
const NODE: u32 = 26;
const RETRY_PAUSES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(30)];

pub(super) struct Tools<'a> {
    sh: &'a Shell,
    install: bool,
    /// Removed when the step ends.
    prefixes: Vec<TempDir>,
}

impl<'a> Tools<'a> {
    /// Without `install`, it does nothing.
    pub(super) fn new(sh: &'a Shell, install: bool) -> Self {
        Self { sh, install, prefixes: Vec::new() }
    }

    /// Needs root, unless the packages are there already.
    pub(super) fn debian(&self, packages: &[&str]) -> Result<()> {
        let sh = self.sh;
        if self.install && cmd!(sh, "dpkg --status {packages...}").quiet().output().is_err() {
            sh.set_var("DEBIAN_FRONTEND", "noninteractive");
            download(&cmd!(sh, "apt-get update -qq"))?;
            download(&cmd!(sh, "apt-get install -qq --no-install-recommends {packages...}"))?;
        }
        Ok(())
    }

    /// Outside the checkout, which PostgreSQL's user may have no right to enter.
    pub(super) fn conda(&mut self, packages: &[&str]) -> Result<()> {
        if self.install {
            let dir = workspace::shared_tempdir(Path::new(TEMP_DIR))?;
            let prefix = dir.path().join("conda");
            let create = cmd!(self.sh, "micromamba create --yes --quiet --prefix {prefix}");
            download(&create.args(["--channel", "conda-forge"]).args(packages))?;
            self.put_on_path(&prefix)?;
            self.prefixes.push(dir);
        }
        Ok(())
    }

    /// A virtual environment with what the suites and the benchmark's driver import.
    pub(super) fn python(&self) -> Result<()> {
        if self.install {
            let prefix = workspace::target().join("ci/venv");
            cmd!(self.sh, "python3 -m venv {prefix}").run()?;
            self.put_on_path(&prefix)?;
            let install = cmd!(self.sh, "{prefix}/bin/pip install --quiet");
            download(&install.args(["-r", "tests/requirements.txt", "-r", REQUIREMENTS]))?;
        }
        Ok(())
    }

    /// Node, unless one is there that is new enough. Debian's is not.
    pub(super) fn npm(&mut self) -> Result<()> {
        let version = cmd!(self.sh, "node --print process.versions.node").quiet().read();
        let major = version.ok().and_then(|version| version.split('.').next()?.parse().ok());
        if major < Some(NODE) {
            self.conda(&[&format!("nodejs={NODE}")])?;
        }
        Ok(())
    }

    /// Node, and the packages that `package-lock.json` names.
    pub(super) fn node(&mut self) -> Result<()> {
        self.npm()?;
        if self.install {
            download(&cmd!(self.sh, "npm ci --ignore-scripts"))?;
        }
        Ok(())
    }

    fn put_on_path(&self, prefix: &Path) -> Result<()> {
        let path = self.sh.var_os("PATH").unwrap_or_default();
        let directories = [prefix.join("bin")].into_iter().chain(env::split_paths(&path));
        self.sh.set_var("PATH", env::join_paths(directories)?);
        Ok(())
    }
}

/// A registry that drops one connection should not fail a run.
fn download(command: &Cmd) -> Result<()> {
    for pause in RETRY_PAUSES {
        if command.run().is_ok() {
            return Ok(());
        }
        thread::sleep(pause);
    }
    Ok(command.run()?)
}
