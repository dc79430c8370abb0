//! The append path. The sequencer orders batches in memory, and group commit makes them durable.
//!
//! Locks are acquired in this order: a maintenance task's, the manifest's, the commit queue's, and
//! the shared state's. Nothing in this module performs I/O under the commit queue's lock.

mod batch_lookup;
mod commit_delay;
mod future;
mod group_commit;
mod journal;
mod sequencer;
mod staging;

pub use batch_lookup::BatchStatus;
pub(crate) use batch_lookup::stage_batch;
pub use future::Commit;
pub(crate) use group_commit::GroupCommit;
pub(crate) use journal::Journal;
pub(crate) use sequencer::Sequencer;
pub use staging::Staging;
