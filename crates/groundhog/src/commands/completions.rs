//! `groundhog completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::error::CliError;
use crate::output;

/// Print a script that lets a shell complete commands and flags
#[derive(Args)]
#[command(after_help = "Example:
  groundhog completions bash > ~/.local/share/bash-completion/completions/groundhog")]
pub(crate) struct Completions {
    /// The shell that will run it
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Result<(), CliError> {
        // The generator panics if it cannot write, as it could not to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "groundhog", &mut script);
        output::print_text(&String::from_utf8_lossy(&script))
    }
}
