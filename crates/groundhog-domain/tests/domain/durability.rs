//! No result is returned before the batches that it depends on are durable.

use std::assert_matches;
use std::fs;
use std::io;
use std::pin::Pin;
use std::task::{Context, Waker};

use groundhog_domain::store::{self, Position};
use groundhog_domain::{Error, Pending, Receipt};
use groundhog_test_support::blocking_disk::BlockedSync;

use crate::fixture::{
    Fixture, assert_rejected, batch, build_order_batch, event, if_stream_at, parse,
};

fn is_waiting(future: &mut (impl Future + Unpin)) -> bool {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

/// While one batch is being synced: its receipt, a retry, a reuse of its ID, a lost precondition.
fn submit_during_sync(log: &Fixture) -> (BlockedSync, [Pending<Receipt>; 4]) {
    let sync = log.blocking_disk.block_next_sync();
    let mut first = log.append(build_order_batch("shop", "1"));
    assert!(is_waiting(&mut first));
    sync.wait_until_started();
    let mut pending = [
        first,
        log.append(build_order_batch("shop", "1")),
        log.append(batch("shop", "1", &[event("orders", "b")])),
        log.append(if_stream_at(build_order_batch("shop", "2"), "orders", None)),
    ];
    assert!(pending.iter_mut().all(is_waiting));
    assert!(is_waiting(&mut log.reader().changed(Position(0))));
    assert_eq!(log.count(), 0);
    (sync, pending)
}

#[test]
fn duplicates_and_conflicts_wait_for_the_sync() {
    let log = Fixture::with_threads(true);
    let (sync, [first, retry, reuse, late]) = submit_during_sync(&log);
    sync.end(Ok(()));
    assert_eq!(retry.wait().unwrap(), Receipt { duplicate: true, ..first.wait().unwrap() });
    assert_rejected!(reuse, Error::BatchIdConflict { .. });
    assert_rejected!(late, Error::StreamFrontierConflict { .. });
}

#[test]
fn failed_sync_fails_every_dependent_result() {
    let mut log = Fixture::with_threads(true);
    let (sync, pending) = submit_during_sync(&log);
    let retirement = log.retire(parse("shop"));
    sync.end(Err(io::Error::other("the device is gone")));
    for pending in pending.into_iter().chain([log.append(build_order_batch("crm", "1"))]) {
        assert_rejected!(pending, Error::Store(store::Error::Poisoned { .. }));
    }
    assert_rejected!(retirement, Error::Store(store::Error::Poisoned { .. }));
    assert_matches!(log.reader().changed(Position(0)).wait(), Err(store::Error::Poisoned { .. }));
    assert_eq!(log.count(), 0);

    log.reopen();
    log.append(build_order_batch("shop", "1")).wait().unwrap();
    assert_eq!((log.count(), log.find_verify_failure()), (1, None));
}

#[test]
fn write_commits_after_its_pending_is_dropped() {
    let log = Fixture::with_threads(true);
    drop(log.append(build_order_batch("shop", "1")));
    log.reader().changed(Position(0)).wait().unwrap();
    assert_eq!(log.count(), 1);
}

#[test]
fn closing_commits_what_is_queued() {
    let mut log = Fixture::new();
    let queued = log.append(build_order_batch("shop", "1"));
    log.close().unwrap();
    assert_rejected!(
        log.append(build_order_batch("shop", "2")),
        Error::Store(store::Error::Closed)
    );
    queued.wait().unwrap();
    log.reopen();
    assert_eq!(log.count(), 1);
}

#[test]
fn retry_gets_its_receipt_when_its_precondition_lookup_fails() {
    let mut log = Fixture::new();
    let build_append = |batch_id| if_stream_at(build_order_batch("shop", batch_id), "orders", None);
    let first = log.commit(build_append("1"));
    log.seal().unwrap();
    log.commit(build_order_batch("shop", "2"));
    log.seal().unwrap();
    log.reopen();
    let paths = fs::read_dir(&log.dir).unwrap().map(|entry| entry.unwrap().path());
    let newest_segment = paths.filter(|path| path.extension() == Some("seg".as_ref())).max();
    fs::write(newest_segment.unwrap(), "").unwrap();

    let receipt = log.append(build_append("1")).wait().unwrap();
    assert_eq!((receipt.duplicate, receipt.appended), (true, first));
    assert_rejected!(log.append(build_append("3")), Error::Store(_));
}
