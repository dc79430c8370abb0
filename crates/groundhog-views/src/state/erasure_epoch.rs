//! The erasures that one generation of the state is made with.
//!
//! An erasure counts from the moment that it is logged, whether or not its payloads are gone yet.
//! Otherwise a write could read a covered row and restore it, and an index could keep its values.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use groundhog_domain::store::{Position, Snapshot};
use groundhog_domain::{Coverage, Erasure, Erasures, Tenant};
use parking_lot::Mutex;

use crate::read_error::ReadError;
use crate::rows::MAX_NONBLOCKING_EVENTS;

pub(crate) struct ErasureEpoch {
    /// The position of the last erasure, or 0.
    pub erasure: Position,
    erasures: Mutex<Erasures>,
    /// The log has no later erasure through this position.
    checked: AtomicU64,
    /// Whether a read found an erased payload that no erasure of this epoch covers.
    stale: AtomicBool,
}

impl ErasureEpoch {
    pub(crate) fn of(log: &Snapshot) -> Result<Self, ReadError> {
        let erasure = Erasure::latest(log, Position(0))?.unwrap_or_default();
        Ok(Self::new(erasure, log.head().count))
    }

    fn new(erasure: Position, checked: u64) -> Self {
        let erasures = Mutex::new(Erasures::between(Position(0), erasure));
        Self { erasure, erasures, checked: checked.into(), stale: false.into() }
    }

    /// The same erasures, for another generation.
    pub(super) fn duplicate(&self) -> Self {
        Self::new(self.erasure, self.checked.load(Relaxed))
    }

    /// Whether `log` has no later erasure.
    pub(crate) fn is_current(&self, log: &Snapshot, nonblocking: bool) -> Result<bool, ReadError> {
        let (checked, head) = (self.checked.load(Relaxed), log.head().count);
        if head > checked {
            if nonblocking && head - checked > MAX_NONBLOCKING_EVENTS {
                return Err(ReadError::WouldBlock);
            }
            if Erasure::latest(log, Position(checked))?.is_some() {
                return Ok(false);
            }
            self.checked.fetch_max(head, Relaxed);
        }
        Ok(true)
    }

    /// Returns the epoch's coverage of `tenant`. `log` must include the epoch's erasures.
    pub(crate) fn coverage(
        &self,
        log: impl FnOnce() -> Snapshot,
        tenant: &Tenant,
        nonblocking: bool,
    ) -> Result<Coverage, ReadError> {
        if self.erasure == Position(0) {
            return Ok(Coverage::default());
        }
        let mut erasures = match nonblocking {
            true => self
                .erasures
                .try_lock()
                .filter(|all| all.knows(tenant))
                .ok_or(ReadError::WouldBlock)?,
            false => self.erasures.lock(),
        };
        Ok(erasures.of(&log(), tenant)?)
    }

    #[cold]
    pub(crate) fn mark_stale(&self) {
        self.stale.store(true, Relaxed);
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.stale.load(Relaxed)
    }
}
