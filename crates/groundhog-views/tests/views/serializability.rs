//! Which events between a block's read and its commit are conflicts.

use std::sync::Barrier;
use std::{assert_matches, thread};

use groundhog_domain::{CatalogOp, EraseRequest};
use groundhog_views::query::{ErrorKind, Options, Query};
use groundhog_views::{Error, Execution, Progress, Result, WriteOptions};

use crate::fixture::{Fixture, batch, build_request};

const ROUND_COUNT: usize = 1000;

/// Reads the users aged 18 or more, and writes only to `reports`.
const COUNT_ADULTS: &str = "atomic { users |> filter age >= 18 |> count; reports |> insert {} }";
const READ_LOG: &str = r#"atomic { log() |> filter kind == "viewed"; reports |> insert {} }"#;

fn create_fixture() -> Fixture {
    let fixture = Fixture::new();
    fixture.put("shop", "users/ada", r#"{"age":36}"#);
    fixture.put("shop", "users/bo", r#"{"age":9}"#);
    fixture
}

fn is_conflict<T>(result: Result<T>) -> bool {
    match result {
        Ok(_) => false,
        Err(Error::Conflict(_)) => true,
        Err(error) => panic!("{error}"),
    }
}

/// Runs `interleave` after `block` has read and before it commits.
fn conflicts_with(fixture: &Fixture, tenant: &str, block: &str, interleave: impl FnOnce()) -> bool {
    let lock = fixture.lock_collection(tenant, "reports");
    let mut execution = Execution::new(WriteOptions::default());
    let write = fixture.defer_write(tenant, &Query::parse(block).unwrap(), &mut execution);
    interleave();
    drop(lock);
    is_conflict(write.wait())
}

fn append_unrelated_rows(fixture: &Fixture, row_count: usize) {
    let rows = (0..row_count).map(|id| (format!("notes/{id}"), "upserted", "1".into()));
    fixture.log().append(batch("shop", rows)).wait().unwrap();
}

fn erase_row(fixture: &Fixture, source: &str, id: &str) {
    let (stream, record_key) = (Some("users".parse().unwrap()), Some(id.parse().unwrap()));
    let erase =
        EraseRequest { stream, record_key, ..EraseRequest::source(source.parse().unwrap()) };
    assert!(fixture.views.erase(erase).unwrap().erasure_event_id.is_some());
}

#[test]
fn block_conflicts_exactly_with_events_that_change_its_reads() {
    for (block, source, row, kind, payload, expected) in [
        (COUNT_ADULTS, "shop", "users/cy", "upserted", r#"{"age":20}"#, true),
        (COUNT_ADULTS, "shop", "users/bo", "upserted", r#"{"age":18}"#, true),
        (COUNT_ADULTS, "shop", "users/ada", "upserted", r#"{"age":3}"#, true),
        (COUNT_ADULTS, "shop", "users/ada", "deleted", "null", true),
        (COUNT_ADULTS, "shop", "users/bo", "upserted", r#"{"age":10}"#, false),
        (COUNT_ADULTS, "shop", "users/bo", "deleted", "null", false),
        (COUNT_ADULTS, "shop", "users/ada", "viewed", r#"{"age":20}"#, false),
        (COUNT_ADULTS, "shop", "pets/ada", "upserted", r#"{"age":20}"#, false),
        (COUNT_ADULTS, "other", "users/ada", "upserted", r#"{"age":20}"#, false),
        (READ_LOG, "shop", "pets/rex", "viewed", "1", true),
        (READ_LOG, "shop", "users/ada", "upserted", "1", false),
        (READ_LOG, "other", "pets/rex", "viewed", "1", false),
    ] {
        let build_batch = || batch(source, [(row.into(), kind, payload.into())]);
        let case = format!("{block}: {source} {row} {kind} {payload}");

        let fixture = create_fixture();
        let _unsynced = fixture.log().append(build_batch());
        assert_eq!(is_conflict(fixture.query("shop", block)), expected, "unsynced, {case}");

        // Few events are scanned under the writer's lock, and many by index outside it.
        for (unrelated_count, is_sealed) in [(1, false), (600, false), (600, true)] {
            let fixture = create_fixture();
            let actual = conflicts_with(&fixture, "shop", block, || {
                fixture.log().append(build_batch()).wait().unwrap();
                append_unrelated_rows(&fixture, unrelated_count);
                if is_sealed {
                    fixture.log().seal().unwrap();
                }
            });
            assert_eq!(actual, expected, "{unrelated_count} later events, {case}");
        }
    }
}

#[test]
fn nonblocking_path_validates_reads() {
    let block = r#"atomic { users |> filter id == "cy" |> expect 0; reports |> insert {} }"#;
    let (query, options) = (Query::parse(block).unwrap(), Options::default());
    for (row, expected) in [("users/cy", true), ("users/di", false)] {
        let fixture = create_fixture();
        fixture.query("shop", block).unwrap();
        let _unsynced = fixture.log().append(batch("shop", [(row.into(), "upserted", "1".into())]));
        // An attempt that is descheduled exceeds the path's time limit, and stages nothing.
        let try_query = |_| fixture.views.try_query(&build_request("shop", &options), &query);
        let Some(Progress::Writing(write)) = (0..1000).find_map(try_query) else {
            panic!("the block was not staged");
        };
        assert_eq!(is_conflict(write.wait()), expected, "{row}");
    }
}

#[test]
fn erasure_conflicts_only_if_it_covers_a_row_that_was_read() {
    for (tenant, source, block, id, expected) in [
        ("shop", "shop", COUNT_ADULTS, "ada", true),
        ("shop", "shop", COUNT_ADULTS, "bo", false),
        ("shop", "trial", COUNT_ADULTS, "ada", false),
        ("trial", "shop", COUNT_ADULTS, "ada", true),
        ("trial", "trial", COUNT_ADULTS, "ada", true),
        ("trial", "trial", COUNT_ADULTS, "bo", false),
        ("shop", "shop", READ_LOG, "bo", true),
        ("shop", "trial", READ_LOG, "bo", false),
    ] {
        for unrelated_count in [1, 600] {
            let fixture = create_fixture();
            fixture.run("tenant fork shop trial").unwrap();
            let actual = conflicts_with(&fixture, tenant, block, || {
                erase_row(&fixture, source, id);
                append_unrelated_rows(&fixture, unrelated_count);
            });
            assert_eq!(actual, expected, "{tenant} reads, {source} erases {id}: {block}");
        }
    }
}

#[test]
fn fork_conflicts_with_its_own_events_and_not_its_parents() {
    for (source, expected) in [("trial", true), ("shop", false)] {
        let fixture = create_fixture();
        fixture.run("tenant fork shop trial").unwrap();
        let delete = || _ = fixture.append(source, "users/ada", "deleted", "null");
        assert_eq!(conflicts_with(&fixture, "trial", COUNT_ADULTS, delete), expected, "{source}");
    }
}

#[test]
fn migration_after_the_read_conflicts() {
    let fixture = create_fixture();
    assert!(conflicts_with(&fixture, "shop", COUNT_ADULTS, || {
        let op = CatalogOp::Migrate { fingerprint: "other".into(), schema: String::new() };
        fixture.log().apply_catalog_op("shop", op).wait().unwrap();
    }));
}

#[test]
fn block_that_writes_no_row_never_conflicts() {
    let fixture = create_fixture();
    let _unsynced =
        fixture.log().append(batch("shop", [("users/ada".into(), "deleted", "1".into())]));
    let block = "atomic { users |> count; users |> filter age > 99 |> delete }";
    assert_eq!(fixture.execute("shop", block, WriteOptions::default()).unwrap().lsn, None);
}

#[test]
fn conflict_with_an_unsynced_event_returns_once_that_event_is_readable() {
    let fixture = create_fixture();
    let _unsynced =
        fixture.log().append(batch("shop", [("users/ada".into(), "deleted", "1".into())]));
    assert!(is_conflict(fixture.query("shop", COUNT_ADULTS)));
    assert_eq!(fixture.head(), 3);
    fixture.query("shop", COUNT_ADULTS).unwrap();
}

/// Starts `WRITERS` blocks together in each round, and returns each writer's results.
fn run_rounds<const WRITERS: usize, T: Send>(
    run_block: impl Fn(usize, usize) -> T + Sync,
) -> [Vec<T>; WRITERS] {
    let (barrier, run_block) = (&Barrier::new(WRITERS), &run_block);
    let run_writer = move |writer| {
        let run_round = |round| {
            barrier.wait();
            run_block(round, writer)
        };
        (0..ROUND_COUNT).map(run_round).collect()
    };
    thread::scope(|scope| {
        let threads = std::array::from_fn(|writer| scope.spawn(move || run_writer(writer)));
        threads.map(|thread| thread.join().unwrap())
    })
}

/// Sends `block` again after each conflict.
fn run_until_decided(fixture: &Fixture, block: &str) -> Result<()> {
    loop {
        match fixture.query("default", block) {
            Err(Error::Conflict(_)) => {}
            result => return result.map(drop),
        }
    }
}

#[track_caller]
fn assert_commit_count<const WRITERS: usize>(results: [Vec<Result<()>>; WRITERS], expected: usize) {
    let errors: Vec<_> = results.into_iter().flatten().filter_map(Result::err).collect();
    for error in &errors {
        assert_matches!(error, Error::Query(error) if matches!(error.kind(), ErrorKind::ExpectFailed(_)));
    }
    assert_eq!(WRITERS * ROUND_COUNT - errors.len(), expected);
}

#[test]
fn concurrent_signups_create_no_duplicate_username() {
    let fixture = Fixture::with_schema("schema users { username: Text indexed }");
    let results = run_rounds::<3, _>(|round, _| {
        let block = format!(
            r#"atomic {{
                users |> filter username == "user{round}" |> expect 0
                users |> insert {{ username: "user{round}" }}
            }}"#
        );
        run_until_decided(&fixture, &block)
    });
    assert_commit_count(results, ROUND_COUNT);
    let sizes = "users |> group username { n: count() } |> group n { names: count() }";
    assert_eq!(fixture.rows("default", sizes), r#"{"n":1,"names":1000}"#);
}

#[test]
fn concurrent_enrollments_overfill_no_course() {
    let fixture = Fixture::with_schema("schema enrollments { course: Int indexed }");
    let results = run_rounds::<4, _>(|round, _| {
        let block = format!(
            r#"atomic {{
                enrollments |> filter course == {round} |> group {{ n: count() }} |> filter n >= 2
                    |> expect 0 else "course_full"
                enrollments |> insert {{ course: {round} }}
            }}"#
        );
        run_until_decided(&fixture, &block)
    });
    assert_commit_count(results, 2 * ROUND_COUNT);
    let sizes = "enrollments |> group course { n: count() } |> group n { courses: count() }";
    assert_eq!(fixture.rows("default", sizes), r#"{"n":2,"courses":1000}"#);
}

#[test]
fn concurrent_blocks_on_unrelated_rows_never_conflict() {
    let fixture = Fixture::with_schema("schema users { username: Text indexed }");
    (0..3).for_each(|writer| _ = fixture.put("default", &format!("totals/{writer}"), r#"{"n":0}"#));
    let results = run_rounds::<3, _>(|round, writer| {
        let block = format!(
            r#"atomic {{
                users |> filter username == "user{round}.{writer}" |> expect 0
                users |> insert {{ username: "user{round}.{writer}" }}
                totals |> filter id == "{writer}" |> update {{ n: n + 1 }}
            }}"#
        );
        fixture.query("default", &block).map(drop)
    });
    assert_commit_count(results, 3 * ROUND_COUNT);
    assert_eq!(
        fixture.rows("default", "totals |> group n { rows: count() }"),
        r#"{"n":1000,"rows":3}"#
    );
}
