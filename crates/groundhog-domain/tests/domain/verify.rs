//! `verify` rejects a log that a writer without the rules has made.

use groundhog_domain::store::reserved::LIFECYCLE_STREAM;
use groundhog_domain::store::{Batch, EventId, Store};

use crate::fixture::{Fixture, TestEvent, batch, build_order_batch, event, marker};

/// What is wrong with a log of two events of `shop` and then `batches`, which are given their IDs.
fn verify_after_appending<const N: usize>(batches: impl Fn([EventId; 2]) -> [Batch; N]) -> String {
    let log = Fixture::new();
    let ids =
        ["1", "2"].map(|batch_id| log.commit(build_order_batch("shop", batch_id)).first_event_id);
    log.close().unwrap();
    let store = Store::open(&log.dir, log.options.clone()).unwrap();
    let mut staging = store.stage().unwrap();
    staging.push(batches(ids)).unwrap();
    staging.finish().wait().unwrap();

    let fault = log.find_verify_failure();
    store.seal().unwrap();
    assert_eq!(log.find_verify_failure(), fault, "sealing changed the verdict");
    let fault = fault.unwrap_or("nothing".into());
    fault.replace(&ids[0].to_string(), "FIRST").replace(&ids[1].to_string(), "LAST")
}

fn retiring(source: &'static str, frontier: EventId) -> TestEvent {
    let payload = format!(r#"{{"v":1,"source":"{source}","final_frontier":"{frontier}"}}"#);
    TestEvent { kind: "source_retired", payload, ..event(LIFECYCLE_STREAM, source) }
}

fn retirement(source: &'static str, frontier: EventId) -> Batch {
    batch("system", &format!("groundhog/retire/{source}/{frontier}"), &[retiring(source, frontier)])
}

fn succession(source: &str, frontier: EventId) -> Batch {
    batch(source, "succession", &[marker("shop", frontier)])
}

#[test]
fn valid_retirement_and_lineage_pass_verify() {
    assert_eq!(
        verify_after_appending(|[_, last]| [retirement("shop", last), succession("shop2", last)]),
        "nothing"
    );
}

#[test]
fn invalid_retirement_fails_verify() {
    let wrong = "event 3 is not the retirement of shop at LAST";
    let id = |last| format!("groundhog/retire/shop/{last}");
    assert_eq!(verify_after_appending(|[first, _]| [retirement("shop", first)]), wrong);
    assert_eq!(
        verify_after_appending(|[_, last]| [batch("system", "1", &[retiring("shop", last)])]),
        wrong
    );
    assert_eq!(
        verify_after_appending(|[_, last]| [batch("system", &id(last), &[event("notes", "shop")])]),
        wrong
    );
    let twice = |last| [retiring("shop", last), retiring("shop", last)];
    assert_eq!(
        verify_after_appending(|[_, last]| [batch("system", &id(last), &twice(last))]),
        wrong
    );
    assert_eq!(
        verify_after_appending(|[_, last]| [retirement("shop", last), retirement("shop", last)]),
        "event 4 starts a batch whose ID its source had already used"
    );
    assert_eq!(
        verify_after_appending(|[_, last]| [retirement("crm", last)]),
        "event 3 should have been rejected: source crm has no events"
    );
    assert_eq!(
        verify_after_appending(|[_, last]| [retirement("system", last)]),
        "event 3 does not name a source that can be retired"
    );
}

#[test]
fn event_after_retirement_fails_verify() {
    let fault = verify_after_appending(|[_, last]| {
        [retirement("shop", last), build_order_batch("shop", "3")]
    });
    assert!(fault.starts_with("event 3 retires shop, which has the later event"), "{fault}");
}

#[test]
fn invalid_lineage_fails_verify() {
    let refused = |position, why| {
        format!(
            "event {position} should have been rejected: source shop2 cannot succeed shop: {why}"
        )
    };
    assert_eq!(
        verify_after_appending(|[_, last]| [succession("shop2", last), retirement("shop", last)]),
        refused(3, "the predecessor is not retired")
    );
    assert_eq!(
        verify_after_appending(|[first, last]| [
            retirement("shop", last),
            succession("shop2", first)
        ]),
        refused(4, "the predecessor was retired at LAST, not FIRST")
    );
    assert_eq!(
        verify_after_appending(|[_, last]| [
            retirement("shop", last),
            build_order_batch("shop2", "1"),
            succession("shop2", last)
        ]),
        refused(5, "the successor already has events")
    );
    let late = |last| batch("shop2", "1", &[event("orders", "a"), marker("shop", last)]);
    let fault = verify_after_appending(|[_, last]| [retirement("shop", last), late(last)]);
    assert!(
        fault.starts_with("event 5 should have been rejected: the lineage marker is invalid"),
        "{fault}"
    );
}

#[test]
fn reserved_batch_id_fails_verify() {
    for batch_id in ["groundhog/mine", "groundhog/simple/3"] {
        let fault = verify_after_appending(|_| [build_order_batch("shop", batch_id)]);
        assert_eq!(fault, format!("event 3 has the reserved batch ID {batch_id:?}"));
    }
}
