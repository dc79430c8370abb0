//! Keeping a connection's calls to itself away from the scheduler.
//!
//! hyper and a handler pass a body through a channel, so their task wakes itself for every request
//! that has one. Tokio takes that for a sign of more work than one thread can do, and wakes another.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::AcqRel};
use std::task::{Context, Poll, Wake, Waker};

/// The task yields to the scheduler after this many consecutive polls.
const MAX_POLLS: usize = 3;

const WAITING: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;

struct Task {
    state: AtomicU8,
    waker: Waker,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.fetch_or(WOKEN, AcqRel) == WAITING {
            self.waker.wake_by_ref();
        }
    }
}

/// Runs `future`, and polls it again at once if it was woken while it was being polled. It must be
/// the whole of a spawned task, whose waker never changes.
pub(crate) async fn repolling(future: impl Future<Output = ()>) {
    let waker = poll_fn(|cx| Poll::Ready(cx.waker().clone())).await;
    let task = Arc::new(Task { state: WAITING.into(), waker });
    let (waker, mut future) = (Waker::from(task.clone()), pin!(future));
    poll_fn(|_| {
        for _ in 0..MAX_POLLS {
            task.state.swap(POLLING, AcqRel);
            let poll = future.as_mut().poll(&mut Context::from_waker(&waker));
            if poll.is_ready() || task.state.swap(WAITING, AcqRel) == POLLING {
                return poll;
            }
        }
        task.waker.wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Lets the requests that have arrived run first. A plain yield would end at the next repoll.
pub(crate) async fn yield_to_scheduler() {
    tokio::spawn(tokio::task::yield_now()).await.ok();
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[derive(Default)]
    struct Wakes(AtomicUsize);

    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, AcqRel);
        }
    }

    #[test]
    fn scheduler_is_woken_only_by_an_external_wake_or_after_max_polls() {
        for (self_wakes, polls, scheduler_wakes) in
            [(0, 1, 0), (MAX_POLLS - 1, MAX_POLLS, 0), (MAX_POLLS, MAX_POLLS, 1)]
        {
            let (mut wakers, wakes) = (Vec::new(), Arc::<Wakes>::default());
            let mut future = Box::pin(repolling(poll_fn(|cx| {
                if wakers.len() < self_wakes {
                    cx.waker().wake_by_ref();
                }
                wakers.push(cx.waker().clone());
                Poll::Pending
            })));
            let waker = Waker::from(wakes.clone());
            assert!(future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
            drop(future);
            assert_eq!((wakers.len(), wakes.0.fetch_add(0, AcqRel)), (polls, scheduler_wakes));
            wakers[0].wake_by_ref();
            assert_eq!(wakes.0.fetch_add(0, AcqRel), scheduler_wakes + 1);
        }
    }
}
