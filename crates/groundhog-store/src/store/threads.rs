//! The store's background threads.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::commit::GroupCommit;
use crate::maintenance::{Indexer, Sealer};
use crate::notify::Notify;
use crate::read::SharedState;
use crate::version::VersionSet;
use crate::{Error, IoOperation};

const FENCING_CHECK_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// Postpones a merge that the previous writer left until the first requests are served.
const FIRST_MERGE_DELAY: Duration = Duration::from_secs(1);

/// Runs the flusher, the sealer, the indexer and, for a remote storage, the fencing watcher.
///
/// Each has its own thread, so that a long merge never delays a seal. A panic poisons the log.
#[derive(Default)]
pub(super) struct BackgroundThreads {
    handles: Vec<JoinHandle<()>>,
    watcher_notify: Arc<Notify>,
}

impl BackgroundThreads {
    /// After an error, the threads that did start must still be [joined](Self::join).
    pub(super) fn start(
        &mut self,
        versions: &Arc<VersionSet>,
        group_commit: Arc<GroupCommit>,
        sealer: Arc<Sealer>,
        indexer: Arc<Indexer>,
    ) -> Result<(), Error> {
        self.spawn("flusher", versions, move |_| group_commit.run_flusher())?;
        if versions.dir().session.is_some() {
            let notify = self.watcher_notify.clone();
            self.spawn("watcher", versions, move |versions| run_watcher(versions, &notify))?;
        }
        self.spawn("sealer", versions, move |versions| {
            run_worker(versions.shared(), sealer.work_notify(), || sealer.run_step());
        })?;
        self.spawn("indexer", versions, move |versions| {
            indexer.work_notify().wait(FIRST_MERGE_DELAY);
            run_worker(versions.shared(), indexer.work_notify(), || indexer.run_step());
        })
    }

    fn spawn(
        &mut self,
        name: &'static str,
        versions: &Arc<VersionSet>,
        work: impl FnOnce(&VersionSet) + Send + 'static,
    ) -> Result<(), Error> {
        let thread_versions = versions.clone();
        let run = move || thread_versions.shared().poison_on_panic(name, || work(&thread_versions));
        let handle = thread::Builder::new().name(name.into()).spawn(run);
        self.handles.push(
            handle.map_err(|error| Error::io(IoOperation::Write, &versions.dir().path, error))?,
        );
        Ok(())
    }

    /// Wakes the threads and waits for them to exit. The log must be closing.
    pub(super) fn join(self, sealer: &Sealer, indexer: &Indexer) {
        sealer.work_notify().notify();
        indexer.work_notify().notify();
        self.watcher_notify.notify();
        for handle in self.handles {
            // A panic has already poisoned the log.
            handle.join().ok();
        }
    }
}

/// Runs `step` while it returns true, and then waits for `notify`. A failed step is retried.
fn run_worker(shared: &SharedState, notify: &Notify, step: impl Fn() -> Result<bool, Error>) {
    let mut is_failing = false;
    while !shared.is_closing() {
        match step() {
            Err(Error::Closed | Error::Poisoned { .. }) => break,
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::warn!("{error}; retrying every {RETRY_DELAY:?}");
                }
                notify.wait(RETRY_DELAY);
            }
            Ok(has_more) => {
                is_failing = false;
                if !has_more {
                    notify.wait(Duration::MAX);
                }
            }
        }
    }
}

/// It continues after poisoning, because reads are served until the writer is fenced.
fn run_watcher(versions: &VersionSet, close_notify: &Notify) {
    close_notify.wait(FENCING_CHECK_INTERVAL);
    while !versions.shared().is_closing() && !versions.is_fenced() {
        versions.check_fencing();
        close_notify.wait(FENCING_CHECK_INTERVAL);
    }
}
