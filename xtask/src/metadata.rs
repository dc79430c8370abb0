//! The packages that Cargo knows of.

use std::path::PathBuf;

use anyhow::Result;
use groundhog_bench::workspace;
use serde::Deserialize;
use xshell::cmd;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) license: Option<String>,
    pub(crate) manifest_path: PathBuf,
    /// The registry that it comes from. `None` for the workspace's own.
    pub(crate) source: Option<String>,
    /// The registries that it may go to. `None` for any.
    pub(crate) publish: Option<Vec<String>>,
}

/// The workspace's packages, and all that they need on this platform.
pub(crate) fn packages() -> Result<Vec<Package>> {
    let sh = workspace::shell()?;
    let host = host()?;
    let json = cmd!(sh, "cargo metadata --locked --format-version 1 --filter-platform {host}");
    Ok(serde_json::from_str::<Metadata>(&json.read()?)?.packages)
}

/// This platform, such as `x86_64-unknown-linux-gnu`.
pub(crate) fn host() -> Result<String> {
    let sh = workspace::shell()?;
    Ok(cmd!(sh, "rustc --print host-tuple").read()?)
}
