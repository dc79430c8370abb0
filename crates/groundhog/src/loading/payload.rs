//! Parses a record into its canonical payload, as the flags for numbers and Unicode specify.

use std::mem;

use groundhog_canon::{CanonicalJson, Error, ErrorKind, NumberPolicy, Parser};

use super::flags::{InexactNumbers, LoadFlags};
use super::rewrite;
use crate::error::CliError;
use crate::records::Record;

const NUMBER_HINT: &str = "`--inexact-numbers string` stores such numbers as strings, and \
    `--inexact-numbers round` as the nearest double. For 64-bit IDs, use --big-ints-as-strings";
const RANGE_HINT: &str = "`--inexact-numbers string` stores it as a string";
const SURROGATE_HINT: &str = "that is half of a character, as in a truncated string; \
    --replace-invalid-unicode stores U+FFFD instead";

/// Both are canonical JSON.
pub(super) struct Parsed<'a> {
    pub payload: &'a str,
    /// The payload with a string for each rounded number. Keys are read from it, because rounding
    /// could merge two rows.
    pub unrounded: &'a str,
}

/// Reuses its buffers for every record.
#[derive(Default)]
pub(super) struct PayloadParser {
    without_surrogates: Vec<u8>,
    without_big_integers: Vec<u8>,
    without_inexact_numbers: Vec<u8>,
    payload: CanonicalJson,
    unrounded: CanonicalJson,
}

impl PayloadParser {
    pub(super) fn parse(
        &mut self,
        record: &Record<'_>,
        flags: &LoadFlags,
    ) -> Result<Parsed<'_>, CliError> {
        let is_rounded = self.fill_buffers(record.text, flags).map_err(|error| {
            let cli_error = record.parse_error(&error);
            match error.kind() {
                ErrorKind::Number if flags.inexact_numbers.is_none() => cli_error.hint(NUMBER_HINT),
                ErrorKind::Number if flags.inexact_numbers == Some(InexactNumbers::Round) => {
                    cli_error.hint(RANGE_HINT)
                }
                ErrorKind::Encoding if str::from_utf8(record.text).is_ok() => {
                    cli_error.hint(SURROGATE_HINT)
                }
                _ => cli_error,
            }
        })?;
        let unrounded = if is_rounded { &self.unrounded } else { &self.payload };
        Ok(Parsed { payload: self.payload.as_str(), unrounded: unrounded.as_str() })
    }

    /// Returns whether a number was rounded. Only then is `self.unrounded` filled.
    fn fill_buffers(&mut self, record_text: &[u8], flags: &LoadFlags) -> Result<bool, Error> {
        let mut text = record_text;
        if flags.replace_invalid_unicode {
            rewrite::replace_lone_surrogates(text, &mut self.without_surrogates);
            text = &self.without_surrogates;
        }
        if flags.big_ints_as_strings {
            rewrite::quote_big_integers(text, &mut self.without_big_integers);
            text = &self.without_big_integers;
        }
        let result = parse_into(text, NumberPolicy::Exact, &mut self.payload);
        let is_inexact = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Number);
        let Some(conversion) = flags.inexact_numbers.filter(|_| is_inexact) else {
            return result.map(|()| false);
        };
        let rewritten = &mut self.without_inexact_numbers;
        rewrite::quote_inexact_numbers(text, rewritten);
        parse_into(rewritten, NumberPolicy::Exact, &mut self.payload)?;
        if conversion == InexactNumbers::String {
            return Ok(false);
        }
        mem::swap(&mut self.payload, &mut self.unrounded);
        rewrite::add_exponents(text, rewritten);
        parse_into(rewritten, NumberPolicy::Round, &mut self.payload).map(|()| true)
    }
}

fn parse_into(text: &[u8], policy: NumberPolicy, output: &mut CanonicalJson) -> Result<(), Error> {
    let mut parser = Parser::new(text)?.with_number_policy(policy);
    parser.canonical(output)?;
    parser.finish()
}
