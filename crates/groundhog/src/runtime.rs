//! The threads on which requests run, and the signals that end them.

use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

use crate::error::CliError;

/// A worker thread for each core.
pub(crate) fn new() -> Result<Runtime, CliError> {
    build(Builder::new_multi_thread())
}

/// No worker threads. A client does one thing at a time, and handing each part of a response from
/// one thread to another would only add waits.
pub(crate) fn for_client() -> Result<Runtime, CliError> {
    build(Builder::new_current_thread())
}

fn build(mut builder: Builder) -> Result<Runtime, CliError> {
    let runtime = builder.enable_all().build();
    runtime.map_err(|error| CliError::operational(format!("cannot start threads: {error}")))
}

/// Catches SIGINT and SIGTERM from this call on. A second one does not cut a drain short, since
/// some supervisors signal both a process and its group.
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>, CliError> {
    let catch = |kind| {
        signal(kind)
            .map_err(|error| CliError::operational(format!("cannot catch signals: {error}")))
    };
    let mut interrupt = catch(SignalKind::interrupt())?;
    let mut terminate = catch(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
