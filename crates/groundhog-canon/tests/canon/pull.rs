//! Stepping through an envelope.

use std::assert_matches;
use std::borrow::Cow;

use groundhog_canon::{CanonicalJson, Error, ErrorKind, MAX_DEPTH, Parser, Type};

/// Reads an array of objects, and lists each member with its canonical value or its excess depth.
fn members(text: &str) -> Result<Vec<String>, Error> {
    let mut parser = Parser::new(text.as_bytes())?;
    let (mut members, mut value) = (Vec::new(), CanonicalJson::default());
    parser.enter_array()?;
    while parser.next_element()? {
        parser.enter_object()?;
        while let Some(name) = parser.next_member()? {
            match parser.canonical(&mut value) {
                Ok(()) => members.push(format!("{name}={value}")),
                Err(error) if error.kind() == ErrorKind::TooDeep => members.push(error.to_string()),
                Err(error) => return Err(error),
            }
        }
    }
    parser.finish()?;
    Ok(members)
}

#[test]
fn members_come_in_the_order_sent() {
    let text = r#" [ {}, {"b": {"y": 1.0, "x": 2}, "\u0061": "s"} , { "c" : null } ] "#;
    assert_eq!(members(text).unwrap(), [r#"b={"x":2,"y":1}"#, r#"a="s""#, "c=null"]);
}

#[test]
fn the_envelope_is_as_strict_as_the_values() {
    for text in ["[,{}]", "[{},]", "[{}{}]", "[{,}]", r#"[{"a":1,}]"#, r#"[{"a"}]"#, "[{]}", "[]]"]
    {
        assert_eq!(members(text).unwrap_err().kind(), ErrorKind::Syntax, "{text}");
    }
}

#[test]
fn depth_counts_from_the_value_and_reading_goes_on_past_too_deep_a_one() {
    let deep = |depth| format!(r#"{}"]\"]\\"{}"#, "[".repeat(depth), "]".repeat(depth));
    let text = format!("[{{\"a\":{}}},\n{{\"b\":{}}}]", deep(100_000), deep(MAX_DEPTH));
    let rejection = "more than 128 arrays and objects are nested at line 1, column 135";
    assert_eq!(members(&text).unwrap(), [rejection.to_owned(), format!("b={}", deep(MAX_DEPTH))]);
}

#[test]
fn a_rejected_value_leaves_no_half_written_text() {
    let mut value = CanonicalJson::parse(b"1").unwrap();
    Parser::new(br#"{ "b": 1, "a": ?}"#).unwrap().canonical(&mut value).unwrap_err();
    assert_eq!(value.as_str(), "null");
}

#[test]
fn peeking_names_the_type_and_consumes_nothing() {
    use Type::*;
    let texts = ["null", "false", "-1", r#""s""#, "[]", "{}"];
    for (text, expected) in texts.into_iter().zip([Null, Bool, Number, String, Array, Object]) {
        let (mut parser, mut value) = (Parser::new(text.as_bytes()).unwrap(), Default::default());
        assert_eq!(parser.peek(), Ok(expected));
        parser.canonical(&mut value).unwrap();
        assert_eq!(value.as_str(), text);
    }
}

#[test]
fn strings_are_borrowed_unless_escaped() {
    let string = |text: &'static str| Parser::new(text.as_bytes()).unwrap().string();
    assert_matches!(string(r#""Zoë""#), Ok(Cow::Borrowed("Zoë")));
    assert_eq!(string(r#""Zo\u00eb\t\ud83d\ude00!""#).unwrap(), "Zoë\t😀!");
    assert_eq!(string(r#""\ud83d""#).unwrap_err().kind(), ErrorKind::Encoding);
    assert_eq!(string("7").unwrap_err().kind(), ErrorKind::Syntax);
}
