//! One connection, from its first byte to its last.

use std::os::fd::AsFd;
use std::pin::{Pin, pin};
use std::sync::{Arc, OnceLock};

use axum::body::Body;
use axum::http::{Method, Request};
use axum::response::Response;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;

use super::socket::{Phase, SharedPhase, Socket};
use crate::access::Transport;
use crate::disconnect::DisconnectWatcher;
use crate::error::ApiError;
use crate::handlers::views::Upgrade;
use crate::limits::MAX_HEADER_BYTES;
use crate::paths::is_views_path;
use crate::request::UnreadBody;
use crate::service::HttpService;

pub(super) struct Connection {
    service: HttpService,
    transport: Transport,
    /// The response to every request, if the connection is over the limit.
    rejection: Option<ApiError>,
    phase: SharedPhase,
    upgrade: OnceLock<Upgrade>,
}

impl Connection {
    pub(super) fn new(
        service: HttpService,
        transport: Transport,
        rejection: Option<ApiError>,
    ) -> Self {
        Self {
            service,
            transport,
            rejection,
            phase: SharedPhase::default(),
            upgrade: OnceLock::new(),
        }
    }

    pub(super) async fn serve(
        &self,
        stream: impl AsyncRead + AsyncWrite + AsFd + Send + Unpin + 'static,
    ) {
        let app = &self.service.app;
        let limits = &app.settings.limits;
        let _open = app.request_metrics.track_connection();
        let stream = Arc::new(Mutex::new(stream));
        let disconnect = DisconnectWatcher(stream.clone());
        let idle_timeout =
            if self.rejection.is_some() { limits.header_timeout } else { limits.idle_timeout };
        let socket = Socket::new(&stream, &self.phase, limits, idle_timeout);
        let mut http = http1::Builder::new()
            .header_read_timeout(None)
            .max_header_size(MAX_HEADER_BYTES)
            .half_close(true)
            .serve_connection(
                TokioIo::new(socket),
                service_fn(|request| self.handle_request(request, &disconnect)),
            );

        // A token has a lock that every poll takes, so each connection polls its own.
        let mut stopping = pin!(app.stopping.child_token().cancelled_owned());
        let outcome = tokio::select! {
            biased;
            outcome = &mut http => Some(outcome),
            () = &mut stopping => None,
        };
        let Some(outcome) = outcome else {
            Pin::new(&mut http).graceful_shutdown();
            // A slow client is disconnected after `shutdown_grace`, unless a write is still
            // pending.
            while timeout(limits.shutdown_grace, &mut http).await.is_err()
                && app.limiters.has_pending_writes()
            {}
            return;
        };
        if let (Ok(()), Some(upgrade)) = (&outcome, self.upgrade.get()) {
            let http1::Parts { io, read_buf, .. } = http.into_parts();
            self.phase.set(Phase::Serving);
            // Boxed, so that the many connections that never get here stay small.
            return Box::pin(upgrade.clone().serve(io.into_inner(), read_buf.into())).await;
        }
        if self.phase.get() == Phase::UnreadBody || outcome.is_err_and(|error| error.is_parse()) {
            tokio::select! {
                () = http.into_parts().io.into_inner().linger() => {}
                () = stopping => {}
            }
        }
    }

    async fn handle_request(
        &self,
        request: Request<Incoming>,
        disconnect: &DisconnectWatcher,
    ) -> Result<Response, !> {
        self.phase.set(Phase::Serving);
        let mut request = request.map(Body::new);
        // Only queries and followers detect a client disconnect.
        if is_views_path(request.uri().path()) || request.method() == Method::GET {
            request.extensions_mut().insert(disconnect.clone());
        }
        let mut response = if let Some(error) = &self.rejection {
            self.service.reject_request(&request, error.clone())
        } else {
            self.service.handle_request(self.transport, request).await
        };
        if let Some(upgrade) = response.extensions_mut().remove() {
            self.upgrade.get_or_init(|| upgrade);
        }
        let has_unread_body = response.extensions().get::<UnreadBody>().is_some();
        self.phase.set(if has_unread_body { Phase::UnreadBody } else { Phase::Idle });
        Ok(response)
    }
}
