//! Clients that page through the log, for whom the server reads ahead.

use std::sync::atomic::Ordering::SeqCst;

use groundhog_domain::EraseRequest;
use serde_json::{Value, json};

use crate::harness::{Server, batch, column, text};

/// Enough events for a page to be worth reading ahead.
const PAGE: usize = 100;

/// The next page after `after`, which it moves on.
fn read_next_page(server: &Server, filter: &str, after: &mut String) -> Value {
    let mut page =
        server.get(&format!("/v1/events?limit={PAGE}{filter}{after}")).assert_status(200);
    *after = format!("&after={}", text(&page["next_after"]));
    page["events"].take()
}

#[test]
fn clients_at_the_same_cursor_each_get_their_own_page() {
    let server = Server::new();
    for number in 0..6 {
        server.append(batch(["shop", "bank"][number / 4], &format!("b{number}"), 2 * PAGE));
    }
    let whole = server.get("/v1/events?limit=10000").assert_status(200)["events"].take();
    let whole = whole.as_array().unwrap();
    let mut after = String::new();
    for start in (0..8 * PAGE).step_by(PAGE) {
        assert_eq!(
            read_next_page(&server, "&source=bank", &mut after.clone()),
            json!(whole[8 * PAGE..][..PAGE])
        );
        let mut short = server.get(&format!("/v1/events?limit=7{after}")).assert_status(200);
        assert_eq!(short["events"].take(), json!(whole[start..][..7]));
        let simple = server.get(&format!("/events?limit={PAGE}&after={start}")).assert_status(200);
        let ids = (start + 1..=start + PAGE).map(|id| id.to_string());
        assert_eq!(column(&simple, "id"), json!(ids.collect::<Vec<_>>()));
        assert_eq!(read_next_page(&server, "", &mut after), json!(whole[start..][..PAGE]));
    }
}

#[test]
fn a_page_shows_what_was_appended_or_erased_since_the_one_before() {
    let (server, mut after) = (Server::new(), String::new());
    server.append(batch("shop", "a", 5 * PAGE + 1));
    (0..3).for_each(|_| _ = read_next_page(&server, "&source=shop", &mut after));

    let key = format!("k{}", 3 * PAGE);
    let erasure = json!({"source": "shop", "stream": "items", "record_key": key});
    server.post("/v1/erasures", erasure).assert_status(200);
    assert_eq!(read_next_page(&server, "&source=shop", &mut after)[0]["erased"], true);

    read_next_page(&server, "&source=shop", &mut after);
    server.append(batch("shop", "b", PAGE));
    assert_eq!(read_next_page(&server, "&source=shop", &mut after)[PAGE - 1]["batch_id"], "b");
}

#[test]
fn prefetched_page_respects_a_new_until() {
    let (server, mut after) = (Server::new(), String::new());
    server.append(batch("shop", "a", 3 * PAGE + 10));
    server.env.millis.store(2000, SeqCst);
    server.append(batch("shop", "b", 2 * PAGE));
    (0..3).for_each(|_| _ = read_next_page(&server, "", &mut after));
    let page = read_next_page(&server, "&until=2026-01-01T00:00:01Z", &mut after);
    assert_eq!(column(&page, "batch_id"), json!(vec!["a"; 10]));
}

#[test]
fn erasure_outside_http_invalidates_a_prefetched_page() {
    let (server, mut after) = (Server::new(), String::new());
    server.append(batch("shop", "a", 5 * PAGE));
    (0..3).for_each(|_| _ = read_next_page(&server, "", &mut after));
    server.log.erase(EraseRequest::source("shop".parse().unwrap())).unwrap();
    assert_eq!(column(&read_next_page(&server, "", &mut after), "erased"), json!(vec![true; PAGE]));
}
