//! The command-line arguments.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};

use crate::workspace::TEMP_DIR;

/// The rate for which every part of the load states its own rate.
pub(super) const BASE_EVENTS_PER_SECOND: u32 = 5_000;

/// The arguments of `cargo xtask soak`.
#[derive(Args)]
pub struct Flags {
    /// The Groundhog binary [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    pub(super) bin: Option<PathBuf>,
    /// Where the log and its backup go, which should be a real disk. Each million events take 0.5 GB
    #[arg(long, default_value = TEMP_DIR)]
    pub(super) dir: PathBuf,
    /// The length of the load. Memory is only level if the caches fill in its first half
    #[arg(long = "minutes", value_name = "MINUTES", default_value = "60", value_parser = minutes)]
    pub(super) length: Duration,
    /// Events appended in a second. Reads and row writes keep in proportion
    #[arg(long, default_value_t = 15_000, value_parser = value_parser!(u32).range(100..=200_000))]
    rate: u32,
    /// Decides the payloads, and what is read
    #[arg(long, default_value_t = 1)]
    pub(super) seed: u64,
    /// Where the resource samples are saved [default: target/soak.json]
    #[arg(long, value_name = "FILE")]
    pub(super) json: Option<PathBuf>,
    /// Report a slow append or growth, but fail only for a wrong response
    #[arg(long)]
    pub(super) report_only: bool,
}

impl Flags {
    /// The period of a workload that has `per_second` ticks at the base rate.
    pub(super) fn period(&self, per_second: u32) -> Duration {
        Duration::from_secs(1) * BASE_EVENTS_PER_SECOND / self.rate / per_second
    }
}

fn minutes(text: &str) -> Result<Duration> {
    let minutes: f64 = text.parse()?;
    ensure!((0.05..=300.0).contains(&minutes), "it must be from 0.05 to 300");
    Ok(Duration::from_secs_f64(minutes * 60.0))
}
