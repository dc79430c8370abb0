//! Polling a remote storage, and publishing its changes to a replica's readers.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::RemoteLogState;
use crate::directory::Directory;
use crate::format::Manifest;
use crate::notify::Notify;
use crate::read::SharedState;
use crate::reserved::{ERASURES_STREAM, SYSTEM_SOURCE};
use crate::version::SegmentStore;
use crate::{
    Error, Filter, Head, OpenedStorage, Options, Position, Scan, Snapshot, StorageSession,
};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct ReplicaPoller {
    pub session: Arc<dyn StorageSession>,
    segment_store: Arc<SegmentStore>,
    pub shared: Arc<SharedState>,
    state: Mutex<State>,
    pub last_poll_time: Mutex<Instant>,
    pub close_notify: Notify,
}

struct State {
    /// All that has been read.
    remote_state: RemoteLogState,
    /// Whether its manifest is newer than the one that readers see.
    has_new_manifest: bool,
    /// The last erasure for which the caches were purged.
    erased: u64,
}

impl ReplicaPoller {
    pub(super) fn new(
        dir: Directory,
        options: &Options,
        opened: OpenedStorage,
    ) -> Result<Self, Error> {
        let mut remote_state = RemoteLogState::new_complete(&dir, &opened.state)?;
        let (version, _) = remote_state.open(dir, options, opened.state)?;
        Ok(Self {
            session: opened.session,
            segment_store: version.segment_store.clone(),
            shared: Arc::new(SharedState::new(version, remote_state.recovered.log_state.head)),
            state: State {
                erased: remote_state.manifest.erased,
                remote_state,
                has_new_manifest: false,
            }
            .into(),
            last_poll_time: Instant::now().into(),
            close_notify: Notify::default(),
        })
    }

    pub(super) fn spawn(self: Arc<Self>) -> io::Result<JoinHandle<()>> {
        thread::Builder::new().name("replica".into()).spawn(move || {
            let mut failing = false;
            while self.shared.terminal_error().is_none() {
                let failure = self.catch_up().err();
                if let (Some(error), false) = (&failure, failing) {
                    tracing::warn!("{error}");
                }
                failing = failure.is_some();
                self.close_notify.wait(POLL_INTERVAL);
            }
        })
    }

    pub(super) fn catch_up(&self) -> Result<(), Error> {
        self.shared.poison_on_panic("replica poll", || self.apply_updates())
    }

    fn apply_updates(&self) -> Result<(), Error> {
        let State { remote_state, has_new_manifest, erased } = &mut *self.state.lock();
        self.shared.check_open()?;
        let result = self.session.catch_up().and_then(|update| {
            if let Some(bytes) = &update.manifest {
                remote_state
                    .replace_manifest(Manifest::from_storage(&self.segment_store.dir, bytes)?);
                *has_new_manifest = true;
            }
            remote_state.extend(&self.segment_store.dir, update)
        });
        result.map_err(|error| match error {
            Error::Storage { .. } => error,
            cause => self.shared.terminate(Error::Poisoned { cause: cause.into() }),
        })?;
        if *has_new_manifest {
            let last = self.shared.version();
            let (next, _) = remote_state.version(&self.segment_store, Some(&last))?;
            self.shared.update_version(|version| *version = next);
            for (old, new) in last.segments.iter().zip(&remote_state.manifest.segments) {
                // A read may have resolved a replacement that has since been replaced too.
                let old = self.segment_store.resolve_segment(old);
                if old != *new {
                    self.segment_store.supersede(&old, *new);
                }
            }
            // The erasure also covers payloads that this replica had only in its tail.
            if std::mem::replace(erased, remote_state.manifest.erased) != *erased {
                self.segment_store.cache.purge(last.tails[0].name.id);
            }
            *has_new_manifest = false;
        }
        let visible = self.shared.snapshot();
        if let Some(head) = find_servable_head(remote_state, &visible)?
            .filter(|head| head.count > visible.head.count)
        {
            self.shared.advance(head);
        }
        *self.last_poll_time.lock() = Instant::now();
        Ok(())
    }
}

/// The latest head before any unfinished erasure. A later one would serve the erasure event
/// together with the payloads that it covers.
fn find_servable_head(
    remote_state: &RemoteLogState,
    visible: &Snapshot,
) -> Result<Option<Head>, Error> {
    let RemoteLogState { manifest, recovered } = remote_state;
    let (source, stream) = (Some(SYSTEM_SOURCE.parse()?), Some(ERASURES_STREAM.parse()?));
    let filter = Filter { source, stream, ..Filter::default() };
    let after = Position(visible.head.count.max(manifest.erased));
    let mut head = Some(recovered.log_state.head);
    let read = Snapshot { version: visible.version.clone(), head: recovered.log_state.head };
    read.scan(&Scan { filter, after, ..Scan::default() }, |erasure| {
        let mut sealed = manifest.segments.iter().map(|segment| segment.log_state.head);
        head = sealed.rfind(|head| head.count < erasure.position.0);
        ControlFlow::Break(())
    })?;
    Ok(head)
}
