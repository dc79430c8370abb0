//! Retirement, lineage and sealing.

use serde_json::{Value, json};

use crate::harness::{EARLY_ID, Server, batch, with};

fn create_successor_batch(frontier: &Value) -> Value {
    let payload =
        json!({"v": 1, "predecessor_source": "old", "predecessor_final_frontier": frontier});
    let stream = "groundhog.source_lineage";
    let marker = json!({"stream": stream, "record_key": "old", "kind": "source_succeeded", "payload": payload});
    json!({"source": "new", "batch_id": "b", "events": [marker]})
}

#[test]
fn a_retired_source_takes_only_retries() {
    let server = Server::new();
    let frontier = server.append(batch("old", "b", 2))["last_event_id"].take();
    let retire =
        || server.post("/v1/sources/retire", json!({"v": 1, "source": "old"})).assert_status(200);
    let retired = retire();
    let id = server.get("/v1/head").assert_status(200)["frontier_event_id"].take();
    let facts = json!({"source": "old", "final_frontier": frontier, "retirement_event_id": id});
    assert_eq!(retired, with(with(facts.clone(), "v", json!(1)), "status", json!("retired")));
    assert_eq!(retire(), with(retired, "status", json!("already_retired")));

    assert_eq!(
        server.post("/v1/events", batch("old", "c", 1)).assert_error(409, "source_retired"),
        facts
    );
    let mixed = json!([{"source": "open", "payload": 1}, {"source": "old", "payload": 2}]);
    assert_eq!(server.post("/events", mixed).assert_error(409, "source_retired"), facts);
    assert_eq!(server.append(batch("old", "b", 2))["status"], "duplicate");
    assert_eq!(
        server.post("/events", json!({"source": "open", "payload": 1})).assert_status(201)[0]["id"],
        "4"
    );
}

#[test]
fn retiring_needs_a_source_with_events_and_a_small_body() {
    let server = Server::new();
    let response = server.post("/v1/sources/retire", json!({"source": "old"}));
    assert_eq!(response.assert_error(404, "source_not_found"), json!({"source": "old"}));
    let padded = r#"{"source":"old"}"#.to_owned() + &" ".repeat(1 << 20);
    server
        .post("/v1/sources/retire", padded)
        .assert_message_contains("1 MiB")
        .assert_error(413, "body_too_large");
}

#[test]
fn a_successor_must_name_its_predecessors_final_frontier() {
    let server = Server::new();
    let frontier = server.append(batch("old", "b", 1))["last_event_id"].take();
    let conflicts = |expected: &Value, actual: &Value| {
        assert_eq!(
            server
                .post("/v1/events", create_successor_batch(expected))
                .assert_error(409, "source_lineage_conflict"),
            json!({
                "source": "new",
                "predecessor_source": "old",
                "expected_predecessor_frontier": expected,
                "actual_predecessor_frontier": actual,
            })
        );
    };
    conflicts(&frontier, &json!(null));
    server.post("/v1/sources/retire", json!({"source": "old"})).assert_status(200);
    conflicts(&json!(EARLY_ID), &frontier);
    server.append(create_successor_batch(&frontier));
}

#[test]
fn sealing_changes_no_response() {
    let server = Server::new();
    server.append(batch("shop", "b", 3));
    let before = server.get("/v1/events").assert_status(200);
    for body in ["", "{}"] {
        assert_eq!(server.post("/v1/seal", body).assert_status(200), json!({"sealed_events": 3}));
    }
    assert_eq!(server.get_metric("segments"), 1.0);
    assert_eq!(server.get("/v1/events").assert_status(200), before);
}
