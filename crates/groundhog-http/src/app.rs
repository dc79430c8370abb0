//! The services that all requests share. None of them depends on [`App`] or on a handler.

use std::sync::Arc;

use groundhog_domain::store::{Clock, SystemClock, Timestamp};
use groundhog_domain::{Error, Log, Pending};
use groundhog_views::Views;
use tokio_util::sync::CancellationToken;

use crate::commit::Committer;
use crate::follower_registry::FollowerRegistry;
use crate::limits::{Limiter, Limiters};
use crate::read::{LargeEvents, Pager, ReadContext};
use crate::request::RequestBody;
use crate::request_metrics::RequestMetrics;
use crate::settings::Settings;

/// Parsing this much takes about 2 ms, which is the longest that other connections should wait.
const INLINE_PARSING_BYTES: usize = 512 << 10;

pub(crate) struct App {
    pub log: Log,
    pub views: Views,
    pub settings: Settings,
    pub limiters: Limiters,
    /// Renders events for reads.
    pub pager: Pager,
    /// Renders events for append responses, on threads that no read uses.
    pub append_pager: Pager,
    pub followers: FollowerRegistry,
    pub request_metrics: RequestMetrics,
    pub started_at: Timestamp,
    /// Cancelled when the server begins to shut down.
    pub stopping: CancellationToken,
    committer: Committer,
}

impl App {
    pub(crate) fn new(views: Views, settings: Settings) -> Self {
        let (log, limiters) = (views.log().clone(), Limiters::new(&settings.limits));
        let large_events =
            Arc::new(LargeEvents::new(settings.limits.large_payloads_bytes as usize));
        let create_pager = |threads: &Limiter| {
            let context = ReadContext {
                reader: log.reader().clone(),
                threads: threads.clone(),
                large_events: large_events.clone(),
            };
            Pager::new(context, limiters.prefetches.clone())
        };
        Self {
            pager: create_pager(&limiters.log_reads),
            append_pager: create_pager(&limiters.append_responses),
            followers: FollowerRegistry::new(limiters.followers.clone()),
            request_metrics: RequestMetrics::default(),
            started_at: SystemClock.now(),
            stopping: CancellationToken::new(),
            committer: Committer::default(),
            log,
            views,
            settings,
            limiters,
        }
    }

    /// Runs `parse` on the bytes of `body` and frees them. A large body is parsed on the blocking pool.
    pub(crate) async fn parse_body<T: Send + 'static>(
        self: &Arc<Self>,
        body: &mut RequestBody,
        parse: impl FnOnce(&Self, &[u8]) -> T + Send + 'static,
    ) -> T {
        let bytes = body.take_bytes();
        if bytes.len() <= INLINE_PARSING_BYTES {
            return parse(self, &bytes);
        }
        let app = self.clone();
        self.limiters.run_parser(bytes.len(), move || parse(&app, &bytes)).await
    }

    /// Runs `job` on the blocking pool, with a permit of `threads`.
    pub(crate) async fn run_on_views<T: Send + 'static>(
        &self,
        threads: &Limiter,
        job: impl FnOnce(&Views) -> T + Send + 'static,
    ) -> T {
        let views = self.views.clone();
        threads.run(move || job(&views)).await
    }

    /// Waits until a queued write is durable.
    pub(crate) async fn commit<T: Unpin>(&self, pending: Pending<T>) -> Result<T, Error> {
        self.committer.commit(&self.log, pending).await
    }

    /// Clears every cache of rendered events. An erasure must call this.
    pub(crate) fn purge_rendered_events(&self) {
        self.followers.clear_shared_ranges();
        self.pager.clear_caches();
        self.append_pager.clear_caches();
    }
}
