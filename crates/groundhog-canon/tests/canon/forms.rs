//! What is accepted, and how it is spelled afterwards.

use groundhog_canon::CanonicalJson;

#[track_caller]
fn assert_forms(cases: &[(&str, &str)]) {
    for (text, canonical) in cases {
        assert_eq!(text.parse::<CanonicalJson>().unwrap().as_str(), *canonical, "{text}");
    }
}

#[test]
fn numbers_print_as_javascript_prints_them() {
    assert_forms(&[
        ("[-0, -0.0, 0e7, 1e-400, -1e-400]", "[0,0,0,0,0]"),
        ("[10, 10.0, 19.90, -0.50, 1E2]", "[10,10,19.9,-0.5,100]"),
        ("[0.000001, 0.0000001, -0.00000012]", "[0.000001,1e-7,-1.2e-7]"),
        ("[1e20, 1e21]", "[100000000000000000000,1e+21]"),
        ("[5e-324, 1.7976931348623157e308]", "[5e-324,1.7976931348623157e+308]"),
        ("0.10000000000000000555", "0.1"),
    ]);
}

#[test]
fn a_large_integer_passes_when_spelled_as_its_double() {
    assert_forms(&[
        ("-9007199254740991", "-9007199254740991"),
        ("9007199254740992", "9007199254740992"),
        ("100000000000000000000", "100000000000000000000"),
        ("9007199254740992.0", "9007199254740992"),
    ]);
}

#[test]
fn strings_keep_only_the_escapes_that_they_need() {
    assert_forms(&[
        (r#""\u0041\/\u00e9\ud83d\uDE00\u007f""#, "\"A/é😀\u{7f}\""),
        (r#""\u0022\u005c\u0008\u000A\u001F""#, r#""\"\\\b\n\u001f""#),
    ]);
}

#[test]
fn members_sort_by_the_utf16_of_their_unescaped_names() {
    assert_forms(&[
        ("{\"\u{fb33}\":1,\"😀\":2}", "{\"😀\":2,\"\u{fb33}\":1}"),
        (r#"{"a!":1,"a\n":2,"a\u0000":3,"a":4}"#, r#"{"a":4,"a\u0000":3,"a\n":2,"a!":1}"#),
        (r#"{"b":{"d":[2,1],"c":0},"a":{}}"#, r#"{"a":{},"b":{"c":0,"d":[2,1]}}"#),
    ]);
}

#[test]
fn a_file_as_editors_save_it_reads_like_a_clean_one() {
    assert_forms(&[("\u{feff}\r\n{\r\n\t\"a\" : [ 1 , true ]\r\n}\r\n\r\n", r#"{"a":[1,true]}"#)]);
}
