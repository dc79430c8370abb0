//! Blocking on a request from a thread that may belong to another runtime.

use std::sync::mpsc::sync_channel;

use groundhog_store::StorageError;
use tokio::runtime::{Builder, Handle, RuntimeFlavor};

/// It is `None` only while it is dropped.
pub(super) struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    /// Two threads, so that signing a segment never delays a commit.
    pub(super) fn new() -> Result<Self, StorageError> {
        let built = Builder::new_multi_thread()
            .worker_threads(2)
            .thread_name("bucket")
            .enable_all()
            .build();
        built.map(Some).map(Self).map_err(|error| StorageError::Rejected(error.to_string()))
    }

    pub(super) fn wait_for<T: Send + 'static>(
        &self,
        request: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, StorageError> {
        let (sender, receiver) = sync_channel(1);
        if let Some(runtime) = &self.0 {
            runtime.spawn(async move { sender.send(request.await).ok() });
        }
        // `block_in_place` moves the worker's other tasks to another thread.
        let result = match Handle::try_current().map(|caller| caller.runtime_flavor()) {
            Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(|| receiver.recv()),
            _ => receiver.recv(),
        };
        result.map_err(|_| StorageError::Rejected("the client library panicked".into()))
    }
}

impl Drop for Runtime {
    /// A plain drop waits for the threads, which is not allowed within another runtime.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
