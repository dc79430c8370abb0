//! The CORS headers of the views API, of `OPTIONS` and of the Studio's files.
//!
//! The API specifies all three headers on every response, and 204 for `OPTIONS`. `tower-http`'s
//! `CorsLayer` sends two of them only on a preflight, and responds to it with 200.

use axum::http::HeaderValue;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
};
use axum::response::Response;

/// Allows cross-origin reads of the response. This is safe on routes that always require a token,
/// since a browser never attaches one automatically.
pub(crate) fn allow_any_origin(response: &mut Response) {
    let headers = [
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (
            ACCESS_CONTROL_ALLOW_HEADERS,
            "Authorization, Content-Type, X-Eelden-Token, Eelden-Snapshot",
        ),
        (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, OPTIONS"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
}
