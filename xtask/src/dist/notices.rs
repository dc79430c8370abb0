//! The licences of the libraries in the binary, most of which ask to be passed on with it.

use std::fmt::Write;

use anyhow::Result;
use groundhog_bench::workspace;
use xshell::cmd;

use crate::metadata::{self, Package};

const NOTICE_NAMES: &[&str] = &["LICENSE", "LICENCE", "COPYING", "NOTICE"];
/// Written with the bundle, for the packages in it.
const STUDIO_NOTICES: &str = "crates/groundhog-studio/dist/notices.txt";

pub(super) fn text() -> Result<String> {
    let sh = workspace::shell()?;
    let linked = cmd!(sh, "cargo tree --locked --package groundhog --prefix none")
        .args(["--edges", "normal,no-proc-macro"])
        .read()?;
    let mut text = String::from("Groundhog is built with these libraries.\n");
    for Package { name, version, license, manifest_path, source, .. } in metadata::packages()? {
        let title = format!("{name} v{version}");
        if source.is_none() || !linked.lines().any(|line| line == title) {
            continue;
        }
        writeln!(text, "\n======== {title} ({})", license.unwrap_or_default())?;
        for path in sh.read_dir(manifest_path.with_file_name(""))? {
            let file = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if path.is_file() && NOTICE_NAMES.iter().any(|name| file.starts_with(name)) {
                write!(text, "\n{}", String::from_utf8_lossy(&sh.read_binary_file(&path)?))?;
            }
        }
    }
    write!(text, "\n{}", sh.read_file(STUDIO_NOTICES)?)?;
    Ok(text)
}
