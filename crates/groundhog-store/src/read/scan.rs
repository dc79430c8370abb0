//! Scans: a window of positions from the indexes, then their events, and again.

use std::ops::{ControlFlow, RangeInclusive};

use crate::index::Search;
use crate::segment::Scratch;
use crate::{Error, Event, Filter, Position, Snapshot};

const WINDOW_EVENTS: usize = 1024;
/// Up to this many unsealed events, as a follower scans, are faster to filter than to index.
const UNINDEXED_EVENTS: u64 = 128;

/// Which events to visit. The default is all of them, oldest first.
#[derive(Debug, Clone, Default)]
pub struct Scan {
    /// The filter that they must match.
    pub filter: Filter,
    /// Only those after this position, in either order.
    pub after: Position,
    /// Only those up to and including this position.
    pub through: Option<Position>,
    /// Whether to start from the end.
    pub newest_first: bool,
    /// The maximum number of events to visit. Setting it avoids reading ahead.
    pub limit: Option<usize>,
}

/// How a [`Snapshot::scan_with_budget`] ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use = "a paused scan has not visited every matching event"]
pub enum ScanStatus {
    /// It reached the end of its range or its limit, or the visitor broke.
    Complete,
    /// It exhausted its budget. Resume it with the part of the range beyond `last_searched`.
    Paused {
        /// The furthest position that was searched, in the scan's direction.
        last_searched: Position,
    },
}

impl Snapshot {
    /// Visits the events of `scan` in order, until `visit` breaks or there are no more.
    pub fn scan(
        &self,
        scan: &Scan,
        visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.scan_with_budget(scan, u64::MAX, visit).map(drop)
    }

    /// Like [`scan`](Self::scan), but pauses after `budget` index seeks that found no match.
    ///
    /// If two fields of the filter are each common but rarely occur together, a scan can search the
    /// whole index without calling `visit`. The budget bounds that work, and `visit` bounds the
    /// rest. Every call makes progress, even with a `budget` of 0.
    pub fn scan_with_budget(
        &self,
        scan: &Scan,
        budget: u64,
        mut visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<ScanStatus, Error> {
        let last = scan.through.map_or(u64::MAX, |through| through.0).min(self.head.count);
        let limit = scan.limit.unwrap_or(usize::MAX);
        if scan.after.0 >= last || limit == 0 {
            return Ok(ScanStatus::Complete);
        }
        let mut terms = scan.filter.terms(self.version.segment_store.seed);
        let mut max_count = limit.min(WINDOW_EVENTS);
        let is_short =
            self.is_in_memory_after(scan.after) && last - scan.after.0 <= UNINDEXED_EVENTS;
        if is_short && !terms.is_empty() {
            terms.clear();
            max_count = WINDOW_EVENTS;
        }
        let search = Search { terms: &terms, newest_first: scan.newest_first, max_count };
        let mut remaining = limit;
        self.for_each_candidate(&search, scan.after.0 + 1..=last, budget, |event| {
            if scan.filter.matches(event) {
                visit(event)?;
                remaining -= 1;
            }
            if remaining == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    /// Visits the events in `range` that may have all the terms of `search`.
    pub(super) fn for_each_candidate(
        &self,
        search: &Search<'_>,
        range: RangeInclusive<u64>,
        mut budget: u64,
        mut visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<ScanStatus, Error> {
        let report = |error: &Error| self.version.segment_store.report_corruption(error);
        let (mut low, mut high) = range.into_inner();
        let (mut window, mut scratch) = (Vec::new(), Scratch::default());
        // A budget of 0 afterwards then means that a seek used it up.
        budget = budget.max(1);
        while low <= high {
            let last_searched = self
                .fill_window(search, low, high, &mut budget, &mut window)
                .inspect_err(report)?;
            if self.version.read(&window, &mut scratch, &mut visit).inspect_err(report)?.is_break()
            {
                break;
            }
            if budget == 0 {
                return Ok(ScanStatus::Paused { last_searched: Position(last_searched) });
            }
            (low, high) = if search.newest_first {
                (low, last_searched - 1)
            } else {
                (last_searched + 1, high)
            };
        }
        Ok(ScanStatus::Complete)
    }

    /// Fills `window` from one end of `low..=high`. Returns the furthest position that it searched.
    fn fill_window(
        &self,
        search: &Search<'_>,
        low: u64,
        high: u64,
        budget: &mut u64,
        window: &mut Vec<u64>,
    ) -> Result<u64, Error> {
        let Search { terms, newest_first, max_count } = *search;
        if terms.is_empty() {
            let count = (high - low + 1).min(max_count as u64);
            let position_at = |step| if newest_first { high - step } else { low + step };
            window.clear();
            window.extend((0..count).map(position_at));
            return Ok(position_at(count - 1));
        }
        self.version.query_index(if newest_first { high } else { low }, |postings, span| {
            search.run(postings, low.max(*span.start())..=high.min(*span.end()), budget, window)
        })
    }
}
