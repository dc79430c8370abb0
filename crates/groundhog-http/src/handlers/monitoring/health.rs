//! `GET /healthz`.

use std::time::Duration;

use axum::http::{Method, StatusCode};
use axum::response::Response;

use crate::access::RequiredPermission;
use crate::error::{ApiError, Code};
use crate::paths::HEALTH_PATH;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

const MAX_STALENESS: Duration = Duration::from_secs(30);

pub(super) static ROUTE: Route = Route {
    name: "health",
    method: Method::GET,
    path: HEALTH_PATH,
    summary: "Check that the writer is running, or that a replica reaches its bucket. On TCP this needs no token",
    permission: RequiredPermission::NoScope,
    parameters: &[],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Health)],
    error_codes: &[Code::ReplicaStale],
};

pub(super) async fn handle(
    RequestContext { app, .. }: RequestContext,
) -> Result<Response, ApiError> {
    // The cause names files, which is not for callers with no token.
    match (app.log.failure(), app.log.staleness()) {
        (Some(_), None) => {
            Err(Code::WriterPoisoned.with_message("the writer has stopped; restart the server"))
        }
        (Some(_), Some(_)) => Err(Code::ReplicaStale
            .with_message("the replica has stopped; see its standard error for the cause")),
        (None, Some(time)) if time > MAX_STALENESS => Err(Code::ReplicaStale.with_message(
            format!("the replica has not reached its bucket for {} s", time.as_secs()),
        )),
        (None, _) => Ok(response::from_json_bytes(br#"{"status":"ok"}"#.into())),
    }
}
