//! An immutable view of the log, and the lookups in it.

use std::ops::ControlFlow;
use std::sync::Arc;

use crate::index::{Field, Search, Term};
use crate::segment::Scratch;
use crate::version::Version;
use crate::{
    Appended, Error, Event, EventId, Filter, Head, Position, Scan, SourceName, Timestamp, reserved,
};

/// The log up to one head. Appends and sealing never change its contents, but an erasure may remove
/// payloads.
///
/// It is cheap to take and to clone. It pins the events that were unsealed when it was taken in
/// memory, so take a new one for each operation.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) version: Arc<Version>,
    pub(crate) head: Head,
}

impl Snapshot {
    /// Its head.
    pub fn head(&self) -> Head {
        self.head
    }

    /// Whether an erasure after its head may have removed some of its payloads.
    ///
    /// If so, a copy of its events verifies only if it continues to a later head.
    pub fn has_replaced_segments(&self) -> bool {
        let (segment_store, version) = (&self.version.segment_store, &self.version);
        version.segments.iter().any(|entry| segment_store.resolve_segment(entry) != *entry)
    }

    /// Calls `visit` with the event at `position`, if there is one.
    pub fn event<T>(
        &self,
        position: Position,
        visit: impl FnOnce(&Event<'_>) -> T,
    ) -> Result<Option<T>, Error> {
        let (mut visit, mut result) = (Some(visit), None);
        self.events(&[position], |event| {
            result = visit.take().map(|visit| visit(event));
            ControlFlow::Break(())
        })?;
        Ok(result)
    }

    /// Visits the events at those of `positions` that exist, in log order.
    pub fn events(
        &self,
        positions: &[Position],
        mut visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let exists = |position: &u64| (1..=self.head.count).contains(position);
        let mut positions: Vec<_> = positions.iter().map(|at| at.0).filter(exists).collect();
        positions.sort_unstable();
        let read = self.version.read(&positions, &mut Scratch::default(), &mut visit);
        read.map(drop).inspect_err(|error| self.version.segment_store.report_corruption(error))
    }

    /// The position of the event with this ID, if there is one.
    pub fn position_of(&self, id: EventId) -> Result<Option<Position>, Error> {
        let batch = self.version.lower_bound(|last, _| last < id)?;
        let position = match batch {
            Some(batch) if !batch.is_regular() => {
                let position = self.find_last_in_batch(&batch, |event| event.event_id <= id)?;
                (self.event(Position(position), |event| event.event_id)? == Some(id))
                    .then_some(position)
            }
            _ => batch.and_then(|batch| Some(batch.first.0 + id.since(batch.first_event_id)?)),
        };
        Ok(position.filter(|&position| position <= self.head.count).map(Position))
    }

    /// The position of the last event whose ID is not after `id`, which need not be in the log.
    pub fn position_through(&self, id: EventId) -> Result<Position, Error> {
        if Some(id) >= self.head.frontier {
            return Ok(self.head.position());
        }
        let through = |batch: Appended| match id.since(batch.first_event_id) {
            None => Ok(batch.first.0 - 1),
            Some(steps) if batch.is_regular() => Ok(batch.first.0 + steps),
            Some(_) => self.find_last_in_batch(&batch, |event| event.event_id <= id),
        };
        let batch = self.version.lower_bound(|last, _| last < id)?;
        Ok(self.clamp_to_head(batch.map(through).transpose()?))
    }

    /// The position of the last event that was observed before `time`.
    pub fn position_before(&self, time: Timestamp) -> Result<Position, Error> {
        let batch = self.version.lower_bound(|_, observed_at| observed_at < time)?;
        let before = |batch: Appended| match batch.observed_at < time {
            true => self.find_last_in_batch(&batch, |event| event.observed_at < time),
            false => Ok(batch.first.0 - 1),
        };
        Ok(self.clamp_to_head(batch.map(before).transpose()?))
    }

    /// Binary search in an irregular `batch`, for a `predicate` that is true of a prefix. Returns
    /// the last position of that prefix, or the position before the batch if it is empty.
    #[cold]
    fn find_last_in_batch(
        &self,
        batch: &Appended,
        predicate: impl Fn(&Event<'_>) -> bool,
    ) -> Result<u64, Error> {
        let (mut low, mut high) = (batch.first.0 - 1, batch.last().0);
        while low < high {
            let middle = (low + high).div_ceil(2);
            match self.event(Position(middle), &predicate)? {
                Some(true) => low = middle,
                _ => high = middle - 1,
            }
        }
        Ok(low)
    }

    fn clamp_to_head(&self, position: Option<u64>) -> Position {
        Position(position.unwrap_or(u64::MAX).min(self.head.count))
    }

    /// Whether every event after `position` is unsealed, so that a lookup among them reads no file.
    pub fn is_in_memory_after(&self, position: Position) -> bool {
        position.0 >= self.version.sealed()
    }

    /// The ID of the last event that matches `filter`.
    pub fn latest(&self, filter: &Filter) -> Result<Option<EventId>, Error> {
        self.find_latest_after(filter.clone(), Position(0))
    }

    /// The ID of the event after `after` that closed `source`, if any.
    pub(crate) fn find_closing_event(
        &self,
        source: &SourceName,
        after: Position,
    ) -> Result<Option<EventId>, Error> {
        self.find_latest_after(reserved::closing(source), after)
    }

    fn find_latest_after(&self, filter: Filter, after: Position) -> Result<Option<EventId>, Error> {
        let scan = Scan { filter, after, newest_first: true, limit: Some(1), through: None };
        let mut latest = None;
        self.scan(&scan, |event| {
            latest = Some(event.event_id);
            ControlFlow::Break(())
        })?;
        Ok(latest)
    }

    /// The batch with this ID in this source, if there is one.
    pub fn batch(&self, source: &str, batch_id: &str) -> Result<Option<Appended>, Error> {
        self.find_batch_after(source, batch_id, Position(0))
    }

    pub(crate) fn find_batch_after(
        &self,
        source: &str,
        batch_id: &str,
        after: Position,
    ) -> Result<Option<Appended>, Error> {
        if after.0 >= self.head.count {
            return Ok(None);
        }
        let term =
            Term::hashed(Field::hash_batch(self.version.segment_store.seed, source, batch_id));
        let mut batch = None;
        // Newest first, because a retry follows its original closely.
        let search = Search { terms: &[term], newest_first: true, max_count: 1 };
        // One term uses no budget.
        _ = self.for_each_candidate(&search, after.0 + 1..=self.head.count, u64::MAX, |event| {
            batch = (event.source == source && event.batch_id == batch_id).then_some(*event.batch);
            if batch.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(batch)
    }
}
