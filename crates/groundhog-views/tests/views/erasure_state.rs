//! What an erasure does to the views' files, and to the reads and writes that it meets.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use groundhog_domain::Log;
use groundhog_domain::store::reserved::ERASURES_STREAM;
use groundhog_domain::store::{Batch, Events, NewEvent, Store};
use groundhog_views::{STATE_DIR, Views};

use crate::erasure::{BY_EMAIL, IDS, SCHEMA, of};
use crate::fixture::{Fixture, batch, copy_tree, files, options};

fn state_has_secret(dir: &Path) -> bool {
    let has = |file| fs::read(file).unwrap().windows(6).any(|bytes| bytes == b"secret");
    files(&dir.join(STATE_DIR)).into_iter().any(has)
}

/// Two users, one of whose addresses is in an index on disk.
pub(crate) fn indexed() -> Fixture {
    let fixture = Fixture::with_schema(SCHEMA);
    fixture.put("shop", "users/ada", r#"{"email":"ada@secret.example"}"#);
    fixture.put("shop", "users/bo", r#"{"email":"bo@example.com"}"#);
    assert_eq!(fixture.rows("shop", BY_EMAIL), r#"{"id":"ada"}"#);
    fixture.views.checkpoint().unwrap();
    assert!(state_has_secret(fixture.dir.path()));
    fixture
}

#[test]
fn state_is_deleted_at_erasure_or_the_next_read_open_or_close() {
    let fixture = indexed();
    fixture.views.erase(of("shop/users/ada")).unwrap();
    assert!(!state_has_secret(fixture.dir.path()));

    let erased_behind_their_back = || {
        let fixture = indexed();
        fixture.log().erase(of("shop/users/ada")).unwrap();
        assert!(state_has_secret(fixture.dir.path()));
        fixture
    };
    let fixture = erased_behind_their_back();
    assert!(!state_has_secret(Fixture::open(fixture.copy(), None).dir.path()));
    assert_eq!(fixture.rows("shop", BY_EMAIL), "");
    fixture.views.checkpoint().unwrap();
    assert!(!state_has_secret(fixture.dir.path()));
    assert!(!state_has_secret(erased_behind_their_back().stop().path()));
}

#[test]
fn preview_reports_completion_only_after_state_is_deleted() {
    let fixture = indexed();
    // Nothing can be deleted through a file that stands where a generation should.
    let obstacle = fixture.dir.path().join(STATE_DIR).join("generation-0-0");
    fs::write(&obstacle, "secret").unwrap();
    fixture.views.erase(of("shop/users/ada")).unwrap_err();
    fixture.views.preview_erasure(of("shop/users/ada")).unwrap_err();
    assert_eq!(fixture.views.preview_erasure(of("shop/users/bo")).unwrap().erased_events, 1);

    fs::remove_file(&obstacle).and_then(|()| fs::create_dir(&obstacle)).unwrap();
    fs::write(obstacle.join("run"), "secret").unwrap();
    assert_eq!(fixture.views.preview_erasure(of("shop/users/ada")).unwrap().already_erased, 1);
    assert!(!state_has_secret(fixture.dir.path()));
}

#[test]
fn an_erasure_counts_as_soon_as_it_is_logged() {
    let dir = indexed().stop();
    let store = Store::open(&dir, options(&dir)).unwrap();
    let payload = r#"{"v":1,"source":"shop","stream":"users","record_key":"ada"}"#.parse().unwrap();
    let (mut events, mut staging) = (Events::new(), store.stage().unwrap());
    events.push(NewEvent::new(ERASURES_STREAM, "shop", "payloads_erased", &payload)).unwrap();
    let id = "groundhog/erasures/4".parse().unwrap();
    staging.push([Batch::new("system".parse().unwrap(), id, events).unwrap()]).unwrap();
    staging.finish().wait().unwrap();

    let log = Log::open_to_read(&dir, options(&dir)).unwrap();
    assert_eq!(log.preview_erasure(of("shop/users/ada")).unwrap().erased_events, 1);
    let fixture = Fixture {
        views: Views::open(log, dir.path().join(STATE_DIR), None),
        dir,
        ..Fixture::new()
    };
    assert_eq!([fixture.rows("shop", IDS), fixture.rows("shop", BY_EMAIL)], [r#"{"id":"bo"}"#, ""]);
    fixture.views.checkpoint().unwrap();
    assert!(!state_has_secret(fixture.dir.path()));
}

#[test]
fn a_reader_from_before_the_erasure_leaves_no_file() {
    let fixture = indexed();
    let log = Log::open_to_read(&fixture.dir, options(&fixture.dir)).unwrap();
    let slow = Fixture {
        views: Views::open(log, fixture.dir.path().join(STATE_DIR), None),
        ..Fixture::new()
    };
    fixture.views.erase(of("shop/users/ada")).unwrap();

    // It has the old tail in memory, and knows nothing later.
    assert_eq!(slow.rows("shop", BY_EMAIL), r#"{"id":"ada"}"#);
    slow.views.checkpoint().unwrap();
    assert_eq!(slow.rows("shop", BY_EMAIL), r#"{"id":"ada"}"#);
    drop(slow);
    assert!(!state_has_secret(fixture.dir.path()));
}

#[test]
fn log_restored_to_before_an_erasure_persists_state() {
    let fixture = indexed();
    let older = fixture.copy();
    fixture.views.erase(of("shop/users/ada")).unwrap();
    fs::remove_dir_all(older.path().join(STATE_DIR)).unwrap();
    copy_tree(&fixture.dir.path().join(STATE_DIR), &older.path().join(STATE_DIR));

    let fixture = Fixture::open(older, None);
    assert_eq!(fixture.rows("shop", BY_EMAIL), r#"{"id":"ada"}"#);
    assert!(state_has_secret(fixture.stop().path()));
}

#[test]
fn reads_and_writes_that_race_an_erasure_see_all_of_it_or_none_and_undo_nothing() {
    let fixture = &Fixture::with_schema(SCHEMA);
    for part in 0..4 {
        let row =
            |n| (format!("users/{part}-{n}"), "upserted", format!(r#"{{"email":"{n}@secret"}}"#));
        fixture.log().append(batch("shop", (0..3000).map(row))).wait().unwrap();
        fixture.log().seal().unwrap();
    }
    let answered = &AtomicBool::new(false);
    let keep_asking = |query: &'static str, before: &'static str, after: &'static str| {
        move || loop {
            let was_answered = answered.load(SeqCst);
            let rows = fixture.rows("shop", query);
            assert!(rows == after || rows == before && !was_answered, "{query}: {rows}");
            if was_answered {
                break;
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(keep_asking(
            r#"users |> filter email > "" |> count"#,
            r#"{"count":12000}"#,
            r#"{"count":0}"#,
        ));
        scope.spawn(|| {
            while !answered.load(SeqCst) {
                fixture.rows("shop", r#"users |> filter id == "0-0" |> update { email: email }"#);
            }
        });
        fixture.rows("shop", "users |> count");
        let erased = fixture.views.erase(of("shop"));
        answered.store(true, SeqCst);
        assert!(erased.unwrap().erased_events >= 12_000);
    });
    assert_eq!(fixture.rows("shop", "log() |> filter erased != true |> count"), r#"{"count":0}"#);
    fixture.views.checkpoint().unwrap();
    assert!(!state_has_secret(fixture.dir.path()));
}
