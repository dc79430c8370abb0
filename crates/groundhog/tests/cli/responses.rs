//! How the commands parse responses, against a mock that rewrites them.

use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::harness::{Connection, Fixture, MockRequest, Server, batch, start_mock};

/// The order in which the server writes an event's members.
const EVENT_MEMBERS: &str = "event_id source stream record_key kind occurred_at observed_at \
    payload erased content_hash batch_id event_hash";

#[derive(Clone, Copy, Debug)]
enum MemberOrder {
    Sorted,
    Reversed,
    /// The server's order within events, but sorted around them.
    SortedEnvelope,
    /// The server's order in the even elements of an array, and reversed in the odd ones.
    Alternating,
}

const ORDERS: [MemberOrder; 4] = [
    MemberOrder::Sorted,
    MemberOrder::Reversed,
    MemberOrder::SortedEnvelope,
    MemberOrder::Alternating,
];

/// `index` is that of `value` in its array. A payload keeps its canonical order.
fn render(value: &Value, order: MemberOrder, index: usize) -> String {
    match value {
        Value::Array(items) => {
            let items = items.iter().enumerate().map(|(index, item)| render(item, order, index));
            format!("[{}]", Vec::from_iter(items).join(","))
        }
        Value::Object(members) => {
            let mut members = Vec::from_iter(members);
            members.sort_by_key(|(name, _)| *name);
            match (order, index % 2) {
                (MemberOrder::Sorted, _) => {}
                (MemberOrder::Reversed, _) | (MemberOrder::Alternating, 1) => members.reverse(),
                _ => members.sort_by_key(|(name, _)| {
                    EVENT_MEMBERS.split(' ').position(|member| member == *name)
                }),
            }
            let members = members.into_iter().map(|(name, value)| match name.as_str() {
                "payload" => format!("\"payload\":{value}"),
                _ => format!("{}:{}", json!(name), render(value, order, 0)),
            });
            format!("{{{}}}", Vec::from_iter(members).join(","))
        }
        scalar => scalar.to_string(),
    }
}

/// Forwards each request to `server`, and reorders the response. A follow ends at `caught_up`.
fn start_reordering_mock(server: &Server, order: MemberOrder) {
    start_mock(server, move |MockRequest { method, path, body }, socket| {
        let mut connection = Connection::unix(socket).unwrap();
        if !path.contains("follow=true") {
            let (status, body) = connection.try_request(&method, &path, Bytes::from(body)).unwrap();
            return (status, render(&body, order, 0));
        }
        let mut lines = String::new();
        for record in connection.read_records(&path) {
            lines += &(render(&record, order, 0) + "\n");
            if record["type"] == "caught_up" {
                break;
            }
        }
        (200, lines)
    });
}

/// A server with pages of three events. One payload contains events, and one is erased.
fn start_server(fixture: &Fixture) -> Server {
    let server = fixture.serve("GROUNDHOG_REPLAY__DEFAULT_LIMIT=3 serve");
    let mut connection = server.connect();
    connection.append(&batch("shop", "a", 7));
    let payload = json!({"events": connection.replay(), "text": "],{\"event_id\":\""});
    let event = json!({"stream": "s", "record_key": "[k]", "kind": "upserted", "payload": payload});
    connection.append(&json!({"source": "copy", "batch_id": "b", "events": [event]}));
    fixture.run("erase --yes --source shop --stream items --record-key k6").assert_success();
    server
}

fn remove_timings(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_timings),
        Value::Object(members) => {
            members.remove("elapsed_ms");
            members.values_mut().for_each(remove_timings);
        }
        _ => {}
    }
}

/// Asserts that each command line has the same exit code and output in every member order.
fn assert_output_is_independent_of_order(lines: &[&str]) {
    for order in ORDERS {
        let fixture = Fixture::with_config("");
        fixture.write("rows", r#"{"id":"k0","n":0} {"id":"new"}"#);
        fixture.write("failing", "items |> take 2\nmissing |> take 1");
        let server = start_server(&fixture);
        let run_command = |line: &&str| {
            let output = fixture.run(line);
            let mut values = output.lines();
            values.iter_mut().for_each(remove_timings);
            (output.code, values, output.stderr)
        };
        let expected_outputs = Vec::from_iter(lines.iter().map(run_command));
        start_reordering_mock(&server, order);
        for (line, expected) in lines.iter().zip(expected_outputs) {
            assert_eq!(run_command(line), expected, "{line} with {order:?}");
        }
    }
}

#[test]
fn replay_pages_in_any_member_order_print_the_same_events() {
    assert_output_is_independent_of_order(&[
        "read --order desc",
        "read --order desc --limit 4",
        "read --order desc --source absent",
    ]);
}

#[test]
fn follow_records_in_any_member_order_print_the_same_events() {
    assert_output_is_independent_of_order(&["read", "read --source absent"]);
    assert_output_is_independent_of_order(&["read --follow --limit 9"]);
}

#[test]
fn results_and_errors_in_any_member_order_give_the_same_output() {
    assert_output_is_independent_of_order(&[
        "head",
        "streams",
        "query --tenant shop items",
        "query --tenant shop missing",
        "query --tenant absent items",
        "run --tenant shop failing",
        "retire absent",
        "erase --dry-run --source shop",
        "append --source shop --stream items --key id --sync --dry-run rows",
    ]);
}

#[test]
fn indented_page_prints_one_line_for_each_event() {
    let fixture = Fixture::with_config("");
    let server = start_server(&fixture);
    let expected = fixture.run("read --order desc").assert_success().lines();
    start_mock(&server, |request, socket| {
        (200, format!("{:#}", Connection::unix(socket).unwrap().get(&request.path)))
    });
    assert_eq!(fixture.run("read --order desc").assert_success().lines(), expected);
}

#[test]
fn read_only_code_is_recognized_only_with_status_403() {
    for (status, exit_code, expected) in [
        (403, 1, "error: 403 Forbidden: cause\n"),
        (400, 2, "error: cause\n"),
        (404, 1, "error: cause\n"),
    ] {
        let fixture = Fixture::with_config("");
        let server = fixture.serve("serve");
        let body = json!({"error": "read_only", "message": "cause"});
        start_mock(&server, move |_, _| (status, body.to_string()));
        assert_eq!(fixture.run("head").assert_exit(exit_code, "").stderr, expected);
    }
}
