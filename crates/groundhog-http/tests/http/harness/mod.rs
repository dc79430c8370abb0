//! A server on a temporary log, a raw HTTP client, and fault injection.

mod client;
mod server;
mod sim_env;

use std::thread::sleep;
use std::time::{Duration, Instant};

pub(crate) use client::{Client, Response};
use serde_json::{Value, json};
pub(crate) use server::Server;

/// The timeout of every wait. It only turns a hang into a failure.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(60);
/// For a limit that a test wants to run into.
pub(crate) const SHORT_TIMEOUT: Duration = Duration::from_millis(100);
/// For a limit that must not be the reason why a test passes.
pub(crate) const LONG_TIMEOUT: Duration = Duration::from_secs(3600);

pub(crate) const EARLY_ID: &str = "00000000-0000-7000-8000-000000000000";
pub(crate) const LATE_ID: &str = "ffffffff-ffff-7fff-bfff-ffffffffffff";

pub(crate) fn event(stream: &str, record_key: &str, payload: Value) -> Value {
    json!({"stream": stream, "record_key": record_key, "kind": "upserted", "payload": payload})
}

/// A batch for the stream `items`, with the keys `k0`, `k1`… and the payloads 0, 1…
pub(crate) fn batch(source: &str, batch_id: &str, events: usize) -> Value {
    let events: Vec<_> = (0..events).map(|n| event("items", &format!("k{n}"), json!(n))).collect();
    json!({"source": source, "batch_id": batch_id, "events": events})
}

/// The text of a batch of one event, whose payload is `payload` as it stands.
pub(crate) fn render_batch_with_payload(batch_id: &str, payload: &str) -> String {
    let event = format!(r#"{{"stream":"s","record_key":"k","kind":"k","payload":{payload}}}"#);
    format!(r#"{{"source":"shop","batch_id":"{batch_id}","events":[{event}]}}"#)
}

pub(crate) fn render_string(bytes: usize) -> String {
    format!("\"{}\"", "x".repeat(bytes - 2))
}

pub(crate) fn with(mut object: Value, name: &str, value: Value) -> Value {
    object[name] = value;
    object
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// One member of each object in an array.
pub(crate) fn column(objects: &Value, name: &str) -> Value {
    objects.as_array().unwrap().iter().map(|object| object[name].clone()).collect()
}

pub(crate) fn names(object: &Value) -> Vec<&str> {
    let mut names: Vec<_> = object.as_object().unwrap().keys().map(String::as_str).collect();
    names.sort_unstable();
    names
}

#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < TIMEOUT, "condition not met within {TIMEOUT:?}");
        sleep(Duration::from_millis(2));
    }
}

/// The events of a follow record, of whatever type.
pub(crate) fn take_events(mut record: Value) -> Vec<Value> {
    record["events"].as_array_mut().map(std::mem::take).unwrap_or_default()
}
