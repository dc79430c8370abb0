//! Rejects a request whose body has not been read.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::HeaderValue;
use axum::http::header::{CONNECTION, EXPECT};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::error::ApiError;

/// Draining a body within these bounds is cheaper than reconnecting.
const MAX_DRAIN_BYTES: u64 = 1 << 20;
const DRAIN_TIMEOUT: Duration = Duration::from_millis(50);

/// Marks a response after which the client may still be sending its request.
#[derive(Clone, Copy)]
pub(crate) struct UnreadBody;

/// Responds with `error`, and drains the body to keep the connection alive if that is cheap.
pub(crate) async fn drain_and_reject(head: &Parts, mut body: Body, error: ApiError) -> Response {
    // Reading would tell a client that waits for `100 Continue` to go ahead.
    let cheap = !head.headers.contains_key(EXPECT)
        && body.size_hint().exact().is_some_and(|bytes| bytes <= MAX_DRAIN_BYTES);
    if cheap {
        let discard = async { while let Some(Ok(_)) = body.frame().await {} };
        timeout(DRAIN_TIMEOUT, discard).await.ok();
    }
    if body.is_end_stream() { error.into_response() } else { reject_and_close(error) }
}

/// Responds with `error` and closes the connection.
pub(crate) fn reject_and_close(error: ApiError) -> Response {
    let mut response = error.into_response();
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    response.extensions_mut().insert(UnreadBody);
    response
}
