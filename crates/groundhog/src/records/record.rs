//! One record's text, and errors with its location.

use std::fmt::Display;

use groundhog_canon::{self as canon, CanonicalJson};

use crate::error::CliError;
use crate::printable::printable;

pub(super) const ENCODING_HINT: &str =
    "save the file as UTF-8, or as UTF-16 with a byte-order mark, and uncompressed or gzipped";

/// A line and a character within it, both from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SourceLocation {
    pub line: u64,
    pub column: u64,
}

impl SourceLocation {
    pub(super) const START: Self = Self { line: 1, column: 1 };

    pub(crate) fn error_at(self, file: &str, message: impl Display) -> CliError {
        CliError::input(format!("{file}, {self}: {}", printable(&message.to_string())))
    }

    /// Moves past `text`.
    pub(super) fn advance(&mut self, mut text: &[u8]) {
        if let Some(last_break) = memchr::memrchr(b'\n', text) {
            self.line += 1 + memchr::memchr_iter(b'\n', &text[..last_break]).count() as u64;
            (self.column, text) = (1, &text[last_break + 1..]);
        }
        self.column += text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u64;
    }
}

impl Display for SourceLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.column {
            1 => write!(f, "line {}", self.line),
            column => write!(f, "line {}, column {column}", self.line),
        }
    }
}

/// A value whose brackets and quotes are closed. Nothing else about it has been checked.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub text: &'a [u8],
    pub file: &'a str,
    pub location: SourceLocation,
    /// How many bytes of the file have been read, for a progress bar.
    pub bytes_read: u64,
}

impl Record<'_> {
    pub(crate) fn error_at(&self, message: impl Display) -> CliError {
        self.location.error_at(self.file, message)
    }

    /// For an error from parsing [`text`](Self::text), whose locations are relative to the record's
    /// start.
    pub(crate) fn parse_error(&self, error: &canon::Error) -> CliError {
        let location = self.locate(error);
        let mut message = error.message().to_owned();
        if location.line > self.location.line {
            message += &format!(" (the record starts on line {})", self.location.line);
        }
        let cli_error = location.error_at(self.file, message);
        if str::from_utf8(self.text).is_err() || self.text.contains(&0) {
            return cli_error.hint(ENCODING_HINT);
        }
        // Such as the header of a CSV file, a comment or a code fence.
        match location == SourceLocation::START
            && !self.text.starts_with(b"{")
            && error.kind() == canon::ErrorKind::Syntax
        {
            true => cli_error.hint("the input must be JSON or NDJSON, with nothing before it"),
            false => cli_error,
        }
    }

    /// Where in the file such an error is.
    pub(crate) fn locate(&self, error: &canon::Error) -> SourceLocation {
        let (lines_in, column) = (error.line() as u64 - 1, error.column() as u64);
        let column = if lines_in == 0 { self.location.column + column - 1 } else { column };
        SourceLocation { line: self.location.line + lines_in, column }
    }

    pub(super) fn find_syntax_error(&self) -> Option<CliError> {
        CanonicalJson::parse(self.text).err().map(|error| self.parse_error(&error))
    }
}
