//! Writers that meet.

use std::sync::atomic::Ordering::SeqCst;
use std::thread::scope;

use serde_json::{Value, json};

use super::{QUERY, populate_shop};
use crate::harness::{SHORT_TIMEOUT, Server, event, wait_until};

const WRITERS: u64 = 6;
const ROUNDS: usize = 25;

fn set_ada(batch_id: &str, payload: Value) -> Value {
    json!({"source": "shop", "batch_id": batch_id, "events": [event("users", "ada", payload)]})
}

#[test]
fn concurrent_transfers_keep_their_total() {
    let server = populate_shop(Server::new());
    server.query_rows(
        r#"accounts |> insert [{id: "0", n: 100}, {id: "1", n: 100}, {id: "2", n: 100}]"#,
    );
    let query = "atomic {
        accounts |> filter id == $from |> expect 1 |> update { n: n - $amount }
        accounts |> filter id == $to |> expect 1 |> update { n: n + $amount }
    }";
    let transfer = |seed| {
        let (mut client, mut random) = (server.unix(), fastrand::Rng::with_seed(seed));
        let mut moved = [0; 3];
        for _ in 0..ROUNDS {
            let (from, amount) = (random.usize(..3), random.i64(1..20));
            let to = (from + random.usize(1..3)) % 3;
            let params = json!({"from": from.to_string(), "to": to.to_string(), "amount": amount});
            let response = client.post(QUERY, json!({"query": query, "params": params}));
            if response.status == 200 {
                (moved[from], moved[to]) = (moved[from] - amount, moved[to] + amount);
            } else {
                assert_eq!(response.assert_views_error(400, "atomic conflict")["conflict"], true);
            }
            let total =
                client.run_query("accounts |> group { n: sum(n) }").assert_status(200)["rows"]
                    .take();
            assert_eq!(total, json!([{"n": 300}]));
        }
        moved
    };
    let moves: Vec<_> = scope(|threads| {
        let writers: Vec<_> = (0..WRITERS).map(|n| threads.spawn(move || transfer(n))).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    assert!(moves.iter().any(|moved| *moved != [0; 3]));
    let balance =
        |account: usize| json!({"n": 100 + moves.iter().map(|it| it[account]).sum::<i64>()});
    assert_eq!(server.query_rows("accounts |> select { n }"), json!([0, 1, 2].map(balance)));
}

#[test]
fn a_v1_write_is_never_overwritten_from_a_stale_read() {
    let server = populate_shop(Server::new());
    let update = r#"users |> filter id == "ada" |> update { age: age + 1 }"#;
    for (name, query) in [("a", format!("atomic {{ {update} }}")), ("b", update.into())] {
        // The other API's write is in the writer's order, and no read can see it yet.
        server.env.syncs_block.store(true, SeqCst);
        let (mut other_door, mut asker) = (server.unix(), server.unix());
        let write = set_ada(name, json!({"name": name, "age": 50}));
        other_door.send("POST", "/v1/events", write.to_string());
        wait_until(|| server.get_metric("pending_writes") == 1.0);
        asker.send("POST", QUERY, &query);
        wait_until(|| server.get_metric("pending_queries") == 1.0);
        std::thread::sleep(SHORT_TIMEOUT);
        server.env.syncs_block.store(false, SeqCst);

        other_door.read_response().assert_status(200);
        let response = asker.read_response();
        // A block that was slow enough to read after the sync has nothing to conflict with.
        let age = if response.status == 200 { 51 } else { 50 };
        if response.status != 200 {
            assert!(query.starts_with("atomic"), "a lone pipeline is retried");
            assert_eq!(response.assert_views_error(400, "atomic conflict")["conflict"], true);
        }
        assert_eq!(
            server.query_rows("users |> take 1"),
            json!([{"id": "ada", "name": name, "age": age}])
        );
    }
}

#[test]
fn every_update_reads_the_previous_event_from_either_api() {
    let server = populate_shop(Server::new());
    scope(|threads| {
        threads.spawn(|| {
            for round in 0..ROUNDS {
                server.append(set_ada(&round.to_string(), json!({"age": 1000 * (round + 1)})));
            }
        });
        for _ in 0..WRITERS {
            threads.spawn(|| {
                for _ in 0..ROUNDS {
                    server.query_rows(r#"users |> filter id == "ada" |> update { age: age + 1 }"#);
                }
            });
        }
    });
    let events = server.get("/v1/events?record_key=ada").assert_status(200)["events"].take();
    let ages = events.as_array().unwrap().iter().map(|it| it["payload"]["age"].as_u64().unwrap());
    let ages: Vec<_> = ages.collect();
    assert_eq!(ages.len(), 1 + ROUNDS * (1 + WRITERS as usize));
    assert!(ages.windows(2).all(|pair| pair[1] % 1000 == 0 || pair[1] == pair[0] + 1), "{ages:?}");
}
