//! `GET /v1/volume`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::store::{Error, EventId, Position, Snapshot, Timestamp};
use serde::Serialize;

use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::request::{Parameter, Query};
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

const DEFAULT_BUCKETS: usize = 100;
const MAX_BUCKETS: usize = 1000;

pub(super) static ROUTE: Route = Route {
    name: "volume",
    method: Method::GET,
    path: "/v1/volume",
    summary: "Count events in equal spans of time",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[
        Parameter::new("since", Schema::Time, "The start; by default the first event"),
        Parameter::new("until", Schema::Time, "The end, exclusive; by default past the last event"),
        Parameter::new("buckets", Schema::UpTo(MAX_BUCKETS), "How many spans"),
    ],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Volume)],
    error_codes: &[],
};

#[derive(Serialize)]
struct Volume {
    buckets: Vec<Bucket>,
    snapshot_through_event_id: Option<EventId>,
}

#[derive(Serialize)]
struct Bucket {
    since: String,
    until: String,
    event_count: u64,
}

pub(super) async fn handle(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let query = Query::parse(&head.uri, ROUTE.parameters, Code::InvalidRequest)?;
    let (since, until) = query.get_time_range()?;
    let count = query.get_count("buckets", MAX_BUCKETS)?.unwrap_or(DEFAULT_BUCKETS) as i64;
    let reader = app.log.reader().clone();
    let measure = move || {
        let snapshot = reader.snapshot();
        let buckets = match resolve_period_millis(&snapshot, since, until, count)? {
            Some((start, end)) => count_buckets(&snapshot, start, end, count)?,
            None => Vec::new(),
        };
        Ok(response::from_json(&Volume {
            buckets,
            snapshot_through_event_id: snapshot.head().frontier,
        }))
    };
    app.limiters.log_reads.run(measure).await
}

/// The period to divide, or `None` if it is empty or an empty log leaves it open.
fn resolve_period_millis(
    snapshot: &Snapshot,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    count: i64,
) -> Result<Option<(i64, i64)>, Error> {
    let observed = |position| snapshot.event(position, |event| event.observed_at.millis());
    let start = match since {
        Some(since) => Some(since.millis()),
        None => observed(Position(1))?,
    };
    let Some(start) = start else { return Ok(None) };
    let end = match until {
        Some(until) => Some(until.millis()),
        // The first end past the last event that gives every span the same whole milliseconds.
        None => observed(snapshot.head().position())?
            .map(|last| start + ((last - start).div_euclid(count) + 1) * count),
    };
    Ok(end.filter(|&end| end > start).map(|end| (start, end)))
}

fn count_buckets(
    snapshot: &Snapshot,
    start: i64,
    end: i64,
    count: i64,
) -> Result<Vec<Bucket>, Error> {
    let edge = |index| {
        let time = Timestamp::from_millis(start + (end - start) * index / count);
        snapshot.position_before(time).map(|position| (time, position.0))
    };
    let edges = (0..=count).map(edge).collect::<Result<Vec<_>, _>>()?;
    let bucket = |&[(since, earlier), (until, through)]: &[(Timestamp, u64); 2]| Bucket {
        since: since.to_string(),
        until: until.to_string(),
        event_count: through - earlier,
    };
    Ok(edges.array_windows().map(bucket).collect())
}
