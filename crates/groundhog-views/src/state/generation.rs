//! One generation of the state: its directory and its open LSM trees.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use groundhog_domain::store::{Digest, Position, Reader};
use parking_lot::Mutex;

use super::disk::DirLock;
use super::file::{Cache, RunFile, RunWriter};
use super::{ErasureEpoch, LsmTree, Run, Span, StateDisk, checkpoint, erasure_watermark};
use crate::read_error::ReadError;

/// Above this, the least recently used trees are closed.
const MAX_OPEN_BYTES: usize = 128 << 20;
/// This many stay open regardless of size, so that a huge collection is not reopened by each query.
const MIN_OPEN_TREES: usize = 8;

pub(crate) struct Generation {
    root: PathBuf,
    dir: PathBuf,
    pub log: Reader,
    pub(super) disk: StateDisk,
    pub erasure_epoch: ErasureEpoch,
    cache: Arc<Cache>,
    open: Mutex<HashMap<String, Arc<LsmTree>>>,
    open_bytes: AtomicUsize,
    uses: AtomicU64,
    on_disk: Mutex<OnDisk>,
}

struct OnDisk {
    /// A lower bound of the checkpoint's position, or `None` if there is no checkpoint file.
    checkpoint_position: Option<u64>,
    /// Excludes other processes, such as a command that reads the log while a server starts.
    lock: Option<DirLock>,
}

impl Generation {
    /// Opens a generation in `root` that was built from this log with all its erasures, or creates
    /// one. It deletes the others, except current ones that another process has locked.
    pub(crate) fn open(root: &Path, log: &Reader) -> Result<Self, ReadError> {
        let (disk, mut found) = (StateDisk::new(log), None);
        let erasure_epoch = ErasureEpoch::of(&log.snapshot())?;
        if let Err(error) = erasure_watermark::advance(&disk, root, erasure_epoch.erasure, false) {
            tracing::warn!("failed to delete view state that predates an erasure: {error}");
        }
        for (dir, erasure) in erasure_watermark::list_generations(&disk, root).unwrap_or_default() {
            let Some(lock) = disk.try_lock_dir(&dir) else { continue };
            if found.is_none()
                && erasure == erasure_epoch.erasure
                && checkpoint::matches_log(&disk, &dir, log)?
            {
                found = Some((dir, OnDisk { checkpoint_position: Some(0), lock: Some(lock) }));
            } else {
                tracing::info!(
                    "deleting {}, which is stale or belongs to another log",
                    dir.display()
                );
                disk.remove_dir_all(&dir).ok();
            }
        }
        Ok(Self::new(root, log, erasure_epoch, found))
    }

    /// Deletes this generation, and starts another.
    pub(crate) fn replace(&self) -> Self {
        self.disk.remove_dir_all(&self.dir).ok();
        Self::new(&self.root, &self.log, self.erasure_epoch.duplicate(), None)
    }

    /// A new generation makes no file until it has a run to save.
    fn new(
        root: &Path,
        log: &Reader,
        erasure_epoch: ErasureEpoch,
        found: Option<(PathBuf, OnDisk)>,
    ) -> Self {
        let (dir, on_disk) = found.unwrap_or_else(|| {
            (
                erasure_watermark::build_generation_path(root, erasure_epoch.erasure),
                OnDisk { checkpoint_position: None, lock: None },
            )
        });
        let (open, open_bytes, uses) = Default::default();
        let (root, log, on_disk) = (root.into(), log.clone(), Mutex::new(on_disk));
        let disk = StateDisk::new(&log);
        Self {
            root,
            dir,
            log,
            disk,
            erasure_epoch,
            cache: Cache::new(),
            open,
            open_bytes,
            uses,
            on_disk,
        }
    }

    /// Returns the tree called `name`, which may be any text.
    pub(crate) fn get_tree(&self, name: String) -> Arc<LsmTree> {
        let mut open = self.open.lock();
        let tree = open.entry(name).or_insert_with_key(|name| {
            let hash = Digest::of(name.as_bytes()).to_string();
            Arc::new(LsmTree::new(self.dir.join(&hash[..32])))
        });
        tree.last_used.store(self.uses.fetch_add(1, Relaxed), Relaxed);
        tree.clone()
    }

    pub(super) fn update_open_bytes(&self, old_bytes: usize, new_bytes: usize) {
        self.open_bytes.fetch_add(new_bytes.wrapping_sub(old_bytes), Relaxed);
    }

