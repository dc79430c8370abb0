//! Schema files, scripts, and what the HTTP API takes as one query.

use groundhog_query::{Command, Options, Query, Schemas, parse_script};

#[test]
fn a_fingerprint_follows_meaning_and_not_layout() {
    let fingerprint = |text| Schemas::parse(text).unwrap().fingerprint();
    let plain =
        fingerprint(r#"schema a { x: Int indexed = 1, y: Json = {"p":1,"q":2} }; schema b {}"#);
    let saved = "\u{feff}// b\r\nschema `b` {\r\n}\r\n\r\nschema a {\r\n x: Int = 1.0 indexed, // x\r\n y: Json = { q: 2, p: 1 },\r\n}\r\n";
    assert_eq!(fingerprint(saved), plain);

    let variants =
        ["x: Int", "x: Int?", "x: Float", "x: Int indexed", "x: Int = 1", "x: Int = 2", "y: Int"];
    let texts = variants.map(|field| format!("schema a {{ {field} }}"));
    let all: std::collections::BTreeSet<_> =
        texts.iter().map(|text| Schemas::parse(text).unwrap().fingerprint()).collect();
    assert_eq!(all.len(), variants.len());
}

#[test]
fn rows_conform_by_their_declared_fields_alone() {
    let schemas = Schemas::parse("schema a { n: Int, at: Time?, on: Bool = true }").unwrap();
    for (payload, fits) in [
        (r#"{"extra":[],"n":1}"#, true),
        (r#"{"at":"2026-01-01T00:00:00+02:00","n":1}"#, true),
        (r#"{"at":"2026-01","n":1}"#, false),
        (r#"{"n":1,"on":null}"#, false),
        (r#"{"n":1.5}"#, false),
        ("{}", false),
        ("1", false),
    ] {
        assert_eq!(schemas.get("a").unwrap().conforms(payload.as_bytes()), fits, "{payload}");
    }
}

#[test]
fn a_schema_file_holds_nothing_else() {
    let error = Schemas::parse("schema a {}\na |> delete").unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 2, column 1: a schema file holds only `schema` declarations"
    );
}

#[test]
fn a_query_is_exactly_one_pipeline_or_block() {
    for text in ["schema a {}", "use schema \"a\"", "query q = a", "a; b; tenant delete a"] {
        let expected =
            "studio /query accepts a single pipeline or atomic block (no schema/tenant ops)";
        assert_eq!(Query::parse(text).unwrap_err().message(), expected);
    }
    for text in ["", "// nothing", "a; b", "a\natomic {}"] {
        assert!(
            Query::parse(text).unwrap_err().message().contains("expects exactly one"),
            "{text}"
        );
    }
    assert!(Query::parse("atomic { a; a |> take 0 |> delete };").unwrap().writes());
    assert!(!Query::parse("a |> filter delete").unwrap().writes());
}

#[test]
fn a_statement_of_a_script_can_be_checked_alone() {
    let script = "query big = a // all\n  |> filter n > 1\n\natomic { big |> count; big |> update { n: \"x\" } }";
    let statements = parse_script(script).unwrap();
    let Command::Query(query) = &statements[0].command else { panic!("{statements:?}") };
    assert_eq!(statements[0].line, 4);
    let schemas = Schemas::parse("schema a { n: Int }").unwrap();
    let error = query.check(&schemas, &Options::default()).unwrap_err();
    assert_eq!(error.to_string(), r#"line 4, column 43: `n` must be Int, not "x""#);
}
