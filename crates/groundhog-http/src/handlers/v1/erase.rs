//! `POST /v1/erasures`.

use std::collections::BTreeSet;

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_canon::{Parser, Type};
use groundhog_domain::store::{EventId, ValidationError};
use groundhog_domain::{EraseReport, EraseRequest};
use groundhog_views::Error;
use serde::Serialize;

use crate::access::{RequiredPermission, Scope};
use crate::app::App;
use crate::error::{ApiError, Code};
use crate::limits::{BodyClass, MAX_CONTROL_BYTES};
use crate::request::{Object, ObjectSchema};
use crate::response::{self, JSON};
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "erase",
    method: Method::POST,
    path: "/v1/erasures",
    summary: "Permanently remove the payloads of a source, a stream, a record or some events",
    permission: RequiredPermission::Scope(Scope::Admin),
    parameters: &[],
    body: Some(JsonBody {
        schema: Schema::Erase,
        max_bytes: MAX_CONTROL_BYTES,
        required: true,
        class: BodyClass::Write,
    }),
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Erased)],
    error_codes: &[Code::InvalidErasure, Code::EventNotFound],
};

static REQUEST: ObjectSchema = ObjectSchema {
    description: "an erasure",
    members: &["source", "stream", "record_key", "event_ids", "dry_run", "v"],
    required: 1,
};

#[derive(Serialize)]
struct EraseResponse {
    v: u8,
    #[serde(flatten)]
    erased: EraseReport,
}

pub(super) async fn handle(
    RequestContext { app, mut body, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let (request, dry_run) = app.parse_body(&mut body, |_, body| parse(body)).await?;
    drop(body);
    // Queued erasures hold no thread. A started erasure continues if the client disconnects.
    let shared = app.clone();
    let erased = app.limiters.erasures.run(move || erase(&shared, request, dry_run)).await?;
    Ok(response::from_json(&EraseResponse { v: 1, erased }))
}

fn erase(app: &App, request: EraseRequest, dry_run: bool) -> Result<EraseReport, ApiError> {
    let erased =
        if dry_run { app.views.preview_erasure(request) } else { app.views.erase(request) };
    app.purge_rendered_events();
    erased.map_err(|error| match error {
        Error::Rejected(error) => (*error).into(),
        Error::Store(error) => error.into(),
        other => {
            tracing::error!("an erasure failed: {other}");
            Code::InternalError.with_message(other)
        }
    })
}

/// No member may be null or empty: treating that as "all" would widen the erasure on a client bug.
fn parse(body: &[u8]) -> Result<(EraseRequest, bool), ApiError> {
    let mut parser = Parser::new(body)?;
    let mut request = Object::enter(&mut parser, &REQUEST)?;
    let (mut source, mut stream, mut record_key, mut event_ids) = Default::default();
    let (mut dry_run, mut version_1) = (false, true);
    while let Some(member) = request.next()? {
        match member {
            "source" => source = request.read_string()?,
            "stream" => stream = Some(request.read_string()?),
            "record_key" => record_key = Some(request.read_string()?),
            "event_ids" => event_ids = Some(parse_event_ids(&mut request)?),
            "dry_run" => dry_run = request.read_boolean()?,
            _ => version_1 = request.is_one()?,
        }
    }
    let schema_check = request.finish();
    parser.finish()?;
    schema_check.map_err(|error| Code::InvalidRequest.with_message(error))?;
    if !version_1 {
        return Err(Code::InvalidErasure.with_message("v must be 1"));
    }
    let erase = || {
        Ok(EraseRequest {
            source: source.parse()?,
            stream: stream.map(|stream| stream.parse()).transpose()?,
            record_key: record_key.map(|key| key.parse()).transpose()?,
            event_ids: event_ids.transpose()?,
        })
    };
    let erase =
        erase().map_err(|error: ValidationError| Code::InvalidErasure.with_message(error))?;
    Ok((erase, dry_run))
}

/// The outer error aborts parsing; the inner one is a validation error.
fn parse_event_ids(
    request: &mut Object<'_, '_>,
) -> Result<Result<BTreeSet<EventId>, ValidationError>, ApiError> {
    let (mut ids, mut error) = (BTreeSet::new(), None);
    if request.expect(Type::Array, "an array of strings")? {
        request.parser.enter_array()?;
        while request.parser.next_element()? {
            match request.read_string()?.parse() {
                Ok(id) => _ = ids.insert(id),
                Err(invalid) => error = Some(invalid),
            }
        }
    }
    Ok(error.map_or(Ok(ids), Err))
}
