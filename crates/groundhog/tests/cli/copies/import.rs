//! What an import keeps, and what it rejects.

use std::fs::File;

use groundhog_canon::{Digest, Envelope};
use serde_json::{Value, json};

use super::{create_busy_log, read_export, verify_and_get_head};
use crate::harness::{CommandOutput, Fixture, batch};

fn count(fixture: &Fixture) -> Value {
    verify_and_get_head(fixture, "")["frontier_event_count"].take()
}

#[test]
fn a_moved_log_has_the_same_events_receipts_and_rules() {
    let (old, server) = create_busy_log(30);
    let receipt = server.connect().append(&batch("shop", "b4", 100));
    let text = read_export(&old, "");

    let new = Fixture::with_config("");
    let file = old.path("compared.ndjson").display().to_string();
    let output = new.run(&format!("import {file}")).assert_exit(0, "lead to the head in");
    assert_eq!(output.json(), json!({"head": verify_and_get_head(&old, ""), "head_checked": true}));
    assert!(read_export(&new, "") == text);
    new.run(&format!("import {file}")).assert_exit(2, "already has the head");

    let moved = new.serve("serve");
    new.run(&format!("import {file}")).assert_exit(1, "stop the server");
    assert_eq!(moved.connect().append(&batch("shop", "b4", 100)), receipt);
    let rejection = moved.connect().post("/v1/events", &batch("old", "late", 1)).1;
    assert_eq!(rejection["error"], "source_retired");
    let rows = |fixture: &Fixture| {
        fixture.query("--tenant trial", "items |> count").assert_success().json()["rows"].take()
    };
    assert_eq!(rows(&new), rows(&old));
    moved.connect().append(&batch("shop", "new", 2));
    new.run(&format!("verify --against {file}.head.json")).assert_success();
}

#[test]
fn pages_and_a_followers_records_are_read_however_they_were_saved() {
    let (old, server) = create_busy_log(3);
    let (head, text) = (verify_and_get_head(&old, ""), read_export(&old, ""));
    let (mut client, mut pages) = (server.connect(), Vec::<Value>::new());
    // The pages end inside batches, and the last has no events.
    while pages.last().is_none_or(|page| page["events"] != json!([])) {
        let after = pages.last().and_then(|page| page["next_after"].as_str());
        let after = after.map_or(String::new(), |id| format!("&after={id}"));
        pages.push(client.get(&format!("/v1/events?limit=130{after}")));
    }
    let mut followed = String::new();
    for record in server.connect().follow() {
        followed += &format!("{record}\n");
        if record["type"] == "caught_up" {
            break;
        }
    }
    let fixture = Fixture::new();
    for (n, page) in pages.iter().enumerate() {
        fixture.write(&format!("page-{n}"), format!("\u{feff}{page:#}").replace('\n', "\r\n"));
    }
    fixture.write("joined", pages.iter().map(Value::to_string).collect::<String>());
    fixture.write("followed", followed);
    fixture.write("array", format!("[{}]", text.trim_end().replace('\n', ",")));
    fixture.write("head", head.to_string());
    for (n, files) in
        ["page-0 page-1 page-2 page-3", "joined", "followed", "array"].iter().enumerate()
    {
        fixture.run(&format!("import {files} --against head --prefix log{n}")).assert_success();
    }

    let mut piped = fixture.command("import - --prefix piped");
    piped.stdin(File::open(fixture.path("joined")).unwrap());
    let output = CommandOutput::of(piped)
        .assert_exit(0, "a cut-off file or a missing page cannot be detected");
    assert_eq!(output.json(), json!({"head": head, "head_checked": false}));
    assert!(fixture.run_on_terminal("import joined --prefix shown").contains("importing ["));

    fixture
        .run("import page-0 page-2 --against head --prefix log")
        .assert_exit(2, "the input has 176 events");
    let swapped = fixture
        .run("import page-1 page-0")
        .assert_exit(2, "event 131 has an ID that does not rise");
    assert!(swapped.stderr.contains("page-0, line 3:"), "{swapped:?}");
}

