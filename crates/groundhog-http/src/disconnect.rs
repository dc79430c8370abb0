//! Detects a client disconnect while a request is in flight.
//!
//! hyper's own detection is disabled, because a client that half-closes must still get its receipt.

use std::future::pending;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::Interest;
use tokio::net::UnixStream;

/// A handle to the socket of a request.
#[derive(Clone)]
pub(crate) struct DisconnectWatcher(pub(crate) Arc<Mutex<dyn AsFd + Send>>);

impl DisconnectWatcher {
    /// Completes when the client shuts down its sending side. TCP cannot distinguish that from a
    /// close.
    pub(crate) async fn wait_for_disconnect(&self) {
        // If no descriptor is available, only the request's timeout applies.
        if self.watch().await.is_err() {
            pending().await
        }
    }

    /// A second descriptor has a readiness of its own, so a pipelined request is left for hyper.
    async fn watch(&self) -> io::Result<()> {
        let duplicate = self.0.lock().as_fd().try_clone_to_owned()?;
        // Only its readiness is used, which works alike for a TCP socket.
        let duplicate = UnixStream::from_std(duplicate.into())?;
        while !duplicate.ready(Interest::READABLE).await?.is_read_closed() {
            let clear_readiness = || Err::<(), _>(io::ErrorKind::WouldBlock.into());
            duplicate.try_io(Interest::READABLE, clear_readiness).ok();
        }
        Ok(())
    }
}
