//! Lookups for a write that read files only outside the writer's lock.

use crate::store::{self, EventId, Filter, Position, Scan, Snapshot, Staging, Store};
use crate::{Error, Log, find_first_event};

/// The last event that matches each of some filters, which is kept up to date incrementally.
pub(crate) struct Lookups {
    /// The log has been searched up to and including this position.
    searched_through: Position,
    results: Vec<(Filter, Option<EventId>)>,
}

impl Lookups {
    /// Lookups among the events after `after`. It reads nothing.
    pub(crate) fn new(filters: impl IntoIterator<Item = Filter>, after: Position) -> Self {
        let results = filters.into_iter().map(|filter| (filter, None)).collect();
        Self { searched_through: after, results }
    }

    /// Returns the results in the order of the filters.
    pub(crate) fn iter_results(&self) -> impl Iterator<Item = Option<EventId>> {
        self.results.iter().map(|(_, event_id)| *event_id)
    }

    /// Acquires the writer's lock, with the results current under it.
    pub(crate) fn begin_staging<'a>(&mut self, log: &'a Log) -> Result<Staging<'a>, Error> {
        Ok(self.begin_staging_with(log, |store| Ok((store.stage()?, ())))?.0)
    }

    /// Searches the durable log, calls `acquire_lock`, and searches the newer events. If some of
    /// those have been sealed meanwhile, it releases the lock and repeats.
    #[inline]
    pub(crate) fn begin_staging_with<'a, T>(
        &mut self,
        log: &'a Log,
        acquire_lock: impl Fn(&'a Store) -> Result<(Staging<'a>, T), store::Error>,
    ) -> Result<(Staging<'a>, T), Error> {
        let store = log.store()?;
        if self.results.is_empty() {
            return Ok(acquire_lock(store)?);
        }
        loop {
            self.catch_up(&log.reader().snapshot())?;
            let (staging, value) = acquire_lock(store)?;
            let staged = staging.snapshot();
            if staged.is_in_memory_after(self.searched_through) {
                self.catch_up(&staged)?;
                return Ok((staging, value));
            }
        }
    }

    fn catch_up(&mut self, log: &Snapshot) -> Result<(), store::Error> {
        let (after, head) = (self.searched_through, log.head().position());
        if head > after {
            for (filter, last) in &mut self.results {
                let scan =
                    Scan { filter: filter.clone(), after, newest_first: true, ..Scan::default() };
                *last = find_first_event(log, scan, |event| event.event_id)?.or(*last);
            }
            self.searched_through = head;
        }
        Ok(())
    }
}

/// Matches every event of `source`.
pub(crate) fn build_source_filter(source: &store::SourceName) -> Filter {
    Filter { source: Some(source.clone()), ..Filter::default() }
}
