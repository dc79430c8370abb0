//! What one thread observes of the values that it evaluates, for warnings.

use std::cell::{Cell, RefCell};

use crate::value::{Kind, Kinds};

/// A comparison that met a number and Text: its watch, and the kind of its left operand.
pub(crate) type RowMismatch = (u32, Kind);

/// The default watches no kinds.
#[derive(Default)]
pub(crate) struct Observations {
    /// For each watch, the kinds of value that its expression has given.
    kinds: Vec<Cell<Kinds>>,
    /// Those of the current row.
    mismatches: RefCell<Vec<RowMismatch>>,
}

impl Observations {
    pub(crate) fn new(watch_count: usize) -> Self {
        Self { kinds: vec![Cell::new(0); watch_count], ..Self::default() }
    }

    #[inline]
    pub(super) fn add_kind(&self, watch: u32, kind: Kind) {
        if let Some(kinds) = self.kinds.get(watch as usize) {
            kinds.set(kinds.get() | kind.bit());
        }
    }

    pub(crate) fn into_kinds(self) -> impl Iterator<Item = Kinds> {
        self.kinds.into_iter().map(Cell::into_inner)
    }

    #[inline]
    pub(crate) fn mismatch_count(&self) -> usize {
        self.mismatches.borrow().len()
    }

    #[cold]
    pub(crate) fn add_mismatch(&self, watch: u32, left_kind: Kind) {
        self.mismatches.borrow_mut().push((watch, left_kind));
    }

    #[inline]
    pub(super) fn truncate_mismatches(&self, count: usize) {
        self.mismatches.borrow_mut().truncate(count);
    }

    /// Removes and returns the mismatches from index `start` on.
    pub(crate) fn take_mismatches(&self, start: usize) -> Vec<RowMismatch> {
        self.mismatches.borrow_mut().split_off(start)
    }
}
