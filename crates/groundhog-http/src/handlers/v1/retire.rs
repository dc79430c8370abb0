//! `POST /v1/sources/retire`.

use std::borrow::Cow;

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_canon::Parser;
use groundhog_domain::store::{EventId, SourceName};
use serde::Serialize;

use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::limits::{BodyClass, MAX_CONTROL_BYTES};
use crate::request::{Object, ObjectSchema};
use crate::response::{self, JSON};
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "retire",
    method: Method::POST,
    path: "/v1/sources/retire",
    summary: "Permanently close a source to new batches",
    permission: RequiredPermission::Scope(Scope::Admin),
    parameters: &[],
    body: Some(JsonBody {
        schema: Schema::Retire,
        max_bytes: MAX_CONTROL_BYTES,
        required: true,
        class: BodyClass::Write,
    }),
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Retirement)],
    error_codes: &[Code::InvalidSourceRetirement, Code::SourceNotFound],
};

static REQUEST: ObjectSchema =
    ObjectSchema { description: "a retirement", members: &["source", "v"], required: 1 };

#[derive(Serialize)]
struct RetireResponse {
    v: u8,
    status: &'static str,
    source: SourceName,
    final_frontier: EventId,
    retirement_event_id: EventId,
}

pub(super) async fn handle(
    RequestContext { app, mut body, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let source = app.parse_body(&mut body, |_, body| parse(body)).await?;
    let retirement = app.commit(app.log.retire(source)).await?;
    Ok(response::from_json(&RetireResponse {
        v: 1,
        status: if retirement.already_retired { "already_retired" } else { "retired" },
        source: retirement.source,
        final_frontier: retirement.final_frontier,
        retirement_event_id: retirement.retirement_event_id,
    }))
}

fn parse(body: &[u8]) -> Result<SourceName, ApiError> {
    let mut parser = Parser::new(body)?;
    let mut request = Object::enter(&mut parser, &REQUEST)?;
    let (mut source, mut version_1) = (Cow::default(), true);
    while let Some(member) = request.next()? {
        match member {
            "source" => source = request.read_string()?,
            _ => version_1 = request.is_one()?,
        }
    }
    let schema_check = request.finish();
    parser.finish()?;
    schema_check.map_err(|error| Code::InvalidRequest.with_message(error))?;
    if !version_1 {
        return Err(Code::InvalidSourceRetirement.with_message("v must be 1"));
    }
    source.parse().map_err(|error| Code::InvalidSourceRetirement.with_message(error))
}
