//! The result of a write, which is held back until the batches that it depends on are durable.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::Error;
use crate::store::Commit;

const DEFERRED_WRITE_PANICKED: &str = "the deferred write panicked when it was resubmitted";

/// The result to a write. Await it, or [`wait`](Self::wait) for it. Dropping it changes nothing.
#[must_use = "only the answer says whether the write is durable"]
pub struct Pending<T> {
    result: Option<Result<T, Error>>,
    commit: Option<Commit>,
    /// Set while the write waits for a collection lock. It delivers the replacement of `self`.
    deferred: Option<oneshot::AsyncReceiver<Pending<T>>>,
}

impl<T> Pending<T> {
    pub(crate) fn new(result: Result<T, Error>, commit: Commit) -> Self {
        Self { result: Some(result), commit: Some(commit), deferred: None }
    }

    /// A rejection that depends on nothing in the log.
    pub(crate) fn rejected(error: Error) -> Self {
        Self { result: Some(Err(error)), commit: None, deferred: None }
    }

    pub(crate) fn deferred(receiver: oneshot::AsyncReceiver<Self>) -> Self {
        Self { result: None, commit: None, deferred: Some(receiver) }
    }

    /// Whether the write met a [`CollectionLock`](crate::CollectionLock), and so was not decided
    /// before its method returned.
    pub fn is_deferred(&self) -> bool {
        self.deferred.is_some()
    }

    /// Blocks this thread until the result may be given.
    pub fn wait(mut self) -> Result<T, Error> {
        while let Some(receiver) = self.deferred.take() {
            self = pollster::block_on(receiver).expect(DEFERRED_WRITE_PANICKED);
        }
        self.commit.take().map_or(Ok(()), Commit::wait)?;
        self.take_result()
    }

    fn take_result(&mut self) -> Result<T, Error> {
        self.result.take().expect("the result is taken only once")
    }
}

impl<T: Unpin> Future for Pending<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        while let Some(receiver) = &mut self.deferred {
            *self = ready!(Pin::new(receiver).poll(cx)).expect(DEFERRED_WRITE_PANICKED);
        }
        if let Some(commit) = &mut self.commit {
            ready!(Pin::new(commit).poll(cx))?;
        }
        Poll::Ready(self.take_result())
    }
}
