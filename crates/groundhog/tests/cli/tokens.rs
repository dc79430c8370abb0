//! Tokens: how they are configured, and that they show nowhere.

use serde_json::json;

use crate::config::assert_rejections;
use crate::harness::{Connection, Fixture, batch};

const CONFIG: &str = r#"
[server]
token = "hush-master"

[[server.tokens]]
name = "dashboard"
token = "hush-reader"
scopes = ["read"]

[[server.tokens]]
name = "shop"
token = "hush-writer"
scopes = ["append"]
sources = ["shop"]

[[server.tokens]]
name = "operator"
token = "hush-admin"
scopes = ["admin"]
"#;

const REJECTIONS: &str = r#"
[[server.tokens]]
token = "a"
scopes = ["read"]
=> 2 groundhog.toml:1: server.tokens has an entry with no name

[[server.tokens]]
name = "a"
scopes = ["read"]
=> 2 groundhog.toml:1: server.tokens has an entry with no token

[[server.tokens]]
name = "a"
token = "a"
=> 2 groundhog.toml:1: server.tokens has an entry with no scopes

[[server.tokens]]
token = ""
=> 2 groundhog.toml:2: server.tokens.token must be printable ASCII, not empty and with no space at either end

[server]
token = "a\n"
=> 2 groundhog.toml:2: server.token must be printable ASCII, not empty and with no space at either end

[[server.tokens]]
scopes = ["write"]
=> 2 groundhog.toml:2: server.tokens.scopes must be a list of one or more of "read", "append" and "admin"

[[server.tokens]]
sources = []
=> 2 groundhog.toml:2: server.tokens.sources must be a list of one or more source names

[[server.tokens]]
source = ["shop"]
=> 2 groundhog.toml:2: server.tokens.source is not a setting

[server.tokens]
name = "a"
=> 2 groundhog.toml:1: server.tokens must be [[server.tokens]] tables

server.tokens = [["a", "a", ["read"]]]
=> 2 groundhog.toml:1: server.tokens must be a map

server.tokens = [{ name = "a", token = "a", scopes = ["read"], sources = ["shop"] }]
=> 2 groundhog.toml:1: server.tokens has an entry with sources but no "append" scope: sources limit only appends

server.tokens = [{ name = "a", token = "a", scopes = ["read"] },
                 { name = "a", token = "b", scopes = ["read"] }]
=> 2 groundhog.toml:2: server.tokens has an entry with the same name as an earlier one

server.tokens = [{ name = "a", token = "a", scopes = ["read"] },
                 { name = "b", token = "a", scopes = ["admin"] }]
=> 2 groundhog.toml:2: server.tokens has an entry with the same token as an earlier one

server.token = "a"
server.tokens = [{ name = "a", token = "a", scopes = ["read"] }]
=> 2 groundhog.toml:2: server.tokens has an entry with the same token as server.token
"#;

#[test]
fn a_bad_entry_is_rejected_by_line() {
    assert_rejections(REJECTIONS);
}

#[test]
fn each_token_has_its_configured_rights() {
    let fixture = Fixture::with_config(CONFIG);
    let server = fixture.serve("serve");
    for (token, expected) in [
        ("hush-master", [200, 200, 200]),
        ("hush-reader", [200, 403, 403]),
        ("hush-writer", [403, 200, 403]),
        ("hush-admin", [403, 403, 403]),
        ("hush-wrong", [401, 401, 401]),
    ] {
        let client = || server.connect().with_token(token);
        let append = |source| client().post("/v1/events", &batch(source, token, 1)).0;
        assert_eq!(
            [client().get_status("/v1/head"), append("shop"), append("bank")],
            expected,
            "{token}"
        );
    }
}

#[test]
fn a_variable_is_a_token_even_if_it_looks_like_a_number() {
    let fixture = Fixture::new();
    let server = fixture.serve("GROUNDHOG_SERVER__TOKEN=007 serve");
    assert_eq!(server.connect().with_token("007").get_status("/v1/head"), 200);
    assert_eq!(server.connect().with_token("7").get_status("/v1/head"), 401);

    fixture.run("head").assert_exit(1, "GROUNDHOG_SERVER__TOKEN");
    fixture.run("GROUNDHOG_SERVER__TOKEN=007 head").assert_success();
}

#[test]
fn an_empty_variable_never_opens_the_server() {
    let line = "GROUNDHOG_SERVER__TOKEN= head";
    for config in [CONFIG, ""] {
        Fixture::with_config(config)
            .run(line)
            .assert_exit(2, "GROUNDHOG_SERVER__TOKEN must not be empty");
    }
}

#[test]
fn commands_pick_a_named_token_with_the_right_scope() {
    let fixture = Fixture::with_config(&CONFIG.replace("hush-master", ""));
    let server = fixture.serve("serve");
    assert_eq!(server.connect().get_status("/v1/head"), 401);
    fixture.run("head").assert_success();
    fixture.run("seal").assert_success();
    server.stop();
    fixture.run("seal").assert_success();
}

