//! `groundhog erase`, with and without a server, and killed on its way.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use groundhog_canon::Digest;
use serde_json::{Value, json};

use crate::harness::{CommandOutput, Fixture, batch};

const ADA: &str = "--source shop --stream users --record-key ada";
const SECRET: &str = "Zq8#secret!Lw3";

fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The extensions of the files that have the secret, in which a view's run has none.
fn find_files_containing(fixture: &Fixture) -> Vec<String> {
    let has = |file: &PathBuf| {
        memchr::memmem::find(&fs::read(file).unwrap(), SECRET.as_bytes()).is_some()
    };
    let extension = |file: PathBuf| file.extension().unwrap_or_default().display().to_string();
    let mut kinds: Vec<_> =
        files(&fixture.path("data/log")).into_iter().filter(has).map(extension).collect();
    kinds.sort();
    kinds.dedup();
    kinds
}

/// Ada is in twelve segments of twenty-four, in the tail and in an index.
fn shop() -> Fixture {
    let fixture =
        Fixture::with_config("[data]\nsegment_bytes = 65536\n[views]\nschema = \"s.eel\"\n");
    fixture.write("s.eel", "schema users { email: Text indexed }");
    let server = fixture.serve("serve");
    let mut connection = server.connect();
    for round in 0..25 {
        let user = |key: &str, email: &str| json!({"stream": "users", "record_key": key, "kind": "upserted", "payload": {"email": email}});
        let mut events = vec![user(&format!("u{round}"), "other@example.com"); 5];
        events.extend((round % 2 == 0).then(|| user("ada", SECRET)));
        connection
            .append(&json!({"source": "shop", "batch_id": round.to_string(), "events": events}));
        if round < 24 {
            assert_eq!(connection.post("/v1/seal", &json!({})).0, 200);
        }
    }
    assert_eq!(by_secret(&fixture).len(), 1);
    server.stop();
    assert_eq!(find_files_containing(&fixture), ["", "seg", "tail"]);
    fixture
}

fn by_secret(fixture: &Fixture) -> Vec<String> {
    let output = fixture
        .query("--tenant shop", &format!("users |> filter email == \"{SECRET}\""))
        .assert_success();
    output.stdout.lines().filter(|line| line.contains("ada")).map(Into::into).collect()
}

/// The log's events, without what differs from one erasure event to the next.
fn outcome(fixture: &Fixture) -> Vec<Value> {
    let report = fixture.run("verify --chain").assert_success().json();
    assert_eq!((&report["orphans"], find_files_containing(fixture)), (&json!([]), vec![]));
    let events = fixture.run("read").assert_success().stdout;
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    events
        .map(|event| if event["source"] == "system" { event["payload"].clone() } else { event })
        .collect()
}

fn copy_of(fixture: &Fixture) -> Fixture {
    let copy = Fixture::new();
    for file in files(&fixture.path("")) {
        copy.write(
            file.strip_prefix(fixture.path("")).unwrap().to_str().unwrap(),
            fs::read(&file).unwrap(),
        );
    }
    copy
}

#[test]
fn erase_is_the_same_with_and_without_a_server_and_rewrites_only_files_with_the_key() {
    let fixture = shop();
    fixture.write("head.json", fixture.run("head").assert_success().stdout);
    let outcomes = [false, true].map(|served| {
        let fixture = copy_of(&fixture);
        let (segments, _server) =
            (fixture.log_files("seg"), served.then(|| fixture.serve("serve")));
        let output = fixture
            .run(&format!("erase {ADA} --yes"))
            .assert_exit(0, "erased the payloads of 13 events");
        assert_eq!(output.json()["erased_events"], 13);

        let kept: Vec<_> = segments.iter().map(|segment| fixture.exists(segment)).collect();
        assert_eq!(kept, [false, true].repeat(12));
        assert_eq!((find_files_containing(&fixture), by_secret(&fixture)), (vec![], vec![]));
        fixture.run("verify --against head.json").assert_success();
        fixture.run(&format!("erase {ADA}")).assert_exit(0, "13 events had been erased before");
        _server.map(|server| server.stop());
        outcome(&fixture)
    });
    assert_eq!(outcomes[0], outcomes[1]);
}

