use std::fmt::Display;

/// Why a text was rejected, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} at line {}, column {}", .0.message, .0.line, .0.column)]
pub struct Error(Box<Located>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Located {
    kind: ErrorKind,
    message: String,
    line: usize,
    column: usize,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are not UTF-8, or an escape is a lone surrogate.
    Encoding,
    /// The text is not JSON, or not the type of value that was requested.
    Syntax,
    /// An object has two members of the same name.
    DuplicateMember,
    /// A double cannot stand for the number.
    Number,
    /// More than [`MAX_DEPTH`](crate::MAX_DEPTH) containers are nested.
    TooDeep,
    /// The canonical form passes 4 GiB.
    TooLarge,
    /// The caller's own, from [`Parser::error`](crate::Parser::error).
    Custom,
}

impl Error {
    /// The class of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line of the error, from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The character within that line, from 1.
    pub fn column(&self) -> usize {
        self.0.column
    }
}

/// An error that knows only its byte offset. It is boxed so that results fit in registers.
pub(super) struct OffsetError {
    pub(super) kind: ErrorKind,
    at: usize,
    message: String,
}

pub(super) type Parsed<T> = Result<T, Box<OffsetError>>;

impl OffsetError {
    #[cold]
    pub(super) fn new(kind: ErrorKind, at: usize, message: impl Display) -> Box<Self> {
        Box::new(Self { kind, at, message: message.to_string() })
    }

    #[cold]
    pub(super) fn expected(expected: &str, text: &str, at: usize) -> Box<Self> {
        let (before, rest) = text.split_at_checked(at).unwrap_or_default();
        let message = match describe_token(rest) {
            Some(found)
                if rest.starts_with([']', '}']) && before.trim_ascii_end().ends_with(',') =>
            {
                format!("JSON does not allow a trailing comma before {found}")
            }
            Some(found) => format!("expected {expected}, found {found}"),
            None => format!("expected {expected}, but the JSON ends"),
        };
        Self::new(ErrorKind::Syntax, at, message)
    }
}

/// The characters that look like a space and that [`describe_token`] names a no-break space.
pub const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];

/// Names the unexpected token at the start of `text`, for a syntax error that ends in "found …".
/// Returns `None` if `text` is empty.
pub fn describe_token(text: &str) -> Option<String> {
    const NON_FINITE_REMEDY: &str = "which JSON cannot represent; use null or a string";
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let word_length = unsigned.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let is_word = |word: &str| unsigned[..word_length].eq_ignore_ascii_case(word);
    Some(match text.chars().next()? {
        _ if is_word("NaN") => format!("NaN, {NON_FINITE_REMEDY}"),
        _ if is_word("Infinity") || is_word("Inf") => format!("Infinity, {NON_FINITE_REMEDY}"),
        space if NO_BREAK_SPACES.contains(&space) => {
            format!("a no-break space (U+{:04X})", u32::from(space))
        }
        character => format!("{character:?}"),
    })
}

/// The start of `text`, so that a message stays short however long the input is.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(64) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}

/// Turns offsets into lines and columns. It counts on from the previous error, so that a caller who
/// lists thousands of errors in one text still reads that text once.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Locator {
    at: usize,
    lines_before: usize,
    columns_before: usize,
}

impl Locator {
    pub(super) fn locate(&mut self, bytes: &[u8], error: OffsetError) -> Error {
        let OffsetError { kind, at, message } = error;
        if at < self.at {
            *self = Self::default();
        }
        let mut passed = &bytes[self.at..at];
        if let Some(last_break) = passed.iter().rposition(|&byte| byte == b'\n') {
            self.lines_before += passed.iter().filter(|&&byte| byte == b'\n').count();
            self.columns_before = 0;
            passed = &passed[last_break + 1..];
        }
        let starts_a_character = |byte: &&u8| **byte & 0xC0 != 0x80;
        self.columns_before += passed.iter().filter(starts_a_character).count();
        self.at = at;
        let (line, column) = (self.lines_before + 1, self.columns_before + 1);
        Error(Box::new(Located { kind, message, line, column }))
    }
}
