//! Queries that would take too much, and clients that leave.

use std::sync::atomic::Ordering::SeqCst;

use groundhog_http::{Access, Limits, Settings};
use serde_json::json;

use super::{QUERY, populate_shop};
use crate::access::link;
use crate::harness::{SHORT_TIMEOUT, Server, batch, wait_until};

/// 2,000 to the power of four pairings, none of which is kept.
const UNBOUNDED_QUERY: &str = "items |> join items as a on one == a.one |> join items as b on one == b.one \
                       |> join items as c on one == c.one |> filter a.n + b.n + c.n < 0";

fn start_server_with_items(limits: Limits) -> Server {
    let access = Access { link_token: link(), ..Access::default() };
    let server = populate_shop(Server::with(Settings { access, limits, ..Settings::default() }));
    let mut items = batch("shop", "b", 2000);
    for (n, event) in items["events"].as_array_mut().unwrap().iter_mut().enumerate() {
        event["payload"] = json!({"one": 1, "n": n});
    }
    server.append(items);
    server
}

fn wait_for_queries(server: &Server, count: u8) {
    wait_until(|| server.get_metric("pending_queries") == f64::from(count));
}

#[test]
fn client_disconnect_cancels_its_query() {
    let server = start_server_with_items(Limits::default());
    let script = json!({"script": format!("{UNBOUNDED_QUERY}; users |> delete")}).to_string();
    for (route, body) in [("query", UNBOUNDED_QUERY), ("run", &script)] {
        let path = format!("/api/v1/t/shop/{route}?token=hush-link");
        for mut client in [server.unix(), server.tcp()] {
            client.send("POST", &path, body);
            wait_for_queries(&server, 1);
            // Running into the time limit would be a 400.
            assert_eq!(
                client.half_close().read_response().assert_views_error(503, "stopped")["code"],
                "cancelled"
            );
            wait_for_queries(&server, 0);
        }
    }
    let mut client = server.unix();
    client.send("POST", QUERY, UNBOUNDED_QUERY);
    wait_for_queries(&server, 1);
    drop(client);
    wait_until(|| server.get_metric(r#"responses_total{status="503"}"#) == 5.0);
    assert_eq!(server.query_rows("users |> count"), json!([{"count": 2}]));
}

#[test]
fn pipelined_request_does_not_cancel_a_query() {
    let server = start_server_with_items(Limits::default());
    let mut client = server.unix();
    server.env.syncs_block.store(true, SeqCst);
    client.send(
        "POST",
        "/api/v1/t/shop/run",
        json!({"script": "users |> delete; users"}).to_string(),
    );
    wait_for_queries(&server, 1);
    client.send("GET", "/healthz", "");
    std::thread::sleep(SHORT_TIMEOUT);
    server.env.syncs_block.store(false, SeqCst);
    assert_eq!([client.read_response().status, client.read_response().status], [200; 2]);
}

#[test]
fn long_queries_block_no_append_and_no_short_query() {
    let server = start_server_with_items(Limits {
        heavy_queries: 1,
        pending_queries: 3,
        ..Limits::default()
    });
    let mut clients = vec![server.unix()];
    clients[0].send("POST", QUERY, UNBOUNDED_QUERY);
    wait_for_queries(&server, 1);

    server.append(batch("bank", "b", 1));
    server.query_rows("users |> update { age: age + 1 }");
    assert_eq!(server.query_rows("users |> group { n: sum(age) }"), json!([{"n": 47}]));
    let rows = vec![json!({"text": "x".repeat(1000), "a": [1.5]}); 200];
    let insert = json!({"query": "notes |> insert $rows", "params": {"rows": rows}}).to_string();
    let mut loader = server.unix();
    loader.send("POST", QUERY, insert);
    assert_eq!(loader.read_response().assert_status(200)["affected"], 200);
    assert_eq!(server.get_metric("pending_queries"), 1.0, "it waited for the long query to end");
    assert_eq!(server.query_rows("notes |> take 1 |> select { text, a }"), json!([rows[0]]));

    // Its response outgrows the light pool, so it waits for the heavy one.
    let mut waiting_client = server.unix();
    waiting_client.send(
        "POST",
        QUERY,
        format!(r#"items |> select {{ x: "{}" }}"#, "x".repeat(1000)),
    );
    clients.push(server.unix());
    clients[1].send("POST", QUERY, UNBOUNDED_QUERY);
    wait_for_queries(&server, 3);
    server.unix().run_query("users |> delete").assert_views_error(429, "3 queries");

    for mut client in clients.into_iter().rev() {
        assert_eq!(
            client.half_close().read_response().assert_views_error(503, "stopped")["code"],
            "cancelled"
        );
    }
    assert_eq!(waiting_client.read_response().assert_status(200)["affected"], 2000);
}

#[test]
fn query_and_script_bodies_use_no_append_capacity() {
    let server = start_server_with_items(Limits {
        medium_bodies_bytes: 1 << 20,
        pending_writes: 1,
        admission_wait: SHORT_TIMEOUT,
        ..Limits::default()
    });
    let padding = " ".repeat(900 << 10);
    for (route, body) in
        [("query", json!({"query": UNBOUNDED_QUERY})), ("run", json!({"script": UNBOUNDED_QUERY}))]
    {
        let mut client = server.unix();
        client.send("POST", &format!("/api/v1/t/shop/{route}"), format!("{body}{padding}"));
        wait_for_queries(&server, 1);
        assert_eq!(server.get_metric("pending_writes"), 0.0);
        server.append(format!("{}{padding}", batch("bank", route, 1)));
        assert_eq!(
            client.half_close().read_response().assert_views_error(503, "stopped")["code"],
            "cancelled"
        );
        wait_for_queries(&server, 0);
    }
}

#[test]
fn shutdown_cancels_a_long_query_with_503() {
    let server =
        start_server_with_items(Limits { shutdown_grace: 10 * SHORT_TIMEOUT, ..Limits::default() });
    let mut client = server.unix();
    client.send("POST", QUERY, format!("atomic {{ users |> delete; {UNBOUNDED_QUERY} }}"));
    wait_for_queries(&server, 1);
    let events = server.get_event_count();
    server.stop();
    client.read_response().assert_views_error(503, "shutting down");
    assert_eq!(server.get_event_count(), events);
}

#[test]
fn deep_nesting_gets_a_clear_error() {
    let server = populate_shop(Server::new());
    let mut client = server.unix();
    // Parsed on the connection's thread, and in a pool.
    for depth in [2000, 100_000] {
        for (open, close) in [("(", ")"), ("[", "]"), ("{a:", "}"), ("not ", ""), ("-", "")] {
            let query = format!("users |> filter {}age{}", open.repeat(depth), close.repeat(depth));
            client.run_query(&query).assert_views_error(400, "deep");
        }
        let value = "[".repeat(depth) + &"]".repeat(depth);
        let body = format!(r#"{{"query": "users", "params": {{"a": {value}}}}}"#);
        client.post(QUERY, body).assert_views_error(400, "");
    }
    let lookup =
        format!(r#"users |> filter id == "bo" and {}true{}"#, "(".repeat(150), ")".repeat(150));
    assert_eq!(client.run_query(&lookup).assert_status(200)["affected"], 1);
}

#[test]
fn a_runaway_join_gets_a_clear_error() {
    let server = start_server_with_items(Limits::default());
    let join = "items |> join items as a on one == a.one |> join items as b on one == b.one";
    assert_eq!(
        server.unix().run_query(join).assert_views_error(400, "take")["code"],
        "limit_exceeded"
    );
    assert_eq!(server.query_rows("items |> count"), json!([{"count": 2000}]));
}
