//! The members of one event.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use groundhog_canon::{CanonicalJson, Error, Parser, Type};
use groundhog_domain::store::{Digest, EventId, ImportEvent, Timestamp};

/// What an object has stated so far.
#[derive(Default)]
pub(super) struct Members<'a> {
    event_id: Option<EventId>,
    source: Option<Cow<'a, str>>,
    stream: Option<Cow<'a, str>>,
    record_key: Option<Cow<'a, str>>,
    kind: Option<Cow<'a, str>>,
    occurred_at: Option<Option<Cow<'a, str>>>,
    observed_at: Option<Timestamp>,
    /// Its value is in a buffer that serves every event.
    payload: Option<()>,
    erased: Option<bool>,
    content_hash: Option<Digest>,
    batch_id: Option<Cow<'a, str>>,
    event_hash: Option<Digest>,
}

impl<'a> Members<'a> {
    /// Reads the value of the member `name`, unless events have no such member.
    pub(super) fn read(
        &mut self,
        name: &str,
        parser: &mut Parser<'a>,
        payload: &mut CanonicalJson,
    ) -> Result<bool, Error> {
        let repeated = match name {
            "event_id" => self.event_id.replace(parse_string(name, parser)?).is_some(),
            "source" => self.source.replace(parser.string()?).is_some(),
            "stream" => self.stream.replace(parser.string()?).is_some(),
            "record_key" => self.record_key.replace(parser.string()?).is_some(),
            "kind" => self.kind.replace(parser.string()?).is_some(),
            "occurred_at" => self.occurred_at.replace(parse_optional_string(parser)?).is_some(),
            "observed_at" => self.observed_at.replace(parse_string(name, parser)?).is_some(),
            "payload" => self.payload.replace(parser.canonical(payload)?).is_some(),
            "erased" => self.erased.replace(parse_bool(parser)?).is_some(),
            "content_hash" => self.content_hash.replace(parse_string(name, parser)?).is_some(),
            "batch_id" => self.batch_id.replace(parser.string()?).is_some(),
            "event_hash" => self.event_hash.replace(parse_string(name, parser)?).is_some(),
            _ => return Ok(false),
        };
        if repeated { Err(parser.error(format!("duplicate member {name:?}"))) } else { Ok(true) }
    }

    /// The event, or what it lacks.
    pub(super) fn event<'e>(
        &'e self,
        payload: &'e CanonicalJson,
    ) -> Result<ImportEvent<'e>, String> {
        let missing = |name: &str| format!("this event has no {name:?}");
        let text =
            |text: &'e Option<Cow<'_, str>>, name| text.as_deref().ok_or_else(|| missing(name));
        let erased = self.erased.unwrap_or_default();
        let event = ImportEvent {
            event_id: self.event_id.ok_or_else(|| missing("event_id"))?,
            source: text(&self.source, "source")?,
            stream: text(&self.stream, "stream")?,
            record_key: text(&self.record_key, "record_key")?,
            kind: text(&self.kind, "kind")?,
            occurred_at: self.occurred_at.as_ref().and_then(Option::as_deref),
            observed_at: self.observed_at.ok_or_else(|| missing("observed_at"))?,
            payload: self
                .payload
                .map(|()| (!erased).then_some(payload))
                .ok_or_else(|| missing("payload"))?,
            content_hash: self.content_hash.ok_or_else(|| missing("content_hash"))?,
            batch_id: text(&self.batch_id, "batch_id")?,
            event_hash: self.event_hash.ok_or_else(|| missing("event_hash"))?,
        };
        match erased && payload.as_str() != "null" {
            true => Err("this event is marked as erased, but has a payload".into()),
            false => Ok(event),
        }
    }
}

fn parse_string<T: FromStr<Err: Display>>(name: &str, parser: &mut Parser<'_>) -> Result<T, Error> {
    parser.string()?.parse().map_err(|error| parser.error(format!("bad {name}: {error}")))
}

/// A tool that has kept the events in a table writes an absent field as `null`.
fn parse_optional_string<'a>(parser: &mut Parser<'a>) -> Result<Option<Cow<'a, str>>, Error> {
    match parser.peek()? {
        Type::Null => parser.canonical(&mut CanonicalJson::default()).map(|()| None),
        _ => parser.string().map(Some),
    }
}

fn parse_bool(parser: &mut Parser<'_>) -> Result<bool, Error> {
    let mut value = CanonicalJson::default();
    parser.canonical(&mut value)?;
    match value.as_str() {
        "true" => Ok(true),
        "false" | "null" => Ok(false),
        _ => Err(parser.error("erased must be true or false")),
    }
}
