//! From a record to an event: its canonical payload, its key and its time.

use std::borrow::Cow;

use groundhog_canon::Parser;
use groundhog_domain::store::RecordKey;

use super::batches::MAX_PAYLOAD_BYTES;
use super::flags::{LoadFlags, TimeUnit};
use super::hints::{reject_missing_field, reject_value};
use super::payload::{Parsed, PayloadParser};
use super::spool::SpooledEvent;
use crate::error::CliError;
use crate::records::Record;
use crate::utc;

/// Its buffers serve every record.
pub(super) struct RecordMapper<'a> {
    flags: &'a LoadFlags,
    parser: PayloadParser,
    key: String,
    occurred_at: String,
}

impl<'a> RecordMapper<'a> {
    pub(super) fn new(flags: &'a LoadFlags) -> Self {
        let (parser, key, occurred_at) = Default::default();
        Self { flags, parser, key, occurred_at }
    }

    pub(super) fn map(&mut self, record: &Record<'_>) -> Result<SpooledEvent<'_>, CliError> {
        let flags = self.flags;
        let Parsed { payload, unrounded } = self.parser.parse(record, flags)?;
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(record.error_at("this record is too large for a request of 32 MiB"));
        }
        if !flags.generate_keys {
            write_key(record, unrounded, flags, &mut self.key)?;
        }
        if let Some(field) = &flags.occurred_at {
            let argument = ("--occurred-at", field);
            let missing = || reject_missing_field(record, payload, argument, flags);
            let value = field.find(payload).ok_or_else(missing)?;
            self.occurred_at = convert_time(value, flags)
                .map_err(|reason| reject_value(record, value, argument, format!(": {reason}")))?;
        }
        Ok(SpooledEvent {
            key: &self.key,
            occurred_at: &self.occurred_at,
            payload: payload.as_bytes(),
        })
    }
}

/// Replaces `key` with the value of the one `--key` field, or a JSON array of the values of several.
fn write_key(
    record: &Record<'_>,
    payload: &str,
    flags: &LoadFlags,
    key: &mut String,
) -> Result<(), CliError> {
    let is_composite = flags.keys.len() > 1;
    key.clear();
    for field in &flags.keys {
        let argument = ("--key", field);
        let missing = || reject_missing_field(record, payload, argument, flags);
        let value = field.find(payload).ok_or_else(missing)?;
        if value.starts_with(['{', '[']) || (value == "null" && !is_composite) {
            let reason = ", but a key must be a string, a number or a Boolean";
            return Err(reject_value(record, value, argument, reason));
        }
        match is_composite {
            true => key.extend([if key.is_empty() { "[" } else { "," }, value]),
            false => key.push_str(&decode_text(value)),
        }
    }
    key.extend(is_composite.then_some(']'));
    if flags.replace_invalid_unicode && key.contains(char::REPLACEMENT_CHARACTER) {
        let message = "the key has U+FFFD after --replace-invalid-unicode, so it may not be unique";
        return Err(record.error_at(message).hint("repair the key, or use another --key"));
    }
    RecordKey::check(key).map_err(|invalid| record.error_at(invalid))
}

/// Returns an empty string for `null`, which means that the record has no time.
fn convert_time(value: &str, flags: &LoadFlags) -> Result<String, String> {
    let text = decode_text(value);
    match (text.parse().is_ok_and(f64::is_finite), flags.time_unit) {
        _ if value == "null" => Ok(String::new()),
        (false, _) => return utc::convert_time_text(&text, flags.time_zone.as_ref()),
        (true, None) => Err("say what it counts with --time-unit s or --time-unit ms"),
        (true, Some(TimeUnit::S)) => utc::of_unix_time(&text, 0)
            .ok_or("in seconds that is no time up to the year 9999; try --time-unit ms"),
        (true, Some(TimeUnit::Ms)) => {
            utc::of_unix_time(&text, 3).ok_or("in milliseconds that is no time up to the year 9999")
        }
    }
    .map_err(String::from)
}

/// A string's content, or any other canonical value in its text form.
fn decode_text(value: &str) -> Cow<'_, str> {
    match value.starts_with('"') {
        true => Parser::new(value.as_bytes()).and_then(|mut parser| parser.string()),
        false => Ok(value.into()),
    }
    .expect("a canonical string is a string")
}
