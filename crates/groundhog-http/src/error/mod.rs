//! Error responses.

mod code;
mod conversions;
mod views;

use std::fmt::Display;

use axum::http::header::{CONTENT_LENGTH, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
pub(crate) use code::Code;
use serde::Serialize;
use serde_json::{Value, json};
pub(crate) use views::{VIEWS_BAD_REQUEST_CODES, cancelled_error};

use crate::response::{self, write_member};

/// An error response before rendering.
#[derive(Debug, Clone)]
pub(crate) struct ApiError {
    code: Code,
    /// The code after `else` in a failed `expect`. It replaces the name of `code` in the body, and
    /// affects neither the status nor any other member.
    user_code: Option<Box<str>>,
    message: String,
    /// Further members as JSON, each after a comma.
    members: Vec<u8>,
}

impl Code {
    #[cold]
    pub(crate) fn with_message(self, message: impl Display) -> ApiError {
        ApiError { code: self, user_code: None, message: message.to_string(), members: Vec::new() }
    }
}

impl ApiError {
    pub(crate) fn with(mut self, name: &'static str, value: impl Serialize) -> Self {
        write_member(&mut self.members, name, &value);
        self
    }

    pub(crate) fn with_rendered(mut self, name: &'static str, json: &[u8]) -> Self {
        self.members.extend_from_slice(format!(",\"{name}\":").as_bytes());
        self.members.extend_from_slice(json);
        self
    }

    /// Converts an error response to the `/api/` format, in which `error` holds the message. It
    /// runs on the response because a request can be rejected before it is routed.
    pub(crate) fn convert_to_views_format(response: &mut Response) {
        let Some(api_error) = response.extensions_mut().remove::<Self>() else { return };
        let Self { code, user_code, message, .. } = &api_error;
        let name = user_code.as_deref().unwrap_or(code.name());
        let base_members = match code {
            // The API's reference fixes these three bodies, so they have no `code`.
            Code::Unauthorized => json!({"error": "unauthorized"}),
            Code::NotFound => json!({"error": "not found"}),
            Code::UnknownTenant => json!({"error": "unknown tenant"}),
            Code::Forbidden | Code::ReadOnly => {
                json!({"error": name, "code": name, "message": message})
            }
            _ if code.status() == StatusCode::BAD_REQUEST => {
                json!({"error": message, "code": name, "conflict": *code == Code::AtomicConflict})
            }
            _ => json!({"error": message, "code": name}),
        };
        // A router may have stated the length of the other form.
        response.headers_mut().remove(CONTENT_LENGTH);
        *response.body_mut() = api_error.render(&base_members).into_body();
    }

    fn render(&self, base_members: &Value) -> Response {
        let mut document = base_members.to_string().into_bytes();
        document.pop();
        document.extend_from_slice(&self.members);
        document.push(b'}');
        response::from_json_bytes(document)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response =
            self.render(&json!({"error": self.code.name(), "message": self.message}));
        *response.status_mut() = self.code.status();
        let extra_header = match self.code {
            Code::Overloaded | Code::StoreUnavailable => {
                Some((RETRY_AFTER, HeaderValue::from_static("1")))
            }
            Code::Unauthorized => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            _ => None,
        };
        response.headers_mut().extend(extra_header);
        response.extensions_mut().insert(self);
        response
    }
}

/// Quotes a client-supplied name, truncated to 64 bytes.
pub(crate) fn quote_name(name: &str) -> String {
    let shown = &name[..name.floor_char_boundary(64)];
    format!("{shown:?}{}", if shown.len() < name.len() { "…" } else { "" })
}
