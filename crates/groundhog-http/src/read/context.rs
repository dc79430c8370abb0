//! The dependencies of a read.

use std::sync::Arc;

use groundhog_domain::store::Reader;

use super::large_events::LargeEvents;
use crate::limits::Limiter;

pub(crate) struct ReadContext {
    pub reader: Reader,
    /// Limits the parts of reads that run on the blocking pool.
    pub threads: Limiter,
    pub large_events: Arc<LargeEvents>,
}
