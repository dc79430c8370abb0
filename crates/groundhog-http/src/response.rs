//! Building responses.

use axum::body::Body;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use serde::Serialize;

pub(crate) const JSON: &str = "application/json";

/// A 200 response.
pub(crate) fn with_content_type(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

pub(crate) fn from_json(value: &impl Serialize) -> Response {
    let mut body = Vec::with_capacity(256);
    write_value(&mut body, value);
    from_json_bytes(body)
}

/// A whole JSON document. Each ends its line, so that curl's output does not run into the prompt.
pub(crate) fn from_json_bytes(mut document: Vec<u8>) -> Response {
    document.push(b'\n');
    with_content_type(JSON, document)
}

/// Appends `,"name":value` to an open object. The name must need no escapes.
pub(crate) fn write_member(out: &mut Vec<u8>, name: &str, value: &impl Serialize) {
    out.extend_from_slice(b",\"");
    out.extend_from_slice(name.as_bytes());
    out.extend_from_slice(b"\":");
    write_value(out, value);
}

fn write_value(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("responses have only string keys");
}
