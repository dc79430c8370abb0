//! Bad requests get their documented error, and write nothing.

use serde_json::json;

use crate::harness::{LATE_ID, Server, batch, column, render_batch_with_payload, with};

#[test]
fn invalid_bodies_are_rejected_by_cause_and_leave_no_gap() {
    let server = Server::new();
    server.append(batch("shop", "first", 1));
    let mut client = server.unix();
    for case in include_str!("bad_input.txt").lines().filter(|line| line.starts_with('/')) {
        println!("{case}");
        let [path, body, error, words] = case.split(" | ").collect::<Vec<_>>()[..] else {
            panic!()
        };
        let body = body
            .replace("$B", r#""source":"shop","batch_id":"b""#)
            .replace("$E", r#"{"stream":"s","record_key":"k","kind":"k","payload":1}"#);
        let (status, code) = error.split_once(' ').unwrap();
        client
            .post(path, body)
            .assert_message_contains(words)
            .assert_error(status.parse().unwrap(), code);
    }
    client
        .call("POST", "/v1/events", b"{\"source\":\"\xff\"}")
        .assert_message_contains("UTF-8")
        .assert_error(400, "invalid_request");

    assert_eq!(
        client.post("/events", json!({"source": "a", "payload": 1})).assert_status(201)[0]["id"],
        "2"
    );
    assert_eq!(server.append(batch("shop", "b", 1))["status"], "committed");
}

#[test]
fn every_bad_event_is_listed() {
    let mut sent = batch("shop", "b", 5);
    sent["events"][1]["stream"] = json!("Items");
    sent["events"][3] = json!([]);
    sent["events"][4]["x".repeat(100_000)] = json!(1);
    let response = Server::new().post("/v1/events", sent);
    let errors = response.assert_error(400, "invalid_events")["errors"].take();
    assert_eq!(column(&errors, "index"), json!([1, 3, 4]));
    assert_eq!(column(&errors, "code"), json!(vec!["invalid_event"; 3]));
    assert!(response.body.len() < 1000, "a long name is not sent back");
}

#[test]
fn depth_counts_the_payload_alone() {
    let server = Server::new();
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let simple = |depth| format!(r#"[{{"source":"a","payload":{}}}]"#, nested(depth));
    for depth in [129, 100_000] {
        server
            .post("/v1/events", render_batch_with_payload("b", &nested(depth)))
            .assert_message_contains("128")
            .assert_error(400, "invalid_events");
        server
            .post("/events", simple(depth))
            .assert_message_contains("128")
            .assert_error(400, "invalid_events");
        server.post("/v1/events", nested(depth)).assert_error(400, "invalid_request");
    }
    assert_eq!(server.get_event_count(), 0);
    server.append(render_batch_with_payload("b", &nested(128)));
    assert_eq!(server.post("/events", simple(128)).status, 201);
}

#[test]
fn preconditions_are_bounded_like_events() {
    let precondition = json!({"stream": "items", "record_key": "k", "expected_event_id": null});
    let sent =
        with(batch("shop", "b", 1), "record_preconditions", json!(vec![precondition; 10_001]));
    Server::new().post("/v1/events", sent).assert_error(400, "invalid_batch");
}

#[test]
fn invalid_queries_and_paths_are_rejected_by_cause() {
    let server = Server::new();
    let mut client = server.unix();
    let mut assert_error = |code, prefix: &str, cases: &str| {
        for case in cases.split_whitespace() {
            println!("{prefix}{case}");
            client
                .get(&format!("{prefix}{}", case.replace("$ID", LATE_ID)))
                .assert_error(400, code);
        }
    };
    assert_error(
        "invalid_request",
        "/v1/events?",
        "limit=1&limit=1 kind=a&%6bind=a follow kind=%zz kind=%f kind=%ff",
    );
    assert_error(
        "invalid_replay_request",
        "/v1/events?",
        "colour=red limit=0 limit=100001 limit=-1 limit=%2B1 limit=1.0 limit= after=7 source=Shop stream=
         after=FFFFFFFF-FFFF-7FFF-BFFF-FFFFFFFFFFFF after=ffffffff-ffff-4fff-bfff-ffffffffffff record_key=
         kind= follow=1 order=up before=$ID order=desc&follow=true since=2026-01
         until=2026-01-01T00:00:00+01:00 since=20260101
         since=2026-01-02T00:00:00Z&until=2026-01-01T00:00:00Z",
    );
    assert_error(
        "invalid_streams_request",
        "/v1/streams?",
        "stream=a limit=0 limit=1001 source=A through=7 after=a/b after=a&through=$ID after=a/b/c&through=$ID",
    );
    assert_error("stream_anchor_unavailable", "/v1/streams?", "through=$ID");
    assert_error(
        "invalid_request",
        "/v1/",
        "streams?limit=1&limit=2 head?x=1 events/7 events/%ff events/$ID?x=1",
    );
    assert_error("invalid_request", "/v1/volume?", "buckets=0 buckets=1001 since=now source=shop");
    assert_error(
        "invalid_request",
        "/events",
        "/0 /-1 /+1 /1a /1.0 /18446744073709551616 ?after=-1 ?after=%2B1 ?after= ?limit=0 ?limit=100001
         ?source=a ?after=1&after=1",
    );
    client
        .call("GET", "/v1/events", "{}")
        .assert_message_contains("no body")
        .assert_error(400, "invalid_request");
}

#[test]
fn unsupported_method_returns_405_with_allow() {
    let server = Server::new();
    for (path, allowed) in
        [("/v1/events", "GET HEAD POST"), ("/v1/streams", "GET HEAD"), ("/v1/seal", "POST")]
    {
        let response = server.unix().call("DELETE", path, "");
        response.assert_error(405, "method_not_allowed");
        let mut methods: Vec<_> =
            response.header("allow").unwrap().split(',').map(str::trim).collect();
        methods.sort_unstable();
        assert_eq!(methods.join(" "), allowed);
    }
}
