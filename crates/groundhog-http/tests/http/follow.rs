//! Following the log.

use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use groundhog_http::Limits;
use serde_json::{Value, json};

use crate::harness::{
    LATE_ID, LONG_TIMEOUT, SHORT_TIMEOUT, Server, batch, column, render_batch_with_payload,
    render_string, take_events, text, wait_until,
};

#[test]
fn a_snapshot_comes_first_then_live_events_then_the_end() {
    let server = Server::new();
    server.append(batch("shop", "old", 3));
    server.append(batch("bank", "old", 1));
    let page = server.get("/v1/events").assert_status(200);
    let (events, frontier) = (&page["events"], &page["next_after"]);
    let mut records = server.tcp().follow("source=shop&limit=2");
    let record = |phase, events: &[&Value], next_after: &Value, frontier: &Value| {
        json!({
            "type": "events",
            "phase": phase,
            "events": events,
            "last_event_id": events.last().unwrap()["event_id"],
            "next_after": next_after,
            "snapshot_through_event_id": frontier,
        })
    };
    let mut next = || records.next().unwrap();
    assert_eq!(
        next(),
        record("snapshot", &[&events[0], &events[1]], &events[1]["event_id"], frontier)
    );
    assert_eq!(next(), record("snapshot", &[&events[2]], frontier, frontier));
    assert_eq!(
        next(),
        json!({"type": "caught_up", "next_after": frontier, "snapshot_through_event_id": frontier, "snapshot": page["snapshot"]})
    );

    server.append(batch("bank", "new", 1));
    let id = server.append(batch("shop", "new", 1))["last_event_id"].take();
    let event = server.get(&format!("/v1/events/{}", text(&id))).assert_status(200);
    assert_eq!(next(), record("live", &[&event], &id, &id));

    server.stop();
    assert_eq!(next(), json!({"type": "end", "reason": "shutdown", "last_event_id": id}));
    assert_eq!(records.next(), None);
}

#[test]
fn an_empty_log_still_gives_a_snapshot_record() {
    let server = Server::new();
    let mut records = server.unix().follow("");
    assert_eq!(
        records.next().unwrap(),
        json!({"type": "events", "phase": "snapshot", "events": [], "next_after": null, "snapshot_through_event_id": null})
    );
    assert_eq!(records.next().unwrap()["type"], "caught_up");
    server.log.close().unwrap();
    let end = records.next().unwrap();
    assert_eq!(
        (&end["reason"], end.get("last_event_id")),
        (&json!("session_closed"), Some(&json!(null)))
    );
}

#[test]
fn head_request_returns_follow_headers_immediately() {
    let server = Server::new();
    for method in ["GET", "HEAD"] {
        let mut client = server.unix();
        let response = client.send(method, "/v1/events?follow=true", "").read_response_head();
        let headers = ["content-type", "cache-control", "connection"]
            .map(|name| response.header(name).unwrap());
        assert_eq!(
            (response.status, headers),
            (200, ["application/x-ndjson", "no-store", "close"])
        );
        assert_eq!(response.header("content-length"), None);
        if method == "HEAD" {
            client.assert_closed();
        }
    }
}

