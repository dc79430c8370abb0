//! The changes to a tenant's rows, in order, from any position.

mod erasures;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use groundhog_domain::store::{CommitWatch, Event, Position, StreamName};
use groundhog_domain::{DELETED, TenantId, UPSERTED};
use serde::Serialize;

use crate::deadline::Deadline;
use crate::query::Options;
use crate::read_error::ReadError;
use crate::rows::{Collection, MAX_NONBLOCKING_EVENTS, ReadContext, layers};
use crate::tenant_cache::require_active;
use crate::{Error, Result, Views};

/// Non-row events never fill a page, so the deadline is checked at this interval.
const DEADLINE_CHECK_INTERVAL_EVENTS: u64 = 1024;

/// A page of changes, and the cursor to resume from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Page {
    /// How far the log was read.
    pub cursor: u64,
    /// The changes up to there.
    pub events: Vec<Change>,
}

/// What one event did to one row, or an erasure to one or more. No two changes share an `lsn`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    /// The event's position.
    pub lsn: u64,
    /// What it did.
    pub op: ChangeOp,
    /// The row's collection, or `None` for an erasure that may cover rows of several collections.
    pub collection: Option<String>,
    /// The row's id, or `None` for an erasure that may cover several rows.
    pub id: Option<String>,
}

/// What can happen to a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeOp {
    /// It was written, and did not exist.
    Insert,
    /// It was written, and existed.
    Update,
    /// It was deleted, and existed.
    Delete,
    /// Versions of it were erased, so whatever was read of it must be dropped or read again.
    Erase,
}

/// A reader of one tenant's changes. To follow them, [`poll`](Self::poll) and then wait for
/// [`changed`](Self::changed), in a loop.
pub struct ChangeFeed {
    views: Views,
    origin: TenantId,
    collection: Option<StreamName>,
    cursor: u64,
    /// The end of the log when the tenant was last seen to be there.
    head: Position,
}

/// A page and its request parameters. All feeds that have caught up request the same page.
pub(crate) struct CachedPage {
    page: Page,
    origin: TenantId,
    collection: Option<StreamName>,
    after: u64,
    head: Position,
    limit: usize,
}

impl CachedPage {
    fn matches_request(&self, feed: &ChangeFeed, head: Position, limit: usize) -> bool {
        (self.after, self.head, self.limit) == (feed.cursor, head, limit)
            && (&self.origin, &self.collection) == (&feed.origin, &feed.collection)
    }
}

impl Views {
    /// The changes after the position `after`, to one collection or to all. A fork's begin with
    /// those that it inherited.
    pub fn open_change_feed(
        &self,
        tenant: &str,
        collection: Option<&str>,
        after: u64,
    ) -> Result<ChangeFeed> {
        let now = self.resolve_tenant(tenant, None)?;
        let origin = now.tenant.origin.clone();
        let collection = collection.map(str::parse).transpose()?;
        Ok(ChangeFeed { views: self.clone(), origin, collection, cursor: after, head: now.through })
    }
}

impl ChangeFeed {
    /// The next changes, at most `limit` of them. It does not wait for any.
    ///
    /// It fails once the tenant is deleted, even if another has taken its name, and while it is
    /// suspended. Catching up with the log keeps to the time limit and the cancellation token of
    /// `options`, and the next poll continues from where that stopped. A poll that times out after
    /// its cursor has moved gives the page that it has.
    pub fn poll(&mut self, limit: usize, options: &Options) -> Result<Page> {
        let now = self.views.load_current_tenant(&self.origin.name)?;
        if now.tenant.origin != self.origin {
            return Err(Error::UnknownTenant(self.origin.name.to_string()));
        }
        let (now, deadline) = (require_active(now)?, Deadline::start(options));
        let page = self.views.with_state(|generation| {
            self.read_page(now.build_context(generation).with_deadline(deadline), limit)
        })?;
        (self.cursor, self.head) = (page.cursor, now.through);
        Ok(page)
    }

    /// What [`poll`](Self::poll) gives, unless that would block. It suits a thread that must not
    /// block. `None` means only that `poll` must be called.
    pub fn try_poll(&mut self, limit: usize) -> Option<Page> {
        let head = self.views.log().reader().snapshot().head().position();
        let shared = self
            .views
            .0
            .cached_page
            .lock()
            .clone()
            .filter(|it| it.matches_request(self, head, limit));
        let cached_page = shared.or_else(|| self.poll_nonblocking(limit))?;
        (self.cursor, self.head) = (cached_page.page.cursor, cached_page.head);
        Some(cached_page.page.clone())
    }

