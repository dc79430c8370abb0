//! From the bytes of a batch to its hashed events, in one pass.

use std::borrow::Cow;

use groundhog_canon::{CanonicalJson, Parser, Type};
use groundhog_domain::Append;
use groundhog_domain::store::{Batch, Events, NewEvent};

use super::preconditions;
use crate::error::{ApiError, Code};
use crate::request::{EventErrors, Object, ObjectSchema};

static BATCH: ObjectSchema = ObjectSchema {
    description: "a batch",
    members: &["source", "batch_id", "events", "v", "stream_precondition", "record_preconditions"],
    required: 3,
};

static EVENT: ObjectSchema = ObjectSchema {
    description: "an event",
    members: &["stream", "record_key", "kind", "payload", "occurred_at"],
    required: 4,
};

/// Errors are reported by precedence, not by offset: syntax, then the batch, then its events.
pub(super) fn parse(body: &[u8]) -> Result<Append, ApiError> {
    let mut parser = Parser::new(body)?;
    let mut batch = Object::enter(&mut parser, &BATCH)?;
    let (mut source, mut batch_id, mut version_1) = (Cow::default(), Cow::default(), true);
    let (mut events, mut event_errors) =
        (Events::with_capacity(body.len()), EventErrors::default());
    let (mut stream_precondition, mut record_preconditions) = (Ok(None), Ok(Vec::new()));
    while let Some(member) = batch.next()? {
        match member {
            "source" => source = batch.read_string()?,
            "batch_id" => batch_id = batch.read_string()?,
            "v" => version_1 = batch.is_one()?,
            "events" if batch.expect(Type::Array, "an array")? => {
                read_events(batch.parser, &mut events, &mut event_errors)?;
            }
            "stream_precondition" if batch.expect(Type::Object, "an object")? => {
                stream_precondition = preconditions::parse_stream_precondition(batch.parser)?;
            }
            "record_preconditions" if batch.expect(Type::Array, "an array")? => {
                record_preconditions = preconditions::parse_record_preconditions(batch.parser)?;
            }
            _ => {}
        }
    }
    let schema_check = batch.finish();
    parser.finish()?;
    schema_check.map_err(|error| Code::InvalidRequest.with_message(error))?;

    if !version_1 {
        return Err(Code::InvalidBatch.with_message("v must be 1"));
    }
    let (source, batch_id) = (source.parse()?, batch_id.parse()?);
    let stream_precondition =
        stream_precondition.map_err(|error| Code::InvalidBatch.with_message(error))?;
    let record_preconditions =
        record_preconditions.map_err(|error| Code::InvalidBatch.with_message(error))?;
    event_errors.finish()?;
    Ok(Append {
        batch: Batch::new(source, batch_id, events)?,
        stream_precondition,
        record_preconditions,
    })
}

fn read_events(
    parser: &mut Parser<'_>,
    events: &mut Events,
    event_errors: &mut EventErrors,
) -> Result<(), ApiError> {
    let mut payload = CanonicalJson::default();
    parser.enter_array()?;
    while parser.next_element()? {
        let mut event = Object::enter(parser, &EVENT)?;
        let [mut stream, mut record_key, mut kind] = <[Cow<'_, str>; 3]>::default();
        let mut occurred_at = None;
        while let Some(member) = event.next()? {
            match member {
                "stream" => stream = event.read_string()?,
                "record_key" => record_key = event.read_string()?,
                "kind" => kind = event.read_string()?,
                "occurred_at" => occurred_at = Some(event.read_string()?),
                _ => event.read_payload(&mut payload)?,
            }
        }
        let new_event = NewEvent::new(&stream, &record_key, &kind, &payload);
        let new_event = NewEvent { occurred_at: occurred_at.as_deref(), ..new_event };
        event_errors.record(event.finish(), || events.push(new_event))?;
    }
    Ok(())
}
