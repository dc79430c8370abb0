//! Following the log. A follower has no queue: the client's reads drive its scan.

mod follower;
mod record;

use std::sync::Arc;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONNECTION};
use axum::http::{HeaderName, HeaderValue};
use axum::response::Response;
use follower::Follower;
use futures_util::stream::{self, StreamExt};

use crate::app::App;
use crate::disconnect::DisconnectWatcher;
use crate::error::ApiError;
use crate::read::Selection;
use crate::response;

pub(crate) const NDJSON: &str = "application/x-ndjson";

pub(crate) fn follow(
    app: Arc<App>,
    selection: Selection,
    limit: usize,
    disconnect: Option<DisconnectWatcher>,
) -> Result<Response, ApiError> {
    let stopping = Box::pin(app.stopping.child_token().cancelled_owned());
    let follower = Box::new(Follower::new(app.clone(), selection, limit, disconnect)?);
    let records = stream::unfold(Some((follower, stopping)), async |state| {
        let (mut follower, mut stopping) = state?;
        let cause = tokio::select! {
            biased;
            () = &mut stopping => None,
            record = follower.next_record() => match record {
                Ok(line) => return Some((line, Some((follower, stopping)))),
                Err(error) => Some(error),
            },
        };
        Some((record::render_end(cause, follower.delivered), None))
    });
    let mut response = response::with_content_type(
        NDJSON,
        Body::from_stream(records.flat_map(move |text| text.send(app.pager.context()))),
    );
    response.headers_mut().extend([
        (CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (CONNECTION, HeaderValue::from_static("close")),
        // Or else nginx holds records back until its buffer is full.
        (HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no")),
    ]);
    Ok(response)
}
