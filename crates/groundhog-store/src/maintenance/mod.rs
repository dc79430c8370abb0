//! The tasks that rewrite durable events while appends and reads continue.
//!
//! Each task runs one step at a time, on a background thread or a caller's. It changes the set of
//! files only through the `VersionSet`. A failed step can be retried, and a panic poisons the log.

mod eraser;
mod indexer;
mod sealer;

pub(crate) use eraser::Eraser;
pub(crate) use indexer::Indexer;
pub(crate) use sealer::Sealer;
