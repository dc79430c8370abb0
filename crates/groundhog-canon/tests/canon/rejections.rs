//! What is rejected, and what the sender is told.

use groundhog_canon::{CanonicalJson, ErrorKind};

#[track_caller]
fn assert_rejected(kind: ErrorKind, cases: &[(&[u8], &str)]) {
    for (bytes, message) in cases {
        let error = CanonicalJson::parse(bytes).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (kind, *message));
    }
}

#[test]
fn what_is_not_json() {
    assert_rejected(
        ErrorKind::Syntax,
        &[
            (b"", "expected a value, but the JSON ends at line 1, column 1"),
            (b"[1,]", "JSON does not allow a trailing comma before ']' at line 1, column 4"),
            (
                b"{\"a\":1,\n}",
                "JSON does not allow a trailing comma before '}' at line 2, column 1",
            ),
            (b"{\"a\":}", "expected a value, found '}' at line 1, column 6"),
            (b"[Nancy]", "expected a value, found 'N' at line 1, column 2"),
            (
                "[1,\u{a0}2]".as_bytes(),
                "expected a value, found a no-break space (U+00A0) at line 1, column 4",
            ),
            (b"[1}", "expected ',' or ']', found '}' at line 1, column 3"),
            (
                b"{'a':1}",
                r"expected a member name in double quotes, found '\'' at line 1, column 2",
            ),
            ("{\r\n \"é\" 1}".as_bytes(), "expected ':', found '1' at line 2, column 6"),
            (b"{} {}", "expected the end of the JSON, found '{' at line 1, column 4"),
            (b"1\0", r"expected the end of the JSON, found '\0' at line 1, column 2"),
            (b"012", "a number has a leading zero at line 1, column 1"),
            (b"1.e3", "expected a digit, found 'e' at line 1, column 3"),
            (b"\"a", "expected a closing quote, but the JSON ends at line 1, column 3"),
            (b"\"\t\"", "unescaped control character U+0009 in a string at line 1, column 2"),
            (br#""\x""#, "expected an escape after the backslash, found 'x' at line 1, column 3"),
            (br#""\u+123""#, "expected a hexadecimal digit, found '+' at line 1, column 4"),
            (
                "\u{feff}\u{feff}1".as_bytes(),
                r"expected a value, found '\u{feff}' at line 1, column 1",
            ),
        ],
    );
}

#[test]
fn non_finite_number_is_named_in_the_error() {
    for (text, name) in [
        ("[NaN]", "NaN"),
        ("nan", "NaN"),
        ("Infinity", "Infinity"),
        ("[-Infinity]", "Infinity"),
        ("+Inf", "Infinity"),
    ] {
        let error = text.parse::<CanonicalJson>().unwrap_err();
        let expected = format!("found {name}, which JSON cannot represent; use null or a string");
        assert!(error.message().ends_with(&expected), "{error}");
    }
}

#[test]
fn what_is_not_unicode() {
    assert_rejected(
        ErrorKind::Encoding,
        &[
            (b"[\n\"caf\xe9\"]", "invalid UTF-8 at line 2, column 5"),
            (br#""\ud83d""#, r"lone surrogate \ud83d at line 1, column 2"),
            (br#""\ud83d\u0041""#, r"lone surrogate \ud83d at line 1, column 2"),
            (br#"{"\ude00\ud83d":1}"#, r"lone surrogate \ude00 at line 1, column 3"),
        ],
    );
}

#[test]
fn a_repeated_member_however_it_is_spelled() {
    assert_rejected(
        ErrorKind::DuplicateMember,
        &[
            (br#"{"a":1,"a":1}"#, r#"duplicate member "a" in the object at line 1, column 1"#),
            (
                br#"[{"a":1,"b":2,"\u0061":3}]"#,
                r#"duplicate member "a" in the object at line 1, column 2"#,
            ),
        ],
    );
}

#[test]
fn a_number_that_a_double_cannot_hold() {
    let changed = "is an integer that a double would change";
    for (number, why) in [
        ("9007199254740993", changed),
        ("-9007199254740993", changed),
        ("18446744073709551616", changed),
        ("1000000000000000000000", changed),
        ("-1e309", "is beyond the range of a double"),
    ] {
        let message = format!("the number {number} {why}; send it as a string at line 1, column 1");
        assert_rejected(ErrorKind::Number, &[(number.as_bytes(), &message)]);
    }
}
