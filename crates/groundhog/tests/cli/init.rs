//! `groundhog init`.

use crate::harness::{CommandOutput, Fixture, batch};

#[test]
fn writes_the_documented_file_and_an_empty_log() {
    let fixture = Fixture::new();
    let output = fixture.run("init shop").assert_success();
    assert_eq!(output.stderr, "wrote shop/groundhog.toml\ncreated an empty log in shop/data/log\n");

    let file = fixture.read("shop/groundhog.toml");
    let settings: Vec<_> = file.lines().filter(|l| !l.is_empty() && !l.starts_with('#')).collect();
    assert_eq!(
        settings,
        [
            "[data]",
            r#"dir = "./data""#,
            r#"prefix = "log""#,
            "[server]",
            r#"socket = "data/ground.sock""#,
            r#"token = """#,
            "[replay]",
            "default_limit = 1000",
            "max_limit = 100000",
        ]
    );
    let head = fixture.run("head --config shop/groundhog.toml").assert_success().json();
    assert_eq!(head["frontier_event_count"], 0);
}

#[test]
fn repeated_init_changes_nothing_even_with_a_server() {
    let fixture = Fixture::with_config("# mine\n");
    let server = fixture.serve("serve");
    server.connect().append(&batch("shop", "b", 2));
    let kept = "kept groundhog.toml\nkept the log in data/log\n";
    assert_eq!(fixture.run("init").assert_success().stderr, kept);
    server.stop();
    assert_eq!(fixture.run("init").assert_success().stderr, kept);

    assert_eq!(fixture.read("groundhog.toml"), "# mine\n");
    assert_eq!(fixture.run("head").json()["frontier_event_count"], 2);
}

#[test]
fn flags_are_written_into_the_new_file() {
    let fixture = Fixture::new();
    fixture.run("init --config etc/shop.toml --data-dir var\"x --prefix orders").assert_success();
    assert!(fixture.exists("var\"x/orders/manifest"));
    assert!(fixture.serve("--config etc/shop.toml").socket.ends_with("var\"x/orders.sock"));
}

#[test]
fn everything_is_for_the_owner_alone_whatever_the_umask() {
    let fixture = Fixture::new();
    CommandOutput::of(fixture.command_after("umask 0", "init shop")).assert_success();
    for dir in ["shop", "shop/data", "shop/data/log"] {
        assert_eq!(fixture.mode(dir), 0o700, "{dir}");
    }
    for file in fixture.list("shop/data/log").into_iter().chain(["shop/groundhog.toml".into()]) {
        assert_eq!(fixture.mode(&file), 0o600, "{file}");
    }
}

#[test]
fn unexpanded_variable_in_a_path_exits_2_and_creates_nothing() {
    let fixture = Fixture::new();
    for command in [
        "init $HOME/shop",
        "init --config ${HOME}/shop.toml",
        "init --data-dir logs-$HOME",
        "GROUNDHOG_DATA__DIR=$HOME/events head",
        "backup $HOME/copy",
        "serve --socket $HOME/ground.sock",
        "serve --schema $HOME/schema.eel",
    ] {
        fixture.run(command).assert_exit(2, "must not contain the unexpanded variable $HOME,");
    }
    fixture.run("init ~/shop").assert_exit(2, "must not start with ~");
    fixture
        .run("init --data-dir $(pwd)")
        .assert_exit(2, "must not contain an unexpanded $ expression");
    assert_eq!(fixture.list(""), [""; 0]);

    fixture.write("groundhog.toml", "[data]\ndir = \"$HOME/events\"\n");
    fixture.run("init").assert_exit(
        2,
        "groundhog.toml:2: data.dir must not contain the unexpanded variable $HOME,",
    );
    assert_eq!(fixture.list(""), ["groundhog.toml"]);
    fixture.run("init share$/$5").assert_success();
}
