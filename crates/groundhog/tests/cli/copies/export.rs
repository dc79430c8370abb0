//! What an export holds, and what it leaves when it fails.

use std::os::unix::fs::symlink;

use serde_json::Value;

use super::{create_busy_log, verify_and_get_head};
use crate::harness::{CommandOutput, Fixture, batch};

#[test]
fn an_export_is_replay_with_the_head_beside_it() {
    let (fixture, server) = create_busy_log(70);
    let result = fixture.run("export --format ndjson --output all").assert_success().json();
    let text = fixture.read("all");
    let events: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
    assert!(events == server.connect().replay());
    assert!(text == fixture.run("read").assert_success().stdout);
    let head = verify_and_get_head(&fixture, "");
    assert_eq!([&fixture.read("all.head.json").parse().unwrap(), &result["head"]], [&head; 2]);
    assert_eq!([fixture.mode("all"), fixture.mode("all.head.json")], [0o600; 2]);

    server.stop();
    fixture.run("export --output again").assert_success();
    assert!(fixture.read("again") == text);
}

#[test]
fn events_larger_than_a_part_keep_their_order() {
    let fixture = Fixture::with_config("");
    let server = fixture.serve("serve");
    let mut client = server.connect();
    client.append(&batch("shop", "small", 2040));
    for n in 0..14 {
        let mut large = batch("shop", &format!("large-{n}"), 1);
        large["events"][0]["payload"] = "x".repeat(3 << 20).into();
        client.append(&large);
    }
    assert!(super::read_export(&fixture, "") == fixture.run("read").assert_success().stdout);
}

#[test]
fn the_name_picks_the_format_unless_a_flag_does() {
    let fixture = Fixture::with_config("");
    fixture.serve("serve").connect().append(&batch("shop", "b", 3));
    for (flags, file, start) in [
        ("", "a.PARQUET", &b"PAR1"[..]),
        ("--format parquet", "b", b"PAR1"),
        ("--format ndjson", "c.parquet", b"{\"event_id\""),
    ] {
        fixture.run(&format!("export {flags} --output {file}")).assert_success();
        assert!(std::fs::read(fixture.path(file)).unwrap().starts_with(start), "{file}");
    }
    assert!(fixture.run_on_terminal("export --output d").contains("exporting ["));
}

#[test]
fn a_failed_export_leaves_the_earlier_one_and_nothing_else() {
    let (fixture, server) = create_busy_log(70);
    server.stop();
    fixture.write("out/all", "earlier");
    CommandOutput::of(
        fixture.command_after("trap '' XFSZ && ulimit -f 64", "export --output out/all"),
    )
    .assert_exit(1, "cannot write");

    let segment = &fixture.log_files(".seg").pop().unwrap();
    let mut bytes = std::fs::read(fixture.path(segment)).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fixture.write(segment, bytes);
    for format in ["ndjson", "parquet"] {
        fixture.run(&format!("export --format {format} --output out/all")).assert_exit(3, segment);
    }
    assert_eq!(
        (fixture.list("out"), fixture.read("out/all")),
        (vec!["out/all".into()], "earlier".into())
    );
}

#[test]
fn only_a_file_outside_the_log_is_replaced() {
    let fixture = Fixture::with_config("");
    fixture.write("real", "earlier");
    symlink("real", fixture.path("link")).unwrap();
    symlink("data/log/manifest", fixture.path("inward")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(fixture.path("socket")).unwrap();
    let before = fixture.list("");
    for (output, code, message) in [
        ("-", 2, "`groundhog read`"),
        ("data", 2, "data is not a file"),
        ("new/", 2, "new/ is not a file"),
        ("socket", 2, "socket is not a file"),
        ("data/log/manifest", 2, "outside the log"),
        ("inward", 2, "outside the log"),
        ("absent/all", 1, "cannot write absent/all"),
    ] {
        fixture.run(&format!("export --output {output}")).assert_exit(code, message);
    }
    assert_eq!(fixture.list(""), before);

    fixture.run("export --output link").assert_success();
    assert!(fixture.path("link").is_symlink() && fixture.read("real").is_empty());
}
