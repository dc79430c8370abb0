//! Retries and preconditions.

use std::thread;

use groundhog_domain::store::{self, MAX_BATCH_EVENTS, ValidationError};
use groundhog_domain::{Append, Error, Receipt};

use crate::fixture::{
    Fixture, TestEvent, assert_rejected, batch, build_order_batch, event, if_stream_at, parse,
    record_at,
};

#[test]
fn a_retry_gets_the_first_receipt_whatever_has_happened_since() {
    let mut log = Fixture::new();
    let send = |log: &Fixture| {
        log.append(if_stream_at(build_order_batch("shop", "1"), "orders", None)).wait().unwrap()
    };
    let duplicate = Receipt { duplicate: true, ..send(&log) };
    assert_eq!(send(&log), duplicate);
    log.commit(build_order_batch("shop", "2"));
    log.retire(parse("shop")).wait().unwrap();
    assert_eq!(send(&log), duplicate);
    log.seal().unwrap();
    log.reopen();
    assert_eq!((send(&log), log.count()), (duplicate, 3));
}

#[test]
fn retry_is_a_duplicate_only_if_its_canonical_events_are_equal() {
    let (log, a, b) = (Fixture::new(), event("orders", "a"), event("orders", "b"));
    log.commit(batch("shop", "1", &[a.clone(), b.clone()]));
    let respelled = TestEvent { payload: r#"{ "b": 2.0, "\u0061": 1 }"#.into(), ..a.clone() };
    assert!(log.append(batch("shop", "1", &[respelled, b.clone()])).wait().unwrap().duplicate);

    for events in [
        vec![TestEvent { payload: "null".into(), ..a.clone() }, b.clone()],
        vec![TestEvent { stream: "carts", ..a.clone() }, b.clone()],
        vec![TestEvent { record_key: "c", ..a.clone() }, b.clone()],
        vec![TestEvent { kind: "deleted", ..a.clone() }, b.clone()],
        vec![TestEvent { occurred_at: Some("2026-07-14T16:30:00Z"), ..a.clone() }, b.clone()],
        vec![b, a.clone()],
        vec![a],
    ] {
        assert_rejected!(log.append(batch("shop", "1", &events)), Error::BatchIdConflict { .. });
    }
    assert_eq!(log.count(), 2);
}

#[test]
fn rejected_batch_reserves_nothing() {
    let log = Fixture::new();
    let frontier = Some(log.commit(build_order_batch("shop", "1")).last_event_id());
    assert_rejected!(
        log.append(if_stream_at(build_order_batch("shop", "2"), "orders", None)),
        Error::StreamFrontierConflict { expected_frontier: None, actual_frontier, .. } if *actual_frontier == frontier
    );
    log.commit(if_stream_at(batch("shop", "2", &[event("orders", "b")]), "orders", frontier));
}

#[test]
fn malformed_retry_is_rejected() {
    let log = Fixture::new();
    let mixed = || batch("shop", "1", &[event("orders", "a"), event("carts", "a")]);
    log.commit(mixed());
    assert_rejected!(
        log.append(if_stream_at(mixed(), "orders", None)),
        Error::OutsidePrecondition { index: 1, .. }
    );
    let record_preconditions = vec![record_at("orders", "a", None); MAX_BATCH_EVENTS + 1];
    assert_rejected!(
        log.append(Append { record_preconditions, ..mixed().into() }),
        Error::TooManyPreconditions
    );
}

#[test]
fn reserved_names_are_rejected() {
    let log = Fixture::new();
    for reserved in [build_order_batch("system", "1"), build_order_batch("shop", "groundhog/1")] {
        assert_rejected!(
            log.append(reserved),
            Error::Store(store::Error::Invalid(ValidationError::Reserved { .. }))
        );
    }
    assert_eq!(log.count(), 0);
}

#[test]
fn of_threads_that_race_for_a_frontier_exactly_one_wins() {
    let (log, mut frontier) = (Fixture::with_threads(true), None);
    for round in 0..50 {
        let race = |racer| {
            log.append(if_stream_at(
                build_order_batch("shop", &format!("{round}/{racer}")),
                "orders",
                frontier,
            ))
            .wait()
        };
        let answers = thread::scope(|scope| {
            [0, 1, 2, 3]
                .map(|racer| scope.spawn(move || race(racer)))
                .map(|racer| racer.join().unwrap())
        });
        frontier = log.reader().snapshot().head().frontier;
        let lost = |answer: &&Result<_, _>| matches!(answer, Err(Error::StreamFrontierConflict { actual_frontier, .. }) if *actual_frontier == frontier);
        assert_eq!(
            (answers.iter().filter(lost).count(), log.count()),
            (3, round + 1),
            "{answers:?}"
        );
    }
}
