//! The `Views` handle and the lifecycle of its state.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use groundhog_domain::Log;
use groundhog_domain::store::Position;
use parking_lot::{Mutex, RwLock};

use crate::change_feed::CachedPage;
use crate::read_error::ReadError;
use crate::state::Generation;
use crate::tenant_cache::TenantCache;
use crate::{Result, SchemaFile, drop_outdated};

/// The directory, within the log's, in which a server keeps the views.
pub const STATE_DIR: &str = "views";

/// A rebuild can race with another thread's. More failures than this indicate a faulty disk.
const MAX_REBUILDS: usize = 3;
const MAX_ERASURE_RETRIES: usize = 3;

/// The views of one log. Clones share them, and the last one to be dropped
/// [checkpoints](Self::checkpoint).
#[derive(Clone)]
pub struct Views(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub log: Log,
    pub deployed: OnceLock<Arc<SchemaFile>>,
    /// The last schema that was logged up to a position, for as long as none is `deployed`.
    pub logged: Mutex<(Position, Arc<SchemaFile>)>,
    pub tenants: Mutex<TenantCache>,
    /// The last page that a change feed read without blocking.
    pub cached_page: Mutex<Option<Arc<CachedPage>>>,
    pub dir: PathBuf,
    /// `None` until the first read.
    pub generation: RwLock<Option<Arc<Generation>>>,
}

impl Views {
    /// Views of `log` that keep their state in `dir`. Other views may use it meanwhile, each
    /// with state of its own.
    /// With no `schema`, the last one logged stays deployed.
    ///
    /// It builds nothing. It deletes the state from before the last erasure, if a crash left any.
    pub fn open(log: Log, dir: impl Into<PathBuf>, schema: Option<SchemaFile>) -> Self {
        let deployed = schema.map_or_else(OnceLock::new, |schema| Arc::new(schema).into());
        let (logged, tenants, cached_page, generation) = Default::default();
        let shared =
            Shared { log, deployed, logged, tenants, cached_page, dir: dir.into(), generation };
        if let Err(error) = drop_outdated(&shared.dir, &shared.log) {
            tracing::warn!("failed to delete view state that predates an erasure: {error}");
        }
        Self(Arc::new(shared))
    }

    /// The log.
    pub fn log(&self) -> &Log {
        &self.0.log
    }

    /// Saves the part of the state that is in memory only, which shortens the next first read.
    pub fn checkpoint(&self) -> Result<()> {
        let is_open = self.0.generation.read().is_some();
        if is_open { self.with_state(Generation::checkpoint) } else { Ok(()) }
    }

    /// Seals the log's tail and checkpoints the views. It drops no history. Returns a message for
    /// the user.
    pub fn compact(&self) -> Result<String> {
        let sealed = self.log().seal()?;
        self.checkpoint()?;
        Ok(format!("sealed the log through lsn {sealed} and checkpointed the views"))
    }

    /// Runs `work`, and retries it if the state is corrupt or a concurrent erasure makes it stale.
    pub(crate) fn with_state<T>(
        &self,
        mut work: impl FnMut(&Generation) -> Result<T, ReadError>,
    ) -> Result<T> {
        let (mut rebuilds, mut erasure_retries) = (0, 0);
        loop {
            let generation = self.get_generation()?;
            let outcome = work(&generation);
            generation.trim();
            let may_be_stale = generation.erasure_epoch.is_stale()
                || matches!(outcome, Err(ReadError::Corrupt(_)));
            if may_be_stale
                && !generation.erasure_epoch.is_current(&self.log().reader().snapshot(), false)?
            {
                erasure_retries += 1;
                // After `MAX_ERASURE_RETRIES` retries, return the result even if it omits
                // concurrently erased rows.
                if matches!(outcome, Err(ReadError::Corrupt(_)))
                    || erasure_retries <= MAX_ERASURE_RETRIES
                {
                    continue;
                }
            }
            match outcome {
                Err(corruption @ ReadError::Corrupt(_)) if rebuilds < MAX_REBUILDS => {
                    tracing::warn!("{corruption}; the views are rebuilt from the log");
                    rebuilds += 1;
                    self.discard(&generation);
                }
                outcome => return Ok(outcome?),
            }
        }
    }

    /// Returns the open generation, unless that would block.
    pub(crate) fn try_get_generation(&self) -> Option<Arc<Generation>> {
        self.0.generation.try_read()?.clone()
    }

    /// Returns a generation that applies every logged erasure.
    fn get_generation(&self) -> Result<Arc<Generation>, ReadError> {
        let log = self.log().reader().snapshot();
        if let Some(generation) = self.try_get_generation()
            && generation.erasure_epoch.is_current(&log, false)?
        {
            return Ok(generation);
        }
        Ok(match &mut *self.0.generation.write() {
            Some(generation) if generation.erasure_epoch.is_current(&log, false)? => {
                generation.clone()
            }
            other => {
                other.insert(Generation::open(&self.0.dir, self.log().reader())?.into()).clone()
            }
        })
    }

    fn discard(&self, corrupt: &Arc<Generation>) {
        let mut current = self.0.generation.write();
        if current.as_ref().is_some_and(|current| Arc::ptr_eq(current, corrupt)) {
            *current = Some(corrupt.replace().into());
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.generation.get_mut().is_some()
            && let Err(error) = self.notice_erasures()
        {
            tracing::warn!("failed to delete view state that predates an erasure: {error}");
        }
        if let Some(Err(error)) = self.generation.get_mut().as_deref().map(Generation::checkpoint) {
            tracing::warn!("the views were not checkpointed: {error}");
        }
    }
}