#[test]
fn followers_that_reconnect_during_writes_see_no_gap_and_no_repeat() {
    const BATCHES: usize = 150;
    let server = &Server::new();
    let queries =
        ["source=shop", "source=shop", "source=shop", "source=shop&limit=2", "source=shop&limit=2"];
    let follow = |seed: u64, query: &str| {
        let (mut random, mut seen) = (fastrand::Rng::with_seed(seed), Vec::<Value>::new());
        while seen.len() < 3 * BATCHES {
            let after = seen.last().map(|id| format!("&after={}", text(id))).unwrap_or_default();
            let requested_count = random.usize(1..60).min(3 * BATCHES - seen.len());
            let events = server.unix().follow(&format!("{query}{after}")).flat_map(take_events);
            seen.extend(events.take(requested_count).map(|mut event| event["event_id"].take()));
        }
        Value::from(seen)
    };
    thread::scope(|scope| {
        let followers: Vec<_> =
            (0..).zip(queries).map(|(n, query)| scope.spawn(move || follow(n, query))).collect();
        for n in 0..BATCHES {
            server.append(batch("shop", &n.to_string(), 3));
            server.append(batch("bank", &n.to_string(), 1));
            if n % 50 == 20 {
                server.log.seal().unwrap();
            }
        }
        let all =
            column(&server.get("/v1/events?source=shop").assert_status(200)["events"], "event_id");
        followers.into_iter().for_each(|follower| assert_eq!(follower.join().unwrap(), all));
    });
}

#[test]
fn a_cursor_beyond_the_log_rules_out_live_events_too() {
    let server = Server::new();
    let (plain, mut ahead) =
        (server.unix().follow(""), server.unix().follow(&format!("after={LATE_ID}")));
    assert_eq!(ahead.nth(1).unwrap()["next_after"], LATE_ID);
    let mut next_minute =
        server.unix().follow("after=019b76db-9260-7000-8000-000000000000").skip(2);
    for (batch_id, millis) in [("early", 0), ("late", 120_000)] {
        server.env.millis.store(millis, SeqCst);
        server.append(batch("shop", batch_id, 1));
    }
    assert_eq!(plain.flat_map(take_events).nth(1).unwrap()["batch_id"], "late");
    assert_eq!(column(&next_minute.next().unwrap()["events"], "batch_id"), json!(["late"]));
    wait_until(|| server.get_metric("follower_lag_events") == 0.0);
    server.stop();
    assert_eq!(ahead.next().unwrap()["type"], "end");
}

#[test]
fn idle_follower_heartbeat_reports_the_frontier() {
    let server = Server::with_limits(Limits { heartbeat: SHORT_TIMEOUT, ..Limits::default() });
    let mut records = server.unix().follow("source=shop");
    assert_eq!(records.nth(2).unwrap()["phase"], "live");
    let id = server.append(batch("bank", "b", 1))["last_event_id"].take();
    assert_eq!(
        records.find(|record| !record["next_after"].is_null()).unwrap(),
        json!({"type": "events", "phase": "live", "events": [], "next_after": id, "snapshot_through_event_id": id})
    );
}

#[test]
fn stalled_follower_lags_and_blocks_no_other_client() {
    let server = Server::with_limits(Limits { shutdown_grace: SHORT_TIMEOUT, ..Limits::default() });
    let [late, _never, prompt] = [(); 3].map(|()| server.unix().follow(""));
    let mut prompt = prompt.flat_map(take_events);
    for n in 0..100 {
        server.append(render_batch_with_payload(&n.to_string(), &render_string(100_000)));
        assert_eq!(prompt.next().unwrap()["batch_id"], n.to_string());
    }
    // What the server has not read from the log, it does not hold.
    assert!(server.get_metric("follower_lag_events") > 50.0);
    let batch_ids = late.flat_map(take_events).take(100).map(|mut event| event["batch_id"].take());
    assert!(batch_ids.eq((0..100).map(|n| json!(n.to_string()))));
    server.stop();
}

#[test]
fn follower_over_the_limit_gets_429_until_one_disconnects() {
    let server =
        Server::with_limits(Limits { followers: 1, heartbeat: LONG_TIMEOUT, ..Limits::default() });
    let seated = server.unix().follow("");
    server
        .get("/v1/events?follow=true")
        .assert_message_contains("followers")
        .assert_error(429, "overloaded");
    drop(seated);
    wait_until(|| server.get_metric("followers") == 0.0);
    assert_eq!(server.tcp().follow("").nth(1).unwrap()["type"], "caught_up");
    wait_until(|| server.get_metric("followers") == 0.0);
}
