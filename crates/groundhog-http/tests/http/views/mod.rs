//! `/api/v1`.

mod access;
mod catalog;
mod error_codes;
mod health;
mod limits;
mod queries;
mod races;
mod scripts;
mod tails;
mod writes;

use std::os::unix::net::UnixStream;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Message, WebSocket, client};

use crate::harness::{Client, Response, Server};

const QUERY: &str = "/api/v1/t/shop/query";

impl Client {
    /// Queries the tenant `shop`.
    fn run_query(&mut self, query: &str) -> Response {
        self.post(QUERY, json!({"query": query}))
    }
}

impl Server {
    #[track_caller]
    fn query_rows(&self, query: &str) -> Value {
        self.unix().run_query(query).assert_status(200)["rows"].take()
    }

    fn apply_op(&self, tenant: &str, op: &str, target: &str) -> Response {
        self.post(&format!("/api/v1/t/{tenant}/ops"), json!({"op": op, "target": target}))
    }

    /// Opens a WebSocket on the tenant `shop`, and checks its greeting.
    fn tail(&self, after: u64, more: &str) -> Socket {
        let url = format!("ws://ground/api/v1/t/shop/tail?after={after}{more}");
        let mut socket = Socket(client(url, self.unix_stream()).unwrap().0);
        assert_eq!(
            socket.read_frame(),
            json!({"type": "hello", "tenant": "shop", "cursor": after})
        );
        socket
    }
}

/// Gives a server the tenant `shop`, with two users.
fn populate_shop(server: Server) -> Server {
    server.apply_op("shop", "create", "").assert_status(200);
    server.query_rows(
        r#"users |> insert [{ id: "ada", name: "Ada", age: 36 }, { id: "bo", name: "Bo", age: 9 }]"#,
    );
    server
}

struct Socket(WebSocket<UnixStream>);

impl Socket {
    fn read_message(&mut self) -> Message {
        std::iter::repeat_with(|| self.0.read().unwrap()).find(|it| !it.is_ping()).unwrap()
    }

    fn read_frame(&mut self) -> Value {
        serde_json::from_str(self.read_message().to_text().unwrap()).unwrap()
    }

    /// The code and the reason with which the server closes, next.
    fn read_close_frame(&mut self) -> (u16, String) {
        match self.read_message() {
            Message::Close(Some(frame)) => (frame.code.into(), frame.reason.to_string()),
            other => panic!("{other:?} is no close"),
        }
    }
}
