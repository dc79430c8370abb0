//! Memory for the values that one row computes, reused for the next.

use std::cell::{Cell, RefCell};

use bumpalo::Bump;

use super::Value;
use crate::budget::{Budget, MemoryReservation};
use crate::error::Result;
use crate::{Error, suggest};

const MAX_VALUE_BYTES: usize = 64 << 20;

/// A buffer that starts with this much seldom has to grow, which would be much of a lookup.
pub(crate) const USUAL_ROW_BYTES: usize = 1024;

/// Work between two looks at the clock, in bytes handled: well under a millisecond.
const BYTES_PER_CHECK: usize = 64 << 10;

/// What any step costs, however small its values.
const BYTES_PER_STEP: usize = 32;

pub(crate) struct Arena<'b> {
    bump: Bump,
    buffer: RefCell<Vec<u8>>,
    spent_bytes: Cell<usize>,
    outside_bytes: Cell<usize>,
    reservation: MemoryReservation<'b>,
    budget: &'b Budget,
}

impl<'b> Arena<'b> {
    pub(crate) fn new(budget: &'b Budget) -> Self {
        Self {
            bump: Bump::new(),
            buffer: RefCell::default(),
            spent_bytes: Cell::new(0),
            outside_bytes: Cell::new(0),
            reservation: budget.reserve(),
            budget,
        }
    }

    #[inline]
    pub(crate) fn reset(&mut self) {
        self.bump.reset();
    }

    #[inline]
    pub(crate) fn nulls<'a>(&self, count: usize) -> &mut [Value<'a>] {
        self.bump.alloc_slice_fill_copy(count, Value::Null)
    }

    #[inline]
    pub(crate) fn copy<'a>(&self, values: &[Value<'a>]) -> &mut [Value<'a>] {
        self.bump.alloc_slice_copy(values)
    }

    /// Keeps the bytes that `write` makes. It must not use the arena itself.
    pub(crate) fn build(&self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<&[u8]> {
        let mut buffer = self.buffer.borrow_mut();
        buffer.clear();
        buffer.reserve(USUAL_ROW_BYTES);
        write(&mut buffer)?;
        Self::check_size(&buffer)?;
        self.reserve_with(buffer.capacity() + buffer.len())?;
        Ok(self.bump.alloc_slice_copy(&buffer))
    }

    /// Counts memory that lives as long as the arena does, but elsewhere.
    pub(crate) fn hold(&self, bytes: usize) -> Result<()> {
        self.outside_bytes.set(self.outside_bytes.get() + bytes);
        self.reserve_with(0)
    }

    fn reserve_with(&self, more_bytes: usize) -> Result<()> {
        let held_bytes = self.bump.allocated_bytes() + self.outside_bytes.get() + more_bytes;
        self.reservation.raise_to(held_bytes)
    }

    /// For writers that repeat their input, to call as they go.
    pub(crate) fn check_size(buffer: &[u8]) -> Result<()> {
        if buffer.len() > MAX_VALUE_BYTES {
            let limit = suggest::size(MAX_VALUE_BYTES);
            return Err(Error::limit(format!("a value is larger than {limit}; select less")));
        }
        Ok(())
    }

    /// Counts work by size and not by rows, so that a query over huge values stops promptly too.
    #[inline]
    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        let spent = self.spent_bytes.get() + bytes + BYTES_PER_STEP;
        if spent < BYTES_PER_CHECK {
            self.spent_bytes.set(spent);
            return Ok(());
        }
        self.spent_bytes.set(0);
        self.budget.check_time()
    }
}
