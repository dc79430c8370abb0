//! Tenants, ops, snapshots, pins, diffs and schemas.

use serde_json::{Value, json};

use super::{QUERY, populate_shop};
use crate::harness::{Server, batch, column, text};

fn list_tenants(server: &Server, query: &str) -> Value {
    server.get(&format!("/api/v1/tenants{query}")).assert_status(200)["tenants"].take()
}

#[test]
fn ops_and_appends_both_create_tenants() {
    let server = populate_shop(Server::new());
    server.append(batch("bank", "b", 3));
    let fork = json!({"op": "fork", "name": "shop", "target": "trial"});
    let done = server.post("/api/v1/t/nobody/ops", fork).assert_status(200);
    assert!(done["ok"] == true && text(&done["message"]).contains("'trial'"));

    let all = list_tenants(&server, "/");
    assert_eq!(column(&all, "id"), json!(["default", "shop", "bank", "trial"]));
    assert_eq!(column(&all, "forked_from"), json!([null, null, null, all[1]["numeric_id"]]));
    assert_eq!(column(&list_tenants(&server, "?collection=users"), "id"), json!(["shop", "trial"]));
    assert_eq!(
        server.get("/api/v1/t/bank/collections").assert_status(200),
        json!({"collections": [{"name": "items", "row_estimate": 3}]})
    );
}

#[test]
fn data_routes_reject_a_suspended_tenant_and_all_routes_a_deleted_one() {
    let server = populate_shop(Server::new());
    let get = |route| server.get(&format!("/api/v1/t/shop/{route}"));
    let data = || {
        let script = server.post("/api/v1/t/shop/run", json!({"script": "users"}));
        let gets = ["collections", "tail", "diff?from=@1&to=@3"].map(get);
        gets.into_iter().chain([server.unix().run_query("users"), script])
    };
    server.apply_op("shop", "suspend", "").assert_status(200);
    data().for_each(|response| drop(response.assert_views_error(400, "suspended")));
    assert_eq!(["schema", "snapshots"].map(|route| get(route).status), [200; 2]);
    server.append(batch("shop", "b", 1));

    server.apply_op("shop", "resume", "").assert_status(200);
    data().for_each(|response| drop(response.assert_status(200)));

    server.apply_op("shop", "delete", "").assert_message_contains("groundhog erase");
    let ops = ["fork", "snapshot"].map(|op| server.apply_op("shop", op, "x"));
    for response in data().chain(["schema", "snapshots"].map(get)).chain(ops) {
        assert_eq!(response.assert_status(404)["error"], "unknown tenant");
    }
    assert_eq!(
        server.get("/api/v1/t/No%20Name/schema").assert_status(404),
        json!({"error": "unknown tenant"})
    );
    server.apply_op("shop", "compact", "").assert_message_contains("sealed").assert_status(200);
}

#[test]
fn a_bad_op_changes_nothing() {
    let server = populate_shop(Server::new());
    server.apply_op("shop", "snapshot", "before").assert_status(200);
    let events = server.get_event_count();
    for (body, words) in [
        (json!({}), "needs the member op"),
        (json!({"op": "drop"}), "unknown op"),
        (json!({"op": "fork"}), "fork needs a target"),
        (json!({"op": "snapshot", "target": ""}), "snapshot needs a target"),
        (json!({"op": "snapshot", "target": "before"}), "before"),
        (json!({"op": "create"}), "shop"),
        (json!({"op": "create", "name": "No Name"}), ""),
        (json!({"op": "delete", "name": "default"}), "default"),
        (json!({"op": "delete", "tenant": "other"}), "unknown member"),
        (json!({"op": "delete", "target": "other"}), "takes no target"),
        (json!({"op": "delete", "name": 1}), "must be a string"),
    ] {
        server.post("/api/v1/t/shop/ops", body).assert_views_error(400, words);
    }
    server.apply_op("fresh", "create", "acme").assert_views_error(400, "takes no target");
    for op in ["fork", "snapshot", "compact"] {
        let body = json!({"op": op, "target": "x"});
        server.post("/api/v1/t/shop/ops?snapshot=before", &body).assert_views_error(400, "pinned");
        let mut client = server.unix().header("Eelden-Snapshot", "before");
        client.post("/api/v1/t/shop/ops", body).assert_views_error(400, "pinned");
    }
    assert_eq!(server.get_event_count(), events);
}

