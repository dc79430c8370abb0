//! `cargo xtask dist`: the release archive for this platform.

mod notices;

use std::path::PathBuf;

use anyhow::Result;
use groundhog_bench::workspace;
use xshell::cmd;

use crate::metadata;

/// What goes beside the binary.
const DOCUMENTS: &[&str] = &["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

/// Builds `target/dist/groundhog-<version>-<platform>.tar.gz`, with its checksum beside it, and
/// returns its path. It holds one directory of the same name.
pub(crate) fn archive() -> Result<PathBuf> {
    let binary = workspace::build_groundhog()?;
    let name = format!("groundhog-{}-{}", env!("CARGO_PKG_VERSION"), metadata::host()?);
    let sh = workspace::shell()?;
    let dist = sh.create_dir(workspace::target().join("dist"))?;
    let staging = tempfile::tempdir_in(&dist)?;
    let contents = sh.create_dir(staging.path().join(&name))?;
    cmd!(sh, "cp -R {binary} {DOCUMENTS...} {contents}").run()?;
    sh.write_file(contents.join("THIRD-PARTY-NOTICES"), notices::text()?)?;

    let (staging, file) = (staging.path(), format!("{name}.tar.gz"));
    sh.change_dir(&dist);
    cmd!(sh, "tar -czf {file} --owner=0 --group=0 --sort=name -C {staging} {name}").run()?;
    sh.write_file(format!("{file}.sha256"), cmd!(sh, "sha256sum {file}").read()? + "\n")?;
    Ok(dist.join(file))
}
