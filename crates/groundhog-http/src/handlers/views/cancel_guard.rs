//! Cancels a query on client disconnect or server shutdown.

use std::future::pending;
use std::pin::pin;

use axum::http::request::Parts;
use groundhog_views::query::{Cancel, Options};
use tokio::time::sleep;

use crate::app::App;
use crate::disconnect::DisconnectWatcher;
use crate::error::{ApiError, cancelled_error};
use crate::limits::{Limiter, Permit};

/// Cancels its query on client disconnect, on shutdown, and on drop.
pub(super) struct CancelGuard<'a> {
    app: &'a App,
    disconnect: Option<DisconnectWatcher>,
    cancel: Cancel,
}

impl<'a> CancelGuard<'a> {
    pub(super) fn new(app: &'a App, head: &mut Parts, options: &Options) -> Self {
        Self { app, disconnect: head.extensions.remove(), cancel: options.cancel.clone() }
    }

    /// For a caller that detects the disconnect itself, and then drops the guard.
    pub(super) fn until_dropped(app: &'a App, options: &Options) -> Self {
        Self { app, disconnect: None, cancel: options.cancel.clone() }
    }

    pub(super) async fn acquire_or_cancel(&self, limiter: &Limiter) -> Result<Permit, ApiError> {
        tokio::select! {
            biased;
            permit = limiter.acquire() => Ok(permit),
            () = self.wait_for_cancellation() => Err(cancelled_error()),
        }
    }

    /// Always awaits the job's result, since only the job can report whether it wrote.
    pub(super) async fn supervise<T>(&self, job: impl Future<Output = T>) -> T {
        let mut job = pin!(job);
        tokio::select! {
            biased;
            outcome = &mut job => return outcome,
            () = self.wait_for_cancellation() => self.cancel.cancel(),
        }
        job.await
    }

    async fn wait_for_cancellation(&self) {
        let left = async {
            match &self.disconnect {
                Some(disconnect) => disconnect.wait_for_disconnect().await,
                None => pending().await,
            }
        };
        // The second half of `shutdown_grace` is for sending the response.
        let shutdown = async {
            self.app.stopping.cancelled().await;
            sleep(self.app.settings.limits.shutdown_grace / 2).await;
        };
        tokio::select! {
            () = left => {}
            () = shutdown => {}
        }
    }
}

impl Drop for CancelGuard<'_> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
