//! `groundhog studio`. The page itself is tested in a browser, from its own crate.

use crate::harness::{Connection, Fixture};

#[test]
fn the_link_has_a_token_only_if_none_is_configured() {
    let fixture = Fixture::new();
    let server = fixture.serve("studio --listen 127.0.0.1:0");
    let (link, address) = (server.read_stdout(), server.tcp.unwrap());
    let token = link.trim_end().strip_prefix(&format!("http://{address}/?token=")).unwrap();
    assert_eq!(Connection::tcp(address).with_token(token).get_status("/api/v1/tenants"), 200);
    server.stop();

    let server = fixture.serve("GROUNDHOG_SERVER__TOKEN=hush --listen 127.0.0.1:0 studio");
    let address = server.tcp.unwrap();
    assert_eq!(server.read_stdout(), format!("http://{address}/\n"));
    assert_eq!(Connection::tcp(address).get_status("/"), 200);
    assert_eq!(Connection::tcp(address).get_status("/api/v1/tenants"), 401);
}

#[test]
fn studio_on_a_served_log_prints_that_servers_address() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    fixture
        .run("studio")
        .assert_exit(1, "data/log is already served")
        .assert_exit(1, "no TCP listener");
    server.stop();

    let server = fixture.serve("GROUNDHOG_SERVER__TOKEN=hush serve --listen 127.0.0.1:0");
    let url = format!("its Studio is at http://{}/,", server.tcp.unwrap());
    assert_eq!(fixture.run("GROUNDHOG_SERVER__TOKEN=hush studio").assert_exit(1, &url).stdout, "");
    fixture.run("studio").assert_exit(1, "the address that it was given as --listen");
}

#[test]
fn ui_serves_another_build_and_nothing_beside_it() {
    let fixture = Fixture::new();
    fixture.write("ui/app.js", "the script");
    fixture.run("studio --ui absent").assert_exit(2, "cannot serve --ui absent");
    fixture.run("studio --ui ui").assert_exit(2, "it has no index.html");
    assert_eq!(fixture.list(""), ["ui"]);

    fixture.write("ui/index.html", "the page");
    fixture.write("private.txt", "private");
    let server = fixture.serve("studio --ui ui --listen 127.0.0.1:0");
    let mut client = Connection::tcp(server.tcp.unwrap());
    assert_eq!(client.get("/app.js"), "the script");
    assert_eq!(client.get("/private.txt"), "the page");
    assert_eq!(client.get_status("/../private.txt"), 400);
}