#[test]
fn killed_erase_equals_a_clean_run_after_a_rerun() {
    let (fixture, line) = (shop(), format!("erase {ADA} --yes"));
    let (clean, began) = (copy_of(&fixture), Instant::now());
    clean.run(&line).assert_success();
    let (time, expected) = (began.elapsed(), outcome(&clean));

    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..8 {
        let fixture = copy_of(&fixture);
        for _ in 0..rng.u8(1..=3) {
            let mut child =
                fixture.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(time.mul_f64(rng.f64() * 0.8));
            child.kill().and_then(|()| child.wait()).unwrap();
            fixture.run("verify --chain").assert_success();
        }
        fixture.run(&line).assert_success();
        assert_eq!(outcome(&fixture), expected);
    }
}

#[test]
fn any_writing_command_finishes_an_interrupted_erasure() {
    let fixture = shop();
    // It fails at the last of Ada's segments, in which the record of another is damaged for now.
    let segment = fixture.log_files("seg").remove(22);
    let intact = fs::read(fixture.path(&segment)).unwrap();
    let mut damaged = intact.clone();
    let hash = Digest::of(br#"{"email":"other@example.com"}"#);
    let other = memchr::memmem::find(&intact, &hash.0).unwrap();
    damaged[other] ^= 1;
    fixture.write(&segment, damaged);
    let views = copy_of(&fixture);
    fixture.run(&format!("erase {ADA} --yes")).assert_exit(3, "damaged");
    assert!(
        fixture.run("read --source system").assert_success().stdout.contains("payloads_erased")
    );

    fixture.write(&segment, intact);
    for file in files(&views.path("data/log/views")) {
        fixture.write(
            file.strip_prefix(views.path("")).unwrap().to_str().unwrap(),
            fs::read(&file).unwrap(),
        );
    }
    assert_eq!(find_files_containing(&fixture), ["", "seg"]);
    fixture.run("seal").assert_success();
    assert_eq!(find_files_containing(&fixture), [""; 0]);
}

#[test]
fn erase_without_yes_prints_the_count_and_prompts() {
    let fixture = Fixture::with_config("");
    fixture.serve("serve").connect().append(&batch("shop", "b", 3));
    let run_with_reply = |response: &str| {
        fixture.write("answer", response);
        let mut command = fixture.command("erase --source shop");
        command.stdin(File::open(fixture.path("answer")).unwrap());
        CommandOutput::of(command)
    };
    for response in ["", "\n", "no\n"] {
        let output = run_with_reply(response).assert_exit(1, "nothing was erased");
        assert!(output.stderr.starts_with("would erase the payloads of 3 events\n"), "{output:?}");
    }
    let preview = fixture.run("erase --source shop --dry-run").assert_success().json();
    assert_eq!(preview, json!({"v": 1, "erased_events": 3, "erasure_event_id": null}));
    assert_eq!(run_with_reply("Y\r\n").assert_success().json()["erased_events"], 3);
}

#[test]
fn erase_of_nothing_reports_the_reason() {
    let fixture = Fixture::with_config("");
    let id =
        fixture.serve("serve").connect().append(&batch("shop", "b", 1))["last_event_id"].take();
    let id = id.as_str().unwrap();
    for (flags, code, words) in [
        ("--source shop --stream none", 1, "no event matches"),
        (&*format!("--source crm --event-id {id}"), 1, id),
        ("--source system", 2, "the log needs the source system"),
        ("--source shop --record-key k", 2, "--stream"),
        ("--source shop --event-id 7", 2, "UUIDv7"),
    ] {
        for yes in ["", "--yes"] {
            assert_eq!(
                fixture.run(&format!("erase {yes} {flags}")).assert_exit(code, words).stdout,
                ""
            );
        }
    }
    let erased =
        fixture.run(&format!("erase --source shop --event-id {id} --yes")).assert_success();
    assert_eq!(erased.json()["erased_events"], 1);
}
