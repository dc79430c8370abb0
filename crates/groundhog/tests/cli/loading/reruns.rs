//! Running a load again.

use serde_json::json;

use super::proxy::start_proxy;
use super::{APPEND, count, records, run_with_and_without_server};
use crate::harness::{CommandOutput, Fixture};

#[track_caller]
fn new_and_duplicates(output: CommandOutput) -> [u64; 2] {
    let report = output.assert_success().json();
    ["new", "duplicates"].map(|name| report[name].as_u64().unwrap())
}

#[test]
fn an_old_input_is_rejected_once_the_stream_has_changed_unless_it_is_a_new_run() {
    run_with_and_without_server(|fixture| {
        fixture.write("old", records(0..3, 1));
        fixture.write("new", records(0..3, 2));
        let load = |rest| fixture.run(&format!("{APPEND} --key id {rest}"));
        assert_eq!(new_and_duplicates(load("old --dry-run")), [3, 0]);
        assert_eq!(new_and_duplicates(load("old")), [3, 0]);
        fixture.run("append --source shop --stream other --key id new").assert_success();
        assert_eq!(new_and_duplicates(load("old")), [0, 3]);
        assert_eq!(new_and_duplicates(load("old --dry-run")), [0, 3]);

        assert_eq!(new_and_duplicates(load("new")), [3, 0]);
        for again in ["old", "old --dry-run"] {
            let rejected =
                load(again).assert_exit(1, "shop/items has changed since").assert_exit(1, "--run");
            assert_eq!(rejected.stdout, "");
        }
        assert_eq!(new_and_duplicates(load("old --run rollback")), [3, 0]);
        assert_eq!(new_and_duplicates(load("old --run rollback")), [0, 3]);
        assert_eq!(new_and_duplicates(load("old --kind seen")), [3, 0]);
        assert_eq!(new_and_duplicates(load("old --key version")), [3, 0]);
        assert_eq!(count(fixture), 18);
    });
}

#[test]
fn an_input_is_rejected_once_its_stream_has_been_erased_in_any_part() {
    for (erasure, code) in [
        ("--source shop", 1),
        ("--source shop --stream items", 1),
        ("--source shop --stream items --record-key 1", 1),
        ("--source shop --stream items --record-key 8", 1),
        ("--source shop --event-id LAST", 1),
        ("--source shop --stream other", 0),
        ("--source crm", 0),
    ] {
        let fixture = Fixture::with_config("");
        fixture.write("earlier", records(8..9, 1));
        fixture.write("in", records(0..3, 1));
        fixture.run("append --source crm --stream items --key id in").assert_success();
        fixture.run("append --source shop --stream other --key id in").assert_success();
        fixture.run(&format!("{APPEND} --key id earlier")).assert_success();
        fixture.run(&format!("{APPEND} --key id in")).assert_success();
        let last = fixture.run("head").json()["frontier_event_id"].take();
        fixture
            .run(&format!("erase --yes {}", erasure.replace("LAST", last.as_str().unwrap())))
            .assert_success();

        let before = count(&fixture);
        fixture
            .run(&format!("{APPEND} --key id in"))
            .assert_exit(code, ["", "has been erased"][code as usize]);
        assert_eq!(count(&fixture), before);
        let again = || new_and_duplicates(fixture.run(&format!("{APPEND} --key id --run 2 in")));
        assert_eq!([again(), again()], [[3, 0], [0, 3]]);
    }
}

#[test]
fn an_input_whose_tenant_was_deleted_since_is_rejected() {
    let fixture = Fixture::with_config("");
    fixture.write("in", records(0..3, 1));
    fixture.write("delete.eel", "tenant delete shop");
    fixture.run(&format!("{APPEND} --key id in")).assert_success();
    fixture.run("run delete.eel").assert_success();
    fixture.run(&format!("{APPEND} --key id in")).assert_exit(1, "lost its rows with its tenant");
}

