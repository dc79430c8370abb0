//! `POST /v1/seal`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_canon::CanonicalJson;
use serde_json::json;

use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::limits::{BodyClass, MAX_CONTROL_BYTES};
use crate::response::{self, JSON};
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "seal",
    method: Method::POST,
    path: "/v1/seal",
    summary: "Compress and index the newest events now",
    permission: RequiredPermission::Scope(Scope::Admin),
    parameters: &[],
    body: Some(JsonBody {
        schema: Schema::Nothing,
        max_bytes: MAX_CONTROL_BYTES,
        required: false,
        class: BodyClass::Write,
    }),
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Sealed)],
    error_codes: &[],
};

pub(super) async fn handle(
    RequestContext { app, mut body, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let is_empty = |body: &[u8]| {
        body.is_empty() || CanonicalJson::parse(body).is_ok_and(|json| json.as_bytes() == b"{}")
    };
    if !app.parse_body(&mut body, move |_, body| is_empty(body)).await {
        return Err(Code::InvalidRequest.with_message("this route takes no body, or {}"));
    }
    let log = app.log.clone();
    let sealed = app.limiters.seals.run(move || log.seal()).await?;
    Ok(response::from_json(&json!({"sealed_events": sealed.0})))
}
