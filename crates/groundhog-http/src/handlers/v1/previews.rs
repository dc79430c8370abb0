//! `GET /v1/previews`: events by position, with only the start of each payload.

use std::ops::ControlFlow;

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::store::{Event, EventId, Head, Position, Scan, Timestamp};
use groundhog_views::AsOf;
use serde::Serialize;

use super::filter::{KIND, RECORD_KEY, SINCE, SOURCE, STREAM, UNTIL, parse_selection};
use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::request::{Parameter, Query};
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;
const START_BYTES: usize = 256;
/// A payload is read whole to check it, so this bounds the time that a page takes.
const MAX_READ_BYTES: usize = 64 << 20;

pub(super) static ROUTE: Route = Route {
    name: "previews",
    method: Method::GET,
    path: "/v1/previews",
    summary: "List events by position, with only the start of each payload",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[
        Parameter::new("from", Schema::PositionFrom(0), "Only this position and later ones"),
        Parameter::new("through", Schema::PositionFrom(0), "Only this position and earlier ones"),
        Parameter::new("pin", Schema::Text, "Only the events that exist at @LSN or @TIME"),
        Parameter::new("limit", Schema::UpTo(MAX_LIMIT), "The most events"),
        SOURCE,
        STREAM,
        RECORD_KEY,
        KIND,
        SINCE,
        UNTIL,
        Parameter::new("order", Schema::Order, "desc is newest first"),
    ],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Previews)],
    error_codes: &[],
};

#[derive(Serialize)]
struct Page {
    previews: Vec<Preview>,
    more: bool,
    snapshot: Head,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    erasing: bool,
}

#[derive(Serialize)]
struct Preview {
    position: u64,
    event_id: EventId,
    source: String,
    stream: String,
    record_key: String,
    kind: String,
    observed_at: String,
    payload_bytes: usize,
    payload_start: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    erased: bool,
}

impl From<&Event<'_>> for Preview {
    fn from(event: &Event<'_>) -> Self {
        let start = &event.payload[..event.payload.len().min(START_BYTES)];
        Self {
            position: event.position.0,
            event_id: event.event_id,
            source: event.source.into(),
            stream: event.stream.into(),
            record_key: event.record_key.into(),
            kind: event.kind.into(),
            observed_at: event.observed_at.to_string(),
            payload_bytes: event.payload.len(),
            // The cut may fall inside a character.
            payload_start: start.utf8_chunks().next().map_or("", |chunk| chunk.valid()).into(),
            erased: event.is_erased(),
        }
    }
}

pub(super) async fn handle(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let query = Query::parse(&head.uri, ROUTE.parameters, Code::InvalidRequest)?;
    let selection = parse_selection(&query)?;
    let after = Position(query.get_integer("from")?.unwrap_or(0).saturating_sub(1));
    let through = Position(query.get_integer("through")?.unwrap_or(u64::MAX));
    let pin = query.get::<AsOf>("pin")?;
    let limit = query.get_count("limit", MAX_LIMIT)?.unwrap_or(DEFAULT_LIMIT);
    let newest_first = query.get_flag("order", "asc", "desc")?;
    let shared = app.clone();
    let list = move || {
        let snapshot = shared.log.reader().snapshot();
        // An erasure is logged before its payloads are removed. This is read after the snapshot is
        // taken, so `false` means that every erasure in the snapshot has completed.
        let erasing = shared.limiters.erasures.get_used_count() > 0;
        let pinned = match pin {
            None => through,
            Some(AsOf::Position(lsn)) => Position(lsn),
            Some(AsOf::Time(time)) => {
                snapshot.position_before(Timestamp::from_millis(time.millis() + 1))?
            }
            Some(AsOf::Snapshot(_)) => {
                let message =
                    "invalid parameter pin: it must be @LSN or @TIME, not a snapshot name";
                return Err(Code::InvalidRequest.with_message(message));
            }
        };
        let through = selection.find_end(&snapshot)?.min(through).min(pinned);
        let after = selection.find_start(&snapshot)?.max(after).min(through);
        let (filter, through) = (selection.filter, Some(through));
        let scan = Scan { filter, after, through, newest_first, limit: Some(limit + 1) };
        let mut page =
            Page { previews: Vec::new(), more: false, snapshot: snapshot.head(), erasing };
        let mut read_bytes = 0;
        snapshot.scan(&scan, |event| {
            page.more = page.previews.len() == limit || read_bytes >= MAX_READ_BYTES;
            if page.more {
                return ControlFlow::Break(());
            }
            read_bytes += event.payload.len();
            page.previews.push(event.into());
            ControlFlow::Continue(())
        })?;
        Ok(response::from_json(&page))
    };
    app.limiters.log_reads.run(list).await
}
