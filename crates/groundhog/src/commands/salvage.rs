//! `groundhog salvage`.

use std::path::PathBuf;

use clap::Args;
use groundhog_domain::{Error, salvage};

use crate::config::Config;
use crate::error::CliError;
use crate::output::{self, events, print_message};
use crate::{owner, progress};

/// Copy a damaged log, up to the damage, into a new data directory. Changes nothing in place
#[derive(Args)]
#[command(
    after_help = "Example:\n  groundhog salvage ./rescued && groundhog serve --data-dir ./rescued"
)]
pub(crate) struct Salvage {
    /// The new data directory
    dest: PathBuf,
}

impl Salvage {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let copy = config.location.resolve_destination(&self.dest)?;
        if copy.is_in_bucket() {
            return Err(CliError::input("DEST must be a directory")
                .hint("`groundhog backup` can then copy it to a bucket"));
        }
        if copy.resolved().starts_with(config.location.resolved()) {
            return Err(CliError::input("DEST must lead outside the log that is being salvaged"));
        }
        owner::check(&copy.log_dir())?;
        let outcome = salvage(
            config.location.log_dir(),
            copy.log_dir(),
            config.options(),
            &mut progress::bar("copying"),
        )
        .map_err(|error| match error {
            Error::Store(error) => error.into(),
            other => CliError::operational(other),
        })?;
        output::print_json(&outcome)?;
        let salvaged = outcome.copied;
        print_message(format_args!("copied {} to {}", events(salvaged.head.count), copy));
        match &salvaged.failure {
            Some(damage) => print_message(format_args!(
                "left behind at least {}, because {damage}",
                events(salvaged.events_beyond)
            )),
            None => print_message("that is the whole log"),
        }
        if outcome.erased_again > 0 {
            print_message(format_args!(
                "logged a new erasure for {}, whose payloads were gone and whose erasure was lost",
                events(outcome.erased_again)
            ));
        }
        print_message(format_args!("serve the copy with `groundhog serve {}`", copy.flags()));
        Ok(())
    }
}
