//! Results on standard output, and messages on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use serde::Serialize;

use crate::error::CliError;
use crate::printable::{printable, printable_json};

/// Prints one JSON value: indented on a terminal, and otherwise on one line.
pub(crate) fn print_json(value: &impl Serialize) -> Result<(), CliError> {
    let text = if io::stdout().is_terminal() {
        serde_json::to_string_pretty(value).map(|text| printable_json(&text))
    } else {
        serde_json::to_string(value)
    };
    print_text(&(text.map_err(print_error)? + "\n"))
}

/// Prints `rows` as a table on a terminal, and otherwise `value` as JSON.
pub(crate) fn print_table_or_json(
    rows: &[(&str, String)],
    value: &impl Serialize,
) -> Result<(), CliError> {
    if !io::stdout().is_terminal() {
        return print_json(value);
    }
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let lines = rows.iter().map(|(label, text)| format!("{label:width$}  {}\n", printable(text)));
    print_text(&lines.collect::<String>())
}

/// A broken pipe is not an error, and must not hide the exit code of what was found.
pub(crate) fn print_text(text: &str) -> Result<(), CliError> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(print_error(error)),
        _ => Ok(()),
    }
}

pub(crate) fn print_error(error: impl Display) -> CliError {
    CliError::operational(format!("cannot print the result: {error}"))
}

/// Prints a line to standard error. A write error is ignored, since a server outlives the reader of
/// its messages.
pub(crate) fn print_message(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub(crate) fn events(count: u64) -> String {
    format!("{} event{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Sends what the libraries log, such as a torn write or a full disk, to standard error.
pub(crate) fn init_logging() {
    let format = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false);
    format.log_internal_errors(false).init();
}
