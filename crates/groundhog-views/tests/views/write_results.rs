//! `lsn`, `_occurred_at` and dry runs.

use groundhog_domain::store::{Batch, Events, NewEvent, Position};
use groundhog_views::query::{Options, Query};
use groundhog_views::{Error, Request, Response, Rights, WriteOptions};

use crate::fixture::{Fixture, build_request};
use crate::verify::find_violation;

pub(crate) fn build_dry_run() -> WriteOptions {
    let mut options = WriteOptions::default();
    options.dry_run = true;
    options
}

#[test]
fn lsn_is_the_position_of_the_last_row_event_and_works_as_a_pin() {
    let fixture = Fixture::new();
    let execute = |text| fixture.execute("default", text, WriteOptions::default()).unwrap();
    assert_eq!(execute("users |> insert [{ n: 1 }, { n: 2 }]").lsn, Some(Position(2)));
    assert_eq!(execute("users |> update { n: n * 10 }").lsn, Some(Position(4)));
    assert_eq!(fixture.rows("default:@2", "users |> group { n: sum(n) }"), r#"{"n":3}"#);
    let unmatched = execute("users |> filter n == 0 |> delete");
    assert_eq!((unmatched.can_write, unmatched.lsn), (true, None));
    assert!(!execute("users").can_write);
}

#[test]
fn update_keeps_occurred_at_and_the_log_verifies() {
    let fixture = Fixture::new();
    let (mut events, payload) = (Events::new(), "{}".parse().unwrap());
    let event = NewEvent::new("calls", "a", "upserted", &payload);
    events.push(NewEvent { occurred_at: Some("2026-05-01T09:00:00Z"), ..event }).unwrap();
    events.push(NewEvent { record_key: "b", ..event }).unwrap();
    let batch = Batch::new("shop".parse().unwrap(), "1".parse().unwrap(), events).unwrap();
    fixture.log().append(batch).wait().unwrap();
    fixture.run("tenant fork shop trial").unwrap();

    let select = "calls |> select { at: _occurred_at }";
    let expected = fixture.rows("shop", select);
    assert!(expected.starts_with(r#"{"at":"2026-05-01T09:00:00"#), "{expected}");
    assert!(expected.ends_with(r#"{"at":null}"#), "{expected}");
    for tenant in ["shop", "trial"] {
        fixture.rows(tenant, "calls |> update { n: 1 }");
        fixture.rows(tenant, "atomic { calls |> update { n: 2 }; calls |> update { n: 3 } }");
        assert_eq!(fixture.rows(tenant, select), expected);
        fixture.rows(tenant, "calls |> delete");
    }
    assert_eq!(find_violation(&fixture), None);
}

#[test]
fn dry_run_responds_as_the_write_and_logs_nothing_not_even_a_migration() {
    for text in [
        r#"users |> insert { id: "bo", age: 9 }"#,
        "users |> update { age: age + 1 }",
        r#"atomic { users |> delete; users |> insert { id: "bo" }; users }"#,
    ] {
        let fixture = Fixture::with_schema("schema users { age: Int = 7 }");
        fixture.put("shop", "users/ada", "{}");
        let dry_run = fixture.execute("shop", text, build_dry_run()).unwrap();
        assert_eq!(fixture.head(), 1, "{text}");
        let write = fixture.execute("shop", text, WriteOptions::default()).unwrap();
        assert_eq!(write.lsn, Some(Position(fixture.head())));
        assert_eq!(dry_run, Response { lsn: None, ..write });
    }
}

#[test]
fn dry_run_fails_as_the_write_does() {
    let fixture = Fixture::new();
    for tenant in ["shop", "retired", "suspended"] {
        fixture.put(tenant, "users/ada", "{}");
    }
    fixture.log().retire("retired".parse().unwrap()).wait().unwrap();
    fixture.run("tenant suspend suspended").unwrap();
    for (tenant, text, expected) in [
        ("retired", "users |> delete", "retired"),
        ("suspended", "users |> delete", "suspended"),
        ("shop", r#"users |> insert { id: "ada" }"#, "already has a row"),
        ("shop", "users |> expect 2 |> delete", "expect"),
    ] {
        let [dry_run, write] = [build_dry_run(), WriteOptions::default()]
            .map(|options| fixture.execute(tenant, text, options).unwrap_err().to_string());
        assert!(write.contains(expected), "{write}");
        assert_eq!(dry_run, write);
    }

    let (options, query) = (Options::default(), Query::parse("users |> delete").unwrap());
    let rights = Rights { write: false, admin: true };
    let request = Request { rights, ..build_request("shop", &options) };
    let result = fixture.views.execute(&request, &query, build_dry_run());
    assert!(matches!(result, Err(Error::Forbidden { right: "append" })));
}
