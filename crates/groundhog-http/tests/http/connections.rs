//! The life of a connection, and shutdown.

use std::io::{Read, Write};
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;

use groundhog_http::Limits;

use crate::harness::{
    LONG_TIMEOUT, SHORT_TIMEOUT, Server, batch, render_batch_with_payload, render_string,
    wait_until,
};

#[test]
fn half_closed_client_receives_its_response() {
    let server = Server::new();
    for mut client in [server.unix(), server.tcp()] {
        client.send("POST", "/v1/events", batch("shop", "b", 500).to_string()).half_close();
        client.read_response().assert_status(200);
    }
}

#[test]
fn headers_that_stall_or_trickle_time_out_but_idling_does_not_count() {
    let server = Server::with_limits(Limits {
        header_timeout: SHORT_TIMEOUT,
        idle_timeout: LONG_TIMEOUT,
        ..Limits::default()
    });
    let mut idle = server.unix();
    idle.get("/healthz").assert_status(200);

    server.tcp().write("GET /healthz HTTP/1.1\r\nHo").assert_closed();
    let mut trickles = server.unix();
    trickles.write("GET /healthz HTTP/1.1\r\nX: ");
    wait_until(|| trickles.try_write("x").is_err());

    idle.get("/healthz").assert_status(200);
    idle.write("GET /hea").assert_closed();
}

#[test]
fn an_idle_connection_is_closed_but_a_quiet_follower_is_not() {
    let server =
        Server::with_limits(Limits { idle_timeout: 5 * SHORT_TIMEOUT, ..Limits::default() });
    let mut records = server.unix().follow("");
    server.unix().assert_closed();
    server.append(batch("shop", "b", 1));
    assert_eq!(records.nth(2).unwrap()["phase"], "live");
}

#[test]
fn idle_timeout_restarts_after_each_response() {
    let server =
        Server::with_limits(Limits { idle_timeout: 10 * SHORT_TIMEOUT, ..Limits::default() });
    // A stall on this side can lose the connection too, so one that lasts is enough.
    wait_until(|| {
        let mut stream = server.unix_stream();
        let lasted = (0..5).all(|_| {
            sleep(3 * SHORT_TIMEOUT);
            stream.write_all(b"GET /healthz HTTP/1.1\r\n\r\n").is_ok()
        });
        let mut answers = String::new();
        lasted
            && stream.read_to_string(&mut answers).is_ok()
            && answers.matches("200 OK").count() == 5
    });
}

#[test]
fn stalled_inline_sync_blocks_no_other_connection() {
    let server = Server::new();
    let (mut writer, mut reader) = (server.unix(), server.unix());
    for number in 0..50 {
        writer.post("/v1/events", batch("shop", &format!("b{number}"), 1)).assert_status(200);
    }
    server.env.syncs_block.store(true, SeqCst);
    writer.send("POST", "/v1/events", batch("shop", "last", 1).to_string());
    wait_until(|| server.env.blocked_sync_count.load(SeqCst) > 0);
    assert_eq!(reader.get("/v1/head").assert_status(200)["frontier_event_count"], 50);
    server.env.syncs_block.store(false, SeqCst);
    writer.read_response().assert_status(200);
}

#[test]
fn oversized_headers_are_rejected() {
    let server = Server::new();
    assert_eq!(server.unix().header("X", &"x".repeat(1 << 20)).get("/healthz").status, 431);
}

#[test]
fn a_client_that_leaves_a_response_unread_is_dropped() {
    let server = Server::with_limits(Limits { send_timeout: SHORT_TIMEOUT, ..Limits::default() });
    server.append(render_batch_with_payload("b", &render_string(4 << 20)));
    let mut client = server.unix();
    client.send("GET", "/v1/events", "").read_response_head();
    wait_until(|| server.get_metric("connections") == 1.0);
}

#[test]
fn connections_are_limited_on_each_listener() {
    let server = Server::with_limits(Limits { connections: 1, ..Limits::default() });
    let mut first = server.tcp();
    first.get("/healthz").assert_status(200);
    server
        .tcp()
        .post("/v1/events", batch("shop", "b", 1))
        .assert_message_contains("connections")
        .assert_error(429, "overloaded");
    assert_eq!(server.get("/v1/head").assert_status(200)["frontier_event_count"], 0);
    drop(first);
    wait_until(|| server.tcp().get("/healthz").status == 200);
}

#[test]
fn shutdown_closes_idle_connections_and_completes_in_flight_requests() {
    let server = Server::with_limits(Limits { shutdown_grace: LONG_TIMEOUT, ..Limits::default() });
    let mut idle = server.tcp();
    idle.get("/healthz").assert_status(200);
    let (mut busy, body) =
        (server.unix().header("Expect", "100-continue"), render_batch_with_payload("b", "1"));
    assert_eq!(busy.begin_post("/v1/events", Some(body.len())).read_response_head().status, 100);

    server.begin_stop();
    idle.assert_closed();
    assert_eq!(busy.write(body).read_response().assert_status(200)["status"], "committed");
    server.stop();
}

#[test]
fn shutdown_waits_past_its_grace_for_a_slow_disk() {
    let server =
        Server::with_limits(Limits { shutdown_grace: SHORT_TIMEOUT / 10, ..Limits::default() });
    server.env.syncs_block.store(true, SeqCst);
    let mut client = server.unix();
    client.send("POST", "/v1/events", batch("shop", "b", 500).to_string());
    wait_until(|| server.get_metric("pending_writes") == 1.0);

    server.begin_stop();
    sleep(SHORT_TIMEOUT);
    assert!(!server.has_stopped());
    server.env.syncs_block.store(false, SeqCst);
    client.read_response().assert_status(200);
    server.stop();
}
