//! A new source's claim to succeed a retired one.

use serde::Deserialize;

use crate::lookups::build_source_filter;
use crate::store::reserved::{self, LINEAGE_STREAM};
use crate::store::{Batch, EventId, Filter, Position, Record, Scan, Snapshot, SourceName};
use crate::{Error, find_first_event};

const KIND: &str = "source_succeeded";

pub(crate) struct Lineage {
    predecessor: SourceName,
    final_frontier: EventId,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Payload {
    v: u64,
    predecessor_source: String,
    predecessor_final_frontier: EventId,
}

impl Lineage {
    pub(crate) fn declared_by(batch: &Batch) -> Result<Option<Self>, Error> {
        let mut lineage = None;
        for (index, record) in batch.records().enumerate() {
            lineage = Self::in_event(batch.source(), index as u64, &record)?.or(lineage);
        }
        Ok(lineage)
    }

    /// The claim that the event at `index` of a batch makes. Any event in the stream makes one.
    #[inline]
    pub(crate) fn in_event(
        source: &str,
        index: u64,
        record: &Record<'_>,
    ) -> Result<Option<Self>, Error> {
        if record.stream != LINEAGE_STREAM {
            return Ok(None);
        }
        Self::parse(source, index, record)
            .map(Some)
            .map_err(|reason| Error::InvalidLineage { reason })
    }

    fn parse(source: &str, index: u64, marker: &Record<'_>) -> Result<Self, String> {
        let require =
            |holds: bool, rule: &str| if holds { Ok(()) } else { Err(format!("it must {rule}")) };
        require(index == 0, &format!("be the first event of its batch, and is at index {index}"))?;
        require(marker.kind == KIND, &format!("have the kind {KIND}"))?;
        require(marker.occurred_at.is_none(), "have no occurred_at")?;
        require(marker.payload.starts_with(b"{"), "have an object as its payload")?;
        let payload: Payload = serde_json::from_slice(marker.payload)
            .map_err(|error| format!("in its payload: {error}"))?;
        require(payload.v == 1, "have a payload whose v is 1")?;
        require(
            payload.predecessor_source == marker.record_key,
            "have predecessor_source as its record_key",
        )?;
        require(marker.record_key != source, "name another source than its own")?;
        let predecessor =
            marker.record_key.parse().map_err(|error| format!("the predecessor {error}"))?;
        Ok(Self { predecessor, final_frontier: payload.predecessor_final_frontier })
    }

    /// Matches the predecessor's retirement, its events, and the events of `successor`.
    pub(crate) fn build_filters(&self, successor: &SourceName) -> [Filter; 3] {
        let predecessor = &self.predecessor;
        [
            reserved::closing(predecessor),
            build_source_filter(predecessor),
            build_source_filter(successor),
        ]
    }

    /// Does what [`require`](Self::require) does, for the log up to `through`.
    pub(crate) fn require_at(
        self,
        successor: &SourceName,
        log: &Snapshot,
        through: Position,
    ) -> Result<(), Error> {
        let mut last_events = [None; 3];
        for (last, filter) in last_events.iter_mut().zip(self.build_filters(successor)) {
            let scan =
                Scan { filter, through: Some(through), newest_first: true, ..Scan::default() };
            *last = find_first_event(log, scan, |event| event.event_id)?;
        }
        self.require(successor, last_events)
    }

    /// Requires that the predecessor was retired as claimed and `successor` has no events.
    /// `last_events` has the last match of each of [`build_filters`](Self::build_filters).
    pub(crate) fn require(
        self,
        successor: &SourceName,
        last_events: [Option<EventId>; 3],
    ) -> Result<(), Error> {
        let [retirement, predecessor_frontier, successor_frontier] = last_events;
        let (actual, is_new) = (retirement.and(predecessor_frontier), successor_frontier.is_none());
        if is_new && actual == Some(self.final_frontier) {
            return Ok(());
        }
        Err(Error::LineageConflict {
            source_name: successor.clone(),
            predecessor_source: self.predecessor,
            expected_predecessor_frontier: self.final_frontier,
            actual_predecessor_frontier: actual,
        })
    }
}
