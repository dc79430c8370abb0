//! The consumer counts each event once, wherever it is killed.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use groundhog_store::{Batch, Events, NewEvent, Options, Position, Store};
use serde_json::{Value, json};

use crate::run;

const CONSUMER: &str = env!("CARGO_BIN_EXE_consumer");

/// Every third event of the log is a refund.
fn append(store: &Store, count: u64) {
    let (mut events, payload) = (Events::new(), "{}".parse().unwrap());
    let first = store.reader().snapshot().head().count + 1;
    for position in first..first + count {
        let stream = if position.is_multiple_of(3) { "refunds" } else { "orders" };
        events.push(NewEvent::new(stream, "key", "noted", &payload)).unwrap();
    }
    let batch = Batch::new("shop".parse().unwrap(), first.to_string().parse().unwrap(), events);
    store.append(batch.unwrap()).unwrap();
}

/// Requires the view to count just the events up to its cursor, and returns where that is.
fn checked_cursor(store: &Store, view: &Path) -> Position {
    let view: Value = serde_json::from_slice(&fs::read(view).unwrap()).unwrap();
    let id = view["cursor"].as_str().unwrap().parse().unwrap();
    let Position(count) = store.reader().snapshot().position_of(id).unwrap().unwrap();
    assert_eq!(
        view["counts"],
        json!({ "shop/orders": count - count / 3, "shop/refunds": count / 3 })
    );
    Position(count)
}

#[test]
fn it_counts_each_event_once_through_kills() {
    let dir = tempfile::tempdir().unwrap();
    let (log, view) = (dir.path().join("log"), dir.path().join("view.json"));
    let store =
        Store::open_or_create(&log, Options { segment_bytes: 1 << 20, ..Options::default() })
            .unwrap();
    let head = || store.reader().snapshot().head().position();
    let (mut cursor, mut interrupted) = (Position(0), 0);

    for round in 0..100 {
        while head().0 < cursor.0 + 8000 {
            append(&store, 2500);
        }
        let mut consumer =
            Command::new(CONSUMER).args([&log, &view]).stdout(Stdio::piped()).spawn().unwrap();
        let mut progress = BufReader::new(consumer.stdout.take().unwrap()).lines();
        progress.next().expect("it saves a first page").unwrap();
        // So that the kills fall on different parts of reading and saving a page.
        std::thread::sleep(Duration::from_micros(round % 12 * 450));
        consumer.kill().unwrap();
        consumer.wait().unwrap();

        let before = std::mem::replace(&mut cursor, checked_cursor(&store, &view));
        assert!(cursor > before);
        interrupted += u32::from(cursor < head());
        if interrupted == 12 {
            break;
        }
    }
    assert_eq!(interrupted, 12, "the consumer kept finishing before it was killed");
    run(CONSUMER, &[&log, &view]);
    assert_eq!(checked_cursor(&store, &view), head());
    assert_eq!(run(CONSUMER, &[&log, &view]), "");
}

#[test]
fn it_refuses_the_view_of_another_log() {
    let dir = tempfile::tempdir().unwrap();
    let [log, other, view] = ["log", "other", "view.json"].map(|name| dir.path().join(name));
    for dir in [&log, &other] {
        append(&Store::open_or_create(dir, Options::default()).unwrap(), 3);
    }
    assert_eq!(run(CONSUMER, &[&log, &view]), "counted 3 of 3 events\n");
    let saved = fs::read(&view).unwrap();
    let output = Command::new(CONSUMER).args([&other, &view]).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("the view is of another log"));
    assert_eq!(fs::read(&view).unwrap(), saved);
}
