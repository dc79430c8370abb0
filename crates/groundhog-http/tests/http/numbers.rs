//! Which routes round a decimal, and which reject it.

use serde_json::json;

use crate::harness::Server;

const INEXACT_DECIMALS: [&str; 3] = ["99999999999999.99", "1.000000000000000001", "1e-400"];
const INTEGER_ALIAS: &str = "9007199254740993.0";

fn render_batch(payload: &str) -> String {
    let event = format!(r#"{{"stream":"items","record_key":"a","kind":"k","payload":{payload}}}"#);
    format!(r#"{{"source":"shop","batch_id":"b","events":[{event}]}}"#)
}

#[test]
fn v1_rounds_a_decimal_and_rejects_an_integer_alias() {
    let server = Server::new();
    let error =
        server.post("/v1/events", render_batch(INTEGER_ALIAS)).assert_status(400).to_string();
    assert!(error.contains("is an integer that a double would change"), "{error}");
    server
        .post("/v1/events", render_batch(&format!("[{}]", INEXACT_DECIMALS.join(","))))
        .assert_status(200);
    assert_eq!(
        server.get("/events/1").assert_status(200)["payload"],
        json!([99999999999999.98, 1, 0])
    );
}

#[test]
fn simple_append_rejects_a_number_that_would_change() {
    let server = Server::new();
    let post = |number| server.post("/events", format!(r#"{{"source":"a","payload":{number}}}"#));
    for number in INEXACT_DECIMALS.into_iter().chain([INTEGER_ALIAS]) {
        let error = post(number).assert_status(400).to_string();
        assert!(error.contains(&format!("the number {number} ")), "{error}");
    }
    let event = post("0.10000000000000001").assert_status(201)[0].take();
    assert_eq!((&event["id"], &event["payload"]), (&json!("1"), &json!(0.1)));
}

#[test]
fn query_and_run_reject_a_parameter_that_would_change() {
    let server = Server::new();
    server.post("/api/v1/t/shop/ops", json!({"op": "create"})).assert_status(200);
    for (route, member) in [("query", "query"), ("run", "script")] {
        let post = |number| {
            let text = "items |> insert { amount: $n }";
            let body = format!(r#"{{"{member}":"{text}","params":{{"n":{number}}}}}"#);
            server.post(&format!("/api/v1/t/shop/{route}"), body)
        };
        for number in INEXACT_DECIMALS.into_iter().chain([INTEGER_ALIAS]) {
            let error = post(number).assert_status(400).to_string();
            assert!(error.contains(&format!("the number {number} ")), "{error}");
        }
        post("0.10000000000000001").assert_status(200);
    }
    let result =
        server.post("/api/v1/t/shop/query", json!({"query": "items |> select { amount }"}));
    assert_eq!(result.assert_status(200)["rows"], json!([{"amount": 0.1}, {"amount": 0.1}]));
}
