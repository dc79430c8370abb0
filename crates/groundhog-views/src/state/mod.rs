//! What the views keep: sorted entries that point into the log.
//!
//! An erasure starts a new generation. Within one, entries are only ever added, and each has the position of the event that it comes from. So a
//! reader needs no transaction: it ignores what is later than its own position. And a writer needs
//! no journal: the log is one.
//!
//! ```text
//! views/erased                           the position of the log's last erasure
//! views/GENERATION/head                  the chain head that everything here is a part of
//! views/GENERATION/TREE/AFTER-THROUGH    a run: the entries for the events in that span
//! ```
//!
//! Every block is checked each time that it is read from a file, so corruption causes a rebuild and
//! never a wrong result.

mod block;
mod checkpoint;
mod cursor;
mod dead_ranges;
mod disk;
mod erasure_epoch;
pub(crate) mod erasure_watermark;
mod file;
mod generation;
mod lsm_tree;
mod merge;
mod run;

pub(crate) use block::Entry;
pub(crate) use cursor::Cursor;
pub(crate) use dead_ranges::{DeadRanges, DeadRangesByRun, KeyRange, MAX_DEAD_RANGES, RunId};
pub(crate) use disk::StateDisk;
pub(crate) use erasure_epoch::ErasureEpoch;
pub(crate) use generation::Generation;
pub(crate) use lsm_tree::{LsmTree, Runs};
pub(crate) use run::{Run, RunBuilder, Span};
