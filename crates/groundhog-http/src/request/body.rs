//! Buffers a request body within the admission limits.

use std::mem;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;
use tokio::time::timeout_at;

use super::body_deadline::BodyDeadline;
use crate::error::{ApiError, Code};
use crate::limits::{Admission, MEDIUM_BODY_BYTES, Permit, Reservation};

/// A buffered body with its memory reservation and write permit, which are released on drop.
#[derive(Default)]
pub(crate) struct RequestBody {
    body: Bytes,
    _reservation: Reservation,
    _write_permit: Option<Permit>,
}

impl RequestBody {
    /// For a route that takes no body.
    pub(crate) fn require_empty(body: &Body) -> Result<Self, ApiError> {
        let empty = body.is_end_stream().then(Self::default);
        empty.ok_or_else(|| Code::InvalidRequest.with_message("this route takes no body"))
    }

    pub(crate) async fn receive(
        admission: &Admission,
        body: &mut Body,
        max_bytes: usize,
        max_lag: Duration,
    ) -> Result<Self, ApiError> {
        let too_large = || {
            Code::BodyTooLarge.with_message(format!(
                "the body exceeds this route's limit of {} MiB",
                max_bytes >> 20
            ))
        };
        let declared = usize::try_from(body.size_hint().lower()).ok();
        let declared_bytes = declared.filter(|&bytes| bytes <= max_bytes).ok_or_else(too_large)?;
        let (mut reservation, has_length) =
            (Reservation::default(), body.size_hint().exact().is_some());
        admission
            .grow(&mut reservation, declared_bytes.min(MEDIUM_BODY_BYTES), declared_bytes)
            .await?;

        let (mut deadline, mut buffer) = (BodyDeadline::new(max_lag), Vec::new());
        let received = loop {
            let Some(chunk) = next_chunk(body, &deadline).await? else { break buffer.into() };
            let bytes = buffer.len() + chunk.len();
            if bytes > max_bytes {
                return Err(too_large());
            }
            if bytes > reservation.bytes {
                let size_class_bytes =
                    if bytes <= MEDIUM_BODY_BYTES { MEDIUM_BODY_BYTES } else { max_bytes };
                let max_body_bytes = if has_length { declared_bytes } else { size_class_bytes };
                admission.grow(&mut reservation, bytes, max_body_bytes).await?;
                deadline = BodyDeadline::new(max_lag);
            }
            if buffer.is_empty() && body.is_end_stream() {
                break chunk;
            }
            buffer.reserve(declared_bytes.saturating_sub(buffer.len()));
            buffer.extend_from_slice(&chunk);
            deadline.advance(chunk.len());
        };
        Ok(Self {
            body: received,
            _reservation: reservation,
            _write_permit: Some(admission.try_acquire_write_permit()?),
        })
    }

    /// Releases the write permit and keeps the memory reservation.
    pub(crate) fn release_write_permit(&mut self) {
        self._write_permit = None;
    }

    /// Removes the bytes, and keeps the reservation and the permit.
    pub(crate) fn take_bytes(&mut self) -> Bytes {
        mem::take(&mut self.body)
    }
}

async fn next_chunk(body: &mut Body, deadline: &BodyDeadline) -> Result<Option<Bytes>, ApiError> {
    if body.is_end_stream() {
        return Ok(None);
    }
    match timeout_at(deadline.deadline(), body.frame()).await {
        Ok(Some(Ok(frame))) => Ok(Some(frame.into_data().unwrap_or_default())),
        Ok(None) => {
            // A chunked body does not report `is_end_stream`, which `drain_and_reject` relies on.
            *body = Body::empty();
            Ok(None)
        }
        Ok(Some(Err(_))) => {
            Err(Code::InvalidRequest
                .with_message("the body is truncated or its framing is invalid"))
        }
        Err(_) => Err(Code::RequestTimeout
            .with_message("the body stalled, or its throughput was below 64 KiB/s")),
    }
}
