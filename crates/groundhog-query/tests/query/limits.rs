//! A query that asks too much gets a clear error.

use std::time::Duration;

use groundhog_query::{ErrorKind, Limits, MAX_TEXT_BYTES, Options, Query};

use crate::{ask, numbered};

fn with(change: impl FnOnce(&mut Limits)) -> Options {
    let mut options = Options::default();
    change(&mut options.limits);
    options
}

#[track_caller]
fn assert_refused(rows: usize, text: &str, options: &Options, words: &str) {
    let error = ask(&numbered(rows), text, options).unwrap_err();
    assert_eq!(*error.kind(), ErrorKind::Limit, "{error}");
    assert!(error.message().contains(words), "{error}");
}

const NESTINGS: [(&str, &str); 10] = [
    ("(", ")"),
    ("[", "]"),
    ("{a:", "}"),
    ("not ", ""),
    ("-", ""),
    ("text(", ")"),
    ("", "+1"),
    ("", ".a"),
    ("", "[0]"),
    ("_payload[", "]"),
];

fn nested((open, close): (&str, &str), depth: usize) -> String {
    format!("rows |> select {{ x: {}n{} }}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_of_every_kind_is_rejected_at_100_000_deep() {
    for nesting in NESTINGS {
        assert_refused(1, &nested(nesting, 100_000), &Options::default(), "160 levels deep");
    }
}

#[test]
fn the_deepest_query_allowed_fits_a_small_stack() {
    let deepest = || {
        for nesting in NESTINGS {
            assert_eq!(
                ask(&numbered(1), &nested(nesting, 159), &Options::default()).unwrap().affected,
                1
            );
        }
        let joins: String =
            (0..99).map(|n| format!(" |> join rows as r{n} on id == r{n}.id")).collect();
        let longest = nested(("[", "]"), 159).replacen("rows", &format!("rows{joins}"), 1);
        assert_eq!(ask(&numbered(1), &longest, &Options::default()).unwrap().affected, 1);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(deepest).unwrap().join().unwrap();
}

#[test]
fn a_long_list_of_conditions_is_not_deep() {
    let text = format!("rows |> filter {} n == 1", "n == -1 or ".repeat(5000));
    assert_eq!(ask(&numbered(3), &text, &Options::default()).unwrap().affected, 1);
}

#[test]
fn oversized_text_is_rejected() {
    let options = Options::default();
    assert_refused(1, &" ".repeat(MAX_TEXT_BYTES + 1), &options, "longer than 32 MiB");
    assert_refused(1, &format!("rows{}", " |> distinct".repeat(101)), &options, "100 stages");
    assert_refused(
        1,
        &format!("atomic {{ {} }}", "a;".repeat(100_001)),
        &options,
        "100000 statements",
    );
    let columns: String = (0..4000).map(|n| format!("c{n}: 1,")).collect();
    assert_refused(1, &format!("rows |> select {{ {columns} }}"), &options, "4000 fields");
}

#[test]
fn an_answer_may_reach_its_limits_but_not_pass_them() {
    let options = with(|limits| (limits.result_rows, limits.result_bytes) = (10, 300));
    assert_eq!(ask(&numbered(50), "rows |> take 10", &options).unwrap().affected, 10);
    assert_refused(11, "rows", &options, "more than 10 rows");
    assert_refused(6, "atomic { rows; rows }", &options, "more than 10 rows");
    assert_refused(10, "rows |> select { _payload, _event_id }", &options, "more than 300 bytes");
}

#[test]
fn a_write_may_reach_its_limits_but_not_pass_them() {
    let options = with(|limits| (limits.write_rows, limits.write_bytes) = (3, 100));
    assert_eq!(ask(&numbered(3), "rows |> delete", &options).unwrap().affected, 3);
    assert_refused(4, "rows |> delete", &options, "at most 3 rows");
    assert_refused(3, "atomic { rows |> delete; rows |> insert {} }", &options, "at most 3 rows");
    assert_refused(3, "rows |> update { copy: _event_id }", &options, "at most 100 bytes");

    let deep = |depth| format!("rows |> insert {}1{}", "{a:".repeat(depth), "}".repeat(depth));
    assert!(ask(&numbered(0), &deep(128), &Options::default()).is_ok());
    assert_refused(0, &deep(129), &Options::default(), "more than 128 deep");
}

const RUNAWAY: &str = "rows |> join rows as a on k == a.k |> join rows as b on k == b.k \
                       |> join rows as c on k == c.k |> join rows as d on k == d.k";

#[test]
fn a_runaway_join_meets_a_limit_whatever_follows_it() {
    let options = with(|limits| (limits.memory_bytes, limits.result_rows) = (1 << 20, 100));
    assert_refused(1000, RUNAWAY, &options, "more than 100 rows");
    for stage in [
        "skip 1",
        "distinct",
        "group [x: b.n, y: c.n, z: d.n] { n: count() }",
        "group { n: count_distinct([b.n, c.n, d.n]) }",
    ] {
        assert_refused(
            1000,
            &format!("{RUNAWAY} |> {stage} |> count"),
            &options,
            "1 MiB of memory",
        );
    }
    let options = with(|limits| limits.time = Duration::from_millis(50));
    assert_refused(1000, &format!("{RUNAWAY} |> count"), &options, "more than 0.05 s");
}

#[test]
fn a_value_that_doubles_at_each_stage_meets_a_limit() {
    let text = format!("rows{} |> count", " |> select { n: [n, n] }".repeat(60));
    assert_refused(1, &text, &with(|limits| limits.memory_bytes = 4 << 20), "4 MiB of memory");
}

#[test]
fn a_top_n_holds_only_about_n_rows() {
    let options = with(|limits| limits.memory_bytes = 16 << 10);
    let answer = ask(&numbered(5000), "rows |> sort n desc |> take 1 |> select { n }", &options);
    assert_eq!(answer.unwrap().rows, [r#"{"n":4999}"#]);
    assert_refused(5000, "rows |> sort n desc |> select { n }", &options, "of memory");
}

#[test]
fn cancelling_stops_a_query_that_would_not_end() {
    let (tenant, options) = (numbered(1000), with(|limits| limits.time = Duration::MAX));
    let query = Query::parse(&format!("{RUNAWAY} |> count")).unwrap();
    let error = std::thread::scope(|scope| {
        let running = scope.spawn(|| query.run(&tenant, &Default::default(), &options));
        std::thread::sleep(Duration::from_millis(20));
        options.cancel.cancel();
        running.join().unwrap().unwrap_err()
    });
    assert_eq!(*error.kind(), ErrorKind::Cancelled);
}
