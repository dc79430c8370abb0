//! The registry of open followers, and their shared record cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use groundhog_domain::store::{EventId, Filter, Position};
use parking_lot::Mutex;

use crate::error::ApiError;
use crate::limits::{Limiter, Permit};
use crate::read::Chunk;

pub(crate) struct FollowerRegistry {
    handles: Mutex<Vec<Weak<FollowerHandle>>>,
    limiter: Limiter,
}

/// One follower's registration, which is released on drop.
pub(crate) struct FollowerHandle {
    position: AtomicU64,
    group: Arc<FollowerGroup>,
    _permit: Permit,
}

/// Followers with the same filter and limit, which get the same bytes from the same position. All
/// that have caught up are at one position, so each commit is rendered once for the group.
struct FollowerGroup {
    filter: Filter,
    limit: usize,
    newest: Mutex<Option<RenderedRange>>,
}

/// The live record for the events after `from` and through `to`, if any of them matches.
#[derive(Clone)]
pub(crate) struct RenderedRange {
    pub from: Position,
    pub to: Position,
    /// The log's erasure epoch from before it was read.
    pub epoch: u64,
    /// The line and its last event.
    pub record: Option<(Chunk, EventId)>,
}

impl FollowerRegistry {
    pub(crate) fn new(limiter: Limiter) -> Self {
        Self { handles: Mutex::default(), limiter }
    }

    pub(crate) fn register(
        &self,
        filter: &Filter,
        limit: usize,
    ) -> Result<Arc<FollowerHandle>, ApiError> {
        let permit = self.limiter.acquire_or_reject()?;
        let mut handles = self.handles.lock();
        handles.retain(|handle| handle.strong_count() > 0);
        let mut groups =
            handles.iter().filter_map(Weak::upgrade).map(|handle| handle.group.clone());
        let group = groups.find(|group| group.filter == *filter && group.limit == limit);
        let new_group =
            || Arc::new(FollowerGroup { filter: filter.clone(), limit, newest: Mutex::default() });
        let handle = Arc::new(FollowerHandle {
            position: 0.into(),
            group: group.unwrap_or_else(new_group),
            _permit: permit,
        });
        handles.push(Arc::downgrade(&handle));
        Ok(handle)
    }

    /// Drops the records that are kept for sharing.
    pub(crate) fn clear_shared_ranges(&self) {
        let handles: Vec<_> = self.handles.lock().iter().filter_map(Weak::upgrade).collect();
        handles.iter().for_each(|handle| *handle.group.newest.lock() = None);
    }

    /// How far each follower has read.
    pub(crate) fn positions(&self) -> Vec<Position> {
        self.handles
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .map(|handle| handle.position())
            .collect()
    }
}

impl FollowerHandle {
    pub(crate) fn position(&self) -> Position {
        Position(self.position.load(Relaxed))
    }

    pub(crate) fn move_to(&self, position: Position) {
        self.position.store(position.0, Relaxed);
    }

    /// Returns the group's cached range if it starts at this follower's position and has `epoch`.
    pub(crate) fn get_shared_range(&self, epoch: u64) -> Option<RenderedRange> {
        let newest = self.group.newest.lock();
        newest
            .as_ref()
            .filter(|range| (range.from, range.epoch) == (self.position(), epoch))
            .cloned()
    }

    pub(crate) fn publish_range(&self, range: &RenderedRange) {
        let mut newest = self.group.newest.lock();
        if newest.as_ref().is_none_or(|newest| newest.from < range.from) {
            *newest = Some(range.clone());
        }
    }
}
