//! A blocking client that can send anything, and reads only when it is told to.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use serde_json::Value;

trait Stream: Read + Write + AsFd + Send {}
impl<T: Read + Write + AsFd + Send> Stream for T {}

pub(crate) struct Client {
    stream: BufReader<Box<dyn Stream>>,
    headers: Vec<(&'static str, String)>,
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Client {
    pub(super) fn new(stream: impl Read + Write + AsFd + Send + 'static) -> Self {
        let client = Self { stream: BufReader::new(Box::new(stream)), headers: Vec::new() };
        client.header("Host", "localhost").header("Content-Type", "application/json")
    }

    /// Sets a header on every request, or with an empty value leaves it out.
    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.retain(|(earlier, _)| *earlier != name);
        self.headers.extend((!value.is_empty()).then(|| (name, value.into())));
        self
    }

    pub(crate) fn try_write(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.stream.get_mut().write_all(bytes.as_ref())
    }

    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.try_write(bytes).unwrap();
        self
    }

    pub(crate) fn half_close(&mut self) -> &mut Self {
        let socket = self.stream.get_ref().as_fd().try_clone_to_owned().unwrap();
        UnixStream::from(socket).shutdown(Shutdown::Write).unwrap();
        self
    }

    fn format_head(&self, method: &str, path: &str, framing: &str) -> String {
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        format!("{method} {path} HTTP/1.1\r\n{}{framing}\r\n\r\n", headers.collect::<String>())
    }

    /// Sends the headers of a body of `bytes`, or with `None` of a chunked one.
    pub(crate) fn begin_post(&mut self, path: &str, bytes: Option<usize>) -> &mut Self {
        let framing =
            bytes.map_or("Transfer-Encoding: chunked".into(), |n| format!("Content-Length: {n}"));
        self.write(self.format_head("POST", path, &framing))
    }

    pub(crate) fn send(&mut self, method: &str, path: &str, body: impl AsRef<[u8]>) -> &mut Self {
        let head =
            self.format_head(method, path, &format!("Content-Length: {}", body.as_ref().len()));
        self.write([head.as_bytes(), body.as_ref()].concat())
    }

    pub(crate) fn call(&mut self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.send(method, path, body);
        if method == "HEAD" { self.read_response_head() } else { self.read_response() }
    }

    pub(crate) fn get(&mut self, path: &str) -> Response {
        self.call("GET", path, "")
    }

    pub(crate) fn post(&mut self, path: &str, body: impl ToString) -> Response {
        self.call("POST", path, body.to_string())
    }

    fn read_line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.stream.read_line(&mut line)?;
        Ok(line.strip_suffix("\r\n").ok_or(ErrorKind::UnexpectedEof)?.into())
    }

    pub(crate) fn read_response_head(&mut self) -> Response {
        let status = self.read_line().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        let lines =
            std::iter::from_fn(|| Some(self.read_line().unwrap()).filter(|line| !line.is_empty()));
        let split =
            |line: String| line.split_once(": ").map(|(n, v)| (n.into(), v.into())).unwrap();
        Response { status, headers: lines.map(split).collect(), body: Vec::new() }
    }

    pub(crate) fn read_response(&mut self) -> Response {
        let mut response = self.read_response_head();
        response.body = match response.header("content-length") {
            Some(bytes) => self.read_exact_bytes(bytes.parse().unwrap()).unwrap(),
            None if response.status == 204 => Vec::new(),
            None => self.read_chunked_body().unwrap(),
        };
        response
    }

    fn read_exact_bytes(&mut self, bytes: usize) -> io::Result<Vec<u8>> {
        let mut buffer = vec![0; bytes];
        self.stream.read_exact(&mut buffer).map(|()| buffer)
    }

    /// The next chunk, or `None` at the body's proper end.
    pub(crate) fn read_chunk(&mut self) -> io::Result<Option<Vec<u8>>> {
        let bytes = usize::from_str_radix(&self.read_line()?, 16).unwrap();
        let chunk = self.read_exact_bytes(bytes)?;
        self.read_line()?;
        Ok((bytes > 0).then_some(chunk))
    }

    pub(crate) fn read_chunked_body(&mut self) -> io::Result<Vec<u8>> {
        let chunks: io::Result<Vec<_>> =
            std::iter::from_fn(|| self.read_chunk().transpose()).collect();
        Ok(chunks?.concat())
    }

    /// Starts to follow, and returns a lazy iterator over the records.
    pub(crate) fn follow(mut self, query: &str) -> impl Iterator<Item = Value> + use<> {
        let head =
            self.send("GET", &format!("/v1/events?follow=true&{query}"), "").read_response_head();
        assert_eq!(head.status, 200);
        std::iter::from_fn(move || {
            let mut line = self.read_chunk().unwrap()?;
            while !line.ends_with(b"\n") {
                line.extend(self.read_chunk().unwrap().unwrap());
            }
            assert_eq!(line.iter().position(|&byte| byte == b'\n'), Some(line.len() - 1));
            Some(serde_json::from_slice(&line).unwrap())
        })
    }

    /// Waits for the server to close the connection with nothing more to say.
    #[track_caller]
    pub(crate) fn assert_closed(&mut self) {
        match self.stream.read(&mut [0]) {
            Ok(bytes) => assert_eq!(bytes, 0),
            Err(error) => assert_eq!(error.kind(), ErrorKind::ConnectionReset),
        }
    }
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| &**value)
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8(self.body.clone()).unwrap()
    }

    /// Checks the status, and returns the JSON body.
    #[track_caller]
    pub(crate) fn assert_status(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        assert_eq!(self.header("content-type"), Some("application/json"));
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Checks the status and the code, and returns the error without its code and message.
    #[track_caller]
    pub(crate) fn assert_error(&self, status: u16, code: &str) -> Value {
        let mut error = self.assert_status(status);
        let members = error.as_object_mut().unwrap();
        assert_eq!(members.remove("error").unwrap(), code, "{}", self.text());
        assert!(members.remove("message").unwrap().is_string());
        let is_retryable = status == 429 || code == "store_unavailable";
        assert_eq!(self.header("retry-after"), is_retryable.then_some("1"));
        error
    }

    /// Checks the status and some words of an error of the views API, and returns its other members.
    #[track_caller]
    pub(crate) fn assert_views_error(&self, status: u16, words: &str) -> Value {
        let mut error = self.assert_status(status);
        let message = error.as_object_mut().unwrap().remove("error").unwrap();
        assert!(super::text(&message).contains(words), "{message} lacks {words}");
        assert_eq!(self.header("access-control-allow-origin"), Some("*"));
        assert_eq!(error["conflict"].is_boolean(), status == 400, "{error}");
        assert_eq!(error["code"].is_string(), ![401, 404].contains(&status), "{error}");
        error
    }

    #[track_caller]
    pub(crate) fn assert_message_contains(&self, words: &str) -> &Self {
        let message = self.assert_status(self.status)["message"].take();
        assert!(super::text(&message).contains(words), "{message} lacks {words}");
        self
    }
}
