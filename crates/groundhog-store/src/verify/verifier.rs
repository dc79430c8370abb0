//! Checking every byte of a log.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::PROGRESS_EVENTS;
use super::checker::Checker;
use super::duplicate_batch_ids::find_duplicate_batch_id;
use super::indexes::{PostingsChecksum, check_run};
use crate::format::{FileKind, Manifest};
use crate::index::MemoryIndex;
use crate::tail::{RecoveryMode, TailStatus};
use crate::value::LogState;
use crate::version::{LoadedLog, load_unlocked};
use crate::{Damage, Error, Event, Head, Options, Snapshot};

/// What to check besides the checksums, the order, the batches and the indexes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Checks {
    /// Recompute every hash, and look for repeated batch IDs.
    pub chain: bool,
    /// Check that the log has the history with this head as a prefix. It implies `chain`.
    pub against: Option<Head>,
}

/// The result of [`verify`].
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[must_use = "damage is reported in `failure`, not as an error"]
pub struct Report {
    /// Whether hashes were recomputed.
    pub chain_checked: bool,
    /// The number of sealed segments that passed.
    pub segments_checked: u64,
    /// The number of unsealed batches that passed.
    pub pending_checked: u64,
    /// The number of events that passed.
    pub events_checked: u64,
    /// Files that are not, or not yet, part of the log. The next writer deletes them.
    pub orphans: Vec<PathBuf>,
    /// Files that contain a torn write.
    pub remnants: Vec<PathBuf>,
    /// The first corruption, or `None` if the log is valid.
    pub failure: Option<Damage>,
}

/// Receives a verification's progress, and can add rules to it. `()` uses the defaults.
pub trait EventValidator {
    /// Periodically receives the completed and total event counts.
    fn progress(&mut self, _done: u64, _total: u64) {}

    /// Returns the reason that `event` is invalid, if it is, as a predicate that completes "event 7
    /// …". It is called only when the chain is checked. `log` is the whole log.
    ///
    /// Only a validator can know that an erasure covers an event, so the default rejects every
    /// event that [has no payload](Event::is_erased).
    fn validate_event(
        &mut self,
        _log: &Snapshot,
        event: &Event<'_>,
    ) -> Result<Option<String>, Error> {
        Ok(event.is_erased().then(|| "has no payload".into()))
    }
}

impl EventValidator for () {}

/// Verifies the log in `dir`, even while a writer runs. Corruption is returned in the report. An
/// error means that verification could not complete.
pub fn verify(
    dir: impl AsRef<Path>,
    options: Options,
    checks: Checks,
    validator: &mut impl EventValidator,
) -> Result<Report, Error> {
    let mut report =
        Report { chain_checked: checks.chain || checks.against.is_some(), ..Report::default() };
    let result = load_unlocked(dir.as_ref(), &options, RecoveryMode::Verifier).and_then(|loaded| {
        list_unreferenced_files(&loaded, &mut report);
        let log =
            Snapshot { version: Arc::new(loaded.version.clone()), head: loaded.log_state.head };
        let checker = Checker::new(report.chain_checked, LogState::default());
        let (loaded, against, report) = (&loaded, checks.against, &mut report);
        Verifier { loaded, log, checker, against, batches: 0, report, validator }.run()
    });
    match result {
        Err(Error::Damaged(damage)) => Ok(Report { failure: Some(damage), ..report }),
        other => other.map(|()| report),
    }
}

fn list_unreferenced_files(loaded: &LoadedLog, report: &mut Report) {
    let dir = &loaded.version.segment_store.dir;
    for name in &loaded.unreferenced {
        let list =
            if name.kind == FileKind::Torn { &mut report.remnants } else { &mut report.orphans };
        list.push(dir.path_of(name));
    }
    let torn =
        loaded.tails.iter().filter(|recovered| matches!(recovered.status, TailStatus::Torn(_)));
    report.remnants.extend(torn.map(|recovered| dir.path_of(recovered.entry.name)));
}

struct Verifier<'a, I> {
    loaded: &'a LoadedLog,
    log: Snapshot,
    checker: Checker,
    against: Option<Head>,
    batches: u64,
    report: &'a mut Report,
    validator: &'a mut I,
}

