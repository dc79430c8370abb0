//! The invariants after each crash. They are checked on copies of the disk, because opening a log
//! syncs it, which would mask a sync that the crashed process omitted.

use std::path::Path;

use groundhog_store::{Error, SyncPoint};

use super::history::History;
use crate::disk::{Request, extension};
use crate::model::{Failure, ensure};
use crate::read_ops::check_reads;
use crate::sim_env::SimEnv;

const FILE_HEADER_BYTES: usize = 32;

fn kept_bytes(env: &SimEnv, copy: &Path) -> Vec<u8> {
    env.disk.contents(copy).get(FILE_HEADER_BYTES..).unwrap_or_default().to_vec()
}

impl History {
    pub(super) fn check_invariants(&mut self) -> Result<(), Failure> {
        let copy = self.env.fork();
        let report = match copy.verify(true) {
            Err(Error::NoLog { .. }) if !self.created => return Ok(()),
            report => report?,
        };
        ensure!(report.failure.is_none(), "verify: {}", report.failure.unwrap());
        self.recovery_requests
            .extend(report.orphans.iter().map(|file| Request::Delete(extension(file))));

        let store = copy.open()?;
        let (log, mut model) = (store.reader().snapshot(), self.model.clone());
        ensure!(log.head().count == report.events_checked, "verify and the writer see two logs");
        model.check_snapshot(&log)?;
        self.check_no_erased_payload(&self.env.fork(), &report, store.erased_through())?;
        check_reads(&log, &model.rows, &mut self.rng, 2)?;
        self.check_torn_writes_are_kept(&copy, store.recovery().torn_write.as_deref())?;
        copy.disk.halt();
        self.check_corruption_is_not_a_torn_write()
    }

    /// The bytes of a torn write are in the tail until they are safe in a file of their own.
    fn check_torn_writes_are_kept(
        &mut self,
        recovered: &SimEnv,
        new: Option<&Path>,
    ) -> Result<(), Failure> {
        let kept: Vec<_> =
            recovered.files(".torn").iter().map(|file| kept_bytes(recovered, file)).collect();
        ensure!(
            self.torn_writes.iter().all(|tear| kept.contains(tear)),
            "a torn write was not kept"
        );
        if let Some(new) = new {
            let syncs = [SyncPoint::TornCopy, SyncPoint::TornName, SyncPoint::RecoveredGroup]
                .map(Request::Sync);
            self.recovery_requests.extend([
                Request::Create("torn"),
                Request::Write("torn"),
                Request::Write("tail"),
            ]);
            self.recovery_requests.extend(syncs);
            // A torn write that is only in the page cache may still be lost, or be completed.
            if self.env.disk.is_clean() {
                self.torn_writes.push(kept_bytes(recovered, new));
            }
        }
        Ok(())
    }

    /// Once a marker follows a group, corruption in that group is never classified as a torn write.
    fn check_corruption_is_not_a_torn_write(&mut self) -> Result<(), Failure> {
        let Some(row) = self.model.rows[..self.marked].last() else { return Ok(()) };
        let Some((tail, offset)) = self.env.find_in_tails(&row.draft.batch_id) else {
            return Ok(());
        };
        let copy = self.env.fork();
        copy.disk.flip(&tail, offset, self.rng.u8(..8));
        match copy.reader() {
            Err(Error::Damaged(damage)) if damage.file == tail => Ok(()),
            // The tail was sealed, and only its deletion was lost.
            reader => self.model.clone().check_snapshot(&reader?.snapshot()),
        }
    }

    pub(super) fn check_no_orphans(&self) -> Result<(), Failure> {
        let report = self.env.verify(true)?;
        let whole = report.events_checked == self.model.rows.len() as u64;
        ensure!(
            whole && report.failure.is_none() && report.orphans.is_empty(),
            "in the end: {report:?}"
        );
        Ok(())
    }
}
