//! What a script's own schemas do while it runs, and how long it may take.

use std::time::Duration;

use groundhog_views::query::{Limits, Options};
use groundhog_views::{Request, Rights};

use crate::fixture::Fixture;

#[test]
fn a_scripts_schemas_hold_while_its_later_statements_run() {
    let (fixture, schema) =
        (Fixture::new(), "schema members { age: Int indexed, active: Bool = true }");
    std::fs::write(fixture.dir.path().join("app.eel"), schema).unwrap();
    for declaration in [schema, r#"use schema "app.eel""#] {
        let run = |rest: &str| fixture.run(&format!("{declaration}\n{rest}"));
        assert_eq!(run("members |> count").unwrap(), [r#"{"count":0}"#]);
        let query_error =
            run("members |> insert { id: \"a\", age: 3 }\nmembers |> update { age: age / 2 }");
        assert!(query_error.unwrap_err().to_string().contains("must be Int"));
        assert_eq!(fixture.rows("default", "members"), r#"{"id":"a","active":true,"age":3}"#);
        assert_eq!(run("members |> filter age == 3 |> delete").unwrap(), [r#"{"id":"a"}"#]);
    }
    fixture.put("default", "members/b", r#"{"age":1}"#);
    let outputs = fixture.run(&format!("members\n{schema}\nmembers")).unwrap();
    assert_eq!(outputs, [r#"{"id":"b","age":1}"#, r#"{"id":"b","age":1,"active":true}"#]);
}

#[test]
fn script_schemas_cannot_bypass_deployed_schemas() {
    let fixture = Fixture::with_schema("schema users { level: Int indexed = 1 }");
    fixture.put("default", "users/a", "{}");
    let query_error = |script| fixture.run(script).unwrap_err().to_string();
    assert!(query_error("schema other {}; users |> insert { level: 0.5 }").contains("must be Int"));
    let looser = "schema users { level: Float }; users |> insert { level: 0.5 }";
    assert!(query_error(looser).contains("not the deployed one"));
    // The deployed index has this row under 1.
    let script = "schema users { level: Int indexed = 2 }; users |> filter level == 2";
    assert_eq!(fixture.run(script).unwrap(), [r#"{"id":"a","level":2}"#]);
}

#[test]
fn a_script_starts_no_statement_after_ten_times_a_querys_time() {
    let (fixture, time) = (Fixture::new(), Duration::from_millis(100));
    let options = &Options { limits: Limits { time, ..Limits::default() }, ..Options::default() };
    let request = Request { tenant: "default", pin: None, options, rights: Rights::ALL };
    let (script, mut load) = ("tenant create a\ntenant create b", |_: &str| Ok(String::new()));
    let outcome =
        fixture.views.run(&request, script, &mut load, &mut |_| std::thread::sleep(10 * time));
    let query_error = outcome.unwrap_err().to_string();
    assert!(query_error.starts_with("line 2: the script ran for more than 1 s"), "{query_error}");
    assert_eq!(fixture.head(), 1);
}
