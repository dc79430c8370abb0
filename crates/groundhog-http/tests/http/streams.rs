//! Listing streams.

use serde_json::json;

use crate::harness::{Server, batch, column, event, text};

#[test]
fn an_empty_log_has_no_streams() {
    assert_eq!(
        Server::new().get("/v1/streams").assert_status(200),
        json!({"v": 1, "streams": [], "next_after": null, "snapshot_through_event_id": null})
    );
}

#[test]
fn pages_keep_to_their_anchor() {
    let server = Server::new();
    // As joined text, `a-b/items` would sort before `a/items`.
    server.append(batch("a-b", "b", 1));
    let frontier = server.append(batch("a", "b", 2))["last_event_id"].take();
    let first = server.get("/v1/streams?limit=1").assert_status(200);
    let row =
        json!({"source": "a", "stream": "items", "frontier_event_id": frontier, "event_count": 2});
    assert_eq!(
        first,
        json!({"v": 1, "streams": [row], "next_after": "a/items", "snapshot_through_event_id": frontier})
    );

    server.append(batch("a-b", "c", 5));
    let newest = server.append(batch("z", "b", 1))["last_event_id"].take();
    let second = server
        .get(&format!("/v1/streams?limit=1&after=a/items&through={}", text(&frontier)))
        .assert_status(200);
    assert_eq!(column(&second["streams"], "event_count"), json!([1]));
    assert_eq!(
        (&second["next_after"], &second["snapshot_through_event_id"]),
        (&json!(null), &frontier)
    );

    let filtered = server.get("/v1/streams?source=a-b").assert_status(200);
    assert_eq!(column(&filtered["streams"], "event_count"), json!([6]));
    assert_eq!(filtered["snapshot_through_event_id"], newest);
}

#[test]
fn page_without_limit_has_100_rows() {
    let server = Server::new();
    let events: Vec<_> = (0..101).map(|n| event(&format!("s{n:03}"), "k", json!(n))).collect();
    server.append(json!({"source": "shop", "batch_id": "b", "events": events}));
    assert_eq!(server.get("/v1/streams").assert_status(200)["next_after"], "shop/s099");
    assert_eq!(
        server.get("/v1/streams?limit=1000").assert_status(200)["streams"][100]["stream"],
        "s100"
    );
}
