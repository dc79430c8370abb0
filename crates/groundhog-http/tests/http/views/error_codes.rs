//! The member `code` of errors under `/api/`.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;

use groundhog_http::Limits;
use serde_json::json;

use super::{QUERY, populate_shop};
use crate::access::{connect_with_token, settings};
use crate::failures::sealed;
use crate::harness::{Response, SHORT_TIMEOUT, Server, text};

const RUN: &str = "/api/v1/t/shop/run";

#[track_caller]
fn assert_code(response: &Response, status: u16, expected_code: &str) {
    assert_eq!(
        response.assert_views_error(status, "")["code"],
        expected_code,
        "{}",
        response.text()
    );
}

#[test]
fn query_error_has_the_same_code_in_a_query_and_in_a_script() {
    let server = populate_shop(Server::with_schema("schema users { name: Text, age: Int }"));
    for (query, expected_code) in [
        ("users |> fitler age > 1", "syntax_error"),
        ("users |> take $missing", "invalid_query"),
        ("users |> insert { name: 1, age: 1 }", "type_mismatch"),
        (r#"users |> insert { id: "ada", name: "Ada", age: 1 }"#, "duplicate_id"),
        ("users |> expect 0", "expect_failed"),
        (r#"users |> expect 0 else "course_full""#, "course_full"),
        ("orders", "unknown_collection"),
    ] {
        assert_code(&server.unix().run_query(query), 400, expected_code);
        assert_code(&server.post(RUN, json!({"script": query})), 400, expected_code);
    }
}

#[test]
fn code_chosen_with_else_changes_no_status_header_or_other_member() {
    let server = populate_shop(Server::new());
    for code in ["atomic_conflict", "overloaded", "read_only", "unauthorized", "unknown_tenant"] {
        let response = server.unix().run_query(&format!(r#"users |> expect 0 else "{code}""#));
        let error = response.assert_views_error(400, "line 1");
        assert_eq!((&error["code"], &error["conflict"]), (&json!(code), &json!(false)));
        assert_eq!(response.header("retry-after"), None);
    }
}

#[test]
fn tenant_pin_and_script_errors_have_their_own_codes() {
    let server = populate_shop(Server::new());
    server.apply_op("shop", "snapshot", "before").assert_status(200);
    assert_code(&server.apply_op("shop", "snapshot", "before"), 400, "snapshot_exists");
    assert_code(&server.apply_op("shop", "create", ""), 400, "tenant_exists");
    assert_code(&server.apply_op("shop", "fork", "default"), 400, "tenant_exists");
    assert_code(&server.apply_op("default", "delete", ""), 400, "invalid_request");
    assert_code(&server.apply_op("shop", "rename", ""), 400, "invalid_request");
    for (pin, query) in [("@x", "users"), ("@99", "users"), ("before", "users |> delete")] {
        assert_code(&server.post(&format!("{QUERY}?snapshot={pin}"), query), 400, "invalid_pin");
    }
    assert_code(&server.get("/api/v1/t/shop/diff?from=before&to=none"), 400, "invalid_pin");
    assert_code(&server.post(RUN, json!({"script": r#"use schema "a""#})), 400, "script_failed");

    server.post("/v1/sources/retire", json!({"source": "shop"})).assert_status(200);
    assert_code(&server.unix().run_query("users |> delete"), 400, "tenant_retired");
    server.apply_op("shop", "suspend", "").assert_status(200);
    assert_code(&server.get("/api/v1/t/shop/tail"), 400, "tenant_suspended");
}

#[test]
fn http_level_errors_have_codes() {
    let server = populate_shop(Server::with_limits(Limits {
        body_timeout: SHORT_TIMEOUT,
        ..Limits::default()
    }));
    assert_code(&server.post(QUERY, "{"), 400, "invalid_request");
    let mut websocket = server.unix().header("Upgrade", "websocket");
    assert_code(&websocket.get("/api/v1/t/shop/tail"), 400, "invalid_request");
    assert_code(&server.get(QUERY), 405, "method_not_allowed");
    assert_code(&server.unix().begin_post(QUERY, Some(9)).read_response(), 408, "request_timeout");
    assert_code(
        &server.unix().begin_post(QUERY, Some(33 << 20)).read_response(),
        413,
        "body_too_large",
    );
    let mut compressed = server.unix().header("Content-Encoding", "gzip");
    assert_code(&compressed.run_query("users"), 415, "unsupported_media_type");
}

#[test]
fn connection_over_the_limit_gets_overloaded() {
    let server = Server::with_limits(Limits { connections: 1, ..Limits::default() });
    let mut first = server.unix();
    first.get("/api/v1/health").assert_status(200);
    assert_code(&server.get("/api/v1/health"), 429, "overloaded");
}

#[test]
fn missing_scope_gets_forbidden() {
    let server = Server::with(settings());
    let response = connect_with_token(server.unix(), "hush-read").post("/api/v1/t/shop/ops", "{}");
    assert_code(&response, 403, "forbidden");
}

#[test]
fn storage_failures_have_codes() {
    let server = sealed();
    server.env.reads_fail.store(true, SeqCst);
    let (status, code) = match server.get_read_failure_error() {
        (500, _) => (500, "storage_error"),
        unavailable => unavailable,
    };
    assert_code(&server.unix().run_query("log() |> filter payload == -1"), status, code);

    let server = populate_shop(Server::new());
    server.env.syncs_fail.store(true, SeqCst);
    assert_code(&server.unix().run_query("users |> delete"), 503, "writer_poisoned");
    assert_code(&server.get("/api/v1/health"), 503, "writer_poisoned");
}

#[test]
fn manual_and_openapi_list_the_same_codes() {
    let document = Server::new().get("/openapi.json").assert_status(200);
    // A wrong method matches no operation, so OpenAPI cannot list its code.
    let mut described = BTreeSet::from([("405", "method_not_allowed")]);
    for (path, operations) in document["paths"].as_object().unwrap() {
        let operations = operations.as_object().unwrap().values();
        for operation in operations.filter(|_| path.starts_with("/api/")) {
            for (status, response) in operation["responses"].as_object().unwrap() {
                if !["200", "401", "404"].contains(&&**status) {
                    let codes = text(&response["description"]).split(", ");
                    described.extend(codes.map(|code| (&**status, code)));
                }
            }
        }
    }

    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/views-api.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    let table = manual.lines().skip_while(|line| !line.starts_with("| status | `code` |")).skip(2);
    let mut documented = BTreeSet::new();
    for row in table.take_while(|line| !line.is_empty()) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        documented.extend(cells[2].split(", ").map(|code| (cells[1], code.trim_matches('`'))));
    }
    assert_eq!(documented, described);
}
