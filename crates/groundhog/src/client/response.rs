//! A buffered response, and its conversion to an error.

use std::fmt::Display;

use axum::body::{Body, Bytes};
use axum::http::{Response, StatusCode};
use serde::Deserialize;

use crate::error::CliError;
use crate::printable::printable;

pub(crate) struct ApiResponse {
    pub status: StatusCode,
    body: Bytes,
}

/// `/v1` has a code and a message, and `/api` has its message in `error`.
#[derive(Deserialize)]
struct ErrorBody {
    error: String,
    message: Option<String>,
    #[serde(default)]
    damaged: bool,
}

impl ApiResponse {
    pub(super) async fn read(response: Response<Body>) -> Result<Self, CliError> {
        let (head, body) = response.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.map_err(invalid_response)?;
        Ok(Self { status: head.status, body })
    }

    /// The body, whatever the status.
    pub(crate) fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, CliError> {
        serde_json::from_slice(&self.body).map_err(invalid_response)
    }

    /// The body of a success.
    pub(crate) fn parse_success<'a, T: Deserialize<'a>>(&'a self) -> Result<T, CliError> {
        if self.status.is_success() { self.json() } else { Err(self.to_error()) }
    }

    /// The same, unparsed.
    pub(crate) fn into_success(self) -> Result<Bytes, CliError> {
        if self.status.is_success() { Ok(self.body) } else { Err(self.to_error()) }
    }

    /// The code of an error response under `/v1`.
    pub(crate) fn get_error_code(&self) -> Option<String> {
        self.json().ok().map(|body: ErrorBody| body.error)
    }

    pub(super) fn to_error(&self) -> CliError {
        let ErrorBody { error, message, damaged } = match self.json() {
            Ok(body) => body,
            Err(error) => return error,
        };
        let is_read_only = error == "read_only";
        let cause = printable(&message.unwrap_or(error));
        // The status is shown only if the cause is the server, and not the request.
        let message = format!("{}: {cause}", self.status);
        match self.status {
            _ if damaged => CliError::damaged_log(cause),
            StatusCode::FORBIDDEN if is_read_only => CliError::operational(message),
            StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => CliError::input(cause),
            StatusCode::NOT_FOUND | StatusCode::CONFLICT => CliError::operational(cause),
            StatusCode::FORBIDDEN => CliError::operational(message)
                .hint("put a token that has this right in GROUNDHOG_SERVER__TOKEN"),
            StatusCode::UNAUTHORIZED => CliError::operational(message)
                .hint("pass the server's --config, or put a token in GROUNDHOG_SERVER__TOKEN"),
            _ => CliError::operational(message),
        }
    }
}

pub(crate) fn invalid_response(cause: impl Display) -> CliError {
    CliError::operational(format!("no valid response from the log's server: {cause}"))
}
