//! The set of files that makes up a log: loading it, reading from it, and changing it.

mod file_set;
mod load;
mod segment_store;
mod version_set;

pub(crate) use file_set::Version;
pub(crate) use load::{
    LoadedLog, UNFINISHED_FILE, load, load_unlocked, log_exists, open_runs, unfinished_copy_error,
};
pub(crate) use segment_store::SegmentStore;
pub(crate) use version_set::VersionSet;
