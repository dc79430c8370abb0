//! Listing streams, with exact counts as of any position, from the indexes alone.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use crate::index::{Cursor, Postings, Term};
use crate::{Error, EventId, Position, Snapshot, SourceName, StreamName};

/// A stream as of some position.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct StreamSummary {
    /// Its source.
    pub source: SourceName,
    /// Its name.
    pub stream: StreamName,
    /// Its last event.
    pub frontier_event_id: EventId,
    /// The number of its events.
    pub event_count: u64,
}

impl Snapshot {
    /// The first `limit` streams after `after` that have an event up to `through`, ordered by
    /// source and then by stream.
    pub fn streams(
        &self,
        source: Option<&SourceName>,
        after: Option<(&SourceName, &StreamName)>,
        through: Position,
        limit: usize,
    ) -> Result<Vec<StreamSummary>, Error> {
        let start = Term::stream(source.map_or("", |source| source), "");
        let page = Page {
            prefix: source.map(|_| start.clone()),
            after: after
                .map(|(source, stream)| Term::stream(source, stream))
                .into_iter()
                .fold(start, Term::max),
            through: through.0.min(self.head.count),
            limit,
        };

        // A stream among the first of the whole log is among the first of each index that has it.
        let mut totals = BTreeMap::<Term, (u64, u64)>::new();
        let mut next = 1;
        while next <= page.through {
            let cutoff = totals.keys().next_back().filter(|_| totals.len() == limit);
            let result = self.version.query_index(next, |index, span| {
                Ok((page.list_streams(index, cutoff)?, *span.end()))
            });
            let (found, end) =
                result.inspect_err(|error| self.version.segment_store.report_corruption(error))?;
            for (term, count, last) in found {
                let total = totals.entry(term).or_default();
                *total = (total.0 + count, last);
            }
            while totals.len() > limit {
                totals.pop_last();
            }
            next = end.saturating_add(1);
        }

        let frontiers: Vec<_> = totals.values().map(|&(_, last)| Position(last)).collect();
        let mut ids = BTreeMap::new();
        self.events(&frontiers, |event| {
            ids.insert(event.position.0, event.event_id);
            ControlFlow::Continue(())
        })?;
        let summary = |(term, (event_count, last)): (Term, (u64, u64))| {
            let (source, stream) = term.names().expect("only checked names are indexed");
            StreamSummary { source, stream, frontier_event_id: ids[&last], event_count }
        };
        Ok(totals.into_iter().map(summary).collect())
    }
}

struct Page {
    prefix: Option<Term>,
    after: Term,
    through: u64,
    limit: usize,
}

impl Page {
    /// The first streams of one index up to `cutoff`, each with its count and last position there.
    fn list_streams(
        &self,
        index: &dyn Postings,
        cutoff: Option<&Term>,
    ) -> Result<Vec<(Term, u64, u64)>, Error> {
        let (mut found, mut previous) = (Vec::new(), self.after.clone());
        while found.len() < self.limit
            && let Some(term) = index.term_after(&previous)?
            && self.prefix.as_ref().is_none_or(|prefix| term.bytes().starts_with(prefix.bytes()))
            && cutoff.is_none_or(|cutoff| term <= *cutoff)
        {
            if let (count, Some(last)) = Cursor::new(index, &term).through(self.through)? {
                found.push((term.clone(), count, last));
            }
            previous = term;
        }
        Ok(found)
    }
}