#[test]
fn no_token_shows_in_any_output() {
    let fixture = Fixture::with_config(CONFIG);
    let server = fixture.serve("--listen 127.0.0.1:0");
    let mut shown = Vec::new();
    for token in ["hush-master", "hush-reader", "hush-writer", "hush-admin", "hush-master2"] {
        let client = || Connection::tcp(server.tcp.unwrap()).with_token(token);
        shown.push(client().post("/v1/events", &batch("bank", "b", 1)).1.to_string());
        shown.push(client().post("/v1/sources/retire", &json!({"source": "none"})).1.to_string());
        for path in ["/metrics", "/healthz", "/openapi.json", &format!("/v1/events?token={token}")]
        {
            shown.push(client().try_get(path).unwrap().1.to_string());
        }
    }
    for line in
        ["init", "serve", "head", "seal", "verify", "verify --against groundhog.toml", "salvage x"]
    {
        shown.push(format!("{:?}", fixture.run(line)));
    }
    shown.push(format!("{:?}", fixture.run("GROUNDHOG_SERVER__TOKEN=hush-variable serve --help")));
    shown.push(format!("{:?}", fixture.run("GROUNDHOG_SERVER__TOKNE=hush-variable serve")));
    shown.push(format!("{:?}", server.stop()));
    shown.extend(fixture.log_bytes().values().map(|bytes| String::from_utf8_lossy(bytes).into()));
    for text in shown {
        assert!(!text.contains("hush"), "{text}");
    }
}

#[test]
fn no_token_shows_in_an_error_about_the_file() {
    let fixture = Fixture::new();
    for line in [
        "token = hush",
        "token = \"hush",
        "token = 'hush' hush",
        "token = \"\\hush\"",
        "token = “hush”",
        "token: hush",
        "token = 'hush'\ntoken = 'hush'",
        "token = ['hush']",
        "token = 'hush '",
        "token = 80085",
        "token = 80085hush",
        "tokne = 'hush'",
        "tokens = 'hush'",
        "tokens = ['hush']",
        "tokens = [{ scopes = 'hush' }]",
        "tokens = [{ scopes = ['hush'] }]",
        "tokens = [{ sources = ['hush!'] }]",
        "listen = 'hush'",
        "hush",
    ] {
        fixture.write("groundhog.toml", format!("[server]\n{line}\n"));
        let stderr_text = fixture.run("serve").assert_exit(2, "groundhog.toml:").stderr;
        assert!(!stderr_text.contains("hush") && !stderr_text.contains("80085"), "{stderr_text}");
    }
}

/// Every section and key, separated by white space.
const KEYS: &str = "data data.dir data.prefix data.segment_bytes data.min_free_bytes
    data.memory_bytes data.store data.cache_bytes data.commit_interval_ms data.instance_credentials
    server server.socket server.socket_mode server.listen server.token server.tokens
    replay replay.default_limit replay.max_limit views views.schema
    security security.mode integrity integrity.anchor unknown unknown.key data.unknown";

/// TOML values that no key accepts: wrong types, then syntax errors.
const INVALID_VALUES: [&str; 12] = [
    r#""hush\u0007""#,
    "['hush!']",
    "[['hush']]",
    "{ name = 'hush' }",
    "-80085",
    "80085.5",
    "8008580085800858008580085",
    "80085800858008580085800858008580085800858008580085",
    "80085e80085",
    "hush",
    "'hush",
    "'a' hush",
];

#[track_caller]
fn assert_rejected_without_secret(fixture: &Fixture, line: &str, expected: &str) {
    let output = fixture.run(line);
    let text = format!("{}{}", output.stdout, output.stderr);
    assert!(
        matches!(output.code, Some(2 | 4)) && text.contains(expected),
        "{expected}: {output:?}"
    );
    assert!(!text.contains("hush") && !text.contains("80085"), "{text}");
}

#[test]
fn invalid_value_of_any_key_in_the_file_is_not_printed() {
    let fixture = Fixture::new();
    let entry_keys = ["name", "token", "scopes", "sources", "unknown"];
    for value in INVALID_VALUES {
        let lines = KEYS.split_whitespace().map(|key| format!("{key} = {value}"));
        let entries = entry_keys.map(|key| format!("server.tokens = [{{ {key} = {value} }}]"));
        for line in lines.chain(entries) {
            fixture.write("groundhog.toml", &line);
            assert_rejected_without_secret(&fixture, "head", "groundhog.toml:1: ");
        }
    }
}

#[test]
fn invalid_value_of_any_variable_or_flag_is_not_printed() {
    let fixture = Fixture::new();
    for key in KEYS.split_whitespace().filter(|key| key.contains('.')) {
        let name = format!("GROUNDHOG_{}", key.replace('.', "__").to_uppercase());
        assert_rejected_without_secret(&fixture, &format!("{name}=hush\u{7} head"), &name);
    }
    for flag in ["--data-dir", "--prefix", "--store", "--listen", "--socket", "--schema"] {
        assert_rejected_without_secret(&fixture, &format!("serve {flag} hush\u{7}"), flag);
    }
}
