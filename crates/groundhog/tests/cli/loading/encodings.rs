//! gzip, UTF-16 and invalid Unicode.

use serde_json::json;

use super::{APPEND, append_input, count, load_input, read_events, records};
use crate::harness::{CommandOutput, Fixture, compress_gzip, encode_utf16};

const CITY: &str = "{\"id\":\"a\",\"city\":\"Malmö\"}\r\n";

#[test]
fn gzip_and_utf16_load_the_same_records_as_utf8_from_a_file_or_standard_input() {
    let fixture = Fixture::with_config("");
    // Surrogate pairs fall on the edges of every buffer.
    let text = format!("{CITY}{{\"id\":\"b\",\"text\":\"{}\"}}", "x😀".repeat(100_000));
    append_input(&fixture, "--key id --run r", &text).assert_success();
    let [little_endian, big_endian] =
        [u16::to_le_bytes, u16::to_be_bytes].map(|to_bytes| encode_utf16(&text, to_bytes));
    let members = [&text[..1], "", &text[1..]].map(compress_gzip).concat();
    for bytes in
        [compress_gzip(&text), members, compress_gzip(&big_endian), little_endian, big_endian]
    {
        let from_file = append_input(&fixture, "--key id --run r", bytes);
        let from_standard_input =
            fixture.command_after("exec < in", &format!("{APPEND} --key id --run r"));
        for output in [from_file, CommandOutput::of(from_standard_input)] {
            assert_eq!(output.assert_success().json()["duplicates"], 2);
        }
    }
    assert_eq!(read_events(&fixture, &["payload"])[0], json!([{"id": "a", "city": "Malmö"}]));
}

#[test]
fn truncated_or_corrupt_gzip_exits_2_and_appends_nothing() {
    let fixture = Fixture::with_config("");
    let whole = compress_gzip(records(0..30_000, 1));
    let mut wrong_checksum = whole.clone();
    wrong_checksum[whole.len() - 8] ^= 1;
    let lengths = [2, 10, whole.len() / 2, whole.len() - 8, whole.len() - 1];
    let truncated = lengths.map(|length| whole[..length].to_vec());
    let truncated_member = [&whole[..], &whole[..1]].concat();
    for bytes in truncated.into_iter().chain([wrong_checksum, truncated_member]) {
        append_input(&fixture, "--key id", bytes)
            .assert_exit(2, "cannot read in: the gzip data is truncated or corrupt");
    }
    assert_eq!(count(&fixture), 0);
}

#[test]
fn invalid_utf8_or_utf16_exits_2_with_its_position_even_with_the_replacement_flag() {
    let fixture = Fixture::with_config("");
    let prefix = encode_utf16(&format!("{CITY}{{\"id\":\""), u16::to_le_bytes);
    let utf16 = |suffix: &[u8]| ([&prefix[..], suffix].concat(), "UTF-16");
    let utf8 = [CITY.as_bytes(), b"{\"id\":\"\xe9\"}"].concat();
    for (bytes, encoding) in [
        utf16(b"\x3c\xd8\"\0}\0"),
        utf16(b"\x00\xdc\"\0}\0"),
        utf16(b"\x3c\xd8"),
        utf16(b"a"),
        (compress_gzip(&utf8), "UTF-8"),
        (utf8, "UTF-8"),
    ] {
        for flags in ["--key id", "--key id --replace-invalid-unicode"] {
            append_input(&fixture, flags, &bytes)
                .assert_exit(2, &format!("in, line 2, column 8: invalid {encoding}"));
        }
    }
    assert_eq!(count(&fixture), 0);
}

#[test]
fn lone_surrogate_is_rejected_unless_it_is_replaced() {
    let text = r#"{"id":"a","output":"finished \ud83c"} {"id":"b","output":"\udf89\ud83c\ud83c\udf89 \\ud83c"}"#;
    append_input(&Fixture::with_config(""), "--key id", text)
        .assert_exit(2, r"lone surrogate \ud83c")
        .assert_exit(2, "--replace-invalid-unicode");
    assert_eq!(
        load_input("--key id --replace-invalid-unicode", text, &["payload"]),
        [
            json!([{"id": "a", "output": "finished \u{fffd}"}]),
            json!([{"id": "b", "output": "\u{fffd}\u{fffd}🎉 \\ud83c"}]),
        ]
    );
}

#[test]
fn replacement_in_a_key_exits_2() {
    let text = r#"{"id":"a\ud83c"} {"id":"a\ud83d"}"#;
    append_input(&Fixture::with_config(""), "--key id --replace-invalid-unicode", text)
        .assert_exit(2, "the key has U+FFFD");
}
