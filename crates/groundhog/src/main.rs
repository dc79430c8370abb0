//! The `groundhog` program: configuration, commands, and the wiring between the libraries.
//!
//! Results go to standard output and everything else to standard error. No configured token
//! reaches either. What a log accepts and who is authorized is decided in the crates below this one.

mod cli;
mod client;
mod commands;
mod config;
mod error;
mod export;
mod import;
mod loading;
mod output;
mod owner;
mod printable;
mod progress;
mod query_client;
mod records;
mod replay;
mod runtime;
mod saved_head;
mod shutdown;
mod socket;
mod source;
mod table;
mod text_file;
mod utc;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    output::init_logging();
    match cli.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(),
    }
}
