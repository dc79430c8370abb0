//! `kill -9` under load, with segments so small that many kills land in a seal or a merge.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Connection, Fixture, batch, extract_events, wait_until};

const ROUNDS: usize = 100;

struct Request {
    /// Unique, and in the payload of each of its events.
    name: String,
    events: usize,
    /// Whether it goes to `/events`, with a different source for each event.
    mixed: bool,
    response: Option<Value>,
}

impl Request {
    fn path_and_body(&self) -> (&str, Value) {
        let event =
            |n| json!({"source": format!("s{}", n % 3), "payload": {"of": self.name, "n": n}});
        match self.mixed {
            true => ("/events", (0..self.events).map(event).collect()),
            false => ("/v1/events", batch("shop", &self.name, self.events)),
        }
    }
}

/// Sends requests until the server is gone.
fn load(
    socket: &Path,
    name: &str,
    mixed: bool,
    seed: u64,
    response_count: &AtomicUsize,
) -> Vec<Request> {
    let (mut random, mut sent) = (fastrand::Rng::with_seed(seed), Vec::new());
    let Ok(mut client) = Connection::unix(socket) else { return sent };
    loop {
        let name = format!("{name}-{}", sent.len());
        let mut request = Request { name, events: random.usize(2..12), mixed, response: None };
        let (path, body) = request.path_and_body();
        let outcome = client.try_post(path, &body);
        match &outcome {
            Ok((200 | 201, response)) => request.response = Some(response.clone()),
            Ok((429, _)) | Err(_) => {}
            Ok(other) => panic!("{other:?}"),
        }
        response_count.fetch_add(request.response.is_some().into(), Ordering::Relaxed);
        sent.push(request);
        if outcome.is_err() {
            return sent;
        }
    }
}

/// Kills a server within its first moments, which it spends recovering from the last kill.
fn kill_while_starting(fixture: &Fixture, after: Duration) {
    let mut child = fixture.command("serve").stderr(Stdio::null()).spawn().unwrap();
    thread::sleep(after);
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None, "the server had already exited");
}

#[test]
fn every_receipt_holds_no_request_is_partial_and_a_follower_resumes() {
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 8192");
    let mut random = fastrand::Rng::with_seed(9);
    let (mut requests, mut followed) = (Vec::new(), Vec::<Value>::new());
    for round in 0..ROUNDS {
        kill_while_starting(&fixture, Duration::from_micros(random.u64(..20_000)));
        let server = fixture.serve("serve");
        let cursor = followed.last().and_then(|event| event["event_id"].as_str());
        let follower = server.connect().follow_after(cursor);
        let (socket, response_count) = (&server.socket.clone(), &AtomicUsize::new(0));
        thread::scope(|scope| {
            scope.spawn(|| followed.extend(extract_events(follower)));
            let clients = [0, 1, 2, 3].map(|n| {
                let (name, seed) = (format!("r{round}-c{n}"), random.u64(..));
                scope.spawn(move || load(socket, &name, n % 2 == 1, seed, response_count))
            });
            let enough = random.usize(1..50);
            wait_until("receipts", || {
                (response_count.load(Ordering::Relaxed) >= enough).then_some(())
            });
            server.kill();
            requests.extend(clients.into_iter().flat_map(|client| client.join().unwrap()));
        });
    }

    let server = fixture.serve("serve");
    let mut client = server.connect();
    let log = client.replay();
    assert!(followed.len() > log.len() / 2, "{} of {} were followed", followed.len(), log.len());
    assert!(log.starts_with(&followed), "the follower saw another history");
    let mut places = HashMap::<_, Vec<_>>::new();
    for (index, event) in log.iter().enumerate() {
        places.entry(event["payload"]["of"].as_str().unwrap()).or_default().push(index);
    }
    for request in &requests {
        let name = request.name.as_str();
        let Some(places) = places.remove(name) else {
            assert_eq!(request.response, None, "{name} was acknowledged and is gone");
            continue;
        };
        let (first, last) = (places[0], places[0] + request.events - 1);
        assert_eq!(places, Vec::from_iter(first..=last), "{name} is not whole");
        assert!(
            (first..=last).all(|at| log[at]["payload"]["n"] == at - first),
            "{name} is shuffled"
        );
        match request.response.clone() {
            Some(events) if request.mixed => assert_eq!(events[0]["id"], (first + 1).to_string()),
            Some(mut receipt) => {
                assert_eq!(receipt["first_event_id"], log[first]["event_id"]);
                assert_eq!(receipt["last_event_id"], log[last]["event_id"]);
                receipt["status"] = "duplicate".into();
                assert_eq!(client.append(&request.path_and_body().1), receipt);
            }
            None if request.mixed => {}
            None => assert_eq!(client.append(&request.path_and_body().1)["status"], "duplicate"),
        }
    }
    assert!(places.is_empty(), "nobody sent {places:?}");
    server.stop();

    let report = fixture.run("verify --chain").assert_success().json();
    assert_eq!(report["events_checked"], log.len());
    assert!(report["segments_checked"].as_u64() > Some(20), "{report}");
}
