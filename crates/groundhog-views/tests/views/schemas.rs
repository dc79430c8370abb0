//! Deployed schemas, migrations and scripts.

use groundhog_views::query::Options;
use groundhog_views::{Request, Rights, SchemaFile};

use crate::fixture::Fixture;

const FIRST: &str = "schema users { name: Text indexed, level: Int indexed = 1 }";
const SECOND: &str = "schema users { name: Text indexed, level: Int indexed = 2 }";

fn versions(fixture: &Fixture) -> Vec<u64> {
    fixture.views.tenants().unwrap().iter().map(|tenant| tenant.schema_version).collect()
}

#[test]
fn a_tenant_migrates_once_when_its_data_is_first_touched() {
    let fixture = Fixture::with_schema(FIRST);
    fixture.put("shop", "users/a", r#"{"name":"Ada"}"#);
    fixture.put("shop", "users/b", r#"{"name":7}"#);
    let status = fixture.views.schema("shop", &Options::default()).unwrap();
    assert!(status.pending_migration && status.fingerprint != status.tenant_fingerprint);
    assert_eq!((status.schemas[0].nonconforming_rows, fixture.head()), (1, 2));

    assert_eq!(fixture.rows("shop", "users |> filter level == 1 |> count"), r#"{"count":2}"#);
    assert!(fixture.query_error("shop", "users |> insert { name: 7 }").contains("Text"));
    fixture.run("tenant fork shop trial").unwrap();
    fixture.rows("trial", "users");
    assert!(!fixture.views.schema("trial", &Options::default()).unwrap().pending_migration);
    assert_eq!((versions(&fixture), fixture.head()), (vec![0, 1, 1], 4));

    let fixture = Fixture::open(
        fixture.stop(),
        Some(&format!("// The same.\n{}", FIRST.replace(", ", ",\n"))),
    );
    fixture.rows("shop", "users");
    assert_eq!(fixture.head(), 4);
}

#[test]
fn a_pinned_read_has_the_schema_of_its_position_and_a_start_keeps_the_last() {
    let fixture = Fixture::with_schema(FIRST);
    fixture.rows("default", "users");
    fixture.put("default", "users/a", r#"{"name":"Ada"}"#);
    fixture.run("users |> filter level == 1; tenant snapshot default old").unwrap();
    let fixture = Fixture::open(fixture.stop(), Some(SECOND));
    let level = |fixture: &Fixture, at| {
        fixture.rows(at, "users |> filter level >= 1 and level <= 2 |> select { level }")
    };
    assert_eq!(fixture.rows("default", "users |> filter level == 2 |> count"), r#"{"count":1}"#);
    assert_eq!(level(&fixture, "default:old"), r#"{"level":1}"#);

    let fixture = Fixture::open(fixture.stop(), None);
    assert_eq!(fixture.views.deployed().unwrap().text(), SECOND);
    assert_eq!(
        (level(&fixture, "default"), versions(&fixture)),
        (r#"{"level":2}"#.into(), vec![2])
    );
    assert_eq!(crate::verify::find_violation(&fixture), None);
}

#[test]
fn read_succeeds_if_the_migration_cannot_be_logged() {
    let fixture = Fixture::with_schema(FIRST);
    fixture.put("default", "users/a", r#"{"name":"Ada"}"#);
    fixture.log().close().unwrap();
    assert_eq!(fixture.rows("default", "users |> select { level }"), r#"{"level":1}"#);
    assert_eq!(fixture.head(), 1);
}

#[test]
fn index_distinguishes_long_values() {
    let (fixture, long) = (Fixture::with_schema(FIRST), "x".repeat(70_000));
    for (id, name) in
        [("a", format!("{long}a")), ("b", format!("{long}b")), ("a", format!("{long}c"))]
    {
        fixture.put("default", &format!("users/{id}"), &format!(r#"{{"name":"{name}"}}"#));
    }
    let ids = |test: String| {
        let answer =
            fixture.query("default", &format!("users |> filter name {test} |> select {{ id }}"));
        let answer = answer.unwrap();
        assert_eq!(answer.plan.unwrap().field.unwrap(), "name");
        answer.rows.join(" ")
    };
    assert_eq!(ids(format!(r#"== "{long}a""#)), "");
    assert_eq!(ids(format!(r#"in ["{long}b", "{long}d"]"#)), r#"{"id":"b"}"#);
    assert_eq!(ids(format!(r#"> "{long}b""#)), r#"{"id":"a"}"#);
    assert_eq!(ids(format!(r#"< "{long}c""#)), r#"{"id":"b"}"#);
}

#[test]
fn schema_with_an_invalid_collection_name_is_rejected() {
    let refusal = SchemaFile::parse("schema Users { n: Int }").unwrap_err().to_string();
    assert!(refusal.contains("Users") && refusal.contains("must match"), "{refusal}");
}

#[test]
fn a_scripts_schemas_check_it_before_it_runs_and_deploy_nothing() {
    let fixture = Fixture::new();
    std::fs::write(fixture.dir.path().join("app.eel"), FIRST).unwrap();
    let script = |name| {
        format!(
            "use schema \"app.eel\"\ntenant create acme\nusers |> insert {{ id: \"a\", name: {name} }}\n\
             query named = users |> select {{ name }}\nnamed"
        )
    };
    assert!(fixture.run(&script("7")).unwrap_err().to_string().starts_with("line 3"));
    assert!(fixture.run("use schema \"none.eel\"").unwrap_err().to_string().contains("none.eel"));
    assert_eq!(fixture.head(), 0);
    assert_eq!(
        fixture.run(&script("\"Ada\"")).unwrap()[1..],
        [r#"{"id":"a"}"#, r#"{"name":"Ada"}"#]
    );
    assert_eq!((fixture.views.deployed().unwrap().text(), versions(&fixture)), ("", vec![0, 0]));
}

#[test]
fn a_cancelled_script_stops_before_its_next_statement() {
    let (fixture, options) = (Fixture::new(), &Options::default());
    let request = Request { tenant: "default", pin: None, options, rights: Rights::ALL };
    let (script, mut load) = ("tenant create a\ntenant create b", |_: &str| Ok(String::new()));
    let outcome = fixture.views.run(&request, script, &mut load, &mut |_| options.cancel.cancel());
    assert_eq!(outcome.unwrap_err().to_string(), "line 2: the script was cancelled");
    assert_eq!(fixture.head(), 1);
}
