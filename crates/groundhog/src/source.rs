//! Text in the query language, and errors that point into it.

use std::fmt::Display;
use std::path::Path;

use console::measure_text_width;
use groundhog_views::{Error, SchemaFile, query};

use crate::error::CliError;
use crate::printable::printable;
use crate::text_file;

/// As much as a request may carry.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// A line may be megabytes long, so only so many characters are shown on each side of an error's
/// location.
const CONTEXT_CHARS: usize = 60;

pub(crate) struct Source {
    /// The file's name as messages give it, if the text came from one.
    file: Option<String>,
    pub text: String,
}

impl Source {
    pub(crate) fn argument(text: String) -> Self {
        Self { file: None, text: normalize_line_endings(&text) }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, CliError> {
        let text = normalize_line_endings(&text_file::read_up_to(MAX_FILE_BYTES, path)?);
        Ok(Self { file: Some(path.display().to_string()), text })
    }

    pub(crate) fn standard_input() -> Result<Self, CliError> {
        text_file::read_standard_input(MAX_FILE_BYTES).map(Self::argument)
    }

    pub(crate) fn schema(&self) -> Result<SchemaFile, CliError> {
        SchemaFile::parse(&self.text).map_err(|error| match error {
            Error::Query(error) => self.parse_error(&error),
            error => self.error_at(error, None),
        })
    }

    pub(crate) fn parse_error(&self, error: &query::Error) -> CliError {
        self.error_at(error, error.location().map(|location| (location.line, location.column)))
    }

    /// `location` is a line and a column, both from 1.
    pub(crate) fn error_at(
        &self,
        message: impl Display,
        location: Option<(usize, usize)>,
    ) -> CliError {
        let excerpt = location.and_then(|(line, column)| self.excerpt(line, column));
        CliError::input(self.prefix_message(message) + &excerpt.unwrap_or_default())
    }

    pub(crate) fn prefix_message(&self, message: impl Display) -> String {
        printable(&match &self.file {
            Some(file) => format!("{file}: {message}"),
            None => message.to_string(),
        })
    }

    fn excerpt(&self, line: usize, column: usize) -> Option<String> {
        let text = self.text.split('\n').nth(line.checked_sub(1)?)?;
        let offset = |chars| text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
        let at = column.checked_sub(1)?;
        let (start, end) = (offset(at.saturating_sub(CONTEXT_CHARS)), offset(at + CONTEXT_CHARS));
        let shown = |text: &str| printable(&text.replace('\t', " "));
        let cut = |is_cut| if is_cut { "…" } else { "" };

        let before = format!("{}{}", cut(start > 0), shown(&text[start..offset(at)]));
        let after = shown(&text[offset(at)..end]) + cut(end < text.len());
        let indent = " ".repeat(measure_text_width(&before));
        let margin = " ".repeat(line.to_string().len());
        Some(format!("\n  {line} | {before}{after}\n  {margin} | {indent}^"))
    }
}

/// A comment runs to a line feed, so with bare carriage returns the first would hide all the rest.
fn normalize_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
