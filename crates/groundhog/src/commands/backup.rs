//! `groundhog backup`.

use std::path::PathBuf;

use clap::Args;
use groundhog_domain::store::{CopyError, Error};

use crate::config::{Config, reject_unexpanded_path};
use crate::error::CliError;
use crate::output::{self, events, print_message};
use crate::{owner, progress};

/// Copy the log into another data directory or a bucket, or add what is new to an earlier backup
/// there. Safe beside a running server
#[derive(Args)]
#[command(
    after_help = "Example:\n  groundhog backup /mnt/backup && groundhog verify --data-dir /mnt/backup"
)]
pub(crate) struct Backup {
    /// The backup's data directory, or s3://BUCKET/PREFIX
    dest: PathBuf,
}

impl Backup {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        reject_unexpanded_path("DEST", &self.dest)?;
        let copy = config.location.resolve_destination(&self.dest)?;
        if copy.resolved().starts_with(config.location.resolved()) {
            return Err(CliError::input("DEST must lead outside the log that is being backed up"));
        }
        copy.check_is_not_inside_a_log()?;
        let (from, to) = (config.location.log_dir(), copy.log_dir());
        owner::check(&to)?;
        let (backed_up, log) = groundhog_domain::backup(
            (&from, config.options()),
            (&to, config.options_at(&copy)),
            &mut progress::two_passes("copying", "reading back"),
        )
        .map_err(map_copy_error)?;
        // A backup that was once queried has indexes, and those hold values from payloads.
        groundhog_views::drop_outdated(&copy.views_dir(), &log).map_err(CliError::operational)?;
        log.close()?;
        output::print_json(&backed_up)?;
        print_message(format_args!(
            "copied {} to {}, which now has {}",
            events(backed_up.events_copied),
            copy,
            events(backed_up.head.count)
        ));
        Ok(())
    }
}

fn map_copy_error(error: CopyError) -> CliError {
    match error {
        CopyError::Store(error @ Error::Locked { .. }) => CliError::from(error)
            .hint("a backup cannot be added to while it is being served or written"),
        CopyError::Store(error) => error.into(),
        CopyError::OtherHistory { dir, head } => CliError::input(format!(
            "{} is not an earlier backup of this log, which does not start with its {}",
            dir.display(),
            events(head.count)
        ))
        .hint("nothing was copied. Choose another DEST, or move that one away"),
        CopyError::BadEvent { .. } | CopyError::WrongHead { .. } => {
            CliError::damage(format!("the backup is not complete, because {error}"))
                .hint("`groundhog verify --chain` checks the log, and with --data-dir the backup")
        }
    }
}
