//! The invariants between consecutive events.

use groundhog_canon::{BatchDigester, chain};

use crate::value::LogState;
use crate::{Appended, Digest, Event, Head};

#[derive(Default)]
pub(crate) struct Checker {
    /// Whether to recompute the hashes. Otherwise the stored ones are only chained.
    rehash: bool,
    /// The log after the last valid event.
    pub log_state: LogState,
    /// That event's batch, unless the event ended it.
    open_batch: Option<Appended>,
    digester: BatchDigester,
    scratch: Vec<u8>,
}

impl Checker {
    pub(crate) fn new(rehash: bool, log_state: LogState) -> Self {
        Self { rehash, log_state, ..Self::default() }
    }

    /// Checks the next event. The error is a predicate that completes "event 7 …".
    pub(crate) fn check(&mut self, event: &Event<'_>) -> Result<(), &'static str> {
        let LogState { head, observed_at } = self.log_state;
        let require = |condition: bool, reason| if condition { Ok(()) } else { Err(reason) };
        require(event.position.0 == head.count + 1, "is not at the next position")?;
        require(Some(event.event_id) > head.frontier, "has an ID that does not rise")?;
        require(event.observed_at >= observed_at, "was observed before the event before it")?;
        let is_in_batch = match &self.open_batch {
            Some(batch) => batch == event.batch,
            None => event.position == event.batch.first,
        };
        require(is_in_batch, "is not in the expected batch")?;
        let ends_batch = event.position == event.batch.last();
        let (id_and_time, batch) = ((event.event_id, event.observed_at), event.batch);
        let matches_header = (self.open_batch.is_some()
            || id_and_time == batch.implied_id_and_time(batch.first.0))
            && (!ends_batch || id_and_time == batch.last_id_and_time());
        require(matches_header, "has another ID or time than its batch states")?;

        if self.rehash {
            let Event { content_hash, kind, occurred_at, record_key, stream, .. } = *event;
            // An `EventValidator` decides whether a payload may be missing.
            let intact = event.is_erased() || Digest::of(event.payload) == content_hash;
            require(intact, "does not match its content_hash")?;
            let event_hash = event.compute_hash(&mut self.scratch);
            require(event_hash == event.event_hash, "does not match its event_hash")?;
            self.digester.push(&content_hash, kind, occurred_at, record_key, stream);
            if ends_batch {
                let digest = std::mem::take(&mut self.digester).finish(event.source);
                require(
                    digest == event.batch.digest,
                    "ends a batch that does not match its digest",
                )?;
            }
        }

        let chain = chain(&head.chain, &event.event_hash);
        let head = Head { frontier: Some(event.event_id), count: event.position.0, chain };
        self.log_state = LogState { head, observed_at: event.observed_at };
        self.open_batch = (!ends_batch).then_some(*event.batch);
        Ok(())
    }

    /// Whether the events so far are whole batches that lead to `head`.
    pub(crate) fn is_at(&self, head: &Head) -> bool {
        self.open_batch.is_none() && self.log_state.head == *head
    }
}
