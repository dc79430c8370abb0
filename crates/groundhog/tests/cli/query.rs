//! `groundhog query`, with a server and without one.

use std::fs::File;

use serde_json::{Value, json};

use crate::harness::{CommandOutput, Fixture, batch};

const USERS: &str = r#"users |> insert [
  { id: "ada", name: "Ada", age: 36, city: "London" },
  { id: "bo", name: "Bo", age: 7, city: "Oslo" },
]"#;

fn with_users() -> Fixture {
    let fixture = Fixture::with_config("");
    fixture.query("", USERS).assert_success();
    fixture
}

#[test]
fn results_warnings_and_errors_are_the_same_with_and_without_a_server() {
    let session = [
        ("", USERS, 0),
        ("--param least=18", "users |> filter age >= $least |> update { age: age + 1 }", 0),
        ("", "users |> select { name, age }", 0),
        ("--snapshot @2", "users |> select { name, age }", 0),
        ("", "users |> filter cty == 1", 0),
        ("", "log() |> count", 0),
        ("", "users |> filter age > $missing", 2),
        ("", "users |> select { x: age / 0 }", 2),
        ("", "usrs", 2),
        ("", "atomic { users |> delete; users |> expect 1 }", 2),
        ("--tenant nobody", "users", 2),
        ("--snapshot never", "users", 2),
        ("--snapshot @2", "users |> delete", 2),
        ("", "users |> count", 0),
    ];
    let [served, alone] = [true, false].map(|running| {
        let fixture = Fixture::with_config("");
        let _server = running.then(|| fixture.serve("serve"));
        session.map(|(flags, text, code)| {
            let output = fixture.query(flags, text).assert_exit(code, "");
            (output.stdout, output.stderr)
        })
    });
    assert_eq!(served, alone);
    let rows = |n: usize| serde_json::from_str::<Value>(&served[n].0).unwrap()["rows"].take();
    assert_eq!(rows(2), json!([{"name": "Ada", "age": 37}, {"name": "Bo", "age": 7}]));
    assert_eq!(rows(3)[0]["age"], 36);
    assert_eq!(rows(13), json!([{"count": 2}]));
}

#[test]
fn pipe_gets_the_response_body_and_warnings_also_go_to_standard_error() {
    let fixture = with_users();
    let text = "users |> select { name, cty }";
    let output = fixture
        .query("", text)
        .assert_exit(0, "warning: line 1, column 25: no scanned row has `cty`");
    assert_eq!(output.stdout.lines().count(), 1);
    let response =
        fixture.serve("serve").connect().post("/api/v1/t/default/query", &json!({"query": text}));
    assert_eq!((200, output.json()), response);
}