#[test]
fn a_pin_comes_from_the_header_or_else_the_url() {
    let server = populate_shop(Server::new());
    server.apply_op("shop", "snapshot", "année 1").assert_status(200);
    server.env.millis.store(5000, std::sync::atomic::Ordering::SeqCst);
    server.query_rows("users |> delete");
    for (header, url, rows) in [
        ("", "", 0),
        ("année 1", "", 2),
        (" ", "ann%C3%A9e+1", 2),
        ("@2", "none", 1),
        ("", "@2026-01-01T01:00:01%2B01:00", 2),
    ] {
        let mut client = server.unix().header("Eelden-Snapshot", header);
        assert_eq!(
            client.post(&format!("{QUERY}?snapshot={url}"), "users").assert_status(200)["affected"],
            rows
        );
        let listed =
            client.get(&format!("/api/v1/t/shop/collections?snapshot={url}")).assert_status(200);
        assert_eq!(listed["collections"][0]["row_estimate"], rows);
    }
    for (pin, query, words) in [
        ("none", "users", "no snapshot"),
        ("@soon", "users", "neither"),
        ("@0", "users", "before"),
        ("@3", "users |> delete", "cannot write"),
    ] {
        server.post(&format!("{QUERY}?snapshot={pin}"), query).assert_views_error(400, words);
    }
    server
        .post(&format!("{QUERY}?snapshto=@3"), "users")
        .assert_views_error(400, "unknown parameter");
    assert_eq!(
        column(&server.get("/api/v1/t/shop/snapshots").assert_status(200)["snapshots"], "name"),
        json!(["année 1"])
    );
}

#[test]
fn a_diff_lists_ids_up_to_its_limit() {
    let server = populate_shop(Server::new());
    server.apply_op("shop", "snapshot", "a").assert_status(200);
    server.query_rows(
        r#"atomic {
          users |> insert [{ id: "cy" }, { id: "di" }]
          users |> filter id == "ada" |> update { age: 37 }
          users |> filter id == "bo" |> delete
        }"#,
    );
    server.apply_op("shop", "snapshot", "b").assert_status(200);
    let diff = |query| server.get(&format!("/api/v1/t/shop/diff?{query}"));
    let whole = json!({
        "collection": "users", "from": "a", "to": "b",
        "added": ["cy", "di"], "removed": ["bo"], "changed": ["ada"],
    });
    assert_eq!(diff("from=a&to=b").assert_status(200), whole);
    assert_eq!(diff("from=a&to=b&limit=99999").assert_status(200), whole);
    let cut = diff("from=a&to=b&limit=0").assert_status(200);
    assert_eq!((&cut["added"], &cut["truncated"]), (&json!(["cy"]), &json!(true)));
    diff("from=a").assert_views_error(400, "needs from and to");
    diff("from=a&to=c").assert_views_error(400, "no snapshot");
    diff("from=a&to=b&limit=-1").assert_views_error(400, "limit");
    diff("from=a&to=b&collection=none").assert_views_error(400, "none");
}

#[test]
fn a_tenant_migrates_on_its_first_data_route() {
    let eel = "schema users { name: Text indexed, age: Int }\n";
    let server = Server::with_schema(eel);
    let response = server.get("/api/v1/schema.eel");
    assert_eq!(response.text(), eel);
    assert_eq!(response.header("content-type"), Some("text/plain; charset=utf-8"));

    let status = || server.get("/api/v1/t/default/schema").assert_status(200);
    assert_eq!([(); 2].map(|()| status()["pending_migration"].take()), [true; 2]);
    server.get("/api/v1/t/default/collections").assert_status(200);
    let after = status();
    assert_eq!(after["pending_migration"], false);
    assert_eq!(after["tenant_fingerprint"], after["fingerprint"]);
    assert_eq!(column(&after["schemas"][0]["fields"], "indexed"), json!([true, false]));

    let server = populate_shop(server);
    let found = server.unix().run_query(r#"users |> filter name == "Bo""#).assert_status(200);
    assert_eq!(found["plan"], json!({"access": "index", "collection": "users", "field": "name"}));
    server.unix().run_query("users |> insert { name: 1, age: 1 }").assert_views_error(400, "Text");
}
