//! Tails, by poll and by WebSocket.

use std::thread::scope;

use groundhog_http::Limits;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use super::populate_shop;
use crate::harness::{Client, LONG_TIMEOUT, SHORT_TIMEOUT, Server, batch, column, wait_until};

const TAIL: &str = "/api/v1/t/shop/tail";

fn create_change(lsn: u64, op: &str, id: &str) -> Value {
    json!({"lsn": lsn, "op": op, "collection": "users", "id": id})
}

fn connect_with_upgrade(client: Client) -> Client {
    let client = client.header("Upgrade", "WebSocket").header("Connection", "keep-alive, Upgrade");
    client.header("Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ==")
}

#[test]
fn a_poll_and_a_socket_give_the_same_changes() {
    let server = populate_shop(Server::new());
    let mut socket = server.tail(2, "&collection=users");
    server.query_rows("users |> take 1 |> update { age: 1 }");
    server.append(batch("shop", "b", 1));
    server.query_rows("users |> take 1 |> delete");
    server.append(batch("bank", "b", 1));
    let changes = [
        create_change(3, "insert", "bo"),
        create_change(4, "update", "ada"),
        create_change(6, "delete", "ada"),
    ];
    assert_eq!([(); 3].map(|()| socket.read_frame()), changes);

    let poll = |query| server.get(&format!("{TAIL}?{query}"));
    assert_eq!(
        poll("after=2&collection=users").assert_status(200),
        json!({"cursor": 7, "events": changes})
    );
    assert_eq!(
        poll("limit=1").assert_status(200),
        json!({"cursor": 2, "events": [create_change(2, "insert", "ada")]})
    );
    let far = u64::MAX;
    assert_eq!(
        poll(&format!("after={far}")).assert_status(200),
        json!({"cursor": far, "events": []})
    );
    for query in ["after=-1", "limit=0", "limit=10001", "collection=No%20Name"] {
        server.get(&format!("{TAIL}?{query}")).assert_views_error(400, "");
    }
}

