//! The store with background threads, under concurrent writers, followers and readers.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use fastrand::Rng;
use groundhog_store::{
    Appended, Checks, Error, Filter, Options, Position, Reader, Snapshot, Store, verify,
};

use crate::disk::{Fault, FaultKind};
use crate::model::{Failure, Model};
use crate::read_ops::check_reads;
use crate::seeds::{for_each, seeds};
use crate::sim_env::{DIR, SMALLEST_SEGMENT_BYTES, SimEnv};
use crate::workload::{TestBatch, Workload};

const WRITERS: u64 = 4;

/// Each batch that was sent, with its receipt if it got one.
type Sent = Vec<(Arc<TestBatch>, Option<Appended>)>;

/// Appends from several threads. Each stops at its first error.
fn append_concurrently(store: &Store, seed: u64, batches: usize) -> Sent {
    let append = |writer| {
        let (mut workload, mut sent) = (Workload::new(seed * WRITERS + writer), Sent::new());
        while sent.len() < batches && sent.last().is_none_or(|(_, receipt)| receipt.is_some()) {
            let draft = workload.small();
            let receipt = store.append(draft.batch()).ok();
            sent.push((draft.into(), receipt));
        }
        sent
    };
    thread::scope(|scope| {
        let writers: Vec<_> =
            (0..WRITERS).map(|writer| scope.spawn(move || append(writer))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    })
}

/// Checks that `log` has every batch with a receipt, and no batch that was not sent.
fn build_model(log: &Snapshot, sent: &Sent) -> Result<Model, Failure> {
    let mut found = Vec::new();
    for (draft, receipt) in sent {
        let stored = log.batch(&draft.source, &draft.batch_id)?;
        assert!(receipt.is_none() || stored == *receipt, "{receipt:?} is {stored:?} in the log");
        found.extend(stored.map(|stored| (stored.first, vec![draft.clone()])));
    }
    found.sort_by_key(|(first, _)| *first);
    let mut model = Model {
        rows: Vec::new(),
        unacknowledged: found.into_iter().map(|(_, unit)| unit).collect(),
    };
    model.check_snapshot(log).map(|()| model)
}

fn follow(reader: &Reader, filter: Filter) -> (Vec<u64>, Result<(), Error>) {
    let mut seen = Vec::new();
    let end = reader.follow(filter, Position(0), |event| {
        seen.push(event.position.0);
        ControlFlow::Continue(())
    });
    (seen, end)
}

/// Takes snapshots until `done`, with and without the lock, and reads and verifies meanwhile.
fn watch(store: &Store, dir: &Path, options: &Options, done: &AtomicBool) -> Vec<Snapshot> {
    let mut snapshots = HashMap::new();
    while !done.load(SeqCst) {
        let durable = store.reader().snapshot();
        let unlocked = Reader::open(dir, options.clone()).unwrap().snapshot();
        assert!(unlocked.head().count >= durable.head().count);
        let checks = Checks { chain: true, against: Some(durable.head()) };
        assert_eq!(verify(dir, options.clone(), checks, &mut ()).unwrap().failure, None);
        let streams = durable.streams(None, None, Position(u64::MAX), usize::MAX).unwrap();
        assert_eq!(
            streams.iter().map(|stream| stream.event_count).sum::<u64>(),
            durable.head().count
        );
        snapshots.extend([
            ((durable.head().count, true), durable),
            ((unlocked.head().count, false), unlocked),
        ]);
        store.seal().unwrap();
    }
    snapshots.into_values().collect()
}

fn check_concurrent_workload(
    dir: &Path,
    options: Options,
    seed: u64,
    batches: usize,
) -> Result<(), Failure> {
    let (store, done) = (Store::open_or_create(dir, options.clone())?, AtomicBool::new(false));
    let orders = Filter { stream: Some("orders".parse().unwrap()), ..Filter::default() };
    let (sent, snapshots, [all, some]) = thread::scope(|scope| {
        let followers = [Filter::default(), orders]
            .map(|filter| scope.spawn(|| follow(store.reader(), filter)));
        let watcher = scope.spawn(|| watch(&store, dir, &options, &done));
        let sent = append_concurrently(&store, seed, batches);
        done.store(true, SeqCst);
        let snapshots = watcher.join();
        store.close().unwrap();
        (sent, snapshots.unwrap(), followers.map(|follower| follower.join().unwrap()))
    });

    assert!(sent.iter().all(|(_, receipt)| receipt.is_some()), "an append failed");
    assert!(store.stats().segments >= 8, "too little was sealed to bring on a merge");
    let model = build_model(&Store::open(dir, options)?.reader().snapshot(), &sent)?;
    let in_orders = model.rows.iter().filter(|row| row.input().stream == "orders");
    assert_eq!(all.1.map(|()| all.0)?, Vec::from_iter(1..=model.rows.len() as u64));
    assert_eq!(some.1.map(|()| some.0)?, Vec::from_iter(in_orders.map(|row| row.position)));
    let rng = &mut Rng::with_seed(seed);
    snapshots
        .iter()
        .try_for_each(|log| check_reads(log, &model.rows[..log.head().count as usize], rng, 4))
}

#[test]
fn appends_followers_and_reads_agree_during_sealing() {
    for_each(seeds(4), |seed| {
        let options = Options { threads: true, ..SimEnv::new(seed).options() };
        check_concurrent_workload(Path::new(DIR), options, seed, 120)
    });
}

#[test]
fn appends_followers_and_reads_agree_on_a_real_disk() {
    let dir = tempfile::tempdir().unwrap();
    let options = Options { segment_bytes: SMALLEST_SEGMENT_BYTES, ..Options::default() };
    check_concurrent_workload(dir.path(), options, 0, 50).unwrap();
}

#[test]
fn fault_under_concurrent_appends_causes_no_hang_or_loss() {
    for_each(seeds(60), |seed| {
        let (env, mut rng) = (SimEnv::new(seed), Rng::with_seed(seed));
        let store = Store::open_or_create(DIR, Options { threads: true, ..env.options() })?;
        let kind = rng.choice([FaultKind::PowerCut, FaultKind::IoError]).unwrap();
        env.disk.arm(Fault { kind, at: None, skip_count: rng.u32(..200) });
        let (sent, (seen, _)) = thread::scope(|scope| {
            let follower = scope.spawn(|| follow(store.reader(), Filter::default()));
            let sent = append_concurrently(&store, seed, 20);
            store.close().ok();
            (sent, follower.join().unwrap())
        });
        env.crash(store);

        assert_eq!(env.verify(true)?.failure, None);
        let model = build_model(&env.open()?.reader().snapshot(), &sent)?;
        assert_eq!(seen, Vec::from_iter(1..=seen.len() as u64));
        assert!(seen.len() <= model.rows.len(), "a follower saw an event that was lost");
        Ok::<(), Failure>(())
    });
}

#[test]
fn concurrent_appends_of_one_batch_id_commit_exactly_once() {
    let store =
        Store::open_or_create(DIR, Options { threads: true, ..SimEnv::new(0).options() }).unwrap();
    let race = || {
        let mut workload = Workload::new(0);
        Vec::from_iter((0..100).map(|_| match store.append(workload.small().batch()) {
            Ok(receipt) => (1, receipt),
            Err(Error::RepeatedBatch { earlier, .. }) => (0, *earlier),
            Err(error) => panic!("{error}"),
        }))
    };
    let [a, b, c] = thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap())
    });
    for ((a, b), c) in a.into_iter().zip(b).zip(c) {
        assert_eq!((a.0 + b.0 + c.0, a.1, a.1), (1, b.1, c.1));
    }
}

#[test]
fn event_is_counted_before_it_is_visible() {
    let options = Options { threads: true, ..SimEnv::new(0).options() };
    let (store, mut workload) = (Store::open_or_create(DIR, options).unwrap(), Workload::new(0));
    for _ in 0..500 {
        let mut staging = store.stage().unwrap();
        let last = staging.push([workload.small().batch()]).unwrap().last();
        // The flusher thread commits it, and this thread checks as soon as it is visible.
        drop(staging);
        while store.reader().snapshot().head().position() < last {
            thread::yield_now();
        }
        assert_eq!(store.stats().appended_events, last.0);
    }
}
