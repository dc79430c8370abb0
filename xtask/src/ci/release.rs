//! The three ways in which Groundhog leaves this checkout.

use anyhow::Result;
use groundhog_bench::fixtures;
use groundhog_bench::workspace::{self, TEMP_DIR};
use xshell::{Shell, cmd};

use crate::{dist, metadata};

pub(super) fn install(sh: &Shell) -> Result<()> {
    let elsewhere = tempfile::tempdir_in(TEMP_DIR)?;
    sh.change_dir(elsewhere.path());
    sh.set_var("CARGO_TARGET_DIR", workspace::target().join("ci/install"));
    let checkout = workspace::root();
    cmd!(sh, "cargo install --locked --git file://{checkout} --root . groundhog").run()?;
    fixtures::check_binary(&elsewhere.path().join("bin"))
}

pub(super) fn unpack(sh: &Shell) -> Result<()> {
    let archive = dist::archive()?;
    let elsewhere = tempfile::tempdir_in(TEMP_DIR)?;
    sh.change_dir(elsewhere.path());
    cmd!(sh, "tar -xzf {archive} --strip-components=1").run()?;
    fixtures::check_binary(elsewhere.path())
}

pub(super) fn package(sh: &Shell) -> Result<()> {
    // Cargo caches a packaged crate under its version and the output directory's path, so with a
    // path used before it would verify each crate against stale copies of the others.
    let output = tempfile::tempdir_in(TEMP_DIR)?;
    sh.set_var("CARGO_TARGET_DIR", output.path());
    let publishable = metadata::packages()?
        .into_iter()
        .filter(|package| package.source.is_none() && package.publish != Some(Vec::new()))
        .map(|package| format!("--package={}", package.name));
    Ok(cmd!(sh, "cargo package --locked --allow-dirty").args(publishable).run()?)
}
