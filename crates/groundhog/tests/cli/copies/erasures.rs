//! Erasures before a copy, and while it is being made.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{create_busy_log, read_export, verify_and_get_head};
use crate::harness::{Fixture, batch, wait_until};

const SECRET: &str = "ada@example.com";

fn person(batch_id: &str, key: &str, email: &str) -> Value {
    let event = json!({"stream": "people", "record_key": key, "kind": "upserted", "payload": {"email": email}});
    json!({"source": "shop", "batch_id": batch_id, "events": [event]})
}

fn is_in_files(fixture: &Fixture, dir: &str, text: &str) -> bool {
    fixture.list(dir).iter().any(|path| match std::fs::read(fixture.path(path)) {
        Ok(bytes) => memchr::memmem::find(&bytes, text.as_bytes()).is_some(),
        Err(_) => is_in_files(fixture, path, text),
    })
}

#[test]
fn the_next_backup_carries_an_erasure_to_old_events_and_their_indexes() {
    let fixture = Fixture::with_config("[views]\nschema = \"schema\"");
    fixture.write("schema", "schema people { email: Text indexed }");
    let server = fixture.serve("serve");
    let mut client = server.connect();
    client.append(&person("old", "ada", SECRET));
    fixture.run("backup copy").assert_success();
    let lookup = format!("people |> filter email == \"{SECRET}\"");
    assert!(
        fixture
            .query("--data-dir copy --tenant shop", &lookup)
            .assert_success()
            .stdout
            .contains("ada")
    );
    assert!(is_in_files(&fixture, "copy/log/views", SECRET));

    client.append(&person("new", "ada", SECRET));
    client.append(&person("kept", "bob", "bob@example.com"));
    fixture.run("erase --source shop --stream people --record-key ada --yes").assert_success();
    fixture.run("backup copy").assert_success();
    assert!(!is_in_files(&fixture, "copy", SECRET));
    let text = read_export(&fixture, "--data-dir copy");
    assert_eq!(text.matches(r#""payload":null,"erased":true"#).count(), 2);
    assert!(text.contains("bob@example.com") && text == read_export(&fixture, ""));
    assert_eq!(verify_and_get_head(&fixture, "--data-dir copy"), verify_and_get_head(&fixture, ""));
}

#[test]
fn an_import_takes_erased_events_and_carries_out_their_erasures() {
    let (fixture, server) = create_busy_log(2);
    server.connect().append(&person("first", "ada", SECRET));
    let receipt = server.connect().append(&person("second", "ada", SECRET));
    let before = read_export(&fixture, "");
    fixture.run("erase --source shop --stream people --record-key ada --yes").assert_success();
    let after = read_export(&fixture, "");
    let erasure = after.lines().last().unwrap();

    let new = Fixture::new();
    new.write("erased", &after);
    new.write("not-yet", format!("{before}{erasure}"));
    new.write("cut", after.replace(erasure, ""));
    for file in ["erased", "not-yet"] {
        new.run(&format!("import {file} --data-dir from-{file}")).assert_success();
        assert!(read_export(&new, &format!("--data-dir from-{file}")) == after, "{file}");
        assert!(!is_in_files(&new, &format!("from-{file}"), SECRET));
    }
    new.run("import cut").assert_exit(2, "cut, line 207: event 207 has no payload");

    let moved = new.serve("serve --data-dir from-erased");
    let retry = moved.connect().append(&person("second", "ada", SECRET));
    assert_eq!(retry["batch_digest"], receipt["batch_digest"]);
}

/// Where the command is when it is paused varies, and what must hold does not.
#[test]
fn concurrent_seal_and_erasure_leave_a_copy_valid() {
    let (fixture, server) = create_busy_log(60);
    let mut client = server.connect();
    let mut interrupt = |line: &str, sign: &str, key: &str| {
        let mut child =
            fixture.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let running =
            wait_until("the command to open the log", || match child.try_wait().unwrap() {
                Some(_) => Some(false),
                None => fixture.exists(sign).then_some(true),
            });
        let signal =
            |signal| running.then(|| kill_process(Pid::from_child(&child), signal).unwrap());
        signal(Signal::STOP);
        client.append(&batch("shop", key, 100));
        let erasure = json!({"source": "shop", "stream": "items", "record_key": key});
        let (status, response) = client.post("/v1/erasures", &erasure);
        signal(Signal::CONT);
        assert_eq!(status, 200, "{response}");
        assert!(child.wait().unwrap().success(), "{line}");
    };
    interrupt("export --output all", "all.partial", "k1");
    interrupt("backup copy", "copy/log/lock", "k2");
    interrupt("verify --chain", "data", "k3");

    fixture.run("verify --against all.head.json").assert_success();
    fixture.run("init --data-dir imported").assert_success();
    fixture.run("import all --data-dir imported").assert_success();
    assert!(fixture.read("all") == read_export(&fixture, "--data-dir imported"));
    fixture.write("copy.json", verify_and_get_head(&fixture, "--data-dir copy").to_string());
    fixture.run("verify --against copy.json").assert_success();
    fixture.run("backup copy").assert_success();
    assert!(read_export(&fixture, "--data-dir copy") == read_export(&fixture, ""));
}
