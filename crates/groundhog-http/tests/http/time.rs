//! Time bounds and volume.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;

use crate::harness::{Server, batch, column, wait_until};

/// One event at the start of 2026, two a second later, and three at three seconds.
fn start_server() -> Server {
    let server = Server::new();
    for (millis, events) in [(0, 1), (1000, 2), (3000, 3)] {
        server.env.millis.store(millis, SeqCst);
        server.append(batch("shop", &millis.to_string(), events));
    }
    server
}

#[test]
fn a_cursor_never_passes_what_until_hid() {
    let server = start_server();
    let early = "until=2026-01-01T00:00:02Z";
    let page = server.get(&format!("/v1/events?{early}")).assert_status(200);
    let cursor = page["next_after"].as_str().unwrap();
    assert_eq!(page["last_event_id"], cursor);
    let rest = server
        .get(&format!("/v1/events?after={cursor}&until=2026-01-02T00:00:00Z"))
        .assert_status(200);
    assert_eq!(column(&rest["events"], "batch_id"), json!(["3000", "3000", "3000"]));
    assert!(server.unix().follow(early).take(2).all(|record| record["next_after"] == cursor));
    assert_eq!(
        server.get("/v1/events?until=2020-01-01T00:00:00Z").assert_status(200)["next_after"],
        json!(null)
    );
}

#[test]
fn since_is_inclusive_and_until_is_exclusive() {
    let server = start_server();
    let frontier = server.get("/v1/head").assert_status(200)["frontier_event_id"].take();
    for (bounds, events) in [
        ("since=2026-01-01T00:00:01Z", 5),
        ("since=2026-01-01T00:00:01.000000001Z", 3),
        ("since=2026-01-01T02:00:01%2B02:00", 5),
        ("since=2026-01-01+02:00:01%2B0200", 5),
        ("since=2026-01-01+00:00:01+UTC", 5),
        ("since=2026-01-01T00:00:01", 5),
        ("since=2027-01-01", 0),
        ("since=2027-01-01T00:00:00Z", 0),
        ("until=2026-01-01T00:00:01Z", 1),
        ("until=2026-01-01T00:00:01.0001Z", 3),
        ("until=1960-01-01T00:00:00Z", 0),
        ("since=2026-01-01T00:00:01Z&until=2025-12-31T23:00:03-01:00", 2),
    ] {
        let page = server.get(&format!("/v1/events?{bounds}")).assert_status(200);
        assert_eq!(page["events"].as_array().unwrap().len(), events, "{bounds}");
        let searched = if bounds.contains("until") { &page["last_event_id"] } else { &frontier };
        assert_eq!(&page["next_after"], searched);
        let mut newest = server.get(&format!("/v1/events?{bounds}&order=desc")).assert_status(200)
            ["events"]
            .take();
        newest.as_array_mut().unwrap().reverse();
        assert_eq!(newest, page["events"]);
    }
}

#[test]
fn volume_counts_events_in_equal_spans() {
    let server = start_server();
    let volume =
        |query| server.get(&format!("/v1/volume?{query}")).assert_status(200)["buckets"].take();
    let seconds = volume("since=2026-01-01T00:00:00Z&until=2026-01-01T00:00:03Z&buckets=3");
    assert_eq!(column(&seconds, "event_count"), json!([1, 2, 0]));
    assert_eq!(
        seconds[1],
        json!({"since": "2026-01-01T00:00:01.000Z", "until": "2026-01-01T00:00:02.000Z", "event_count": 2})
    );
    assert_eq!(column(&volume("buckets=2"), "event_count"), json!([3, 3]));
    assert_eq!(volume("since=2030-01-01T00:00:00Z"), json!([]));
    assert_eq!(volume("until=2020-01-01T00:00:00Z"), json!([]));
    for (query, buckets) in
        [("", 100), ("since=0000-01-01T00:00:00Z&until=9999-12-31T23:59:59Z&buckets=1000", 1000)]
    {
        let counts: Vec<u64> =
            serde_json::from_value(column(&volume(query), "event_count")).unwrap();
        assert_eq!((counts.len(), counts.iter().sum()), (buckets, 6));
    }
}

#[test]
fn an_empty_log_has_no_volume() {
    let volume = Server::new().get("/v1/volume").assert_status(200);
    assert_eq!(volume, json!({"buckets": [], "snapshot_through_event_id": null}));
}

#[test]
fn a_follower_keeps_to_bounds_that_lie_ahead() {
    let server = start_server();
    let mut records = server.unix().follow("since=2026-01-01T00:00:05Z&until=2026-01-01T00:00:07Z");
    assert_eq!(records.nth(1).unwrap()["type"], "caught_up");
    for millis in [4000, 5000, 7000] {
        server.env.millis.store(millis, SeqCst);
        server.append(batch("shop", &millis.to_string(), 1));
    }
    assert_eq!(column(&records.next().unwrap()["events"], "batch_id"), json!(["5000"]));
    wait_until(|| server.get_metric("follower_lag_events") == 0.0);
    server.begin_stop();
    assert_eq!(records.next().unwrap()["type"], "end");
}
