//! Clients that race.

use std::sync::Barrier;
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Server, batch, with};

const CLIENTS: usize = 8;
const ROUNDS: usize = 10;

/// Sends a batch from each client at once. Returns each status or error code, sorted.
fn send_concurrently(server: &Server, batch_of: impl Fn(usize) -> Value) -> Vec<String> {
    let start = &Barrier::new(CLIENTS);
    let mut outcomes: Vec<_> = thread::scope(|scope| {
        let racers: [_; CLIENTS] = std::array::from_fn(|index| {
            let (mut client, batch) = (server.unix(), batch_of(index));
            scope.spawn(move || {
                start.wait();
                let response = client.post("/v1/events", batch);
                let answer = response.assert_status(response.status);
                answer["status"].as_str().or(answer["error"].as_str()).unwrap().to_owned()
            })
        });
        racers.map(|racer| racer.join().unwrap()).into()
    });
    outcomes.sort_by_key(|outcome| outcome != "committed");
    outcomes
}

fn assert_one_winner(the_rest: &str) -> Vec<&str> {
    [vec!["committed"], vec![the_rest; CLIENTS - 1]].concat()
}

#[test]
fn one_client_wins_a_batch_id() {
    let server = Server::new();
    for round in 0..ROUNDS {
        let id = round.to_string();
        assert_eq!(
            send_concurrently(&server, |_| batch("same", &id, 1)),
            assert_one_winner("duplicate")
        );
        let differing = |index| {
            let mut batch = batch("differing", &id, 1);
            batch["events"][0]["payload"] = json!(index);
            batch
        };
        assert_eq!(send_concurrently(&server, differing), assert_one_winner("batch_id_conflict"));
    }
    assert_eq!(server.get_event_count(), 2 * ROUNDS as u64);
}

#[test]
fn one_client_wins_a_precondition() {
    let server = Server::new();
    for round in 0..ROUNDS {
        let last = server.get("/v1/head").assert_status(200)["frontier_event_id"].take();
        let (name, precondition, conflict) = if round % 2 == 0 {
            let precondition = json!({"stream": "items", "expected_frontier": last});
            ("stream_precondition", precondition, "stream_frontier_conflict")
        } else {
            let preconditions =
                json!([{"stream": "items", "record_key": "k0", "expected_event_id": last}]);
            ("record_preconditions", preconditions, "record_conflict")
        };
        let guarded =
            |index| with(batch("shop", &format!("{round}/{index}"), 1), name, precondition.clone());
        assert_eq!(send_concurrently(&server, guarded), assert_one_winner(conflict));
    }
    assert_eq!(server.get_event_count(), ROUNDS as u64);
}
