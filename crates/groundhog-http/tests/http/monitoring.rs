//! The metrics and the OpenAPI document.

use serde_json::json;

use crate::harness::{Server, batch, column, names};

#[test]
fn metrics_count_what_happened() {
    let server = Server::new();
    server.append(batch("shop", "a", 2));
    server.append(batch("shop", "b", 3));
    server.get("/none").assert_status(404);
    let _follower = server.unix().follow("");
    for (name, value) in [
        ("appended_batches_total", 2.0),
        ("appended_events_total", 5.0),
        ("events", 5.0),
        ("flush_seconds_count", 2.0),
        (r#"flush_seconds_bucket{le="+Inf"}"#, 2.0),
        (r#"request_seconds_count{route="append"}"#, 2.0),
        (r#"responses_total{status="404"}"#, 1.0),
        ("queued_batches", 0.0),
        ("followers", 1.0),
        ("segments", 0.0),
        ("disk_free_bytes", (1_u64 << 40) as f64),
    ] {
        assert_eq!(server.get_metric(name), value, "{name}");
    }
    assert!(server.get_metric("appended_bytes_total") > 0.0);
}

#[test]
fn the_openapi_document_resolves_and_names_the_members_that_are_sent() {
    let server = Server::new();
    let receipt = server.append(batch("shop", "b", 1));
    let response = server.get("/openapi.json");
    let document = response.assert_status(200);
    for rest in response.text().split(r##""$ref":"#"##).skip(1) {
        let pointer = rest.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
    let by_id = &document["paths"]["/events/{id}"]["get"];
    assert_eq!(column(&by_id["parameters"], "in"), json!(["path"]));
    assert_eq!(
        names(&by_id["responses"]),
        ["200", "400", "401", "403", "404", "429", "500", "503"]
    );

    let get = |path| server.get(path).assert_status(200);
    for (schema, answer) in [
        ("Receipt", receipt),
        ("Page", get("/v1/events")),
        ("Page", get("/v1/events?order=desc")),
        ("Event", get("/v1/events")["events"][0].take()),
        ("Head", get("/v1/head")),
        ("Streams", get("/v1/streams")),
        ("Volume", get("/v1/volume")),
        ("SimpleEvent", get("/events/1")),
        (
            "Retirement",
            server.post("/v1/sources/retire", json!({"source": "shop"})).assert_status(200),
        ),
        ("Sealed", server.post("/v1/seal", "").assert_status(200)),
    ] {
        let schema = &document["components"]["schemas"][schema];
        let (sent, known) = (names(&answer), names(&schema["properties"]));
        assert!(sent.iter().all(|name| known.contains(name)), "{answer}");
        let required = schema["required"].as_array().unwrap();
        assert!(required.iter().all(|name| sent.iter().any(|sent| name == sent)), "{answer}");
    }
}
