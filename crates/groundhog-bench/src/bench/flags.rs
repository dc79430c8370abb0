//! The flags of a benchmark run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};

use crate::sample::EVENTS_PER_STREAM;
use crate::workspace::TEMP_DIR;

#[derive(Args)]
#[command(about = None)]
pub(super) struct Flags {
    /// Every row's ID, and whether it is selected.
    #[arg(skip)]
    pub(super) selection: BTreeMap<String, bool>,
    /// The Groundhog binary [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    pub(super) bin: Option<PathBuf>,
    /// The program of the store rows [default: a release build of groundhog-bench-store]
    #[arg(long, value_name = "PATH")]
    pub(super) store_bin: Option<PathBuf>,
    /// Whom to compare with; `none` runs Groundhog alone, for profiling
    #[arg(long, value_delimiter = ',', default_value = "redis,postgres,sqlite,duckdb")]
    pub(super) peers: Vec<Peer>,
    /// How many rounds each server runs for a row
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    pub(super) rounds: u16,
    /// The length of a round
    #[arg(long, default_value = "1", value_parser = seconds)]
    pub(super) seconds: Duration,
    /// The size of the log that is loaded, read or queried; the scale rows and bucket-start use ten
    /// times as many, and some rows a fifth
    #[arg(long, default_value_t = 1_000_000, value_parser = events)]
    pub(super) events: u64,
    /// How many clients read streams, keys and rows at once
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u16).range(1..=64))]
    pub(super) readers: u16,
    /// Real payloads, one JSON value a line, in place of the seeded ones of 300 B (but for queries)
    #[arg(long, value_name = "FILE")]
    pub(super) payloads: Option<PathBuf>,
    /// Also save the rows in this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub(super) json: Option<PathBuf>,
    /// Decides the payloads and the order of keys
    #[arg(long, default_value_t = 1)]
    pub(super) seed: u64,
    /// Where the servers keep their data, which should be a real disk
    #[arg(long, default_value = TEMP_DIR)]
    pub(super) dir: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Peer {
    Redis,
    Postgres,
    Sqlite,
    Duckdb,
    None,
}

impl Flags {
    pub(super) fn is_selected(&self, row: &str) -> bool {
        *self.selection.get(row).unwrap_or_else(|| panic!("{row} is not in the list of row IDs"))
    }

    pub(super) fn is_any_selected(&self, group: &str) -> bool {
        self.selection.iter().any(|(row, &is_selected)| is_selected && row.starts_with(group))
    }

    /// The size of the log in rows that are many, and that load a log each.
    pub(super) fn short_log_events(&self) -> u64 {
        self.events / 5
    }
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse()?;
    ensure!((0.01..=600.0).contains(&seconds), "it must be from 0.01 to 600");
    Ok(Duration::from_secs_f64(seconds))
}

fn events(text: &str) -> Result<u64> {
    let events: u64 = text.parse()?;
    ensure!(
        (EVENTS_PER_STREAM..=50_000_000).contains(&events)
            && events.is_multiple_of(EVENTS_PER_STREAM),
        "it must be a multiple of {EVENTS_PER_STREAM}, up to 50000000"
    );
    Ok(events)
}