impl<I: EventValidator> Verifier<'_, I> {
    fn run(mut self) -> Result<(), Error> {
        let run_error = self.verify_segments()?;
        self.verify_tails()?;
        self.validator.progress(self.log.head.count, self.log.head.count);
        if self.report.chain_checked
            && let Some(position) = find_duplicate_batch_id(&self.log.version, self.batches)?
        {
            return Err(
                self.corruption_at(position, "starts a batch whose ID its source had already used")
            );
        }
        let count = self.log.head.count;
        if let Some(saved) = self.against.filter(|saved| saved.count > count) {
            let reason =
                format!("the log has {count} events, and the saved head had {}", saved.count);
            return Err(Damage::at(self.log.version.segment_store.dir.location(), 0, reason));
        }
        if self.against.is_some_and(|saved| saved.count == 0 && saved != Head::default()) {
            let reason = "the saved head has no events, but is not the head of an empty log";
            return Err(Damage::at(self.log.version.segment_store.dir.location(), 0, reason));
        }
        match run_error {
            Some(Error::Damaged(Damage { file, offset, reason })) => {
                let advice =
                    "All events are intact: delete this index, and the next start rebuilds it";
                Err(Damage::at(file, offset, format!("{reason}. {advice}")))
            }
            other => other.map_or(Ok(()), Err),
        }
    }

    /// Returns the first index error, which is reported only if every event is valid.
    fn verify_segments(&mut self) -> Result<Option<Error>, Error> {
        let version = &self.loaded.version;
        let (mut run_error, mut sum) =
            (self.loaded.run_errors.first().cloned(), PostingsChecksum::default());
        for entry in version.segments.iter() {
            let mut index = MemoryIndex::new(entry.name.first, version.segment_store.seed);
            let mut result = Ok(());
            version.segment_store.for_each_event_of(entry, |event| {
                index.add(event);
                result = self.verify_event(event);
                if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            result?;
            version.segment_store.with_segment(entry, |segment| segment.for_each_batch(|_| {}))?;
            if !self.checker.is_at(&entry.log_state.head) {
                let reason =
                    "its events do not lead to the chain head that the manifest has for it";
                return Err(Damage::at(version.segment_store.dir.path_of(entry.name), 0, reason));
            }
            self.report.segments_checked += 1;

            if let Some(run) = version.run_at(entry.name.first) {
                sum.add_index(&index)?;
                if run.entry.last == entry.log_state.head.count {
                    let error =
                        check_run(&version.segment_store.dir, run, std::mem::take(&mut sum)).err();
                    // A remote storage deletes a run soon after it is merged.
                    let is_deleted = || {
                        Manifest::read(&version.segment_store.dir)
                            .is_ok_and(|now| !now.runs.contains(&run.entry))
                    };
                    run_error = run_error.or(error.filter(|_| !is_deleted()));
                }
            }
        }
        Ok(run_error)
    }

    fn verify_tails(&mut self) -> Result<(), Error> {
        for recovered in &self.loaded.tails {
            let mut groups = recovered.groups.iter().peekable();
            for batch in recovered.tail.batches_from(0) {
                let visit = |event: &Event<'_>| {
                    self.verify_event(event).map_or_else(ControlFlow::Break, ControlFlow::Continue)
                };
                if let ControlFlow::Break(error) = batch.visit(batch.positions(), visit) {
                    return Err(error);
                }
                let last = batch.appended.last().0;
                if groups
                    .next_if(|(_, head)| head.count == last)
                    .is_some_and(|(_, head)| !self.checker.is_at(head))
                {
                    return Err(self.corruption_at(
                        last,
                        "does not lead to the chain head that its group states",
                    ));
                }
                self.report.pending_checked += 1;
            }
        }
        Ok(())
    }

    fn verify_event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let position = event.position.0;
        self.checker.check(event).map_err(|reason| self.corruption_at(position, reason))?;
        if self.report.chain_checked
            && let Some(reason) = self.validator.validate_event(&self.log, event)?
        {
            return Err(self.corruption_at(position, &reason));
        }
        if self
            .against
            .is_some_and(|saved| saved.count == position && saved != self.checker.log_state.head)
        {
            return Err(
                self.corruption_at(position, "ends another history than the saved head does")
            );
        }
        self.batches += u64::from(event.position == event.batch.first);
        self.report.events_checked = position;
        if position.is_multiple_of(PROGRESS_EVENTS) {
            self.validator.progress(position, self.log.head.count);
        }
        Ok(())
    }

    /// A corruption error at the record or group that contains the event at `position`.
    #[cold]
    fn corruption_at(&self, position: u64, reason: &str) -> Error {
        let LoadedLog { version, tails, .. } = self.loaded;
        let (name, offset) = if let Some(entry) = version.segment_at(position) {
            let offset = version
                .segment_store
                .with_segment(entry, |segment| Ok(segment.offset_of(position)))
                .ok()
                .flatten();
            (entry.name, offset.unwrap_or_default())
        } else {
            let mut groups = tails.iter().flat_map(|recovered| {
                recovered.groups.iter().map(|group| (recovered.entry.name, group))
            });
            let (name, (offset, _)) =
                groups.find(|(_, (_, head))| head.count >= position).expect("the event was read");
            (name, *offset)
        };
        Damage::at(
            version.segment_store.dir.path_of(name),
            offset,
            format!("event {position} {reason}"),
        )
    }
}
