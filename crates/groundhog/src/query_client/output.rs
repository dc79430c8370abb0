//! Prints query results: unchanged to a pipe, and as tables on a terminal.

use std::io::{self, IsTerminal};

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::client::ApiResponse;
use crate::error::CliError;
use crate::output::{self, print_message};
use crate::printable::printable;
use crate::source::Source;
use crate::table::{Column, Row, table};

/// A query's result, or else only the `message` of a script's `tenant` statement.
#[derive(Deserialize, Default)]
#[serde(default)]
struct QueryResult<'a> {
    message: Option<String>,
    kind: String,
    affected: u64,
    columns: Vec<Column>,
    #[serde(borrow)]
    rows: Vec<Row<'a>>,
    statements: Vec<QueryResult<'a>>,
}

#[derive(Deserialize)]
struct ResultMetadata {
    #[serde(default)]
    warnings: Vec<String>,
    #[serde(default)]
    duplicate: bool,
}

#[derive(Deserialize, Serialize)]
struct Steps<'a> {
    #[serde(borrow, default)]
    steps: Vec<&'a RawValue>,
}

pub(crate) fn print_result(
    response: &ApiResponse,
    source: &Source,
    is_dry_run: bool,
) -> Result<(), CliError> {
    let result: &RawValue = response.json()?;
    print_results(&[result], &result, source)?;
    if parse::<ResultMetadata>(result)?.duplicate {
        print_message(
            "duplicate: an earlier query with this --batch-id made this write, so nothing was written",
        );
    } else if is_dry_run {
        print_message("dry run: nothing was written");
    }
    Ok(())
}

/// Shows the steps that were done, also by a script that then failed, and counts them.
pub(crate) fn print_steps(response: &ApiResponse, source: &Source) -> Result<usize, CliError> {
    let done: Steps<'_> = response.json()?;
    if response.status.is_success() || !done.steps.is_empty() {
        print_results(&done.steps, &done, source)?;
    }
    Ok(done.steps.len())
}

fn print_results(
    results: &[&RawValue],
    body: &impl Serialize,
    source: &Source,
) -> Result<(), CliError> {
    let is_terminal = io::stdout().is_terminal();
    if !is_terminal {
        output::print_json(body)?;
    }
    for (index, result) in results.iter().enumerate() {
        if is_terminal {
            let gap = if index > 0 { "\n" } else { "" };
            output::print_text(&format!("{gap}{}", parse::<QueryResult<'_>>(result)?.to_text()))?;
        }
        for warning in parse::<ResultMetadata>(result)?.warnings {
            print_message(format_args!("warning: {}", source.prefix_message(warning)));
        }
    }
    Ok(())
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T, CliError> {
    serde_json::from_str(json.get()).map_err(output::print_error)
}

impl QueryResult<'_> {
    fn to_text(&self) -> String {
        let plural = if self.affected == 1 { "" } else { "s" };
        let rows = format!("{} row{plural}", HumanCount(self.affected));
        match (&self.message, self.kind.as_str()) {
            (Some(message), _) => printable(message) + "\n",
            (_, "atomic") => Vec::from_iter(self.statements.iter().map(Self::to_text)).join("\n"),
            (_, "selected") => format!("{}({rows})\n", table(&self.columns, &self.rows)),
            // An insert may have made up its ids, and this is where they are first seen.
            (_, "inserted") => format!("{}inserted {rows}\n", table(&self.columns, &self.rows)),
            (_, done) => format!("{done} {rows}\n"),
        }
    }
}
