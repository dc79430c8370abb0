//! A scan with a work budget pauses, and its caller resumes it.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use fastrand::Rng;
use groundhog_store::{
    Batch, Events, Filter, NewEvent, Options, Position, Scan, ScanStatus, Snapshot, Store,
};

use crate::seeds::{for_each, seeds};
use crate::sim_env::{DIR, SimEnv};
use crate::workload::{KINDS, SOURCES, STREAMS, Workload};

/// Scans with `budget` until the scan is complete. Returns the positions and the number of pauses.
fn scan_in_steps(log: &Snapshot, mut scan: Scan, budget: u64) -> (Vec<Position>, u64) {
    let mut positions = Vec::new();
    for pause_count in 0.. {
        let status = log.scan_with_budget(&scan, budget, |event| {
            positions.push(event.position);
            Continue(())
        });
        match status.unwrap() {
            ScanStatus::Complete => return (positions, pause_count),
            ScanStatus::Paused { last_searched } if scan.newest_first => {
                scan.through = Some(Position(last_searched.0 - 1));
            }
            ScanStatus::Paused { last_searched } => scan.after = last_searched,
        }
    }
    unreachable!("the range of pause counts is unbounded")
}

#[test]
fn disjoint_common_filters_pause_after_reading_a_fraction_of_the_index() {
    let env = SimEnv { segment_bytes: 32 << 20, cache_bytes: 0, ..SimEnv::new(1) };
    let (store, payload) = (env.create().unwrap(), "0".parse().unwrap());
    for batch_id in ["1", "2", "3", "4"] {
        let mut events = Events::new();
        for (stream, kind) in [("a", "x"), ("b", "y")].into_iter().cycle().take(10_000) {
            events.push(NewEvent::new(stream, "key", kind, &payload)).unwrap();
        }
        store
            .append(Batch::new("shop".parse().unwrap(), batch_id.parse().unwrap(), events).unwrap())
            .unwrap();
    }
    store.seal().unwrap();
    drop(store);

    let read_count = Arc::new(AtomicU64::new(0));
    let counter = read_count.clone();
    let disk = Arc::new(env.disk.with_hook(move || {
        counter.fetch_add(1, SeqCst);
        Ok(())
    }));
    let log = Store::open(DIR, Options { disk, ..env.options() }).unwrap().reader().snapshot();
    let filter = Filter { stream: "a".parse().ok(), kind: "y".parse().ok(), ..Filter::default() };
    for (newest_first, last_searched) in [(false, 1001), (true, 39_000)] {
        let scan = Scan { filter: filter.clone(), newest_first, ..Scan::default() };
        let scan_and_count_reads = |budget| {
            read_count.store(0, SeqCst);
            let status = log.scan_with_budget(&scan, budget, |_| panic!("no event matches"));
            (status.unwrap(), read_count.load(SeqCst))
        };
        let (status, bounded_reads) = scan_and_count_reads(1000);
        let ScanStatus::Paused { last_searched: actual } = status else { panic!("no pause") };
        assert!(actual.0.abs_diff(last_searched) <= 2, "paused at {actual}");
        let (status, all_reads) = scan_and_count_reads(u64::MAX);
        assert_eq!(status, ScanStatus::Complete);
        assert!(10 * bounded_reads < all_reads, "{bounded_reads} of {all_reads} reads");
    }

    let filter = Filter { stream: "a".parse().ok(), ..Filter::default() };
    let (positions, pause_count) = scan_in_steps(&log, Scan { filter, ..Scan::default() }, 0);
    assert_eq!((positions.len(), pause_count), (20_000, 0), "one term uses no budget");
}

#[test]
fn resumed_scan_visits_the_same_events_for_any_budget() {
    let total_pause_count = AtomicU64::new(0);
    for_each(seeds(8), |seed| {
        let (mut rng, mut workload) = (Rng::with_seed(seed), Workload::new(seed));
        let store = SimEnv { segment_bytes: 32 << 10, ..SimEnv::new(seed) }.create()?;
        for _ in 0..60 {
            store.append(workload.draft(rng.usize(1..40), 0).batch())?;
        }
        let log = store.reader().snapshot();
        for _ in 0..30 {
            let filter = Filter {
                source: rng
                    .choice(SOURCES)
                    .filter(|_| rng.bool())
                    .and_then(|text| text.parse().ok()),
                stream: rng.choice(STREAMS).and_then(|text| text.parse().ok()),
                kind: rng.choice(KINDS).and_then(|text| text.parse().ok()),
                record_key: rng.bool().then(|| "k1".parse().unwrap()),
            };
            let (after, newest_first) = (Position(rng.u64(..100)), rng.bool());
            let scan = Scan { filter, after, newest_first, ..Scan::default() };
            let mut expected = Vec::new();
            log.scan(&Scan { filter: Filter::default(), ..scan.clone() }, |event| {
                expected.extend(scan.filter.matches(event).then_some(event.position));
                Continue(())
            })?;
            let (positions, pause_count) =
                scan_in_steps(&log, scan, rng.choice([0, 1, 2, 50]).unwrap());
            assert_eq!(positions, expected);
            total_pause_count.fetch_add(pause_count, SeqCst);
        }
        Ok::<(), groundhog_store::Error>(())
    });
    assert!(total_pause_count.into_inner() > 100);
}
