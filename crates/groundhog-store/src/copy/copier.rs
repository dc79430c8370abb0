//! Verifying another log's events, and appending them to a store in whole batches.

use std::ops::ControlFlow;

use super::CopyError;
use crate::format::Records;
use crate::tail::SequencedBatch;
use crate::value::LogState;
use crate::verify::Checker;
use crate::{Error, Event, Store};

/// The copy waits for a flush after staging this many bytes.
const GROUP_BYTES: u64 = 4 << 20;

pub(crate) struct Copier {
    pub store: Store,
    /// The log after the last complete batch.
    pub log_state: LogState,
    checker: Checker,
    /// The records of the incomplete batch.
    records: Records,
    unsynced_bytes: u64,
}

impl Copier {
    /// Continues from the head of `store`, which must have no other appender.
    pub(crate) fn new(store: Store) -> Result<Self, Error> {
        let log_state = store.stage()?.log_state();
        let (checker, records) = (Checker::new(true, log_state), Records::default());
        Ok(Self { store, log_state, checker, records, unsynced_bytes: 0 })
    }

    /// Copies the next event of a stored log.
    pub(crate) fn copy_event(&mut self, event: &Event<'_>) -> Result<(), CopyError> {
        self.check(event)?;
        self.records.push(&event.content_hash, &event.record());
        self.records.set_event_hash(self.records.len() - 1, &event.event_hash);
        if event.position == event.batch.last() {
            let records = std::mem::take(&mut self.records);
            self.stage(SequencedBatch::from_records(event, records).map_err(Error::from)?)?;
        }
        Ok(())
    }

    /// Copies the next batch.
    pub(super) fn copy_batch(&mut self, sequenced: SequencedBatch) -> Result<(), CopyError> {
        let check = |event: &Event<'_>| {
            self.check(event).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        };
        match sequenced.visit(sequenced.positions(), check) {
            ControlFlow::Break(error) => Err(error),
            ControlFlow::Continue(()) => Ok(self.stage(sequenced)?),
        }
    }

    /// Discards the events after the last complete batch.
    pub(crate) fn rewind(&mut self) {
        (self.checker, self.records) = (Checker::new(true, self.log_state), Records::default());
    }

    fn check(&mut self, event: &Event<'_>) -> Result<(), CopyError> {
        self.checker.check(event).map_err(|fault| CopyError::bad_event(event, fault))
    }

    fn stage(&mut self, sequenced: SequencedBatch) -> Result<(), Error> {
        self.unsynced_bytes += sequenced.batch.weight_bytes();
        let mut staging = self.store.stage()?;
        staging.restore(sequenced, self.checker.log_state.head.chain)?;
        self.log_state = self.checker.log_state;
        if self.unsynced_bytes >= GROUP_BYTES {
            self.unsynced_bytes = 0;
            staging.finish().wait()?;
        }
        Ok(())
    }
}
