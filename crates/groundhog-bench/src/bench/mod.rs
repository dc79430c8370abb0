//! `cargo xtask bench`: Groundhog beside Redis, PostgreSQL, SQLite and DuckDB.
//!
//! The servers of a row run side by side in alternating rounds, so that a machine that slows down
//! midway slows all of them. Timed replies are only counted; an audit outside the timed part
//! reads every acknowledged event back and compares it. Progress goes to standard error, and the
//! tables and the ranking to standard output. A missed floor is marked, and does not fail the run.

mod arguments;
mod baseline;
mod context;
mod flags;
mod measure;
mod process;
mod report;
mod workloads;

use std::fs::File;
use std::io::Write;
use std::{path, thread};

use anyhow::{Context, Result};

pub use self::arguments::Arguments;
use self::context::Bench;
use crate::client::Layout;
use crate::embedded::Database;
use crate::sample::{PAYLOAD_BYTES, Payloads, Sample};
use crate::server::Launcher;
use crate::workspace;

/// Runs the selected rows and prints their tables.
pub fn run(arguments: Arguments) -> Result<()> {
    let flags = &arguments.into_flags();
    // Made first, so that a bad path does not cost a whole run.
    let create = |path| File::create(path).with_context(|| format!("cannot write {path:?}"));
    let json = flags.json.as_ref().map(create).transpose()?;
    let payloads = match &flags.payloads {
        Some(path) => Payloads::from_file(path)?,
        None => Payloads::seeded(PAYLOAD_BYTES, flags.seed),
    };
    let sample = Sample::interleaved(&payloads, flags.events, flags.seed);
    let groundhog = workspace::groundhog(flags.bin.as_deref())?;
    let temp_dir = workspace::shared_tempdir(&path::absolute(&flags.dir)?)?;
    let launcher = Launcher { groundhog, temp_dir: temp_dir.path().into(), ..Launcher::default() };
    let bench = Bench { flags, launcher, sample: &sample };

    let legend = format_legend(&bench)?;
    let mut rows = Vec::new();
    // The rows that were finished are worth having even if a later one fails.
    let outcome = workloads::ALL.iter().try_for_each(|workload| workload(&bench, &mut rows));
    print!("{legend}{}{}", report::tables(&rows), report::ranking(&rows));
    if let Some(mut file) = json {
        writeln!(file, "{:#}", report::json(&legend, &rows))?;
    }
    outcome
}

fn format_legend(bench: &Bench) -> Result<String> {
    let versions = bench.systems(Layout::Log).into_iter().map(|s| bench.launcher.version(s));
    let engines = workloads::engines(bench.flags);
    let engines = engines.map(|engine| Ok(Database::open(engine, &[])?.version.clone()));
    Ok(format!(
        "{}; {} cores; payloads of {} B; medians of {} rounds of {:?}.\n\
             A ratio above 1 means that the first column is better than the best of the others.\n\
             A figure with a ratio of its own does not count towards its row's.\n\
             In brackets: CPU of the server + of the load generator, where 100% is one core.\n",
        versions.chain(engines).collect::<Result<Vec<_>>>()?.join(", "),
        thread::available_parallelism()?,
        bench.sample.payloads.mean_bytes(),
        bench.flags.rounds,
        bench.flags.seconds,
    ))
}
