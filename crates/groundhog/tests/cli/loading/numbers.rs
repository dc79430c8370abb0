//! Numbers that would be read back as another value.

use serde_json::json;

use super::{APPEND, append_input, count, load_input, read_events};
use crate::harness::Fixture;

const INTEGER_KEYS: &str = r#"{"id":9007199254740993.0,"name":"odd"}
{"id":9007199254740992.0,"name":"even"}"#;

#[test]
fn inexact_number_is_rejected_unless_a_conversion_is_given() {
    for (literal, rounded) in [
        ("99999999999999.99", json!(99999999999999.98)),
        ("12345678901234567.89", json!(12345678901234568_u64)),
        ("1.000000000000000001", json!(1)),
        ("-1e-400", json!(0)),
        ("9007199254740993", json!(9007199254740992_u64)),
        ("9007199254740993.0", json!(9007199254740992_u64)),
    ] {
        let fixture = Fixture::with_config("");
        let text = format!(r#"{{"id":"a","n":[0.10000000000000001,{literal},"{literal}"]}}"#);
        append_input(&fixture, "--key id", &text)
            .assert_exit(2, &format!("in, line 1, column 36: the number {literal} "))
            .assert_exit(2, "hint: `--inexact-numbers string` stores such numbers as strings");
        assert_eq!(count(&fixture), 0);
        append_input(&fixture, "--key id --inexact-numbers round", &text).assert_success();
        append_input(&fixture, "--key id --inexact-numbers string", &text).assert_success();
        assert_eq!(
            read_events(&fixture, &["payload"]),
            [rounded, json!(literal)].map(|n| json!([{"id": "a", "n": [0.1, n, literal]}]))
        );
    }
}

#[test]
fn keys_that_round_to_one_double_stay_two_rows() {
    append_input(&Fixture::with_config(""), "--key id", INTEGER_KEYS)
        .assert_exit(2, "--inexact-numbers");
    for (conversion, odd_id) in
        [("round", json!(9007199254740992_u64)), ("string", json!("9007199254740993.0"))]
    {
        let flags = format!("--key id --inexact-numbers {conversion}");
        assert_eq!(
            load_input(&flags, INTEGER_KEYS, &["record_key", "payload"]),
            [
                json!(["9007199254740993.0", {"id": odd_id, "name": "odd"}]),
                json!(["9007199254740992", {"id": 9007199254740992_u64, "name": "even"}]),
            ]
        );
    }
}

#[test]
fn big_ints_as_strings_takes_precedence_over_rounding() {
    let flags = "--key id --big-ints-as-strings --inexact-numbers round";
    assert_eq!(
        load_input(flags, r#"{"id":9007199254740993,"n":1.000000000000000001}"#, &["payload"]),
        [json!([{"id": "9007199254740993", "n": 1}])]
    );
}

#[test]
fn number_beyond_the_range_of_a_double_can_become_a_string_but_cannot_be_rounded() {
    let (fixture, text) = (Fixture::with_config(""), r#"{"id":1,"n":1e400}"#);
    append_input(&fixture, "--key id --inexact-numbers round", text).assert_exit(
        2,
        "beyond the range of a double; send it as a string\nhint: `--inexact-numbers",
    );
    append_input(&fixture, "--key id --inexact-numbers string", text).assert_success();
    assert_eq!(read_events(&fixture, &["payload"]), [json!([{"id": 1, "n": "1e400"}])]);
}

#[test]
fn inexact_query_parameter_exits_2() {
    let fixture = Fixture::with_config("");
    fixture.write("in", r#"{"id":"a","n":0.1}"#);
    fixture.run(&format!("{APPEND} --key id in")).assert_success();
    let query = |number| {
        let flags = format!("--tenant shop --param n={number}");
        fixture.query(&flags, "items |> filter n == $n |> select { id }")
    };
    query("0.100000000000000001").assert_exit(2, "would be read back as 0.1;");
    assert_eq!(query("0.10000000000000001").assert_success().json()["rows"], json!([{"id": "a"}]));
}
