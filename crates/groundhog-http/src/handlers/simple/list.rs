//! `GET /events`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::store::{Position, Scan};

use super::render::render;
use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::limits::MAX_PAGE_BYTES;
use crate::request::{Parameter, Query, parse_decimal};
use crate::response::JSON;
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

const DEFAULT_LIMIT: usize = 100;

pub(super) static ROUTE: Route = Route {
    name: "simple_list",
    method: Method::GET,
    path: "/events",
    summary: "Read events in order",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[
        Parameter::new("after", Schema::PositionFrom(0), "Only events with a greater id"),
        Parameter::new("limit", Schema::Limit, "The most events to return"),
    ],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::SimpleEvents)],
    error_codes: &[],
};

pub(super) async fn handle(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let query = Query::parse(&head.uri, ROUTE.parameters, Code::InvalidRequest)?;
    let after =
        query.read("after", |text| parse_decimal(text).ok_or("it must be 0 or an event's id"))?;
    let max_limit = app.settings.max_limit;
    let scan = Scan {
        after: Position(after.unwrap_or(0)),
        through: Some(app.log.reader().snapshot().head().position()),
        limit: query.get_count("limit", max_limit)?.or(Some(DEFAULT_LIMIT.min(max_limit))),
        ..Scan::default()
    };
    app.pager.render_page(scan, render, MAX_PAGE_BYTES, b"[", |out, _, _| out.push(b']')).await
}
