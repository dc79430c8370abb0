//! Starting, stopping and starting again.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Connection, Fixture, Server, batch, wait_until};

#[test]
fn bare_flags_create_a_log_and_serve_it_on_both_listeners() {
    let fixture = Fixture::new();
    let server = fixture.serve("--data-dir ./data --listen 127.0.0.1:0");
    let address = server.tcp.unwrap();
    let (status, _) =
        Connection::tcp(address).post("/events", &json!({"source": "a", "payload": 1}));
    assert_eq!(status, 201);
    assert_eq!(server.connect().replay()[0]["payload"], 1);

    let output = server.stop();
    let expected = format!(
        "created an empty log in ./data/log
serving ./data/log (0 events)
  on unix:./data/ground.sock
  on http://{address}
stopped (1 event)
"
    );
    assert_eq!((output.stdout.lines().count(), output.stderr), (1, expected));
    assert!(fixture.serve("serve").stop().stderr.starts_with("serving data/log (1 event)\n"));
}

#[test]
fn serving_flags_count_on_either_side_of_the_command() {
    let fixture = Fixture::new();
    let server = fixture.serve("--listen localhost:0 serve --socket s.sock");
    assert_eq!(server.tcp.unwrap().ip(), Ipv4Addr::LOCALHOST);
    assert_eq!(server.socket, fixture.path("s.sock"));
}

#[test]
fn a_configured_log_that_is_missing_is_not_created() {
    let fixture = Fixture::new();
    fixture.write("groundhog.toml", "");
    fixture.run("serve").assert_exit(1, "groundhog init");
    assert_eq!(fixture.list(""), ["groundhog.toml"]);

    std::fs::create_dir_all(fixture.path("data/log")).unwrap();
    fixture.run("serve").assert_exit(1, "groundhog init");
    assert!(fixture.list("data/log").is_empty());
}

#[test]
fn a_logs_own_directory_is_not_taken_for_a_data_directory() {
    let fixture = Fixture::new();
    fixture.serve("serve").stop();
    for command in ["serve", "head"] {
        fixture
            .run(&format!("{command} --data-dir data/log"))
            .assert_exit(2, "is a log, not a data directory");
    }
    assert!(!fixture.exists("data/log/log"));
}

#[test]
fn an_open_address_needs_a_token_before_anything_is_created() {
    let fixture = Fixture::new();
    for address in ["0.0.0.0:0", "[::]:0"] {
        fixture
            .run(&format!("--listen {address}"))
            .assert_exit(2, "is not loopback, so it needs a token");
    }
    assert!(fixture.list("").is_empty());

    let server = fixture.serve("GROUNDHOG_SERVER__TOKEN=only-for-this-test --listen 0.0.0.0:0");
    let address = (Ipv4Addr::LOCALHOST, server.tcp.unwrap().port()).into();
    assert_eq!(Connection::tcp(address).get_status("/v1/head"), 401);
}

#[test]
fn a_port_in_use_is_named_and_leaves_no_socket() {
    let fixture = Fixture::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    fixture
        .run(&format!("--listen {address}"))
        .assert_exit(1, &format!("cannot listen on {address}"));
    assert!(!fixture.exists("data/ground.sock"));
}

#[test]
fn a_second_writer_is_rejected_and_disturbs_nothing() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    for line in ["serve", "serve --socket other.sock"] {
        let output =
            fixture.run(line).assert_exit(1, "another process is writing the log in data/log");
        assert!(output.stderr.ends_with("data/ground.sock\n"), "{output:?}");
    }
    assert!(!fixture.exists("other.sock"));
    server.connect().append(&batch("shop", "b", 1));
    fixture.run("seal").assert_success();
}

#[test]
fn either_signal_ends_followers_with_shutdown() {
    for signal in [Signal::INT, Signal::TERM] {
        let fixture = Fixture::new();
        let server = fixture.serve("serve");
        let receipt = server.connect().append(&batch("shop", "b", 2));
        let mut follower = server.connect().follow();
        follower.find(|record| record["type"] == "caught_up").unwrap();
        let _idle = server.connect();

        server.signal(signal);
        let end = follower.last().unwrap();
        assert_eq!((&end["type"], &end["reason"]), (&json!("end"), &json!("shutdown")));
        assert_eq!(end["last_event_id"], receipt["last_event_id"]);
        server.wait().assert_success();
        assert!(!fixture.exists("data/ground.sock"));
    }
}

