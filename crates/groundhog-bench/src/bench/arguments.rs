//! The command line: the rows to run, and the flags.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use clap::Args;

use super::flags::Flags;
use super::workloads;

static ROWS: LazyLock<Vec<String>> = LazyLock::new(workloads::ids);

/// The arguments of `cargo xtask bench`.
#[derive(Args)]
#[command(after_long_help = format!("Rows:\n  {}", ROWS.join("\n  ")))]
pub struct Arguments {
    /// Rows, the first words of some (as in `api` or `api-v1`), or `all` [default: all but bucket
    /// and scale]
    #[arg(value_parser = parse_row_or_group)]
    rows: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

impl Arguments {
    pub(super) fn into_flags(self) -> Flags {
        let is_selected = |row: &str| match self.rows.is_empty() {
            true => !row.starts_with("scale") && !row.starts_with("bucket"),
            false => self.rows.iter().any(|name| matches_row(name, row)),
        };
        let selection = ROWS.iter().map(|row| (row.clone(), is_selected(row))).collect();
        Flags { selection, ..self.flags }
    }
}

fn matches_row(name: &str, row: &str) -> bool {
    name == "all" || format!("{row}-").starts_with(&format!("{name}-"))
}

fn parse_row_or_group(name: &str) -> Result<String> {
    ensure!(ROWS.iter().any(|row| matches_row(name, row)), "--help lists the rows");
    Ok(name.into())
}
