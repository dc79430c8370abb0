//! Page prefetching.
//!
//! The server is idle while a paging client processes a page. After two consecutive full pages, the
//! next one is rendered during that time.

use std::collections::VecDeque;
use std::ptr::fn_addr_eq;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::context::ReadContext;
use super::cursor::{ChunkBuilder, Cursor, POOL_SCAN_BUDGET, Stop};
use super::page_request::PageRequest;
use crate::limits::{Limiter, MAX_PREFETCH_ENTRIES};

pub(super) struct PagePrefetcher {
    entries: Mutex<VecDeque<PrefetchEntry>>,
    threads: Limiter,
}

/// A predicted request, and its prefetch task if one was started.
pub(super) struct PrefetchEntry {
    request: PageRequest,
    /// The log's erasure epoch from before it was read.
    epoch: u64,
    rendering: Option<Rendering>,
}

type Rendering = JoinHandle<Option<(Cursor, ChunkBuilder)>>;

impl PagePrefetcher {
    pub(super) fn new(threads: Limiter) -> Self {
        Self { entries: Mutex::default(), threads }
    }

    /// Removes and returns the entry that predicted `request`.
    pub(super) fn take(&self, request: &PageRequest) -> Option<PrefetchEntry> {
        let mut entries = self.entries.lock();
        let index = entries.iter().position(|entry| entry.matches(request))?;
        entries.remove(index)
    }

    /// Records `request` as predicted, and starts its prefetch if `render` is set.
    pub(super) fn predict(&self, context: &Arc<ReadContext>, request: PageRequest, render: bool) {
        // Taken first, so that an erasure which has missed this page cannot have come after it.
        let mut entries = self.entries.lock();
        let epoch = context.reader.erasure_epoch();
        let rendering =
            if render { spawn_prefetch(&self.threads, context, &request) } else { None };
        entries.push_front(PrefetchEntry { request, epoch, rendering });
        entries.truncate(MAX_PREFETCH_ENTRIES);
    }

    pub(super) fn clear(&self) {
        self.entries.lock().clear();
    }
}

/// A task would wait for this thread to send the page before, so the next gets a thread of its own.
fn spawn_prefetch(
    threads: &Limiter,
    context: &Arc<ReadContext>,
    request: &PageRequest,
) -> Option<Rendering> {
    let (shared, (mut cursor, mut builder)) = (context.clone(), request.create_cursor());
    threads.try_spawn(move || {
        // Only a full page stays the same as the log grows. A failure is for the request to meet.
        let is_full =
            matches!(cursor.fill(&shared, &mut builder, POOL_SCAN_BUDGET), Ok(Some(Stop::Limit)));
        is_full.then_some((cursor, builder))
    })
}

impl PrefetchEntry {
    fn matches(&self, request: &PageRequest) -> bool {
        let PageRequest { scan, render, max_bytes, open } = &self.request;
        (scan.after, scan.limit, scan.newest_first)
            == (request.scan.after, request.scan.limit, request.scan.newest_first)
            && scan.through <= request.scan.through
            && scan.filter == request.scan.filter
            && (*max_bytes, *open) == (request.max_bytes, request.open)
            && fn_addr_eq(*render, request.render)
    }

    /// The full page, if it was rendered and nothing has been erased since.
    pub(super) async fn into_page(self, context: &ReadContext) -> Option<(Cursor, ChunkBuilder)> {
        let page = self.rendering?.await.ok()?;
        page.filter(|_| context.reader.erasure_epoch() == self.epoch)
    }
}