#[test]
fn terminal_gets_a_table_with_control_characters_escaped() {
    let fixture = with_users();
    let hostile =
        r#"users |> insert { id: "日本", name: "\u001b[2J\u202ea\nb", "\u0007": ["\u009b"] }"#;
    fixture.query("", hostile).assert_success();
    let expected = r#"id    age  city    name                   \u{7}
----  ---  ------  ---------------------  ----------
ada    36  London  Ada
bo      7  Oslo    Bo
日本               \u{1b}[2J\u{202e}a\nb  ["\u{9b}"]
(3 rows)
"#;
    assert_eq!(fixture.run_on_terminal("query users"), expected);
    assert_eq!(fixture.run_on_terminal("query users|>filter(age==1)"), "(0 rows)\n");
    assert_eq!(fixture.run_on_terminal("query users|>delete"), "deleted 3 rows\n");
}

#[test]
fn rows_too_wide_for_the_terminal_are_shown_whole_a_field_to_a_line() {
    let (fixture, long) = (Fixture::with_config(""), "x".repeat(100));
    let insert = format!(r#"notes |> insert [{{ id: "a", text: "{long}" }}, {{ id: "b" }}]"#);
    fixture.query("", &insert).assert_success();
    let expected = format!("id    a\ntext  {long}\n\nid  b\n(2 rows)\n");
    assert_eq!(fixture.run_on_terminal("query notes"), expected);
}

#[test]
fn query_error_shows_its_source_location() {
    let fixture = with_users();
    let output =
        fixture.query("", "users\r\n\t|> filter name == \"日本\" |> wher x").assert_exit(2, "");
    let excerpt = r#"
  2 |  |> filter name == "日本" |> wher x
    |                              ^
"#;
    assert!(
        output.stderr.starts_with("error: line 2, column 28: unknown stage `wher`"),
        "{output:?}"
    );
    assert!(output.stderr.ends_with(excerpt), "{}", output.stderr);
    assert_eq!(output.stdout, "");

    fixture
        .query("", "users |> filter id == 1")
        .assert_exit(2, "\n  1 | users |> filter id == 1\n    | ");
    fixture.query("", "tenant create acme").assert_exit(2, "hint: `groundhog run FILE`");
    let long = format!("users |> filter {0} ? {0}", "1 + ".repeat(30));
    fixture.query("", &long).assert_exit(2, "  1 | …").assert_exit(2, "…\n");
}

#[test]
fn unknown_name_error_lists_the_tenants() {
    let fixture = Fixture::new();
    let server = fixture.serve("serve");
    server.connect().append(&batch("shop", "b", 1));
    server.connect().append(&batch("depot", "b", 1));
    let hint = "hint: `items` is in the tenants shop, depot; choose one with --tenant\n";
    fixture.query("", "items").assert_exit(2, hint);
    server.stop();
    fixture.query("", "items").assert_exit(2, hint).assert_exit(2, "default");
    assert!(
        !fixture.query("--tenant shop", "itms").assert_exit(2, "`items`").stderr.contains("hint")
    );
    fixture.query("--tenant shp", "items").assert_exit(2, "the tenants default, shop, depot\n");
}

#[test]
fn a_parameter_is_a_value_and_never_query_text() {
    let fixture = with_users();
    let count = |param: &str| {
        let mut command = fixture.command("query --param");
        command.args([param, "users |> filter city == $city |> count"]);
        CommandOutput::of(command)
    };
    assert_eq!(count(r#"city="Oslo""#).assert_success().json()["rows"][0]["count"], 1);
    assert_eq!(count(r#"city="\" or true or \"""#).assert_success().json()["rows"][0]["count"], 0);
    count("city=Oslo").assert_exit(2, "text needs quotes");
    count("city").assert_exit(2, "a name, `=`, and a JSON value");
    count("city=9007199254740993").assert_exit(2, "--param");
    fixture.query("--param a=1 --param a=2", "users").assert_exit(2, "twice");
    fixture.query("--snapshot=", "users").assert_exit(2, "--snapshot");
    fixture.query("--tenant ../x", "users").assert_exit(2, "--tenant");
    fixture.query("--snapshot @2999-01-01T00:00:00+02:00", "users").assert_success();
}

#[test]
fn a_read_takes_no_lock_and_leaves_the_log_as_it_was() {
    let fixture = with_users();
    fixture.write("app.eel", "schema users { name: Text indexed }");
    let before = fixture.log_bytes();
    let lock = File::open(fixture.path("data/log/lock")).unwrap();
    lock.lock().unwrap();

    let mut read = fixture.command("GROUNDHOG_VIEWS__SCHEMA=app.eel query");
    read.arg(r#"users |> filter name == "Bo""#);
    let response = CommandOutput::of(read).assert_success().json();
    assert_eq!(
        (&response["rows"][0]["id"], &response["plan"]["access"]),
        (&json!("bo"), &json!("index"))
    );
    fixture.write("read.eel", "users");
    fixture.run("run read.eel").assert_success();
    fixture.query("", "users |> delete").assert_exit(1, "another process is writing");

    assert!(fixture.log_bytes() == before);
}

#[test]
fn a_command_picks_the_token_that_has_its_rights() {
    let token = |name: &str, rights: &str| {
        format!("[[server.tokens]]\nname = '{name}'\ntoken = 'secret-{name}'\n{rights}\n")
    };
    let tokens = [
        token("reader", "scopes = ['read']"),
        token("shop", "scopes = ['read', 'append']\nsources = ['shop']"),
        token("app", "scopes = ['read', 'append']\nsources = ['default']"),
    ];
    for running in [true, false] {
        let fixture = Fixture::with_config(&tokens.concat());
        let _server = running.then(|| fixture.serve("serve"));
        fixture.query("", USERS).assert_success();
        fixture.query("", "users").assert_success();
        fixture.write("op.eel", "tenant create acme");
        assert!(!fixture.run("run op.eel").assert_exit(1, "admin").stderr.contains("secret"));
    }
}

#[test]
fn code_chosen_with_else_does_not_change_the_exit_code() {
    let fixture = with_users();
    for code in ["atomic_conflict", "read_only", "storage_error"] {
        fixture.query("", &format!(r#"users |> expect 0 else "{code}""#)).assert_exit(2, "expect");
    }
}

#[test]
fn dry_run_and_repeated_batch_id_write_nothing_with_and_without_a_server() {
    let update = r#"users |> filter id == "ada" |> update { age: age + $years }"#;
    for has_server in [true, false] {
        let fixture = with_users();
        let _server = has_server.then(|| fixture.serve("serve"));
        let run_update = |flags| fixture.query(flags, update);
        let dry_run =
            run_update("--param years=1 --dry-run --batch-id t1").assert_exit(0, "dry run").json();
        assert_eq!((&dry_run["affected"], dry_run.get("lsn")), (&json!(1), Some(&Value::Null)));
        assert_eq!(run_update("--param years=1 --batch-id t1").assert_success().json()["lsn"], 3);
        let repeat = run_update("--param years=1 --batch-id t1").assert_exit(0, "duplicate").json();
        assert_eq!((&repeat["lsn"], &repeat["duplicate"]), (&json!(3), &json!(true)));
        run_update("--param years=2 --batch-id t1")
            .assert_exit(1, r#"already used the batch_id "t1""#);
        run_update("--param years=1 --batch-id groundhog/1").assert_exit(2, "reserved");
        let ages =
            fixture.query("", "users |> select { age }").assert_success().json()["rows"].take();
        assert_eq!(ages, json!([{"age": 37}, {"age": 7}]));
    }
}
