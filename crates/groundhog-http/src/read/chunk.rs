//! Response chunks, and the streaming of large events, which chunks omit.
//!
//! A large event is sent in slices from an evictable copy, so stalled clients can neither exhaust
//! memory nor block other readers. After an eviction, the event is rendered again.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use axum::body::Bytes;
use futures_util::stream::{self, Stream, StreamExt};
use groundhog_domain::store::{Error, Event, IoOperation, Position};

use super::context::ReadContext;
use super::large_events::SLICE_BYTES;

/// Appends the JSON of one event.
pub(crate) type Render = fn(&Event<'_>, &mut Vec<u8>);

#[derive(Clone)]
pub(crate) struct Chunk {
    pub bytes: Bytes,
    pub deferred: Option<DeferredEvent>,
}

/// A placeholder for a large event at `offset` in a chunk.
#[derive(Clone, Copy)]
pub(crate) struct DeferredEvent {
    pub offset: usize,
    pub position: Position,
    pub render: Render,
    /// Its length once rendered.
    pub bytes: usize,
}

impl From<Vec<u8>> for Chunk {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), deferred: None }
    }
}

impl Chunk {
    pub(crate) fn send(
        self,
        context: &Arc<ReadContext>,
    ) -> impl Stream<Item = Result<Bytes, Error>> + use<> {
        let Self { mut bytes, deferred } = self;
        let Some(deferred) = deferred else { return stream::iter([Ok(bytes)]).left_stream() };
        let before = bytes.split_to(deferred.offset);
        let stream_id = context.large_events.allocate_stream_id();
        let (epoch, sent_erased) = Default::default();
        let large_event = Arc::new(LargeEventStream {
            context: context.clone(),
            deferred,
            stream_id,
            epoch,
            sent_erased,
        });
        let slices = stream::iter((0..deferred.bytes).step_by(SLICE_BYTES));
        let slices = slices.then(move |offset| large_event.clone().read_slice(offset));
        stream::iter([Ok(before)])
            .chain(slices)
            .chain(stream::iter([Ok(bytes)]))
            .boxed()
            .right_stream()
    }
}

struct LargeEventStream {
    context: Arc<ReadContext>,
    deferred: DeferredEvent,
    stream_id: u64,
    /// The log's erasure epoch from before its copy was made.
    epoch: AtomicU64,
    /// Whether it was erased after its length was taken, and so went whole as the first slice.
    sent_erased: AtomicBool,
}

impl LargeEventStream {
    async fn read_slice(self: Arc<Self>, offset: usize) -> Result<Bytes, Error> {
        if self.sent_erased.load(Relaxed) {
            return Ok(Bytes::new());
        }
        let context = self.context.clone();
        let epoch = context.reader.erasure_epoch();
        let is_current = self.epoch.swap(epoch, Relaxed) == epoch;
        if let Some(copy) = context.large_events.take(self.stream_id).filter(|_| is_current) {
            return Ok(context.large_events.read_slice(self.stream_id, copy, offset));
        }
        let render = move || {
            let mut copy = Vec::with_capacity(self.deferred.bytes + 1024);
            let snapshot = self.context.reader.snapshot();
            snapshot
                .event(self.deferred.position, |event| (self.deferred.render)(event, &mut copy))?;
            if copy.len() == self.deferred.bytes {
                Ok(self.context.large_events.read_slice(self.stream_id, copy, offset))
            } else if offset == 0 {
                self.sent_erased.store(true, Relaxed);
                Ok(copy.into())
            } else {
                let cause = io::Error::other("it was erased while it was being sent").into();
                let path = format!("event {}", self.deferred.position).into();
                Err(Error::Io { operation: IoOperation::Read, path, cause })
            }
        };
        context.threads.run(render).await
    }
}

impl Drop for LargeEventStream {
    fn drop(&mut self) {
        self.context.large_events.take(self.stream_id);
    }
}
