//! `groundhog verify`.

use std::path::PathBuf;

use clap::Args;
use groundhog_domain::{Checks, Report};
use serde::Serialize;

use crate::config::Config;
use crate::error::CliError;
use crate::{output, progress, saved_head};

/// Check every checksum, batch and index, changing nothing. Safe beside a running server
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog verify --against head.json")]
pub(crate) struct Verify {
    /// Also recompute every hash, and check every retirement and succession
    #[arg(long)]
    chain: bool,
    /// Also prove that the log still starts with the history that `groundhog head` saved in FILE
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

#[derive(Serialize)]
struct VerifyOutput<'a> {
    ok: bool,
    #[serde(flatten)]
    report: &'a Report,
}

impl Verify {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let against = self.against.as_deref().map(saved_head::read).transpose()?;
        let report = groundhog_domain::verify(
            config.location.log_dir(),
            config.options(),
            Checks { chain: self.chain, against },
            &mut progress::bar("verifying"),
        )?;
        output::print_json(&VerifyOutput { ok: report.failure.is_none(), report: &report })?;
        let hint = match against {
            Some(_) => {
                "if `groundhog verify --chain` passes, this log is sound but is not the one that had that head"
            }
            None => "restore a copy, or keep what is intact with `groundhog salvage DEST`",
        };
        match report.failure {
            // The message about an index says what to do.
            Some(damage) if damage.file.extension() == Some("idx".as_ref()) => {
                Err(CliError::damage(damage))
            }
            Some(damage) => Err(CliError::damage(damage).hint(hint)),
            None => Ok(()),
        }
    }
}
