//! Rows, snapshots and forks against a replay of the log, after `kill -9` and with no view state.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Connection, Fixture, wait_until};

const ROUNDS: usize = 8;
const QUERIES: [&str; 2] = ["items", "items |> filter n >= 50"];

/// Each row's `n`, by id.
type Rows = BTreeMap<String, u64>;

/// A tenant as the test made it: what it started with, and its snapshots' names and rows.
struct Tenant {
    name: String,
    inherited: Rows,
    snapshots: Vec<(String, Rows)>,
}

impl Tenant {
    fn rows(&self, log: &[Value]) -> Rows {
        let mut rows = self.inherited.clone();
        for event in log.iter().filter(|event| event["source"] == *self.name) {
            let id = event["record_key"].as_str().unwrap().to_owned();
            match event["kind"].as_str().unwrap() {
                "upserted" => rows.insert(id, event["payload"]["n"].as_u64().unwrap()),
                _ => rows.remove(&id),
            };
        }
        rows
    }
}

/// Writes through both APIs, reads, and checkpoints, until the server is gone.
fn load(socket: &Path, tenants: &[Tenant], seed: u64, response_count: &AtomicUsize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let Ok(mut client) = Connection::unix(socket) else { return };
    loop {
        let (tenant, n) = (&random.choice(tenants).unwrap().name, random.u64(..100));
        let query = |text: String| (format!("/api/v1/t/{tenant}/query"), json!({"query": text}));
        let (path, body) = match random.u8(..8) {
            0 => query(format!("items |> filter n == {n} |> delete")),
            1 => query(format!("items |> filter n < {n} |> take 3 |> update {{ n: n + 1 }}")),
            2 => query(format!("items |> filter n > {n} |> count")),
            3 => (format!("/api/v1/t/{tenant}/ops"), json!({"op": "compact"})),
            _ => {
                let batch_id = random.u64(..).to_string();
                let event = |_| {
                    let kind = if random.u8(..5) == 0 { "deleted" } else { "upserted" };
                    let (key, n) = (random.u8(..).to_string(), random.u64(..100));
                    json!({"stream": "items", "record_key": key, "kind": kind, "payload": {"n": n}})
                };
                let events: Value = (0..10).map(event).collect();
                let batch = json!({"source": tenant, "batch_id": batch_id, "events": events});
                ("/v1/events".into(), batch)
            }
        };
        match client.try_post(&path, &body) {
            Ok((200 | 429, _)) => response_count.fetch_add(1, Ordering::Relaxed),
            Ok(other) => panic!("{body}: {other:?}"),
            Err(_) => return,
        };
    }
}

/// `query` takes a tenant, a snapshot and a query, and returns the result.
#[track_caller]
fn check(
    tenants: &[Tenant],
    log: &[Value],
    mut query: impl FnMut(&str, Option<&str>, &str) -> Value,
) {
    for tenant in tenants {
        let now = tenant.rows(log);
        let past = tenant.snapshots.iter().map(|(name, rows)| (Some(name.as_str()), rows));
        for (pin, rows) in past.chain([(None, &now)]) {
            for (text, least) in QUERIES.into_iter().zip([0, 50]) {
                let expected = rows.iter().filter(|(_, n)| **n >= least);
                let expected: Value = expected.map(|(id, n)| json!({"id": id, "n": n})).collect();
                let response = query(&tenant.name, pin, text);
                assert_eq!(response["rows"], expected, "{} at {pin:?}: {text}", tenant.name);
                assert_eq!(
                    response["plan"]["access"] == "index",
                    least > 0,
                    "{}",
                    response["plan"]
                );
            }
        }
    }
}

fn check_server(client: &mut Connection, tenants: &[Tenant]) -> Vec<Value> {
    let log = client.replay();
    check(tenants, &log, |tenant, pin, text| {
        let path = format!("/api/v1/t/{tenant}/query?snapshot={}", pin.unwrap_or_default());
        client.post(&path, &json!({"query": text})).1
    });
    log
}

#[test]
fn every_result_matches_the_log_after_kills_under_load_and_after_deleting_the_state() {
    let fixture =
        Fixture::with_config("[data]\nsegment_bytes = 65536\n[views]\nschema = 'app.eel'");
    fixture.write("app.eel", "schema items { n: Int indexed }");
    let mut random = fastrand::Rng::with_seed(5);
    let mut tenants =
        vec![Tenant { name: "default".into(), inherited: Rows::new(), snapshots: Vec::new() }];

    for round in 0..ROUNDS {
        let server = fixture.serve("serve");
        let mut client = server.connect();
        let log = check_server(&mut client, &tenants);

        // The newest tenant is forked every other round, which makes forks of forks.
        let at = if round % 2 == 0 { random.usize(..tenants.len()) } else { tenants.len() - 1 };
        let (parent, name) = (&mut tenants[at], format!("round-{round}"));
        for op in ["snapshot", "fork"] {
            let path = format!("/api/v1/t/{}/ops", parent.name);
            assert_eq!(client.post(&path, &json!({"op": op, "target": name})).0, 200);
        }
        let inherited = parent.rows(&log);
        parent.snapshots.push((name.clone(), inherited.clone()));
        tenants.push(Tenant { name, inherited, snapshots: Vec::new() });

        let (socket, response_count, tenants) =
            (&server.socket.clone(), &AtomicUsize::new(0), &tenants);
        thread::scope(|scope| {
            let clients = [(); 3].map(|()| {
                let seed = random.u64(..);
                scope.spawn(move || load(socket, tenants, seed, response_count))
            });
            let enough = random.usize(40..80);
            wait_until("responses", || {
                let failed = clients.iter().any(|client| client.is_finished());
                (failed || response_count.load(Ordering::Relaxed) >= enough).then_some(())
            });
            server.kill();
        });
    }

    let server = fixture.serve("serve");
    let log = check_server(&mut server.connect(), &tenants);
    assert!(tenants.iter().all(|tenant| !tenant.rows(&log).is_empty()));
    server.stop();

    assert!(!fixture.list("data/log/views").is_empty());
    fs::remove_dir_all(fixture.path("data/log/views")).unwrap();
    check(&tenants, &log, |tenant, pin, text| {
        let pin = pin.map(|pin| format!("--snapshot {pin}")).unwrap_or_default();
        fixture.query(&format!("--tenant {tenant} {pin}"), text).assert_success().json()
    });
    assert_eq!(check_server(&mut fixture.serve("serve").connect(), &tenants), log);
    fixture.run("verify --chain").assert_success();
}
