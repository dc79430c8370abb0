//! Erasures in a history. Like the domain crate, it tracks the unfinished one, and has the next
//! writer complete it.

use std::path::PathBuf;

use groundhog_store::{Position, Report, Store};

use super::history::History;
use crate::model::{Failure, PayloadState, ensure};
use crate::read_ops::check_reads;
use crate::sim_env::SimEnv;

#[derive(Default)]
pub(super) struct Erasures {
    /// The last acknowledged erasure.
    acknowledged: Position,
    unfinished: Option<Position>,
    /// The torn writes that predate a started erasure, and may contain its payloads.
    torn: Vec<PathBuf>,
    pub finished_after_a_restart: u32,
}

impl History {
    pub(super) fn erase(&mut self, store: &Store) -> Result<(), Failure> {
        // An append represents the erasure's event.
        let expected_count = self.model.rows.len();
        self.append(store)?;
        if self.model.rows.len() == expected_count {
            return Ok(());
        }
        let (erasure, to_erase) = self.model.mark_for_erasure(&mut self.rng);
        self.trace.push(format!("the erasure at {erasure} covers {to_erase:?}"));
        self.erasures.unfinished = Some(erasure);
        self.erasures.torn.extend(self.env.files(".torn"));

        let (earlier, rows) = (store.reader().snapshot(), self.model.rows.clone());
        self.run_erasure(store)?;
        if self.env.disk.is_down() {
            Ok(())
        } else {
            check_reads(&earlier, &rows, &mut self.rng, 2)
        }
    }

    pub(super) fn finish_erasure(&mut self, store: &Store) -> Result<(), Failure> {
        let was_unfinished = self.erasures.unfinished > Some(store.erased_through());
        self.run_erasure(store)?;
        self.erasures.finished_after_a_restart +=
            u32::from(was_unfinished && self.erasures.unfinished.is_none());
        Ok(())
    }

    fn run_erasure(&mut self, store: &Store) -> Result<(), Failure> {
        let Some(erasure) = self.erasures.unfinished else { return Ok(()) };
        if store.erased_through() < erasure {
            self.torn_writes.clear();
            let to_erase =
                self.model.rows.iter().filter(|row| row.payload_state == PayloadState::Erasing);
            let result = store.erase(erasure, to_erase.map(|row| Position(row.position)));
            if self.accept_fault("erase", result)?.is_none() {
                return Ok(());
            }
        }
        for row in
            self.model.rows.iter_mut().filter(|row| row.payload_state == PayloadState::Erasing)
        {
            row.payload_state = PayloadState::Erased;
        }
        (self.erasures.acknowledged, self.erasures.unfinished) = (erasure, None);
        self.model.check_snapshot(&store.reader().snapshot())
    }

    /// `found` is the disk after a crash, `report` its verification, and `done` the erasure
    /// position in its manifest. The model checks the files that the manifest references.
    pub(super) fn check_no_erased_payload(
        &self,
        found: &SimEnv,
        report: &Report,
        done: Position,
    ) -> Result<(), Failure> {
        let Erasures { acknowledged, unfinished, torn, .. } = &self.erasures;
        ensure!(
            done >= *acknowledged,
            "the erasure at {acknowledged} was acknowledged, and is not complete"
        );
        if *unfinished > Some(done) {
            return Ok(());
        }
        let may_have_payloads = |file: &&PathBuf| {
            let name = file.file_name().unwrap().to_str().unwrap();
            let first: u64 = name[..20].parse().unwrap();
            first <= done.0 && (name.ends_with(".seg") || name.ends_with(".tail"))
        };
        let obsolete: Vec<_> = report.orphans.iter().filter(may_have_payloads).collect();
        ensure!(obsolete.is_empty(), "the erasure at {done} is done, and left {obsolete:?}");
        let kept = found.files(".torn");
        ensure!(torn.iter().all(|file| !kept.contains(file)), "an erasure left a torn write");

        let mut model = self.model.clone();
        for row in model.rows.iter_mut().filter(|row| row.payload_state == PayloadState::Erasing) {
            row.payload_state = PayloadState::Erased;
        }
        model.check_snapshot(&found.reader()?.snapshot())
    }
}
