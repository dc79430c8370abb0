//! The expected contents of a log, as a list.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use groundhog_store::{
    Appended, Digest, Error, Event, EventId, Head, Position, Scan, Snapshot, Store,
};

use crate::workload::{TestBatch, TestEvent};

#[derive(Debug)]
pub(crate) enum Failure {
    /// The store returned an error.
    Error(Error),
    /// The store returned a wrong result.
    Mismatch(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => write!(f, "the store returned an error: {error}"),
            Self::Mismatch(what) => f.write_str(what),
        }
    }
}

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::model::Failure::Mismatch(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub position: u64,
    pub id: EventId,
    pub batch: Appended,
    pub draft: Arc<TestBatch>,
    pub payload_state: PayloadState,
    hashes: [Digest; 2],
}

/// The erasure state of a payload.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum PayloadState {
    Kept,
    /// Its erasure has begun, so it may be there or not.
    Erasing,
    Erased,
}

impl Row {
    pub(crate) fn input(&self) -> &TestEvent {
        &self.draft.events[(self.position - self.batch.first.0) as usize]
    }

    pub(crate) fn is(&self, event: &Event<'_>) -> bool {
        (self.position, self.id, &self.batch) == (event.position.0, event.event_id, event.batch)
            && self.batch.observed_at == event.observed_at
            && self.hashes == [event.content_hash, event.event_hash]
            && (&*self.draft.source, &*self.draft.batch_id) == (event.source, event.batch_id)
            && match (self.payload_state, event.is_erased()) {
                (PayloadState::Kept | PayloadState::Erasing, false) => self.input().is(event),
                (PayloadState::Erasing | PayloadState::Erased, true) => {
                    self.input().is(&Event { payload: self.input().payload.as_bytes(), ..*event })
                }
                (PayloadState::Kept, true) | (PayloadState::Erased, false) => false,
            }
    }
}

/// Batches that were submitted atomically.
pub(crate) type Unit = Vec<Arc<TestBatch>>;

#[derive(Clone, Default)]
pub(crate) struct Model {
    /// The events that were acknowledged or read, which must persist.
    pub rows: Vec<Row>,
    /// The units that were submitted after those. The log may have any prefix of them.
    pub unacknowledged: Vec<Unit>,
}

impl Model {
    /// Appends a batch to a healthy store.
    pub(crate) fn append(&mut self, store: &Store, draft: TestBatch) {
        let receipt = store.append(draft.batch()).unwrap();
        self.unacknowledged.push(vec![draft.into()]);
        self.acknowledge(&store.reader().snapshot(), &[receipt]).unwrap();
    }

    /// Marks the earlier events of a random source, stream or key as being erased. Returns the last
    /// position, which represents the erasure, and theirs.
    pub(crate) fn mark_for_erasure(
        &mut self,
        rng: &mut fastrand::Rng,
    ) -> (Position, Vec<Position>) {
        let erasure = Position(self.rows.len() as u64);
        let Some((_, earlier)) = self.rows.split_last_mut().filter(|(_, rest)| !rest.is_empty())
        else {
            return (erasure, Vec::new());
        };
        let (template, fields) = (earlier[rng.usize(..earlier.len())].clone(), rng.usize(1..=3));
        let names = |row: &Row| {
            [&row.draft.source, &row.input().stream, &row.input().record_key].map(String::clone)
        };
        let to_erase = earlier.iter_mut().filter(|row| row.payload_state != PayloadState::Erased);
        let to_erase =
            to_erase.filter(|row| names(row)[..fields] == names(&template)[..fields]).map(|row| {
                row.payload_state = PayloadState::Erasing;
                Position(row.position)
            });
        (erasure, to_erase.collect())
    }

    /// Takes a receipt for each unacknowledged unit, all of which `log` must then contain.
    pub(crate) fn acknowledge(
        &mut self,
        log: &Snapshot,
        receipts: &[Appended],
    ) -> Result<(), Failure> {
        let after = self.rows.len();
        self.check_events_after(log, after)?;
        ensure!(self.unacknowledged.is_empty(), "a batch has a receipt and is not shown");
        for receipt in receipts {
            let row = self.rows[after..].iter().find(|row| row.position == receipt.first.0);
            ensure!(row.is_some_and(|row| row.batch == *receipt), "{receipt:?} is not in the log");
        }
        Ok(())
    }

    /// Checks all of `log` against the model, and from now on expects everything that it contains.
    pub(crate) fn check_snapshot(&mut self, log: &Snapshot) -> Result<(), Failure> {
        self.check_events_after(log, 0)
    }

    fn check_events_after(&mut self, log: &Snapshot, after: usize) -> Result<(), Failure> {
        let Head { count, frontier, .. } = log.head();
        let expected_count = self.rows.len();
        ensure!(
            count as usize >= expected_count,
            "the log has {count} events and had {expected_count}"
        );

        let mut new = Vec::new();
        while expected_count + new.len() < count as usize {
            ensure!(!self.unacknowledged.is_empty(), "the log has events that nobody sent");
            for draft in self.unacknowledged.remove(0) {
                new.extend(std::iter::repeat_n(draft.clone(), draft.events.len()));
            }
        }
        ensure!(expected_count + new.len() == count as usize, "the log ends inside an atomic unit");

        let (mut new, mut seen, mut mismatch) = (new.into_iter(), after, None);
        let scan = Scan { after: Position(after as u64), ..Scan::default() };
        let scanned = log.scan(&scan, |event| {
            if seen == self.rows.len() {
                self.rows.extend(new.next().and_then(|draft| self.next_row(draft, event)));
            }
            if !self.rows.get(seen).is_some_and(|row| row.is(event)) {
                mismatch = Some(format!("expected {:?}\nfound {event:?}", self.rows.get(seen)));
                return ControlFlow::Break(());
            }
            seen += 1;
            ControlFlow::Continue(())
        });
        mismatch.map_or(Ok(()), |mismatch| Err(Failure::Mismatch(mismatch)))?;
        scanned?;
        ensure!(seen == count as usize, "a scan gave {seen} of {count} events");
        ensure!(frontier == self.rows.last().map(|row| row.id), "the head names another event");
        Ok(())
    }

    /// Adopts the ID, timestamp and hash that the store assigned, if they are valid.
    fn next_row(&self, draft: Arc<TestBatch>, event: &Event<'_>) -> Option<Row> {
        let (last, batch, id) = (self.rows.last(), *event.batch, event.event_id);
        let position = self.rows.len() as u64 + 1;
        let is_in_batch = match last.filter(|last| last.position < last.batch.last().0) {
            Some(last) => last.batch == batch,
            None => (batch.first.0, batch.first_event_id) == (position, id),
        };
        let is_valid = is_in_batch
            && batch.events == draft.events.len() as u64
            && (position < batch.last().0 || id == batch.last_event_id())
            && last.is_none_or(|last| last.id < id && last.batch.observed_at <= batch.observed_at);
        let hashes = [Digest::of(event.payload), event.event_hash];
        is_valid.then_some(Row {
            position,
            id,
            batch,
            draft,
            payload_state: PayloadState::Kept,
            hashes,
        })
    }
}