#[test]
fn standard_input_is_a_new_run_unless_it_is_named() {
    let fixture = Fixture::with_config("");
    fixture.write("in", records(0..3, 1));
    let load = |rest| {
        CommandOutput::of(fixture.command_after("true", &format!("{APPEND} --key id {rest} < in")))
    };
    assert_eq!(new_and_duplicates(load("")), [3, 0]);
    assert_eq!(new_and_duplicates(load("-")), [3, 0]);
    assert_eq!(new_and_duplicates(load("--run monday")), [3, 0]);
    assert_eq!(new_and_duplicates(load("--run monday")), [0, 3]);
    fixture.write("in", "\n{");
    load("").assert_exit(2, "standard input, line 2");
}

#[test]
fn interrupted_load_from_standard_input_prints_how_to_resume() {
    let fixture = Fixture::with_config("");
    let server = fixture.serve("serve");
    start_proxy(&server, |_, batch| batch != 2);
    fixture.write("in", records(0..2500, 1));
    let load = |rest: &str| {
        CommandOutput::of(fixture.command_after("true", &format!("{APPEND} --key id {rest} < in")))
    };
    let stderr_text = load("").assert_exit(1, "the same input adds nothing twice").stderr;
    let flag = stderr_text.rsplit('`').nth(1).unwrap();
    assert_eq!(new_and_duplicates(load(&format!("{flag} --dry-run"))), [1500, 1000]);
    assert_eq!(new_and_duplicates(load(flag)), [1500, 1000]);
    assert_eq!(count(&fixture), 2500);
}

#[test]
fn a_load_takes_the_token_that_may_append_to_its_source() {
    let token = |name, scope, sources| {
        format!(
            "[[server.tokens]]\nname = '{name}'\ntoken = 'secret-{name}'\nscopes = ['{scope}']\n{sources}\n"
        )
    };
    let tokens = [
        token("a", "append", "sources = ['crm']"),
        token("b", "append", "sources = ['shop']"),
        token("c", "read", ""),
    ];
    let fixture = Fixture::with_config(&tokens.concat());
    let _server = fixture.serve("serve");
    fixture.write("in", records(0..3, 1));
    assert_eq!(
        fixture.run(&format!("{APPEND} --key id --sync in")).assert_success().json()["new"],
        json!(3)
    );
    fixture
        .run("append --source other --stream items --key id in")
        .assert_exit(1, "has this right");
    fixture.write("none.toml", "");
    for command in ["read", "read --follow", "streams", "retire shop"] {
        fixture.run(&format!("{command} --config none.toml")).assert_exit(1, "401");
    }
}

#[test]
fn a_long_load_has_larger_batches_and_a_rerun_cuts_the_same_ones() {
    let fixture = Fixture::with_config("");
    fixture.write("long", records(0..110_000, 1));
    let load = || fixture.run(&format!("{APPEND} --key id long"));
    assert_eq!(new_and_duplicates(load()), [110_000, 0]);
    assert_eq!(new_and_duplicates(load()), [0, 110_000]);
    let first = fixture.run("read --limit 1101").assert_success().lines();
    let in_first_batch = first.iter().filter(|event| event["batch_id"] == first[0]["batch_id"]);
    assert_eq!((in_first_batch.count(), count(&fixture)), (1100, 110_000));
}

#[test]
fn dry_run_on_a_retired_source_fails_as_the_load_would() {
    super::run_with_and_without_server(|fixture| {
        fixture.write("old", records(0..3, 1));
        fixture.write("new", records(0..3, 2));
        fixture.run(&format!("{APPEND} --key id old")).assert_success();
        fixture.run("retire shop").assert_success();
        for flags in ["", "--dry-run", "--sync", "--sync --dry-run"] {
            fixture.run(&format!("{APPEND} --key id {flags} old")).assert_success();
            fixture
                .run(&format!("{APPEND} --key id {flags} new"))
                .assert_exit(1, "shop was retired");
        }
        fixture.run("append --source shop2 --stream items --key id --dry-run new").assert_success();
        // Nothing was appended, so there is no run to finish.
        let piped =
            CommandOutput::of(fixture.command_after("true", &format!("{APPEND} --key id < new")));
        assert!(!piped.assert_exit(1, "shop was retired").stderr.contains("--run"));
    });
}
