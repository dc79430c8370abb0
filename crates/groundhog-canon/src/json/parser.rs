use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Display;

use super::CanonicalJson;
use super::canonicalizer::canonicalize;
use super::error::{Error, ErrorKind, Locator, OffsetError};
use super::policy::NumberPolicy;
use super::scan::{byte_at, container_end, whitespace_end};
use super::string::read_string;
use super::structural_index::StructuralIndex;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The type of a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// A number.
    Number,
    /// A string.
    String,
    /// An array.
    Array,
    /// An object.
    Object,
}

/// A strict pull parser, which reads an envelope and canonicalises the values in it in one pass.
///
/// The caller steps through the containers that it knows, reads one value for each member or
/// element, and spots repeats among those members itself. Any error but
/// [`TooDeep`](ErrorKind::TooDeep) and the caller's own ends the text.
///
/// ```
/// use groundhog_canon::{CanonicalJson, Parser};
///
/// let mut parser = Parser::new(br#"{"kind": "paid", "payload": {"b": 1.0, "a": []}}"#)?;
/// let (mut kind, mut payload) = (None, CanonicalJson::default());
/// parser.enter_object()?;
/// while let Some(name) = parser.next_member()? {
///     match &*name {
///         "kind" => kind = Some(parser.string()?),
///         "payload" => parser.canonical(&mut payload)?,
///         _ => return Err(parser.error("unknown member")),
///     }
/// }
/// parser.finish()?;
/// assert_eq!((kind.as_deref(), payload.as_str()), (Some("paid"), r#"{"a":[],"b":1}"#));
/// # Ok::<(), groundhog_canon::Error>(())
/// ```
#[derive(Debug)]
pub struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// A container has just opened, so no comma comes before its next item.
    just_opened: bool,
    structural_index: StructuralIndex,
    number_policy: NumberPolicy,
    locator: Cell<Locator>,
}

impl<'a> Parser<'a> {
    /// Checks that `bytes` are UTF-8, and skips one byte-order mark.
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let text = simdutf8::compat::from_utf8(bytes).map_err(|invalid| {
            let error =
                OffsetError::new(ErrorKind::Encoding, invalid.valid_up_to(), "invalid UTF-8");
            Locator::default().locate(bytes, *error)
        })?;
        let (structural_index, locator) = (StructuralIndex::of(bytes), Cell::default());
        Ok(Self {
            text,
            at: 0,
            just_opened: false,
            structural_index,
            number_policy: NumberPolicy::Round,
            locator,
        })
    }

    /// Sets the policy for numbers, which is [`NumberPolicy::Round`] by default.
    #[must_use]
    pub fn with_number_policy(mut self, number_policy: NumberPolicy) -> Self {
        self.number_policy = number_policy;
        self
    }

    /// The type of the next value, judged by its first character.
    #[inline]
    pub fn peek(&mut self) -> Result<Type, Error> {
        match self.token() {
            b'n' => Ok(Type::Null),
            b't' | b'f' => Ok(Type::Bool),
            b'-' | b'0'..=b'9' => Ok(Type::Number),
            b'"' => Ok(Type::String),
            b'[' => Ok(Type::Array),
            b'{' => Ok(Type::Object),
            _ => Err(self.expected("a value")),
        }
    }

    /// Reads a string, which is borrowed unless it has escapes.
    #[inline]
    pub fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        self.quoted("a string")
    }

    /// Steps into an object.
    #[inline]
    pub fn enter_object(&mut self) -> Result<(), Error> {
        self.just_opened = true;
        self.consume(b'{', "an object")
    }

    /// Reads the name of the next member, or steps out of the object and returns `None`.
    #[inline]
    pub fn next_member(&mut self) -> Result<Option<Cow<'a, str>>, Error> {
        if !self.next_item(b'}', "',' or '}'")? {
            return Ok(None);
        }
        let name = self.quoted("a member name in double quotes")?;
        self.consume(b':', "':'")?;
        Ok(Some(name))
    }

    /// Steps into an array.
    #[inline]
    pub fn enter_array(&mut self) -> Result<(), Error> {
        self.just_opened = true;
        self.consume(b'[', "an array")
    }

    /// Steps to the next element, or out of the array and returns `false`.
    #[inline]
    pub fn next_element(&mut self) -> Result<bool, Error> {
        self.next_item(b']', "',' or ']'")
    }

    /// Replaces `out` with the next value, of any type, or with `null` on an error. This is also
    /// the way to read a number or to skip a value.
    ///
    /// Depth counts from this value. After [`TooDeep`](ErrorKind::TooDeep) the parser stands past
    /// the value, so that the caller can go on to find further errors.
    pub fn canonical(&mut self, out: &mut CanonicalJson) -> Result<(), Error> {
        self.token();
        let result = canonicalize(
            self.text,
            &self.structural_index,
            self.number_policy,
            self.at,
            &mut out.0,
        );
        let mut error = match result {
            Ok(end) => {
                self.at = end;
                return Ok(());
            }
            Err(error) => error,
        };
        *out = CanonicalJson::default();
        if error.kind == ErrorKind::TooDeep {
            match container_end(self.text.as_bytes(), self.at) {
                Some(end) => self.at = end,
                None => {
                    error = OffsetError::expected("a closing bracket", self.text, self.text.len())
                }
            }
        }
        Err(self.locate(*error))
    }

    /// An error of the caller's own, at the current position.
    pub fn error(&self, message: impl Display) -> Error {
        self.locate(*OffsetError::new(ErrorKind::Custom, self.at, message))
    }

    /// Checks that only whitespace is left.
    pub fn finish(mut self) -> Result<(), Error> {
        self.token();
        if self.at < self.text.len() { Err(self.expected("the end of the JSON")) } else { Ok(()) }
    }

    #[inline(always)]
    fn token(&mut self) -> u8 {
        self.at = whitespace_end(self.text.as_bytes(), self.at);
        byte_at(self.text.as_bytes(), self.at)
    }

    #[inline(always)]
    fn consume(&mut self, byte: u8, expected: &str) -> Result<(), Error> {
        if self.token() != byte {
            return Err(self.expected(expected));
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn quoted(&mut self, expected: &str) -> Result<Cow<'a, str>, Error> {
        if self.token() != b'"' {
            return Err(self.expected(expected));
        }
        let (start, stop) = (self.at + 1, self.structural_index.next(self.at + 1));
        if byte_at(self.text.as_bytes(), stop) == b'"' {
            self.at = stop + 1;
            return Ok(Cow::Borrowed(&self.text[start..stop]));
        }
        let (string, end) = read_string(self.text, self.at).map_err(|error| self.locate(*error))?;
        self.at = end;
        Ok(Cow::Owned(string))
    }

    #[inline(always)]
    fn next_item(&mut self, close: u8, expected: &str) -> Result<bool, Error> {
        let is_first = std::mem::take(&mut self.just_opened);
        if self.token() == close {
            self.at += 1;
            return Ok(false);
        }
        if !is_first {
            self.consume(b',', expected)?;
        }
        Ok(true)
    }

    #[cold]
    fn expected(&self, expected: &str) -> Error {
        self.locate(*OffsetError::expected(expected, self.text, self.at))
    }

    #[cold]
    fn locate(&self, error: OffsetError) -> Error {
        let mut locator = self.locator.get();
        let error = locator.locate(self.text.as_bytes(), error);
        self.locator.set(locator);
        error
    }
}
