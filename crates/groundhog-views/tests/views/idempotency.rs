//! Queries with a batch ID.

use std::assert_matches;
use std::ops::ControlFlow;

use groundhog_domain::store::{Batch, Events, NewEvent, Position, Scan, Store};
use groundhog_domain::{EraseRequest, backup, salvage};
use groundhog_views::query::{AnswerKind, Options, Params, Query};
use groundhog_views::{Error, Execution, Progress, Response, Result, WriteOptions};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixture::{Fixture, build_request, options};
use crate::verify::{find_violation, verify};
use crate::write_results::build_dry_run;

const INCREMENT: &str = "users |> update { n: n + 1 }";

fn create_fixture() -> Fixture {
    let fixture = Fixture::new();
    fixture.put("shop", "users/ada", r#"{"n":0}"#);
    fixture
}

fn add_batch_id(mut options: WriteOptions, batch_id: &str, text: &str) -> WriteOptions {
    options.set_batch_id(batch_id.parse().unwrap(), text, &Params::new()).unwrap();
    options
}

fn execute(fixture: &Fixture, tenant: &str, batch_id: &str, text: &str) -> Result<Response> {
    fixture.execute(tenant, text, add_batch_id(WriteOptions::default(), batch_id, text))
}

#[track_caller]
fn assert_duplicate_of(first: &Response, repeat: Result<Response>) {
    let repeat = repeat.unwrap();
    assert!(!first.is_duplicate && repeat.is_duplicate);
    let describe = |Response { answer, lsn, .. }: &Response| {
        (answer.kind, answer.affected, answer.rows.clone(), *lsn)
    };
    assert_eq!(describe(&repeat), describe(first));
}

/// The batch ID and the payload of the last event.
fn read_last_event(fixture: &Fixture) -> (String, Value) {
    let read = fixture.log().reader().snapshot().event(Position(fixture.head()), |event| {
        (event.batch_id.to_owned(), serde_json::from_slice(event.payload).unwrap())
    });
    read.unwrap().unwrap()
}

#[test]
fn repeat_writes_nothing_and_returns_the_first_result() {
    for text in [
        INCREMENT,
        "users |> insert [{ n: 1 }, { n: 2 }]",
        // These would now fail, and write no row.
        r#"users |> insert { id: "bo" }"#,
        "users |> delete",
    ] {
        let fixture = create_fixture();
        let first = execute(&fixture, "shop", "t1", text).unwrap();
        let head = fixture.head();
        assert_eq!(first.lsn, Some(Position(head - 1)));
        assert_duplicate_of(&first, execute(&fixture, "shop", "t1", text));
        assert_duplicate_of(
            &first,
            fixture.execute("shop", text, add_batch_id(build_dry_run(), "t1", text)),
        );
        assert_eq!((fixture.head(), find_violation(&fixture)), (head, None));
    }
}

#[test]
fn repeated_block_returns_each_statements_kind_count_and_ids() {
    let fixture = create_fixture();
    let text = "atomic {
        users |> insert [{ n: 1 }, { n: 2 }]; users; users |> filter n > 9 |> delete
        users |> filter n < 2 |> update { n: 5 }; users |> filter n == 2 |> delete
    }";
    let [first, repeat] = [(); 2].map(|()| execute(&fixture, "shop", "t1", text).unwrap());
    assert_eq!(repeat.answer.statements.len(), 5);
    for (first, repeat) in first.answer.statements.iter().zip(&repeat.answer.statements) {
        let ids = if first.kind == AnswerKind::Selected { &[][..] } else { &first.rows };
        assert_eq!(
            (repeat.kind, repeat.affected, &repeat.rows[..]),
            (first.kind, first.affected, ids)
        );
    }
    assert_duplicate_of(&first, Ok(repeat));
    assert_eq!(find_violation(&fixture), None);
}

