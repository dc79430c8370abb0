//! Where the checkout, its build output and scratch space are.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;
use xshell::{Shell, cmd};

/// For work outside the checkout. Unlike `/tmp` it is on a disk, and its path is short enough for
/// a socket's.
pub const TEMP_DIR: &str = "/var/tmp";

/// The top of the checkout.
pub fn root() -> PathBuf {
    let mut path = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    path.pop();
    path.pop();
    path
}

/// Cargo's output directory.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// A shell at the top of the checkout.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// A directory in `parent` that other users, such as PostgreSQL's, may pass through.
pub fn shared_tempdir(parent: &Path) -> Result<TempDir> {
    let dir = tempfile::Builder::new().prefix("groundhog-").tempdir_in(parent);
    let dir = dir.with_context(|| format!("cannot make a directory in {}", parent.display()))?;
    fs::set_permissions(dir.path(), fs::Permissions::from_mode(0o755))?;
    Ok(dir)
}

/// Copies `from` to `to`, which must not exist. Holes in files stay holes.
pub(crate) fn copy_dir(from: &Path, to: &Path) -> Result<()> {
    let sh = shell()?;
    Ok(cmd!(sh, "cp -R {from} {to}").quiet().run()?)
}

/// Builds the server for release, and returns the binary's path.
pub fn build_groundhog() -> Result<PathBuf> {
    groundhog(None)
}

pub(crate) fn groundhog(binary: Option<&Path>) -> Result<PathBuf> {
    program("groundhog", binary)
}

/// `binary` if one was given, and otherwise a release build of `package`.
pub(crate) fn program(package: &str, binary: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = binary {
        return Ok(std::path::absolute(path)?);
    }
    let sh = shell()?;
    cmd!(sh, "cargo build --locked --release --package {package}").run()?;
    Ok(target().join("release").join(package))
}
