//! A scan that can pause between events, and holds no snapshot while it does.

use std::ops::ControlFlow;
use std::sync::Arc;

use groundhog_domain::store::{Error, Event, EventId, Position, Scan, ScanStatus};

use super::chunk::{Chunk, DeferredEvent, Render};
use super::context::ReadContext;
use super::large_events::SLICE_BYTES;

/// Enough for the history of a key. A chunk that exceeds it is grown once, to its full size.
const SMALL_CHUNK_BYTES: usize = 16 << 10;
/// The index seeks without a match that a scan may make on a runtime worker.
const INLINE_SCAN_BUDGET: u64 = 1 << 15;
/// The same for one task on the blocking pool, after which other reads get its permit.
pub(super) const POOL_SCAN_BUDGET: u64 = 1 << 22;

pub(crate) struct Cursor {
    /// What is left to read. It has a `through`, so any later snapshot shows the same events.
    pub scan: Scan,
    /// The last event rendered. Each one after the first is preceded by a comma.
    pub last: Option<EventId>,
    /// How many more bytes of events may be rendered. The first event is exempt.
    pub bytes_left: usize,
    render: Render,
    chunk_bytes: usize,
}

/// Why a chunk ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The range has no more matching events.
    End,
    /// The count or the size bound was reached.
    Limit,
    /// There may be more, in another chunk.
    Pause,
}

/// A chunk under construction. It ends with its first large event.
pub(crate) struct ChunkBuilder {
    pub out: Vec<u8>,
    deferred: Option<DeferredEvent>,
}

impl ChunkBuilder {
    pub(crate) fn with_prefix(prefix: &[u8]) -> Self {
        let mut out = Vec::with_capacity(SMALL_CHUNK_BYTES);
        out.extend_from_slice(prefix);
        Self { out, deferred: None }
    }

    /// Whether it took long enough to render that the next is worth another thread.
    pub(crate) fn is_large(&self) -> bool {
        self.out.len() > SMALL_CHUNK_BYTES
    }
}

impl From<ChunkBuilder> for Chunk {
    fn from(ChunkBuilder { out, deferred }: ChunkBuilder) -> Self {
        Self { bytes: out.into(), deferred }
    }
}

impl Cursor {
    pub(crate) fn new(scan: Scan, render: Render, chunk_bytes: usize) -> Self {
        Self { scan, last: None, bytes_left: usize::MAX, render, chunk_bytes }
    }

    /// Renders the next events into `builder`: on this thread, and on the blocking pool once the scan
    /// exceeds [`INLINE_SCAN_BUDGET`].
    pub(crate) async fn start(
        mut self,
        context: &Arc<ReadContext>,
        mut builder: ChunkBuilder,
    ) -> Result<(Self, ChunkBuilder, Stop), Error> {
        match self.fill(context, &mut builder, INLINE_SCAN_BUDGET)? {
            Some(stop) => Ok((self, builder, stop)),
            None => self.resume(context, builder).await,
        }
    }

    /// Renders the next events into `builder`, on this thread. Returns `None` if the scan exhausts
    /// `budget` before the chunk is complete.
    pub(super) fn fill(
        &mut self,
        context: &ReadContext,
        builder: &mut ChunkBuilder,
        budget: u64,
    ) -> Result<Option<Stop>, Error> {
        let ChunkBuilder { out, deferred } = builder;
        let (mut stop, mut count, mut reached) = (None, 0, None);
        let status = context.reader.snapshot().scan_with_budget(&self.scan, budget, |event| {
            let large = event.payload.len() > SLICE_BYTES;
            // With a stand-in for its payload, a large event is rendered only to learn its length.
            let rendered_event =
                &Event { payload: if large { b"0" } else { event.payload }, ..*event };
            let start = out.len();
            if start + rendered_event.payload.len() > SMALL_CHUNK_BYTES - 1024
                && out.capacity() == SMALL_CHUNK_BYTES
            {
                out.reserve(self.chunk_bytes + SMALL_CHUNK_BYTES);
            }
            if self.last.is_some() {
                out.push(b',');
            }
            let offset = out.len();
            (self.render)(rendered_event, out);
            let end = out.len() + event.payload.len() - rendered_event.payload.len();
            if end - start > self.bytes_left && self.last.is_some() {
                out.truncate(start);
                stop = Some(Stop::Limit);
                return ControlFlow::Break(());
            }
            if large {
                out.truncate(offset);
                *deferred = Some(DeferredEvent {
                    offset,
                    position: event.position,
                    render: self.render,
                    bytes: end - offset,
                });
            }
            self.bytes_left = self.bytes_left.saturating_sub(end - start);
            (self.last, reached) = (Some(event.event_id), Some(event.position));
            count += 1;
            // Another event of this size would outgrow the chunk, which would then be copied.
            if large || out.len() + (end - start) > self.chunk_bytes + SMALL_CHUNK_BYTES {
                stop = Some(Stop::Pause);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        if let Some(position) = reached {
            self.advance(position, count);
        }
        if let ScanStatus::Paused { last_searched } = status {
            self.advance(last_searched, 0);
            return Ok(None);
        }
        Ok(Some(match stop {
            _ if self.scan.through <= Some(self.scan.after) => Stop::End,
            _ if self.scan.limit == Some(0) => Stop::Limit,
            stop => stop.unwrap_or(Stop::End),
        }))
    }

    fn advance(&mut self, position: Position, events: usize) {
        self.scan.limit = self.scan.limit.map(|limit| limit - events);
        if self.scan.newest_first {
            self.scan.through = Some(Position(position.0 - 1));
        } else {
            self.scan.after = position;
        }
    }

    /// The same on the blocking pool, for what follows a [`Stop::Pause`].
    pub(crate) async fn resume(
        mut self,
        context: &Arc<ReadContext>,
        mut builder: ChunkBuilder,
    ) -> Result<(Self, ChunkBuilder, Stop), Error> {
        loop {
            let shared = context.clone();
            let fill = move || {
                self.fill(&shared, &mut builder, POOL_SCAN_BUDGET).map(|stop| (self, builder, stop))
            };
            let stop;
            (self, builder, stop) = context.threads.run(fill).await?;
            if let Some(stop) = stop {
                return Ok((self, builder, stop));
            }
        }
    }
}
