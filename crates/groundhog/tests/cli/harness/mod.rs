//! A directory to run the binary in, a running server, and a client for it.

mod connection;
mod encodings;
mod fixture;
mod mock;
mod server;

use std::time::{Duration, Instant};

pub(crate) use connection::{Connection, batch, extract_events};
pub(crate) use encodings::{compress_gzip, encode_utf16};
pub(crate) use fixture::{CommandOutput, Fixture};
pub(crate) use mock::{MockRequest, start_mock};
pub(crate) use server::{Process, Server};

/// Detects only hangs, so it is far longer than any expected wait.
const TIMEOUT: Duration = Duration::from_secs(180);

#[track_caller]
pub(crate) fn wait_until<T>(description: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out after {TIMEOUT:?} waiting for {description}");
        std::thread::sleep(Duration::from_millis(1));
    }
}
