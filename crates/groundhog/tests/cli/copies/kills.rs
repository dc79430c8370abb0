//! `kill -9` at random moments. Wherever one lands, the same must hold.

use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use super::{create_busy_log, read_export, verify_and_get_head};
use crate::harness::{Fixture, batch};

const ROUNDS: u64 = 8;

/// Runs `line` to its end. Then each round calls `reset`, kills it within that much time, and
/// calls `check`, which reruns it.
fn with_kills(fixture: &Fixture, line: &str, reset: impl Fn(), check: impl Fn()) {
    reset();
    let began = Instant::now();
    fixture.run(line).assert_success();
    let (took, mut random) = (began.elapsed(), fastrand::Rng::with_seed(7));
    for round in 0..ROUNDS {
        reset();
        let mut command = fixture.command(line);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(took.mul_f64((round as f64 + random.f64()) / ROUNDS as f64));
        child.kill().and_then(|()| child.wait()).unwrap();
        check();
    }
}

fn empty(fixture: &Fixture, dir: &str) {
    fs::create_dir_all(fixture.path(dir))
        .and_then(|()| fs::remove_dir_all(fixture.path(dir)))
        .unwrap();
    fs::create_dir(fixture.path(dir)).unwrap();
}

#[test]
fn a_killed_export_leaves_a_whole_file_or_none() {
    let (fixture, _server) = create_busy_log(50);
    for file in ["out/all.ndjson", "out/all.parquet"] {
        let (line, head_file) = (format!("export --output {file}"), format!("{file}.head.json"));
        let read = |name: &str| fs::read(fixture.path(name)).ok();
        empty(&fixture, "out");
        fixture.run(&line).assert_success();
        let clean = [read(file), read(&head_file)];
        with_kills(
            &fixture,
            &line,
            || empty(&fixture, "out"),
            || {
                for (found, clean) in [read(file), read(&head_file)].iter().zip(&clean) {
                    assert!(found.is_none() || found == clean);
                }
                fixture.run(&line).assert_success();
                assert!([read(file), read(&head_file)] == clean);
                assert_eq!(fixture.list("out"), [file, &head_file]);
            },
        );
    }
}

#[test]
fn a_killed_import_leaves_all_or_nothing() {
    let (fixture, _server) = create_busy_log(30);
    let (head, text) = (verify_and_get_head(&fixture, ""), read_export(&fixture, ""));
    fixture.run("export --output all").assert_success();
    let reset = || {
        empty(&fixture, "new");
        fixture.run("init --data-dir new").assert_success();
    };
    with_kills(&fixture, "import all --data-dir new", reset, || {
        let found = verify_and_get_head(&fixture, "--data-dir new");
        if found != head {
            assert_eq!(found["frontier_event_count"], 0);
            fixture.run("import all --data-dir new").assert_success();
        }
        assert_eq!(verify_and_get_head(&fixture, "--data-dir new"), head);
        assert!(read_export(&fixture, "--data-dir new") == text);
    });
}

#[test]
fn killed_backup_keeps_the_earlier_backup_valid() {
    let (fixture, server) = create_busy_log(4);
    fixture.run("backup earlier").assert_success();
    fixture.write("earlier.json", verify_and_get_head(&fixture, "").to_string());
    (0..30).for_each(|n| _ = server.connect().append(&batch("shop", &format!("more-{n}"), 100)));
    let (head, text) = (verify_and_get_head(&fixture, ""), read_export(&fixture, ""));
    let rerun = || {
        fixture.run("backup copy").assert_success();
        assert_eq!(verify_and_get_head(&fixture, "--data-dir copy"), head);
        assert!(read_export(&fixture, "--data-dir copy") == text);
    };
    with_kills(
        &fixture,
        "backup copy",
        || empty(&fixture, "copy"),
        || {
            let output = fixture.run("head --data-dir copy");
            assert!(output.code != Some(0) || output.json() == head, "{output:?}");
            rerun();
        },
    );

    let reset = || {
        empty(&fixture, "copy");
        fixture.run("backup copy --data-dir earlier").assert_success();
    };
    with_kills(&fixture, "backup copy", reset, || {
        fixture.run("verify --against earlier.json --data-dir copy").assert_success();
        rerun();
    });
}
