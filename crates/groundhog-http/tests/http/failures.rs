//! Responses after a disk failure or a panic.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;

use crate::harness::{Server, batch, wait_until};

/// A server whose 20,000 events can be read only from the disk.
pub(crate) fn sealed() -> Server {
    let server = Server::new();
    server.append(batch("shop", "a", 10_000));
    server.append(batch("shop", "b", 10_000));
    server.log.seal().unwrap();
    server
}

#[test]
fn failed_sync_poisons_the_writer_and_reads_continue() {
    let server = Server::new();
    let id = server.append(batch("shop", "a", 1))["last_event_id"].take();
    let records = server.unix().follow("");
    assert_eq!(server.get("/healthz").assert_status(200), json!({"status": "ok"}));

    server.env.syncs_fail.store(true, SeqCst);
    server.post("/v1/events", batch("shop", "b", 1)).assert_error(503, "writer_poisoned");
    server.env.syncs_fail.store(false, SeqCst);
    for (path, body) in [
        ("/v1/events", batch("shop", "c", 1)),
        ("/events", json!({"source": "app", "payload": 1})),
        ("/v1/sources/retire", json!({"source": "shop"})),
        ("/v1/seal", json!({})),
    ] {
        server
            .post(path, body)
            .assert_message_contains("restart")
            .assert_error(503, "writer_poisoned");
    }
    server.get("/healthz").assert_error(503, "writer_poisoned");
    assert_eq!(server.get_metric("writer_poisoned"), 1.0);
    assert_eq!(server.get("/v1/events").assert_status(200)["next_after"], id);
    let end = records.last().unwrap();
    assert_eq!((&end["reason"], &end["last_event_id"]), (&json!("writer_poisoned"), &id));
}

#[test]
fn full_disk_rejects_appends_until_space_is_freed() {
    let server = Server::new();
    server.env.full.store(true, SeqCst);
    server
        .post("/v1/events", batch("shop", "b", 1))
        .assert_message_contains("disk")
        .assert_error(429, "overloaded");
    server
        .post("/events", json!({"source": "app", "payload": 1}))
        .assert_message_contains("disk")
        .assert_error(429, "overloaded");
    server.get("/v1/events").assert_status(200);
    server.get("/healthz").assert_status(200);

    server.env.full.store(false, SeqCst);
    wait_until(|| server.post("/v1/events", batch("shop", "b", 1)).status == 200);
    assert_eq!(server.get_event_count(), 1);
}

#[test]
fn read_failure_never_yields_a_truncated_success() {
    let server = sealed();
    let mut client = server.unix();
    assert_eq!(client.send("GET", "/v1/events?limit=20000", "").read_response_head().status, 200);
    let mut records = server.unix().follow("");
    let first = records.next().unwrap();

    server.env.reads_fail.store(true, SeqCst);
    assert_eq!(client.read_chunked_body().unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
    let records: Vec<_> = [first].into_iter().chain(records).collect();
    let [.., last, end] = &records[..] else { panic!() };
    assert_eq!(
        (&end["reason"], &end["last_event_id"]),
        (&json!("replay_failed"), &last["last_event_id"])
    );
    let (status, code) = server.get_read_failure_error();
    server.get("/v1/events").assert_message_contains("planted").assert_error(status, code);
}

#[test]
fn handler_panic_returns_500_and_later_requests_succeed() {
    let server = sealed();
    let mut client = server.unix();
    server.env.reads_panic.store(true, SeqCst);
    // One runs on the connection's thread, and one on the blocking pool.
    for path in ["/v1/events", "/v1/volume"] {
        client.get(path).assert_message_contains("bug").assert_error(500, "internal_error");
    }
    server.env.reads_panic.store(false, SeqCst);
    client.get("/v1/events").assert_status(200);
}
