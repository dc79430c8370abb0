//! Authentication and authorization.

use std::collections::BTreeSet;

use groundhog_http::{Access, NamedToken, Scope, Secret, Settings};
use serde_json::json;

use crate::harness::{Client, Server, batch, names, text};

/// The status of every route for no token, a wrong one, `read`, `append`, `admin` and the owner's.
/// A pair is for the socket and for TCP. With no token configured, all get the owner's status,
/// except that TCP returns 401 under `/api/`.
const RIGHTS: &str = "
    POST /v1/events             401     401     403 200 403 200
    GET  /v1/events             401     401     200 403 403 200
    GET  /v1/events/{event_id}  401     401     200 403 403 200
    GET  /v1/previews           401     401     200 403 403 200
    GET  /v1/head               401     401     200 403 403 200
    GET  /v1/streams            401     401     200 403 403 200
    GET  /v1/volume             401     401     200 403 403 200
    POST /v1/sources/retire     401     401     403 403 200 200
    POST /v1/erasures           401     401     403 403 200 200
    POST /v1/seal               401     401     403 403 200 200
    POST /events                401     401     403 201 403 201
    GET  /events                401     401     200 403 403 200
    GET  /events/{id}           401     401     200 403 403 200
    GET  /healthz               401/200 401/200 200 200 200 200
    GET  /metrics               401     401     200 403 403 200
    GET  /openapi.json          401     401     200 200 200 200
    GET  /api/v1/health                 401 401 200 403 403 200
    GET  /api/v1/health/detail          401 401 200 403 403 200
    GET  /api/v1/stats                  401 401 200 403 403 200
    GET  /api/v1/server                 401 401 200 200 200 200
    GET  /api/v1/tenants                401 401 200 403 403 200
    GET  /api/v1/tenants/               401 401 200 403 403 200
    GET  /api/v1/schema.eel             401 401 200 403 403 200
    GET  /api/v1/t/{tenant}/collections 401 401 200 403 403 200
    GET  /api/v1/t/{tenant}/schema      401 401 200 403 403 200
    GET  /api/v1/t/{tenant}/snapshots   401 401 200 403 403 200
    GET  /api/v1/t/{tenant}/diff        401 401 200 403 403 200
    GET  /api/v1/t/{tenant}/tail        401 401 200 403 403 200
    POST /api/v1/t/{tenant}/query       401 401 200 403 403 200
    POST /api/v1/t/{tenant}/run         401 401 200 403 403 200
    POST /api/v1/t/{tenant}/ops         401 401 403 403 200 200";

const NOT_ROUTES: &str = "
    GET     /                   401/200 401/200 404/200 404/200 404/200 404/200
    GET     /studio.js          401/200 401/200 404/200 404/200 404/200 404/200
    GET     /any/view           401/200 401/200 404/200 404/200 404/200 404/200
    GET     /a/../v1/head       401/400 401/400 404/400 404/400 404/400 404/400
    POST    /                   401     401     404 404 404 404
    GET     /v1                 401     401     404 404 404 404
    GET     /v1/none            401     401     404 404 404 404
    GET     //v1/head           401     401     404 404 404 404
    GET     /events/1/none      401     401     404 404 404 404
    GET     /api                401     401     404 404 404 404
    GET     /healthz/           401     401     404 404 404 404
    DELETE  /v1/events          401     401     405 405 405 405
    OPTIONS /v1/events          401/204 401/204 204 204 204 204
    GET     /api/v1/none        401     401     404 404 404 404
    DELETE  /api/v1/tenants     401     401     405 405 405 405
    OPTIONS /api/v1/none        401/204 401/204 204 204 204 204";

const TOKENS: [&str; 6] =
    ["", "hush-wrong", "hush-read", "hush-append", "hush-admin", "hush-owner"];

fn create_named_token(name: &str, scope: Scope, sources: Option<&[&str]>) -> NamedToken {
    let sources =
        sources.map(|sources| sources.iter().map(|source| source.parse().unwrap()).collect());
    NamedToken {
        name: name.into(),
        token: format!("hush-{name}").into(),
        scopes: vec![scope],
        sources,
    }
}

pub(crate) fn link() -> Option<Secret> {
    Some("hush-link".to_owned().into())
}

pub(crate) fn settings() -> Settings {
    let tokens = vec![
        create_named_token("read", Scope::Read, None),
        create_named_token("append", Scope::Append, None),
        create_named_token("admin", Scope::Admin, None),
        create_named_token("shop", Scope::Append, Some(&["shop"])),
        create_named_token("external", Scope::Append, Some(&["groundhog.external"])),
        NamedToken {
            scopes: vec![Scope::Read, Scope::Append],
            ..create_named_token("clerk", Scope::Append, Some(&["shop"]))
        },
    ];
    Settings {
        access: Access { token: Some("hush-owner".to_owned().into()), tokens, link_token: link() },
        ..Settings::default()
    }
}

pub(crate) fn connect_with_token(client: Client, token: &str) -> Client {
    if token.is_empty() {
        client
    } else {
        client.header("Authorization", &format!("Bearer {token}"))
    }
}

fn parse_table_rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.trim().lines().map(|line| line.split_whitespace().collect())
}

#[test]
fn the_table_has_every_route() {
    let paths = Server::new().get("/openapi.json").assert_status(200)["paths"].take();
    let methods = |path| {
        names(&paths[path])
            .into_iter()
            .map(move |method| format!("{} {path}", method.to_uppercase()))
    };
    let served: BTreeSet<_> = names(&paths).into_iter().flat_map(methods).collect();
    assert_eq!(served, parse_table_rows(RIGHTS).map(|row| row[..2].join(" ")).collect());
}

