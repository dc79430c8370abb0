//! A server whose disk fails a write.

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Fixture, Server, batch};

#[test]
fn a_write_that_fails_poisons_the_writer_and_a_restart_has_every_receipt() {
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 65536");
    // No file may pass 1,024 blocks, which is at most 1 MiB.
    let server = Server::start(fixture.command_after("trap '' XFSZ && ulimit -f 1024", "serve"));
    let follower = server.connect().follow();
    let mut client = server.connect();
    let mut append = |id| client.append(&batch("shop", id, 1))["last_event_id"].take();
    let acknowledged = ["b0", "b1", "b2"].map(&mut append);
    let mut large = batch("shop", "large", 1);
    large["events"][0]["payload"] = "x".repeat(2 << 20).into();
    let (status, rejection) = client.post("/v1/events", &large);
    let ids = |events: Vec<Value>| Vec::from_iter(events.iter().map(|e| e["event_id"].clone()));

    assert_eq!((status, &rejection["error"]), (503, &"writer_poisoned".into()));
    assert_eq!(client.get_status("/healthz"), 503);
    assert_eq!(ids(client.replay()), acknowledged);
    assert_eq!(follower.last().unwrap()["reason"], "writer_poisoned");
    server.signal(Signal::TERM);
    server.wait().assert_exit(1, "File too large");

    let server = fixture.serve("serve");
    assert_eq!(ids(server.connect().replay()), acknowledged);
    assert_eq!(server.connect().append(&large)["status"], "committed");
    let report = fixture.run("verify --chain").assert_success().json();
    assert_eq!(report["remnants"].as_array().unwrap().len(), 1);
    server.stop().assert_exit(0, "as when a crash cuts a write short");
}
