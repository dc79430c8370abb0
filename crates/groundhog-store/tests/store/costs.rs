//! The costs of operations, counted in disk requests and never in time.

use std::assert_matches;
use std::ops::ControlFlow::Continue;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;

use groundhog_store::{Batch, Error, Events, Filter, NewEvent, Options, Position, Scan, Store};

use crate::disk::{Fault, Request};
use crate::sim_env::{DIR, SimEnv};
use crate::workload::Workload;

/// Counts the reads to open a cold log of `segments` and run one read operation of each kind.
fn count_cold_reads(segments: u64) -> u64 {
    let (env, mut workload) = (SimEnv::new(1), Workload::new(1));
    let store = env.create().unwrap();
    let mut rare = workload.draft(1, 0);
    rare.source = "rare".into();
    (rare.events[0].stream, rare.events[0].kind) = ("rare".into(), "rare".into());
    rare.events[0].record_key = "rare".into();
    let appended = store.append(rare.batch()).unwrap();
    while store.stats().segments < segments {
        store.append(workload.small().batch()).unwrap();
        store.seal().unwrap();
    }
    store.maintain().unwrap();
    drop(store);

    let reads = Arc::new(AtomicU64::new(0));
    let counter = reads.clone();
    let disk = Arc::new(env.disk.with_hook(move || {
        counter.fetch_add(1, SeqCst);
        Ok(())
    }));
    let store = Store::open(DIR, Options { disk, ..env.options() }).unwrap();
    let log = store.reader().snapshot();
    for filter in [
        Filter { source: "rare".parse().ok(), ..Filter::default() },
        Filter { stream: "rare".parse().ok(), ..Filter::default() },
        Filter { record_key: "rare".parse().ok(), ..Filter::default() },
        Filter { kind: "rare".parse().ok(), ..Filter::default() },
    ] {
        let mut found = Vec::new();
        log.scan(&Scan { filter, ..Scan::default() }, |event| {
            found.push(event.position);
            Continue(())
        })
        .unwrap();
        assert_eq!(found, [Position(1)]);
    }
    assert_eq!(log.position_of(appended.first_event_id).unwrap(), Some(Position(1)));
    assert_eq!(log.position_before(appended.observed_at).unwrap(), Position(0));
    assert_eq!(log.batch("rare", &rare.batch_id).unwrap(), Some(appended));
    assert_eq!(log.streams(None, None, log.head().position(), 2).unwrap().len(), 2);
    store.append(workload.small().batch()).unwrap();
    reads.load(SeqCst)
}

#[test]
fn reads_for_open_and_lookups_do_not_grow_with_the_log() {
    let (short, long) = (count_cold_reads(8), count_cold_reads(512));
    assert!(long < 2 * short, "{short} reads at 8 segments, and {long} at 512");
}

#[test]
fn blocked_seal_blocks_no_append_follower_or_read() {
    let (env, mut workload) = (SimEnv::new(2), Workload::new(2));
    // The sealer opens its new index before it records the segment. The hook blocks it there, once.
    let (barrier, armed) = (Arc::new(Barrier::new(2)), AtomicBool::new(true));
    let hook_barrier = barrier.clone();
    let disk = Arc::new(env.disk.with_hook(move || {
        if thread::current().name() == Some("sealer") && armed.swap(false, SeqCst) {
            hook_barrier.wait();
            hook_barrier.wait();
        }
        Ok(())
    }));
    let store =
        Store::open_or_create(DIR, Options { disk, threads: true, ..env.options() }).unwrap();
    let full = store.append(workload.draft(50, 120).batch()).unwrap();
    barrier.wait();

    let changed = store.reader().changed(full.last());
    let appended = store.append(workload.small().batch()).unwrap();
    changed.wait().unwrap();
    let log = store.reader().snapshot();
    let ids = (log.latest(&Filter::default()), log.event(Position(1), |event| event.event_id));
    let segments = store.stats().segments;
    barrier.wait();
    assert_eq!(
        (ids.0.unwrap(), ids.1.unwrap()),
        (Some(appended.last_event_id()), Some(full.first_event_id))
    );
    assert_eq!(segments, 0);
}

#[test]
fn large_segment_is_synced_incrementally_and_any_sync_error_fails_the_seal() {
    let mut rng = fastrand::Rng::with_seed(3);
    let noise: String = std::iter::repeat_with(|| rng.alphanumeric()).take(1 << 20).collect();
    let payload = format!("{noise:?}").parse().unwrap();
    let seal_with_fault_after = |skip_count| {
        let env = SimEnv { segment_bytes: 32 << 20, ..SimEnv::new(3) };
        let (store, mut events) = (env.create().unwrap(), Events::new());
        (0..20).for_each(|_| events.push(NewEvent::new("s", "k", "noted", &payload)).unwrap());
        let batch = Batch::new("a".parse().unwrap(), "b".parse().unwrap(), events).unwrap();
        store.append(batch).unwrap();

        let sync = Request::Sync(groundhog_store::SyncPoint::Segment);
        env.disk.arm(Fault { skip_count, ..Fault::next(sync) });
        let sealed = store.seal().is_ok();
        assert_eq!(env.fork().open().unwrap().reader().snapshot().head().count, 20);
        sealed
    };
    assert_eq!([0, 1, 2, 3].map(seal_with_fault_after), [false, false, false, true]);
}

#[test]
fn each_idle_period_checkpoints_the_tail_so_that_zeroed_groups_are_detected() {
    let env = SimEnv { segment_bytes: 1 << 20, ..SimEnv::new(4) };
    let (store, mut workload) = (env.create().unwrap(), Workload::new(4));
    store.append(workload.small().batch()).unwrap();
    let manifest = env.files("manifest").remove(0);
    let is_rewritten_after = |elapsed_ms| {
        let before = env.disk.contents(&manifest);
        env.clock.step(elapsed_ms);
        store.maintain().unwrap();
        env.disk.contents(&manifest) != before
    };
    assert!(is_rewritten_after(0), "the first checkpoint is not delayed");
    let rewrite_count = (0..100).filter(|_| {
        store.append(workload.small().batch()).unwrap();
        is_rewritten_after(2000)
    });
    assert_eq!(rewrite_count.count(), 100, "100 appends in 200 s");

    assert!(!is_rewritten_after(60_000), "no group is newer than the checkpoint");
    let last = workload.small();
    store.append(last.batch()).unwrap();
    assert!(is_rewritten_after(0));
    env.crash(store);
    let (tail, offset) = env.find_in_tails(&last.batch_id).unwrap();
    let mut bytes = env.disk.contents(&tail);
    bytes[offset..].fill(0);
    env.disk.overwrite(&tail, bytes);
    assert_matches!(env.open(), Err(Error::Damaged(damage)) if damage.file == tail);
}
