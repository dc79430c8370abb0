//! No write reads a file while it holds the writer's lock.

use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use groundhog_domain::store::{EventId, Position};
use groundhog_domain::{Append, CatalogOp, Entries, Error, Log, RowWrite, Tenant};

use crate::fixture::{
    Fixture, assert_rejected, batch, build_order_batch, if_stream_at, marker, parse, record_at,
};

/// Reached only if the lock is held during the blocked read.
const DEADLOCK_TIMEOUT: Duration = Duration::from_secs(20);

/// A sealed log with nothing cached, and the last events of `shop` and of the retired source `old`.
fn create_cold_log() -> (Fixture, EventId, EventId) {
    let mut log = Fixture::new();
    let shop_frontier = log.commit(build_order_batch("shop", "1")).first_event_id;
    let old_frontier = log.commit(build_order_batch("old", "1")).first_event_id;
    log.retire(parse("old")).wait().unwrap();
    log.seal().unwrap();
    log.options.cache_bytes = 0;
    log.reopen();
    (log, shop_frontier, old_frontier)
}

/// Blocks each read of `write` until another thread has acquired the writer's lock.
#[track_caller]
fn assert_reads_without_lock(log: &Fixture, write: impl FnOnce()) {
    let (result_sender, results) = channel();
    let (handle, mut is_lock_free) = (Log::clone(log), true);
    *log.blocking_disk.read_hook.lock().unwrap() = Some(Box::new(move |_| {
        let (handle, (sender, receiver)) = (handle.clone(), channel());
        // `stats` reads the queue's size under the writer's lock.
        thread::spawn(move || sender.send(handle.stats().queued_bytes).ok());
        is_lock_free = is_lock_free && receiver.recv_timeout(DEADLOCK_TIMEOUT).is_ok();
        result_sender.send(is_lock_free).unwrap();
    }));
    write();
    log.blocking_disk.read_hook.lock().unwrap().take();
    assert_eq!(results.iter().last(), Some(true), "None means that no file was read");
}

#[test]
fn batch_id_and_retirement_lookups_of_an_append_do_not_hold_the_lock() {
    let (log, ..) = create_cold_log();
    assert_reads_without_lock(&log, || {
        assert!(log.append(build_order_batch("shop", "1")).wait().unwrap().duplicate);
        log.commit(build_order_batch("shop", "2"));
        assert_rejected!(log.append(build_order_batch("old", "2")), Error::SourceRetired { .. });
    });
}

#[test]
fn precondition_and_lineage_lookups_do_not_hold_the_lock() {
    let (log, shop_frontier, old_frontier) = create_cold_log();
    assert_reads_without_lock(&log, || {
        log.commit(Append {
            record_preconditions: vec![record_at("orders", "a", Some(shop_frontier))],
            ..if_stream_at(build_order_batch("shop", "2"), "orders", Some(shop_frontier))
        });
        log.commit(batch("new", "1", &[marker("old", old_frontier)]));
    });
}

#[test]
fn lookups_of_retire_and_record_do_not_hold_the_lock() {
    let (log, shop_frontier, _) = create_cold_log();
    let record = |source| {
        let mut entries = Entries::new();
        entries.push(source, &parse("1")).unwrap();
        log.record(entries)
    };
    assert_reads_without_lock(&log, || {
        record("other").wait().unwrap();
        assert_rejected!(record("old"), Error::SourceRetired { .. });
        assert_eq!(log.retire(parse("shop")).wait().unwrap().final_frontier, shop_frontier);
        assert!(log.retire(parse("old")).wait().unwrap().already_retired);
    });
}

#[test]
fn lookups_of_catalog_ops_and_row_writes_do_not_hold_the_lock() {
    let (log, ..) = create_cold_log();
    let write_row = |tenant| {
        let tenant = Tenant::at(&log.reader().snapshot(), tenant, Position(2)).unwrap();
        let mut rows = RowWrite::new(&tenant, Position(2));
        rows.push("users", "a", None, None).unwrap();
        log.write(rows)
    };
    assert_reads_without_lock(&log, || {
        write_row("shop").wait().unwrap();
        assert_rejected!(write_row("old"), Error::SourceRetired { .. });
        log.apply_catalog_op("trial", CatalogOp::Fork { parent: "shop".into() }).wait().unwrap();
        assert_rejected!(
            log.apply_catalog_op("shop", CatalogOp::Create),
            Error::TenantExists { .. }
        );
    });
}

#[test]
fn write_during_the_lookups_of_a_catalog_op_is_validated() {
    let (log, ..) = create_cold_log();
    let record = || {
        let mut entries = Entries::new();
        entries.push("trial", &parse("1")).unwrap();
        log.record(entries).wait().unwrap();
    };
    // The hook's mutex blocks other reads too, so `trial` must already be cached as open.
    record();
    log.apply_catalog_op("trial", CatalogOp::Delete).wait().unwrap();
    let (started_sender, started) = channel();
    let (resume, resume_receiver) = channel::<()>();
    *log.blocking_disk.read_hook.lock().unwrap() = Some(Box::new(move |_| {
        started_sender.send(()).ok();
        resume_receiver.recv_timeout(DEADLOCK_TIMEOUT).ok();
    }));
    thread::scope(|scope| {
        let fork = CatalogOp::Fork { parent: "shop".into() };
        let fork = scope.spawn(|| log.apply_catalog_op("trial", fork));
        started.recv().unwrap();
        record();
        drop(resume);
        assert_rejected!(fork.join().unwrap(), Error::TenantExists { .. });
    });
}
