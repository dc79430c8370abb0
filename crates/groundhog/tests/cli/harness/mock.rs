//! A mock HTTP server on the socket of a test's own server.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use super::Server;

pub(crate) struct MockRequest {
    pub method: String,
    pub path: String,
    pub body: Vec<u8>,
}

/// Serves `server`'s socket with `handler`, which gets each request and the server's new socket
/// path, and returns a status and a body.
pub(crate) fn start_mock(
    server: &Server,
    handler: impl Fn(MockRequest, &Path) -> (u16, String) + Send + Sync + 'static,
) {
    let (listener, server_socket) = server.take_over_socket();
    let handler = Arc::new(move |request| handler(request, &server_socket));
    thread::spawn(move || {
        for stream in listener.incoming() {
            let handler = handler.clone();
            thread::spawn(move || serve_connection(&stream?, &*handler));
        }
    });
}

fn serve_connection(
    mut stream: &UnixStream,
    handler: impl Fn(MockRequest) -> (u16, String),
) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let Some(request_line) = head.first() else { return Ok(()) };
        let [method, path] = [0, 1].map(|index| request_line.split(' ').nth(index).unwrap().into());
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        let (status, body) = handler(MockRequest { method, path, body });
        write!(stream, "HTTP/1.1 {status} \r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    }
}
