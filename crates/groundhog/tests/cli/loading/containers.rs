//! Records inside pages, responses and objects.

use serde_json::json;

use super::{append_input, count, load_input};
use crate::harness::Fixture;

#[test]
fn pages_responses_and_objects_load_their_records_in_order() {
    let indented = format!(r#"[[{}{{"id":1}},{{"id":2}}],[{{"id":3}}]]"#, " ".repeat(600_000));
    for (flags, text) in [
        ("", r#"[[{"id":1},{"id":2}],[{"id":3}]]"#),
        ("", r#"[ [ ], [{"id":1}], [] ] [[{"id":2}]] {"id":3}"#),
        ("", &indented),
        (
            "--records data",
            r#"[{"data":[{"id":1}],"n":1},{"data":[]},{"data":[{"id":2},{"id":3}]}]"#,
        ),
        ("--records a.b", r#"[] [{"a":{"b":[[{"id":1}],[{"id":2}]]}}] {"a":{"b":[{"id":3}]}}"#),
        ("--records users", r#"{"users":{"z":{"id":1},"y":{"id":2},"x":{"id":3}},"m":{"a":[1]}}"#),
        (
            "--records users",
            r#"[{"users":{}},{"users":{"a":{"id":1}}},{"users":[{"id":2},{"id":3}]}]"#,
        ),
    ] {
        assert_eq!(
            load_input(&format!("--key id {flags}"), text, &["record_key", "payload"]),
            [1, 2, 3].map(|id| json!([id.to_string(), {"id": id}]))
        );
    }
}

#[test]
fn malformed_container_exits_2_and_appends_nothing() {
    let fixture = Fixture::with_config("");
    for (flags, text, message) in [
        ("", r#"[[{"id":1}],{"id":2}]"#, "column 13: expected a page (an array of records)"),
        ("", "[[],[1,2]]", "column 6: in an array of pages, a record must be an object"),
        ("", r#"[[{"id":1}]"#, "but the file ends"),
        ("--records data", r#"[{"data":[]},{"error":1}]"#, "column 14: this object has no member"),
        ("--records data", r#"[{"data":[{"id":1}]}"#, "but the file ends"),
        ("--records data", r#"{"data":{"id":1}}"#, "in an object of records, a record must be"),
        ("--records data", r#"{"data":{"a":{"id":1},}}"#, "trailing comma before '}'"),
        ("--records data", r#"{"data":{1:{"id":1}}}"#, "expected a string"),
    ] {
        append_input(&fixture, &format!("--generate-keys {flags}"), text).assert_exit(2, message);
    }
    assert_eq!(count(&fixture), 0);
}

#[test]
fn object_of_records_with_generated_keys_warns_that_its_names_are_dropped() {
    let (fixture, text) =
        (Fixture::with_config(""), r#"{"users":{"u1":{"id":"u1"},"u2":{"id":"u2"}}}"#);
    append_input(&fixture, "--generate-keys --records users", text)
        .assert_exit(0, "the names of its members are not stored");
    let output = append_input(&fixture, "--key id --records users", text).assert_success();
    assert_eq!((output.stderr.as_str(), &output.json()["new"]), ("", &json!(2)));
}

#[test]
fn composite_key_accepts_a_null_part_but_no_missing_part() {
    let flags = "--key day --key device";
    let text = r#"{"day":"2025-06-10","device":"null"} {"day":"2025-06-10","device":null}"#;
    assert_eq!(
        load_input(flags, text, &["record_key"]),
        [json!([r#"["2025-06-10","null"]"#]), json!([r#"["2025-06-10",null]"#])]
    );
    append_input(&Fixture::with_config(""), flags, r#"{"day":1}"#).assert_exit(2, "has no device");
}

#[test]
fn error_message_names_the_cause() {
    let fixture = Fixture::with_config("");
    for (flags, text, message) in [
        ("--key id", r#"{"id":"a","score":NaN}"#, "found NaN"),
        ("--key id", r#"{"id":"a","score":-Infinity}"#, "found Infinity"),
        ("--key id --records a", r#"{"a":NaN}"#, "found NaN"),
        ("--key id --records a", r#"{"a":[],"b":Infinity}"#, "found Infinity"),
        ("--key id", r#"[{"id":"a"},]"#, "trailing comma"),
        ("--key id", r#"{"id":"a","b":[1,]}"#, "trailing comma"),
        ("--key id", "{\"id\":\u{a0}1}", "found a no-break space (U+00A0)"),
        ("--key id", "[{\"id\":1}\u{a0}]", "found a no-break space (U+00A0)"),
        ("--key id", "{\"id\":1}\n\u{202f}{\"id\":2}", "found a no-break space (U+202F)"),
        ("--key a.id", "{\"a\":{\"id\u{a0}\":1}}", "contains a no-break space"),
        (
            "--generate-keys --occurred-at at",
            "{\"at\":\"2025-06-10\u{a0}15:00Z\"}",
            "no-break space",
        ),
        ("--key _id", r#"{"_id":{"$oid":"0123456789abcdef01234567"}}"#, "`--key '_id.$oid'`"),
        (
            "--generate-keys --occurred-at at",
            r#"{"at":{"$date":{"$numberLong":"1"}}}"#,
            "'at.$date.$numberLong'",
        ),
        ("--key @odata.id", r#"{"@odata.id":1}"#, r"`--key '@odata\.id'`"),
        ("--key a.b.c", r#"{"a":{"b.c":1}}"#, r"`--key 'a.b\.c'`"),
        ("--key id --records hits.hits", r#"{"hits.hits":[]}"#, r"'hits\.hits'"),
        ("--key id", r#"{"users":{"u1":{"id":"u1"}}}"#, "`--records users`"),
    ] {
        append_input(&fixture, flags, text).assert_exit(2, message);
    }
}
