//! `groundhog read`.

use std::io::{self, IsTerminal};

use clap::{Args, value_parser};
use rustix::fs::{FileType, fstat};

use crate::config::Config;
use crate::error::CliError;
use crate::progress;
use crate::replay::{self, Lines, Order, Selection};

/// Print events as NDJSON, and with --follow each new one as it comes
#[derive(Args)]
#[command(after_help = "Example:
  groundhog read --source shop --stream orders --follow
  groundhog read --record-key ord_1 --order desc --limit 1")]
pub(crate) struct Read {
    #[command(flatten)]
    selection: Selection,
    /// Stop after this many events
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Wait for new events, and resume after a restart of the server
    #[arg(long, short)]
    follow: bool,
}

impl Read {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let Self { selection, limit, follow } = self;
        match selection.order {
            Order::Desc if follow => {
                return Err(CliError::input("--follow cannot go with --order desc"));
            }
            Order::Asc if selection.before.is_some() => {
                return Err(CliError::input("--before needs --order desc"));
            }
            _ => {}
        }
        let mut lines = Lines::new(limit)?;
        if follow {
            replay::follow(config, selection, &mut lines)?;
        } else {
            let bar = is_saved_from_a_terminal().then(|| progress::events("reading", limit));
            replay::for_each_page(config, selection, |page| {
                bar.iter().for_each(|bar| bar.inc(page.len() as u64));
                Ok(lines.print(page))
            })?;
        }
        lines.finish()
    }
}

/// A bar would be drawn among the events, or among what a pipe's reader makes of them.
fn is_saved_from_a_terminal() -> bool {
    let is_file = |file: rustix::fs::Stat| FileType::from_raw_mode(file.st_mode).is_file();
    io::stderr().is_terminal() && fstat(io::stdout()).is_ok_and(is_file)
}
