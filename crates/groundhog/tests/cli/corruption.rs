//! Damaged logs: what `verify`, `serve` and `salvage` make of them.

use std::fs;

use serde_json::Value;

use crate::harness::{Fixture, batch};

/// A stopped log with three segments of 20 events and a tail of 20, and its events.
fn sample() -> (Fixture, Vec<Value>) {
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 65536");
    let server = fixture.serve("serve");
    for n in 0..8 {
        server.connect().append(&batch("shop", &format!("b{n}"), 10));
        if [1, 3, 5].contains(&n) {
            fixture.run("seal").assert_success();
        }
    }
    let events = server.connect().replay();
    server.stop();
    (fixture, events)
}

fn edit(fixture: &Fixture, file: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(fixture.path(file)).unwrap();
    change(&mut bytes);
    fixture.write(file, bytes);
}

/// Returns the offset that `verify` names.
#[track_caller]
fn assert_verify_reports(fixture: &Fixture, file: &str) -> usize {
    let output = fixture.run("verify").assert_exit(3, &format!("{file} is damaged at byte"));
    let report = output.json();
    assert_eq!((&report["ok"], &report["failure"]["file"]), (&false.into(), &file.into()));
    report["failure"]["offset"].as_u64().unwrap() as usize
}

#[track_caller]
fn assert_serve_fails(fixture: &Fixture, file: &str) {
    let stderr_text = fixture.run("serve").assert_exit(3, file).stderr;
    assert!(
        stderr_text.contains("groundhog verify") && stderr_text.contains("groundhog salvage"),
        "{stderr_text}"
    );
    assert!(!fixture.exists("data/ground.sock"));
}

#[test]
fn verify_names_the_file_and_offset_of_a_flipped_bit() {
    let (fixture, _) = sample();
    for (file, bytes) in fixture.log_bytes().into_iter().filter(|(file, _)| !file.ends_with("lock"))
    {
        let used = bytes.iter().rposition(|&byte| byte != 0).unwrap();
        let offsets = [13, used / 3, used / 2, bytes.len() - 1].map(|at| {
            edit(&fixture, &file, |bytes| bytes[at] ^= 4);
            let offset = assert_verify_reports(&fixture, &file);
            assert!(offset <= at, "{file}: byte {at} was blamed on byte {offset}");
            fixture.write(&file, &bytes);
            offset
        });
        assert!(offsets[0] < offsets[3], "{file}: {offsets:?}");
    }
    fixture.run("verify --chain").assert_success();
}

#[test]
fn a_deleted_file_is_detected() {
    for extension in [".seg", ".tail", "manifest"] {
        let (fixture, _) = sample();
        let file = fixture.log_files(extension).pop().unwrap();
        fs::remove_file(fixture.path(&file)).unwrap();
        assert_verify_reports(&fixture, &file);
        assert_serve_fails(&fixture, &file);
        fixture.run("init").assert_exit(3, &file);
    }
}

#[test]
fn a_truncated_segment_is_detected() {
    let (fixture, _) = sample();
    let file = &fixture.log_files(".seg")[1];
    edit(&fixture, file, |bytes| bytes.truncate(bytes.len() - 1));
    assert_verify_reports(&fixture, file);
    assert_serve_fails(&fixture, file);
}

#[test]
fn swapped_segments_are_detected_and_never_served() {
    let (fixture, _) = sample();
    let (files, bytes) = (fixture.log_files(".seg"), fixture.log_bytes());
    // Each keeps its own length, so that only the content can give the swap away.
    for (file, other) in [(&files[0], &files[1]), (&files[1], &files[0])] {
        edit(&fixture, file, |own| {
            let common = own.len().min(bytes[other].len());
            own[..common].copy_from_slice(&bytes[other][..common]);
        });
    }
    assert_verify_reports(&fixture, &files[0]);
    assert_eq!(fixture.serve("serve").connect().get_status("/v1/events"), 500);
}

