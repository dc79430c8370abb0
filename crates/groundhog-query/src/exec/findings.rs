//! The type mismatches and the errors that a thread has found in rows.
//!
//! A pipeline that takes the first rows of its source's own order may stop scanning there, or may
//! read any number of later rows. So that the outcome is the same either way, each finding has the
//! order key of its row, and one that lies past the end of the page is discarded.

use std::collections::BTreeMap;

use crate::Error;
use crate::error::Result;
use crate::value::Kind;

/// A row in which a comparison met a number and Text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mismatch {
    /// Empty unless the pipeline takes a page.
    pub(super) order_key: Vec<u8>,
    pub(super) row_id: Option<String>,
    pub(super) left_kind: Kind,
}

/// For each comparison's watch, its least mismatch.
pub(super) type Mismatches = BTreeMap<u32, Mismatch>;

#[derive(Default)]
pub(super) struct Findings {
    mismatches: Mismatches,
    /// The error with the least order key.
    error: Option<(Vec<u8>, Error)>,
}

impl Findings {
    pub(super) fn has_error(&self) -> bool {
        self.error.is_some()
    }

    pub(super) fn add_mismatch(&mut self, watch: u32, mismatch: Mismatch) {
        if self.mismatches.get(&watch).is_none_or(|least| mismatch < *least) {
            self.mismatches.insert(watch, mismatch);
        }
    }

    pub(super) fn add_error(&mut self, order_key: Vec<u8>, error: Error) {
        if self.error.as_ref().is_none_or(|(least, _)| order_key < *least) {
            self.error = Some((order_key, error));
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.mismatches.into_iter().for_each(|(watch, found)| self.add_mismatch(watch, found));
        other.error.into_iter().for_each(|(order_key, error)| self.add_error(order_key, error));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.mismatches.is_empty() && self.error.is_none()
    }

    /// Discards what lies past a full page, whose last row has the key `last_key`, if any.
    pub(super) fn truncate(&mut self, last_key: Option<&[u8]>) {
        self.mismatches.retain(|_, mismatch| Some(&mismatch.order_key[..]) <= last_key);
        self.error.take_if(|(order_key, _)| Some(&order_key[..]) > last_key);
    }

    /// Returns the error, if there is one.
    pub(super) fn take_error(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), |(_, error)| Err(error))
    }

    pub(super) fn get_mismatch(&self, watch: u32) -> Option<&Mismatch> {
        self.mismatches.get(&watch)
    }
}
