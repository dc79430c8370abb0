//! Responses that exceed one chunk.

use groundhog_http::Limits;
use serde_json::{Value, json};

use crate::harness::{
    Server, batch, column, render_batch_with_payload, render_string, take_events, text,
};

const MIB: usize = 1 << 20;

#[test]
fn a_long_page_is_streamed_as_of_its_start() {
    let server = Server::new();
    server.append(batch("shop", "a", 10_000));
    let frontier = server.append(batch("shop", "b", 10_000))["last_event_id"].take();
    assert!(server.get("/v1/events").header("content-length").is_some());

    let mut client = server.unix();
    let head = client.send("GET", "/v1/events?limit=100000", "").read_response_head();
    assert_eq!(head.header("transfer-encoding"), Some("chunked"));
    server.append(batch("shop", "c", 1));
    server.log.seal().unwrap();
    let page: Value = serde_json::from_slice(&client.read_chunked_body().unwrap()).unwrap();
    assert_eq!(column(&page["events"], "payload"), (0..10_000).chain(0..10_000).collect::<Value>());
    assert_eq!(
        [&page["last_event_id"], &page["next_after"], &page["snapshot_through_event_id"]],
        [&frontier; 3]
    );

    let newest = client.get("/v1/events?limit=7001&order=desc").assert_status(200);
    assert_eq!(
        column(&newest["events"], "payload"),
        (0..1).chain((3000..10_000).rev()).collect::<Value>()
    );
    assert_eq!(newest["next_before"], newest["last_event_id"]);
}

#[test]
fn a_whole_response_stays_within_64_mib() {
    let server = Server::new();
    // Without its envelope, the fourth would just fit.
    let ids = ["a", "b", "c", "d"]
        .map(|id| server.append(render_batch_with_payload(id, &render_string(16 * MIB - 360))));
    let third = text(&ids[2]["last_event_id"]);

    let page = server.get("/v1/events").body;
    assert!((47 * MIB..=64 * MIB).contains(&page.len()));
    let end = String::from_utf8_lossy(&page[page.len() - 500..]);
    assert!(
        end.contains(&format!(r#"],"last_event_id":"{third}","next_after":"{third}""#)),
        "{end}"
    );
    assert!(server.get(&format!("/v1/events?after={third}")).body.len() > 16 * MIB);

    server.append(render_batch_with_payload("e", &render_string(2000)));
    let simple = server.get("/events").body;
    assert!((63 * MIB..=64 * MIB).contains(&simple.len()) && simple.ends_with(b"x\"}]\n"));
}

#[test]
fn stalled_large_payload_readers_block_no_client_and_lose_no_bytes() {
    let server = Server::with_limits(Limits { large_payloads_bytes: 7 << 20, ..Limits::default() });
    let payload = render_string(6 * MIB);
    for (id, payload) in [("a", &*payload), ("b", "1"), ("c", &payload)] {
        server.append(render_batch_with_payload(id, payload));
    }
    let whole = server.get("/events/1").body;
    let stalled = [(); 4].map(|()| {
        let mut client = server.unix();
        client.send("GET", "/events/1", "").read_response_head();
        client
    });
    let late = server.unix().follow("");

    let posted = server
        .post("/events", format!(r#"{{"source": "shop", "payload": {payload}}}"#))
        .assert_status(201);
    assert_eq!(posted[0]["payload"].as_str(), Some(payload.trim_matches('"')));
    assert_eq!(
        column(&server.get("/events").assert_status(200), "id"),
        json!(["1", "2", "3", "4"])
    );

    for mut client in stalled {
        assert!(client.read_chunked_body().unwrap() == whole);
    }
    let events =
        late.take_while(|record| record["type"] == "events").flat_map(take_events).collect();
    assert_eq!(column(&events, "batch_id"), json!(["a", "b", "c"]));
}
