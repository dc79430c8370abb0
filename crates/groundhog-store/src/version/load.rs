//! Loading a log from its directory, without modifying it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::directory::{Directory, length_mismatch_error, missing_file_error};
use crate::format::{FileKind, FileName, HEADER_BYTES, MANIFEST, Manifest, RunEntry};
use crate::index::Run;
use crate::storage::RemoteLogState;
use crate::tail::{RecoveredTail, RecoveryMode, TailStatus, contains_groups, read_tail};
use crate::value::LogState;
use crate::version::SegmentStore;
use crate::version::Version;
use crate::{Damage, Error, Options, Role};

/// An attempt fails only if the writer changes the manifest during it.
const MAX_LOAD_ATTEMPTS: u32 = 100;

/// An empty file that marks an incomplete copy, so that it is not opened as a shorter log.
pub(crate) const UNFINISHED_FILE: &str = "unfinished";

pub(crate) struct LoadedLog {
    pub manifest: Manifest,
    pub version: Version,
    pub log_state: LogState,
    /// One for each of the version's tails. None is corrupt.
    pub tails: Vec<RecoveredTail>,
    /// The errors of the runs that exist and could not be opened.
    pub run_errors: Vec<Error>,
    /// The store's files that the manifest does not reference: unfinished, replaced or torn.
    pub unreferenced: Vec<FileName>,
}

impl LoadedLog {
    /// Deletes the unreferenced files, except torn writes, and the runs that could not be opened.
    /// It removes those runs from the manifest in memory. The caller must hold the log's lock.
    pub(crate) fn discard_unusable_files(&mut self) {
        let open_runs = self.version.runs.iter().map(|run| run.entry).collect();
        let listed_runs = std::mem::replace(&mut self.manifest.runs, open_runs);
        let unusable_runs = listed_runs.iter().filter(|run| !self.manifest.runs.contains(run));
        let orphans = self.unreferenced.drain(..).filter(|name| name.kind != FileKind::Torn);
        for name in orphans.chain(unusable_runs.map(|run| run.name)) {
            self.version.segment_store.dir.discard(name);
        }
    }
}

pub(crate) fn unfinished_copy_error(path: PathBuf) -> Error {
    Damage::at(path, 0, "this log is a copy that was not finished. Run the copy again")
}

/// Whether there is a log. Its files without a manifest are a damaged log, never an empty one.
pub(crate) fn log_exists(dir: &Directory) -> Result<bool, Error> {
    if dir.contains_file(UNFINISHED_FILE)? {
        return Err(unfinished_copy_error(dir.path_of(UNFINISHED_FILE)));
    }
    let has_events = |name: FileName| matches!(name.kind, FileKind::Segment | FileKind::Tail);
    Ok(dir.contains_file(MANIFEST)? || dir.list_files()?.into_keys().any(has_events))
}

/// Loads a log that a writer in another process may be changing.
pub(crate) fn load_unlocked(
    path: &Path,
    options: &Options,
    mode: RecoveryMode,
) -> Result<LoadedLog, Error> {
    let mut dir = Directory::new(path, options);
    if let Some(opened) = dir.attach(Role::Reader, options)? {
        return RemoteLogState::new_complete(&dir, &opened.state)?.load(dir, options, opened.state);
    }
    if !log_exists(&dir)? {
        return Err(Error::NoLog { dir: dir.path });
    }
    let mut manifest = Manifest::read(&dir)?;
    for _ in 1..MAX_LOAD_ATTEMPTS {
        let loaded = load(dir.clone(), options, manifest.clone(), mode);
        if loaded.as_ref().is_ok_and(|loaded| loaded.version.runs.len() == manifest.runs.len()) {
            return loaded;
        }
        let previous = std::mem::replace(&mut manifest, Manifest::read(&dir)?);
        if previous == manifest {
            return loaded;
        }
    }
    let reason =
        format!("the manifest changed during each of {MAX_LOAD_ATTEMPTS} attempts to open the log");
    Err(Error::Backlog { reason })
}

