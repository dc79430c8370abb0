//! Queries over loaded files that must give the right result or an error, never a wrong result.

use serde_json::{Value, json};

use crate::harness::Fixture;

/// Loads each file beside this one into the stream of its own name.
fn load_files(names: &[&str], key: &str) -> Fixture {
    let fixture = Fixture::with_config("");
    for name in names {
        let path = format!("{}/tests/cli/query_cases/{name}.ndjson", env!("CARGO_MANIFEST_DIR"));
        fixture.write("input.ndjson", std::fs::read(path).unwrap());
        fixture
            .run(&format!("append --source shop --stream {name} --key {key} input.ndjson"))
            .assert_success();
    }
    fixture
}

#[track_caller]
fn run_query(fixture: &Fixture, text: &str) -> Value {
    fixture.query("--tenant shop", text).assert_success().json()
}

#[track_caller]
fn assert_rows(fixture: &Fixture, text: &str, expected: Value) {
    let response = run_query(fixture, text);
    assert_eq!((&response["rows"], &response["warnings"]), (&expected, &Value::Null), "{text}");
}

#[track_caller]
fn assert_rejected(fixture: &Fixture, text: &str, message_parts: &[&str]) {
    let head = fixture.run("head").assert_success().stdout;
    message_parts
        .iter()
        .fold(fixture.query("--tenant shop", text), |output, part| output.assert_exit(2, part));
    assert_eq!(fixture.run("head").assert_success().stdout, head, "{text}");
}

#[test]
fn times_compare_by_instant() {
    let fixture = load_files(&["visits", "offset_without_colon", "microseconds"], "id");
    for field in ["time(at)", "at"] {
        let text =
            format!(r#"visits |> filter {field} > "2025-06-10 12:00:00" |> select {{ id }}"#);
        assert_rows(&fixture, &text, json!([{"id": "afternoon"}]));
    }
    assert_rejected(
        &fixture,
        r#"visits |> filter _observed_at < "30d" |> delete"#,
        &["30d", "time"],
    );
    let text = r#"offset_without_colon |> filter at > "2025-06-10T03:00:00Z" |> select { id }"#;
    assert_rows(&fixture, text, json!([{"id": "late"}]));
    let days = json!([{"day": "2025-06-10"}, {"day": "2025-06-10"}]);
    assert_rows(&fixture, "offset_without_colon |> select { day: day(at) }", days);
    let sorted = json!([
        {"id": "b", "at": "2025-06-10T08:00:00.000100Z"},
        {"id": "a", "at": "2025-06-10T08:00:00.000900Z"},
    ]);
    assert_rows(&fixture, "microseconds |> sort time(at) |> select { id, at: time(at) }", sorted);
}

#[test]
fn wrong_type_is_an_error_that_names_field_types_row_and_remedy() {
    let files = ["mixed_amounts", "single_item_as_object", "numeric_ids", "string_amounts"];
    let fixture = load_files(&files, "id");
    let parts = ["`amount`", "is Text", "a number", "row `b`", "`number(amount)`"];
    assert_rejected(&fixture, "mixed_amounts |> filter amount > 50", &parts);
    assert_rejected(&fixture, "mixed_amounts |> group { highest: max(amount) }", &parts);
    let text = "single_item_as_object |> unnest items as item |> group { n: sum(item.quantity) }";
    assert_rejected(
        &fixture,
        text,
        &["`items`", "an object", "an array", "row `b`", "type(items)"],
    );
    assert_rejected(&fixture, "numeric_ids |> filter id > 9", &["number(id)"]);
    assert_rows(&fixture, "numeric_ids |> filter number(id) > 9", json!([{"id": "10"}]));
    let text = "string_amounts |> group { total: sum(number(amount)) }";
    assert_rows(&fixture, text, json!([{"total": 109.5}]));
}

#[test]
fn equality_of_number_and_text_warns_in_a_read_and_fails_a_write() {
    let fixture = load_files(&["mixed_amounts", "orders_mixed_reference", "accounts"], "id");
    assert_rejected(
        &fixture,
        "mixed_amounts |> filter amount != 200 |> delete",
        &["never matched"],
    );
    let join = "orders_mixed_reference |> join accounts as owner on account == owner.number";
    for (text, count) in [("mixed_amounts |> filter amount != 200", 3), (join, 1)] {
        let response = run_query(&fixture, &format!("{text} |> count"));
        assert_eq!(response["rows"], json!([{"count": count}]));
        assert!(response["warnings"][0].as_str().unwrap().contains("never matched"), "{text}");
    }
}

#[test]
fn null_join_key_matches_nothing() {
    let fixture = load_files(&["orders_null_email", "customers_null_email"], "id");
    let text = "orders_null_email |> join customers_null_email as buyer on email == buyer.email
        |> group { total: sum(total) }";
    assert_rows(&fixture, text, json!([{"total": 1}]));
}

#[test]
fn missed_lookup_by_id_warns_of_the_payloads_own_id() {
    let fixture = load_files(&["customers_with_id"], "email");
    let response = run_query(&fixture, r#"customers_with_id |> filter id == "7""#);
    assert_eq!(response["rows"], json!([]));
    assert!(response["warnings"][0].as_str().unwrap().contains("`_payload.id`"));
}

#[test]
fn quoted_field_name_and_counted_condition_are_errors() {
    let fixture = load_files(&["movies"], "id");
    assert_rejected(
        &fixture,
        r#"movies |> filter "Major Genre" != "Drama" |> delete"#,
        &["backticks"],
    );
    assert_rejected(
        &fixture,
        r#"movies |> group genre: "Major Genre" { n: count() }"#,
        &["backticks"],
    );
    let text = r#"movies |> group { n: count(`Major Genre` == "Drama") }"#;
    assert_rejected(&fixture, text, &["count_if"]);
    assert_rows(&fixture, &text.replace("count", "count_if"), json!([{"n": 1}]));
}

#[test]
fn prices_add_up_as_decimals() {
    let fixture = load_files(&["prices"], "id");
    assert_rows(&fixture, "prices |> group { total: sum(price) }", json!([{"total": 28.3}]));
    assert_rows(
        &fixture,
        "prices |> take 1 |> select { net: price - 0.10 }",
        json!([{"net": 19.89}]),
    );
}
