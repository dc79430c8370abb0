//! Keys, times and numbers.

use serde_json::{Value, json};

use super::{APPEND, load_input};
use crate::harness::Fixture;

/// One field of each event that loading `text` makes.
fn load_records(flags: &str, text: &str, field: &str) -> Value {
    load_input(flags, text, &[field]).iter().map(|fields| fields[0].clone()).collect()
}

#[test]
fn a_key_is_the_text_of_a_field_or_an_array_of_several() {
    let keys = |flags, text| load_records(flags, text, "record_key");
    assert_eq!(
        keys("--key id", r#"{"id":7.0} {"id":-1.5} {"id":"\u0061\"\n"}"#),
        json!(["7", "-1.5", "a\"\n"])
    );
    assert_eq!(
        keys("--key a.id", r#"{"id":0,"_":{"id":1},"a":{"b":{"id":2},"id":3}}"#),
        json!(["3"])
    );
    assert_eq!(keys(r"--key @odata\.id", r#"{"@odata.id":"x"}"#), json!(["x"]));
    assert_eq!(keys("--key b --key a", r#"{"a":1,"b":"x,y"}"#), json!([r#"["x,y",1]"#]));
}

#[test]
fn generated_keys_are_distinct_ordered_and_the_same_in_a_rerun() {
    let text = "{}\n".repeat(12) + "7";
    let keys = load_records("--generate-keys", &text, "record_key");
    assert!(keys.as_array().unwrap().is_sorted_by(|a, b| a.as_str() < b.as_str()));
    assert_eq!(load_records("--generate-keys", &text, "record_key"), keys);
    assert_ne!(load_records("--generate-keys --run again", &text, "record_key")[0], keys[0]);
    assert_eq!(load_records("--generate-keys --kind seen", "{}", "kind"), json!(["seen"]));
}

#[test]
fn times_become_utc_and_keep_their_digits() {
    for (unit, time, expected) in [
        ("", r#""2026-07-14T16:30:00Z""#, json!("2026-07-14T16:30:00Z")),
        ("", r#""2026-01-01T00:30:00.120+01:00""#, json!("2025-12-31T23:30:00.120Z")),
        ("", r#""2026-07-14 16:30:00.1234567891-00:30""#, json!("2026-07-14T17:00:00.123456789Z")),
        ("", r#""2026-07-14T16:30:00.000+0530""#, json!("2026-07-14T11:00:00.000Z")),
        ("", r#""2026-07-14 16:30:00-04""#, json!("2026-07-14T20:30:00Z")),
        ("", "null", Value::Null),
        ("--time-unit s", "1767362400", json!("2026-01-02T14:00:00Z")),
        ("--time-unit s", r#""1767362400.000200""#, json!("2026-01-02T14:00:00.000200Z")),
        ("--time-unit s", "-0.5", json!("1969-12-31T23:59:59.5Z")),
        ("--time-unit ms", "1767362400007", json!("2026-01-02T14:00:00.007Z")),
    ] {
        let flags = format!("--key id --occurred-at at {unit}");
        assert_eq!(
            load_records(&flags, &format!(r#"{{"id":1,"at":{time}}}"#), "occurred_at")[0],
            expected
        );
    }
}

#[test]
fn ambiguous_time_is_rejected() {
    let fixture = Fixture::with_config("");
    for (unit, member, message) in [
        ("", r#""at":"2026-07-14T16:30:00""#, "needs --time-zone ZONE"),
        ("", r#""at":"2026-07-14""#, "needs --time-zone ZONE"),
        ("", r#""at":"01/02/2026""#, "expected a time such as"),
        ("", r#""at":"9999-12-31T23:59:59-01:00""#, "outside the years 0 to 9999"),
        ("", r#""at":1767362400"#, "--time-unit s or --time-unit ms"),
        ("--time-unit s", r#""at":1767362400007"#, "try --time-unit ms"),
        ("", r#""when":1"#, "this record has no at for --occurred-at"),
    ] {
        fixture.write("in", format!(r#"{{"id":1,{member}}}"#));
        fixture
            .run(&format!("{APPEND} --key id --occurred-at at {unit} in"))
            .assert_exit(2, message);
    }
}

#[test]
fn big_integers_become_strings_and_nothing_else_changes() {
    let text = r#"{"id":9007199254740993,"n":[9007199254740991,9007199254740992,-123456789012345678901,1e30,0.12345678901234567737],"s":"\" 12345678901234567890"}"#;
    let numbers = json!([
        9007199254740991_u64,
        "9007199254740992",
        "-123456789012345678901",
        1e30,
        0.12345678901234568
    ]);
    assert_eq!(
        load_records("--key id --big-ints-as-strings", text, "payload")[0],
        json!({"id": "9007199254740993", "n": numbers, "s": "\" 12345678901234567890"})
    );
}