/// Reads the tails and opens the runs. It reads no segment, so that its time does not grow with the
/// log.
pub(crate) fn load(
    dir: Directory,
    options: &Options,
    manifest: Manifest,
    mode: RecoveryMode,
) -> Result<LoadedLog, Error> {
    let files = dir.list_files()?;
    for segment in &manifest.segments {
        match files.get(&segment.name) {
            Some(&bytes) if bytes == segment.bytes => {}
            Some(&bytes) => {
                return Err(length_mismatch_error(
                    &dir.path_of(segment.name),
                    bytes,
                    segment.bytes,
                ));
            }
            None => return Err(missing_file_error(dir.path_of(segment.name))),
        }
    }
    let referenced: HashSet<_> = manifest.names().collect();
    let mut unreferenced: Vec<_> =
        files.keys().copied().filter(|name| !referenced.contains(name)).collect();
    unreferenced.sort();
    if !manifest.is_bulk_loading {
        check_manifest_is_current(&dir, &manifest, &unreferenced)?;
    }

    let segment_store = Arc::new(SegmentStore::new(dir, options.cache_bytes, manifest.seed));
    let present = manifest.runs.iter().copied().filter(|entry| files.contains_key(&entry.name));
    let (runs, run_errors) = open_runs(&segment_store, present, &[])?;

    let (mut log_state, mut tails) = (manifest.sealed(), Vec::<RecoveredTail>::new());
    for &entry in &manifest.tails {
        if entry.name.first != log_state.head.count + 1 {
            let reason = format!(
                "expected a tail that starts at position {}, found {}",
                log_state.head.count + 1,
                entry.name.first
            );
            return Err(Damage::at(segment_store.dir.path_of(entry.name), 0, reason));
        }
        if let Some(previous) = tails.last() {
            previous.tail.frozen.get_or_init(|| log_state);
        }
        let recovered = read_tail(&segment_store.dir, entry, log_state, manifest.seed, mode)?;
        if let TailStatus::Damaged(error) = recovered.status {
            return Err(error);
        }
        log_state = recovered.log_state;
        tails.push(recovered);
    }

    let segments = Arc::new(manifest.segments.clone());
    let version = Version {
        segment_store,
        segments,
        runs,
        tails: tails.iter().map(|f| f.tail.clone()).collect(),
    };
    Ok(LoadedLog { manifest, version, log_state, tails, run_errors, unreferenced })
}

/// Opens the runs in `entries`, and reuses those in `open`. Also returns the errors of unusable
/// runs.
pub(crate) fn open_runs(
    segment_store: &SegmentStore,
    entries: impl Iterator<Item = RunEntry>,
    open: &[Arc<Run>],
) -> Result<(Vec<Arc<Run>>, Vec<Error>), Error> {
    let (mut runs, mut run_errors) = (Vec::new(), Vec::new());
    for entry in entries {
        let known = open.iter().find(|run| run.entry == entry).cloned();
        match known.map_or_else(
            || Run::open(&segment_store.dir, &segment_store.cache, entry).map(Arc::new),
            Ok,
        ) {
            Ok(run) => runs.push(run),
            Err(error @ Error::Storage { .. }) => return Err(error),
            Err(error) => run_errors.push(error),
        }
    }
    Ok((runs, run_errors))
}

/// A tail gets events only after a manifest references it, and a segment is made only from such a
/// tail. So a newer file means that an old manifest was restored, which would truncate the log.
fn check_manifest_is_current(
    dir: &Directory,
    manifest: &Manifest,
    unreferenced: &[FileName],
) -> Result<(), Error> {
    let newest_tail = manifest.tails.last().map_or(0, |tail| tail.name.first);
    for &name in unreferenced {
        let newer = match name.kind {
            FileKind::Segment => name.first >= newest_tail,
            FileKind::Tail => {
                name.first > manifest.sealed().head.count && contains_groups(dir, name)?
            }
            _ => false,
        };
        if newer {
            let reason =
                format!("the manifest is stale: it does not reference the newer file {name}");
            return Err(Damage::at(dir.path_of(MANIFEST), HEADER_BYTES, reason));
        }
    }
    Ok(())
}
