//! `groundhog read`, with a server and without one.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use groundhog_domain::store::{Clock, SystemClock, Timestamp};
use serde_json::{Value, json};

use crate::harness::{Fixture, Process, batch, wait_until};

#[test]
fn every_filter_gives_what_replay_gives() {
    let fixture = Fixture::with_config("[replay]\nmax_limit = 3");
    let server = fixture.serve("serve");
    let mut client = server.connect();
    client.append(&batch("shop", "a", 5));
    let odd = json!({"stream": "other", "record_key": "a b&c=+é", "kind": "seen", "payload": [[]]});
    client.append(&json!({"source": "crm", "batch_id": "]", "events": [odd]}));
    client.append(&batch("shop", "b", 5));
    let all = client.replay();
    let text = |index: usize, field: &str| all[index][field].as_str().unwrap();
    let matching =
        |keep: &dyn Fn(&Value) -> bool| Vec::from_iter(all.iter().filter(|e| keep(e)).cloned());
    let newest_first = |events: &[Value]| Vec::from_iter(events.iter().rev().cloned());
    let time = text(5, "observed_at");
    let cases = [
        (String::new(), all.clone()),
        ("--source shop".into(), matching(&|event| event["source"] == "shop")),
        ("--stream other".into(), all[5..6].into()),
        ("--kind seen".into(), all[5..6].into()),
        ("--record-key k1".into(), vec![all[1].clone(), all[7].clone()]),
        ("--source absent".into(), Vec::new()),
        (format!("--after {} --limit 4", text(2, "event_id")), all[3..7].into()),
        (format!("--after {}", text(10, "event_id")), Vec::new()),
        (format!("--since {time}"), matching(&|event| event["observed_at"].as_str() >= Some(time))),
        (format!("--until {time}"), matching(&|event| event["observed_at"].as_str() < Some(time))),
        ("--since 2000-01-01T00:00:00+02:00".into(), all.clone()),
        ("--order desc".into(), newest_first(&all)),
        (
            format!(
                "--order desc --after {} --before {}",
                text(0, "event_id"),
                text(9, "event_id")
            ),
            newest_first(&all[1..9]),
        ),
    ];
    let check = || {
        for (flags, expected) in &cases {
            assert_eq!(
                &fixture.run(&format!("read {flags}")).assert_success().lines(),
                expected,
                "{flags}"
            );
        }
        let output = fixture.command("read --record-key").arg("a b&c=+é").output().unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), all[5]);
        fixture
            .run("read --since 2027-01-01T00:00:00Z --until 2026-01-01T00:00:00Z")
            .assert_exit(2, "since is after until");
        fixture.run("read --since yesterday").assert_exit(2, "expected a time such as");
        fixture.run("read --follow --order desc").assert_exit(2, "--follow cannot go with");
        fixture
            .run(&format!("read --before {}", text(9, "event_id")))
            .assert_exit(2, "needs --order desc");
    };
    check();
    server.stop();
    check();
}

#[test]
fn a_payload_that_holds_events_stays_in_its_line() {
    let fixture = Fixture::with_config("");
    let server = fixture.serve("serve");
    let mut client = server.connect();
    client.append(&batch("shop", "a", 2));
    let printed = fixture.run("read").assert_success();
    let likeness =
        |event: &Value| json!({"event_id": event["event_id"], "source": "shop", "stream": "items"});
    let events = printed.lines();
    let payload = json!([0, likeness(&events[0]), events, printed.stdout.replace('\n', ",")]);
    let event =
        json!({"stream": "s", "record_key": printed.stdout, "kind": "k", "payload": payload});
    client.append(&json!({"source": "copy", "batch_id": "b", "events": [event, event]}));
    assert_eq!(fixture.run("read").assert_success().lines(), client.replay());
}

#[test]
fn terminal_gets_events_with_control_characters_escaped() {
    let fixture = Fixture::with_config("");
    fixture.write("in", r#"{"id":"\u001b[2J\u009b\u202e"}"#);
    fixture.run("append --source shop --stream items --key id in").assert_success();
    assert!(fixture.run_on_terminal("read").contains(r#""record_key":"\u001b[2J\u009b\u202e""#));
}

#[test]
fn follower_gets_each_event_once_across_server_restarts() {
    let fixture = Fixture::with_config("");
    let follower = fixture.spawn("read --follow --source shop --limit 12");
    let mut appended = 0;
    let mut append_two = |follower: &Process| {
        fixture.write("in", format!(r#"{{"id":{appended}}} {{"id":{}}}"#, appended + 1));
        fixture.run("append --source other --stream items --key id in").assert_success();
        fixture.run("append --source shop --stream items --key id in").assert_success();
        appended += 2;
        wait_until("the follower", || {
            (follower.read_stdout().matches('\n').count() >= appended).then_some(())
        });
    };
    append_two(&follower);
    let server = fixture.serve("serve");
    append_two(&follower);
    server.stop();
    append_two(&follower);
    let server = fixture.serve("serve");
    append_two(&follower);
    server.kill();
    append_two(&follower);
    let _server = fixture.serve("serve");
    append_two(&follower);
    assert_eq!(follower.finish().assert_success().stdout, fixture.run("read --source shop").stdout);
}

#[test]
fn a_follower_ends_with_its_reader_though_no_event_comes() {
    let fixture = Fixture::with_config("");
    fixture.serve("serve").connect().append(&batch("shop", "a", 1));
    for is_served in [false, true] {
        let _server = is_served.then(|| fixture.serve("serve"));
        let mut follower = fixture.command("read --follow").stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(follower.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        assert!(wait_until("its exit", || follower.try_wait().unwrap()).success());
    }
}

#[test]
fn a_follower_ends_once_its_until_has_passed() {
    let fixture = Fixture::with_config("");
    fixture.serve("serve").connect().append(&batch("shop", "a", 2));
    let follow =
        |until: &str| fixture.run(&format!("read --follow --until {until}")).assert_success();
    assert_eq!(follow("2000-01-01T00:00:00Z").stdout, "");

    let soon = Timestamp::from_millis(SystemClock.now().millis() + 1000).to_string();
    assert_eq!(follow(&soon).lines().len(), 2);
    let _server = fixture.serve("serve");
    assert_eq!(follow(&soon).lines().len(), 2);
}
