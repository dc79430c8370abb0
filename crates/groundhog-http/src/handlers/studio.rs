//! The Studio's files. On TCP they are served for every path outside the APIs.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use serde_json::json;

use crate::access::Transport;
use crate::app::App;
use crate::error::Code;
use crate::request::{RequestBody, drain_and_reject};
use crate::response;
use crate::route::Route;

#[derive(Clone)]
pub(crate) struct Studio {
    /// The first segment of each route's path. A mistyped API path must get that API's error, not a
    /// page with status 200.
    api_prefixes: Arc<[&'static str]>,
}

impl Studio {
    pub(crate) fn new(routes: &[&'static Route]) -> Self {
        let mut api_prefixes: Vec<_> =
            routes.iter().map(|route| get_first_segment(route.path)).collect();
        api_prefixes.sort_unstable();
        api_prefixes.dedup();
        Self { api_prefixes: api_prefixes.into() }
    }

    pub(crate) fn matches(&self, transport: Transport, request: &Request) -> bool {
        transport == Transport::Tcp
            && matches!(*request.method(), Method::GET | Method::HEAD)
            && !self.api_prefixes.contains(&get_first_segment(request.uri().path()))
    }
}

fn get_first_segment(path: &str) -> &str {
    path.split('/').find(|segment| !segment.is_empty()).unwrap_or_default()
}

pub(crate) async fn serve_file(app: &App, request: Request) -> Response {
    let (head, body) = request.into_parts();
    if let Err(error) = RequestBody::require_empty(&body) {
        return drain_and_reject(&head, body, error).await;
    }
    let path = percent_decode_str(head.uri.path()).decode_utf8_lossy().into_owned();
    if path.contains("..") {
        let error = response::from_json(&json!({"error": "bad path"}));
        return (StatusCode::BAD_REQUEST, error).into_response();
    }
    let site = app.settings.studio.clone();
    let mut response =
        match app.limiters.studio_files.run(move || site.file(path.trim_matches('/'))).await {
            Ok(file) => response::with_content_type(file.media_type, file.bytes),
            Err(error) => {
                let message = format!("cannot read the Studio's directory: {error}");
                return Code::InternalError.with_message(message).into_response();
            }
        };
    let headers = [
        (CONTENT_SECURITY_POLICY, groundhog_studio::CONTENT_SECURITY_POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // The first address of the page holds a token.
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-store"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}
