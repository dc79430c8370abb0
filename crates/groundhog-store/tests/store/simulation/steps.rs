//! The steps that a process runs on an open log.

use std::sync::Arc;

use groundhog_store::{Error, Store};

use super::history::History;
use crate::disk::AMPLE_FREE_BYTES;
use crate::model::{Failure, Unit, ensure};
use crate::read_ops::check_reads;

impl History {
    pub(super) fn step(&mut self, store: &Store) -> Result<(), Failure> {
        let millis = self.rng.choice([0, 0, 1, 1, 40, 40, -3, -3_600_000]).unwrap();
        self.env.clock.step(millis);
        if self.rng.u8(..100) < self.seal_rate {
            self.append(store)?;
            self.accept_fault("seal", store.seal())?;
            return Ok(());
        }
        match self.rng.u8(..43) {
            0..16 => self.append(store)?,
            16..24 => self.append_group(store)?,
            24..32 => self.maintain(store)?,
            32..34 => self.retry(store)?,
            34..36 => check_reads(&store.reader().snapshot(), &self.model.rows, &mut self.rng, 3)?,
            36 => self.read_without_the_lock()?,
            37 => self.fill_disk(),
            38..41 => self.erase(store)?,
            _ => self.env.disk.set_free_bytes(AMPLE_FREE_BYTES),
        }
        Ok(())
    }

    pub(super) fn append(&mut self, store: &Store) -> Result<(), Failure> {
        // Occasionally a batch is larger than its tail.
        let large = self.rng.u8(..16) == 0;
        let draft = if large { self.workload.draft(3, 3000) } else { self.workload.small() };
        match self.accept_fault("append", store.append(draft.batch()))? {
            // An error from a store that is not poisoned means that it wrote nothing.
            None if store.failure().is_none() => Ok(()),
            receipt => {
                self.model.unacknowledged.push(vec![draft.into()]);
                receipt.map_or(Ok(()), |receipt| {
                    self.model.acknowledge(&store.reader().snapshot(), &[receipt])
                })
            }
        }
    }

    /// Several atomic units that share one sync.
    fn append_group(&mut self, store: &Store) -> Result<(), Failure> {
        let (mut receipts, mut commits) = (Vec::new(), Vec::new());
        for _ in 0..self.rng.u8(1..=3) {
            let unit: Unit =
                (0..self.rng.u8(1..=2)).map(|_| Arc::new(self.workload.small())).collect();
            let mut staging = store.stage()?;
            let staged = staging.push(unit.iter().map(|draft| draft.batch()).collect::<Vec<_>>());
            commits.push(staging.finish());
            if let Some(receipt) = self.accept_fault("stage", staged)? {
                receipts.push(receipt);
                self.model.unacknowledged.push(unit);
            }
        }
        let shown = store.reader().snapshot().head().count;
        ensure!(shown == self.model.rows.len() as u64, "a reader is shown a staged batch");
        match self
            .accept_fault("commit", commits.into_iter().try_for_each(|commit| commit.wait()))?
        {
            Some(()) => self.model.acknowledge(&store.reader().snapshot(), &receipts),
            None => {
                ensure!(store.failure().is_some(), "a commit failed and the writer goes on");
                Ok(())
            }
        }
    }

    fn maintain(&mut self, store: &Store) -> Result<(), Failure> {
        if self.accept_fault("maintain", store.maintain())?.is_some() {
            self.marked = self.model.rows.len();
        }
        Ok(())
    }

    /// A retry of any batch in the log returns its original receipt.
    fn retry(&mut self, store: &Store) -> Result<(), Failure> {
        let Some(row) = self.rng.choice(&self.model.rows) else { return Ok(()) };
        let result = store.append(row.draft.batch());
        let known =
            matches!(&result, Err(Error::RepeatedBatch { earlier, .. }) if **earlier == row.batch);
        ensure!(known, "a retry of event {} got {result:?}", row.position);
        Ok(())
    }

    pub(super) fn fill_disk(&mut self) {
        let free_bytes = self.rng.choice([0, 40, 700, 5000, 12_000]).unwrap();
        self.trace.push(format!("{free_bytes} bytes are free"));
        self.env.disk.set_free_bytes(free_bytes);
        self.is_disk_full = true;
    }

    pub(super) fn read_without_the_lock(&mut self) -> Result<(), Failure> {
        let Some(reader) = self.accept_fault("read", self.env.reader())? else { return Ok(()) };
        // After a failed sync has dropped bytes, only a writer can rewrite them. A reader cannot
        // detect that failure, so what it reads before the next writer starts is not guaranteed to
        // persist.
        let tails = self.env.files(".tail");
        if tails.iter().any(|tail| self.env.disk.shows_dropped_bytes(tail)) {
            return self.model.clone().check_snapshot(&reader.snapshot());
        }
        self.model.check_snapshot(&reader.snapshot())
    }

    /// A poisoned writer rejects appends, and serves exactly the durable events.
    pub(super) fn check_poisoned(&mut self, store: &Store) -> Result<(), Failure> {
        let result = store.append(self.workload.small().batch());
        ensure!(
            matches!(result, Err(Error::Poisoned { .. })),
            "a poisoned writer returned {result:?}"
        );
        self.model.check_snapshot(&store.reader().snapshot())
    }
}
