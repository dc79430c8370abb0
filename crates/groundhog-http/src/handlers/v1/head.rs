//! `GET /v1/head`.

use axum::http::{Method, StatusCode};
use axum::response::Response;

use crate::access::{RequiredPermission, Scope};
use crate::error::ApiError;
use crate::request::Query;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "head",
    method: Method::GET,
    path: "/v1/head",
    summary: "Read the last event's ID, the count of events and the chain head",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Head)],
    error_codes: &[],
};

pub(super) async fn handle(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    Query::require_empty(&head.uri)?;
    Ok(response::from_json(&app.log.reader().snapshot().head()))
}
