//! `groundhog run`, with a server and without one.

use serde_json::json;

use crate::harness::Fixture;

const SCRIPT: &str = r#"// Tries a raise in a fork.
use schema "app.eel"
users |> insert { id: "ada", age: $age }
tenant snapshot default before
tenant fork default trial
query adults = users |> filter age >= 18
adults |> update { age: age + 1 }
adults
"#;

fn create_fixture() -> Fixture {
    let fixture = Fixture::with_config("");
    fixture.write("scripts/app.eel", "schema users { age: Int }");
    fixture.write("scripts/main.eel", SCRIPT);
    fixture
}

#[test]
fn a_script_is_the_same_with_and_without_a_server_and_as_windows_saves_it() {
    let [served, alone] = [true, false].map(|running| {
        let fixture = create_fixture();
        if running {
            fixture.write("scripts/main.eel", format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n")));
        }
        let _server = running.then(|| fixture.serve("serve"));
        let steps = fixture.run("run scripts/main.eel --param age=36").assert_success().json();
        for flags in ["--tenant trial", "--snapshot before"] {
            assert_eq!(fixture.query(flags, "users").assert_success().json()["rows"][0]["age"], 36);
        }
        // The script's schema checked the script alone.
        fixture.query("", r#"users |> insert { age: "old" }"#).assert_success();
        steps
    });
    assert_eq!(served, alone);
    assert_eq!(served["steps"].as_array().unwrap().len(), 5);
    assert_eq!(served["steps"][4]["rows"], json!([{"id": "ada", "age": 37}]));
}

#[test]
fn bare_carriage_returns_end_lines_and_an_empty_file_warns() {
    let fixture = create_fixture();
    fixture.write("scripts/main.eel", SCRIPT.replace('\n', "\r"));
    fixture.write("scripts/app.eel", "// Users.\rschema users { age: Int }");
    fixture.run("run scripts/main.eel --param age=true").assert_exit(2, "line 3, column ");

    fixture.write("empty.eel", "");
    fixture.run("run empty.eel").assert_exit(0, "warning: empty.eel: there is nothing to run");
    fixture
        .serve("--schema empty.eel")
        .stop()
        .assert_exit(0, "warning: empty.eel: it has no schema");
}

#[test]
fn terminal_gets_each_step_in_order() {
    let expected = "\
id
---
ada
inserted 1 row

took snapshot 'before' of tenant 'default' at lsn 2

forked tenant 'default' to 'trial' id=4

updated 1 row

id   age
---  ---
ada   37
(1 row)
";
    assert_eq!(create_fixture().run_on_terminal("run scripts/main.eel --param age=36"), expected);
}

#[test]
fn static_error_stops_the_script_before_it_starts() {
    let fixture = create_fixture();
    let run = |age: &str| fixture.run(&format!("run scripts/main.eel --param age={age}"));
    run("true")
        .assert_exit(2, "error: scripts/main.eel: line 3, column ")
        .assert_exit(2, "\n  3 | users |>");

    fixture.write("scripts/app.eel", "\nschema users { age: Integer }");
    run("1")
        .assert_exit(2, "error: scripts/app.eel: line 2, column 21: ")
        .assert_exit(2, "\n  2 | schema");

    fixture.write("scripts/main.eel", "tenant create acme\nuse schema \"absent.eel\"");
    run("1").assert_exit(2, "cannot read scripts/absent.eel");
    fixture.write("scripts/main.eel", "tenant create acme\nusers |>");
    run("1").assert_exit(2, "line 2");
    fixture.write("scripts/main.eel", b"\xff\xfeu\0");
    run("1").assert_exit(2, "save the file as UTF-8");
    assert_eq!(fixture.run("head").json()["frontier_event_count"], 0);
}

#[test]
fn a_script_that_fails_midway_shows_what_it_did() {
    let fixture = create_fixture();
    fixture.write("half.eel", "a |> insert { id: \"1\" }\na |> expect 2\na |> delete");
    let output = fixture.run("run half.eel").assert_exit(2, "error: half.eel: line 2, column 6: ");
    assert_eq!(output.json()["steps"].as_array().unwrap().len(), 1);
    assert_eq!(fixture.query("", "a").json()["rows"], json!([{"id": "1"}]));

    fixture.write("twice.eel", "tenant create acme\n\ntenant create acme");
    fixture
        .run("run twice.eel")
        .assert_exit(2, "hint: it stopped on line 3; what came before is done\n");
}

#[test]
fn a_script_may_come_from_standard_input() {
    let fixture = create_fixture();
    fixture.write(
        "in",
        "use schema \"scripts/app.eel\"\nusers |> insert { age: 1 }\ntenant fork default trial",
    );
    crate::harness::CommandOutput::of(fixture.command_after("true", "run - < in")).assert_success();
    assert_eq!(
        fixture.query("--tenant trial", "users").assert_success().json()["rows"][0]["age"],
        1
    );
    fixture.query("--snapshot 1", "users").assert_exit(2, "did you mean @1?");
}
