//! `GET /events/{id}`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::store::Position;

use super::render::render;
use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::request::{Parameter, Query, extract_path_parameter, parse_decimal};
use crate::response::JSON;
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "simple_event",
    method: Method::GET,
    path: "/events/{id}",
    summary: "Read one event by its position",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[Parameter::new("id", Schema::PositionFrom(1), "The event")],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::SimpleEvent)],
    error_codes: &[Code::EventNotFound, Code::NotFound],
};

pub(super) async fn handle(
    RequestContext { app, mut head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    Query::require_empty(&head.uri)?;
    let id =
        parse_decimal(&extract_path_parameter(&mut head).await?).filter(|&id| id > 0).ok_or_else(
            || Code::InvalidRequest.with_message("id must be an integer from 1 to 2^64 - 1"),
        )?;
    if id > app.log.reader().snapshot().head().count {
        return Err(Code::EventNotFound.with_message(format!("no event has the id {id}")));
    }
    app.pager.render_event(Position(id), render).await
}
