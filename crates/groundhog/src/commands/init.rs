//! `groundhog init`.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use clap::Args;
use groundhog_domain::Log;
use groundhog_domain::store::{Error, StorageError, Store};
use tempfile::NamedTempFile;

use crate::config::{self, Config, LogFlags, ServingFlags};
use crate::error::CliError;
use crate::output::print_message;
use crate::owner;

/// Write groundhog.toml and an empty log, keeping whichever is already there
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog init /srv/orders")]
pub(crate) struct Init {
    /// Where to write them [default: the working directory]
    dir: Option<PathBuf>,
}

impl Init {
    pub(crate) fn run(self, mut flags: LogFlags) -> Result<(), CliError> {
        let path = match (self.dir, flags.config.take()) {
            (Some(_), Some(_)) => return Err(CliError::input("give DIR or --config, not both")),
            (None, Some(path)) => path,
            (dir, None) => dir.unwrap_or_default().join(config::FILE_NAME),
        };
        if path.symlink_metadata().is_ok() {
            print_message(format_args!("kept {}", path.display()));
        } else {
            config::reject_unexpanded_path("the path of the configuration file", &path)?;
            write_new(&path, &config::template(&flags)?).map_err(|e| {
                CliError::operational(format!("cannot write {}: {e}", path.display()))
            })?;
            print_message(format_args!("wrote {}", path.display()));
        }

        let config =
            Config::load(&LogFlags { config: Some(path), ..flags }, &ServingFlags::default())?;
        let dir = config.location.log_dir();
        owner::check(&dir)?;
        let created = match Store::open_or_create(&dir, config.options()) {
            Ok(store) => {
                let created = store.recovery().created;
                Log::new(store).close().map(|()| created)?
            }
            Err(Error::Locked { .. } | Error::Storage { cause: StorageError::NotClosed, .. }) => {
                false
            }
            Err(error) => return Err(error.into()),
        };
        let done = if created { "created an empty" } else { "kept the" };
        print_message(format_args!("{done} log in {}", config.location));
        Ok(())
    }
}

/// Writes the file whole or not at all, and for its owner alone, since it is where tokens go.
fn write_new(path: &Path, text: &str) -> io::Result<()> {
    let dir = Path::new(".").join(path.parent().unwrap_or(path));
    DirBuilder::new().recursive(true).mode(0o700).create(&dir)?;
    let mut file = NamedTempFile::new_in(&dir)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    File::open(dir)?.sync_all()
}
