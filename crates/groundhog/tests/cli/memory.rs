//! What greedy and lazy clients can make the server hold, by the kernel's count.

use std::sync::{Barrier, Mutex, PoisonError};
use std::thread;

use hyper::body::{Buf, Bytes};

use crate::harness::{Fixture, batch, extract_events, wait_until};

const BODY_BYTES: usize = 32 << 20;

/// The memory tests run one at a time, so that the tests fit a small machine.
static MEMORY_TEST_LOCK: Mutex<()> = Mutex::new(());

/// A batch of one event, up to its payload and the `}]}` that closes it.
fn opening(batch_number: usize) -> Bytes {
    let event = r#"{"stream":"s","record_key":"k","kind":"k","payload":"#;
    format!(r#"{{"source":"shop","batch_id":"{batch_number:04}","events":[{event}"#).into()
}

/// Sends one payload in a hundred batches at once. Each gets `expected_status` or 429.
fn send_large_requests(payload: &str, expected_status: u16) {
    let _turn = MEMORY_TEST_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let padding = " ".repeat(BODY_BYTES - opening(0).len() - payload.len() - "}]}".len());
    let rest = Bytes::from([payload, "}]}", &padding].concat());
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    let start = Barrier::new(100);
    let statuses: Vec<_> = thread::scope(|scope| {
        let clients = std::array::from_fn::<_, 100, _>(|n| {
            let (mut client, body, start) =
                (server.connect(), opening(n).chain(rest.clone()), &start);
            scope.spawn(move || {
                start.wait();
                client.try_request("POST", "/v1/events", body).ok().map(|(status, _)| status)
            })
        });
        // A client that is still sending may see the close that follows a 429, and not the 429.
        clients.into_iter().filter_map(|client| client.join().unwrap()).collect()
    });
    assert!(statuses.contains(&expected_status), "{statuses:?}");
    assert!(statuses.iter().all(|status| [expected_status, 429].contains(status)), "{statuses:?}");

    let peak = server.peak_bytes();
    println!("peak: {} MB", peak / 1_000_000);
    assert!(peak < 1_000_000_000, "the server held {peak} bytes");
    server.connect().append(&batch("shop", "after", 1));
}

#[test]
fn a_hundred_of_the_largest_requests_stay_under_1_gb() {
    send_large_requests(&format!("\"{}\"", "x".repeat(BODY_BYTES - 200)), 200);
}

#[test]
fn numbers_that_expand_past_the_batch_limit_stay_under_1_gb() {
    send_large_requests(&format!("[{}0]", "1e20,".repeat(BODY_BYTES / 5 - 50)), 413);
}

#[test]
fn numbers_that_expand_to_just_under_the_batch_limit_stay_under_1_gb() {
    send_large_requests(&format!("[{}0]", "1e20,".repeat((47 << 20) / 22)), 200);
}

#[test]
fn objects_with_millions_of_unsorted_members_stay_under_1_gb() {
    let members = (0..BODY_BYTES / 11 - 50).rev().map(|n| format!("\"{n:06x}\":0,"));
    send_large_requests(&format!("{{{}\"\":0}}", members.collect::<String>()), 200);
}

#[test]
fn a_follower_that_never_reads_costs_bounded_memory_and_misses_nothing() {
    const BATCHES: usize = 1200;
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 4194304\nmemory_bytes = 4194304");
    let server = fixture.serve("serve");
    let follower = server.connect().follow();
    let mut client = server.connect();
    let rest = Bytes::from(["\"", &"x".repeat(250_000), "\"}]}"].concat());
    for n in 0..BATCHES {
        let status = wait_until("a status other than 429", || {
            Some(
                client.try_request("POST", "/v1/events", opening(n).chain(rest.clone())).unwrap().0,
            )
            .filter(|s| *s != 429)
        });
        assert_eq!(status, 200);
    }
    let peak = server.peak_bytes();
    println!("peak: {} MB", peak / 1_000_000);
    assert!(peak < 150_000_000, "the server held {peak} bytes while 300 MB were appended");

    let batch_ids =
        extract_events(follower).take(BATCHES).map(|mut event| event["batch_id"].take());
    assert!(batch_ids.eq((0..BATCHES).map(|n| format!("{n:04}"))));
}
