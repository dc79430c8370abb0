//! Any text is parsed or rejected with a place. What parses prints back, and runs to the same rows
//! with indexes and without.

#![no_main]

use std::sync::LazyLock;

use groundhog_query::{
    CanonicalJson, Command, Error, ErrorKind, MemoryTenant, Options, Query, Schemas, parse_script,
};

const SCHEMA: &str =
    "schema b { n: Int indexed, s: Text? indexed, x: Json = [1], t: Time? indexed }";

const PAYLOADS: [&str; 5] = [
    r#"{"n":1,"s":"a","t":"2026-01-31 17:00+09","x":[1,{"n":2}]}"#,
    r#"{"n":-2.5,"s":"a\u0000\"é","x":{"s":"2026-01-31T09:00:00+01:00"}}"#,
    r#"{"id":7,"n":9007199254740992,"s":null}"#,
    r#"{"n":"1","s":true,"t":"30d"}"#,
    "[null]",
];

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| Schemas::parse(SCHEMA).unwrap());

static TENANTS: LazyLock<[MemoryTenant; 2]> = LazyLock::new(|| {
    [Schemas::default(), SCHEMAS.clone()].map(|indexed| {
        let mut tenant = MemoryTenant::default();
        tenant.indexed = indexed;
        for (id, payload) in PAYLOADS.iter().enumerate() {
            for collection in ["a", "b"] {
                tenant.append(collection, &id.to_string(), "upserted", payload.parse().unwrap());
            }
        }
        tenant
    })
});

fn check_error(error: &Error, text: &str) {
    assert!(!error.to_string().contains(char::is_control));
    assert!(error.location().is_none_or(|location| text.get(location.bytes.clone()).is_some()));
}

fn check_query(query: &Query, text: &str) {
    let mut options = Options::default();
    options.params.insert("p".into(), r#"["a",1]"#.parse().unwrap());
    options.limits.time = std::time::Duration::from_millis(20);
    match TENANTS.each_ref().map(|tenant| query.run(tenant, &SCHEMAS, &options)) {
        [Ok(scanned), Ok(indexed)] => {
            let mut json = Vec::new();
            scanned.answer.write_json(&mut json);
            assert!(str::from_utf8(&json).is_ok());
            for row in scanned.answer.rows.iter().filter(|row| row.len() < 128) {
                row.parse::<CanonicalJson>().unwrap();
            }
            // Each tenant makes its own ids.
            if !text.contains("insert") {
                assert_eq!(scanned.answer.rows, indexed.answer.rows);
                assert_eq!(scanned.writes, indexed.writes);
            }
        }
        [Ok(_), Err(error)] | [Err(error), Ok(_)] if *error.kind() != ErrorKind::Limit => {
            // A join that looks its rows up does not evaluate the keys of the others.
            assert!(
                text.contains("join") || text.contains("insert"),
                "only one run failed: {error}"
            );
        }
        results => results.iter().flat_map(|r| r.as_ref().err()).for_each(|e| check_error(e, text)),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let statements = match parse_script(text) {
        Ok(statements) => statements,
        Err(error) => return check_error(&error, text),
    };
    for statement in statements {
        match statement.command {
            Command::Query(query) => check_query(&query, text),
            Command::Schema(schema) => {
                let printed = Schemas::parse(&schema.to_string()).unwrap();
                assert_eq!(printed.get(&schema.name), Some(&schema));
            }
            Command::UseSchema(_) | Command::Tenant(_) => {}
        }
    }
});
