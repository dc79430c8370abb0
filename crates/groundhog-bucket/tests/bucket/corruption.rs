//! An object that is lost or altered gives an error, and never a shorter log.

use std::assert_matches;

use groundhog_store::{Error, Reader, salvage};

use crate::machine::{Machine, batch, intact_keys, kill};
use crate::memory::MemoryStore;

/// Two sealed events, and three commits after them.
fn create_log() -> MemoryStore {
    let (memory, machine) = (MemoryStore::default(), Machine::new(1));
    let store = machine.open(&memory).unwrap();
    for key in ["a", "b", "c", "d", "e"] {
        store.append(batch(key, 100)).unwrap();
        if key < "c" {
            store.seal().unwrap();
        }
    }
    kill(store, &memory);
    memory
}

fn corrupt_object(memory: &MemoryStore, key: &str, should_delete: bool) {
    let mut bytes = memory.objects().remove(key).unwrap().to_vec();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    memory.objects().extend((!should_delete).then(|| (key.into(), bytes.into())));
}

#[test]
fn missing_or_corrupt_commit_or_manifest_fails_to_open() {
    for (prefix, back) in [("commits/", 2), ("manifests/", 1)] {
        for should_delete in [true, false] {
            let (memory, machine) = (create_log(), Machine::new(2));
            let keys = memory.keys(prefix);
            corrupt_object(&memory, &keys[keys.len() - back], should_delete);
            let before = memory.objects().clone();
            assert_matches!(
                machine.open(&memory),
                Err(Error::Damaged(_)),
                "{prefix} {should_delete}"
            );
            assert_matches!(
                machine.verify(&memory),
                Err(Error::Damaged(_)),
                "{prefix} {should_delete}"
            );
            assert!(*memory.objects() == before, "it must be left as it is");
        }
    }
}

#[test]
fn salvage_copies_the_events_before_the_corruption() {
    let cases = [("commits/", "", 2, &["a", "b", "c"][..]), ("files/", ".seg", 1, &["a"])];
    for ((prefix, ending, back, kept), should_delete) in
        cases.into_iter().flat_map(|it| [(it, true), (it, false)])
    {
        let (memory, machine, copy) = (create_log(), Machine::new(2), Machine::new(3));
        let keys =
            Vec::from_iter(memory.keys(prefix).into_iter().filter(|key| key.ends_with(ending)));
        let corrupted = &keys[keys.len() - back];
        corrupt_object(&memory, corrupted, should_delete);
        assert_matches!(machine.verify(&memory), Err(Error::Damaged(_)));

        let salvaged =
            salvage(machine.dir(), copy.dir(), machine.on(memory), &mut |_, _| {}).unwrap();
        assert!(salvaged.failure.is_some());
        let log = Reader::open(copy.dir(), copy.options.clone()).unwrap().snapshot();
        assert_eq!(intact_keys(&log).unwrap(), kept);
    }
}

#[test]
fn missing_index_is_rebuilt() {
    let (memory, machine) = (create_log(), Machine::new(2));
    memory.objects().retain(|key, _| !key.ends_with(".idx"));
    let store = machine.open(&memory).unwrap();
    assert_matches!(store.append(batch("a", 100)), Err(Error::RepeatedBatch { .. }));
    assert_eq!(memory.keys("files/").len(), 4);
    assert_eq!(machine.verify(&memory).unwrap(), 5);
}
