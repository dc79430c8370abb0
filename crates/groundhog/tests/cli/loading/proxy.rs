//! A proxy between commands and a test's server, so that a test can act at an exact point of a load.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use crate::harness::Server;

/// Takes over the server's socket. `before_batch` is given the server's real socket and the number
/// of each batch, from 1, before it is passed on. If it returns `false`, the connection breaks.
pub(super) fn start_proxy(
    server: &Server,
    mut before_batch: impl FnMut(&Path, u32) -> bool + Send + 'static,
) {
    let (listener, real) = server.take_over_socket();
    let mut batches = 0;
    let should_forward = Arc::new(Mutex::new(move |real: &Path| {
        batches += 1;
        before_batch(real, batches)
    }));
    thread::spawn(move || {
        for client in listener.incoming() {
            let (should_forward, real) = (should_forward.clone(), real.clone());
            thread::spawn(move || {
                forward(client?, real, |real| should_forward.lock().unwrap()(real))
            });
        }
    });
}

fn forward(
    mut client: UnixStream,
    real: PathBuf,
    should_forward: impl Fn(&Path) -> bool,
) -> io::Result<()> {
    let mut server = UnixStream::connect(&real)?;
    let (mut responses, mut back) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut responses, &mut back));
    let mut buffer = [0; 8192];
    // A client waits for each response, so a request starts a read.
    while let length @ 1.. = client.read(&mut buffer).unwrap_or(0)
        && (!buffer[..length].starts_with(b"POST /v1/events") || should_forward(&real))
    {
        server.write_all(&buffer[..length])?;
    }
    server.shutdown(Shutdown::Both).and(client.shutdown(Shutdown::Both))
}
