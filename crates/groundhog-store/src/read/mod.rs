//! Reading: snapshots of the durable log, and waiting for more.

mod commit_watch;
mod filter;
mod reader;
mod scan;
mod shared_state;
mod snapshot;
mod streams;

pub use commit_watch::CommitWatch;
pub use filter::Filter;
pub use reader::Reader;
pub use scan::{Scan, ScanStatus};
pub(crate) use shared_state::SharedState;
pub use snapshot::Snapshot;
pub use streams::StreamSummary;
