//! gzip and UTF-16 in `export` and `import`, and the extensions that `export` rejects.

use std::{fs, io};

use flate2::read::GzDecoder;

use super::{create_busy_log, read_export, verify_and_get_head};
use crate::harness::{Fixture, encode_utf16};

#[test]
fn export_to_gz_writes_gzip_that_imports_against_its_head() {
    let (fixture, _server) = create_busy_log(50);
    fixture.run("export --output events.ndjson.gz").assert_success();
    let bytes = fs::read(fixture.path("events.ndjson.gz")).unwrap();
    assert!(io::read_to_string(GzDecoder::new(&bytes[..])).unwrap() == read_export(&fixture, ""));

    fixture.run("init copy").assert_success();
    let copy = "--config copy/groundhog.toml";
    fixture.write("truncated.gz", &bytes[..bytes.len() - 1]);
    fixture
        .run(&format!("import truncated.gz {copy}"))
        .assert_exit(2, "the gzip data is truncated");
    assert_eq!(verify_and_get_head(&fixture, copy)["frontier_event_count"], 0);
    let report = fixture.run(&format!("import events.ndjson.gz {copy}")).assert_success().json();
    assert_eq!(report["head_checked"], true);
    assert_eq!(verify_and_get_head(&fixture, copy), verify_and_get_head(&fixture, ""));
}

#[test]
fn export_saved_as_utf16_imports_the_same_log() {
    let ((fixture, _server), copy) = (create_busy_log(1), Fixture::with_config(""));
    copy.write("events", encode_utf16(&read_export(&fixture, ""), u16::to_le_bytes));
    copy.run("import events").assert_success();
    assert_eq!(verify_and_get_head(&copy, ""), verify_and_get_head(&fixture, ""));
}

#[test]
fn extension_of_an_unsupported_format_exits_2_and_writes_nothing() {
    let fixture = Fixture::with_config("");
    let files_before = fixture.list("");
    for (arguments, message) in [
        ("events.csv", "does not write .csv files"),
        ("events.CSV --format ndjson", "does not write .csv files"),
        ("events.csv.gz", "does not write .csv files"),
        ("events.ndjson.zst", "does not write .zst files"),
        ("events.tar.gz", "does not write .tar files"),
        ("events.parquet.gz", "does not gzip Parquet"),
        ("events.gz --format parquet", "does not gzip Parquet"),
    ] {
        fixture.run(&format!("export --output {arguments}")).assert_exit(2, message);
    }
    assert_eq!(fixture.list(""), files_before);
    for name in ["events.jsonl", "events.json", "events.2026-07-14"] {
        fixture.run(&format!("export --output {name}")).assert_success();
    }
}
