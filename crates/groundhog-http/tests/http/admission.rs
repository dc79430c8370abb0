//! Bounds on bodies and on pending writes.

use std::sync::atomic::Ordering::SeqCst;

use groundhog_http::Limits;

use crate::harness::{
    Client, LONG_TIMEOUT, SHORT_TIMEOUT, Server, batch, render_batch_with_payload, render_string,
    wait_until,
};

const MIB: usize = 1 << 20;

fn connect_with_expect(server: &Server, bytes: usize) -> Client {
    let mut client = server.unix().header("Expect", "100-continue");
    client.begin_post("/v1/events", Some(bytes));
    client
}

#[test]
fn a_body_may_have_exactly_32_mib() {
    let server = Server::new();
    let body = render_batch_with_payload("b", "1");
    let body = " ".repeat(32 * MIB - body.len()) + &body;
    // This client writes all of its body before it reads.
    server
        .post("/v1/events", format!("{body} "))
        .assert_message_contains("32 MiB")
        .assert_error(413, "body_too_large");
    connect_with_expect(&server, 1 << 40).read_response().assert_error(413, "body_too_large");
    assert_eq!(server.append(body)["status"], "committed");
}

#[test]
fn unbounded_body_gets_413_and_is_disconnected() {
    let server = Server::new();
    let mut client = server.unix();
    client.begin_post("/v1/events", None);
    let chunk = format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB));
    let sent_mib = (0..200).take_while(|_| client.try_write(&chunk).is_ok()).count();
    assert!((32..100).contains(&sent_mib), "{sent_mib}");
    client.read_response().assert_error(413, "body_too_large");
}

#[test]
fn error_reaches_a_client_that_writes_before_it_reads() {
    let server = Server::new();
    for client in [server.unix(), server.tcp()] {
        let mut client = client.header("Content-Type", "text/plain");
        let response = client.post("/v1/events", " ".repeat(20 * MIB));
        response.assert_error(415, "unsupported_media_type");
        assert_eq!(response.header("connection"), Some("close"));
        client.assert_closed();
    }
}

#[test]
fn rejection_does_not_wait_for_the_body() {
    let server = Server::with_limits(Limits { body_timeout: LONG_TIMEOUT, ..Limits::default() });
    let mut client = server.unix().header("Content-Type", "text/plain");
    client
        .begin_post("/v1/events", Some(10))
        .read_response()
        .assert_error(415, "unsupported_media_type");
}

#[test]
fn slow_uploads_block_only_their_own_size_class() {
    let server = Server::with_limits(Limits {
        medium_bodies_bytes: 1 << 20,
        large_bodies_bytes: 4 << 20,
        pending_writes: 1,
        admission_wait: SHORT_TIMEOUT,
        body_timeout: LONG_TIMEOUT,
        ..Limits::default()
    });
    let stalled = |bytes| {
        let mut client = connect_with_expect(&server, bytes);
        assert_eq!(client.read_response_head().status, 100);
        client
    };
    let (large, medium) = (
        render_batch_with_payload("l", &render_string(2 * MIB)),
        render_batch_with_payload("m", &render_string(MIB / 2)),
    );

    // A large body holds what it has sent, not what it has announced, until capacity runs out.
    let announced = stalled(32 * MIB);
    server.append(&large);
    let slow_large = [announced, stalled(32 * MIB), stalled(32 * MIB)];
    server.post("/v1/events", &large).assert_error(429, "overloaded");
    server.append(&medium);
    let _slow = [stalled(MIB), stalled(100), stalled(100)];
    server.post("/v1/events", &medium).assert_error(429, "overloaded");
    server.append(batch("shop", "small", 100));

    drop(slow_large);
    wait_until(|| server.post("/v1/events", &large).status == 200);
}

#[test]
fn pending_writes_are_bounded_and_outlive_their_clients() {
    let server = Server::with_limits(Limits { pending_writes: 2, ..Limits::default() });
    server.env.syncs_block.store(true, SeqCst);
    // These are too large to be flushed on a thread that serves connections.
    let (mut stays, mut leaves) = (server.unix(), server.unix());
    stays.send("POST", "/v1/events", batch("shop", "a", 500).to_string());
    leaves.send("POST", "/v1/events", batch("shop", "b", 500).to_string());
    drop(leaves);
    wait_until(|| server.get_metric("pending_writes") == 2.0);
    server.post("/v1/events", batch("shop", "c", 500)).assert_error(429, "overloaded");
    assert_eq!(server.get("/v1/head").assert_status(200)["frontier_event_count"], 0);

    server.env.syncs_block.store(false, SeqCst);
    stays.read_response().assert_status(200);
    wait_until(|| server.get_metric("pending_writes") == 0.0);
    assert_eq!(server.append(batch("shop", "b", 500))["status"], "duplicate");
    assert_eq!(server.get_event_count(), 1000);
}

#[test]
fn a_body_that_stalls_or_trickles_times_out() {
    let server = Server::with_limits(Limits { body_timeout: SHORT_TIMEOUT, ..Limits::default() });
    let mut stalls = server.unix();
    stalls
        .begin_post("/v1/events", Some(2 * MIB))
        .write(" ".repeat(100))
        .read_response()
        .assert_error(408, "request_timeout");

    let mut trickles = server.unix();
    trickles.begin_post("/v1/events", Some(2 * MIB));
    wait_until(|| trickles.try_write(" ").is_err());
    trickles.read_response().assert_error(408, "request_timeout");
}

#[test]
fn a_body_that_is_cut_short_writes_nothing() {
    let server = Server::new();
    let (mut client, body) = (server.unix(), render_batch_with_payload("b", "1"));
    client.begin_post("/v1/events", Some(body.len() + 1)).write(body).half_close();
    client
        .read_response()
        .assert_message_contains("truncated")
        .assert_error(400, "invalid_request");
    assert_eq!(server.get_event_count(), 0);
}