#[test]
fn command_that_reads_corruption_exits_3_with_and_without_a_server() {
    // The damage lies megabytes into a page from either end, long after its status was sent.
    let (fixture, mut rng) = (Fixture::with_config(""), fastrand::Rng::with_seed(1));
    let record = |id| {
        let text = String::from_iter((0..20_000).map(|_| rng.alphanumeric()));
        format!(r#"{{"id":{id},"text":"{text}"}}"#)
    };
    fixture.write("in", String::from_iter((0..200).map(record)));
    let append = "append --source shop --stream items --key id in";
    fixture.run(append).assert_success();
    fixture.run("seal").assert_success();
    let (file, whole) =
        (&fixture.log_files(".seg")[0], fixture.run("read").assert_success().stdout);
    edit(&fixture, file, |bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
    });
    for is_served in [false, true] {
        let _server = is_served.then(|| fixture.serve("serve"));
        let fails = |line: &str| {
            fixture.run(line).assert_exit(3, file).assert_exit(3, "groundhog salvage").stdout
        };
        let intact = fails("read");
        assert!(whole.starts_with(&intact) && intact.lines().count() > 50);
        assert!(fails("read --follow") == intact);
        fails("read --order desc");
        fails(&format!("{append} --sync"));
        fails("query --tenant shop items");
    }
}

#[test]
fn deleting_every_index_changes_no_response() {
    let (fixture, events) = sample();
    let indexes = fixture.log_files(".idx");
    assert!(!indexes.is_empty());
    indexes.iter().for_each(|file| fs::remove_file(fixture.path(file)).unwrap());
    let server = fixture.serve("serve");
    assert_eq!(server.connect().replay(), events);
    assert_eq!(server.connect().append(&batch("shop", "b0", 10))["status"], "duplicate");
}

#[test]
fn a_newer_format_exits_4() {
    let (fixture, _) = sample();
    edit(&fixture, "data/log/manifest", |bytes| {
        bytes[12] += 1;
        let checksum = crc32fast::hash(&bytes[..28]);
        bytes[28..32].copy_from_slice(&checksum.to_le_bytes());
    });
    for line in ["serve", "head", "seal", "verify", "salvage copy"] {
        fixture.run(line).assert_exit(4, "format version 2");
    }
}

#[test]
fn salvage_makes_a_deployment_of_the_intact_prefix() {
    let (fixture, events) = sample();
    let file = &fixture.log_files(".seg")[2];
    edit(&fixture, file, |bytes| bytes[13] ^= 1);
    let before = fixture.log_bytes();

    let report =
        fixture.run("salvage copy").assert_exit(0, "`groundhog serve --data-dir copy`").json();
    assert!(fixture.log_bytes() == before);
    assert_eq!(report["failure"]["file"], **file);
    assert_eq!(report["head"]["frontier_event_count"], 40);
    assert!(report["events_beyond"].as_u64() >= Some(20), "{report}");
    assert_eq!(fixture.mode("copy"), 0o700);
    fixture.run("verify --chain --data-dir copy").assert_success();

    let server = fixture.serve("serve --data-dir copy");
    let mut client = server.connect();
    assert_eq!(client.replay(), events[..40]);
    assert_eq!(client.append(&batch("shop", "b3", 10))["status"], "duplicate");
    assert_eq!(client.append(&batch("shop", "b4", 10))["status"], "committed");
}

#[test]
fn corruption_inside_the_tail_stops_the_server_and_salvage_keeps_what_precedes_it() {
    let (fixture, events) = sample();
    let file = &fixture.log_files(".tail")[0];
    edit(&fixture, file, |bytes| {
        let last_batch = br#""of":"b7""#;
        let at = bytes.windows(last_batch.len()).position(|window| window == last_batch).unwrap();
        bytes[at] ^= 1;
    });
    assert_serve_fails(&fixture, file);
    fixture.run("salvage copy").assert_exit(0, "copied 70 events to copy/log");
    assert_eq!(fixture.serve("--data-dir copy").connect().replay(), events[..70]);
}

#[test]
fn salvage_overwrites_nothing() {
    let (fixture, _) = sample();
    let whole = fixture.run("salvage copy").assert_exit(0, "that is the whole log").json();
    assert_eq!(whole["head"], fixture.run("head").json());

    let before = fixture.log_bytes();
    fixture.run("salvage copy").assert_exit(2, "there is already a log in copy/log");
    for dest in ["data", "./data/log", "copy/../data/log/inner"] {
        fixture.run(&format!("salvage {dest}")).assert_exit(2, "must lead outside the log");
    }
    assert!(fixture.log_bytes() == before);
}
