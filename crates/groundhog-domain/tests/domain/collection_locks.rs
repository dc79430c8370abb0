//! Writes that meet a lock on their collection.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use groundhog_domain::store::{self, Position};
use groundhog_domain::{CollectionLock, Entries, Error, RowWrite, Tenant};

use crate::fixture::{Fixture, assert_rejected, batch, build_order_batch, event, parse};

fn try_lock<'a>(log: &'a Fixture, collection: &str) -> Option<CollectionLock<'a>> {
    log.lock_collection(parse("shop"), parse(collection), Duration::ZERO).unwrap()
}

fn build_row_write(log: &Fixture, id: &str) -> RowWrite {
    let read = Position(log.count());
    let tenant = Tenant::at(&log.reader().snapshot(), "shop", read).unwrap();
    let mut rows = RowWrite::new(&tenant, read);
    rows.push("orders", id, Some(&parse("1")), None).unwrap();
    rows
}

#[test]
fn deferred_writes_commit_in_order_after_the_holders_write() {
    let log = Fixture::new();
    let earlier = log.append(build_order_batch("shop", "earlier"));
    let lock = try_lock(&log, "orders").unwrap();
    assert_eq!(log.count(), 1, "the lock makes earlier writes durable");
    earlier.wait().unwrap();

    let first = log.append(batch("shop", "1", &[event("notes", "b"), event("orders", "c")]));
    let second = log.write(build_row_write(&log, "d"));
    drop(log.append(batch("shop", "3", &[event("orders", "e")])));
    let retry = log.append(batch("shop", "1", &[event("notes", "b"), event("orders", "c")]));
    assert!(first.is_deferred() && second.is_deferred() && retry.is_deferred());

    lock.write(build_row_write(&log, "holder")).wait().unwrap();
    assert!(!first.wait().unwrap().duplicate && retry.wait().unwrap().duplicate);
    second.wait().unwrap();
    assert_eq!(
        log.events(|event| event.record_key.to_owned()),
        ["a", "holder", "b", "c", "d", "e"]
    );
    assert_eq!(log.find_verify_failure(), None);
}

#[test]
fn lock_defers_no_write_to_another_stream_or_source() {
    let log = Fixture::new();
    let _locks = ["orders", "events"].map(|name| try_lock(&log, name).unwrap());
    log.commit(batch("shop", "1", &[event("users", "a")]));
    log.commit(build_order_batch("crm", "1"));
    let mut entries = Entries::new();
    entries.push("shop", &parse("1")).unwrap();
    log.record(entries).wait().unwrap();
    assert_eq!(log.count(), 3);
}

#[test]
fn second_lock_on_a_collection_times_out_until_the_first_is_released() {
    let log = Fixture::new();
    let lock = try_lock(&log, "users").unwrap();
    assert!(try_lock(&log, "users").is_none());
    assert!(try_lock(&log, "notes").is_some());
    drop(lock);
    assert!(try_lock(&log, "users").is_some());
}

#[test]
fn write_to_two_locked_collections_waits_for_both_locks() {
    let log = Fixture::new();
    let locks = ["orders", "users"].map(|name| try_lock(&log, name).unwrap());
    let mut pending = log.append(batch("shop", "1", &[event("orders", "a"), event("users", "a")]));
    let mut poll = || Pin::new(&mut pending).poll(&mut Context::from_waker(Waker::noop()));
    for lock in locks {
        assert!(poll().is_pending());
        drop(lock);
    }
    assert!(matches!(poll(), Poll::Ready(Ok(_))));
}

#[test]
fn panic_of_the_holder_releases_the_lock() {
    let log = Fixture::new();
    let lock = try_lock(&log, "orders").unwrap();
    let pending = log.append(build_order_batch("shop", "1"));
    let fail = move || {
        let _lock = lock;
        panic!("the holder fails");
    };
    assert!(catch_unwind(AssertUnwindSafe(fail)).is_err());
    pending.wait().unwrap();
    assert!(!log.append(build_order_batch("shop", "2")).is_deferred());
}

#[test]
fn deferred_write_fails_if_the_log_closes_first() {
    let log = Fixture::new();
    let lock = try_lock(&log, "orders").unwrap();
    let pending = log.append(build_order_batch("shop", "1"));
    log.close().unwrap();
    drop(lock);
    assert_rejected!(pending, Error::Store(store::Error::Closed));
}
