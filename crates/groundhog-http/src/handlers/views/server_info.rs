//! `GET /api/v1/server`: the server instance and the principal's scopes.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use serde_json::json;

use super::target;
use crate::access::RequiredPermission;
use crate::error::ApiError;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::{Schema, View};

pub(super) static ROUTE: Route = Route {
    name: "server",
    method: Method::GET,
    path: "/api/v1/server",
    summary: "Read the server's version, start time and address, and the rights of the token",
    permission: RequiredPermission::NoScope,
    parameters: &[],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::View(View::Server))],
    error_codes: &[],
};

pub(super) async fn handle(
    RequestContext { app, principal, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    target::parse_parameters(&head, &ROUTE)?;
    let token = app.settings.access.get_named_token(principal).map(|token| {
        let scopes: Vec<_> = token.scopes.iter().map(|scope| scope.name()).collect();
        json!({"name": token.name, "scopes": scopes})
    });
    Ok(response::from_json(&json!({
        "version": env!("CARGO_PKG_VERSION"),
        "started_at": app.started_at.to_string(),
        "studio_url": app.settings.studio_url,
        "has_tokens": app.settings.access.has_tokens(),
        "named_token": token,
    })))
}
