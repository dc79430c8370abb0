//! Clients that race each other.

use std::sync::Barrier;
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Fixture, Server, batch};

const CLIENTS: usize = 12;
const ROUNDS: usize = 25;

/// Sends every client's batch at once. Returns the one new receipt, and the other responses.
fn race(server: &Server, batch_of: impl Fn(usize) -> Value) -> (Value, Vec<Value>) {
    let start = Barrier::new(CLIENTS);
    let responses: Vec<_> = thread::scope(|scope| {
        let racers = (0..CLIENTS).map(|n| {
            let (mut client, batch, start) = (server.connect(), batch_of(n), &start);
            scope.spawn(move || {
                start.wait();
                client.post("/v1/events", &batch).1
            })
        });
        racers.collect::<Vec<_>>().into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    let (mut won, lost): (Vec<_>, _) =
        responses.into_iter().partition(|a| a["status"] == "committed");
    assert_eq!(won.len(), 1, "{won:?} {lost:?}");
    (won.remove(0), lost)
}

#[test]
fn one_copy_of_a_batch_commits_and_the_rest_get_its_receipt() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    for round in 0..ROUNDS {
        let (mut receipt, others) = race(&server, |_| batch("shop", &format!("b{round}"), 2));
        receipt["status"] = "duplicate".into();
        assert_eq!(others, vec![receipt; CLIENTS - 1]);
    }
    assert_eq!(server.connect().replay().len(), 2 * ROUNDS);
}

#[test]
fn one_client_wins_a_batch_id() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    let mut events = 0;
    for round in 0..ROUNDS {
        let (receipt, others) = race(&server, |n| batch("shop", &format!("b{round}"), n + 1));
        assert!(
            others.iter().all(|response| response["error"] == "batch_id_conflict"),
            "{others:?}"
        );
        events += receipt["events"].as_u64().unwrap();
    }
    assert_eq!(server.connect().replay().len() as u64, events);
}

/// `guard` puts the precondition in a batch; losers must be told of the winner in `actual`.
fn one_client_wins(guard: impl Fn(&mut Value, &Value), error: &str, actual: &str) {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    let mut last = Value::Null;
    for round in 0..ROUNDS {
        let (receipt, others) = race(&server, |n| {
            let mut batch = batch("shop", &format!("b{round}-{n}"), 1);
            guard(&mut batch, &last);
            batch
        });
        last = receipt["last_event_id"].clone();
        assert!(others.iter().all(|a| a["error"] == error && a[actual] == last), "{others:?}");
    }
    assert_eq!(server.connect().replay().len(), ROUNDS);
}

#[test]
fn one_client_wins_a_stream_precondition() {
    let guard = |batch: &mut Value, last: &Value| {
        batch["stream_precondition"] = json!({"stream": "items", "expected_frontier": last});
    };
    one_client_wins(guard, "stream_frontier_conflict", "actual_frontier");
}

#[test]
fn one_client_wins_a_record_precondition() {
    let guard = |batch: &mut Value, last: &Value| {
        batch["record_preconditions"] =
            json!([{"stream": "items", "record_key": "k0", "expected_event_id": last}]);
    };
    one_client_wins(guard, "record_conflict", "actual_event_id");
}
