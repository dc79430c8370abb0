//! Finite responses that hold events.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use futures_util::stream::{self, StreamExt, TryStreamExt};
use groundhog_domain::store::{Error, EventId, Position, Scan};

use super::chunk::{Chunk, Render};
use super::context::ReadContext;
use super::cursor::{ChunkBuilder, Cursor, Stop};
use super::page_request::PageRequest;
use super::prefetch::PagePrefetcher;
use crate::error::ApiError;
use crate::limits::{Limiter, MAX_PAGE_BYTES};
use crate::response;

/// Renders ranges of the log as responses.
pub(crate) struct Pager {
    context: Arc<ReadContext>,
    prefetcher: PagePrefetcher,
}

impl Pager {
    pub(crate) fn new(context: ReadContext, prefetch_threads: Limiter) -> Self {
        Self { context: Arc::new(context), prefetcher: PagePrefetcher::new(prefetch_threads) }
    }

    pub(crate) fn context(&self) -> &Arc<ReadContext> {
        &self.context
    }

    pub(crate) fn clear_caches(&self) {
        self.context.large_events.clear();
        self.prefetcher.clear();
    }

    async fn read_first_chunk(
        &self,
        mut request: PageRequest,
    ) -> Result<(Cursor, ChunkBuilder, Stop), Error> {
        let entry = self.prefetcher.take(&request);
        let is_paging = entry.is_some();
        let (cursor, builder, stop) = if let Some(entry) = entry
            && let Some((cursor, builder)) = entry.into_page(&self.context).await
        {
            (cursor, builder, Stop::Limit)
        } else {
            let (cursor, builder) = request.create_cursor();
            cursor.start(&self.context, builder).await?
        };
        if stop == Stop::Limit && !request.scan.newest_first && builder.is_large() {
            request.scan.after = cursor.scan.after;
            self.prefetcher.predict(&self.context, request, is_paging);
        }
        Ok((cursor, builder, stop))
    }

    /// Responds with `open`, the events of `scan`, and the suffix that `close` writes, given the last
    /// event's ID and the stop reason.
    ///
    /// A page that fits one chunk is sent whole. A longer one is streamed, and a read error aborts the
    /// connection, so that a truncated page cannot be mistaken for a complete one.
    pub(crate) async fn render_page(
        &self,
        scan: Scan,
        render: Render,
        max_bytes: usize,
        open: &'static [u8],
        close: impl FnOnce(&mut Vec<u8>, Option<EventId>, Stop) + Send + 'static,
    ) -> Result<Response, ApiError> {
        let request = PageRequest { scan, render, max_bytes, open };
        let (cursor, mut first, stop) = self.read_first_chunk(request).await?;
        let close = |out: &mut Vec<u8>, last, stop| {
            close(out, last, stop);
            out.push(b'\n');
        };
        let rest = if stop == Stop::Pause {
            Some((self.context.clone(), cursor, close))
        } else {
            close(&mut first.out, cursor.last, stop);
            None
        };
        let first = Chunk::from(first);
        if rest.is_none() && first.deferred.is_none() {
            return Ok(response::with_content_type(response::JSON, first.bytes));
        }
        let rest = stream::try_unfold(rest, async |state| {
            let Some((context, cursor, close)) = state else { return Ok::<_, Error>(None) };
            let (cursor, mut builder, stop) =
                cursor.resume(&context, ChunkBuilder::with_prefix(b"")).await?;
            if stop == Stop::Pause {
                return Ok(Some((builder.into(), Some((context, cursor, close)))));
            }
            close(&mut builder.out, cursor.last, stop);
            Ok(Some((builder.into(), None)))
        });
        let context = self.context.clone();
        let chunks = stream::iter([Ok(first)]).chain(rest);
        let body = chunks.map_ok(move |chunk: Chunk| chunk.send(&context)).try_flatten();
        let body = body.inspect_err(|error| tracing::error!("a page was truncated: {error}"));
        Ok(response::with_content_type(response::JSON, Body::from_stream(body)))
    }

    /// Responds with the event at `position`, which must exist.
    pub(crate) async fn render_event(
        &self,
        position: Position,
        render: Render,
    ) -> Result<Response, ApiError> {
        let scan =
            Scan { after: Position(position.0 - 1), through: Some(position), ..Scan::default() };
        self.render_page(scan, render, MAX_PAGE_BYTES, b"", |_, _, _| {}).await
    }
}
