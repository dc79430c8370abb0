//! `groundhog append`.

use clap::Args;
use serde::{Serialize, Serializer};

use crate::config::Config;
use crate::error::CliError;
use crate::loading::{self, Counts, LoadFlags};
use crate::output::{self, print_message};

/// Load JSON or NDJSON into a stream. Checks all of it first, and is safe to rerun
#[derive(Args)]
#[command(after_help = "Example:
  groundhog append --source shop --stream orders --key id orders.ndjson
  curl -fsS \"$API/customers\" | groundhog append --source crm --stream customers --records data --key id --sync")]
pub(crate) struct Append {
    #[command(flatten)]
    flags: LoadFlags,
}

/// An object whose members keep their order.
struct Report(Counts);

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl Append {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let load = if self.flags.sync { loading::sync } else { loading::load };
        let counts = load(&self.flags, config)?;
        let rows = Vec::from_iter(counts.iter().map(|(name, count)| (*name, count.to_string())));
        output::print_table_or_json(&rows, &Report(counts))?;
        if self.flags.dry_run {
            print_message("this was a dry run: nothing was appended");
        }
        Ok(())
    }
}
