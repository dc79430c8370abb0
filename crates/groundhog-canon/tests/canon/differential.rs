//! Generated texts, in every spelling that JSON allows, held to the oracle.

use groundhog_canon::{CanonicalJson, write_string};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::oracle;

/// Characters on each side of every boundary that escaping or sorting depends on.
const EDGES: &[char] = &[
    '\0',
    '\u{8}',
    '\t',
    '\n',
    '\u{c}',
    '\r',
    '\u{1f}',
    ' ',
    '!',
    '"',
    '#',
    '/',
    '[',
    '\\',
    ']',
    'a',
    'b',
    '\u{7f}',
    '\u{80}',
    'é',
    '\u{d7ff}',
    '\u{e000}',
    '\u{fb33}',
    '\u{feff}',
    '\u{ffff}',
    '\u{10000}',
    '😀',
    '\u{10ffff}',
];

fn character() -> impl Strategy<Value = char> {
    prop_oneof![4 => select(EDGES), 1 => any::<char>()]
}

fn spelled_character() -> impl Strategy<Value = String> {
    (character(), 0..4).prop_map(|(character, spelling)| {
        let units = character.encode_utf16(&mut [0; 2]).to_vec();
        match spelling {
            0 => units.iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            1 => units.iter().map(|unit| format!("\\u{unit:04X}")).collect(),
            2 if character == '/' => "\\/".to_owned(),
            _ => {
                let quoted = serde_json::to_string(&character).unwrap();
                quoted[1..quoted.len() - 1].to_owned()
            }
        }
    })
}

/// Shared beginnings make names tie, and long ones make objects large.
fn string() -> impl Strategy<Value = String> {
    let beginning = prop_oneof![6 => Just(0), 6 => 0..10_usize, 1 => Just(1500)];
    (beginning, vec(spelled_character(), 0..4))
        .prop_map(|(length, rest)| format!("\"{}{}\"", "k".repeat(length), rest.concat()))
}

fn number() -> impl Strategy<Value = String> {
    prop_oneof![
        r"-?(0|[1-9][0-9]{0,8})(\.0{0,8}[0-9]{1,10}0{0,3})?",
        r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?[eE][+-]?[0-9]{1,2}",
        any::<f64>().prop_map(|double| format!("{double:e}")),
        (any::<f64>(), 14..22_usize).prop_map(|(double, digits)| format!("{double:.digits$e}")),
        any::<i32>().prop_map(|integer| integer.to_string()),
    ]
}

fn spaced(token: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let space = || select(&["", "", "", "", " ", "\r\n\t "][..]);
    (space(), token, space()).prop_map(|(before, token, after)| format!("{before}{token}{after}"))
}

fn text() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![string(), number(), r"true|false|null|\[ \]|\{ \}"];
    spaced(leaf).prop_recursive(5, 96, 6, |value| {
        let member = (spaced(string()), value.clone()).prop_map(|(k, v)| format!("{k}:{v}"));
        spaced(prop_oneof![
            1 => vec(value, 0..5).prop_map(|elements| format!("[{}]", elements.join(","))),
            3 => vec(member, 0..6).prop_map(|members| format!("{{{}}}", members.join(","))),
        ])
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(8785),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn texts_agree(text in text()) {
        oracle::check(text.as_bytes());
    }

    #[test]
    fn damaged_texts_agree(text in text(), place: Index, byte: u8, damage in 0..4) {
        let mut bytes = text.into_bytes();
        let at = place.index(bytes.len());
        match damage {
            0 => bytes.truncate(at),
            1 => drop(bytes.remove(at)),
            2 => bytes.insert(at, byte),
            _ => bytes[at] = byte,
        }
        oracle::check(&bytes);
    }

    #[test]
    fn numbers_agree(numbers in vec(number(), 20), integer in r"-?[1-9][0-9]{13,17}0{0,6}(\.0{1,3})?") {
        for number in numbers.iter().chain([&integer]) {
            oracle::check(number.as_bytes());
        }
    }

    #[test]
    fn names_sort_by_utf16(names in vec(string(), 2..40)) {
        let mut names = names;
        let unescaped = |name: &String| serde_json::from_str::<String>(name).unwrap();
        names.sort_by_cached_key(unescaped);
        names.dedup_by_key(|name| unescaped(name));
        let object = format!("{{{}:0}}", names.join(":0,"));
        prop_assert!(object.parse::<CanonicalJson>().is_ok());
        oracle::check(object.as_bytes());
    }

    #[test]
    fn written_strings_agree(plain in "[a-z]{0,40}", rest in vec(character(), 0..3), end in "[a-z]{0,9}") {
        let string = plain + &String::from_iter(rest) + &end;
        let mut written = Vec::new();
        write_string(&mut written, &string);
        prop_assert_eq!(written, serde_json_canonicalizer::to_vec(&string).unwrap());
    }
}