#[test]
fn erasure_of_several_rows_is_one_frame_and_one_polled_change() {
    let server = populate_shop(Server::new());
    let mut socket = server.tail(3, "");
    let events = server.get("/v1/events?source=shop").assert_status(200)["events"].take();
    let erasure = json!({"source": "shop", "event_ids": column(&events, "event_id")});
    assert_eq!(server.post("/v1/erasures", erasure).assert_status(200)["erased_events"], 2);
    server.query_rows(r#"users |> insert { id: "cy" }"#);

    let erased = json!({"lsn": 4, "op": "erase", "collection": "users", "id": null});
    assert_eq!(
        [socket.read_frame(), socket.read_frame()],
        [erased.clone(), create_change(5, "insert", "cy")]
    );
    let page = server.get(&format!("{TAIL}?after=3&limit=1")).assert_status(200);
    assert_eq!(page, json!({"cursor": 4, "events": [erased]}));
}

#[test]
fn a_tail_that_reconnects_during_writes_has_no_gap_or_repeat() {
    const BATCHES: usize = 40;
    const EVENTS: usize = 30;
    let server = populate_shop(Server::new());
    let total = 2 + 2 * BATCHES * EVENTS;
    let by_socket = || {
        let (mut lsns, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
        while lsns.len() < total {
            let mut socket = server.tail(lsns.last().copied().unwrap_or(0), "");
            for _ in 0..random.usize(1..300).min(total - lsns.len()) {
                lsns.push(socket.read_frame()["lsn"].as_u64().unwrap());
            }
        }
        lsns
    };
    let by_poll = || {
        let (mut lsns, mut cursor, mut random) =
            (Vec::new(), json!(0), fastrand::Rng::with_seed(2));
        wait_until(|| {
            let limit = random.usize(1..100);
            let mut page =
                server.get(&format!("{TAIL}?after={cursor}&limit={limit}")).assert_status(200);
            lsns.extend(
                page["events"].as_array().unwrap().iter().map(|it| it["lsn"].as_u64().unwrap()),
            );
            cursor = page["cursor"].take();
            lsns.len() >= total
        });
        lsns
    };
    let write = |name: &str, source| {
        for round in 0..BATCHES {
            server.append(batch(source, &format!("{name}{round}"), EVENTS));
            if round == BATCHES / 2 {
                server.log.seal().unwrap();
            }
        }
    };
    let seen = scope(|threads| {
        for (name, source) in [("a", "shop"), ("b", "shop"), ("c", "bank")] {
            threads.spawn(move || write(name, source));
        }
        [threads.spawn(by_socket), threads.spawn(by_poll)].map(|reader| reader.join().unwrap())
    });
    let log = server.get("/events?limit=10000").assert_status(200);
    let own =
        log.as_array().unwrap().iter().zip(1..).filter(|(event, _)| event["source"] == "shop");
    let expected: Vec<u64> = own.map(|(_, lsn)| lsn).collect();
    assert_eq!(seen, [expected.clone(), expected]);
}

#[test]
fn a_socket_ends_with_its_tenant_and_with_the_server() {
    let server =
        populate_shop(Server::with_limits(Limits { heartbeat: LONG_TIMEOUT, ..Limits::default() }));
    let mut socket = server.tail(3, "");
    server.apply_op("shop", "suspend", "").assert_status(200);
    assert_eq!(socket.read_close_frame(), (1008, "tenant suspended".into()));
    server.apply_op("shop", "resume", "").assert_status(200);

    let sockets = [server.tail(3, ""), server.tail(u64::MAX, "")];
    server.apply_op("shop", "delete", "").assert_status(200);
    server.append(batch("shop", "anew", 1));
    for mut socket in sockets {
        assert_eq!(socket.read_close_frame(), (1008, "tenant deleted".into()));
    }

    let mut socket = server.tail(server.get_event_count(), "");
    server.stop();
    assert_eq!(socket.read_close_frame(), (1001, "shutdown".into()));
}

#[test]
fn idle_socket_is_pinged_and_responds_to_ping_and_close() {
    let limits =
        Limits { heartbeat: 3 * SHORT_TIMEOUT, header_timeout: SHORT_TIMEOUT, ..Limits::default() };
    let server = populate_shop(Server::with_limits(limits));
    let mut socket = server.tail(3, "");
    for _ in 0..2 {
        assert!(socket.0.read().unwrap().is_ping());
    }
    socket.0.send(Message::text("ignored")).unwrap();
    socket.0.send(Message::Ping("hi".into())).unwrap();
    assert_eq!(socket.read_message(), Message::Pong("hi".into()));
    socket.0.close(None).unwrap();
    assert!(socket.read_message().is_close());
    wait_until(|| server.get_metric("tails") == 0.0);
}

#[test]
fn a_handshake_is_checked_and_sockets_are_limited() {
    let server = populate_shop(Server::with_limits(Limits { followers: 1, ..Limits::default() }));
    connect_with_upgrade(server.tcp()).get(TAIL).assert_views_error(401, "unauthorized");
    connect_with_upgrade(server.unix())
        .get("/api/v1/t/none/tail")
        .assert_views_error(404, "unknown tenant");
    connect_with_upgrade(server.unix())
        .header("Sec-WebSocket-Key", "")
        .get(TAIL)
        .assert_views_error(400, "Key");
    connect_with_upgrade(server.unix())
        .header("Sec-WebSocket-Version", "8")
        .get(TAIL)
        .assert_views_error(400, "13");

    let mut first = connect_with_upgrade(server.unix());
    let response = first.send("GET", TAIL, "").read_response_head();
    let accept = response.header("sec-websocket-accept");
    assert_eq!((response.status, accept), (101, Some("s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")));
    connect_with_upgrade(server.unix()).get(TAIL).assert_views_error(429, "1 WebSocket");
    server.get(TAIL).assert_status(200);
    drop(first);
    wait_until(|| server.get_metric("tails") == 0.0);
    server.tail(0, "");
}

#[test]
fn a_socket_that_is_not_read_is_dropped() {
    let server = populate_shop(Server::with_limits(Limits {
        send_timeout: SHORT_TIMEOUT,
        ..Limits::default()
    }));
    let _unread = server.tail(0, "");
    assert_eq!(server.get_metric("tails"), 1.0);
    // Until the socket's buffer is full.
    wait_until(|| {
        server.append(batch("shop", &server.get_event_count().to_string(), 1000));
        std::thread::sleep(SHORT_TIMEOUT);
        server.get_metric("tails") == 0.0
    });
}
