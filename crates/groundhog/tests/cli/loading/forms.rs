//! The forms that an input may have, and those that it may not.

use serde_json::json;

use super::{APPEND, count, read_events, records, run_with_and_without_server};
use crate::harness::Fixture;

#[test]
fn every_form_of_the_same_records_is_the_same_input() {
    let (a, b) = (r#"{"id":"a","text":"}] \"\\"}"#, r#"{"id":"b","n":[1.50]}"#);
    run_with_and_without_server(|fixture| {
        fixture.write("in", format!("{a}\n{b}\n"));
        let report = fixture.run(&format!("{APPEND} --key id in")).assert_success();
        assert_eq!(
            report.stdout,
            "{\"records\":2,\"new\":2,\"duplicates\":0,\"repeated_keys\":0}\n"
        );
        for (flags, text) in [
            ("", format!("\u{feff}{a}\r\n\r\n \t\r\n\u{feff}{b}")),
            ("", format!("{a}\r{b}\r")),
            ("", format!("[\n  {a},\n  {}\n]\n", b.replace(',', ",\n    "))),
            ("", format!("[{a}][][{b}]")),
            (
                "--records data",
                format!(r#"{{"total":12345678901234567890,"data":[{a},{b}],"x":[{{}},2]}}"#),
            ),
            (
                "--records r.data",
                format!(
                    r#"{{"r":{{"d\u0061ta":[{a}]}}}} {{"data":1,"r":{{"data":[{b}],"z":null}}}}"#
                ),
            ),
        ] {
            fixture.write("in", &text);
            let report =
                fixture.run(&format!("{APPEND} --key id {flags} in")).assert_success().json();
            assert_eq!((&report["new"], &report["duplicates"]), (&json!(0), &json!(2)), "{text}");
        }
        fixture.write("a.json", a);
        fixture.write("b.json", b);
        assert_eq!(
            fixture.run(&format!("{APPEND} --key id a.json b.json")).json()["duplicates"],
            2
        );
        assert_eq!(
            read_events(fixture, &["record_key", "kind", "payload"]),
            [
                json!(["a", "upserted", {"id": "a", "text": "}] \"\\"}]),
                json!(["b", "upserted", {"id": "b", "n": [1.5]}]),
            ]
        );
    });
}

#[test]
fn records_of_any_length_survive_the_edges_of_buffers_and_batches() {
    let mut rng = fastrand::Rng::with_seed(1);
    let lengths = (0..3000).map(|id| if id == 1500 { 700_000 } else { rng.usize(..150) });
    let record = |(id, length)| json!({"id": id % 2900, "text": "\\\"é]".repeat(length)});
    let sent = Vec::from_iter(lengths.enumerate().map(record));
    let fixture = Fixture::with_config("");
    fixture.write("in", serde_json::to_string(&json!({"data": sent})).unwrap());
    let report =
        fixture.run(&format!("{APPEND} --key id --records data in")).assert_success().json();
    assert_eq!(
        report,
        json!({"records": 3000, "new": 3000, "duplicates": 0, "repeated_keys": 100})
    );
    assert!(read_events(&fixture, &["payload"]).iter().map(|fields| &fields[0]).eq(&sent));
}

#[test]
fn a_bad_record_is_named_by_file_and_line_and_nothing_is_appended() {
    let fixture = Fixture::with_config("");
    fixture.write("good", records(0..2500, 1));
    let deep = format!(r#"{{"id":1,"x":{}{}}}"#, "[".repeat(128), "]".repeat(128));
    let cases: [(&[u8], &str); 18] = [
        (b"id,name\n1,Ada\n", "line 1: expected a value, found 'i'\nhint: the input must be JSON"),
        (
            b"{\"id\":1}\r\n\r\n{\"id\":2,}\n",
            "line 3, column 9: JSON does not allow a trailing comma",
        ),
        (
            b"{\"id\":1}\n{\"id\":2\n{\"id\":3}\n",
            "line 3: expected ',' or '}', found '{' (the record starts on line 2)",
        ),
        (b"{\"id\":1}\n{\"id\":\"cut\n{\"id\":3}\n", "line 2, column 11: unescaped control"),
        (b"{\"id\":1}\n{\"id\":2", "line 2, column 8: expected ',' or '}', but the JSON ends"),
        (b"[{\"id\":1},\n{\"id\":2}\n", "line 3: expected ',' or ']', but the file ends"),
        (b"[{\"id\":1},]", "line 1, column 11: JSON does not allow a trailing comma"),
        (b"{\"id\":1},\n{\"id\":2}", "line 1, column 9: expected a value, found a trailing comma"),
        (
            "[{\"id\":\"é\"}, {\"ID\":2}]".as_bytes(),
            "line 1, column 14: this record has no id for --key; it has \"ID\"",
        ),
        (b"{\"id\":1,\"id\":2}", "line 1: duplicate member"),
        (b"{\"id\":null}", "line 1: id is null, but a key must be a string"),
        (b"{\"id\":\"\"}", "line 1: record_key must be 1 to 1024 bytes"),
        (b"\n7", "line 2: a record must be an object, not 7"),
        (
            b"{\"id\":9007199254740993}",
            "line 1, column 7: the number 9007199254740993 is an integer that a double would change; send it as a string\nhint: `--inexact-numbers",
        ),
        (b"{\"id\":\"caf\xe9\"}", "line 1, column 11: invalid UTF-8\nhint: save the file as UTF-8"),
        (b"\x28\xb5\x2f\xfd", "line 1, column 2: invalid UTF-8\nhint: save the file as UTF-8"),
        (b"{\"id\":[\"\\u001b\xc2\x9b\"]}", r#"line 1: id is ["\u001b\u{9b}"]"#),
        (deep.as_bytes(), "line 1, column 140: more than 128 arrays and objects"),
    ];
    for (text, message) in cases {
        fixture.write("bad", text);
        fixture
            .run(&format!("{APPEND} --key id good bad"))
            .assert_exit(2, &format!("error: bad, {message}"));
    }
    fixture.run(&format!("{APPEND} --key id good absent")).assert_exit(2, "cannot read absent");
    fixture.run(&format!("{APPEND} --key id good data")).assert_exit(2, "cannot read data");
    assert_eq!(count(&fixture), 0);
}

#[test]
fn a_saved_response_is_recognised_and_must_be_whole() {
    let fixture = Fixture::with_config("");
    for (flags, text, message) in [
        ("", r#"{"data":[{"id":1}],"errors":[]}"#, "pick its records with `--records data`"),
        ("", r#"{"hits":{"hits":[{"id":1}]}}"#, "`--records hits.hits`"),
        (
            "--records data",
            r#"{"error":"denied"}"#,
            "in, line 1: this object has no member \"data\"",
        ),
        ("--records data", "\n", "in, line 2: the file is empty"),
        ("--records data", "{\0\"\0d\0", "hint: save the file as UTF-8"),
        ("--records data", "\0{\0\"\0d", "hint: save the file as UTF-8"),
        (
            "--records data",
            r#"{"data":null}"#,
            "expected an array or an object of records, found 'n'",
        ),
        ("--records data", "[7]", "expected an object with the member \"data\""),
        ("--records data", r#"{"data":[{"id":1}]"#, "but the file ends"),
        ("--records data", r#"{"data":[{"id":1}],"more":tru}"#, "column 27: expected a value"),
        ("--records data", r#"{"data":[{"id":1}],"data":[]}"#, "duplicate member \"data\""),
    ] {
        fixture.write("in", text);
        fixture.run(&format!("{APPEND} --key id {flags} in")).assert_exit(2, message);
    }
    fixture.write("in", format!(r#"{{"data":[{{"id":1,"text":"{}"}}]}}"#, "x".repeat(32 << 20)));
    fixture
        .run(&format!("{APPEND} --key id in"))
        .assert_exit(2, "is larger than 32 MiB\nhint: if it is a saved");
    assert_eq!(count(&fixture), 0);
}

#[test]
fn lines_that_are_arrays_are_not_taken_apart() {
    let (fixture, load) = (Fixture::with_config(""), format!("{APPEND} --generate-keys in"));
    fixture.write("in", "[1,\"a\"]\n[2,\"b\"]\n");
    fixture.run(&load).assert_exit(2, "in, line 2, column 2: in a series of arrays");
    fixture.write("in", r#"[[1,"a"],[2,"b"]]"#);
    fixture.run(&load).assert_success();
    assert_eq!(read_events(&fixture, &["payload"]), [json!([[1, "a"]]), json!([[2, "b"]])]);
}

#[test]
fn empty_input_appends_nothing_and_flags_that_cannot_work_are_rejected() {
    let fixture = Fixture::with_config("");
    assert_eq!(fixture.run(&format!("{APPEND} --key id")).assert_success().json()["records"], 0);
    for (flags, message) in [
        ("", "--key"),
        ("--key id --generate-keys", "cannot be used with"),
        ("--generate-keys --sync", "cannot be used with"),
        ("--key a..b", "names with dots between them"),
        ("--key id --time-unit s", "--occurred-at"),
        ("--key id --sync --kind paid", "--kind must be upserted"),
    ] {
        fixture.run(&format!("{APPEND} {flags}")).assert_exit(2, message);
    }
    fixture.run("append --source system --stream s --key id").assert_exit(2, "the log's own");
    fixture.run("append --source Shop --stream s --key id").assert_exit(2, "Shop");
}
