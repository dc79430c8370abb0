//! `export`, `import` and `backup`.

mod backup;
mod erasures;
mod export;
mod formats;
mod import;
mod kills;

use serde_json::{Value, json};

use crate::harness::{Fixture, Server, batch};

/// A served log of many segments, with every kind of event that the log's own rules cover.
fn create_busy_log(batches: usize) -> (Fixture, Server) {
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 65536");
    let server = fixture.serve("serve");
    let mut client = server.connect();
    for n in 0..batches {
        client.append(&batch(["shop", "crm"][n % 2], &format!("b{n}"), 100));
    }
    let odd = json!({
        "stream": "notes", "record_key": "\"clé\"\n", "kind": "a\\b",
        "occurred_at": "2026-07-14T16:30:00.50Z", "payload": [1e21, 0.1, "\u{2028}", null],
    });
    let empty = json!({"stream": "notes", "record_key": "k", "kind": "k", "payload": null});
    client.append(&json!({"source": "old", "batch_id": "odd", "events": [odd, empty]}));
    let entries = json!([{"source": "a", "payload": 1}, {"source": "b", "payload": 2}]);
    assert_eq!(client.post("/events", &entries).0, 201);
    fixture.run("retire old").assert_success();
    fixture.write("script.txt", "tenant fork shop trial\n");
    fixture.run("run script.txt").assert_success();
    (fixture, server)
}

/// The head of a log that passes every check. `flags` pick the log.
#[track_caller]
fn verify_and_get_head(fixture: &Fixture, flags: &str) -> Value {
    fixture.run(&format!("verify --chain {flags}")).assert_success();
    fixture.run(&format!("head {flags}")).assert_success().json()
}

#[track_caller]
fn read_export(fixture: &Fixture, flags: &str) -> String {
    fixture.run(&format!("export --output compared.ndjson {flags}")).assert_success();
    fixture.read("compared.ndjson")
}
