//! `GET /api/v1/t/{tenant}/diff`.

use axum::response::Response;
use groundhog_views::query::Options;
use groundhog_views::{AsOf, Diff};
use serde::Serialize;

use super::cancel_guard::CancelGuard;
use super::read_route::declare_read_route;
use super::target::{self, TENANT};
use crate::error::{ApiError, Code};
use crate::request::Parameter;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::{Schema, View};

const DEFAULT_COLLECTION: &str = "users";
const DEFAULT_IDS: u64 = 200;
const MAX_IDS: u64 = 2000;

pub(super) static ROUTE: Route = declare_read_route(
    "diff",
    "/api/v1/t/{tenant}/diff",
    "List the rows of a collection that were added, removed or changed between two points",
    &[
        TENANT,
        Parameter::new("from", Schema::Text, "A snapshot's name, @LSN or @TIME").required(),
        Parameter::new("to", Schema::Text, "The same, for the other point").required(),
        Parameter::new("collection", Schema::Name, "By default, users"),
        Parameter::new("limit", Schema::PositionFrom(0), "Ids in each list, kept to 1 to 2000"),
    ],
    &[(JSON, Schema::View(View::Diff))],
);

#[derive(Serialize)]
struct DiffResponse {
    collection: String,
    from: String,
    to: String,
    #[serde(flatten)]
    diff: Diff,
}

pub(super) async fn handle(
    RequestContext { app, mut head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let (tenant, query) = target::parse_tenant(&mut head, &ROUTE).await?;
    let point = |name| query.text(name).filter(|text| !text.is_empty()).map(str::to_owned);
    let (from, to) = point("from").zip(point("to")).ok_or_else(|| {
        Code::InvalidRequest.with_message("a diff needs from and to: snapshots, @LSNs or @TIMEs")
    })?;
    let (earlier, later) = (from.parse::<AsOf>()?, to.parse::<AsOf>()?);
    let collection = query.text("collection").unwrap_or(DEFAULT_COLLECTION).to_owned();
    let limit = query.get_integer("limit")?.unwrap_or(DEFAULT_IDS).clamp(1, MAX_IDS) as usize;
    let options = Options::default();
    let cancel_guard = CancelGuard::new(&app, &mut head, &options);
    let job = app.run_on_views(&app.limiters.scans, move |views| {
        let diff = views.diff(&tenant, &collection, &earlier, &later, limit, &options)?;
        Ok(response::from_json(&DiffResponse { collection, from, to, diff }))
    });
    cancel_guard.supervise(job).await
}
