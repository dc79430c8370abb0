//! What went wrong, where in the text, and what to do about it.

use std::fmt;

use crate::type_error::TypeError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in the text that was parsed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    pub(crate) fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub(crate) fn of(self, text: &str) -> &str {
        text.get(self.start..self.end).unwrap_or_default()
    }
}

/// A location in the text of a query or script.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceLocation {
    /// The line, from 1.
    pub line: usize,
    /// The character within that line, from 1.
    pub column: usize,
    /// The bytes to underline.
    pub bytes: std::ops::Range<usize>,
}

impl SourceLocation {
    pub(crate) fn new(span: Span, text: &str) -> Self {
        let before = text.get(..span.start).unwrap_or(text).trim_start_matches('\u{feff}');
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            bytes: span.start..span.end,
        }
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// What the caller can do about an [`Error`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text does not parse.
    Syntax,
    /// The query does not fit the schema, its parameters or the rows.
    Invalid,
    /// A value has the wrong type for an operator, a function or its schema.
    TypeMismatch,
    /// An `insert` has an id that is in use.
    DuplicateId,
    /// An `expect` met another number of rows. It holds the code after `else`, if there is one.
    ExpectFailed(Option<String>),
    /// The tenant has no collection of this name.
    UnknownCollection(String),
    /// The query must be narrowed.
    Limit,
    /// The caller asked for it to stop.
    Cancelled,
    /// The rows could not be read. The error's `source` has the cause.
    Storage,
}

impl ErrorKind {
    /// Whether the values in rows can cause it, as opposed to the text or the resources.
    pub(crate) fn is_data_error(&self) -> bool {
        matches!(self, Self::Invalid | Self::TypeMismatch | Self::ExpectFailed(_))
    }
}

/// Why a query failed. It prints as one line, with no control characters.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// Replaces `message` once the text is known.
    type_error: Option<TypeError>,
    span: Option<Span>,
    location: Option<SourceLocation>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// Wraps a failure of a [`Tenant`](crate::Tenant).
    pub fn storage(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let source = source.into();
        let mut error = Self::new(ErrorKind::Storage, source.to_string());
        error.0.source = Some(source);
        error
    }

    /// What the caller can do about it.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// A stable name for its kind, or the code that a failed `expect … else` chose.
    pub fn code(&self) -> &str {
        match self.kind() {
            ErrorKind::Syntax => "syntax_error",
            ErrorKind::Invalid => "invalid_query",
            ErrorKind::TypeMismatch => "type_mismatch",
            ErrorKind::DuplicateId => "duplicate_id",
            ErrorKind::ExpectFailed(code) => code.as_deref().unwrap_or("expect_failed"),
            ErrorKind::UnknownCollection(_) => "unknown_collection",
            ErrorKind::Limit => "limit_exceeded",
            ErrorKind::Cancelled => "cancelled",
            ErrorKind::Storage => "storage_error",
        }
    }

    /// The cause and the suggested fix, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The part of the text that caused it, if one did.
    pub fn location(&self) -> Option<&SourceLocation> {
        self.0.location.as_ref()
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref());
        Self(Box::new(Details {
            kind,
            message,
            type_error: None,
            span: None,
            location: None,
            source: None,
        }))
    }

    pub(crate) fn syntax(span: Span, message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Syntax, message).at(span)
    }

    pub(crate) fn invalid(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An error of the kind [`ErrorKind::UnknownCollection`].
    pub fn unknown_collection(name: &str, message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::UnknownCollection(name.into()), message)
    }

    /// An error of the kind [`ErrorKind::TypeMismatch`].
    pub fn type_mismatch(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::TypeMismatch, message)
    }

    pub(crate) fn limit(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Keeps the first span given, which is the innermost and so the most exact.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Names the row in a type error that names none yet.
    pub(crate) fn in_row(mut self, row_id: Option<String>) -> Self {
        if let Some(type_error) = &mut self.0.type_error {
            type_error.row_id = type_error.row_id.take().or(row_id);
        }
        self
    }

    /// Turns the span into a line and column, on the way out of the crate.
    pub(crate) fn located(mut self, text: &str) -> Self {
        self.0.location = self.0.span.map(|span| SourceLocation::new(span, text));
        if let Some(type_error) = self.0.type_error.take() {
            let expression = self.0.span.unwrap_or_default().of(text);
            self.0.message = printable(&type_error.format_message(expression));
        }
        self
    }
}

impl From<TypeError> for Error {
    #[cold]
    fn from(type_error: TypeError) -> Self {
        let mut error = Self::type_mismatch("");
        error.0.type_error = Some(type_error);
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location() {
            Some(location) => write!(f, "{location}: {}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

/// Messages quote names and data, and end up on terminals.
pub(crate) fn printable(message: &str) -> String {
    let mut shown = String::with_capacity(message.len());
    for character in message.chars() {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}
