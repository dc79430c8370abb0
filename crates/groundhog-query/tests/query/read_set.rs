//! Which later events conflict with the reads of a writing query.

use groundhog_query::{MemoryTenant, Options, Query, Row, Schemas};

fn create_tenant() -> MemoryTenant {
    let mut tenant = MemoryTenant::default();
    for (stream, id, payload) in [
        ("courses", "math", r#"{"open":true}"#),
        ("courses", "art", r#"{"open":false}"#),
        ("enrollments", "e1", r#"{"active":true,"course":"math"}"#),
        ("enrollments", "e2", r#"{"active":false,"course":"math"}"#),
        ("enrollments", "e3", r#"{"active":true,"course":"art"}"#),
    ] {
        tenant.append(stream, id, "upserted", payload.parse().unwrap());
    }
    tenant
}

/// Runs `read` in a block that writes. Each event is `STREAM ID KIND PAYLOAD`.
#[track_caller]
fn assert_conflicts(read: &str, events: &[(&str, bool)]) {
    let (schemas, options) = (Schemas::default(), Options::default());
    let query = Query::parse(&format!("atomic {{ {read}; audit |> insert {{ n: 1 }} }}")).unwrap();
    let reads = query.run(&create_tenant(), &schemas, &options).unwrap().reads;
    for (event, expected) in events {
        let [stream, id, kind, payload] = event.split(' ').collect::<Vec<_>>()[..] else {
            panic!("malformed event: {event}");
        };
        let row = Row { id, payload: payload.as_bytes(), lsn: 100, event: &() };
        let is_conflict = query.with_validator(&reads, &schemas, &options, |validator| {
            validator.is_conflict(stream, kind, &row)
        });
        assert_eq!(is_conflict.unwrap(), *expected, "{event}");
    }
}

#[test]
fn change_conflicts_if_the_row_passes_the_filters_before_or_after() {
    assert_conflicts(
        r#"enrollments |> filter course == "math" |> sort id |> filter active |> count"#,
        &[
            (r#"enrollments e1 upserted {"active":false,"course":"art"}"#, true),
            ("enrollments e1 deleted null", true),
            (r#"enrollments e2 upserted {"active":true,"course":"math"}"#, true),
            (r#"enrollments new upserted {"active":true,"course":"math"}"#, true),
            (r#"enrollments e2 upserted {"active":false,"course":"math","n":1}"#, false),
            (r#"enrollments new upserted {"active":true,"course":"art"}"#, false),
            ("enrollments e3 deleted null", false),
            (r#"enrollments e1 viewed {"active":true,"course":"math"}"#, false),
            (r#"courses e1 upserted {"active":true,"course":"math"}"#, false),
        ],
    );
}

#[test]
fn new_row_conflicts_if_it_makes_a_filter_fail() {
    assert_conflicts(
        "enrollments |> filter grade > 3 and rank == 1 and active |> expect 0",
        &[
            (r#"enrollments new upserted {"active":true,"grade":"4","rank":1}"#, true),
            (r#"enrollments new upserted {"active":true,"grade":4,"rank":"1"}"#, true),
            (r#"enrollments new upserted {"active":false,"grade":"4","rank":"1"}"#, false),
        ],
    );
}

#[test]
fn joined_row_conflicts_if_it_has_a_probed_key_and_passes_the_filters() {
    assert_conflicts(
        "courses |> join enrollments as e on id == e.course |> filter e.active and open |> count",
        &[
            (r#"enrollments new upserted {"active":true,"course":"math"}"#, true),
            ("enrollments e1 deleted null", true),
            (r#"courses art upserted {"open":true}"#, true),
            (r#"enrollments new upserted {"active":false,"course":7}"#, true),
            (r#"enrollments new upserted {"active":true,"course":"law"}"#, false),
            (r#"enrollments new upserted {"active":false,"course":"math"}"#, false),
            ("enrollments e2 deleted null", false),
            (r#"courses law upserted {"open":false}"#, false),
        ],
    );
}

#[test]
fn row_that_suppressed_the_null_row_of_a_left_join_conflicts() {
    assert_conflicts(
        r#"courses |> filter id == "art" |> left join enrollments as e on id == e.course
             |> filter e.id == null |> expect 0"#,
        &[("enrollments e3 deleted null", true), ("enrollments e1 deleted null", false)],
    );
}

#[test]
fn event_of_any_kind_conflicts_with_a_matching_read_of_the_log() {
    assert_conflicts(
        r#"log() |> filter record_key == "e1" |> count"#,
        &[("views e1 viewed {}", true), ("views e2 viewed {}", false)],
    );
}

#[test]
fn row_that_is_joined_to_its_own_event_conflicts() {
    assert_conflicts(
        r#"log() |> filter kind == "upserted" |> join courses as c on record_key == c.id |> count"#,
        &[("courses math deleted null", true)],
    );
}

#[test]
fn read_set_has_the_passing_rows_of_a_writing_query_only() {
    let get_reads = |text| {
        let query = Query::parse(text).unwrap();
        query.run(&create_tenant(), &Schemas::default(), &Options::default()).unwrap().reads
    };
    assert!(get_reads("enrollments |> filter active").is_empty());
    assert!(get_reads("enrollments |> insert {}").is_empty());
    let reads = get_reads("enrollments |> filter active |> delete");
    assert_eq!(Vec::from_iter(reads.positions()), [3, 5]);
    assert_eq!(Vec::from_iter(reads.collections()), ["enrollments"]);
    assert!(!reads.reads_log());
}
