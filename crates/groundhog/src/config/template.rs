//! The file that `init` writes.

use std::path::Path;

use figment::Figment;
use groundhog_http::Settings;

use super::location::Location;
use super::{LogFlags, ServingFlags, flags, layers, reject_unexpanded_path, store};
use crate::error::CliError;

/// The text of a new configuration file for the log that `log` picks.
pub(crate) fn template(log: &LogFlags) -> Result<String, CliError> {
    let overrides = flags::get_overrides(log, &ServingFlags::default());
    let mut location =
        Location::new(&layers::merge(Figment::new(), overrides)?.data, Path::new(""));
    // The flag is relative to the working directory, where the file may not be.
    if log.data_dir.is_some() {
        location.dir = std::path::absolute(&location.dir).map_err(CliError::operational)?;
        reject_unexpanded_path("the absolute path of --data-dir", &location.dir)?;
    }
    let dir = quoted(&Path::new(".").join(&location.dir))?;
    let prefix = quoted(Path::new(&location.prefix))?;
    let store = location.bucket.as_deref().map_or(String::new(), |bucket| {
        format!(
            "# The log is in this bucket instead, and <dir> has only a cache.\nstore = {:?}\n",
            store::url(bucket)
        )
    });
    let socket = quoted(&location.default_socket())?;
    let Settings { default_limit, max_limit, .. } = Settings::default();
    Ok(format!(
        r#"# Paths are relative to this file. Flags and GROUNDHOG_<SECTION>__<KEY> variables override it.

[data]
# The log is in <dir>/<prefix>/.
dir = {dir}
prefix = {prefix}
{store}
[server]
socket = {socket}
# Serve TCP too. Any address but loopback needs a token.
# listen = "127.0.0.1:3000"
# Unless this is empty, every request must send it as `Authorization: Bearer <token>`.
token = ""

[replay]
# The events in a page when a request names no limit, and the most that it may ask for.
default_limit = {default_limit}
max_limit = {max_limit}
"#
    ))
}

/// A path has no control characters here, and for the rest TOML's escapes are JSON's.
fn quoted(path: &Path) -> Result<String, CliError> {
    serde_json::to_string(path).map_err(|_| {
        CliError::input(format!("{} is not UTF-8, so TOML cannot hold it", path.display()))
    })
}