#[test]
fn other_text_or_parameters_under_a_used_id_conflict() {
    let fixture = create_fixture();
    let execute = |text: &str, params: &[(&str, &str)]| {
        let params = params.iter().map(|(name, json)| (name.to_string(), json.parse().unwrap()));
        let options = Options { params: params.collect(), ..Options::default() };
        let mut write_options = WriteOptions::default();
        write_options.set_batch_id("t1".parse().unwrap(), text, &options.params).unwrap();
        fixture.views.execute(&build_request("shop", &options), &Query::parse(text)?, write_options)
    };
    let text = "users |> update { n: $n }";
    let first = execute(text, &[("n", r#"{"a":1,"b":2}"#)]).unwrap();
    assert_duplicate_of(&first, execute(text, &[("n", r#"{ "b": 2.0, "a": 1 }"#)]));
    for (text, params) in [
        (text, &[("n", "2")][..]),
        (text, &[]),
        ("users |> update {n: $n}", &[("n", r#"{"a":1,"b":2}"#)]),
        ("users", &[]),
    ] {
        assert_matches!(execute(text, params), Err(Error::BatchIdConflict { .. }), "{text}");
    }
    assert_eq!(fixture.head(), 3);
}

#[test]
fn request_that_wrote_nothing_reserves_nothing() {
    let fixture = create_fixture();
    let delete = "users |> delete";
    fixture.execute("shop", delete, add_batch_id(build_dry_run(), "t1", delete)).unwrap();
    execute(&fixture, "shop", "t1", "users").unwrap();
    execute(&fixture, "shop", "t1", "users |> filter n > 0 |> delete").unwrap();
    execute(&fixture, "shop", "t1", "users |> expect 2 |> delete").unwrap_err();
    assert_eq!(fixture.head(), 1);
    assert!(!execute(&fixture, "shop", "t1", INCREMENT).unwrap().is_duplicate);
}

#[test]
fn concurrent_requests_with_one_id_write_once() {
    let block = format!("atomic {{ {INCREMENT} }}");
    let insert = "users |> insert { n: 1 }";
    for (first_text, second_text) in
        [(INCREMENT, INCREMENT), (&block, &block), (insert, insert), (INCREMENT, insert)]
    {
        let (fixture, options) = (create_fixture(), Options::default());
        let lock = fixture.lock_collection("shop", "users");
        let attempts = [first_text, second_text].map(|text| {
            let mut execution = Execution::new(add_batch_id(WriteOptions::default(), "t1", text));
            let query = Query::parse(text).unwrap();
            (fixture.defer_write("shop", &query, &mut execution), query, execution)
        });
        drop(lock);
        let [first, second] = attempts.map(|(write, query, mut execution)| {
            execution.finish_attempt(&query, &options, write.wait()).unwrap_or_else(
                || match fixture.views.advance(
                    &build_request("shop", &options),
                    &query,
                    &mut execution,
                )? {
                    Progress::Done(response) => Ok(response),
                    Progress::Writing(_) => panic!("{second_text} wrote again"),
                },
            )
        });
        match first_text == second_text {
            true => assert_duplicate_of(&first.unwrap(), second),
            false => assert_matches!(second, Err(Error::BatchIdConflict { .. })),
        }
        assert_eq!((fixture.head(), find_violation(&fixture)), (3, None));
    }
}

#[test]
fn repeat_is_a_duplicate_after_erasure_retirement_and_restart_with_a_new_schema() {
    let fixture = create_fixture();
    let first = execute(&fixture, "shop", "t1", INCREMENT).unwrap();
    fixture.views.erase(EraseRequest::source("shop".parse().unwrap())).unwrap();
    fixture.log().retire("shop".parse().unwrap()).wait().unwrap();
    let fixture = Fixture::open(fixture.stop(), Some("schema users { n: Text }"));
    let head = fixture.head();
    assert_duplicate_of(&first, execute(&fixture, "shop", "t1", INCREMENT));
    assert_eq!((fixture.head(), find_violation(&fixture)), (head, None));
}

#[test]
fn repeat_is_a_duplicate_in_a_backup_and_in_a_salvaged_log() {
    let fixture = create_fixture();
    let first = execute(&fixture, "shop", "t1", INCREMENT).unwrap();
    let (dir, backup_dir, salvage_dir) =
        (fixture.stop(), TempDir::new().unwrap(), TempDir::new().unwrap());
    let (from, to) = ((dir.path(), options(&dir)), (backup_dir.path(), Default::default()));
    drop(backup(from, to, &mut |_, _| ()).unwrap());
    salvage(&dir, &salvage_dir, options(&dir), &mut |_, _| ()).unwrap();
    for copy in [backup_dir, salvage_dir] {
        let log = groundhog_domain::Log::open(&copy, Default::default()).unwrap();
        let views = groundhog_views::Views::open(log, copy.path().join("views"), None);
        let (options, query) = (Options::default(), Query::parse(INCREMENT).unwrap());
        let write_options = add_batch_id(WriteOptions::default(), "t1", INCREMENT);
        assert_duplicate_of(
            &first,
            views.execute(&build_request("shop", &options), &query, write_options),
        );
    }
}

#[test]
fn each_tenant_fork_and_recreated_tenant_has_its_own_ids() {
    let fixture = create_fixture();
    let is_duplicate =
        |tenant| execute(&fixture, tenant, "t1", "users |> insert {}").unwrap().is_duplicate;
    assert!(!is_duplicate("shop") && !is_duplicate("default"));
    fixture.run("tenant fork shop trial; tenant delete shop; tenant create shop").unwrap();
    assert!(!is_duplicate("trial") && !is_duplicate("shop"));
    assert!(["default", "trial", "shop"].into_iter().all(is_duplicate));

    let mut events = Events::new();
    events.push(NewEvent::new("users", "a", "upserted", &"1".parse().unwrap())).unwrap();
    let batch = Batch::new("shop".parse().unwrap(), "t1".parse().unwrap(), events).unwrap();
    assert!(!fixture.log().append(batch).wait().unwrap().duplicate);
    assert_eq!(find_violation(&fixture), None);
}

#[test]
fn receipt_holds_only_salted_hashes_and_counts_and_is_not_in_the_tenants_log() {
    let fixture = create_fixture();
    let text = r#"users |> update { n: "secret" }"#;
    let payloads = ["secret-1", "secret-2"].map(|batch_id| {
        execute(&fixture, "shop", batch_id, text).unwrap();
        read_last_event(&fixture).1
    });
    assert_ne!(payloads[0]["request_hash"], payloads[1]["request_hash"]);
    let Value::Object(members) = &payloads[0] else { panic!("{payloads:?}") };
    assert_eq!(
        Vec::from_iter(members.keys()),
        ["atomic", "request_hash", "salt", "statements", "v"]
    );
    let mut system_events = Vec::new();
    let visit = |event: &groundhog_domain::store::Event<'_>| {
        if event.source == "system" {
            event.write_json(&mut system_events);
        }
        ControlFlow::Continue(())
    };
    fixture.log().reader().snapshot().scan(&Scan::default(), visit).unwrap();
    assert!(!String::from_utf8(system_events).unwrap().contains("secret"));
    assert_eq!(fixture.rows("shop", "log() |> count"), r#"{"count":3}"#);
}

#[test]
fn verify_rejects_a_receipt_that_does_not_describe_the_write_before_it() {
    let fixture = create_fixture();
    execute(&fixture, "shop", "t1", INCREMENT).unwrap();
    let (valid_id, valid_payload) = read_last_event(&fixture);
    let verify_forged = |text, batch_id: &str, tenant, changes: Value| {
        let fixture = create_fixture();
        fixture.rows("shop", text);
        let mut payload = valid_payload.clone();
        payload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let (dir, mut events) = (fixture.stop(), Events::new());
        let payload = payload.to_string().parse().unwrap();
        events.push(NewEvent::new("groundhog.receipts", tenant, "rows_written", &payload)).unwrap();
        let batch = Batch::new("system".parse().unwrap(), batch_id.parse().unwrap(), events);
        let store = Store::open(&dir, options(&dir)).unwrap();
        let mut staging = store.stage().unwrap();
        staging.push([batch.unwrap()]).unwrap();
        staging.finish().wait().unwrap();
        store.close().unwrap();
        verify(dir.path())
    };
    assert_eq!(verify_forged(INCREMENT, &valid_id, "shop", json!({})), None);
    let other_start = valid_id.replace("receipts/1/", "receipts/2/");
    let read = json!({"kind": "selected", "affected": 1});
    let update = json!({"kind": "updated", "affected": 1});
    for (text, batch_id, tenant, changes) in [
        ("users", &*valid_id, "shop", json!({})),
        ("users |> delete", &valid_id, "shop", json!({})),
        ("users |> insert [{}, {}]", &valid_id, "shop", json!({})),
        (INCREMENT, &valid_id, "default", json!({})),
        (INCREMENT, &other_start, "shop", json!({})),
        (INCREMENT, "groundhog/receipts/1/t1", "shop", json!({})),
        (INCREMENT, &valid_id, "shop", json!({"v": 2})),
        (INCREMENT, &valid_id, "shop", json!({"salt": 1})),
        (INCREMENT, &valid_id, "shop", json!({"query": INCREMENT})),
        (INCREMENT, &valid_id, "shop", json!({"statements": [read, update]})),
    ] {
        let case = format!("{text}, {batch_id}, {tenant}, {changes}");
        let failure = verify_forged(text, batch_id, tenant, changes).expect(&case);
        assert!(failure.contains("receipt"), "{case}: {failure}");
    }
}
