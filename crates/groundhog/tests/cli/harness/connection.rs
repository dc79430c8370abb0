//! A blocking HTTP client. It reads from its socket only while a test waits on it.

use std::error::Error;
use std::net::SocketAddr;
use std::path::Path;

use http_body_util::{BodyExt, Full};
use hyper::body::{Buf, Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use super::{TIMEOUT, wait_until};

/// The connection could not be made, or broke.
type ConnectionError = Box<dyn Error>;

/// In pieces, so that many large requests can share their bulk.
type Body = Box<dyn Buf + Send>;

/// The events in a follower's records.
pub(crate) fn extract_events(records: impl Iterator<Item = Value>) -> impl Iterator<Item = Value> {
    records.flat_map(|mut record| match record["events"].take() {
        Value::Array(events) => events,
        _ => Vec::new(),
    })
}

/// A batch of `events` events for the stream `items`, which its ID alone determines.
pub(crate) fn batch(source: &str, batch_id: &str, events: usize) -> Value {
    let event = |n| {
        let payload = json!({"of": batch_id, "n": n});
        json!({"stream": "items", "record_key": format!("k{n}"), "kind": "upserted", "payload": payload})
    };
    json!({"source": source, "batch_id": batch_id, "events": (0..events).map(event).collect::<Value>()})
}

pub(crate) struct Connection {
    runtime: Runtime,
    sender: SendRequest<Full<Body>>,
    token: Option<String>,
}

impl Connection {
    pub(crate) fn unix(path: &Path) -> Result<Self, ConnectionError> {
        Self::over(UnixStream::connect(path))
    }

    pub(crate) fn tcp(address: SocketAddr) -> Self {
        Self::over(TcpStream::connect(address)).unwrap()
    }

    fn over<S>(
        connecting: impl Future<Output = std::io::Result<S>>,
    ) -> Result<Self, ConnectionError>
    where
        S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
    {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let stream = runtime.block_on(connecting)?;
        let (sender, connection) = runtime.block_on(handshake(TokioIo::new(stream)))?;
        runtime.spawn(connection);
        Ok(Self { runtime, sender, token: None })
    }

    pub(crate) fn with_token(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    fn send(
        &mut self,
        method: &str,
        path: &str,
        body: Body,
    ) -> Result<Response<Incoming>, ConnectionError> {
        let mut request = Request::builder().method(method).uri(path).header("host", "localhost");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request =
            request.header("content-type", "application/json").body(Full::new(body)).unwrap();
        block_on_with_timeout(&self.runtime, self.sender.ready())?;
        Ok(block_on_with_timeout(&self.runtime, self.sender.send_request(request))?)
    }

    /// The status and the body, as a JSON string if it is not JSON.
    pub(crate) fn try_request(
        &mut self,
        method: &str,
        path: &str,
        body: impl Buf + Send + 'static,
    ) -> Result<(u16, Value), ConnectionError> {
        let (head, body) = self.send(method, path, Box::new(body))?.into_parts();
        let body = block_on_with_timeout(&self.runtime, body.collect())?.to_bytes();
        let text = |_| String::from_utf8_lossy(&body).into();
        Ok((head.status.as_u16(), serde_json::from_slice(&body).unwrap_or_else(text)))
    }

    pub(crate) fn get_status(&mut self, path: &str) -> u16 {
        self.try_get(path).unwrap().0
    }

    #[track_caller]
    pub(crate) fn get(&mut self, path: &str) -> Value {
        let (status, body) = self.try_get(path).unwrap();
        assert_eq!(status, 200, "{body}");
        body
    }

    pub(crate) fn post(&mut self, path: &str, body: &Value) -> (u16, Value) {
        self.try_post(path, body).unwrap()
    }

    pub(crate) fn try_post(
        &mut self,
        path: &str,
        body: &Value,
    ) -> Result<(u16, Value), ConnectionError> {
        self.try_request("POST", path, Bytes::from(body.to_string()))
    }

    pub(crate) fn try_get(&mut self, path: &str) -> Result<(u16, Value), ConnectionError> {
        self.try_request("GET", path, Bytes::new())
    }

    /// Returns the receipt, retrying while the server responds with 429.
    #[track_caller]
    pub(crate) fn append(&mut self, batch: &Value) -> Value {
        let (status, receipt) = wait_until("a status other than 429", || {
            Some(self.post("/v1/events", batch)).filter(|(status, _)| *status != 429)
        });
        assert_eq!(status, 200, "{receipt}");
        receipt
    }

    pub(crate) fn replay(&mut self) -> Vec<Value> {
        let (mut events, mut path) = (Vec::new(), "/v1/events".to_owned());
        loop {
            let mut page = self.get(&path);
            events.append(page["events"].as_array_mut().unwrap());
            if page["next_after"] == page["snapshot_through_event_id"] {
                return events;
            }
            path = format!("/v1/events?after={}", page["next_after"].as_str().unwrap());
        }
    }

    pub(crate) fn follow(self) -> impl Iterator<Item = Value> {
        self.follow_after(None)
    }

    pub(crate) fn follow_after(self, id: Option<&str>) -> impl Iterator<Item = Value> + use<> {
        let after = id.map_or(String::new(), |id| format!("&after={id}"));
        self.read_records(&format!("/v1/events?follow=true{after}"))
    }

    /// Returns when the response head has arrived. The NDJSON records are read lazily.
    pub(crate) fn read_records(mut self, path: &str) -> impl Iterator<Item = Value> + use<> {
        let response = self.send("GET", path, Box::new(Bytes::new())).unwrap();
        assert_eq!(response.status(), 200);
        let (mut body, mut unread) = (response.into_body(), Vec::new());
        std::iter::from_fn(move || {
            let connection = &self;
            let mut searched = 0;
            while !unread[searched..].contains(&b'\n') {
                searched = unread.len();
                let frame = block_on_with_timeout(&connection.runtime, body.frame())?.ok()?;
                unread.extend_from_slice(frame.data_ref().unwrap());
            }
            let end = searched + unread[searched..].iter().position(|&byte| byte == b'\n').unwrap();
            let rest = unread.split_off(end + 1);
            Some(serde_json::from_slice(&std::mem::replace(&mut unread, rest)).unwrap())
        })
    }
}

fn block_on_with_timeout<T>(runtime: &Runtime, work: impl Future<Output = T>) -> T {
    runtime
        .block_on(async { timeout(TIMEOUT, work).await })
        .expect("the server did not respond within TIMEOUT")
}
