//! The Studio's files, and what the page learns of its server.

use serde_json::json;

use crate::access::{connect_with_token, settings};
use crate::harness::Server;

#[test]
fn studio_paths_return_the_page_with_a_strict_csp() {
    let server = Server::with(settings());
    let page = server.tcp().get("/?token=hush-owner");
    assert!(page.text().contains("<title>Groundhog Studio</title>"));
    for (path, media_type) in [
        ("/index.html", "text/html"),
        ("/data?tenant=a..b", "text/html"),
        ("/eventsource/%ff", "text/html"),
        ("/studio.js", "text/javascript"),
        ("/studio.css", "text/css"),
        ("/icon.svg", "image/svg+xml"),
    ] {
        let response = server.tcp().get(path);
        assert!(response.header("content-type").unwrap().starts_with(media_type), "{path}");
        assert_eq!(response.body == page.body, media_type == "text/html", "{path}");
        let policy = response.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"));
        assert_eq!(response.header("x-content-type-options"), Some("nosniff"));
        assert_eq!(response.header("referrer-policy"), Some("no-referrer"));
    }
}

#[test]
fn path_with_two_dots_is_rejected() {
    let server = Server::new();
    for path in ["/..", "/../Cargo.toml", "/a/%2e%2E/b", "/..%2fb"] {
        assert_eq!(server.tcp().get(path).assert_status(400), json!({"error": "bad path"}));
    }
}

#[test]
fn with_no_token_the_page_is_not_served_under_a_foreign_name() {
    Server::new().tcp().header("Host", "example.com").get("/").assert_error(403, "forbidden");
}

#[test]
fn server_info_reports_the_scopes_of_the_token() {
    let server = Server::with(settings());
    let about =
        |token| connect_with_token(server.tcp(), token).get("/api/v1/server").assert_status(200);
    let (owner, clerk) = (about("hush-owner"), about("hush-clerk"));
    assert_eq!((&owner["has_tokens"], &owner["named_token"]), (&json!(true), &json!(null)));
    assert_eq!(clerk["named_token"], json!({"name": "clerk", "scopes": ["read", "append"]}));
    assert!(owner["started_at"].is_string() && owner["started_at"] == clerk["started_at"]);
}
