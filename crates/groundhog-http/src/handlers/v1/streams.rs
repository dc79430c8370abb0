//! `GET /v1/streams`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::store::{EventId, SourceName, StreamName, StreamSummary};
use serde::Serialize;

use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::request::{Parameter, Query};
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

const DEFAULT_ROWS: usize = 100;
const MAX_ROWS: usize = 1000;

pub(super) static ROUTE: Route = Route {
    name: "streams",
    method: Method::GET,
    path: "/v1/streams",
    summary: "List streams with their frontiers and counts, as of one event",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[
        Parameter::new("source", Schema::Name, "Only this source"),
        Parameter::new("after", Schema::StreamCursor, "The last page's next_after; needs through"),
        Parameter::new("through", Schema::EventId, "The first page's snapshot_through_event_id"),
        Parameter::new("limit", Schema::UpTo(MAX_ROWS), "The most streams in a page"),
    ],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Streams)],
    error_codes: &[Code::InvalidStreamsRequest, Code::StreamAnchorUnavailable],
};

#[derive(Serialize)]
struct Page {
    v: u8,
    streams: Vec<StreamSummary>,
    next_after: Option<String>,
    snapshot_through_event_id: Option<EventId>,
}

pub(super) async fn handle(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let query = Query::parse(&head.uri, ROUTE.parameters, Code::InvalidStreamsRequest)?;
    let (source, after) = (query.get::<SourceName>("source")?, query.read("after", parse_cursor)?);
    let anchor = query.get::<EventId>("through")?;
    let limit = query.get_count("limit", MAX_ROWS)?.unwrap_or(DEFAULT_ROWS);
    if after.is_some() && anchor.is_none() {
        return Err(Code::InvalidStreamsRequest
            .with_message("after needs through: send the first page's snapshot_through_event_id"));
    }
    let reader = app.log.reader().clone();
    let list = move || {
        let snapshot = reader.snapshot();
        let through = match anchor {
            None => snapshot.head().position(),
            Some(id) => snapshot.position_of(id)?.ok_or_else(|| {
                Code::StreamAnchorUnavailable.with_message(format!("no event has the ID {id}"))
            })?,
        };
        let after = after.as_ref().map(|(source, stream)| (source, stream));
        // Reading `limit + 1` streams shows whether there is another page.
        let mut streams = snapshot.streams(source.as_ref(), after, through, limit + 1)?;
        let more = streams.len() > limit;
        streams.truncate(limit);
        let next_after =
            streams.last().filter(|_| more).map(|last| format!("{}/{}", last.source, last.stream));
        let snapshot_through_event_id = anchor.or(snapshot.head().frontier);
        Ok(response::from_json(&Page { v: 1, streams, next_after, snapshot_through_event_id }))
    };
    app.limiters.log_reads.run(list).await
}

fn parse_cursor(text: &str) -> Result<(SourceName, StreamName), &'static str> {
    let names = text
        .split_once('/')
        .and_then(|(source, stream)| source.parse().ok().zip(stream.parse().ok()));
    names.ok_or("it must be source/stream, as in next_after")
}
