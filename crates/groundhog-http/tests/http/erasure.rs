//! `POST /v1/erasures`, and how each API shows what it erased.

use serde_json::{Value, json};

use crate::harness::{
    EARLY_ID, Server, batch, column, render_batch_with_payload, render_string, take_events, text,
    wait_until, with,
};

const PATH: &str = "/v1/erasures";
const MIB: usize = 1 << 20;

fn is_erased(event: &Value) -> bool {
    event.get("payload") == Some(&Value::Null) && event["erased"] == true
}

#[test]
fn erased_event_has_no_payload_in_any_api() {
    let server = Server::new();
    let receipt = server.append(batch("shop", "b", 2));
    let before = server.get("/v1/events").assert_status(200)["events"].take();
    let request = json!({"source": "shop", "stream": "items", "record_key": "k1"});
    let preview =
        server.post(PATH, with(request.clone(), "dry_run", json!(true))).assert_status(200);
    assert_eq!(preview, json!({"v": 1, "erased_events": 1, "erasure_event_id": null}));

    let answer = server.post(PATH, &request).assert_status(200);
    let events = server.get("/v1/events").assert_status(200)["events"].take();
    assert_eq!(answer, with(preview, "erasure_event_id", events[2]["event_id"].clone()));
    assert_eq!(events[2]["payload"], with(request.clone(), "v", json!(1)));
    let erased = with(with(before[1].clone(), "payload", json!(null)), "erased", json!(true));
    assert_eq!([&events[0], &events[1]], [&before[0], &erased]);

    assert_eq!(
        server.get(&format!("/v1/events/{}", text(&erased["event_id"]))).assert_status(200),
        erased
    );
    assert_eq!(take_events(server.unix().follow("").next().unwrap())[1], erased);
    assert!(is_erased(&server.get("/events/2").assert_status(200)));
    assert_eq!(
        column(&server.get("/events").assert_status(200), "erased"),
        json!([null, true, null])
    );
    assert_eq!(server.append(batch("shop", "b", 2)), with(receipt, "status", json!("duplicate")));

    let again = with(with(answer, "erased_events", json!(0)), "already_erased", json!(1));
    assert_eq!(
        (server.post(PATH, request).assert_status(200), server.get_event_count()),
        (again, 3)
    );
}

#[test]
fn erasure_in_a_fork_reports_still_held_by() {
    let server = Server::new();
    server.append(batch("shop", "b", 2));
    server.post("/api/v1/t/shop/ops", json!({"op": "fork", "target": "trial"})).assert_status(200);
    let answer = server.post(PATH, json!({"source": "trial"})).assert_status(200);
    assert_eq!((&answer["hidden_events"], &answer["still_held_by"]), (&json!(2), &json!(["shop"])));
}

#[test]
fn null_or_empty_member_never_widens_an_erasure() {
    let server = Server::new();
    server.append(batch("shop", "b", 2));
    for (member, value, code, words) in [
        ("stream", json!(null), "invalid_request", "stream must be a string"),
        ("stream", json!(""), "invalid_erasure", "stream"),
        ("record_key", json!("k1"), "invalid_erasure", "needs a stream"),
        ("key", json!("k1"), "invalid_request", "unknown member"),
        ("event_ids", json!(null), "invalid_request", "an array"),
        ("event_ids", json!([]), "invalid_erasure", "1 to 10000"),
        ("event_ids", json!([7]), "invalid_request", "a string"),
        ("event_ids", json!(["7"]), "invalid_erasure", "UUIDv7"),
        ("dry_run", json!("true"), "invalid_request", "true or false"),
        ("v", json!(2), "invalid_erasure", "v must be 1"),
        ("source", json!("system"), "invalid_erasure", "system"),
    ] {
        server
            .post(PATH, with(json!({"source": "shop"}), member, value))
            .assert_message_contains(words)
            .assert_error(400, code);
    }
    server
        .post(PATH, "{}")
        .assert_message_contains("needs the member source")
        .assert_error(400, "invalid_request");
    let unknown = json!({"source": "shop", "event_ids": [EARLY_ID]});
    server
        .post(PATH, unknown)
        .assert_message_contains(EARLY_ID)
        .assert_error(404, "event_not_found");
    assert_eq!(server.get_event_count(), 2);
}

#[test]
fn a_follower_that_lags_is_not_given_what_was_rendered_for_another() {
    let server = Server::new();
    let [mut quick, slow] = [(); 2].map(|()| {
        let mut records = server.unix().follow("source=shop");
        assert_eq!(records.nth(1).unwrap()["type"], "caught_up");
        records.flat_map(take_events)
    });
    // More than any socket holds, so that the slow one stops short of the last event.
    for (id, payload) in [("large", &*render_string(16 * MIB)), ("last", "7")] {
        server.append(render_batch_with_payload(id, payload));
        assert_eq!(quick.next().unwrap()["batch_id"], id);
    }
    // If it stayed connected, its next record would replace the cached one.
    drop(quick);
    wait_until(|| server.get_metric("followers") == 1.0);
    let last = server.log.reader().snapshot().head().frontier.unwrap();
    let request = groundhog_domain::EraseRequest::source("shop".parse().unwrap());
    // Not by the route, which would also drop the shared records.
    server
        .log
        .erase(groundhog_domain::EraseRequest { event_ids: Some([last].into()), ..request })
        .unwrap();
    assert_eq!(slow.take(2).map(|event| is_erased(&event)).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn erasure_of_a_partly_sent_event_aborts_its_response() {
    let server = Server::new();
    server.append(render_batch_with_payload("a", &render_string(16 * MIB)));
    let mut client = server.unix();
    client.send("GET", "/events/1", "").read_response_head();
    while client.read_chunk().unwrap().unwrap().len() < MIB {}
    // Not by the route, which would also drop the copy that is being sent.
    server.log.erase(groundhog_domain::EraseRequest::source("shop".parse().unwrap())).unwrap();
    assert!(client.read_chunked_body().is_err());
    assert!(is_erased(&server.get("/events/1").assert_status(200)));
}
