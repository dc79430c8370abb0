//! The views as `serve` sets them up: their schema, their token, and their bounds.

use serde_json::json;

use crate::harness::{Connection, Fixture, batch};

const SCHEMA: &str = "schema items { n: Int indexed, of: Text }\n";

#[test]
fn a_schema_comes_from_the_flag_the_file_or_the_log() {
    let fixture = Fixture::new();
    fixture.write("conf/groundhog.toml", "[data]\ndir = '../data'\n[views]\nschema = 'app.eel'");
    fixture.write("conf/app.eel", SCHEMA);
    fixture.write("other.eel", "schema other { a: Int }");
    fixture.run("init --config conf/groundhog.toml").assert_success();

    let server = fixture.serve("--config conf/groundhog.toml --schema other.eel");
    assert_eq!(server.connect().get("/api/v1/schema.eel"), "schema other { a: Int }");
    server.stop();

    let access =
        || fixture.query("--tenant shop", "items |> filter n == 1").assert_success().json();
    let server = fixture.serve("--config conf/groundhog.toml");
    server.connect().append(&batch("shop", "b", 3));
    assert_eq!(access()["plan"]["access"], "index");
    server.stop();

    assert_eq!(access()["plan"]["access"], "index");
    assert_eq!(fixture.serve("serve").connect().get("/api/v1/schema.eel"), SCHEMA);
}

#[test]
fn a_bad_schema_stops_the_server_before_it_creates_anything() {
    let fixture = Fixture::new();
    fixture.run("--schema absent.eel").assert_exit(2, "cannot read absent.eel");
    fixture.write("app.eel", "schema items {\n  n: int\n}");
    fixture
        .run("--schema app.eel")
        .assert_exit(2, "error: app.eel: line 2, column 6: ")
        .assert_exit(2, "\n  2 |   n: int\n    |      ^\n");
    fixture.write("app.eel", "schema Items { n: Int }");
    fixture
        .run("--schema app.eel")
        .assert_exit(2, "app.eel: the schema \"Items\" can have no rows");
    assert_eq!(fixture.list(""), ["app.eel"]);
}

#[test]
fn tcp_with_no_token_opens_the_api_to_the_printed_link_alone() {
    let fixture = Fixture::new();
    let tokens = [(); 2].map(|()| {
        let server = fixture.serve("--listen 127.0.0.1:0");
        let (link, address) = (server.read_stdout(), server.tcp.unwrap());
        let path = link.trim_end().strip_prefix(&format!("http://{address}")).unwrap();
        let token = path.strip_prefix("/?token=").unwrap().to_owned();
        let path = &format!("/api/v1/tenants?token={token}");
        assert_eq!(Connection::tcp(address).get_status(path), 200);
        assert_eq!(Connection::tcp(address).get_status("/api/v1/tenants"), 401);
        assert_eq!(Connection::tcp(address).with_token(&token).get_status("/api/v1/tenants"), 200);
        assert_eq!(server.connect().get("/api/v1/stats")["db_dir"], "data/log");
        let output = server.stop();
        assert_eq!((output.stdout == link, output.stderr.contains(&token)), (true, false));
        token
    });
    assert!(tokens[0] != tokens[1] && tokens[0].len() == 64, "{tokens:?}");

    assert_eq!(fixture.serve("serve").stop().stdout, "");
    assert_eq!(fixture.serve("GROUNDHOG_SERVER__TOKEN=t --listen 127.0.0.1:0").stop().stdout, "");
}

#[test]
fn deep_nesting_and_a_runaway_join_get_clear_errors_within_1_gb() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    let mut client = server.connect();
    client.append(&batch("default", "b", 5000));

    for (open, close) in [("(", ")"), ("[", "]"), ("{a:", "}"), ("not ", ""), ("1+", "")] {
        let text = format!("items |> filter {}1{}", open.repeat(100_000), close.repeat(100_000));
        let (status, body) = client.post("/api/v1/t/default/query", &json!({"query": text}));
        assert!(status == 400 && body["error"].as_str().unwrap().contains("deep"), "{body}");
        fixture.write("deep.eel", text);
        assert!(fixture.run("run deep.eel").assert_exit(2, "deep").stderr.len() < 500);
    }

    // Every row matches every other, twice over.
    let join = "items |> join items as b on of == b.of |> join items as c on of == c.of";
    fixture.query("", join).assert_exit(2, "more than 100000 rows; narrow it");
    // Wide keys fill the memory long before the time is up, even in a debug build.
    let group =
        format!("group id, x: b.id, y: c.id, z: text(\"{}\") {{ n: count() }}", "z".repeat(2000));
    fixture.query("", &format!("{join} |> {group}")).assert_exit(2, "512 MiB");

    assert_eq!(fixture.query("", "items |> count").json()["rows"][0]["count"], 5000);
    #[cfg(target_os = "linux")]
    {
        let peak = server.peak_bytes();
        println!("peak: {} MB", peak / 1_000_000);
        assert!(peak < 1_000_000_000, "the server held {peak} bytes");
    }
}
