//! `GET /api/v1/t/{tenant}/tail`: a page of changes, or all of them over a WebSocket.

mod handshake;
mod session;

use axum::response::Response;
use groundhog_views::Views;
use groundhog_views::query::Options;
pub(crate) use handshake::Upgrade;
use session::Session;

use super::cancel_guard::CancelGuard;
use super::read_route::declare_read_route;
use super::target::{self, TENANT};
use crate::error::ApiError;
use crate::request::Parameter;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::{Schema, View};

const DEFAULT_CHANGES: usize = 1000;
const MAX_CHANGES: usize = 10_000;

pub(super) static ROUTE: Route = declare_read_route(
    "tail",
    "/api/v1/t/{tenant}/tail",
    "Read the changes to a tenant's rows. With Upgrade: websocket, follow them",
    &[
        TENANT,
        Parameter::new("after", Schema::PositionFrom(0), "The last cursor or lsn that was handled"),
        Parameter::new("collection", Schema::Name, "Only this collection"),
        Parameter::new("limit", Schema::UpTo(MAX_CHANGES), "The most changes in a page"),
    ],
    &[(JSON, Schema::View(View::Changes))],
);

pub(super) async fn handle(
    RequestContext { app, mut head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let (tenant, query) = target::parse_tenant(&mut head, &ROUTE).await?;
    let (after, collection) = (query.get_integer("after")?, query.get::<String>("collection")?);
    let limit = query.get_count("limit", MAX_CHANGES)?.unwrap_or(DEFAULT_CHANGES);
    let name = tenant.clone();
    let open = move |views: &Views| {
        views.open_change_feed(&name, collection.as_deref(), after.unwrap_or(0))
    };

    if !handshake::is_upgrade_request(&head) {
        let options = Options::default();
        let cancel_guard = CancelGuard::new(&app, &mut head, &options);
        let poll =
            move |views: &Views| Ok(response::from_json(&open(views)?.poll(limit, &options)?));
        return cancel_guard.supervise(app.run_on_views(&app.limiters.tail_polls, poll)).await;
    }
    let permit = app.limiters.websockets.acquire_or_reject()?;
    let tail = app.run_on_views(&app.limiters.tail_polls, open).await?;
    handshake::accept(&head.headers, Session { app, tenant, tail, permit })
}
