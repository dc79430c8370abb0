//! Listing events without their payloads.

use serde_json::json;

use crate::harness::{
    Server, batch, column, render_batch_with_payload, render_string, text, wait_until,
};

#[test]
fn previews_are_paged_by_position_and_filtered_as_a_replay_is() {
    let server = Server::new();
    server.append(batch("shop", "b", 3));
    server.append(batch("bank", "b", 2));
    for (query, positions, more) in [
        ("", json!([1, 2, 3, 4, 5]), false),
        ("order=desc&limit=2", json!([5, 4]), true),
        ("order=desc&limit=2&through=2", json!([2, 1]), false),
        ("from=2&through=4&limit=2", json!([2, 3]), true),
        ("record_key=k1&order=desc", json!([5, 2]), false),
        ("source=shop&from=3&through=99", json!([3]), false),
        ("from=9", json!([]), false),
        ("through=0&order=desc", json!([]), false),
        ("from=4&through=2&order=desc", json!([]), false),
        ("until=2020-01-01T00:00:00Z", json!([]), false),
    ] {
        let page = server.get(&format!("/v1/previews?{query}")).assert_status(200);
        assert_eq!(column(&page["previews"], "position"), positions, "{query}");
        assert_eq!(page["more"], more, "{query}");
        assert_eq!(page["snapshot"], server.get("/v1/head").assert_status(200));
    }
    let (previews, replay) = (
        server.get("/v1/previews").assert_status(200),
        server.get("/v1/events").assert_status(200),
    );
    for name in ["event_id", "source", "stream", "record_key", "kind", "observed_at"] {
        assert_eq!(column(&previews["previews"], name), column(&replay["events"], name));
    }
    server
        .get("/v1/previews?limit=1001")
        .assert_message_contains("limit")
        .assert_error(400, "invalid_request");
}

#[test]
fn a_preview_has_the_start_of_a_payload_and_a_page_reads_a_bounded_amount() {
    let server = Server::new();
    server.append(render_batch_with_payload("accents", &format!("\"{}\"", "é".repeat(200))));
    for n in 0..4 {
        server.append(render_batch_with_payload(&n.to_string(), &render_string(22 << 20)));
    }
    let response = server.get("/v1/previews");
    let page = response.assert_status(200);
    assert!(response.body.len() < 4096);
    assert_eq!(text(&page["previews"][0]["payload_start"]), format!("\"{}", "é".repeat(127)));
    let sizes = json!([402, 22 << 20, 22 << 20, 22 << 20]);
    assert_eq!((column(&page["previews"], "payload_bytes"), &page["more"]), (sizes, &json!(true)));
}

#[test]
fn previews_report_erasing_until_payloads_are_removed() {
    let server = Server::new();
    server.append(render_batch_with_payload("large", &render_string(4 << 20)));
    std::thread::scope(|scope| {
        scope.spawn(|| server.post("/v1/erasures", json!({"source": "shop"})).assert_status(200));
        wait_until(|| {
            let page = server.get("/v1/previews?source=system").assert_status(200);
            page["previews"] != json!([]) && page.get("erasing").is_none()
        });
        assert_eq!(server.get("/v1/previews").assert_status(200)["previews"][0]["erased"], true);
    });
}

#[test]
fn pin_limits_previews_to_the_events_that_a_pinned_query_reads() {
    let server = Server::new();
    server.append(batch("default", "b", 3));
    let first = server.get("/v1/previews").assert_status(200)["previews"][0].take();
    let observed_at = text(&first["observed_at"]);
    let without_offset = observed_at.trim_end_matches('Z').replace('T', "%20");
    for (pin, expected_count) in [
        ("2", 2),
        (observed_at, 3),
        (&without_offset, 3),
        (&format!("{without_offset}999%20UTC"), 3),
        (&format!("{without_offset}%2B0001"), 0),
        ("2020-01-01", 0),
        ("9999-12-31T23:59:59.999Z", 3),
    ] {
        let page = server.get(&format!("/v1/previews?pin=@{pin}")).assert_status(200);
        assert_eq!(page["previews"].as_array().unwrap().len(), expected_count, "{pin}");
        let result = server.post(&format!("/api/v1/t/default/query?snapshot=@{pin}"), "log()");
        assert_eq!(result.assert_status(200)["affected"], expected_count, "{pin}");
    }
    for pin in ["before", "@yesterday", "@2026-02-30"] {
        server
            .get(&format!("/v1/previews?pin={pin}"))
            .assert_message_contains("pin")
            .assert_error(400, "invalid_request");
    }
}
