//! The filter and bounds of a replay.

use groundhog_domain::store::{
    Error, EventId, Filter, Head, Position, Reader, Snapshot, Timestamp,
};

pub(crate) struct Selection {
    pub filter: Filter,
    pub after: Option<EventId>,
    pub before: Option<EventId>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Selection {
    /// The last position that `after` and `since` rule out.
    pub(crate) fn find_start(&self, snapshot: &Snapshot) -> Result<Position, Error> {
        let by_id = self.after.map(|id| snapshot.position_through(id)).transpose()?;
        let by_time = self.since.map(|time| snapshot.position_before(time)).transpose()?;
        Ok(by_id.max(by_time).unwrap_or_default())
    }

    /// The cursor after a search that ran to its end at `head`. It stops short of what `until`
    /// hid, so that a later read with a later `until` misses nothing.
    pub(crate) fn get_search_cursor(
        &self,
        log: &Reader,
        head: &Head,
    ) -> Result<Option<EventId>, Error> {
        let Some(until) = self.until else { return Ok(head.frontier.max(self.after)) };
        let snapshot = log.snapshot();
        let end = snapshot.position_before(until)?.min(head.position());
        Ok(snapshot.event(end, |event| event.event_id)?.max(self.after))
    }

    /// The last position that `before` and `until` allow.
    pub(crate) fn find_end(&self, snapshot: &Snapshot) -> Result<Position, Error> {
        let mut end = snapshot.head().position();
        if let Some(id) = self.before {
            end = match snapshot.position_of(id)? {
                Some(position) => Position(position.0 - 1),
                None => snapshot.position_through(id)?,
            };
        }
        if let Some(time) = self.until {
            end = end.min(snapshot.position_before(time)?);
        }
        Ok(end)
    }
}
