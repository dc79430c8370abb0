//! The command line: which commands there are, and the flags that they share.

use clap::{Parser, Subcommand};

use crate::commands::{
    Append, Backup, Completions, Erase, Export, Head, Import, Init, Query, Read, Retire, Run,
    Salvage, Seal, Serve, Streams, Studio, Verify,
};
use crate::config::{Config, LogFlags, ServingFlags};
use crate::error::CliError;

const AFTER_HELP: &str = "\
Flags with no command mean `serve`. Flags beat GROUNDHOG_<SECTION>__<KEY> variables, which beat the file.

Exit codes:
  0  done
  1  operational failure
  2  bad arguments, configuration or input
  3  damage found
  4  unsupported mode or format version

Example:
  groundhog --data-dir ./data --listen 127.0.0.1:3000";

/// A durable, hash-chained log of JSON events
#[derive(Parser)]
#[command(name = "groundhog", version, arg_required_else_help = true, after_help = AFTER_HELP)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serving: ServingFlags,
    #[command(flatten)]
    log: LogFlags,
}

#[derive(Subcommand)]
enum Command {
    Init(Init),
    Serve(Serve),
    Studio(Studio),
    Append(Append),
    Read(Read),
    Streams(Streams),
    Retire(Retire),
    Erase(Erase),
    Query(Query),
    Run(Run),
    Seal(Seal),
    Head(Head),
    Export(Export),
    Import(Import),
    Backup(Backup),
    Verify(Verify),
    Salvage(Salvage),
    Completions(Completions),
}

impl Cli {
    pub(crate) fn run(self) -> Result<(), CliError> {
        let Self { command, serving, log } = self;
        let config = || {
            let config = Config::load(&log, &ServingFlags::default())?;
            config.check_is_not_beside_the_log().map(|()| config)
        };
        match command.unwrap_or(Command::Serve(Serve::default())) {
            Command::Serve(serve) => serve.run(&log, serving),
            Command::Studio(studio) => studio.run(&log, serving),
            _ if serving != ServingFlags::default() => Err(CliError::input(
                "--listen, --socket, --schema and --read-only are for `serve`: other commands find the server by its log",
            )),
            Command::Init(init) => init.run(log),
            Command::Append(append) => append.run(&config()?),
            Command::Read(read) => read.run(&config()?),
            Command::Streams(streams) => streams.run(&config()?),
            Command::Retire(retire) => retire.run(&config()?),
            Command::Erase(erase) => erase.run(&config()?),
            Command::Completions(completions) => completions.run(),
            Command::Query(query) => query.run(&config()?),
            Command::Run(run) => run.run(&config()?),
            Command::Seal(seal) => seal.run(&config()?),
            Command::Head(head) => head.run(&config()?),
            Command::Export(export) => export.run(&config()?),
            Command::Import(import) => import.run(&config()?),
            Command::Backup(backup) => backup.run(&config()?),
            Command::Verify(verify) => verify.run(&config()?),
            Command::Salvage(salvage) => salvage.run(&config()?),
        }
    }
}
