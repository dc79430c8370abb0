//! Waiting for the durable head to move, on a thread or in any async runtime.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use event_listener::{EventListener, Listener};

use super::SharedState;
use crate::Error;

/// Completes when more events are durable. Await it, or call [`wait`](Self::wait).
///
/// It fails with [`Error::Closed`] or [`Error::Poisoned`] if the log terminates first.
#[must_use]
pub struct CommitWatch {
    shared: Arc<SharedState>,
    count: u64,
    listener: Option<EventListener>,
}

impl CommitWatch {
    pub(crate) fn new(shared: Arc<SharedState>, count: u64) -> Self {
        Self { shared, count, listener: None }
    }

    pub(crate) fn commit_result(&self) -> Option<Result<(), Error>> {
        self.shared.commit_result(self.count)
    }

    /// Blocks this thread until it completes.
    pub fn wait(self) -> Result<(), Error> {
        loop {
            let listener = self.shared.listen();
            match self.commit_result() {
                Some(result) => return result,
                None => listener.wait(),
            }
        }
    }
}

impl Future for CommitWatch {
    type Output = Result<(), Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        loop {
            if let Some(result) = self.commit_result() {
                return Poll::Ready(result);
            }
            // After registering a listener, the loop rechecks the head, which may have just
            // advanced.
            self.listener = match &mut self.listener {
                None => Some(self.shared.listen()),
                Some(listener) => {
                    ready!(Pin::new(listener).poll(cx));
                    None
                }
            };
        }
    }
}