    /// Closes trees above `MAX_OPEN_BYTES`. Their unsaved runs are rebuilt on demand.
    pub(crate) fn trim(&self) {
        if self.open_bytes.load(Relaxed) <= MAX_OPEN_BYTES {
            return;
        }
        let mut open = self.open.lock();
        let mut by_age: Vec<_> =
            open.iter().map(|(name, tree)| (tree.last_used.load(Relaxed), name.clone())).collect();
        by_age.sort_unstable();
        for (_, name) in &by_age[..by_age.len().saturating_sub(MIN_OPEN_TREES)] {
            // One that is in use stays, or two of it would write the same files.
            if self.open_bytes.load(Relaxed) > MAX_OPEN_BYTES / 4 * 3
                && Arc::strong_count(&open[name]) == 1
                && let Some(tree) = open.remove(name)
            {
                self.update_open_bytes(tree.weight_bytes(), 0);
            }
        }
    }

    /// Saves every open tree, and advances the checkpoint so that the next start has little to
    /// check.
    pub(crate) fn checkpoint(&self) -> Result<(), ReadError> {
        let open: Vec<_> = self.open.lock().values().cloned().collect();
        open.iter().try_for_each(|tree| tree.checkpoint(self))?;
        let is_on_disk = self.on_disk.lock().checkpoint_position.is_some();
        if is_on_disk { self.advance_checkpoint(self.log.snapshot().head().count) } else { Ok(()) }
    }

    fn advance_checkpoint(&self, through: u64) -> Result<(), ReadError> {
        let mut on_disk = self.on_disk.lock();
        if on_disk.checkpoint_position < Some(through) {
            self.disk.create_dir_all(&self.dir).map_err(ReadError::io(&self.dir))?;
            on_disk.lock = self.disk.try_lock_dir(&self.dir).or(on_disk.lock.take());
            let head = self.log.snapshot().head();
            checkpoint::write(&self.disk, &self.dir, head)?;
            on_disk.checkpoint_position = Some(head.count);
        }
        Ok(())
    }

    fn event_hash(&self, position: u64) -> Result<Option<Digest>, ReadError> {
        Ok(self.log.snapshot().event(Position(position), |event| event.event_hash)?)
    }

    pub(super) fn create(
        &self,
        tree: &Path,
        span: Span,
        estimated_bytes: u64,
    ) -> Result<RunWriter, ReadError> {
        self.disk.check_capacity(tree, estimated_bytes).map_err(ReadError::io(tree))?;
        self.advance_checkpoint(span.through)?;
        self.disk.create_dir_all(tree).map_err(ReadError::io(tree))?;
        let last_event = self.event_hash(span.through)?.expect("a run is made of durable events");
        let path = tree.join(format!("{}-{}", span.after, span.through));
        let mut writer = RunWriter::create(&self.disk, path, last_event, &self.cache)?;
        if !erasure_watermark::is_current(&self.disk, &self.root, self.erasure_epoch.erasure) {
            // The read that is in progress still needs the run, but later reads must not find it.
            writer.unlink()?;
            self.disk.remove_dir_all(&self.dir).ok();
        }
        Ok(writer)
    }

    /// Opens the longest contiguous sequence of runs in a tree's directory, and deletes other
    /// files.
    pub(super) fn load(&self, tree: &Path) -> Result<Vec<Arc<Run>>, ReadError> {
        // A directory that cannot be listed is treated as empty. Writing to it reports the cause.
        let names = self.disk.list(tree).unwrap_or_default().into_iter();
        let mut files: Vec<_> =
            names.map(|(name, _)| (parse_span(&name), tree.join(name))).collect();
        files.sort_by_key(|(span, _)| span.map(|span| (span.after, u64::MAX - span.through)));
        let (mut runs, mut end) = (Vec::new(), 0);
        for (span, path) in files {
            let Some(span) = span.filter(|span| span.after == end) else {
                self.disk.remove(&path).ok();
                continue;
            };
            let (file, footer) = RunFile::open(&self.disk, path, &self.cache)?;
            // A copy that was taken of a running server can have a run that is past its checkpoint.
            if self.event_hash(span.through)? != Some(footer.last_event) {
                return Err(ReadError::corrupt(file.path()));
            }
            runs.push(Arc::new(Run::in_file(file, span, &footer)?));
            end = span.through;
        }
        Ok(runs)
    }
}

fn parse_span(file_name: &str) -> Option<Span> {
    let (after, through) = file_name.split_once('-')?;
    Some(Span { after: after.parse().ok()?, through: through.parse().ok()? })
}
