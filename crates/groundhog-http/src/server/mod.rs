//! Accepting connections, and shutting down.

mod connection;
mod replica;
mod socket;

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use connection::Connection;
use groundhog_views::Views;
use rustix::net::sockopt::set_socket_send_buffer_size;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};
use tokio_util::task::TaskTracker;

use crate::access::Transport;
use crate::limits::ConnectionLimiters;
use crate::repoll::repolling;
use crate::service::HttpService;
use crate::settings::Settings;

/// `accept` fails when the process is out of descriptors, so an immediate retry would spin.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Linux doubles this value, so a typical page of events fits. With less, the server and its client
/// wake each other several times for each page. TCP autotunes its buffer.
const SEND_BUFFER_BYTES: usize = 512 << 10;

/// A bound socket to serve.
#[derive(Debug)]
pub enum Listener {
    /// A Unix socket, which its file's permissions protect.
    Unix(UnixListener),
    /// A TCP socket. It is closed unserved unless [`Access::allows_address`](crate::Access::allows_address).
    Tcp(TcpListener),
}

/// Serves a log and its views until `stop` completes. Then ends the followers and tails, completes
/// the in-flight requests, and returns. The log stays open.
pub async fn serve(
    views: Views,
    settings: Settings,
    listeners: Vec<Listener>,
    stop: impl Future<Output = ()>,
) {
    let service = HttpService::new(views, settings);
    let stop_on_drop = service.app.stopping.clone().drop_guard();
    let tasks = TaskTracker::new();
    for listener in listeners {
        let acceptor = Acceptor { service: service.clone(), tasks: tasks.clone() };
        let stopping = service.app.stopping.clone();
        tasks.spawn(stopping.run_until_cancelled_owned(acceptor.listen(listener)));
    }
    if service.app.log.staleness().is_some() {
        let purge_task = replica::purge_caches_after_erasures(service.app.clone());
        tasks.spawn(service.app.stopping.clone().run_until_cancelled_owned(purge_task));
    }
    stop.await;
    drop(stop_on_drop);
    tasks.close();
    tasks.wait().await;
}

struct Acceptor {
    service: HttpService,
    tasks: TaskTracker,
}

impl Acceptor {
    async fn listen(self, listener: Listener) {
        match listener {
            Listener::Unix(unix) => {
                let next = || async {
                    let (stream, _) = unix.accept().await?;
                    // The system may grant less, which is only slower.
                    set_socket_send_buffer_size(&stream, SEND_BUFFER_BYTES).ok();
                    Ok(stream)
                };
                self.accept(Transport::Unix, next).await;
            }
            Listener::Tcp(tcp) => {
                let access = &self.service.app.settings.access;
                if !tcp.local_addr().is_ok_and(|address| access.allows_address(address)) {
                    return tracing::error!("TCP is not served: beyond loopback it needs a token");
                }
                let next = || async {
                    let (stream, _) = tcp.accept().await?;
                    // This fails only for a client that has left, which the first read will show.
                    stream.set_nodelay(true).ok();
                    Ok(stream)
                };
                self.accept(Transport::Tcp, next).await;
            }
        }
    }

    async fn accept<S, F>(&self, transport: Transport, next: impl Fn() -> F)
    where
        S: AsyncRead + AsyncWrite + AsFd + Send + Unpin + 'static,
        F: Future<Output = io::Result<S>>,
    {
        let limiters = ConnectionLimiters::new(&self.service.app.settings.limits);
        loop {
            let stream = match next().await {
                Ok(stream) => stream,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                    continue;
                }
            };
            let (permit, rejection) = tokio::select! {
                biased;
                permit = limiters.served.acquire() => (permit, None),
                permit = limiters.overflow.acquire() => (permit, Some(limiters.served.create_overload_error())),
            };
            let connection = Connection::new(self.service.clone(), transport, rejection);
            self.tasks.spawn(repolling(async move {
                connection.serve(stream).await;
                drop(permit);
            }));
        }
    }
}
