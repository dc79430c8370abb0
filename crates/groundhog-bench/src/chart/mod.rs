//! `cargo xtask chart`: the ratios of saved benchmark results, as one picture.

mod results;
mod svg;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::workspace;

/// The arguments of `cargo xtask chart`.
#[derive(Args)]
pub struct Flags {
    /// Files from `cargo xtask bench --json`. A row replaces one of its name and title in an
    /// earlier file
    #[arg(required = true, value_name = "FILE")]
    results: Vec<PathBuf>,
    /// Where the picture goes [default: docs/performance.svg]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Writes the chart.
pub fn run(flags: &Flags) -> Result<()> {
    let mut rows = Vec::new();
    for path in &flags.results {
        let saved = (|| results::parse(&fs::read_to_string(path)?))();
        rows.extend(saved.with_context(|| format!("cannot take results from {}", path.display()))?);
    }
    let groups = results::arrange(rows);
    ensure!(!groups.is_empty(), "no row has a ratio: run the benchmark with its peers");
    let path =
        flags.output.clone().unwrap_or_else(|| workspace::root().join("docs/performance.svg"));
    fs::write(&path, svg::draw(&groups))
        .with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}", path.display());
    Ok(())
}
