//! The size limits of batches and segments.

use std::ops::RangeInclusive;

/// The maximum number of events in one batch.
pub const MAX_BATCH_EVENTS: usize = 10_000;

/// The maximum size of one batch, with its payloads in canonical form.
///
/// Canonical JSON can be five times as long as the input (`1e20` is expanded). The limit keeps
/// every event small enough for a client to read in one page.
pub const MAX_BATCH_BYTES: usize = 48 << 20;

pub(crate) const SEGMENT_BYTES: RangeInclusive<u64> = 4 << 10..=1 << 30;
