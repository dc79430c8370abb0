//! Parses a batch's preconditions. The outer error aborts parsing; the inner one is a schema error.

use groundhog_canon::Parser;
use groundhog_domain::store::MAX_BATCH_EVENTS;
use groundhog_domain::{Error, RecordPrecondition, StreamPrecondition};

use crate::error::ApiError;
use crate::request::{Object, ObjectSchema};

static STREAM_PRECONDITION: ObjectSchema =
    ObjectSchema { description: "it", members: &["stream", "expected_frontier"], required: 2 };

static RECORD_PRECONDITION: ObjectSchema = ObjectSchema {
    description: "it",
    members: &["stream", "record_key", "expected_event_id"],
    required: 3,
};

pub(super) fn parse_stream_precondition(
    parser: &mut Parser<'_>,
) -> Result<Result<Option<StreamPrecondition>, String>, ApiError> {
    let mut object = Object::enter(parser, &STREAM_PRECONDITION)?;
    let (mut stream, mut expected_frontier) = (None, None);
    while let Some(member) = object.next()? {
        match member {
            "stream" => stream = object.read_parsed()?,
            _ => expected_frontier = object.read_nullable()?,
        }
    }
    Ok(match object.finish() {
        Ok(()) => Ok(stream.map(|stream| StreamPrecondition { stream, expected_frontier })),
        Err(error) => Err(format!("stream_precondition: {error}")),
    })
}

pub(super) fn parse_record_preconditions(
    parser: &mut Parser<'_>,
) -> Result<Result<Vec<RecordPrecondition>, String>, ApiError> {
    let (mut preconditions, mut first_error, mut index) = (Vec::new(), None, 0);
    parser.enter_array()?;
    while parser.next_element()? {
        if index == MAX_BATCH_EVENTS {
            return Err(Error::TooManyPreconditions.into());
        }
        let mut object = Object::enter(parser, &RECORD_PRECONDITION)?;
        let (mut stream, mut record_key, mut expected_event_id) = (None, None, None);
        while let Some(member) = object.next()? {
            match member {
                "stream" => stream = object.read_parsed()?,
                "record_key" => record_key = object.read_parsed()?,
                _ => expected_event_id = object.read_nullable()?,
            }
        }
        if let Err(error) = object.finish() {
            first_error.get_or_insert_with(|| format!("record_preconditions[{index}]: {error}"));
        }
        if let (Some(stream), Some(record_key)) = (stream, record_key) {
            preconditions.push(RecordPrecondition { stream, record_key, expected_event_id });
        }
        index += 1;
    }
    Ok(first_error.map_or(Ok(preconditions), Err))
}
