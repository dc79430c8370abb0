//! The part of a file that is in memory, and the JSON tokens at its front.

use std::fmt::Display;
use std::io::{ErrorKind, Read};

use groundhog_canon::describe_token;

use super::extent::Extent;
use super::input::{DecodedInput, Input, read_error};
use super::record::ENCODING_HINT;
use super::{Record, SourceLocation};
use crate::error::CliError;

const READ_BYTES: u64 = 256 << 10;
/// Enough of an unexpected token to name it, such as `-Infinity`.
const TOKEN_BYTES: usize = 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Window {
    input: DecodedInput,
    max_value_bytes: usize,
    pub size_hint: Option<&'static str>,
    text: Vec<u8>,
    /// What comes before this offset has been taken.
    at: usize,
    /// The location of the byte at `location_offset`, which is never past `at`.
    location: SourceLocation,
    location_offset: usize,
    has_ended: bool,
}

impl Window {
    pub(super) fn new(input: Input, max_value_bytes: usize) -> Result<Self, CliError> {
        let (text, at, location_offset, has_ended) = Default::default();
        Ok(Self {
            input: input.decode()?,
            max_value_bytes,
            size_hint: None,
            text,
            at,
            location: SourceLocation::START,
            location_offset,
            has_ended,
        })
    }

    pub(super) fn file(&self) -> &str {
        &self.input.name
    }

    pub(super) fn location(&mut self) -> SourceLocation {
        self.location.advance(&self.text[self.location_offset..self.at]);
        self.location_offset = self.at;
        self.location
    }

    pub(super) fn error_at(&mut self, message: impl Display) -> CliError {
        self.location().error_at(self.file(), message)
    }

    /// Skips whitespace, and shows the byte after it.
    pub(super) fn next_token(&mut self) -> Result<Option<u8>, CliError> {
        loop {
            match self.text.get(self.at).copied() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.read_more()? => {}
                None => return Ok(None),
            }
        }
    }

    /// The first byte that is not whitespace after the one that `next_token` returned.
    pub(super) fn peek_second_token(&mut self) -> Result<Option<u8>, CliError> {
        loop {
            let token = self.text[self.at + 1..].trim_ascii_start().first().copied();
            let is_full = self.text.len() - self.at > self.max_value_bytes;
            if token.is_some() || is_full || !self.read_more()? {
                return Ok(token);
            }
        }
    }

    /// Also skips byte-order marks, which joining files leaves in the middle.
    pub(super) fn next_top_level_token(&mut self) -> Result<Option<u8>, CliError> {
        while self.next_token()? == Some(BYTE_ORDER_MARK[0]) {
            if self.text.len() - self.at < BYTE_ORDER_MARK.len() {
                self.read_more()?;
            }
            if !self.text[self.at..].starts_with(BYTE_ORDER_MARK) {
                break;
            }
            self.location();
            self.at += BYTE_ORDER_MARK.len();
            self.location_offset = self.at;
        }
        self.next_token()
    }

    pub(super) fn expect(&mut self, byte: u8, expected: &str) -> Result<(), CliError> {
        if self.next_token()? != Some(byte) {
            return Err(self.unexpected(expected));
        }
        self.at += 1;
        Ok(())
    }

    /// Steps to the next item of an array or object, or past its `close` and returns `false`.
    pub(super) fn next_item(&mut self, is_first: bool, close: u8) -> Result<bool, CliError> {
        if self.next_token()? == Some(close) {
            self.at += 1;
            return Ok(false);
        }
        if !is_first {
            self.expect(b',', if close == b']' { "',' or ']'" } else { "',' or '}'" })?;
            if self.next_token()? == Some(close) {
                let close = char::from(close);
                return Err(
                    self.error_at(format!("JSON does not allow a trailing comma before {close:?}"))
                );
            }
        }
        Ok(true)
    }

    pub(super) fn value(&mut self) -> Result<Record<'_>, CliError> {
        if self.next_token()?.is_none() {
            return Err(self.unexpected("a value"));
        }
        let mut extent = Extent::default();
        let length = loop {
            let found = extent.find(&self.text[self.at..]);
            if found.unwrap_or(self.text.len() - self.at) > self.max_value_bytes {
                return Err(self.too_large());
            }
            match found {
                Some(length) => break length,
                None if self.read_more()? => {}
                // Its parser reports what is missing.
                None => break self.text.len() - self.at,
            }
        };
        Ok(self.take(length))
    }

    fn take(&mut self, length: usize) -> Record<'_> {
        let (location, start) = (self.location(), self.at);
        self.at += length;
        let bytes_read = self.input.file_offset.get();
        Record { text: &self.text[start..self.at], file: &self.input.name, location, bytes_read }
    }

    fn too_large(&mut self) -> CliError {
        let max_mib = self.max_value_bytes >> 20;
        let error = self.error_at(format!(
            "this record lacks a closing bracket, or is larger than {max_mib} MiB"
        ));
        self.size_hint.iter().fold(error, CliError::hint)
    }

    fn unexpected(&mut self, expected: &str) -> CliError {
        let next = &self.text[self.at..self.text.len().min(self.at + TOKEN_BYTES)];
        let next = String::from_utf8_lossy(next).into_owned();
        let error = match describe_token(&next) {
            Some(found) => self.error_at(format!("expected {expected}, found {found}")),
            None => self.error_at(format!("expected {expected}, but the file ends")),
        };
        match next.starts_with(['\0', char::REPLACEMENT_CHARACTER]) {
            true => error.hint(ENCODING_HINT),
            false => error,
        }
    }

    /// Discards the consumed text and reads more. Returns `false` at the end of the file.
    fn read_more(&mut self) -> Result<bool, CliError> {
        if self.has_ended {
            return Ok(false);
        }
        self.location();
        self.text.drain(..self.at);
        (self.at, self.location_offset) = (0, 0);
        self.text.reserve(READ_BYTES as usize);
        let bytes = match (&mut self.input.reader).take(READ_BYTES).read_to_end(&mut self.text) {
            Ok(bytes) => bytes,
            // The decoder has returned all the text before the malformed sequence.
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                self.at = self.text.len();
                return Err(self.error_at(error));
            }
            Err(error) => return Err(read_error(&self.input.name, error)),
        };
        self.has_ended = (bytes as u64) < READ_BYTES;
        Ok(bytes > 0)
    }
}
