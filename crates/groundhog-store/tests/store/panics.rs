//! A panic in the writer poisons it, on whichever thread it occurs.

use std::assert_matches;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use groundhog_store::{Clock, Error, Options, Position, Store, SyncPoint, Timestamp};

use crate::disk::{Fault, FaultKind, Request};
use crate::sim_env::{DIR, SimEnv};
use crate::workload::Workload;

/// The store is not dropped if an assertion fails, because closing a hung writer would block.
fn open_store(options: Options) -> ManuallyDrop<Store> {
    ManuallyDrop::new(Store::open_or_create(DIR, options).unwrap())
}

#[track_caller]
fn assert_poisoned_and_close(store: ManuallyDrop<Store>) {
    let failure = store.failure();
    assert_matches!(&failure, Some(Error::Poisoned { cause }) if cause.to_string().contains("panicked"));
    let batch = Workload::new(99).small().batch();
    assert_matches!(store.append(batch), Err(Error::Poisoned { .. }));
    assert_matches!(store.seal(), Err(Error::Poisoned { .. }));
    assert_matches!(ManuallyDrop::into_inner(store).close(), Err(Error::Poisoned { .. }));
}

#[test]
fn panic_in_any_disk_request_on_the_callers_thread_poisons_the_writer() {
    for skip_count in 0.. {
        let (env, mut workload) = (SimEnv::new(1), Workload::new(1));
        let store = open_store(env.options());
        env.disk.arm(Fault { kind: FaultKind::Panic, at: None, skip_count });
        let mut acknowledged = Position(0);
        let result = catch_unwind(AssertUnwindSafe(|| {
            // Eight segments, so that `maintain` merges their runs.
            for _ in 0..8 {
                acknowledged = store.append(workload.small().batch())?.last();
                store.seal()?;
            }
            acknowledged = store.append(workload.small().batch())?.last();
            store.maintain()?;
            store.erase(acknowledged, [Position(1)])
        }));
        if let Ok(result) = result {
            result.unwrap();
            assert_eq!((env.disk.injected(), store.stats().indexes), (None, 2));
            return;
        }
        assert_poisoned_and_close(store);
        env.disk.restart(true);
        assert_eq!(env.verify(true).unwrap().failure, None, "request {skip_count}");
        assert!(env.open().unwrap().reader().snapshot().head().position() >= acknowledged);
    }
}

#[test]
fn panic_in_an_inline_flush_fails_the_waiting_commit() {
    let (env, mut workload) = (SimEnv::new(2), Workload::new(2));
    // Only an open tail is flushed inline.
    let store = env.create().unwrap();
    store.append(workload.small().batch()).unwrap();
    store.seal().unwrap();
    env.crash(store);
    let store = open_store(env.options());
    let mut staging = store.stage().unwrap();
    staging.push([workload.small().batch()]).unwrap();
    let commit = staging.finish();
    env.disk.arm(Fault { kind: FaultKind::Panic, ..Fault::next(Request::Sync(SyncPoint::Group)) });
    catch_unwind(AssertUnwindSafe(|| store.flush_if_idle())).unwrap_err();
    assert_poisoned_and_close(store);
    assert_matches!(commit.wait(), Err(Error::Poisoned { .. }));
}

#[test]
fn panic_on_a_background_thread_poisons_the_writer_and_ends_followers() {
    // The flusher, the sealer, and the indexer, whose merge writes the run after eight sealed ones.
    for (sync_point, segment_count) in
        [(SyncPoint::Group, 0), (SyncPoint::Segment, 0), (SyncPoint::Index, 8)]
    {
        let (env, mut workload) = (SimEnv::new(3), Workload::new(3));
        let store = env.create().unwrap();
        for _ in 0..segment_count {
            store.append(workload.small().batch()).unwrap();
            store.seal().unwrap();
        }
        drop(store);
        env.disk.arm(Fault { kind: FaultKind::Panic, ..Fault::next(Request::Sync(sync_point)) });
        let store = open_store(Options { threads: true, ..env.options() });
        if segment_count == 0 {
            // It fills the tail. Without a `Commit`, the flusher thread writes it.
            store.stage().unwrap().push([workload.draft(50, 120).batch()]).unwrap();
        }
        let result = store.reader().changed(Position(u64::MAX)).wait();
        assert_matches!(result, Err(Error::Poisoned { .. }), "{sync_point:?}");
        assert_poisoned_and_close(store);
    }
}

/// Panics when its count of remaining `now` calls is zero.
struct PanickingClock(AtomicU32);

impl Clock for PanickingClock {
    fn now(&self) -> Timestamp {
        assert_ne!(self.0.fetch_sub(1, SeqCst), 0, "simulated panic");
        Timestamp::from_millis(1_780_000_000_000)
    }
}

#[test]
fn panic_while_sequencing_poisons_the_writer() {
    let (env, clock) = (SimEnv::new(4), Arc::new(PanickingClock(u32::MAX.into())));
    let store = open_store(Options { clock: clock.clone(), ..env.options() });
    clock.0.store(0, SeqCst);
    catch_unwind(AssertUnwindSafe(|| store.append(Workload::new(4).small().batch()))).unwrap_err();
    assert_poisoned_and_close(store);
}

#[test]
fn store_dropped_during_an_unrelated_panic_closes_cleanly() {
    let env = SimEnv::new(5);
    catch_unwind(AssertUnwindSafe(|| {
        let store = env.create().unwrap();
        store.stage().unwrap().push([Workload::new(5).draft(1, 0).batch()]).unwrap();
        panic!("simulated panic in the application");
    }))
    .unwrap_err();
    assert_eq!(env.reader().unwrap().snapshot().head().count, 1);
}
