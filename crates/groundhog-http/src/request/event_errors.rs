//! Per-event validation errors of a request.

use groundhog_domain::store::{MAX_BATCH_EVENTS, ValidationError};
use serde::Serialize;

use crate::error::{ApiError, Code};

#[derive(Default)]
pub(crate) struct EventErrors {
    event_count: usize,
    errors: Vec<EventError>,
}

#[derive(Serialize)]
struct EventError {
    index: usize,
    code: &'static str,
    message: String,
}

impl EventErrors {
    /// Counts an event, and calls `push` if `schema_check` passed. Only an exceeded batch limit
    /// returns an error immediately.
    pub(crate) fn record(
        &mut self,
        schema_check: Result<(), String>,
        push: impl FnOnce() -> Result<(), ValidationError>,
    ) -> Result<(), ApiError> {
        let index = self.event_count;
        if index == MAX_BATCH_EVENTS {
            return Err(ValidationError::TooManyEvents.into());
        }
        self.event_count += 1;
        let message = match schema_check.map(|()| push()) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(ValidationError::TooManyBytes)) => {
                return Err(ValidationError::TooManyBytes.into());
            }
            Ok(Err(invalid)) => invalid.to_string(),
            Err(error) => error,
        };
        self.errors.push(EventError { index, code: "invalid_event", message });
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<(), ApiError> {
        let Some(EventError { index, message, .. }) = self.errors.first() else {
            return if self.event_count == 0 {
                Err(ValidationError::NoEvents.into())
            } else {
                Ok(())
            };
        };
        let (invalid_count, event_count) = (self.errors.len(), self.event_count);
        let message = format!(
            "invalid events: {invalid_count} of {event_count}; at index {index}, {message}"
        );
        Err(Code::InvalidEvents.with_message(message).with("errors", &self.errors))
    }
}
