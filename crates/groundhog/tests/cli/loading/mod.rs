//! `groundhog append`.

mod containers;
mod encodings;
mod fields;
mod forms;
mod kills;
mod numbers;
mod proxy;
mod reruns;
mod sync;
mod times;

use std::ops::Range;

use serde_json::{Value, json};

use crate::harness::{CommandOutput, Fixture};

const APPEND: &str = "append --source shop --stream items";

/// Runs `test` on a log with no server, and on another with one.
fn run_with_and_without_server(test: impl Fn(&Fixture)) {
    for is_served in [false, true] {
        let fixture = Fixture::with_config("");
        let _server = is_served.then(|| fixture.serve("serve"));
        test(&fixture);
    }
}

/// Runs `append` on a file named `in` that has `content`.
fn append_input(fixture: &Fixture, flags: &str, content: impl AsRef<[u8]>) -> CommandOutput {
    fixture.write("in", content);
    fixture.run(&format!("{APPEND} {flags} in"))
}

/// Loads `content` into a new log, and returns these `fields` of each event.
#[track_caller]
fn load_input(flags: &str, content: impl AsRef<[u8]>, fields: &[&str]) -> Vec<Value> {
    let fixture = Fixture::with_config("");
    append_input(&fixture, flags, content).assert_success();
    read_events(&fixture, fields)
}

/// NDJSON with a record for each ID.
fn records(ids: Range<u32>, version: u32) -> String {
    ids.map(|id| format!("{}\n", json!({"id": id, "version": version}))).collect()
}

/// Each event of the source `shop`, as an array of these fields.
fn read_events(fixture: &Fixture, fields: &[&str]) -> Vec<Value> {
    let events = fixture.run("read --source shop").assert_success().lines();
    events.iter().map(|event| fields.iter().map(|field| event[field].clone()).collect()).collect()
}

fn count(fixture: &Fixture) -> u64 {
    fixture.run("head").json()["frontier_event_count"].as_u64().unwrap()
}
