//! `groundhog streams` and `groundhog retire`, with a server and without one.

use serde_json::{Value, json};

use crate::harness::{Fixture, batch};

#[test]
fn streams_lists_more_than_a_page() {
    let fixture = Fixture::with_config("");
    let server = fixture.serve("serve");
    let event =
        |n| json!({"stream": format!("s{n:04}"), "record_key": "k", "kind": "k", "payload": n});
    let events = Value::from_iter((0..1200).map(event));
    let first =
        server.connect().append(&json!({"source": "many", "batch_id": "b", "events": events}));
    let last = server.connect().append(&batch("shop", "b", 3))["last_event_id"].take();
    let shop = server.connect().get("/v1/streams?source=shop");
    let check = || {
        let all = fixture.run("streams").assert_success().json();
        let names = all["streams"].as_array().unwrap().iter().map(|row| row["stream"].clone());
        assert!(names.eq((0..1200).map(|n| json!(format!("s{n:04}"))).chain([json!("items")])));
        assert_eq!(fixture.run("streams --source shop").assert_success().json(), shop);
        let early = fixture
            .run(&format!("streams --through {}", first["first_event_id"].as_str().unwrap()));
        assert_eq!(early.assert_success().json()["streams"].as_array().unwrap().len(), 1);
        let table = fixture.run_on_terminal("streams --source shop");
        let row =
            format!("\nshop    items             3  {}\n(1 stream)\n", last.as_str().unwrap());
        assert!(
            table.starts_with("source  stream  event_count  frontier_event_id\n")
                && table.ends_with(&row),
            "{table}"
        );
    };
    check();
    server.stop();
    check();
}

#[test]
fn retire_closes_a_source_and_may_be_repeated() {
    for is_served in [false, true] {
        let fixture = Fixture::with_config("");
        let _server = is_served.then(|| fixture.serve("serve"));
        let append =
            |run| fixture.run(&format!("append --source shop --stream s --key id --run {run} in"));
        fixture.write("in", r#"{"id":1}"#);
        fixture.run("retire shop").assert_exit(1, "error: source shop has no events");
        fixture.run("retire system").assert_exit(2, "system");
        append(1).assert_success();

        let mut response = fixture.run("retire shop").assert_success().json();
        assert_eq!(response["status"], "retired");
        assert_eq!(
            response["final_frontier"],
            fixture.run("read --source shop").json()["event_id"]
        );
        response["status"] = "already_retired".into();
        assert_eq!(fixture.run("retire shop").assert_success().json(), response);
        assert!(
            fixture
                .run_on_terminal("retire shop")
                .starts_with("status               already_retired\n")
        );
        append(2).assert_exit(1, "error: source shop was retired");
    }
}
