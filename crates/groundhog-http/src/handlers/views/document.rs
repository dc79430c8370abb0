//! Sends the JSON document of a query or a script within the limit on large responses.

use axum::body::Bytes;
use axum::response::Response;

use crate::limits::{LARGE_RESPONSE_BYTES, Limiters, Permit};
use crate::response::{self, JSON};

/// Responds with `document`. A large one reserves memory until it is sent, and `_query_permit` is
/// held until that reservation is granted, which bounds the documents that wait for one.
pub(super) async fn send_document(
    limiters: &Limiters,
    _query_permit: Permit,
    mut document: Vec<u8>,
) -> Response {
    if document.len() <= LARGE_RESPONSE_BYTES {
        return response::from_json_bytes(document);
    }
    document.push(b'\n');
    let _permit = limiters.large_responses.acquire_many(document.len()).await;
    response::with_content_type(JSON, Bytes::from_owner(ReservedBytes { document, _permit }))
}

struct ReservedBytes {
    document: Vec<u8>,
    _permit: Permit,
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.document
    }
}
