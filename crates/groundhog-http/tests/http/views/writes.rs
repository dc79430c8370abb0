//! `lsn`, `dry_run`, `batch_id` and unknown members.

use std::time::Duration;

use serde_json::{Value, json};

use super::{QUERY, populate_shop};
use crate::harness::{Server, batch, column, event, wait_until};

const RUN: &str = "/api/v1/t/shop/run";
const INCREMENT: &str = r#"users |> filter id == "ada" |> update { age: age + 1 }"#;

fn get_event_count(server: &Server) -> Value {
    server.get("/v1/head").assert_status(200)["frontier_event_count"].take()
}

#[test]
fn only_a_writing_query_has_an_lsn_which_is_a_tail_cursor() {
    let server = populate_shop(Server::new());
    let run_query = |text| server.unix().run_query(text).assert_status(200);
    for text in [INCREMENT, "users |> update { age: 1 }", "atomic { users; users |> insert {} }"] {
        let lsn = run_query(text)["lsn"].take();
        assert_eq!(lsn, get_event_count(&server), "{text}");
        let tail = server.get(&format!("/api/v1/t/shop/tail?after={lsn}")).assert_status(200);
        assert_eq!(tail["events"], json!([]));
    }
    assert_eq!(run_query("users |> filter age == 99 |> delete").get("lsn"), Some(&Value::Null));
    assert_eq!(run_query("users").get("lsn"), None);

    let steps =
        server.post(RUN, json!({"script": format!("{INCREMENT}; {INCREMENT}")})).assert_status(200);
    assert_eq!(column(&steps["steps"], "lsn"), json!([8, 9]));
}

#[test]
fn dry_run_responds_as_the_write_and_writes_nothing() {
    let server = populate_shop(Server::new());
    let dry_run =
        server.post(QUERY, json!({"query": INCREMENT, "dry_run": true})).assert_status(200);
    assert_eq!(get_event_count(&server), 3);
    let mut write =
        server.post(QUERY, json!({"query": INCREMENT, "dry_run": false})).assert_status(200);
    assert_eq!(write["lsn"].take(), 4);
    assert_eq!(dry_run, write);
}

#[test]
fn repeated_batch_id_is_a_duplicate_and_another_query_gets_409() {
    let server = populate_shop(Server::new());
    let body = json!({"query": INCREMENT, "batch_id": "t1"});
    assert_eq!(server.post(QUERY, &body).assert_status(200).get("duplicate"), None);
    let expected = json!({
        "kind": "updated",
        "affected": 1,
        "columns": [{"name": "id", "type": "Text"}],
        "rows": [{"id": "ada"}],
        "plan": null,
        "lsn": 4,
        "duplicate": true,
    });
    assert_eq!(server.post(QUERY, &body).assert_status(200), expected);
    for text in ["users |> delete", r#"users |> filter id == "ada""#] {
        let response = server.post(QUERY, json!({"query": text, "batch_id": "t1"}));
        assert_eq!(response.assert_status(409)["code"], "batch_id_conflict");
    }
    assert_eq!(column(&server.query_rows("users"), "age"), json!([37, 9]));
}

#[test]
fn unknown_or_invalid_option_is_rejected_and_writes_nothing() {
    let server = populate_shop(Server::new());
    let delete = "users |> delete";
    let ops = "/api/v1/t/shop/ops";
    for (path, body, expected) in [
        (QUERY, json!({"query": delete, "explain": true}), r#"unknown member "explain""#),
        (QUERY, json!({"query": delete, "dryRun": true}), "dry_run, batch_id"),
        (QUERY, json!({"query": delete, "dry_run": "true"}), "dry_run must be true or false"),
        (QUERY, json!({"query": delete, "dry_run": null}), "dry_run must be true or false"),
        (QUERY, json!({"query": delete, "batch_id": 1}), "batch_id must be a string"),
        (QUERY, json!({"query": delete, "batch_id": null}), "batch_id must be a string"),
        (QUERY, json!({"query": delete, "batch_id": ""}), "1 to 256 bytes"),
        (QUERY, json!({"query": delete, "batch_id": "x".repeat(257)}), "1 to 256 bytes"),
        (QUERY, json!({"query": delete, "batch_id": "groundhog/1"}), "reserved"),
        (RUN, json!({"script": delete, "dry_run": true}), r#"unknown member "dry_run""#),
        (RUN, json!({"script": delete, "batch_id": "t1"}), r#"unknown member "batch_id""#),
        (ops, json!({"op": "delete", "dry_run": true}), r#"unknown member "dry_run""#),
    ] {
        server.post(path, body).assert_views_error(400, expected);
    }
    for (path, body) in [
        (QUERY, json!({"query": delete})),
        (RUN, json!({"script": delete})),
        (ops, json!({"op": "delete"})),
    ] {
        for parameter in ["dry_run=true", "batch_id=t1"] {
            server
                .post(&format!("{path}?{parameter}"), &body)
                .assert_views_error(400, "unknown parameter");
        }
    }
    assert_eq!(get_event_count(&server), 3);
}

#[test]
fn writes_that_wait_for_a_collection_lock_block_no_other_collection() {
    // More than the runtime's workers, and than the threads of both pools together.
    const WAITER_COUNT: usize = 40;
    let server = populate_shop(Server::new());
    let (source, collection) = ("shop".parse().unwrap(), "users".parse().unwrap());
    let lock = server.log.lock_collection(source, collection, Duration::MAX).unwrap().unwrap();

    let send_update = |index: usize| {
        let mut client = server.unix();
        // A batch ID keeps a query off the connection's thread.
        let body = match index % 8 {
            0 => json!({"query": INCREMENT}),
            _ => json!({"query": INCREMENT, "batch_id": index.to_string()}),
        };
        client.send("POST", QUERY, body.to_string());
        client
    };
    let mut waiters: Vec<_> = (0..WAITER_COUNT).map(send_update).collect();
    let append = json!({"source": "shop", "batch_id": "1", "events": [event("users", "cy", json!({"age": 1}))]});
    waiters.push(server.unix());
    waiters[WAITER_COUNT].send("POST", "/v1/events", append.to_string());
    wait_until(|| server.get_metric("pending_queries") == WAITER_COUNT as f64);
    wait_until(|| server.get_metric("pending_writes") == 1.0);

    server.append(batch("shop", "2", 1));
    server
        .post(QUERY, json!({"query": "items |> update { n: 1 }", "batch_id": "items"}))
        .assert_status(200);
    server.post(RUN, json!({"script": "items |> delete"})).assert_status(200);
    assert_eq!(column(&server.query_rows("users"), "age"), json!([36, 9]));

    drop(lock);
    waiters.iter_mut().for_each(|client| _ = client.read_response().assert_status(200));
    assert_eq!(column(&server.query_rows("users"), "age"), json!([36 + WAITER_COUNT, 9, 1]));
}
