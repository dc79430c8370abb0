//! Appending only if nobody else has.

use crate::Error;
use crate::store::{Batch, EventId, Filter, RecordKey, SourceName, StreamName};

/// That a stream of the batch's source ends at a certain event.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StreamPrecondition {
    /// The stream.
    pub stream: StreamName,
    /// Its last event, or `None` for a stream with no events.
    pub expected_frontier: Option<EventId>,
}

/// That the last event about a record of the batch's source is a certain one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecordPrecondition {
    /// The record's stream.
    pub stream: StreamName,
    /// Its key.
    pub record_key: RecordKey,
    /// Its last event of any kind, or `None` for a record with no events.
    pub expected_event_id: Option<EventId>,
}

impl StreamPrecondition {
    pub(crate) fn check_covers(&self, batch: &Batch) -> Result<(), Error> {
        match batch.records().position(|record| record.stream != &*self.stream) {
            Some(index) => Err(Error::OutsidePrecondition { index, stream: self.stream.clone() }),
            None => Ok(()),
        }
    }

    pub(crate) fn build_filter(&self, source: &SourceName) -> Filter {
        build_stream_filter(source, &self.stream)
    }

    /// `actual_frontier` is the last event that matches [`build_filter`](Self::build_filter).
    pub(crate) fn require(
        self,
        source: &SourceName,
        actual_frontier: Option<EventId>,
    ) -> Result<(), Error> {
        let Self { stream, expected_frontier } = self;
        if actual_frontier == expected_frontier {
            return Ok(());
        }
        let source_name = source.clone();
        Err(Error::StreamFrontierConflict {
            source_name,
            stream,
            expected_frontier,
            actual_frontier,
        })
    }
}

impl RecordPrecondition {
    pub(crate) fn build_filter(&self, source: &SourceName) -> Filter {
        Filter {
            record_key: Some(self.record_key.clone()),
            ..build_stream_filter(source, &self.stream)
        }
    }

    /// `actual_event_id` is the last event that matches [`build_filter`](Self::build_filter).
    pub(crate) fn require(
        self,
        source: &SourceName,
        actual_event_id: Option<EventId>,
    ) -> Result<(), Error> {
        let Self { stream, record_key, expected_event_id } = self;
        if actual_event_id == expected_event_id {
            return Ok(());
        }
        let source_name = source.clone();
        Err(Error::RecordConflict {
            source_name,
            stream,
            record_key,
            expected_event_id,
            actual_event_id,
        })
    }
}

fn build_stream_filter(source: &SourceName, stream: &StreamName) -> Filter {
    Filter { source: Some(source.clone()), stream: Some(stream.clone()), ..Filter::default() }
}
