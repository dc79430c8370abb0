//! Backups of a running log.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread;

use serde_json::Value;

use super::{create_busy_log, verify_and_get_head};
use crate::harness::{Fixture, batch, wait_until};

#[test]
fn a_backup_under_load_is_served_with_the_same_head_and_receipts() {
    // Every other batch seals a segment, so each command meets seals and merges.
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 4096");
    let server = fixture.serve("serve");
    let nth = |n: usize| batch("shop", &format!("b{n}"), 10);
    let (mut receipts, mut head) = (Vec::new(), Value::Null);
    for round in 0..3 {
        let (batches, response_count) = (round * 150..(round + 1) * 150, AtomicUsize::new(0));
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut client = server.connect();
                for n in batches {
                    receipts.push(client.append(&nth(n)));
                    response_count.store(n + 1, Release);
                }
            });
            let promised =
                wait_until("a batch", || Some(response_count.load(Acquire)).filter(|&n| n > 0));
            scope.spawn(|| {
                fixture.run("export --output all").assert_success();
                fixture.run("verify --against all.head.json").assert_success();
            });
            let count = |head: &Value| head["frontier_event_count"].as_u64().unwrap_or_default();
            let (before, mut result) =
                (count(&head), fixture.run("backup copy").assert_success().json());
            head = result["head"].take();
            assert!(count(&head) >= 10 * promised as u64, "{head}");
            assert_eq!(result["events_copied"], count(&head) - before);
        });
    }

    assert_eq!(verify_and_get_head(&fixture, "--data-dir copy"), head);
    fixture.write("head", head.to_string());
    fixture.run("verify --against head").assert_success();
    let copy = fixture.serve("serve --data-dir copy");
    let mut client = copy.connect();
    assert_eq!(client.get("/v1/head"), head);
    let batches = head["frontier_event_count"].as_u64().unwrap() as usize / 10;
    for (n, mut receipt) in receipts.into_iter().take(batches).enumerate() {
        receipt["status"] = "duplicate".into();
        assert_eq!(client.append(&nth(n)), receipt);
    }
}

#[test]
fn only_what_is_new_is_written() {
    let (fixture, server) = create_busy_log(20);
    assert!(fixture.run_on_terminal("backup copy").contains("copying ["));
    let segments = || fixture.list("copy/log").into_iter().filter(|name| name.ends_with(".seg"));
    let earlier: Vec<_> = segments().collect();
    assert_eq!(fixture.run("backup copy").assert_success().json()["events_copied"], 0);
    server.connect().append(&batch("shop", "late", 2));
    fixture
        .run("backup copy")
        .assert_exit(0, "copied 2 events to copy/log, which now has 2,008 events");
    assert!(!earlier.is_empty() && segments().collect::<Vec<_>>().starts_with(&earlier));
    assert_eq!(verify_and_get_head(&fixture, "--data-dir copy"), verify_and_get_head(&fixture, ""));
}

#[test]
fn a_dest_that_is_served_is_the_source_or_has_another_history_is_rejected() {
    let (fixture, server) = create_busy_log(2);
    std::os::unix::fs::symlink("data", fixture.path("alias")).unwrap();
    for dest in ["data", "alias", "data/log", "data/log/deeper"] {
        fixture.run(&format!("backup {dest}")).assert_exit(2, "outside the log");
    }
    fixture.run("backup copy").assert_success();
    fixture.run("backup copy/log").assert_exit(2, "copy/log is a log, not a data directory");

    let copy = fixture.serve("serve --data-dir copy");
    fixture.run("backup copy").assert_exit(1, "while it is being served");
    copy.connect().append(&batch("shop", "its-own", 1));
    copy.stop();
    let head = verify_and_get_head(&fixture, "--data-dir copy");
    for n in 0..3 {
        fixture.run("backup copy").assert_exit(2, "is not an earlier backup of this log");
        server.connect().append(&batch("shop", &format!("more-{n}"), 1));
    }
    assert_eq!(verify_and_get_head(&fixture, "--data-dir copy"), head);

    fixture.run("backup nowhere --data-dir absent").assert_exit(1, "there is no log");
    assert!(!fixture.exists("nowhere"));
}

#[test]
fn corruption_in_the_log_never_reaches_a_backup() {
    let (fixture, server) = create_busy_log(2);
    fixture.run("backup copy").assert_success();
    (0..20).for_each(|n| _ = server.connect().append(&batch("shop", &format!("more-{n}"), 100)));
    server.stop();
    let segment = &fixture.log_files(".seg").pop().unwrap();
    let mut bytes = std::fs::read(fixture.path(segment)).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fixture.write(segment, bytes);

    fixture.run("backup copy").assert_exit(3, segment);
    assert!(
        verify_and_get_head(&fixture, "--data-dir copy")["frontier_event_count"].as_u64()
            >= Some(206)
    );
    fixture.run("backup first").assert_exit(3, segment);
    fixture.run("head --data-dir first").assert_exit(3, "a copy that was not finished");
}