/// Gives a changed event the hashes that it should then have.
fn rehash(event: &mut Value) {
    let content_hash = &Digest::of(event["payload"].to_string().as_bytes());
    let text = |name: &str| event[name].as_str().unwrap();
    let event_hash = Envelope {
        batch_id: text("batch_id"),
        content_hash,
        event_id: text("event_id"),
        kind: text("kind"),
        observed_at: text("observed_at"),
        occurred_at: event["occurred_at"].as_str(),
        record_key: text("record_key"),
        source: text("source"),
        stream: text("stream"),
    }
    .event_hash(&mut Vec::new());
    (event["content_hash"], event["event_hash"]) = (json!(content_hash), json!(event_hash));
}

#[test]
fn a_bad_record_is_named_by_file_and_line_and_nothing_is_imported() {
    let text = read_export(&create_busy_log(12).0, "");
    let lines: Vec<_> = text.lines().collect();
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 65536");
    fixture.write("first", lines[..1000].join("\n"));
    let assert_rejected = |number: usize, line: String, message: &str| {
        let mut lines = lines.clone();
        lines[number - 1] = &line;
        fixture.write("second", format!("\n{}", lines[1000..].join("\n\n")));
        let output = fixture.run("import first second").assert_exit(2, message);
        assert!(
            output.stderr.contains(&format!("second, line {}", 2 * (number - 1000))),
            "{output:?}"
        );
        assert_eq!((count(&fixture), fixture.log_files(".seg")), (json!(0), vec![]));
    };
    let with = |number: usize, name: &str, value: Value, is_rehashed: bool| {
        let mut event: Value = lines[number - 1].parse().unwrap();
        event[name] = value;
        if is_rehashed {
            rehash(&mut event);
        }
        event.to_string()
    };
    for (name, value, is_rehashed, message) in [
        ("payload", json!(1), false, "event 1150 does not match its content_hash"),
        ("kind", json!("deleted"), false, "event 1150 does not match its event_hash"),
        ("event_id", json!("1"), false, "bad event_id"),
        ("observed_at", json!("2026-01-01T00:00:00Z"), true, "bad observed_at"),
        ("observed_at", json!("2001-01-01T00:00:00.000Z"), true, "was observed before"),
        ("source", json!(7), false, "expected a string"),
        ("stream", json!("Items"), true, "must match"),
        ("note", json!("mine"), false, "unknown member \"note\""),
        ("erased", json!(true), false, "marked as erased, but has a payload"),
        ("batch_id", json!("b1"), true, "source and batch_id of event 101"),
    ] {
        assert_rejected(1150, with(1150, name, value, is_rehashed), message);
    }
    assert_rejected(
        1200,
        with(1200, "batch_id", json!("groundhog/mine"), true),
        "reserved batch ID",
    );
    assert_rejected(
        1205,
        with(1205, "record_key", json!("shop"), true),
        "is not the retirement of shop",
    );
    let blank = with(1150, "payload", Value::Null, false).replacen('{', r#"{"erased":true,"#, 1);
    assert_rejected(1150, blank, "no logged erasure covers it");
    assert_rejected(1150, lines[1148].into(), "has an ID that does not rise");
    assert_rejected(1150, lines[1149][..40].into(), "");
    assert_rejected(
        1150,
        lines[1149].replacen('{', r#"{"kind":"x","#, 1),
        "duplicate member \"kind\"",
    );
    assert_rejected(1150, r#"{"id": 1}"#.into(), "`append` takes any other records");
}

#[test]
fn a_cut_off_export_fails_against_its_head() {
    let (fixture, _server) = create_busy_log(2);
    let text = read_export(&fixture, "");
    fixture.write("compared.ndjson", &text[..text.trim_end().rfind('\n').unwrap()]);
    fixture.run("init --data-dir new").assert_success();
    fixture.run("import compared.ndjson --data-dir new").assert_exit(2, "the input has 205 events");
    assert_eq!(verify_and_get_head(&fixture, "--data-dir new")["frontier_event_count"], 0);

    fixture.run("import compared.ndjson").assert_exit(1, "stop the server");
    fixture.run("import compared.ndjson --data-dir unmounted").assert_exit(1, "groundhog init");
    fixture.run("import absent --data-dir new").assert_exit(2, "cannot read absent");
    fixture.run("export --output all.parquet").assert_success();
    fixture.run("import all.parquet --data-dir new").assert_exit(2, "cannot read Parquet");
    fixture.write("empty", "\n");
    fixture.run("import empty --data-dir new").assert_exit(2, "the input has no events");
    assert!(!fixture.exists("unmounted"));
}
