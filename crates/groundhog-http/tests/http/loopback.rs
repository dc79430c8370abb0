//! What stands in for a token where there is none: loopback only, and no web pages.

use groundhog_http::{Access, Listener, Settings, serve};
use tokio::net::{TcpListener, TcpStream};

use crate::access::{connect_with_token, settings};
use crate::harness::{SHORT_TIMEOUT, Server, TIMEOUT, batch};

#[test]
fn with_no_token_a_web_page_cannot_reach_tcp() {
    let server = Server::new();
    let own = server.address.to_string();
    for host in [&own, "localhost", "LOCALHOST:80", "127.9.9.9", "[::1]:3000"] {
        let client = server.tcp().header("Host", host);
        let response = client.header("Origin", &format!("http://{host}")).get("/v1/head");
        assert_eq!((response.status, response.header("access-control-allow-origin")), (200, None));
    }
    let hosts = [
        "",
        "example.com",
        "localhost.example.com",
        "127.0.0.1.example.com",
        "a@localhost",
        "0.0.0.0",
    ];
    let origins = ["null", "http://example.com", "http://localhost:8080", "https://localhost"];
    for (name, value) in
        hosts.map(|host| ("Host", host)).into_iter().chain(origins.map(|origin| ("Origin", origin)))
    {
        let mut client = server.tcp().header(name, value);
        client.get("/v1/head").assert_message_contains(name).assert_error(403, "forbidden");
        client.post("/v1/events", batch("shop", "b", 1)).assert_error(403, "forbidden");
        server.unix().header(name, value).get("/v1/head").assert_status(200);
    }
    for media_type in ["", "text/plain", "multipart/form-data"] {
        for path in ["/v1/events", "/events", "/v1/sources/retire", "/v1/seal"] {
            let response = server.tcp().header("Content-Type", media_type).post(path, "");
            response.assert_error(415, "unsupported_media_type");
        }
    }
    assert_eq!(server.get_event_count(), 0);
}

#[test]
fn a_token_lifts_the_checks_for_web_pages() {
    let server = Server::with(settings());
    let client = connect_with_token(server.tcp(), "hush-owner").header("Host", "log.example.com");
    client.header("Content-Type", "").post("/v1/events", batch("shop", "b", 1)).assert_status(200);
}

#[test]
fn with_no_token_only_loopback_is_allowed() {
    let allowed = |address: &str| Access::default().allows_address(address.parse().unwrap());
    assert!(["127.0.0.1:1", "[::1]:1", "[::ffff:127.0.0.1]:1"].into_iter().all(allowed));
    assert!(!["0.0.0.0:1", "[::]:1", "192.0.2.1:1"].into_iter().any(allowed));
}

#[test]
fn with_no_token_a_listener_beyond_loopback_is_closed_unserved() {
    let server = Server::new();
    let views = server.views.clone();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let listener = TcpListener::bind("0.0.0.0:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let closed = async {
            while TcpStream::connect(("127.0.0.1", port)).await.is_ok() {
                tokio::time::sleep(SHORT_TIMEOUT / 10).await;
            }
        };
        let serving = serve(views, Settings::default(), vec![Listener::Tcp(listener)], closed);
        tokio::time::timeout(TIMEOUT, serving).await.unwrap();
    });
}
