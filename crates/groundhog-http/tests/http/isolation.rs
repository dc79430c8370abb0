//! Slow reads of one class leave the capacity of ops, appends and health checks available.

use std::sync::atomic::Ordering::SeqCst;

use groundhog_http::{Limits, Settings};
use serde_json::json;

use crate::harness::{Client, Server, batch, column, event, wait_until};

/// The permits for diffs and the other scans of the views.
const SCAN_COUNT: usize = 32;
/// The permits for reads of the log.
const LOG_READ_COUNT: usize = 6;

/// Starts a server whose tenant `shop` has the collections `c0`, `c1`…, each larger than the block
/// cache. Each is in its own segment, because concurrent opens of one segment share a read.
fn start_server(limits: Limits) -> Server {
    let server = Server::with(Settings { limits, ..Settings::default() });
    // An op reads the tenant's first event, so that is in a segment that no blocked read opens.
    server.append(batch("shop", "first", 1));
    server.post("/v1/seal", "").assert_status(200);
    let mut random = fastrand::Rng::with_seed(1);
    for index in 0..SCAN_COUNT {
        let text: String = (0..100_000).map(|_| random.alphanumeric()).collect();
        let events = [event(&format!("c{index}"), "k", json!({"text": text}))];
        server.append(json!({"source": "shop", "batch_id": format!("b{index}"), "events": events}));
        server.post("/v1/seal", "").assert_status(200);
    }
    server.append(batch("shop", "unsealed", 1));
    // Caches the state that all diffs share, so that each later one blocks in its own read.
    server.get("/api/v1/t/shop/diff?collection=items&from=@1&to=@1").assert_status(200);
    server
}

/// Sends a `GET` for each path, and waits until it is blocked in a disk read.
fn start_blocked_reads(server: &Server, paths: impl Iterator<Item = String>) -> Vec<Client> {
    let start_read = |path: String| {
        let expected_count = server.env.blocked_read_count.load(SeqCst) + 1;
        let mut client = server.unix();
        server.env.block_reads(1);
        client.send("GET", &path, "");
        wait_until(|| server.env.blocked_read_count.load(SeqCst) == expected_count);
        client
    };
    paths.map(start_read).collect()
}

fn start_blocked_diffs(server: &Server) -> Vec<Client> {
    let format_path =
        |index| format!("/api/v1/t/shop/diff?collection=c{index}&from=@1&to=@{}", SCAN_COUNT + 1);
    start_blocked_reads(server, (0..SCAN_COUNT).map(format_path))
}

fn start_blocked_previews(server: &Server) -> Vec<Client> {
    let paths = (0..LOG_READ_COUNT).map(|index| format!("/v1/previews?stream=c{index}"));
    start_blocked_reads(server, paths)
}

fn finish_blocked_reads(server: &Server, clients: Vec<Client>) {
    assert_eq!(server.env.blocked_read_count.load(SeqCst), clients.len() as i64);
    server.env.unblock_reads();
    for mut client in clients {
        // A diff may have exceeded its time limit while it was blocked.
        assert!([200, 400].contains(&client.read_response().status));
    }
}

#[test]
fn blocked_diffs_block_no_op_or_append() {
    let server = start_server(Limits::default());
    let clients = start_blocked_diffs(&server);
    for op in ["create", "suspend", "resume", "delete"] {
        server.post("/api/v1/t/bank/ops", json!({"op": op})).assert_status(200);
    }
    for (op, target) in [("snapshot", "before"), ("fork", "copy")] {
        server.post("/api/v1/t/shop/ops", json!({"op": op, "target": target})).assert_status(200);
    }
    server.append(batch("mill", "b", 1));
    finish_blocked_reads(&server, clients);
}

#[test]
fn blocked_log_reads_block_no_health_route() {
    let server = start_server(Limits::default());
    let clients = start_blocked_previews(&server);
    for path in ["/healthz", "/metrics", "/api/v1/health", "/api/v1/health/detail", "/api/v1/stats"]
    {
        assert_eq!(server.get(path).status, 200, "{path}");
    }
    finish_blocked_reads(&server, clients);
}

#[test]
fn blocked_log_reads_block_no_streamed_append_response() {
    let server = start_server(Limits::default());
    let clients = start_blocked_previews(&server);
    let payloads = [2 << 20, 600 << 10, 600 << 10].map(|bytes| "x".repeat(bytes));
    let entries = payloads.each_ref().map(|payload| json!({"source": "mill", "payload": payload}));
    let appended = server.post("/events", json!(entries)).assert_status(201);
    assert!(column(&appended, "payload") == json!(payloads));
    finish_blocked_reads(&server, clients);
}

#[test]
fn blocked_script_uses_no_write_permit_of_ops() {
    let server = start_server(Limits { pending_writes: 1, ..Limits::default() });
    let mut client = server.unix();
    server.env.block_reads(1);
    client.send("POST", "/api/v1/t/shop/run", json!({"script": "c0"}).to_string());
    wait_until(|| server.env.blocked_read_count.load(SeqCst) == 1);
    server.post("/api/v1/t/bank/ops", json!({"op": "create"})).assert_status(200);
    finish_blocked_reads(&server, vec![client]);
}
