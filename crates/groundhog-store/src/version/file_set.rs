//! An immutable list of a log's segments, runs and tails. A change creates a new version, so
//! readers take no lock.

use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;

use super::segment_store::{FallbackPostings, SegmentStore};
use crate::format::SegmentEntry;
use crate::index::{Postings, Run};
use crate::segment::Scratch;
use crate::tail::Tail;
use crate::{Appended, Error, Event, EventId, Position, Stats, Timestamp};

#[derive(Clone)]
pub(crate) struct Version {
    pub segment_store: Arc<SegmentStore>,
    pub segments: Arc<Vec<SegmentEntry>>,
    /// In log order. There are gaps while indexes are being rebuilt.
    pub runs: Vec<Arc<Run>>,
    /// Oldest first. The last may still grow.
    pub tails: Vec<Arc<Tail>>,
}

impl Version {
    /// The last sealed position.
    pub(crate) fn sealed(&self) -> u64 {
        self.segments.last().map_or(0, |segment| segment.log_state.head.count)
    }

    /// Returns `counters` with the file counts and sizes filled in.
    pub(crate) fn collect_stats(&self, counters: Stats) -> Stats {
        Stats {
            segments: self.segments.len() as u64,
            segment_bytes: self.segments.iter().map(|segment| segment.bytes).sum(),
            indexes: self.runs.len() as u64,
            index_bytes: self.runs.iter().map(|run| run.entry.bytes).sum(),
            sealed: Position(self.sealed()),
            tail_bytes: self.tails.iter().map(|tail| tail.weight_bytes()).sum(),
            free_bytes: self.segment_store.dir.free_bytes().ok(),
            damage: self.segment_store.corruption_reports(),
            ..counters
        }
    }

    pub(crate) fn segment_at(&self, position: u64) -> Option<&SegmentEntry> {
        self.segments
            .get(self.segments.partition_point(|segment| segment.log_state.head.count < position))
    }

    pub(crate) fn run_at(&self, position: u64) -> Option<&Arc<Run>> {
        let run = self.runs.get(self.runs.partition_point(|run| run.entry.last < position));
        run.filter(|run| run.entry.name.first <= position)
    }

    /// The tail that contains `position`, unless it is sealed, and that tail's range of positions.
    fn tail_at(&self, position: u64) -> Option<(&Tail, RangeInclusive<u64>)> {
        let index = self.tails.iter().rposition(|tail| tail.name.first <= position)?;
        let last = self.tails.get(index + 1).map_or(u64::MAX, |next| next.name.first - 1);
        Some((&self.tails[index], self.tails[index].name.first..=last))
    }

    fn sealed_at(&self, position: u64) -> (&SegmentEntry, RangeInclusive<u64>) {
        let entry = self.segment_at(position).expect("a position outside the tails is sealed");
        (entry, entry.name.first..=entry.log_state.head.count)
    }

    /// Runs `query` on the index that covers `position`, and passes it the range that the index
    /// covers.
    ///
    /// If a run fails, `query` is retried on an index built from the segment. So a corrupt index
    /// costs time and does not change the result.
    pub(crate) fn query_index<T>(
        &self,
        position: u64,
        mut query: impl FnMut(&dyn Postings, RangeInclusive<u64>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if let Some((tail, span)) = self.tail_at(position) {
            return query(tail, span);
        }
        if let Some(run) = self.run_at(position).filter(|run| run.error.get().is_none()) {
            match query(&**run, run.entry.name.first..=run.entry.last) {
                Ok(result) => return Ok(result),
                Err(error @ Error::Storage { .. }) => return Err(error),
                Err(error) => {
                    run.error.get_or_init(|| error);
                    self.segment_store.index_notify.notify();
                }
            }
        }
        let (entry, span) = self.sealed_at(position);
        query(&FallbackPostings(&self.segment_store, entry), span)
    }

    /// Visits the events at `positions`, which must exist and be ascending or descending.
    pub(crate) fn read(
        &self,
        mut positions: &[u64],
        scratch: &mut Scratch,
        visit: &mut impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Error> {
        while let Some(&position) = positions.first() {
            let mut take = |span: RangeInclusive<u64>| {
                let in_span;
                (in_span, positions) =
                    positions.split_at(positions.partition_point(|at| span.contains(at)));
                in_span
            };
            let flow = if let Some((tail, span)) = self.tail_at(position) {
                tail.read(take(span), visit)
            } else {
                let (entry, span) = self.sealed_at(position);
                let (in_span, mut visited_count) = (take(span), 0);
                self.segment_store.with_segment(entry, |segment| {
                    segment.read(&in_span[visited_count..], scratch, &mut |event: &Event<'_>| {
                        visited_count += 1;
                        visit(event)
                    })
                })?
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Returns the first batch for which `before(last_event_id, last_observed_at)` is false, by
    /// binary search. It may not be durable yet.
    pub(crate) fn lower_bound(
        &self,
        before: impl Fn(EventId, Timestamp) -> bool,
    ) -> Result<Option<Appended>, Error> {
        let index = self.segments.partition_point(|SegmentEntry { log_state, .. }| {
            log_state.head.frontier.is_some_and(|id| before(id, log_state.observed_at))
        });
        if let Some(entry) = self.segments.get(index) {
            let batch =
                self.segment_store.with_segment(entry, |segment| segment.lower_bound(&before));
            return batch
                .map(Some)
                .inspect_err(|error| self.segment_store.report_corruption(error));
        }
        let before = |batch: &Appended| before(batch.last_event_id, batch.last_observed_at);
        Ok(self.tails.iter().find_map(|tail| tail.lower_bound(before)).map(|batch| batch.appended))
    }
}
