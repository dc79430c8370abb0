//! Finite pages, their cursors, and single events.

use groundhog_http::Settings;
use serde_json::{Value, json};

use crate::harness::{EARLY_ID, LATE_ID, Server, batch, column, event, names, text};

#[test]
fn an_empty_log_has_null_cursors() {
    let server = Server::new();
    let head = server.get("/v1/head").assert_status(200);
    let genesis = groundhog_canon::genesis();
    assert_eq!(
        head,
        json!({"frontier_event_id": null, "frontier_event_count": 0, "chain_head": genesis})
    );
    assert_eq!(
        server.get("/v1/events").assert_status(200),
        json!({"events": [], "next_after": null, "snapshot_through_event_id": null, "snapshot": head})
    );
    assert_eq!(
        server.get(&format!("/v1/events?after={EARLY_ID}")).assert_status(200)["next_after"],
        EARLY_ID
    );
}

#[test]
fn next_after_says_how_far_the_scan_went() {
    let server = Server::with(Settings { default_limit: 2, max_limit: 5, ..Settings::default() });
    server.append(batch("shop", "b", 3));
    let frontier = server.append(batch("bank", "b", 1))["last_event_id"].take();

    let cut = server.get("/v1/events?source=shop&follow=false").assert_status(200);
    assert_eq!(
        names(&cut),
        ["events", "last_event_id", "next_after", "snapshot", "snapshot_through_event_id"]
    );
    assert_eq!(column(&cut["events"], "payload"), json!([0, 1]));
    assert_eq!([&cut["next_after"], &cut["last_event_id"]], [&cut["events"][1]["event_id"]; 2]);
    assert_eq!(cut["snapshot"], server.get("/v1/head").assert_status(200));

    let rest = server
        .get(&format!("/v1/events?source=shop&after={}", text(&cut["next_after"])))
        .assert_status(200);
    assert_eq!(column(&rest["events"], "payload"), json!([2]));
    assert_eq!(rest["last_event_id"], rest["events"][0]["event_id"]);
    assert_eq!([&rest["next_after"], &rest["snapshot_through_event_id"]], [&frontier; 2]);

    let none = server.get("/v1/events?kind=deleted").assert_status(200);
    assert_eq!((none.get("last_event_id"), &none["next_after"]), (None, &frontier));
    assert_eq!(
        server.get(&format!("/v1/events?after={LATE_ID}")).assert_status(200)["next_after"],
        LATE_ID
    );
    server
        .get("/v1/events?limit=6")
        .assert_message_contains("1 to 5")
        .assert_error(400, "invalid_replay_request");
}

#[test]
fn paging_in_either_order_agrees_with_a_plain_filter() {
    const FILTERS: [(&str, [&str; 2]); 4] = [
        ("source", ["a", "b"]),
        ("stream", ["s", "t"]),
        ("record_key", ["k", "l"]),
        ("kind", ["x", "y"]),
    ];
    let server = Server::new();
    let mut random = fastrand::Rng::with_seed(7);
    for n in 0..40 {
        let source = FILTERS[0].1[random.usize(..2)];
        let mut events = vec![json!({"payload": n}); random.usize(1..6)];
        for event in &mut events {
            FILTERS[1..]
                .iter()
                .for_each(|(name, values)| event[name] = json!(values[random.usize(..2)]));
        }
        server.append(json!({"source": source, "batch_id": n.to_string(), "events": events}));
        if n == 25 {
            server.log.seal().unwrap();
        }
    }
    let mut client = server.unix();
    let all = client.get("/v1/events").assert_status(200)["events"].take();
    let all = all.as_array().unwrap();
    assert_eq!(all.len() as u64, server.get_event_count());

    for _ in 0..60 {
        let (mut query, mut expected) = (format!("limit={}", random.usize(1..30)), all.clone());
        for (name, values) in FILTERS {
            if let Some(value) = values.get(random.usize(..5)) {
                query += &format!("&{name}={value}");
                expected.retain(|event| event[name] == *value);
            }
        }
        let newest_first = random.bool();
        if newest_first {
            query += "&order=desc";
            expected.reverse();
        }
        let (mut found, mut cursor) = (Vec::<Value>::new(), String::new());
        loop {
            let mut page = client.get(&format!("/v1/events?{query}{cursor}")).assert_status(200);
            found.append(page["events"].as_array_mut().unwrap());
            assert_ne!(page.get("next_after").is_some(), newest_first);
            cursor = match (&page["next_before"], &page["next_after"]) {
                (Value::String(id), _) => format!("&before={id}"),
                (_, Value::String(id)) if page["snapshot_through_event_id"] != *id => {
                    format!("&after={id}")
                }
                _ => break,
            };
        }
        assert_eq!(found, expected, "{query}");
    }
}

#[test]
fn newest_first_takes_bounds_that_are_not_in_the_log() {
    let server = Server::new();
    let first = server.append(batch("shop", "b", 3))["first_event_id"].take();
    let payloads = |bound: String| {
        let page = server.get(&format!("/v1/events?order=desc&limit=3&{bound}")).assert_status(200);
        assert_eq!(page.get("next_before"), Some(&json!(null)));
        column(&page["events"], "payload")
    };
    assert_eq!(payloads(format!("before={LATE_ID}")), json!([2, 1, 0]));
    assert_eq!(payloads(format!("before={EARLY_ID}")), json!([]));
    assert_eq!(payloads(format!("after={}", text(&first))), json!([2, 1]));
}

#[test]
fn query_values_are_form_decoded() {
    let server = Server::new();
    let events = [event("s", "a b&é", json!(1)), event("s", "a+b&é", json!(2))];
    server.append(json!({"source": "shop", "batch_id": "b", "events": events}));
    for (key, payload) in [("a+b%26%C3%A9", 1), ("a%20b%26%c3%a9", 1), ("a%2Bb%26%C3%A9", 2)] {
        let page = server.get(&format!("/v1/events?record_key={key}&")).assert_status(200);
        assert_eq!(column(&page["events"], "payload"), json!([payload]));
    }
}

#[test]
fn one_event_is_found_by_its_id() {
    let server = Server::new();
    server.append(batch("shop", "b", 3));
    for event in server.get("/v1/events").assert_status(200)["events"].as_array().unwrap() {
        assert_eq!(
            server.get(&format!("/v1/events/{}", text(&event["event_id"]))).assert_status(200),
            *event
        );
    }
    for absent in [EARLY_ID, LATE_ID] {
        server.get(&format!("/v1/events/{absent}")).assert_error(404, "event_not_found");
    }
}

#[test]
fn head_gives_the_status_and_headers_of_get() {
    let server = Server::new();
    server.append(batch("shop", "b", 3));
    let mut client = server.unix();
    for path in [
        "/v1/events",
        "/v1/events?limit=0",
        "/v1/streams",
        "/v1/head",
        "/events/1",
        "/events/9",
        "/none",
    ] {
        // A body after the first response would be taken for the second.
        let [head, get] = ["HEAD", "GET"].map(|method| {
            let mut response = client.call(method, path, "");
            response.headers.retain(|(name, _)| name != "date");
            (response.status, response.headers)
        });
        assert_eq!(head, get, "{path}");
    }
}
