//! `--occurred-at`: time zones, and records that are out of order.

use serde_json::json;

use super::{APPEND, append_input, count, load_input, read_events};
use crate::harness::Fixture;

const TIMED: &str = "--key id --occurred-at at";

fn render_record(id: u32, time: &str) -> String {
    format!("{}\n", json!({"id": id, "at": (!time.is_empty()).then_some(time)}))
}

#[test]
fn time_zone_applies_only_to_a_time_with_no_offset() {
    for (zone, time, expected) in [
        ("", "2025-06-10 01:00:00 UTC", "2025-06-10T01:00:00Z"),
        ("", "2025-06-10 15:00:00.250 UTC", "2025-06-10T15:00:00.250Z"),
        ("", "2025-06-10 15:00 -0700", "2025-06-10T22:00:00Z"),
        ("--time-zone UTC", "2025-06-10 15:00:00", "2025-06-10T15:00:00Z"),
        ("--time-zone -05:00", "2025-06-10T15:00:00.5", "2025-06-10T20:00:00.5Z"),
        ("--time-zone +0530", "2025-06-10", "2025-06-09T18:30:00Z"),
        ("--time-zone Europe/Oslo", "2025-06-10 15:00", "2025-06-10T13:00:00Z"),
        ("--time-zone europe/oslo", "2025-01-10 15:00", "2025-01-10T14:00:00Z"),
        ("--time-zone Europe/Oslo", "9999-12-31 23:59:59", "9999-12-31T22:59:59Z"),
        ("--time-zone Europe/Oslo", "2025-10-26 02:30+01", "2025-10-26T01:30:00Z"),
        // This day began at 01:00.
        ("--time-zone America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00Z"),
    ] {
        let events =
            load_input(&format!("{TIMED} {zone}"), render_record(1, time), &["occurred_at"]);
        assert_eq!(events, [json!([expected])], "{time} {zone}");
    }
}

#[test]
fn time_with_no_single_instant_or_an_unknown_zone_exits_2() {
    let fixture = Fixture::with_config("");
    for (zone, time, message) in [
        ("", "2025-06-10 15:00:00", "it has no offset, so it needs --time-zone ZONE"),
        ("--time-zone Europe/Oslo", "2025-03-30 02:30", "does not exist in Europe/Oslo"),
        ("--time-zone Europe/Oslo", "2025-10-26 02:30", "occurs twice in Europe/Oslo"),
        ("--time-zone Europe/Olso", "2025-06-10", "an IANA name such as"),
        ("--time-zone Etc/Unknown", "2025-06-10", "an IANA name such as"),
        ("--time-zone UTC+3", "2025-06-10", "an offset such as -05:00"),
        ("--time-zone +24:00", "2025-06-10", "an offset such as -05:00"),
    ] {
        append_input(&fixture, &format!("{TIMED} {zone}"), render_record(1, time))
            .assert_exit(2, message);
    }
    assert_eq!(count(&fixture), 0);
}

/// If the ID changed, a rerun after an upgrade would append everything again.
#[test]
fn times_with_offsets_give_a_stable_batch_id() {
    let text = r#"
        {"id":1,"at":"2026-07-14T16:30:00Z","n":0.10000000000000001}
        {"id":2,"at":"2026-01-01 00:30:00.120+0100"}
        {"id":3,"at":"2016-12-31t23:59:60.5z"}
        {"id":4,"at":"2026-07-14T16:30:00.1234567891-04"}
        {"id":5,"at":null}"#;
    for zone in ["", "--time-zone Asia/Tokyo"] {
        let events = load_input(&format!("{TIMED} {zone}"), text, &["batch_id"]);
        assert_eq!(events, vec![json!(["append/d8523d2e06efa38e716f40b5870efe6a/0"]); 5]);
    }
}

#[test]
fn older_record_after_a_newer_one_exits_2_unless_it_is_allowed() {
    let fixture = Fixture::with_config("");
    let text = r#"{"id":"invoice","state":"paid","at":"2025-06-11T00:00:00Z"}
{"id":"invoice","state":"open","at":"2025-06-10T00:00:00Z"}"#;
    for flags in ["", "--dry-run"] {
        append_input(&fixture, &format!("{TIMED} {flags}"), text)
            .assert_exit(
                2,
                "in, line 2: this record of the key invoice occurred at 2025-06-10T00:00:00.000Z",
            )
            .assert_exit(2, "before the one in in, line 1 (2025-06-11T00:00:00.000Z)")
            .assert_exit(2, "--allow-out-of-order");
    }
    assert_eq!(count(&fixture), 0);
    let output =
        append_input(&fixture, &format!("{TIMED} --allow-out-of-order"), text).assert_success();
    assert_eq!(output.json()["repeated_keys"], 1);
    assert_eq!(read_events(&fixture, &["occurred_at"])[1], json!(["2025-06-10T00:00:00Z"]));
}

#[test]
fn order_is_checked_per_key_by_instant_across_files() {
    let fixture = Fixture::with_config("");
    let ordered = [
        (1, "2025-06-10T09:00:00+09:00"),
        (1, "2025-06-10T00:00:00Z"),
        (1, "2025-06-10T00:00:00.000000002Z"),
        (2, "2020-01-01T00:00:00Z"),
        (1, ""),
    ];
    fixture.write("first", ordered.map(|(id, time)| render_record(id, time)).concat());
    let output = fixture.run(&format!("{APPEND} {TIMED} first")).assert_success();
    assert_eq!(output.json()["repeated_keys"], 3);

    let older =
        render_record(1, "2025-06-10T00:00:00.000000001Z") + &render_record(2, "2019-01-01T00:00Z");
    append_input(&fixture, &format!("{TIMED} first"), &older)
        .assert_exit(2, "in, line 1: this record of the key 1")
        .assert_exit(2, "before the one in first, line 3");
    append_input(&fixture, "--generate-keys --occurred-at at first", &older).assert_success();
}
