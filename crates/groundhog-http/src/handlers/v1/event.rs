//! `GET /v1/events/{event_id}`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::store::EventId;

use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::request::{Parameter, Query, extract_path_parameter};
use crate::response::JSON;
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "event",
    method: Method::GET,
    path: "/v1/events/{event_id}",
    summary: "Read one event by its ID",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[Parameter::new("event_id", Schema::EventId, "The event")],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Event)],
    error_codes: &[Code::EventNotFound, Code::NotFound],
};

pub(super) async fn handle(
    RequestContext { app, mut head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    Query::require_empty(&head.uri)?;
    let id = extract_path_parameter(&mut head).await?.parse::<EventId>();
    let id = id.map_err(|error| Code::InvalidRequest.with_message(error))?;
    let position = app.log.reader().snapshot().position_of(id)?;
    let position = position
        .ok_or_else(|| Code::EventNotFound.with_message(format!("no event has the ID {id}")))?;
    app.pager.render_event(position, |event, out| event.write_json(out)).await
}
