//! Verifying a whole log, without modifying or locking it.

mod checker;
mod duplicate_batch_ids;
mod indexes;
mod verifier;

pub(crate) use checker::Checker;
pub use verifier::{Checks, EventValidator, Report, verify};

/// The number of events between two progress reports.
pub(crate) const PROGRESS_EVENTS: u64 = 4096;
