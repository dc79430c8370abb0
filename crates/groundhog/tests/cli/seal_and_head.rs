//! The commands that work with a server and without one.

use std::fs::{self, File};

use serde_json::json;

use crate::harness::{Fixture, batch};

#[test]
fn the_head_of_an_empty_log_is_the_genesis() {
    let genesis = groundhog_domain::store::Digest::of(b"groundhog/genesis/v1");
    assert_eq!(
        Fixture::with_config("").run("head").assert_success().stdout,
        format!(
            "{{\"frontier_event_id\":null,\"frontier_event_count\":0,\"chain_head\":\"{genesis}\"}}\n"
        )
    );
}

#[test]
fn head_is_the_same_beside_a_server_after_a_crash_and_after_a_seal() {
    let fixture = Fixture::new();
    let server = fixture.serve("--socket anywhere.sock");
    server.connect().append(&batch("shop", "b", 3));
    let beside = fixture.run("head").assert_success();
    assert_eq!(beside.json(), server.connect().get("/v1/head"));
    server.kill();
    assert_eq!(fixture.run("head").stdout, beside.stdout);
    fixture.run("seal").assert_success();
    assert_eq!(fixture.run("head").stdout, beside.stdout);
}

#[test]
fn seal_is_the_same_with_and_without_a_server() {
    let outputs = [true, false].map(|running| {
        let fixture = Fixture::new();
        let server = fixture.serve("--socket anywhere.sock");
        server.connect().append(&batch("shop", "b", 3));
        let _server = running.then_some(server);
        let sealed = [
            fixture.run("seal").assert_success().json(),
            fixture.run("seal").assert_success().json(),
        ];
        assert_eq!(fixture.log_files(".seg").len(), 1);
        sealed
    });
    assert_eq!(outputs[0][0], json!({"sealed_events": 3}));
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn a_command_never_reaches_the_server_of_another_log() {
    let fixture = Fixture::with_config("[server]\nsocket = 'shared.sock'");
    fixture.serve("serve").kill();
    fixture.run("init --data-dir other").assert_success();
    let other = fixture.serve("--data-dir other --socket shared.sock");
    other.connect().append(&batch("shop", "b", 3));

    assert_eq!(fixture.run("head").assert_success().json()["frontier_event_count"], 0);
    assert_eq!(fixture.run("seal").assert_success().json()["sealed_events"], 0);
    assert_eq!(fixture.run("verify --data-dir other").json()["segments_checked"], 0);
}

#[test]
fn reading_changes_no_file_and_makes_no_lock() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    server.connect().append(&batch("shop", "b", 3));
    server.kill();
    fs::remove_file(fixture.path("data/log/lock")).unwrap();
    let before = fixture.log_bytes();
    for line in ["head", "verify --chain", "salvage copy"] {
        fixture.run(line).assert_success();
        assert!(fixture.log_bytes() == before, "{line} changed the log");
    }
}

#[test]
fn a_writer_without_a_socket_stops_seal_but_no_reader() {
    let fixture = Fixture::with_config("");
    let lock = File::open(fixture.path("data/log/lock")).unwrap();
    lock.lock().unwrap();
    fixture.run("seal").assert_exit(1, "another process is writing");
    fixture.run("head").assert_success();
    fixture.run("verify").assert_success();
}
