//! The file, the variables and the flags.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::harness::{CommandOutput, Fixture, batch};

/// Each case is a file, then the exit code and the message.
const REJECTIONS: &str = r#"
[data]
dri = "x"
=> 2 groundhog.toml:2: data.dri is not a setting

dir = "x"
=> 2 groundhog.toml:1: dir is not a setting

[servre]
token = "x"
=> 2 groundhog.toml:1: servre is not a setting

[data]
dir = 7
=> 2 groundhog.toml:2: data.dir must be a string

[data]
dir = ""
=> 2 groundhog.toml:2: data.dir must be a path, not empty and with no control characters

[data]
dir = "~/events"
=> 2 groundhog.toml:2: data.dir must not start with ~, which only a shell expands

[data]
segment_bytes = 4095
=> 2 groundhog.toml:2: data.segment_bytes must be an integer from 4096 to 1073741824

[data]
memory_bytes = "64 MB"
=> 2 groundhog.toml:2: data.memory_bytes must be an integer from 0 to 1125899906842624

[data]
min_free_bytes = -1
=> 2 groundhog.toml:2: data.min_free_bytes must be an integer from 0 to 1125899906842624

[server]
listen = "3000"
=> 2 groundhog.toml:2: server.listen must be an IP address and a port, like 127.0.0.1:3000 or [::1]:3000

[server]
socket_mode = 400
=> 2 groundhog.toml:2: server.socket_mode must be an octal mode from "0600" to "0777"

[replay]
max_limit = 0
=> 2 groundhog.toml:2: replay.max_limit must be an integer from 1 to 1000000000

[replay]
default_limit = 11
max_limit = 10
=> 2 replay.default_limit must not exceed replay.max_limit

[data]
dir = "a"
dir = "b"
=> 2 groundhog.toml:3: invalid TOML: duplicate key

server = []
=> 2 groundhog.toml:1: server is not a setting

[data]
instance_credentials = "maybe"
=> 2 groundhog.toml:2: data.instance_credentials must be a boolean

[server]
socket_mode = 0x1b0
=> 2 groundhog.toml:2: server.socket_mode must be an octal mode from "0600" to "0777"

[security]
mode = "governed"
=> 4 groundhog.toml:2: security.mode is unsupported: it can only be "open"

[integrity]
anchor = "mirror"
=> 4 groundhog.toml:2: integrity.anchor is unsupported: it can only be "none"
"#;

/// Checks cases written as [`REJECTIONS`] is.
pub(crate) fn assert_rejections(cases: &str) {
    for case in cases.trim().split("\n\n") {
        let (file, expected) = case.split_once("=> ").unwrap();
        let (code, message) = expected.split_once(' ').unwrap();
        let fixture = Fixture::new();
        fixture.write("groundhog.toml", file);
        let output = fixture.run("init").assert_exit(code.parse().unwrap(), "");
        assert_eq!(output.stderr.lines().nth(1).unwrap(), format!("error: {message}"));
        assert_eq!(fixture.list(""), ["groundhog.toml"]);
    }
}

#[test]
fn invalid_file_is_rejected_with_key_and_line() {
    assert_rejections(REJECTIONS);
}

#[test]
fn bad_variables_and_flags_are_rejected_by_name() {
    let fixture = Fixture::new();
    fixture
        .run("GROUNDHOG_DATA__DRI=x serve")
        .assert_exit(2, "GROUNDHOG_DATA__DRI is not a setting");
    fixture
        .run("GROUNDHOG_REPLAY__MAX_LIMIT=lots serve")
        .assert_exit(2, "GROUNDHOG_REPLAY__MAX_LIMIT must be");
    fixture
        .run("GROUNDHOG_SECURITY__MODE=governed serve")
        .assert_exit(4, "GROUNDHOG_SECURITY__MODE");
    fixture.run("--listen example:80").assert_exit(2, "--listen must be an IP address");
    assert!(fixture.list("").is_empty());
    fixture.run("GROUNDHOG_URL=elsewhere init").assert_success();
    fixture
        .run("GROUNDHOG_SERVER_TOKEN=x head")
        .assert_exit(0, "the setting is GROUNDHOG_SERVER__TOKEN");
}

#[test]
fn a_prefix_cannot_leave_the_data_directory() {
    let fixture = Fixture::new();
    let outside = fixture.path("outside").display().to_string();
    for prefix in ["", ".", "..", "../x", "a/../../x", "a//b", "a\\b", &outside] {
        fixture.run(&format!("--prefix={prefix}")).assert_exit(2, "--prefix must be a name");
    }
    assert!(fixture.list("").is_empty());
    assert_eq!(fixture.serve("--prefix eu/orders").socket, fixture.path("data/eu/orders.sock"));
}

#[test]
fn flags_override_variables_which_override_the_file() {
    let fixture = Fixture::with_config("[data]\ndir = 'file'");
    fixture.run("GROUNDHOG_DATA__DIR=variable init").assert_exit(0, "log in variable/log");
    fixture
        .run("GROUNDHOG_DATA__DIR=variable init --data-dir flag")
        .assert_exit(0, "log in flag/log");
    assert_eq!(fixture.list(""), ["file", "flag", "groundhog.toml", "variable"]);
}

#[test]
fn invalid_value_is_rejected_even_if_overridden() {
    let fixture = Fixture::new();
    fixture
        .run("GROUNDHOG_DATA__PREFIX=.. init --prefix a")
        .assert_exit(2, "GROUNDHOG_DATA__PREFIX must");
    fixture.write("groundhog.toml", "data.prefix = '..'");
    fixture.run("init --prefix a").assert_exit(2, "groundhog.toml:1: data.prefix must");
}

