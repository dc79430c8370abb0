//! The bodies and responses of `/query`.

use serde_json::json;

use super::{QUERY, populate_shop};
use crate::harness::{Server, batch, column};

#[test]
fn every_body_format_returns_the_same_response() {
    let server = populate_shop(Server::new());
    let query = "users |> filter age > 18 |> select { name }";
    let expected = json!({
        "kind": "selected",
        "affected": 1,
        "columns": [{"name": "name", "type": "Text"}],
        "rows": [{"name": "Ada"}],
        "plan": {"access": "scan", "collection": "users"},
    });
    let bodies = [
        json!({"query": query, "text": "wrong"}).to_string(),
        json!({"text": query}).to_string(),
        format!("\u{feff}\r\n{}", json!({"weft": query})),
        json!({"query": query.replace("18", "$n"), "params": {"n": 18}}).to_string(),
        query.into(),
        format!("\u{feff}{query}\r\n"),
        format!("{query}{}", " ".repeat(600 << 10)),
    ];
    for body in bodies {
        for media_type in
            ["application/json", "text/plain", "application/x-www-form-urlencoded", ""]
        {
            let response = server.unix().header("Content-Type", media_type).post(QUERY, &body);
            assert_eq!(response.assert_status(200), expected);
        }
    }
}

#[test]
fn invalid_body_error_names_the_cause() {
    let server = populate_shop(Server::new());
    for (body, words) in [
        ("", "expects exactly one"),
        ("users; users", "expects exactly one"),
        ("tenant create x", "accepts a single pipeline or atomic block"),
        (r#"{"qurey": "users"}"#, "weft"),
        (r#"{"query": 1}"#, "must be a string"),
        (r#"{"query": "users""#, ""),
        (r#"{"query": "users", "query": "users |> delete"}"#, "duplicate"),
        (r#"{"query": "users", "snapshot": "before"}"#, "Eelden-Snapshot"),
        (r#"{"query": "users", "pin": "before"}"#, "Eelden-Snapshot"),
        (r#"{"query": "users |> delete", "tenant": "other"}"#, "in the path"),
        (r#"{"query": "users", "params": []}"#, "must be an object"),
        (r#"{"query": "users", "params": {"a": 1, "a": 2}}"#, "duplicate"),
        (r#"{"query": "users |> take $n"}"#, "$n"),
    ] {
        assert_eq!(server.post(QUERY, body).assert_views_error(400, words)["conflict"], false);
    }
    server.unix().call("POST", QUERY, b"users \xff").assert_views_error(400, "UTF-8");
    server
        .unix()
        .header("Content-Encoding", "gzip")
        .run_query("users")
        .assert_views_error(415, "Content-Encoding");
    server
        .unix()
        .begin_post(QUERY, Some((32 << 20) + 1))
        .read_response()
        .assert_views_error(413, "32 MiB");
}

#[test]
fn query_error_reports_location_and_unknown_collection() {
    let server = populate_shop(Server::new());
    assert_eq!(
        server
            .unix()
            .run_query("users\n  |> fitler age > 1")
            .assert_views_error(400, "did you mean `filter`"),
        json!({"code": "syntax_error", "conflict": false, "line": 2, "column": 6})
    );
    assert_eq!(
        server.unix().run_query("user").assert_views_error(400, "users")["unknown_collection"],
        "user"
    );
}

#[test]
fn a_parameter_stays_a_value() {
    let server = populate_shop(Server::new());
    let name = r#""} ; users |> delete //"#;
    let insert = json!({"query": "users |> insert { id: $it, name: $it }", "params": {"it": name}});
    assert_eq!(server.post(QUERY, insert).assert_status(200)["rows"], json!([{"id": name}]));
    assert_eq!(column(&server.query_rows("users"), "name"), json!([name, "Ada", "Bo"]));
}

#[test]
fn lookup_sees_every_acknowledged_write_from_either_api() {
    let server = populate_shop(Server::new());
    let mut client = server.unix();
    let lookup = r#"items |> filter id == "k0" |> select { value }"#;
    for round in 0..20 {
        let mut write = batch("shop", &round.to_string(), 1);
        write["events"][0]["payload"] = round.into();
        client.post("/v1/events", write).assert_status(200);
        assert_eq!(client.run_query(lookup).assert_status(200)["rows"], json!([{"value": round}]));
    }
    let block =
        client.run_query(r#"atomic { items |> delete; users |> count }"#).assert_status(200);
    assert_eq!(column(&block["statements"], "kind"), json!(["deleted", "selected"]));
    assert_eq!(client.run_query(lookup).assert_status(200)["rows"], json!([]));
    let events = client.get("/v1/events?order=desc&limit=1").assert_status(200)["events"].take();
    assert_eq!(column(&events, "kind"), json!(["deleted"]));
}
