//! The time and memory that a running query has left, shared by its threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crate::error::Result;
use crate::{Cancel, Error, ErrorKind, Limits, suggest};

pub(crate) struct Budget {
    pub(crate) limits: Limits,
    cancel: Cancel,
    started: Instant,
    held_bytes: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(limits: &Limits, cancel: &Cancel) -> Self {
        Self {
            limits: limits.clone(),
            cancel: cancel.clone(),
            started: Instant::now(),
            held_bytes: AtomicUsize::new(0),
        }
    }

    pub(crate) fn check_time(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "the query was cancelled"));
        }
        if self.started.elapsed() >= self.limits.time {
            return Err(Error::limit(format!(
                "the query ran for more than {} s; filter earlier, on `id` or an indexed field if \
                 you can, and join on a field that few rows share",
                self.limits.time.as_secs_f64()
            )));
        }
        Ok(())
    }

    pub(crate) fn reserve(&self) -> MemoryReservation<'_> {
        MemoryReservation { budget: self, bytes: AtomicUsize::new(0) }
    }
}

/// The memory that one structure holds. Dropping it gives that back to the budget.
pub(crate) struct MemoryReservation<'b> {
    budget: &'b Budget,
    /// Atomic only so that an arena can reserve through a shared borrow; one thread writes it.
    bytes: AtomicUsize,
}

impl MemoryReservation<'_> {
    /// Notes that the structure has grown to `bytes`.
    #[inline]
    pub(crate) fn raise_to(&self, bytes: usize) -> Result<()> {
        if bytes <= self.bytes.load(Ordering::Relaxed) { Ok(()) } else { self.grow(bytes) }
    }

    /// Takes a little extra, so that threads seldom meet on the shared counter.
    #[cold]
    fn grow(&self, bytes: usize) -> Result<()> {
        let reserved = bytes + bytes / 64;
        let more = reserved - self.bytes.swap(reserved, Ordering::Relaxed);
        let held = self.budget.held_bytes.fetch_add(more, Ordering::Relaxed) + more;
        if held > self.budget.limits.memory_bytes {
            return Err(Error::limit(format!(
                "the query needs more than {} of memory; filter earlier, select fewer fields, or \
                 follow `sort` with `take`",
                suggest::size(self.budget.limits.memory_bytes)
            )));
        }
        Ok(())
    }

    /// Takes over the memory of a structure that was merged into this one.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        *self.bytes.get_mut() += std::mem::take(other.bytes.get_mut());
    }
}

impl Drop for MemoryReservation<'_> {
    fn drop(&mut self) {
        self.budget.held_bytes.fetch_sub(*self.bytes.get_mut(), Ordering::Relaxed);
    }
}
