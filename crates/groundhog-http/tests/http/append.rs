//! Receipts, retries and preconditions.

use groundhog_domain::store::Digest;
use serde_json::json;

use crate::harness::{
    EARLY_ID, Server, batch, column, names, render_batch_with_payload, text, with,
};

#[test]
fn a_receipt_names_the_events_that_replay_shows() {
    let server = Server::new();
    let mut sent = batch("shop", "b", 3);
    sent["events"][0]["occurred_at"] = json!("2026-07-14T16:30:00.10Z");
    sent["events"][0]["record_key"] = json!("\"é\"\n");
    sent["events"][0]["payload"] = json!(null);
    let receipt = server.append(&sent);
    assert_eq!(
        names(&receipt),
        ["batch_digest", "events", "first_event_id", "last_event_id", "status"]
    );
    assert_eq!((&receipt["status"], &receipt["events"]), (&json!("committed"), &json!(3)));

    let events = server.get("/v1/events").assert_status(200)["events"].take();
    assert_eq!(events[0]["event_id"], receipt["first_event_id"]);
    assert_eq!(events[2]["event_id"], receipt["last_event_id"]);
    for name in ["stream", "record_key", "kind", "occurred_at", "payload"] {
        assert_eq!(column(&events, name), column(&sent["events"], name));
    }
    assert_eq!((names(&events[0]).len(), names(&events[1]).len()), (11, 10));
}

#[test]
fn a_payload_is_stored_and_hashed_in_canonical_form() {
    let server = Server::new();
    server.append(format!(
        "\u{feff}{}\r\n",
        render_batch_with_payload("b", r#"{ "b": 1.50, "\u0061": 1e3 }"#)
    ));
    let (page, canonical) = (server.get("/v1/events").text(), r#"{"a":1000,"b":1.5}"#);
    let hash = Digest::of(canonical.as_bytes());
    assert!(page.contains(&format!(r#""payload":{canonical},"content_hash":"{hash}""#)), "{page}");
}

#[test]
fn a_retry_gets_its_first_receipt_and_a_reused_id_a_conflict() {
    let server = Server::new();
    let receipt = server.append(batch("shop", "b", 2));
    let retry = with(batch("shop", "b", 2), "v", json!(1));
    assert_eq!(server.append(format!("{retry:#}")), with(receipt, "status", json!("duplicate")));

    let conflict =
        server.post("/v1/events", batch("shop", "b", 3)).assert_error(409, "batch_id_conflict");
    assert_eq!(conflict, json!({"source": "shop", "batch_id": "b"}));
    assert_eq!(server.get_event_count(), 2);
    assert_eq!(server.append(batch("bank", "b", 2))["status"], "committed");
}

#[test]
fn stream_precondition_holds_once_and_a_rejected_batch_reserves_nothing() {
    let server = Server::new();
    let connect_with_expect = |batch_id, frontier| {
        let precondition = json!({"stream": "items", "expected_frontier": frontier});
        with(batch("shop", batch_id, 2), "stream_precondition", precondition)
    };
    let frontier = server.append(connect_with_expect("first", json!(null)))["last_event_id"].take();
    for stale in [json!(null), json!(EARLY_ID)] {
        let response = server.post("/v1/events", connect_with_expect("second", stale.clone()));
        assert_eq!(
            response.assert_error(409, "stream_frontier_conflict"),
            json!({"source": "shop", "stream": "items", "expected_frontier": stale, "actual_frontier": frontier})
        );
    }
    assert_eq!(server.append(connect_with_expect("second", frontier))["status"], "committed");
    assert_eq!(server.append(connect_with_expect("first", json!(null)))["status"], "duplicate");
    assert_eq!(server.get_event_count(), 4);
}

#[test]
fn record_preconditions_name_the_record_that_moved() {
    let server = Server::new();
    let k0 = server.append(batch("shop", "first", 2))["first_event_id"].take();
    let connect_with_expect = |k0| {
        let preconditions = json!([
            {"stream": "items", "record_key": "new", "expected_event_id": null},
            {"stream": "items", "record_key": "k0", "expected_event_id": k0},
        ]);
        with(batch("shop", "second", 1), "record_preconditions", preconditions)
    };
    assert_eq!(
        server
            .post("/v1/events", connect_with_expect(json!(null)))
            .assert_error(409, "record_conflict"),
        json!({"source": "shop", "stream": "items", "record_key": "k0", "expected_event_id": null, "actual_event_id": k0})
    );
    assert_eq!(server.append(connect_with_expect(k0))["status"], "committed");
}

#[test]
fn a_batch_holds_up_to_ten_thousand_events() {
    let server = Server::new();
    server
        .post("/v1/events", batch("shop", "b", 10_001))
        .assert_message_contains("10000")
        .assert_error(413, "body_too_large");
    assert_eq!(server.append(batch("shop", "b", 10_000))["events"], 10_000);
}

#[test]
fn json_is_the_only_media_type() {
    let server = Server::new();
    let post =
        |name, value| server.unix().header(name, value).post("/v1/events", batch("shop", "b", 1));
    for rejected in [
        "text/plain",
        "application/x-www-form-urlencoded",
        "application/x-ndjson",
        "application/jsonx",
        "application/json; charset=latin1",
        "application/json; charset=utf-8; v=1",
    ] {
        let response = post("Content-Type", rejected);
        response
            .assert_message_contains("Content-Type: application/json")
            .assert_error(415, "unsupported_media_type");
    }
    post("Content-Encoding", "identity").assert_error(415, "unsupported_media_type");
    assert_eq!(server.get_event_count(), 0);
    for taken in [
        "",
        "Application/JSON",
        "application/json;CHARSET=UTF-8",
        r#"application/json ; charset="utf-8""#,
    ] {
        post("Content-Type", taken).assert_status(200);
    }
}

#[test]
fn chunked_body_is_reassembled() {
    let server = Server::new();
    let mut client = server.unix();
    let body = batch("shop", "b", 2000).to_string();
    client.begin_post("/v1/events", None);
    for chunk in body.as_bytes().chunks(5000) {
        client.write(format!("{:x}\r\n", chunk.len())).write(chunk).write("\r\n");
    }
    let receipt = client.write("0\r\n\r\n").read_response().assert_status(200);
    let last =
        client.get(&format!("/v1/events/{}", text(&receipt["last_event_id"]))).assert_status(200);
    assert_eq!(last["payload"], 1999);
}
