//! Query strings. Unlike a browser's form decoding, this guesses at nothing.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use axum::http::Uri;
use groundhog_canon::{TIME_EXAMPLES, UtcTime};
use groundhog_domain::store::Timestamp;
use percent_encoding::percent_decode_str;

use crate::error::{ApiError, Code, quote_name};
use crate::schema::Schema;

pub(crate) struct Parameter {
    pub name: &'static str,
    pub schema: Schema,
    pub description: &'static str,
    pub required: bool,
}

impl Parameter {
    pub(crate) const fn new(name: &'static str, schema: Schema, description: &'static str) -> Self {
        Self { name, schema, description, required: false }
    }

    pub(crate) const fn required(self) -> Self {
        Self { required: true, ..self }
    }
}

pub(crate) struct Query<'a> {
    values: Vec<(&'static str, Cow<'a, str>)>,
    /// The route's code for an unknown parameter or a bad value.
    code: Code,
}

impl<'a> Query<'a> {
    pub(crate) fn parse(uri: &'a Uri, known: &[Parameter], code: Code) -> Result<Self, ApiError> {
        Self::parse_with_names(uri, known.iter().map(|parameter| parameter.name), code)
    }

    pub(crate) fn parse_with_names(
        uri: &'a Uri,
        known: impl Iterator<Item = &'static str> + Clone,
        code: Code,
    ) -> Result<Self, ApiError> {
        let mut query = Self { values: Vec::new(), code };
        for decoded in decode_pairs(uri) {
            let (name, value) = decoded.ok_or_else(|| {
                Code::InvalidRequest
                    .with_message("a query parameter must be name=value, in percent-encoded UTF-8")
            })?;
            let Some(name) = known.clone().find(|known| *known == name) else {
                let names: Vec<_> = known.collect();
                let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                let message =
                    format!("unknown parameter {}: this route takes {names}", quote_name(&name));
                return Err(code.with_message(message));
            };
            if query.text(name).is_some() {
                return Err(
                    Code::InvalidRequest.with_message(format!("the parameter {name} is repeated"))
                );
            }
            query.values.push((name, value));
        }
        Ok(query)
    }

    /// For a route that takes no parameters.
    pub(crate) fn require_empty(uri: &'a Uri) -> Result<(), ApiError> {
        Self::parse(uri, &[], Code::InvalidRequest).map(drop)
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| &**value)
    }

    pub(crate) fn read<T, E: Display>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, ApiError> {
        let value = self.text(name).map(parse).transpose();
        // The value is omitted from the message, because it may be a misplaced token.
        value.map_err(|error| self.code.with_message(format!("invalid parameter {name}: {error}")))
    }

    pub(crate) fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, ApiError> {
        self.read(name, str::parse)
    }

    pub(crate) fn get_count(&self, name: &str, max: usize) -> Result<Option<usize>, ApiError> {
        self.read(name, |text| {
            let count = parse_decimal(text).filter(|count| (1..=max as u64).contains(count));
            count
                .map(|count| count as usize)
                .ok_or_else(|| format!("it must be an integer from 1 to {max}"))
        })
    }

    pub(crate) fn get_integer(&self, name: &str) -> Result<Option<u64>, ApiError> {
        self.read(name, |text| parse_decimal(text).ok_or("it must be a non-negative integer"))
    }

    /// Whether the parameter is `on`. Leaving it out means `off`.
    pub(crate) fn get_flag(&self, name: &str, off: &str, on: &str) -> Result<bool, ApiError> {
        let choice = self.read(name, |text| match text {
            _ if text == on || text == off => Ok(text == on),
            _ => Err(format!("it must be {off} or {on}")),
        });
        Ok(choice?.unwrap_or(false))
    }

    /// The parameters `since` and `until`.
    pub(crate) fn get_time_range(
        &self,
    ) -> Result<(Option<Timestamp>, Option<Timestamp>), ApiError> {
        match (self.read("since", parse_time)?, self.read("until", parse_time)?) {
            (Some(since), Some(until)) if since > until => {
                Err(self.code.with_message("since is after until"))
            }
            period => Ok(period),
        }
    }
}

/// The values of one parameter, whatever is wrong with the others.
pub(crate) fn get_parameter_values<'a>(
    uri: &'a Uri,
    name: &'a str,
) -> impl Iterator<Item = Cow<'a, str>> {
    decode_pairs(uri).flatten().filter(move |(found, _)| found == name).map(|(_, value)| value)
}

/// Each name with its value, or `None` where they do not decode.
fn decode_pairs(uri: &Uri) -> impl Iterator<Item = Option<(Cow<'_, str>, Cow<'_, str>)>> {
    let pairs = uri.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    pairs.map(|pair| pair.split_once('=').and_then(|(name, value)| decode(name).zip(decode(value))))
}

/// Digits and nothing else: the standard parser also takes a sign.
pub(crate) fn parse_decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// Rounds up, because `observed_at` has whole milliseconds and both bounds compare with `<`.
fn parse_time(text: &str) -> Result<Timestamp, String> {
    let time = UtcTime::parse(text).ok_or_else(|| {
        format!("it must be a time such as {TIME_EXAMPLES}, with a + sent as %2B")
    })?;
    Ok(Timestamp::from_millis(time.ceil_millis()))
}

fn decode(text: &str) -> Option<Cow<'_, str>> {
    if !text.bytes().any(|byte| matches!(byte, b'%' | b'+')) {
        return Some(text.into());
    }
    let is_hex = |pair: &[u8]| pair.iter().all(u8::is_ascii_hexdigit);
    if !text.split('%').skip(1).all(|escape| escape.as_bytes().get(..2).is_some_and(is_hex)) {
        return None;
    }
    let spaced = text.replace('+', " ");
    Some(percent_decode_str(&spaced).decode_utf8().ok()?.into_owned().into())
}