#[test]
fn every_route_on_every_listener_with_every_token() {
    for (server, open) in [(Server::with(settings()), false), (Server::new(), true)] {
        let receipt = connect_with_token(server.unix(), "hush-owner")
            .post("/v1/events", batch("old", "b", 1))
            .assert_status(200);
        for row in parse_table_rows(RIGHTS).chain(parse_table_rows(NOT_ROUTES)) {
            let path =
                row[1].replace("{id}", "1").replace("{event_id}", text(&receipt["last_event_id"]));
            let path = path
                .replace("{tenant}", "old")
                .replace("/diff", "/diff?from=@1&to=@1&collection=items");
            let body = match (row[0], row[1]) {
                ("POST", "/v1/events") => batch("shop", "b", 1).to_string(),
                ("POST", "/v1/sources/retire") => json!({"source": "old"}).to_string(),
                ("POST", "/v1/erasures") => json!({"source": "none"}).to_string(),
                ("POST", "/events") => json!({"source": "app", "payload": 1}).to_string(),
                (_, "/api/v1/t/{tenant}/query") => "items".into(),
                (_, "/api/v1/t/{tenant}/run") => json!({"script": "items"}).to_string(),
                (_, "/api/v1/t/{tenant}/ops") => json!({"op": "compact"}).to_string(),
                _ => String::new(),
            };
            let methods = if row[0] == "GET" { &["GET", "HEAD"] } else { &row[..1] };
            for (token, statuses) in TOKENS.iter().zip(&row[2..]) {
                let statuses = if open { row[7] } else { statuses };
                let (on_socket, on_tcp) = statuses.split_once('/').unwrap_or((statuses, statuses));
                let needs_link = open && path.starts_with("/api/") && row[0] != "OPTIONS";
                let on_tcp = if needs_link { "401" } else { on_tcp };
                for (client, status) in [(server.unix(), on_socket), (server.tcp(), on_tcp)] {
                    let mut client = connect_with_token(client, token);
                    for method in methods {
                        let response = client.call(method, &path, &body);
                        assert_eq!(
                            response.status.to_string(),
                            status,
                            "{method} {path} with {token:?}"
                        );
                        assert!(
                            !format!("{:?} {}", response.headers, response.text()).contains("hush")
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn every_401_is_the_same_and_comes_before_any_other_check() {
    let server = Server::with(settings());
    let expected =
        r#"{"error":"unauthorized","message":"The request does not have valid authorization."}"#;
    let expected = &format!("{expected}\n");
    for value in [
        "",
        "Bearer",
        "hush-owner",
        "Basic hush-owner",
        "Bearer hush-owne",
        "Bearer hush-owner2",
        "Bearer HUSH-OWNER",
    ] {
        let mut client =
            server.tcp().header("Authorization", value).header("X-Eelden-Token", "hush-owner");
        for (method, path) in
            [("GET", "/v1/head?token=hush-owner"), ("PUT", "/v1/head"), ("POST", "/none")]
        {
            let response = client.call(method, path, "");
            assert_eq!(
                (response.status, response.text(), response.header("allow")),
                (401, expected.into(), None)
            );
        }
        assert_eq!(
            client.begin_post("/v1/events", Some(1 << 30)).read_response().text(),
            *expected
        );
    }
    server.tcp().header("Authorization", "bEARER  hush-owner").get("/v1/head").assert_status(200);
}

#[test]
fn a_named_token_alone_turns_authentication_on() {
    let access =
        Access { tokens: vec![create_named_token("read", Scope::Read, None)], ..Access::default() };
    assert!(access.allows_address("0.0.0.0:1".parse().unwrap()));
    Server::with(Settings { access, ..Settings::default() })
        .get("/v1/head")
        .assert_error(401, "unauthorized");
}

#[test]
fn source_restrictions_apply_to_both_append_apis() {
    let server = Server::with(settings());
    let entries =
        |sources: [&str; 2]| json!(sources.map(|source| json!({"source": source, "payload": 1})));
    let mut shop = connect_with_token(server.tcp(), "hush-shop");
    shop.post("/v1/events", batch("bank", "b", 1))
        .assert_message_contains("bank")
        .assert_error(403, "forbidden");
    for other in ["bank", "Shop"] {
        shop.post("/events", entries(["shop", other])).assert_error(403, "forbidden");
    }
    assert_eq!(server.get_event_count(), 0);
    shop.post("/v1/events", batch("shop", "b", 1)).assert_status(200);
    shop.post("/events", entries(["shop", "shop"])).assert_status(201);
    connect_with_token(server.tcp(), "hush-external")
        .post("/events", entries(["Shop", "My App"]))
        .assert_status(201);
}

#[test]
fn a_token_shows_in_no_output() {
    let server = Server::with(settings());
    let mut client = connect_with_token(server.unix(), "hush-owner");
    let paths = [
        "/v1/events?token=hush-owner",
        "/v1/events?after=hush-owner",
        "/hush-owner",
        "/events/hush-owner",
        "/metrics",
    ];
    for shown in
        paths.map(|path| client.get(path).text()).iter().chain([&format!("{:?}", settings())])
    {
        assert!(!shown.contains("hush"), "{shown}");
    }
}
