//! Retirement and lineage.

use groundhog_domain::store::{Event, EventId};
use groundhog_domain::{Error, Retirement};

use crate::fixture::{
    Fixture, TestEvent, assert_rejected, batch, build_order_batch, event, marker, parse,
};

/// A log in which `shop` is retired, and its final frontier.
fn with_shop_retired() -> (Fixture, EventId) {
    let log = Fixture::new();
    log.commit(build_order_batch("shop", "1"));
    let frontier = log.retire(parse("shop")).wait().unwrap().final_frontier;
    (log, frontier)
}

#[test]
fn a_retirement_is_one_event_of_the_system() {
    let mut log = Fixture::new();
    let last = log
        .commit(batch("shop", "1", &[event("orders", "a"), event("carts", "a")]))
        .last_event_id();
    log.commit(build_order_batch("crm", "1"));
    let retirement = log.retire(parse("shop")).wait().unwrap();
    assert_eq!((retirement.already_retired, retirement.final_frontier), (false, last));

    let show = |event: &Event<'_>| {
        let fields = [event.source, event.stream, event.kind, event.record_key, event.batch_id];
        format!(
            "{} {} {}",
            event.event_id,
            fields.join(" "),
            String::from_utf8_lossy(event.payload)
        )
    };
    let id = retirement.retirement_event_id;
    let expected = format!(
        "{id} system groundhog.source_lifecycle source_retired shop groundhog/retire/shop/{last} \
         {{\"final_frontier\":\"{last}\",\"source\":\"shop\",\"v\":1}}"
    );
    assert_eq!(log.events(show)[3..], [expected]);

    log.reopen();
    let again = log.retire(parse("shop")).wait().unwrap();
    assert_eq!((again, log.count()), (Retirement { already_retired: true, ..retirement }, 4));
    assert_rejected!(log.append(build_order_batch("shop", "2")), Error::SourceRetired { .. });
    assert_eq!(log.find_verify_failure(), None);
}

#[test]
fn the_longest_name_can_be_retired() {
    let (log, source) = (Fixture::new(), "s".repeat(128));
    log.commit(build_order_batch(&source, "1"));
    log.retire(parse(&source)).wait().unwrap();
    assert_eq!(log.find_verify_failure(), None);
}

#[test]
fn only_a_producer_with_events_can_be_retired() {
    let (log, _) = with_shop_retired();
    assert_rejected!(log.retire(parse("crm")), Error::SourceNotFound { .. });
    assert_rejected!(log.retire(parse("system")), Error::CannotRetire { .. });
    assert_rejected!(log.retire(parse("groundhog.external")), Error::CannotRetire { .. });
    log.commit(build_order_batch("crm", "1"));
}

#[test]
fn a_successor_names_its_predecessor_once() {
    let (log, frontier) = with_shop_retired();
    let first = || batch("shop2", "1", &[marker("shop", frontier), event("orders", "a")]);
    log.commit(first());
    assert!(log.append(first()).wait().unwrap().duplicate);
    assert_rejected!(
        log.append(batch("shop2", "2", &[marker("shop", frontier)])),
        Error::LineageConflict { actual_predecessor_frontier: Some(actual), .. } if *actual == frontier
    );
    log.retire(parse("shop2")).wait().unwrap();
    assert_eq!(log.find_verify_failure(), None);
}

#[test]
fn malformed_or_misplaced_marker_is_rejected() {
    let (log, frontier) = with_shop_retired();
    let good = marker("shop", frontier);
    let with_payload = |payload: String| vec![TestEvent { payload, ..good.clone() }];
    for events in [
        vec![event("orders", "a"), good.clone()],
        vec![good.clone(), good.clone()],
        vec![TestEvent { kind: "upserted", ..good.clone() }],
        vec![TestEvent { record_key: "crm", ..good.clone() }],
        vec![TestEvent { occurred_at: Some("2026-07-14T16:30:00Z"), ..good.clone() }],
        vec![marker("shop2", frontier)],
        vec![marker("Not a name", frontier)],
        with_payload("null".into()),
        with_payload(format!(r#"[1,"shop","{frontier}"]"#)),
        with_payload(good.payload.replace(r#""v":1"#, r#""v":2"#)),
        with_payload(good.payload.replace(r#""v":1"#, r#""v":"1""#)),
        with_payload(good.payload.replace(r#""v":1,"#, "")),
        with_payload(good.payload.replace(r#""v":1"#, r#""v":1,"note":0"#)),
        with_payload(good.payload.replace(&frontier.to_string(), "17")),
    ] {
        assert_rejected!(log.append(batch("shop2", "1", &events)), Error::InvalidLineage { .. });
    }
    log.commit(batch("shop2", "1", &[good]));
}
