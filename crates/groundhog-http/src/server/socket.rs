//! A client's stream, with limits on how long it may keep the server waiting.
//!
//! hyper would make a timer for each request. Here a connection has one for reading, whose deadline
//! moves, and one for writing only while the socket is full.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep, timeout_at};

use crate::limits::{Limits, MAX_APPEND_BYTES};
use crate::request::BodyDeadline;

/// Large enough that a client whose body exceeds the limit still receives the 413 response.
const LINGER_BYTES: usize = 2 * MAX_APPEND_BYTES;

/// What the next bytes from the client are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// The start of a request.
    Idle,
    /// The rest of its headers.
    ReadingHeaders,
    /// Its body.
    Serving,
    /// The unread remainder of a rejected request.
    UnreadBody,
}

/// The phase, which both the socket and the service move on.
#[derive(Default)]
pub(super) struct SharedPhase(AtomicU8);

impl SharedPhase {
    pub(super) fn get(&self) -> Phase {
        [Phase::Idle, Phase::ReadingHeaders, Phase::Serving, Phase::UnreadBody]
            [self.0.load(Relaxed) as usize]
    }

    pub(super) fn set(&self, phase: Phase) {
        self.0.store(phase as u8, Relaxed);
    }
}

pub(super) struct Socket<'a, S> {
    /// Shared with the [`DisconnectWatcher`](crate::disconnect::DisconnectWatcher).
    stream: &'a Mutex<S>,
    phase: &'a SharedPhase,
    limits: &'a Limits,
    idle_timeout: Duration,
    read_timer: Pin<Box<Sleep>>,
    /// The phase that it was set for, until that ends.
    timed: Option<Phase>,
    send_timer: Option<Pin<Box<Sleep>>>,
}

impl<'a, S: AsyncRead + Unpin> Socket<'a, S> {
    pub(super) fn new(
        stream: &'a Mutex<S>,
        phase: &'a SharedPhase,
        limits: &'a Limits,
        idle_timeout: Duration,
    ) -> Self {
        let read_timer = Box::pin(sleep(idle_timeout));
        Self { stream, phase, limits, idle_timeout, read_timer, timed: None, send_timer: None }
    }

    /// Discards the remaining request bytes. Many clients read only after writing the whole
    /// request, and would get a broken pipe instead of the response if the socket were closed.
    pub(super) async fn linger(mut self) {
        self.phase.set(Phase::UnreadBody);
        let mut deadline = BodyDeadline::new(self.limits.body_timeout);
        let (mut buffer, mut discarded_bytes) = (vec![0; 64 << 10], 0);
        while discarded_bytes < LINGER_BYTES
            && let Ok(Ok(bytes @ 1..)) =
                timeout_at(deadline.deadline(), self.read(&mut buffer)).await
        {
            deadline.advance(bytes);
            discarded_bytes += bytes;
        }
    }
}

fn expire<T>(timer: &mut Pin<Box<Sleep>>, cx: &mut Context<'_>) -> Poll<io::Result<T>> {
    timer.as_mut().poll(cx).map(|()| Err(io::ErrorKind::TimedOut.into()))
}

impl<S: AsyncRead + Unpin> AsyncRead for Socket<'_, S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut *self.stream.lock()).poll_read(cx, buffer);
        let phase = self.phase.get();
        let limit = match (phase, poll.is_ready()) {
            (Phase::Idle, false) => self.idle_timeout,
            (Phase::ReadingHeaders, false) => self.limits.header_timeout,
            (Phase::Idle, true) => {
                self.phase.set(Phase::ReadingHeaders);
                self.timed = None;
                return poll;
            }
            _ => return poll,
        };
        if self.timed.replace(phase) != Some(phase) {
            self.read_timer.as_mut().reset(Instant::now() + limit);
        }
        expire(&mut self.read_timer, cx)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Socket<'_, S> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        let poll = Pin::new(&mut *this.stream.lock()).poll_write_vectored(cx, slices);
        if poll.is_pending() {
            let start = || Box::pin(sleep(this.limits.send_timeout));
            return expire(this.send_timer.get_or_insert_with(start), cx);
        }
        // Idleness counts from the last byte sent.
        (this.send_timer, this.timed) = (None, this.timed.filter(|phase| *phase != Phase::Idle));
        poll
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.lock().is_write_vectored()
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream.lock()).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream.lock()).poll_shutdown(cx)
    }
}
