//! The state of the indexes never affects a result.

use std::assert_matches;
use std::path::Path;

use fastrand::Rng;
use groundhog_store::{Disk, Error};

use super::CorruptionFixture;
use crate::model::{Failure, Model};
use crate::seeds::{for_each, seeds};
use crate::sim_env::SimEnv;
use crate::workload::Workload;

/// A log whose first eight indexes have merged, and whose next seven are about to.
fn with_many_indexes(seed: u64) -> CorruptionFixture {
    let (env, mut workload, mut model) = (SimEnv::new(seed), Workload::new(seed), Model::default());
    let store = env.create().unwrap();
    for _ in 0..15 {
        model.append(&store, workload.small());
        model.append(&store, workload.draft(6, 30));
        store.seal().unwrap();
        store.maintain().unwrap();
    }
    store.close().unwrap();
    assert_eq!(env.files(".idx").len(), 8);
    CorruptionFixture { env, model }
}

fn corrupt_index(env: &SimEnv, index: &Path, rng: &mut Rng) {
    let bytes = env.disk.contents(index);
    match rng.u8(..6) {
        0 => env.disk.remove(index).unwrap(),
        1 => env.disk.overwrite(index, bytes[..rng.usize(..bytes.len())].to_vec()),
        2 => env.disk.overwrite(index, vec![0; bytes.len()]),
        _ => env.disk.flip(index, rng.usize(..bytes.len()), rng.u8(..8)),
    }
}

#[test]
fn deleted_indexes_change_no_result_and_are_rebuilt_on_open() {
    let (fixture, rng) = (with_many_indexes(1), &mut Rng::with_seed(1));
    let env = &fixture.env;
    env.files(".idx").iter().for_each(|index| env.disk.remove(index).unwrap());
    fixture.check_results(&env.reader().unwrap().snapshot(), rng, 100).unwrap();
    assert_eq!(env.verify(true).unwrap().failure, None);

    let store = env.open().unwrap();
    assert_eq!(env.files(".idx").len(), 8);
    fixture.check_results(&store.reader().snapshot(), rng, 100).unwrap();
    assert_eq!(env.verify(true).unwrap().failure, None);
}

#[test]
fn corrupt_indexes_change_no_result_and_admit_no_duplicate() {
    for_each(seeds(12), |seed| {
        let (mut fixture, rng) = (with_many_indexes(seed), &mut Rng::with_seed(seed));
        let env = fixture.env.clone();
        let running = rng.bool().then(|| env.open()).transpose()?;
        env.files(".idx").iter().for_each(|index| corrupt_index(&env, index, rng));
        fixture.check_results(&env.reader()?.snapshot(), rng, 15)?;

        let store = running.map_or_else(|| env.open(), Ok)?;
        // This seal triggers a merge, which is the first to read some of the corruption.
        fixture.model.append(&store, Workload::new(!seed).small());
        store.seal()?;
        if rng.bool() {
            store.maintain()?;
        }
        for row in fixture.model.rows.iter().filter(|row| row.position == row.batch.first.0) {
            let retry = store.append(row.draft.batch());
            assert_matches!(retry, Err(Error::RepeatedBatch { .. }));
        }
        fixture.check_results(&store.reader().snapshot(), rng, 15)?;
        store.maintain()?;
        fixture.check_results(&store.reader().snapshot(), rng, 15)?;
        store.close()?;

        // Corruption that nothing has read remains, and the advice of `verify` repairs it.
        while let Some(damage) = env.verify(true)?.failure {
            assert!(damage.reason.contains("delete this index"), "{damage}");
            env.disk.remove(&damage.file).unwrap();
        }
        fixture.check_results(&env.open()?.reader().snapshot(), rng, 15)?;
        assert_eq!(env.verify(true)?.failure, None);
        Ok::<(), Failure>(())
    });
}
