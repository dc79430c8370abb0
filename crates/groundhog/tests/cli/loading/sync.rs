//! `append --sync`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::proxy::start_proxy;
use super::{APPEND, append_input, count, read_events, records, run_with_and_without_server};
use crate::harness::{CommandOutput, Connection, Fixture, batch};

fn sync(fixture: &Fixture, text: &str, flags: &str) -> CommandOutput {
    append_input(fixture, &format!("--key id --sync {flags}"), text)
}

/// New, changed, unchanged and deleted.
#[track_caller]
fn counts(output: CommandOutput) -> [u64; 4] {
    let report = output.assert_success().json();
    ["new", "changed", "unchanged", "deleted"].map(|name| report[name].as_u64().unwrap())
}

fn rows(fixture: &Fixture) -> BTreeMap<String, Value> {
    let response = fixture
        .query("--tenant shop", "items |> select { id, p: _payload }")
        .assert_success()
        .json();
    let row = |row: &Value| (row["id"].as_str().unwrap().into(), row["p"].clone());
    response["rows"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn sync_appends_new_and_changed_records_and_then_deletions() {
    run_with_and_without_server(|fixture| {
        let monday = r#"{"id":"d"} {"id":"c","n":1} {"id":"b","n":1.0} {"id":"a"}"#;
        let tuesday = r#"{"id":"e"} {"n":1,"id":"b"} {"id":"c","n":2}"#;
        assert_eq!(counts(sync(fixture, monday, "")), [4, 0, 0, 0]);
        assert_eq!(counts(sync(fixture, tuesday, "--dry-run")), [1, 1, 1, 2]);
        assert_eq!(count(fixture), 4);
        assert_eq!(counts(sync(fixture, tuesday, "")), [1, 1, 1, 2]);
        assert_eq!(counts(sync(fixture, tuesday, "")), [0, 0, 3, 0]);
        assert_eq!(
            read_events(fixture, &["kind", "record_key", "payload"])[4..],
            [
                json!(["upserted", "e", {"id": "e"}]),
                json!(["upserted", "c", {"id": "c", "n": 2}]),
                json!(["deleted", "a", null]),
                json!(["deleted", "d", null]),
            ]
        );
        assert_eq!(counts(sync(fixture, monday, "")), [2, 1, 1, 1]);
    });
}

#[test]
fn the_rows_equal_the_input_whatever_came_before() {
    let (fixture, mut rng) =
        (Fixture::with_config("[replay]\nmax_limit = 7"), fastrand::Rng::with_seed(1));
    fixture.write("delete.eel", "tenant delete shop");
    for round in 0..12 {
        let record = |id: u32| (id.to_string(), json!({"id": id, "version": rng.u8(..2)}));
        let mut expected = BTreeMap::from_iter((0..30).map(record));
        expected.retain(|_, _| rng.u8(..4) > 0);
        sync(&fixture, &Value::from_iter(expected.values().cloned()).to_string(), "")
            .assert_success();
        assert_eq!(rows(&fixture), expected, "in round {round}");

        fixture.write("other", records(round..round + 25, 1));
        match round % 4 {
            3 => fixture.run("run delete.eel"),
            n => fixture.run(&format!(
                "{APPEND} --key id --kind {} other",
                ["upserted", "deleted", "seen"][n as usize]
            )),
        }
        .assert_success();
    }
}

#[test]
fn empty_input_and_repeated_keys_are_rejected() {
    let fixture = Fixture::with_config("");
    sync(&fixture, &records(0..3, 1), "").assert_success();
    sync(&fixture, "", "").assert_exit(2, "the file is empty");
    sync(&fixture, "[]", "").assert_exit(2, "will not delete every row of shop/items");
    fixture.write("first", records(0..3, 2));
    sync(&fixture, "\n{\"id\":\"1\"}", "first")
        .assert_exit(2, "in, line 2: the key 1 is also that of first, line 2");
    assert_eq!(count(&fixture), 3);
}

#[test]
fn a_fork_is_compared_with_the_rows_that_it_inherited_too() {
    run_with_and_without_server(|fixture| {
        fixture.write("parent", records(0..1500, 1));
        fixture.run("append --source parent --stream items --key id parent").assert_success();
        fixture.write("fork.eel", "tenant fork parent shop");
        fixture.run("run fork.eel").assert_success();
        let text = records(2..1499, 1) + &records(1499..1503, 2);
        assert_eq!(counts(sync(fixture, &text, "")), [3, 1, 1497, 2]);
        assert_eq!(counts(sync(fixture, &text, "")), [0, 0, 1501, 0]);
        assert_eq!(
            counts(sync(fixture, &records(7..8, 1), "--allow-mass-delete")),
            [0, 0, 1, 1500]
        );
        assert_eq!(rows(fixture), [("7".into(), json!({"id": 7, "version": 1}))].into());
        assert_eq!(
            counts(fixture.run("append --source shop --stream new --key id --sync in")),
            [1, 0, 0, 0]
        );
    });
}

#[test]
fn an_erased_row_is_absent() {
    run_with_and_without_server(|fixture| {
        sync(fixture, &records(0..4, 1), "").assert_success();
        for key in [0, 3] {
            fixture
                .run(&format!("erase --source shop --stream items --record-key {key} --yes"))
                .assert_success();
        }
        assert_eq!(counts(sync(fixture, &records(0..3, 1), "")), [1, 0, 2, 0]);

        sync(fixture, &records(0..3, 2), "").assert_success();
        let last = read_events(fixture, &["event_id"]).pop().unwrap();
        fixture
            .run(&format!("erase --source shop --event-id {} --yes", last[0].as_str().unwrap()))
            .assert_success();
        assert_eq!(counts(sync(fixture, &records(0..2, 2), "")), [0, 0, 2, 0]);
        assert_eq!(Vec::from_iter(rows(fixture).into_keys()), ["0", "1"]);
    });
}

#[test]
fn sync_stops_when_another_writer_appends_to_the_stream() {
    for touched_before in [1, 2] {
        let fixture = Fixture::with_config("");
        let server = fixture.serve("serve");
        start_proxy(&server, move |socket, number| {
            if number == touched_before {
                Connection::unix(socket).unwrap().append(&batch("shop", "intruder", 1));
            }
            true
        });
        let text = records(0..1500, 1);
        sync(&fixture, &text, "").assert_exit(1, "another writer touched shop/items");
        let done = u64::from(touched_before - 1) * 1000;
        assert_eq!(count(&fixture), done + 1);
        assert_eq!(counts(sync(&fixture, &text, "")), [1500 - done, 0, done, 1]);
    }
}

#[test]
fn an_empty_file_among_the_input_deletes_nothing() {
    let fixture = Fixture::with_config("");
    let sync = || fixture.run(&format!("{APPEND} --key id --sync one two"));
    fixture.write("one", records(0..2, 1));
    fixture.write("two", records(2..5, 1));
    sync().assert_success();
    fixture.write("two", "\u{feff}\r\n");
    sync().assert_exit(2, "two, line 2: the file is empty");
    fixture.write("two", "[]");
    assert_eq!(sync().assert_success().json()["deleted"], 3);
}

#[test]
fn deleting_more_than_half_of_over_10_rows_exits_2_unless_it_is_allowed() {
    for (row_count, kept_count, is_guarded) in
        [(10, 0, false), (11, 6, false), (11, 5, true), (12, 6, false), (12, 0, true)]
    {
        let fixture = Fixture::with_config("");
        sync(&fixture, &records(0..row_count, 1), "").assert_success();
        // New rows do not count towards the half.
        let text = records(0..kept_count, 2) + &records(100..150, 1);
        let deleted_count = row_count - kept_count;
        if is_guarded {
            for flags in ["", "--dry-run"] {
                sync(&fixture, &text, flags)
                    .assert_exit(
                        2,
                        &format!("would delete {deleted_count} of the {row_count} rows"),
                    )
                    .assert_exit(2, "--allow-mass-delete");
            }
            assert_eq!(count(&fixture), u64::from(row_count));
        }
        let flags = if is_guarded { "--allow-mass-delete" } else { "" };
        assert_eq!(
            counts(sync(&fixture, &text, flags)),
            [50, kept_count, 0, deleted_count].map(u64::from)
        );
    }
}
