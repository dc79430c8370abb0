//! The simple API.

use serde_json::json;

use crate::harness::{Server, batch, column};

#[test]
fn append_response_equals_a_later_read() {
    let server = Server::new();
    let answer = server
        .tcp()
        .post("/events", r#"{"payload": {"total": 19.90}, "source": "app"}"#)
        .assert_status(201);
    let event = json!({"id": "1", "source": "app", "recorded_at": "2026-01-01T00:00:00.000Z", "payload": {"total": 19.9}});
    assert_eq!(answer, json!([event]));
    assert_eq!(server.get("/events").assert_status(200), answer);
    assert_eq!(server.get("/events/1").assert_status(200), event);
    for absent in ["/events/2", "/events/18446744073709551615"] {
        server.get(absent).assert_error(404, "event_not_found");
    }
}

#[test]
fn simple_and_v1_apis_share_one_log() {
    let server = Server::new();
    server.append(batch("shop", "b", 1));
    let sources = ["app", "My \"App\"", "system", "app"];
    let answer = server
        .post("/events", json!(sources.map(|source| json!({"source": source, "payload": null}))));
    assert_eq!(column(&answer.assert_status(201), "id"), json!(["2", "3", "4", "5"]));
    assert_eq!(column(&answer.assert_status(201), "source"), json!(sources));
    assert_eq!(server.get("/events/1").assert_status(200)["source"], "shop");

    let logged =
        server.get("/v1/events?stream=events&kind=recorded").assert_status(200)["events"].take();
    assert_eq!(column(&logged, "record_key"), json!(sources));
    assert_eq!(
        column(&logged, "source"),
        json!(["app", "groundhog.external", "groundhog.external", "app"])
    );
}

#[test]
fn reads_page_by_position() {
    let server = Server::new();
    server.append(batch("shop", "b", 102));
    let ids = |query| column(&server.get(&format!("/events?{query}")).assert_status(200), "id");
    assert_eq!(ids(""), json!((1..=100).map(|id| id.to_string()).collect::<Vec<_>>()));
    assert_eq!(ids("after=0&limit=2"), json!(["1", "2"]));
    assert_eq!(ids("after=100"), json!(["101", "102"]));
    assert_eq!(ids("after=102"), json!([]));
    assert_eq!(ids("after=18446744073709551615"), json!([]));
}

#[test]
fn a_request_has_the_limits_of_a_batch() {
    let server = Server::new();
    let entries = |count| json!(vec![json!({"source": "app", "payload": "x".repeat(100)}); count]);
    server.post("/events", entries(10_001)).assert_error(413, "body_too_large");
    let answer = server.post("/events", entries(10_000)).assert_status(201);
    assert_eq!((answer.as_array().unwrap().len(), &answer[9999]["id"]), (10_000, &json!("10000")));
}
