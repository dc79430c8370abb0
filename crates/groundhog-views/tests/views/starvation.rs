//! A lone pipeline that keeps losing conflicts.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Duration;
use std::{assert_matches, thread};

use groundhog_domain::{Log, store};
use groundhog_test_support::blocking_disk::BlockingDisk;
use groundhog_views::query::{Options, Query};
use groundhog_views::{Error, Execution, Progress, STATE_DIR, Views, WriteOptions};
use tempfile::TempDir;

use crate::fixture::{Fixture, ManualClock, batch, build_request};

const UPDATE: &str = "items |> update { n: n + 1 }";

fn create_fixture(blocking_disk: &BlockingDisk) -> Fixture {
    let dir = TempDir::new().unwrap();
    let options = store::Options {
        threads: false,
        disk: Arc::new(blocking_disk.clone()),
        ..Default::default()
    };
    let log = Log::open_or_create(&dir, options).unwrap();
    let views = Views::open(log, dir.path().join(STATE_DIR), None);
    let fixture = Fixture { views, clock: Arc::new(ManualClock(AtomicI64::new(0))), dir };
    fixture.put("shop", "items/a", r#"{"n":0}"#);
    fixture
}

fn build_batch(row: &str, payload: &str) -> store::Batch {
    batch("shop", [(row.into(), "upserted", payload.into())])
}

/// Makes `query` lose three conflicts, and requires a retry after each even with no time left.
fn lose_three_conflicts(fixture: &Fixture, query: &Query) -> Execution {
    let (mut execution, mut expired) =
        (Execution::new(WriteOptions::default()), Options::default());
    expired.limits.time = Duration::ZERO;
    for _ in 0..3 {
        let lock = fixture.lock_collection("shop", "items");
        let _earlier = fixture.log().append(build_batch("items/a", r#"{"n":0}"#));
        let write = fixture.defer_write("shop", query, &mut execution);
        drop(lock);
        let result = write.wait();
        assert_matches!(result, Err(Error::Conflict(_)));
        assert!(execution.finish_attempt(query, &expired, result).is_none());
    }
    execution
}

#[test]
fn fourth_attempt_commits_while_writes_to_its_collection_wait() {
    let (blocking_disk, query) = (BlockingDisk::default(), Query::parse(UPDATE).unwrap());
    let fixture = create_fixture(&blocking_disk);
    let mut execution = lose_three_conflicts(&fixture, &query);

    // The attempt takes its lock and then syncs this event, where the disk blocks it.
    let (_unsynced, sync) = (
        fixture.log().append(build_batch("items/a", r#"{"n":10}"#)),
        blocking_disk.block_next_sync(),
    );
    thread::scope(|scope| {
        let attempt = scope.spawn(|| {
            fixture.views.advance(
                &build_request("shop", &Options::default()),
                &query,
                &mut execution,
            )
        });
        sync.wait_until_started();
        let appends = [("items/a", r#"{"n":50}"#), ("items/b", r#"{"n":60}"#), ("notes/a", "1")]
            .map(|(row, payload)| fixture.log().append(build_batch(row, payload)));
        let are_deferred = appends.each_ref().map(|append| append.is_deferred());
        sync.end(Ok(()));
        assert_eq!(are_deferred, [true, true, false]);

        let Progress::Done(response) = attempt.join().unwrap().unwrap() else {
            panic!("the holder's write was deferred");
        };
        let positions = appends.map(|append| append.wait().unwrap().appended.first.0);
        assert_eq!((response.lsn.unwrap().0, positions), (7, [8, 9, 6]));
    });
    let history = r#"log() |> filter stream == "items" and _lsn > 4 |> select { n: payload.n }"#;
    assert_eq!(fixture.rows("shop", history), r#"{"n":10} {"n":11} {"n":50} {"n":60}"#);
}

#[test]
fn failed_fourth_attempt_releases_its_lock() {
    let query = Query::parse(UPDATE).unwrap();
    let fixture = create_fixture(&BlockingDisk::default());
    let mut execution = lose_three_conflicts(&fixture, &query);
    fixture.put("shop", "items/a", r#"{"n":"text"}"#);
    let options = Options::default();
    let result = fixture.views.advance(&build_request("shop", &options), &query, &mut execution);
    assert!(matches!(result, Err(Error::Query(_))));
    assert!(!fixture.log().append(build_batch("items/a", "1")).is_deferred());
}

#[test]
fn block_is_not_retried() {
    let query = Query::parse(&format!("atomic {{ {UPDATE} }}")).unwrap();
    let fixture = create_fixture(&BlockingDisk::default());
    let _unsynced = fixture.log().append(build_batch("items/b", r#"{"n":0}"#));
    let result = fixture.views.query(&build_request("shop", &Options::default()), &query);
    assert_matches!(result, Err(Error::Conflict(_)));
}
