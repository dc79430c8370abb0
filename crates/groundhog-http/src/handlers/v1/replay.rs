//! `GET /v1/events`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::store::{EventId, Scan};

use super::filter::{KIND, RECORD_KEY, SINCE, SOURCE, STREAM, UNTIL, parse_selection};
use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::handlers::follow::{NDJSON, follow};
use crate::limits::MAX_PAGE_BYTES;
use crate::read::Stop;
use crate::request::{Parameter, Query};
use crate::response::{JSON, write_member};
use crate::route::{RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "replay",
    method: Method::GET,
    path: "/v1/events",
    summary: "Read a page of events, or follow the log",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[
        Parameter::new("after", Schema::EventId, "Only events with a later ID"),
        Parameter::new("limit", Schema::Limit, "The most events in a page or follow record"),
        SOURCE,
        STREAM,
        RECORD_KEY,
        KIND,
        SINCE,
        UNTIL,
        Parameter::new("order", Schema::Order, "desc is newest first; not with follow"),
        Parameter::new(
            "before",
            Schema::EventId,
            "Only events with an earlier ID; needs order=desc",
        ),
        Parameter::new("follow", Schema::Switch, "Keep sending new events, as NDJSON"),
    ],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Page), (NDJSON, Schema::FollowRecord)],
    error_codes: &[Code::InvalidReplayRequest],
};

pub(super) async fn handle(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let query = Query::parse(&head.uri, ROUTE.parameters, Code::InvalidReplayRequest)?;
    let selection = parse_selection(&query)?;
    let limit =
        query.get_count("limit", app.settings.max_limit)?.unwrap_or(app.settings.default_limit);
    let newest_first = query.get_flag("order", "asc", "desc")?;
    if selection.before.is_some() && !newest_first {
        return Err(Code::InvalidReplayRequest.with_message("before needs order=desc"));
    }
    if query.get_flag("follow", "false", "true")? {
        if newest_first {
            return Err(Code::InvalidReplayRequest.with_message("follow cannot go with order=desc"));
        }
        return follow(app, selection, limit, head.extensions.get().cloned());
    }

    let snapshot = app.log.reader().snapshot();
    let (after, through) = (selection.find_start(&snapshot)?, Some(selection.find_end(&snapshot)?));
    let head = snapshot.head();
    let scanned = selection.get_search_cursor(app.log.reader(), &head)?;
    let scan = Scan { filter: selection.filter, after, through, newest_first, limit: Some(limit) };
    let close = move |out: &mut Vec<u8>, last: Option<EventId>, stop| {
        out.push(b']');
        if let Some(last) = last {
            write_member(out, "last_event_id", &last);
        }
        let (cursor, at_end) =
            if newest_first { ("next_before", None) } else { ("next_after", scanned) };
        write_member(out, cursor, &if stop == Stop::End { at_end } else { last });
        write_member(out, "snapshot_through_event_id", &head.frontier);
        write_member(out, "snapshot", &head);
        out.push(b'}');
    };
    app.pager
        .render_page(
            scan,
            |event, out| event.write_json(out),
            MAX_PAGE_BYTES,
            br#"{"events":["#,
            close,
        )
        .await
}
