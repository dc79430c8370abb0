//! What makes a row, and what a write leaves in the log.

use std::assert_matches;

use groundhog_domain::store::{Batch, Events, NewEvent, Position};
use groundhog_views::query::{ErrorKind, Options, Query};
use groundhog_views::{Error, Progress, Request, Rights};

use crate::fixture::Fixture;

const READ: Rights = Rights { write: false, admin: false };

#[test]
fn a_row_is_the_latest_upsert_unless_a_delete_follows() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", r#"{"n":1}"#);
    fixture.put("shop", "users/b", r#"{"n":2}"#);
    assert_eq!(fixture.rows("shop", "users |> count"), r#"{"count":2}"#);
    fixture.put("shop", "users/a", r#"{"n":3}"#);
    fixture.append("shop", "users/a", "viewed", r#"{"n":4}"#);
    fixture.append("shop", "users/b", "deleted", "null");
    fixture.put("shop", "users/c", "[7]");
    fixture.put("other", "users/d", "{}");
    assert_eq!(fixture.rows("shop", "users"), r#"{"id":"a","n":3} {"id":"c","value":[7]}"#);
    assert_eq!(fixture.rows("shop", r#"users |> filter id in ["", "b"]"#), "");
    assert_eq!(
        fixture.rows("shop", "users |> take 1 |> select { _lsn, _observed_at, _occurred_at }"),
        r#"{"_lsn":3,"_observed_at":"2026-01-01T00:00:00.000Z","_occurred_at":null}"#
    );
}

#[test]
fn a_collection_is_a_stream_with_a_row_event_or_a_schema() {
    let fixture = Fixture::with_schema("schema declared { n: Int }");
    fixture.put("shop", "users/a", "{}");
    fixture.append("shop", "emptied/a", "deleted", "null");
    fixture.append("shop", "clicks/a", "clicked", "{}");
    let listed = serde_json::to_string(
        &fixture.views.collections("shop", None, &Default::default()).unwrap(),
    )
    .unwrap();
    assert_eq!(
        listed,
        r#"[{"name":"declared","row_estimate":0},{"name":"emptied","row_estimate":0},{"name":"users","row_estimate":1}]"#
    );
    assert_eq!(
        (fixture.rows("shop", "declared"), fixture.rows("shop", "emptied")),
        Default::default()
    );
    for name in ["clicks", "Users"] {
        let Err(Error::Query(error)) = fixture.query("shop", name) else {
            panic!("{name} was read")
        };
        assert_eq!(error.kind(), &ErrorKind::UnknownCollection(name.into()));
    }
    assert!(fixture.query_error("shop", "user").contains("`users`"));
    assert_eq!(fixture.views.tenants_with("users").unwrap(), ["shop"]);
}

#[test]
fn a_write_is_one_batch_of_ordinary_events() {
    let fixture = Fixture::new();
    fixture.put("default", "users/a", r#"{"id":7,"n":1}"#);
    fixture.rows("default", r#"atomic { users |> update { n: 2 }; users |> delete }"#);
    assert_eq!(
        fixture.rows("default", "log() |> filter _lsn > 1 |> select { kind, payload, batch_id }"),
        r#"{"kind":"upserted","payload":{"id":7,"n":2},"batch_id":"groundhog/rows/2"} {"kind":"deleted","payload":null,"batch_id":"groundhog/rows/2"}"#
    );

    let failing = r#"atomic { users |> insert { id: "b" }; users |> expect 2 }"#;
    assert!(fixture.query("default", failing).is_err());
    assert!(
        fixture
            .query_error("default", "`groundhog.source_lineage` |> insert {}")
            .contains("reserved")
    );
    assert!(fixture.query_error("default", "Users |> insert {}").contains("must match"));
    assert_eq!(fixture.head(), 3);

    let made: serde_json::Value = fixture.rows("default", "users |> insert {}").parse().unwrap();
    assert!(made["id"].as_str().unwrap().parse::<groundhog_domain::store::EventId>().is_ok());
}

#[test]
fn log_shows_the_tenants_own_events_since_its_start() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    fixture.run("tenant fork shop trial").unwrap();
    fixture.append("trial", "clicks/a", "clicked", "2");
    fixture.append("shop", "clicks/a", "clicked", "3");
    fixture.put("trial", "users/b", "4");
    let payloads =
        |at, stages| fixture.rows(at, &format!("log() {stages} |> select {{ payload }}"));
    assert_eq!(payloads("trial", ""), r#"{"payload":2} {"payload":4}"#);
    assert_eq!(payloads("trial:@4", ""), r#"{"payload":2}"#);
    assert_eq!(payloads("trial", "|> sort _lsn desc |> take 1"), r#"{"payload":4}"#);
    assert_eq!(payloads("shop", r#"|> filter kind == "clicked""#), r#"{"payload":3}"#);
    assert_eq!(payloads("shop", r#"|> filter stream == "No name""#), "");
}

#[test]
fn log_shows_an_event_as_replay_does() {
    let fixture = Fixture::new();
    fixture.put("shop", "users/a", "1");
    let (odd, payload) = ("\"é\\n\n\u{1}\0", &r#"{"a":"\\"}"#.parse().unwrap());
    let (mut events, occurred_at) = (Events::new(), Some("2026-07-14T16:30:00.5Z"));
    events.push(NewEvent { occurred_at, ..NewEvent::new("users", odd, odd, payload) }).unwrap();
    let batch = Batch::new("shop".parse().unwrap(), odd.parse().unwrap(), events).unwrap();
    fixture.log().append(batch).wait().unwrap();

    for (lsn, filter) in
        [(1, "occurred_at == null"), (2, "kind == batch_id and kind == record_key")]
    {
        let (mut replayed, log) = (Vec::new(), fixture.log().reader().snapshot());
        log.event(Position(lsn), |event| event.write_json(&mut replayed)).unwrap();
        let mut replayed: serde_json::Value = serde_json::from_slice(&replayed).unwrap();
        replayed["_lsn"] = lsn.into();
        let shown = fixture.rows("shop", &format!("log() |> filter {filter}"));
        assert_eq!(shown.parse::<serde_json::Value>().unwrap(), replayed);
    }
}

#[test]
fn a_caller_without_the_right_changes_nothing() {
    let fixture = Fixture::new();
    let refused = |rights, script| match fixture.run_as(rights, script) {
        Err(Error::Forbidden { right }) => right,
        other => panic!("{other:?}"),
    };
    assert_eq!(refused(READ, "users |> insert {}"), "append");
    assert_eq!(
        refused(Rights { write: true, admin: false }, "u |> insert {}; tenant create a"),
        "admin"
    );
    let options = &Options::default();
    let request = Request { tenant: "default", pin: None, options, rights: READ };
    let answer = fixture.views.query(&request, &Query::parse("users |> insert {}").unwrap());
    assert_matches!(answer, Err(Error::Forbidden { .. }));
    assert_eq!(fixture.head(), 0);
}

#[test]
fn nonblocking_lookup_succeeds_only_within_its_budget() {
    let fixture = Fixture::with_schema("schema users { n: Int indexed }");
    let load = |ids: std::ops::Range<u32>| {
        let rows = ids.map(|n| (format!("users/{n}"), "upserted", format!(r#"{{"n":{n}}}"#)));
        fixture.log().append(crate::fixture::batch("default", rows)).wait().unwrap();
    };
    let options = &Options::default();
    let request = Request { tenant: "default", pin: None, options, rights: Rights::ALL };
    // A lookup that loses its core for a moment times out, so one try shows nothing.
    let at_once = |text| {
        let query = Query::parse(text).unwrap();
        (0..50).find_map(|_| fixture.views.try_query(&request, &query)).map(|progress| {
            match progress {
                Progress::Done(response) => response.answer.rows.join(" "),
                Progress::Writing(_) => panic!("{text} was staged"),
            }
        })
    };
    let (by_id, by_index) = (r#"users |> filter id == "300""#, "users |> filter n == 300");
    load(0..300);
    assert_eq!(at_once(by_id), None);
    fixture.rows("default", by_index);
    load(300..301);
    for text in [by_id, by_index] {
        assert_eq!(at_once(text).unwrap(), r#"{"id":"300","n":300}"#);
    }
    for text in ["users |> count", "users |> filter n > 5", "log()", "users |> delete"] {
        assert_eq!(at_once(text), None, "{text}");
    }
    load(301..600);
    assert_eq!(at_once(by_id), None);
    fixture.rows("default", by_id);
    fixture.run("tenant suspend default").unwrap();
    assert_eq!(at_once(by_id), None);
}

#[test]
fn nonblocking_write_checks_conflicts_and_permissions() {
    let fixture = Fixture::new();
    fixture.put("default", "users/a", r#"{"n":0}"#);
    fixture.rows("default", "users");
    let options = &Options::default();
    let request = Request { tenant: "default", pin: None, options, rights: Rights::ALL };
    let query = Query::parse(r#"users |> filter id == "a" |> update { n: n + 1 }"#).unwrap();
    let stage = |request| {
        (0..50).find_map(|_| match fixture.views.try_query(&request, &query)? {
            Progress::Writing(write) => Some(write),
            Progress::Done(response) => panic!("nothing was written: {response:?}"),
        })
    };

    assert!(stage(Request { rights: Rights { write: false, admin: true }, ..request }).is_none());
    assert_eq!(fixture.head(), 1);
    let (first, second) = (stage(request).unwrap(), stage(request).unwrap());
    first.wait().unwrap();
    // The flusher may have let the second see the first.
    let expected = match second.wait() {
        Ok(_) => r#"{"id":"a","n":2}"#,
        Err(Error::Conflict(_)) => r#"{"id":"a","n":1}"#,
        Err(error) => panic!("{error}"),
    };
    assert_eq!(fixture.rows("default", "users"), expected);
}
