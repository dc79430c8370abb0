//! The files that an erasure rewrites, and its effect on earlier snapshots.

use std::assert_matches;
use std::path::PathBuf;

use groundhog_store::{Checks, Error, Position, Store, verify};

use crate::model::{Model, PayloadState};
use crate::sim_env::{DIR, SimEnv};
use crate::workload::Workload;

/// Six segments of twenty events and a tail of as many, none of which has been read.
fn log() -> (SimEnv, Store, Model) {
    let env = SimEnv { segment_bytes: 64 << 10, ..SimEnv::new(1) };
    let (store, mut model, mut workload) =
        (env.create().unwrap(), Model::default(), Workload::new(1));
    for _ in 0..7 {
        store.seal().unwrap();
        model.append(&store, workload.draft(20, 200));
    }
    (env, store, model)
}

fn erase(store: &Store, model: &mut Model, positions: &[u64]) {
    store.erase(Position(140), positions.iter().copied().map(Position)).unwrap();
    positions
        .iter()
        .for_each(|&at| model.rows[at as usize - 1].payload_state = PayloadState::Erased);
}

fn find_retained(before: &[PathBuf], after: &[PathBuf]) -> Vec<bool> {
    before.iter().map(|file| after.contains(file)).collect()
}

#[test]
fn erasure_rewrites_only_the_segments_with_its_events() {
    let (env, store, mut model) = log();
    let (segments, runs) = (env.files(".seg"), env.files(".idx"));
    erase(&store, &mut model, &[21, 40, 85, 130]);

    assert_eq!(
        find_retained(&segments, &env.files(".seg")),
        [true, false, true, true, false, true]
    );
    assert_eq!(find_retained(&runs, &env.files(".idx")), [true; 6]);
    assert_eq!((env.files(".seg").len(), store.erased_through()), (7, Position(140)));
    model.check_snapshot(&store.reader().snapshot()).unwrap();
    assert_eq!(env.verify(true).unwrap().failure, None);
}

#[test]
fn snapshot_from_before_an_erasure_reads_the_replacement_segments() {
    let (env, store, mut model) = log();
    let readers = [store.reader().snapshot(), env.reader().unwrap().snapshot()];
    let epoch = store.reader().erasure_epoch();
    assert!(!readers[0].has_replaced_segments() && !readers[1].has_replaced_segments());
    for positions in [[3, 50], [4, 119]] {
        erase(&store, &mut model, &positions);
    }
    for earlier in &readers {
        model.check_snapshot(earlier).unwrap();
        assert!(earlier.has_replaced_segments());
    }
    assert!(!store.reader().snapshot().has_replaced_segments());
    assert_ne!(store.reader().erasure_epoch(), epoch);
    assert!(store.stats().damage.is_empty());
}

#[test]
fn erasure_purges_cached_payloads() {
    let (_world, store, mut model) = log();
    let earlier = store.reader().snapshot();
    model.check_snapshot(&earlier).unwrap();
    erase(&store, &mut model, &[1, 2, 77]);
    model.check_snapshot(&earlier).unwrap();
}

#[test]
fn erasure_succeeds_when_low_disk_space_rejects_appends() {
    let (env, store, mut model) = log();
    env.disk.set_free_bytes(100 << 10);
    let batch = Workload::new(2).small();
    assert_matches!(store.append(batch.batch()), Err(Error::LowDisk { .. }));

    let mut staging = store.stage().unwrap();
    let logged = staging.push_erasure(batch.batch()).unwrap();
    staging.finish().wait().unwrap();
    model.unacknowledged.push(vec![batch.into()]);
    erase(&store, &mut model, &[7, 139]);
    model.acknowledge(&store.reader().snapshot(), &[logged]).unwrap();
    model.check_snapshot(&store.reader().snapshot()).unwrap();
}

#[test]
fn default_validator_rejects_a_missing_payload() {
    let (env, store, mut model) = log();
    erase(&store, &mut model, &[9]);
    let report = verify(DIR, env.options(), Checks { chain: true, against: None }, &mut ());
    assert_eq!(report.unwrap().failure.unwrap().reason, "event 9 has no payload");
}