#[test]
fn socket_mode_is_octal_in_every_notation() {
    for mode in ["660", "0o660", "'0660'", "'0o660'"] {
        let fixture = Fixture::with_config(&format!("server.socket_mode = {mode}"));
        assert_eq!(fixture.mode(&fixture.serve("serve").socket), 0o660, "{mode}");
    }
}

#[test]
fn non_utf8_override_is_accepted_only_as_a_path() {
    let (fixture, value) = (Fixture::with_config(""), OsStr::from_bytes(b"caf\xe9"));
    let run_with = |variable| {
        let mut command = fixture.command("init");
        command.env(variable, value);
        CommandOutput::of(command)
    };
    run_with("GROUNDHOG_SERVER__TOKEN")
        .assert_exit(2, "GROUNDHOG_SERVER__TOKEN must be UTF-8 text");
    run_with("GROUNDHOG_DATA__DIR").assert_success();
    assert!(fixture.path(value).join("log").is_dir());
}

#[test]
fn paths_in_the_file_are_relative_to_it() {
    let fixture = Fixture::new();
    fixture.write("etc/g.toml", "[data]\ndir = 'state'\n[server]\nsocket = 'g.sock'");
    fixture.run("--config etc/g.toml init").assert_success();
    assert!(fixture.exists("etc/state/log"));
    assert_eq!(fixture.serve("serve --config etc/g.toml").socket, fixture.path("etc/g.sock"));
}

#[test]
fn a_file_in_a_parent_directory_is_not_read() {
    let fixture = Fixture::new();
    fixture.write("groundhog.toml", "not toml");
    fixture.write("inner/file", "");
    CommandOutput::of(fixture.command_after("cd inner", "head")).assert_exit(1, "there is no log");
}

#[test]
fn the_files_socket_is_only_for_the_files_log() {
    let fixture = Fixture::with_config("[server]\nsocket = 'mine.sock'");
    let same_log = format!("--data-dir {}", fixture.path("data").display());
    for (flags, socket) in [
        (same_log.as_str(), "mine.sock"),
        ("--prefix log", "mine.sock"),
        ("--data-dir other", "other/ground.sock"),
        ("--prefix audit", "data/audit.sock"),
    ] {
        fixture.run(&format!("init {flags}")).assert_success();
        assert_eq!(fixture.serve(flags).socket, fixture.path(socket));
    }
    assert_eq!(
        fixture.serve("--prefix audit --socket flag.sock").socket,
        fixture.path("flag.sock")
    );
}

#[test]
fn a_file_from_windows_or_an_earlier_groundhog_is_read() {
    let file = "\u{feff}[data]\r\ndir = \"état\"\r\n[security]\r\nmode = \"open\"\r\n[integrity]\r\nanchor = \"none\"\r\n";
    let fixture = Fixture::with_config(file);
    assert!(fixture.exists("état/log"));

    fixture.write("groundhog.toml", b"[data]\ndir = \"\xe9tat\"");
    fixture.run("head").assert_exit(2, "groundhog.toml: line 2 is not UTF-8 text");
}

#[test]
fn the_replay_limits_reach_the_server() {
    let fixture = Fixture::with_config("[replay]\ndefault_limit = 2\nmax_limit = 3");
    let server = fixture.serve("serve");
    let mut client = server.connect();
    client.append(&batch("shop", "b", 5));
    assert_eq!(client.get("/v1/events")["events"].as_array().unwrap().len(), 2);
    assert_eq!(
        [client.get_status("/v1/events?limit=3"), client.get_status("/v1/events?limit=4")],
        [200, 400]
    );
}

#[test]
fn disk_reserve_rejects_only_appends() {
    let fixture = Fixture::with_config("");
    fixture.serve("serve").connect().append(&batch("shop", "before", 1));
    let server = fixture.serve("GROUNDHOG_DATA__MIN_FREE_BYTES=1000000000000000 serve");
    let (status, rejection) = server.connect().post("/v1/events", &batch("shop", "after", 1));
    assert_eq!(status, 429);
    assert!(rejection["message"].as_str().unwrap().contains("disk"), "{rejection}");
    assert_eq!(server.connect().replay().len(), 1);
    assert_eq!(fixture.run("seal").assert_success().json()["sealed_events"], 1);
}

#[test]
fn log_is_not_created_next_to_an_existing_one() {
    let fixture = Fixture::new();
    fixture.run("init home --prefix orders").assert_success();
    fixture.run("backup copy --config home/groundhog.toml").assert_success();
    fixture.run("init plain").assert_success();
    for command in ["serve", "head", "import -"] {
        fixture
            .run(&format!("{command} --data-dir copy"))
            .assert_exit(1, "`--data-dir copy --prefix orders`");
        fixture
            .run(&format!("{command} --data-dir plain"))
            .assert_exit(1, "`--data-dir plain/data`");
    }
    assert!(!fixture.exists("copy/log") && !fixture.exists("plain/log"));
    fixture.serve("--data-dir copy --prefix log").stop().assert_exit(0, "created an empty log");
}

#[test]
fn the_store_flag_may_hold_the_prefix() {
    let fixture = Fixture::new();
    fixture
        .run("init --store s3://shop/eu/orders")
        .assert_exit(2, "s3://shop/eu/orders cannot be used");
    assert!(fixture.read("groundhog.toml").contains("prefix = \"eu/orders\"\n"));
    fixture.run("head --store s3://shop/a --prefix b").assert_exit(2, "must name only the bucket");
    fixture.run("head --store s3://shop/..").assert_exit(2, "--store's prefix must be a name");
}
