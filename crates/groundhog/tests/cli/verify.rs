//! `groundhog verify` on logs that are intact.

use std::thread;

use serde_json::json;

use crate::harness::{Fixture, batch};

#[test]
fn the_report_has_the_documented_members() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    server.connect().append(&batch("shop", "sealed", 3));
    fixture.run("seal").assert_success();
    server.connect().append(&batch("shop", "pending", 1));
    server.connect().post("/v1/sources/retire", &json!({"source": "shop"}));
    server.stop();

    assert_eq!(
        fixture.run("verify --chain").assert_success().stdout.trim_end(),
        r#"{"ok":true,"chain_checked":true,"segments_checked":1,"pending_checked":2,"events_checked":5,"orphans":[],"remnants":[],"failure":null}"#
    );
    assert_eq!(fixture.run("verify").assert_success().json()["chain_checked"], false);
}

#[test]
fn a_saved_head_holds_for_its_own_history_only() {
    let fixture = Fixture::new();
    let mut heads = Vec::new();
    for dir in ["data", "twin"] {
        for n in 0..3 {
            let server = fixture.serve(&format!("--data-dir {dir}"));
            heads.push(fixture.run(&format!("head --data-dir {dir}")).stdout);
            server.connect().append(&batch("shop", &format!("b{n}"), 2));
            server.stop();
            if n == 0 {
                fixture.run(&format!("seal --data-dir {dir}")).assert_success();
                fixture.run(&format!("salvage --data-dir {dir} {dir}-early")).assert_success();
            }
        }
    }
    for head in &heads[..3] {
        fixture.write("head.json", format!("\u{feff}{head}\r\n"));
        fixture.run("verify --against head.json").assert_success();
    }
    let rolled_back =
        fixture.run("verify --against head.json --data-dir data-early").assert_exit(3, "");
    assert_eq!(rolled_back.json()["ok"], false);
    for head in &heads[4..] {
        fixture.write("head.json", head);
        assert_eq!(
            fixture.run("verify --against head.json").assert_exit(3, "").json()["ok"],
            false
        );
    }
}

#[test]
fn a_file_that_is_no_head_is_bad_input_and_not_corruption() {
    let fixture = Fixture::with_config("");
    fixture.run("verify --against head.json").assert_exit(2, "cannot read head.json");
    let chain = "0".repeat(64);
    for (text, cause) in [
        (String::new(), "EOF"),
        (json!({"frontier_event_count": 0}).to_string(), "chain_head"),
        (json!({"frontier_event_count": 1, "chain_head": chain}).to_string(), "frontier_event_id"),
        (json!({"frontier_event_count": 0, "chain_head": chain}).to_string(), "counts no events"),
    ] {
        fixture.write("head.json", text);
        assert_eq!(fixture.run("verify --against head.json").assert_exit(2, cause).stdout, "");
    }
}

#[test]
fn verify_passes_while_a_server_appends_seals_and_merges() {
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 8192");
    let server = fixture.serve("serve");
    thread::scope(|scope| {
        let auditor = scope.spawn(|| {
            let (mut runs, mut segments) = (0, 0);
            while runs < 10 || segments < 100 {
                let head = fixture.run("head").assert_success();
                fixture.write("head.json", &head.stdout);
                let report =
                    fixture.run("verify --chain --against head.json").assert_success().json();
                assert!(
                    report["events_checked"].as_u64()
                        >= head.json()["frontier_event_count"].as_u64()
                );
                (runs, segments) = (runs + 1, report["segments_checked"].as_u64().unwrap());
            }
        });
        let mut client = server.connect();
        for n in (0..).take_while(|_| !auditor.is_finished()) {
            client.append(&batch("shop", &format!("b{n}"), 5));
        }
    });
}
