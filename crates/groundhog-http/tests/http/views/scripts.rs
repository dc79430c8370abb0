//! `/run`.

use serde_json::json;

use super::populate_shop;
use crate::harness::{Server, column, render_batch_with_payload, render_string};

const RUN: &str = "/api/v1/t/shop/run";

#[test]
fn a_script_runs_with_its_own_schemas_and_deploys_none() {
    let server = populate_shop(Server::new());
    let script = r#"use schema "app.eel"
        query adults = users |> filter age >= $age
        tenant snapshot shop before
        adults |> select { name }"#;
    let files = json!({"app.eel": "schema users { name: Text, age: Int }"});
    let body = json!({"script": script, "params": {"age": 18}, "files": files});
    let steps = server.post(RUN, body).assert_status(200)["steps"].take();
    assert_eq!(column(&steps, "ok"), json!([true, null]));
    assert_eq!(steps[1]["rows"], json!([{"name": "Ada"}]));
    assert_eq!(server.get("/api/v1/schema.eel").text(), "");
}

#[test]
fn a_failure_lists_the_steps_that_were_done() {
    let server = populate_shop(Server::new());
    let run = |script| server.post(RUN, json!({"script": script}));
    let failure = run("users |> take 1 |> delete\nusers |> expect 2\nusers |> delete");
    assert_eq!(
        column(&failure.assert_views_error(400, "line 2")["steps"], "kind"),
        json!(["deleted"])
    );
    assert_eq!(
        run("users |> delete\nusers |> fitler").assert_views_error(400, "line 2")["steps"],
        json!([])
    );
    assert_eq!(server.query_rows("users |> count"), json!([{"count": 1}]));
}

#[test]
fn a_script_cannot_name_a_file_of_the_server() {
    let server = populate_shop(Server::new());
    let path = server.log_dir().with_file_name("app.eel");
    std::fs::write(&path, "schema users { name: Text }").unwrap();
    let script = json!({"script": format!("use schema {}", json!(path))});
    server.post(RUN, script).assert_views_error(400, "not among the request's files");
}

#[test]
fn script_stops_when_its_results_exceed_the_limit() {
    let server = populate_shop(Server::new());
    server.append(
        render_batch_with_payload("b", &render_string(8 << 20))
            .replace(r#""kind":"k""#, r#""kind":"upserted""#),
    );
    let response = server.post(RUN, json!({"script": "s;".repeat(9) + "tenant delete shop"}));
    assert_eq!(response.status, 400);
    assert!(
        response.text()[..200].contains("limit of 64 MiB, so the script stopped after 8 steps")
    );
    server.query_rows("users");
}
