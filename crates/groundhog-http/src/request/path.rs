//! The variable part of a path.

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;

use crate::error::{ApiError, Code};

/// The decoded value of a route's one path parameter.
pub(crate) async fn extract_path_parameter(head: &mut Parts) -> Result<String, ApiError> {
    match Path::from_request_parts(head, &()).await {
        Ok(Path(value)) => Ok(value),
        Err(_) => Err(Code::InvalidRequest.with_message("the path must be percent-encoded UTF-8")),
    }
}
