//! Waiting for staged batches to become durable.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::GroupCommit;
use crate::{CommitWatch, Error};

/// Completes when the batches staged before it are durable. Await it, or call
/// [`wait`](Self::wait). Dropping it does not cancel the commit.
#[must_use = "a batch is durable only once its commit has succeeded"]
pub struct Commit {
    group_commit: Arc<GroupCommit>,
    event_count: u64,
    watch: CommitWatch,
    /// Whether the flusher thread was asked to flush. Until then the caller may flush inline.
    is_requested: bool,
}

impl Commit {
    pub(super) fn new(group_commit: Arc<GroupCommit>, event_count: u64) -> Self {
        let watch = CommitWatch::new(group_commit.versions().shared().clone(), event_count);
        Self { group_commit, event_count, watch, is_requested: false }
    }

    /// Blocks until the batches are durable, and flushes on this thread if no other is flushing.
    pub fn wait(self) -> Result<(), Error> {
        self.group_commit.flush_through(self.event_count)
    }

    fn request_flush(&mut self) {
        if !std::mem::replace(&mut self.is_requested, true) && self.watch.commit_result().is_none()
        {
            self.group_commit.request_flush();
        }
    }
}

impl Future for Commit {
    type Output = Result<(), Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        if !self.group_commit.has_flusher_thread() {
            return Poll::Ready(self.group_commit.flush_through(self.event_count));
        }
        self.request_flush();
        Pin::new(&mut self.watch).poll(cx)
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        self.request_flush();
    }
}
