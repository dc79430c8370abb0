//! What a server does with the path of its socket.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::{UnixDatagram, UnixListener};

use crate::harness::{CommandOutput, Fixture, Server};

#[test]
fn socket_mode_is_0600_unless_configured() {
    for (setting, mode) in [
        ("", 0o600),
        ("socket_mode = '0660'", 0o660),
        ("socket_mode = 0o666", 0o666),
        ("socket_mode = 660", 0o660),
    ] {
        let fixture = Fixture::with_config(&format!("[server]\n{setting}"));
        for umask in ["umask 0", "umask 077"] {
            let server = Server::start(fixture.command_after(umask, "serve"));
            assert_eq!(fixture.mode(&server.socket), mode, "{setting} after {umask}");
        }
    }
}

#[test]
fn stale_socket_is_replaced() {
    let fixture = Fixture::new();
    fixture.serve("serve").kill();
    assert!(fixture.exists("data/ground.sock"));
    assert_eq!(fixture.serve("serve").connect().get_status("/healthz"), 200);
}

#[test]
fn live_socket_is_not_replaced() {
    let fixture = Fixture::new();
    let server = fixture.serve("--data-dir a --socket s.sock");
    fixture
        .run("--data-dir b --socket s.sock")
        .assert_exit(1, "s.sock: another process is listening there");
    assert_eq!(server.connect().get_status("/healthz"), 200);
}

#[test]
fn socket_that_cannot_be_proved_stale_is_kept() {
    let fixture = Fixture::new();
    let _other_kind = UnixDatagram::bind(fixture.path("s.sock")).unwrap();
    fixture.run("--socket s.sock").assert_exit(1, "may be in use");
    assert!(fixture.exists("s.sock"));
}

#[test]
fn anything_else_at_the_path_is_kept() {
    let fixture = Fixture::new();
    fixture.write("file", "precious");
    fixture.write("dir/file", "precious");
    fixture.serve("--socket stale").kill();
    symlink("stale", fixture.path("link")).unwrap();
    for path in ["file", "dir", "link"] {
        fixture.run(&format!("--socket {path}")).assert_exit(1, "something that is not a socket");
    }
    assert_eq!([fixture.read("file"), fixture.read("dir/file")], ["precious"; 2]);
    assert!(fixture.exists("link") && fixture.exists("stale"));
}

#[test]
fn a_successors_socket_is_not_removed_on_exit() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    fs::remove_file(&server.socket).unwrap();
    let _successor = UnixListener::bind(&server.socket).unwrap();
    server.stop();
    assert!(fixture.exists("data/ground.sock"));
}

#[test]
fn a_long_path_is_rejected_before_anything_is_created() {
    let fixture = Fixture::new();
    let output =
        fixture.run(&format!("--data-dir {}", "d".repeat(120))).assert_exit(2, "is too long");
    assert!(output.stderr.contains("--socket"));
    assert!(fixture.list("").is_empty());
}

#[test]
fn commands_reach_a_server_in_a_deep_directory() {
    let fixture = Fixture::new();
    let deep = "d".repeat(120);
    fs::create_dir(fixture.path(&deep)).unwrap();
    let _server = Server::start(fixture.command_after(&format!("cd {deep}"), "serve"));
    CommandOutput::of(fixture.command_after(&format!("cd {deep}"), "seal")).assert_success();
    fixture.run(&format!("seal --data-dir {deep}/data")).assert_success();
}