/// Returns once the server is draining, and waits only for the body of a batch of three events.
/// The function sends that, and returns the response.
fn hold_in_drain(server: &Server) -> impl FnOnce() -> String + use<> {
    let body = batch("shop", "b", 3).to_string();
    let mut stream = UnixStream::connect(&server.socket).unwrap();
    let length = body.len();
    let head = "POST /v1/events HTTP/1.1\r\nHost: x\r\nExpect: 100-continue";
    write!(stream, "{head}\r\nContent-Length: {length}\r\n\r\n").unwrap();
    let mut go_on = *b"HTTP/1.1 ___ Continue\r\n\r\n";
    stream.read_exact(&mut go_on).unwrap();

    let follower = server.connect().follow();
    server.signal(Signal::TERM);
    assert_eq!(follower.last().unwrap()["reason"], "shutdown");
    move || {
        stream.write_all(body.as_bytes()).unwrap();
        std::io::read_to_string(stream).unwrap()
    }
}

#[test]
fn a_request_that_is_under_way_is_finished_even_after_a_second_signal() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    let finish = hold_in_drain(&server);
    server.signal(Signal::TERM);
    let response = finish();
    assert!(response.starts_with("HTTP/1.1 200"), "{response}");
    server.wait().assert_exit(0, "stopped (3 events)");
}

#[test]
fn commands_work_while_the_server_drains() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    let finish = hold_in_drain(&server);
    thread::scope(|scope| {
        let head = scope.spawn(|| fixture.run("head").assert_success().json());
        let seal = scope.spawn(|| fixture.run("seal").assert_success().json());
        // Time for both to connect. If they are later, they only find no server.
        thread::sleep(Duration::from_millis(300));
        finish();
        assert_eq!(head.join().unwrap()["frontier_event_count"], 3);
        assert_eq!(seal.join().unwrap()["sealed_events"], 3);
    });
    server.wait().assert_success();
}

#[test]
fn receipts_and_stream_counts_outlast_restarts_and_seals() {
    let fixture = Fixture::with_config("");
    let mut sent = Vec::new();
    for round in 1..=6 {
        let server = fixture.serve("serve");
        let mut client = server.connect();
        let new = batch("shop", &format!("b{round}"), round);
        let mut receipt = client.append(&new);
        assert_eq!(receipt["status"], "committed");
        receipt["status"] = "duplicate".into();
        sent.push((new, receipt));

        for (count, (old, receipt)) in (1..).map(|n| n * (n + 1) / 2).zip(&sent) {
            assert_eq!(client.append(old), *receipt);
            let frontier = receipt["last_event_id"].as_str().unwrap();
            assert_eq!(
                client.get(&format!("/v1/streams?through={frontier}"))["streams"],
                json!([{"source": "shop", "stream": "items", "frontier_event_id": frontier, "event_count": count}])
            );
        }
        assert_eq!(
            client.post("/v1/events", &batch("shop", "b1", 2)).1["error"],
            "batch_id_conflict"
        );
        match round % 3 {
            0 => drop(server.stop()),
            1 => server.kill(),
            _ => drop(fixture.run("seal").assert_success()),
        }
    }
}

#[test]
fn a_server_outlives_the_reader_of_its_messages() {
    let fixture = Fixture::new();
    let (_, closed) = std::io::pipe().unwrap();
    let mut child = fixture.command("serve").stderr(closed).spawn().unwrap();
    let response = wait_until("the server", || match child.try_wait().unwrap() {
        Some(_) => Some(None),
        None => Connection::unix(&fixture.path("data/ground.sock")).ok().map(Some),
    });
    let status = response.and_then(|mut client| client.try_get("/healthz").ok());
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(status.unwrap().0, 200);
}

#[test]
#[cfg(target_os = "linux")]
fn the_limit_on_open_files_is_raised() {
    let fixture = Fixture::new();
    let server = Server::start(fixture.command_after("ulimit -Sn 64", "serve"));
    let limits = server.proc_line("limits", "Max open files");
    assert_eq!(limits[0], limits[1]);
    assert_ne!(limits[0], "64");
}
