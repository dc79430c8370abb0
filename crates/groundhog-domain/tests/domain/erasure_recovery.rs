//! Erasures that were interrupted, cut off, forged, or concurrent with a reader.

use std::fs;

use groundhog_domain::store::reserved::ERASURES_STREAM;
use groundhog_domain::store::{Position, Store};
use groundhog_domain::{Checks, Log, salvage, verify};

use crate::erasure::of;
use crate::fixture::{Fixture, TestEvent, batch, event};

/// Modifies the store without the domain's rules, and opens the log again.
fn modify_store(log: &mut Fixture, work: impl FnOnce(&Store)) {
    log.close().unwrap();
    work(&Store::open(&log.dir, log.options.clone()).unwrap());
    log.reopen();
}

fn log_only(store: &Store, payload: &str) {
    let position = store.reader().snapshot().head().count + 1;
    let test_events = TestEvent {
        kind: "payloads_erased",
        payload: payload.into(),
        ..event(ERASURES_STREAM, "shop")
    };
    let mut staging = store.stage().unwrap();
    staging
        .push([batch("system", &format!("groundhog/erasures/{position}"), &[test_events])])
        .unwrap();
    staging.finish().wait().unwrap();
}

#[test]
fn a_start_finishes_the_erasures_that_were_only_logged() {
    let mut log = Fixture::new();
    log.put("shop/users/a shop/users/b shop/orders/a");
    modify_store(&mut log, |store| {
        log_only(store, r#"{"v":1,"source":"shop","stream":"orders"}"#);
        store.append(batch("shop", "between", &[event("orders", "c")])).unwrap();
        log_only(store, r#"{"v":1,"source":"shop","stream":"orders"}"#);
        log_only(store, r#"{"v":1,"source":"shop","stream":"users","record_key":"a"}"#);
        store.append(batch("shop", "later", &[event("orders", "b")])).unwrap();
    });
    assert_eq!(
        (&*log.erased(), log.find_verify_failure()),
        ("shop/users/a shop/orders/a shop/orders/c", None)
    );
    modify_store(&mut log, |store| assert_eq!(store.erased_through(), Position(7)));
}

#[test]
fn missing_payload_without_an_erasure_fails_verify() {
    // One of another key, and one of the right key that came later.
    for (position, fault) in [(2, "event 2"), (4, "event 4")] {
        let mut log = Fixture::new();
        log.put("shop/users/a shop/users/b");
        log.erase(of("shop/users/a")).unwrap();
        log.put("shop/users/a crm/users/a");
        modify_store(&mut log, |store| store.erase(Position(5), [Position(position)]).unwrap());
        let fault = format!("{fault} has no payload, and no logged erasure covers it");
        assert_eq!(log.find_verify_failure(), Some(fault));
    }
}

#[test]
fn an_event_that_no_erasure_would_write_erases_nothing_and_fails_verify() {
    for payload in [r#"{"v":2,"source":"shop"}"#, r#"{"v":1,"source":"crm"}"#, "7"] {
        let mut log = Fixture::new();
        log.put("shop/users/a crm/users/a");
        modify_store(&mut log, |store| log_only(store, payload));
        assert_eq!(log.erased(), "");
        assert_eq!(
            log.find_verify_failure().unwrap(),
            "event 3 is not the event that an erasure writes"
        );
    }
}

#[test]
fn verify_accepts_a_concurrent_erasure() {
    let log = Fixture::new();
    let events = vec![event("users", "a"); 5000];
    for source in ["crm", "shop", "bank"] {
        log.commit(batch(source, "1", &events));
        log.seal().unwrap();
    }
    // It reports progress once in each segment, and then the next is replaced.
    let mut doomed = ["shop", "bank"].into_iter();
    let mut meanwhile = |_, _| _ = doomed.next().map(|source| log.erase(of(source)).unwrap());
    let checks = Checks { chain: true, against: None };
    let report = verify(&log.dir, log.options.clone(), checks, &mut meanwhile).unwrap();
    assert_eq!((report.failure, report.events_checked, log.count()), (None, 15_000, 15_002));
}

#[test]
fn salvage_logs_a_new_erasure_if_the_original_is_truncated() {
    let log = Fixture::new();
    log.put("shop/users/kept shop/users/early");
    log.erase(of("shop/users/early")).unwrap();
    log.commit(batch("shop", "many", &vec![event("users", "a"); 10_000]));
    log.put("crm/users/a");
    log.seal().unwrap();
    let intact = log.count();
    for path in ["shop/users/a", "crm"] {
        log.erase(of(path)).unwrap();
    }
    log.close().unwrap();
    let name = format!("{:020}", intact + 1);
    let files = fs::read_dir(&log.dir).unwrap().map(|entry| entry.unwrap().path());
    let lost: Vec<_> = files.filter(|file| file.to_str().unwrap().contains(&name)).collect();
    lost.iter().for_each(|file| fs::remove_file(file).unwrap());

    let to = tempfile::tempdir().unwrap();
    let salvaged = salvage(&log.dir, &to, Default::default(), &mut |_, _| {}).unwrap();
    assert_eq!((salvaged.copied.head.count, salvaged.erased_again), (intact, 10_001));
    let checks = Checks { chain: true, against: Some(salvaged.copied.head) };
    let report = verify(&to, Default::default(), checks, &mut |_, _| {}).unwrap();
    assert_eq!((report.failure, report.events_checked), (None, intact + 2));
    let left = Log::open(&to, Default::default()).unwrap().preview_erasure(of("shop")).unwrap();
    assert_eq!((left.erased_events, left.already_erased), (1, 10_001));
}
