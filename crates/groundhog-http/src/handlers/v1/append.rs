//! `POST /v1/events`.

use std::ops::ControlFlow::{Break, Continue};

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_domain::Receipt;

use super::batch;
use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::limits::{BodyClass, MAX_APPEND_BYTES};
use crate::response::{self, JSON, write_member};
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::Schema;

/// Each may read the disk, so more than these are not looked up on a thread that serves connections.
const INLINE_PRECONDITIONS: usize = 32;

pub(super) static ROUTE: Route = Route {
    name: "append",
    method: Method::POST,
    path: "/v1/events",
    summary: "Append a batch, whole or not at all. Safe to retry",
    permission: RequiredPermission::Scope(Scope::Append),
    parameters: &[],
    body: Some(JsonBody {
        schema: Schema::Batch,
        max_bytes: MAX_APPEND_BYTES,
        required: true,
        class: BodyClass::Write,
    }),
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Receipt)],
    error_codes: &[
        Code::InvalidBatch,
        Code::InvalidEvents,
        Code::InvalidSourceLineage,
        Code::BatchIdConflict,
        Code::SourceRetired,
        Code::SourceLineageConflict,
        Code::StreamFrontierConflict,
        Code::RecordConflict,
    ],
};

pub(super) async fn handle(
    RequestContext { app, principal, mut body, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let queued = app.parse_body(&mut body, move |app, body| {
        let append = batch::parse(body)?;
        app.settings.access.authorize_source(principal, append.batch.source())?;
        let slow = append.record_preconditions.len() > INLINE_PRECONDITIONS;
        Ok::<_, ApiError>(if slow { Break(append) } else { Continue(app.log.append(append)) })
    });
    let pending = match queued.await? {
        Continue(pending) => pending,
        Break(append) => {
            let log = app.log.clone();
            app.limiters.run_parser(0, move || log.append(append)).await
        }
    };
    let Receipt { duplicate, appended } = app.commit(pending).await?;

    let mut out = Vec::with_capacity(256);
    out.extend_from_slice(if duplicate {
        br#"{"status":"duplicate""#
    } else {
        br#"{"status":"committed""#
    });
    write_member(&mut out, "batch_digest", &appended.digest);
    write_member(&mut out, "events", &appended.events);
    write_member(&mut out, "first_event_id", &appended.first_event_id);
    write_member(&mut out, "last_event_id", &appended.last_event_id());
    out.push(b'}');
    Ok(response::from_json_bytes(out))
}
