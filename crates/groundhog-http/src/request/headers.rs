//! The request headers that matter.

use axum::http::HeaderMap;
use axum::http::header::{AsHeaderName, CONTENT_ENCODING, CONTENT_TYPE};

use crate::error::{ApiError, Code};
use crate::response::JSON;

/// A header's value, if it stands exactly once. A proxy might read two differently than we do.
pub(crate) fn get_single_header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&[u8]> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none()).map(|value| value.as_bytes())
}

/// Passes a body that is not compressed.
pub(crate) fn check_encoding(headers: &HeaderMap) -> Result<(), ApiError> {
    if headers.contains_key(CONTENT_ENCODING) {
        return Err(Code::UnsupportedMediaType.with_message(
            "send plain JSON, with Content-Type: application/json and no Content-Encoding",
        ));
    }
    Ok(())
}

/// Passes a body that is JSON, or does not say what it is.
pub(crate) fn check_media_type(headers: &HeaderMap) -> Result<(), ApiError> {
    if get_single_header(headers, CONTENT_TYPE).is_some_and(is_json)
        || !headers.contains_key(CONTENT_TYPE)
    {
        return Ok(());
    }
    Err(json_required_error())
}

pub(crate) fn json_required_error() -> ApiError {
    Code::UnsupportedMediaType.with_message(
        "send the header Content-Type: application/json, with no parameter but charset=utf-8",
    )
}

fn is_json(media_type: &[u8]) -> bool {
    let is = |part: &[u8], text: &str| part.trim_ascii().eq_ignore_ascii_case(text.as_bytes());
    let mut parts = media_type.splitn(2, |&byte| byte == b';');
    parts.next().is_some_and(|essence| is(essence, JSON))
        && parts
            .all(|rest| ["charset=utf-8", "charset=\"utf-8\"", ""].iter().any(|ok| is(rest, ok)))
}
