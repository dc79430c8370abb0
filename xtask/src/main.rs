//! Development tasks: CI, release archives, and the entry points of `groundhog-bench`.

mod ci;
mod dist;
mod metadata;

use clap::Parser;
use groundhog_bench::{bench, chart, fixtures, soak};

/// Development tasks for Groundhog
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure Groundhog beside Redis, PostgreSQL, SQLite and DuckDB
    ///
    /// `redis-server`, `postgres` and `python3` must be on PATH, and `npm` to fetch the webhooks.
    /// SQLite and DuckDB are installed from PyPI into target/bench.
    Bench(bench::Arguments),
    /// Draw the ratios of saved benchmark results into docs/performance.svg
    Chart(chart::Flags),
    /// Run every check that a change must pass
    Ci(ci::Flags),
    /// Build the release archive for this platform into target/dist
    Dist,
    /// Write GitHub's example webhooks and two sample logs into target/fixtures
    Fixtures(fixtures::Flags),
    /// Keep a server under a mixed load, and fail on a slow append, growth or a wrong response
    Soak(soak::Flags),
}

fn main() -> anyhow::Result<()> {
    remove_package_variables();
    match Task::parse() {
        Task::Bench(arguments) => bench::run(arguments)?,
        Task::Chart(flags) => chart::run(&flags)?,
        Task::Ci(flags) => ci::run(&flags)?,
        Task::Dist => println!("{}", dist::archive()?.display()),
        Task::Fixtures(flags) => fixtures::run(&flags)?,
        Task::Soak(flags) => soak::run(&flags)?,
    }
    Ok(())
}

/// `cargo run` describes this package in variables that ring's build script watches. Passed on,
/// they would make a build here and one in a shell each redo the other's, which takes minutes.
#[expect(unsafe_code, reason = "a shell of xshell's cannot unset a variable")]
fn remove_package_variables() {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            // SAFETY: no other thread has been started yet.
            unsafe { std::env::remove_var(&name) };
        }
    }
}