    fn poll_nonblocking(&self, limit: usize) -> Option<Arc<CachedPage>> {
        let now = self.views.try_resolve_tenant(&self.origin.name)?;
        let is_near = now.through.0.saturating_sub(self.cursor) <= MAX_NONBLOCKING_EVENTS;
        if now.tenant.origin != self.origin || !is_near {
            return None;
        }
        let cached_page = Arc::new(CachedPage {
            page: self.views.try_read(&now, |context| self.read_page(context, limit))?,
            origin: self.origin.clone(),
            collection: self.collection.clone(),
            after: self.cursor,
            head: now.through,
            limit,
        });
        *self.views.0.cached_page.lock() = Some(cached_page.clone());
        Some(cached_page)
    }

    /// How far the log has been read.
    pub fn cursor(&self) -> u64 {
        self.cursor
    }

    /// Completes once there may be more to poll.
    pub fn changed(&self) -> CommitWatch {
        // A cursor may lie past the end of the log, and must still be notified of a tenant's
        // deletion.
        self.views.log().reader().changed(self.head.min(Position(self.cursor)))
    }

    fn read_page(&self, context: ReadContext<'_>, limit: usize) -> Result<Page, ReadError> {
        let mut page = Page { cursor: self.cursor, events: Vec::new() };
        let mut collections = HashMap::new();
        while page.events.len() < limit {
            let erasure = erasures::find_next(context, page.cursor)?;
            let through = erasure.as_ref().map_or(context.through, |next| next.position.0 - 1);
            match self.add_rows(&mut page, context, through, limit, &mut collections) {
                Err(ReadError::Timeout(_)) if page.cursor > self.cursor => break,
                outcome => outcome?,
            }
            let Some(erasure) = erasure.filter(|_| page.events.len() < limit) else { break };
            if context.nonblocking {
                return Err(ReadError::WouldBlock);
            }
            page.events.extend(erasures::build_change(
                context,
                &erasure,
                self.collection.as_ref(),
            )?);
            page.cursor = erasure.position.0;
        }
        Ok(page)
    }

    /// Appends the changes of row events, up to `through` or until the page has `limit` changes.
    fn add_rows<'a>(
        &self,
        page: &mut Page,
        context: ReadContext<'a>,
        through: u64,
        limit: usize,
        collections: &mut HashMap<String, Collection<'a>>,
    ) -> Result<(), ReadError> {
        let mut outcome = Ok(());
        for mut layer in layers(context.tenant, context.through) {
            if page.events.len() == limit || outcome.is_err() {
                break;
            }
            layer.through = layer.through.min(through);
            let scan = layer.scan(self.collection.clone(), page.cursor);
            let (mut passed, mut count) = (page.cursor, 0_u64);
            page.cursor = page.cursor.max(layer.through);
            context.log.scan(&scan, |event| {
                let change = build_row_change(event, context, collections);
                outcome = change.and_then(|change| {
                    page.events.extend(change);
                    (passed, count) = (event.position.0, count + 1);
                    if count.is_multiple_of(DEADLINE_CHECK_INTERVAL_EVENTS) {
                        context.check_deadline()
                    } else {
                        Ok(())
                    }
                });
                if outcome.is_ok() && page.events.len() < limit {
                    return ControlFlow::Continue(());
                }
                page.cursor = passed;
                ControlFlow::Break(())
            })?;
        }
        outcome
    }
}

fn build_row_change<'a>(
    event: &Event<'_>,
    context: ReadContext<'a>,
    collections: &mut HashMap<String, Collection<'a>>,
) -> Result<Option<Change>, ReadError> {
    if !matches!(event.kind, UPSERTED | DELETED) {
        return Ok(None);
    }
    if !collections.contains_key(event.stream) {
        collections.insert(event.stream.into(), Collection::open(context, event.stream.parse()?)?);
    }
    let lsn = event.position.0;
    let Some(row_change) = collections[event.stream].change(lsn)? else { return Ok(None) };
    let op = match (row_change.deletes, row_change.replaced.is_some()) {
        (false, false) => ChangeOp::Insert,
        (false, true) => ChangeOp::Update,
        (true, true) => ChangeOp::Delete,
        (true, false) => return Ok(None),
    };
    let (collection, id) = (Some(event.stream.into()), Some(event.record_key.into()));
    Ok(Some(Change { lsn, op, collection, id }))
}
