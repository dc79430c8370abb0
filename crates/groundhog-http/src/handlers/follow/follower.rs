//! One follower: a position in the log, which moves only when the client takes a record.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, Fuse, FutureExt};
use groundhog_domain::store::{Error, EventId, Head, Position, Scan};
use tokio::time::{Instant, Sleep, sleep};

use super::record::{self, LIVE_START, SNAPSHOT_START};
use crate::app::App;
use crate::disconnect::DisconnectWatcher;
use crate::error::ApiError;
use crate::follower_registry::{FollowerHandle, RenderedRange};
use crate::read::{Chunk, ChunkBuilder, Cursor, Selection, Stop};

/// About what a follower that never reads makes the server hold, twice over.
const RECORD_BYTES: usize = 256 << 10;
/// A client that stops sending may have left or only half-closed, and only writing tells which. On
/// TCP it is the second write that fails.
const PROBES: u8 = 2;
const PROBE_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Follower {
    app: Arc<App>,
    handle: Arc<FollowerHandle>,
    selection: Selection,
    limit: usize,
    phase: Phase,
    /// Whether `after` or `since` may lie beyond the head, and so rule out events still to come.
    starts_ahead: bool,
    /// The scan of the last record, if that was long and more follows. It goes on in the blocking pool.
    paused: Option<Cursor>,
    heartbeat: Pin<Box<Sleep>>,
    stopped_sending: Fuse<BoxFuture<'static, ()>>,
    /// How many more heartbeats come early.
    probes: u8,
    pub delivered: Option<EventId>,
}

enum Phase {
    Snapshot(Head),
    CaughtUp(Head),
    Live,
}

impl Follower {
    pub(super) fn new(
        app: Arc<App>,
        selection: Selection,
        limit: usize,
        disconnect: Option<DisconnectWatcher>,
    ) -> Result<Self, ApiError> {
        let watch = |disconnect: DisconnectWatcher| {
            async move { disconnect.wait_for_disconnect().await }.boxed().fuse()
        };
        Ok(Self {
            handle: app.followers.register(&selection.filter, limit)?,
            phase: Phase::Snapshot(app.log.reader().snapshot().head()),
            starts_ahead: selection.after.is_some() || selection.since.is_some(),
            paused: None,
            heartbeat: Box::pin(sleep(app.settings.limits.heartbeat)),
            stopped_sending: disconnect.map_or_else(Fuse::terminated, watch),
            probes: 0,
            delivered: None,
            app,
            selection,
            limit,
        })
    }

    pub(super) async fn next_record(&mut self) -> Result<Chunk, Error> {
        let line = match self.phase {
            Phase::Snapshot(head) => {
                let range = self.read(SNAPSHOT_START, head).await?;
                if range.to >= head.position() {
                    self.phase = Phase::CaughtUp(head);
                }
                self.consume_range(range)
                    .map_or_else(|| self.render_empty_record(SNAPSHOT_START, &head), Ok)?
            }
            Phase::CaughtUp(head) => {
                self.phase = Phase::Live;
                record::render_caught_up(self.get_search_cursor(&head)?, &head)
            }
            Phase::Live => self.next_live_record().await?,
        };
        let interval =
            if self.probes > 0 { PROBE_INTERVAL } else { self.app.settings.limits.heartbeat };
        self.probes = self.probes.saturating_sub(1);
        self.heartbeat.as_mut().reset(Instant::now() + interval);
        Ok(line)
    }

    async fn next_live_record(&mut self) -> Result<Chunk, Error> {
        loop {
            let is_heartbeat_due = tokio::select! {
                biased;
                changed = self.app.log.reader().changed(self.handle.position()) => {
                    // Non-matching events may arrive continuously and starve the timer branch.
                    changed.map(|()| self.heartbeat.deadline() <= Instant::now())?
                }
                () = &mut self.heartbeat => true,
                () = &mut self.stopped_sending => {
                    self.probes = PROBES;
                    true
                }
            };
            let is_shareable = !self.starts_ahead && self.selection.until.is_none();
            if is_shareable
                && !is_heartbeat_due
                && let Some(range) =
                    self.handle.get_shared_range(self.app.log.reader().erasure_epoch())
            {
                self.paused = None;
                match self.consume_range(range) {
                    Some(line) => return Ok(line),
                    None => continue,
                }
            }
            let head = self.app.log.reader().snapshot().head();
            let range = self.read(LIVE_START, head).await?;
            if is_shareable && range.to > range.from {
                self.handle.publish_range(&range);
            }
            match self.consume_range(range) {
                Some(line) => return Ok(line),
                None if is_heartbeat_due => return self.render_empty_record(LIVE_START, &head),
                None => {}
            }
        }
    }

    /// Reads the next range, up to `head`. A range with no record ends at `head`.
    async fn read(&mut self, start: &[u8], head: Head) -> Result<RenderedRange, Error> {
        let (from, epoch) = (self.handle.position(), self.app.log.reader().erasure_epoch());
        let scan = self.scan(from, head)?;
        let builder = ChunkBuilder::with_prefix(start);
        let (mut cursor, mut builder, mut stop) = match self.paused.take() {
            Some(mut cursor) => {
                (cursor.scan, cursor.last) = (scan, None);
                (cursor, builder, Stop::Pause)
            }
            None => {
                let cursor = Cursor::new(scan, |event, out| event.write_json(out), RECORD_BYTES);
                cursor.start(self.app.pager.context(), builder).await?
            }
        };
        if stop == Stop::Pause && cursor.last.is_none() {
            (cursor, builder, stop) = cursor.resume(self.app.pager.context(), builder).await?;
        }
        let (to, next_after) = match stop {
            Stop::End => (head.position(), self.get_search_cursor(&head)?),
            Stop::Limit | Stop::Pause => (cursor.scan.after, cursor.last),
        };
        let is_behind = stop == Stop::Pause || (stop == Stop::Limit && builder.is_large());
        let record = cursor
            .last
            .map(|last| (record::render_events(builder, Some(last), next_after, &head), last));
        self.paused = is_behind.then_some(cursor);
        Ok(RenderedRange { from, to, epoch, record })
    }

    fn scan(&mut self, from: Position, head: Head) -> Result<Scan, Error> {
        let (mut after, mut through) = (from, head.position());
        if self.starts_ahead || self.selection.until.is_some() {
            let snapshot = self.app.log.reader().snapshot();
            through = through.min(self.selection.find_end(&snapshot)?);
            if self.starts_ahead {
                after = after.max(self.selection.find_start(&snapshot)?);
                self.starts_ahead = after >= head.position();
            }
        }
        let filter = self.selection.filter.clone();
        Ok(Scan {
            filter,
            after,
            through: Some(through),
            newest_first: false,
            limit: Some(self.limit),
        })
    }

    fn consume_range(&mut self, range: RenderedRange) -> Option<Chunk> {
        self.handle.move_to(range.to);
        let (line, last) = range.record?;
        self.delivered = Some(last);
        Some(line)
    }

    fn get_search_cursor(&self, head: &Head) -> Result<Option<EventId>, Error> {
        self.selection.get_search_cursor(self.app.log.reader(), head)
    }

    fn render_empty_record(&self, start: &[u8], head: &Head) -> Result<Chunk, Error> {
        Ok(record::render_events(
            ChunkBuilder::with_prefix(start),
            None,
            self.get_search_cursor(head)?,
            head,
        ))
    }
}
