//! The state that the workloads of a soak run share.

use std::time::Duration;

use super::appends::AppendTracker;
use super::flags::Flags;
use super::schedule::StopFlag;
use crate::server::Server;

/// How many lines the table has, and how many backups are made.
pub(super) const INTERVALS: u32 = 12;
/// The read timeout of a follower or a tail.
pub(super) const TIMEOUT: Duration = Duration::from_secs(60);

/// What every part of the load needs.
pub(super) struct Soak<'a> {
    pub(super) flags: &'a Flags,
    pub(super) server: &'a Server<'a>,
    pub(super) tracker: AppendTracker,
    /// Ends the reads. The writes end only after that, so that no follower waits for nothing.
    pub(super) stop_reads: StopFlag,
    pub(super) stop_writes: StopFlag,
}
