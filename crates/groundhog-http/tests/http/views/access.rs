//! Tokens, scopes and CORS in the views API.

use groundhog_http::{Access, Settings};
use serde_json::json;

use crate::access::{connect_with_token, link, settings};
use crate::harness::{Response, Server, batch};

const HEALTH: &str = "/api/v1/health";

fn get_cors_headers(response: &Response) -> [Option<&str>; 3] {
    ["origin", "headers", "methods"]
        .map(|it| response.header(&format!("access-control-allow-{it}")))
}

#[test]
fn token_is_accepted_in_either_header_or_the_url() {
    let linked = Access { link_token: link(), ..Access::default() };
    for (settings, token) in [
        (settings(), "hush-read"),
        (Settings { access: linked, ..Settings::default() }, "hush-link"),
    ] {
        let server = Server::with(settings);
        let run_query = |[bearer, header, url]: [&str; 3]| {
            let client = server.tcp().header("Authorization", &format!("bearer {bearer}"));
            client.header("X-Eelden-Token", header).get(&format!("{HEALTH}?token={url}"))
        };
        for other in ["", "wrong"] {
            for places in [[token, other, other], [other, token, other], [other, other, token]] {
                assert_eq!(
                    run_query(places).assert_status(200),
                    json!({"ok": true, "tenant": "default"})
                );
            }
            assert_eq!(run_query([other; 3]).assert_status(401), json!({"error": "unauthorized"}));
        }
        server
            .tcp()
            .get(&format!("{HEALTH}?token={}", token.replace('-', "%2D")))
            .assert_status(200);
    }
}

#[test]
fn link_token_is_valid_only_for_the_views_api_with_no_other_token() {
    connect_with_token(Server::with(settings()).tcp(), "hush-link").get(HEALTH).assert_status(401);

    let access = Access { link_token: link(), ..Access::default() };
    let server = Server::with(Settings { access, ..Settings::default() });
    let mut page =
        connect_with_token(server.tcp(), "hush-link").header("Origin", "https://example.com");
    page.post("/api/v1/t/shop/ops", json!({"op": "create"})).assert_status(200);
    page.get("/v1/head").assert_error(403, "forbidden");
    page.get("/api/../v1/head").assert_views_error(404, "not found");
    server.unix().get(HEALTH).assert_status(200);
}

#[test]
fn a_write_needs_append_and_its_source_and_a_tenant_statement_needs_admin() {
    let server = Server::with(settings());
    for source in ["shop", "bank"] {
        connect_with_token(server.unix(), "hush-owner")
            .post("/v1/events", batch(source, "b", 1))
            .assert_status(200);
    }
    let run_query = |token, tenant, query: &str| {
        let mut client = connect_with_token(server.tcp(), token);
        let script = json!({"script": format!("items; {query}")});
        let in_script = client.post(&format!("/api/v1/t/{tenant}/run"), script);
        [in_script, client.post(&format!("/api/v1/t/{tenant}/query"), query)]
    };
    for (token, tenant) in [("hush-read", "shop"), ("hush-shop", "shop"), ("hush-clerk", "bank")] {
        for query in ["items |> delete", "atomic { items; items |> take 0 |> delete }"] {
            for response in run_query(token, tenant, query) {
                response.assert_message_contains("scope").assert_views_error(403, "forbidden");
            }
        }
    }
    run_query("hush-clerk", "shop", "tenant delete bank")[0]
        .assert_message_contains("admin")
        .assert_views_error(403, "forbidden");
    assert_eq!(server.get_event_count(), 2);
    for (tenant, query) in [("bank", "items"), ("shop", "items |> insert {}")] {
        assert_eq!(
            run_query("hush-clerk", tenant, query).map(|response| response.status),
            [200; 2]
        );
    }
}

#[test]
fn only_views_api_options_and_studio_responses_have_cors_headers() {
    let server = Server::with(settings());
    let expected =
        ["*", "Authorization, Content-Type, X-Eelden-Token, Eelden-Snapshot", "GET, POST, OPTIONS"];
    let (mut anonymous, mut owner) = (server.tcp(), connect_with_token(server.tcp(), "hush-owner"));
    for (response, status) in [
        (anonymous.call("OPTIONS", "/api/v1/t/x/query", ""), 204),
        (anonymous.call("OPTIONS", "/anything", ""), 204),
        (anonymous.get("/apiary"), 200),
        (anonymous.get(HEALTH), 401),
        (owner.get(HEALTH), 200),
        (owner.get("/api/v1/schema.eel"), 200),
        (owner.get("/api/none"), 404),
        (owner.post(HEALTH, ""), 405),
    ] {
        assert_eq!((response.status, get_cors_headers(&response)), (status, expected.map(Some)));
    }
    for path in ["/v1/head", "/events", "/metrics", "/api"] {
        assert_eq!(get_cors_headers(&owner.get(path)), [None; 3]);
    }
}

#[test]
fn url_token_appears_in_no_response() {
    let server = Server::with(settings());
    for rest in ["health?", "none?", "health?x=1&", "health?%zz&", "health?token=hush-owner&"] {
        let response = server.tcp().get(&format!("/api/v1/{rest}token=hush-owner"));
        assert!(response.status != 401 && !response.text().contains("hush"), "{}", response.text());
    }
}
