//! A replica shows a prefix of the log that only grows.

use std::assert_matches;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::SeqCst;

use groundhog_store::{Error, Reader, Replica};

use crate::machine::{Machine, batch, erasure_of, intact_keys, secret};
use crate::memory::MemoryStore;

/// An idle replica lists the manifests only once in several polls.
fn catch_up(replica: &Replica) -> Result<Vec<String>, Error> {
    (0..10).try_for_each(|_| replica.catch_up())?;
    intact_keys(&replica.reader().snapshot())
}

#[test]
fn replica_catches_up_after_a_seal_and_an_erasure() {
    let (memory, writer, machine) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    let log = writer.log(&memory);
    log.append(batch("a", 100)).wait().unwrap();
    log.seal().unwrap();
    let replica = machine.replica(&memory);
    log.append(batch("b", 100)).wait().unwrap();
    assert_eq!(catch_up(&replica).unwrap(), ["a", "b"]);
    let (old, epoch) = (replica.reader().snapshot(), replica.reader().erasure_epoch());
    assert!(machine.cache_contains(&secret("a")));

    log.append(batch("c", 100)).wait().unwrap();
    log.erase(erasure_of("a")).unwrap();
    log.append(batch("d", 100)).wait().unwrap();
    assert_eq!(catch_up(&replica).unwrap(), ["b", "c", "d"]);
    assert_eq!(intact_keys(&old).unwrap(), ["b"]);
    assert_ne!(replica.reader().erasure_epoch(), epoch);
    assert!(!machine.cache_contains(&secret("a")));
}

#[test]
fn read_between_two_erasures_caches_no_erased_payload() {
    let (memory, writer, mut machine) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    let log = writer.log(&memory);
    let keys = Vec::from_iter((0..200).map(|number| number.to_string()));
    keys.iter().for_each(|key| _ = log.append(batch(key, 100)).wait().unwrap());
    log.seal().unwrap();
    machine.options.cache_bytes = 16 << 20;
    let replica = machine.replica(&memory);
    log.erase(erasure_of("0")).unwrap();
    for _ in 0..5 {
        assert_eq!(intact_keys(&replica.reader().snapshot()).unwrap(), keys[1..]);
    }
    log.erase(erasure_of("1")).unwrap();
    assert_eq!(catch_up(&replica).unwrap(), keys[2..]);
}

#[test]
fn replica_stopped_during_an_erasure_clears_its_cache_on_start() {
    let (memory, writer, machine) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    let log = writer.log(&memory);
    log.append(batch("a", 100)).wait().unwrap();
    log.seal().unwrap();
    assert_eq!(catch_up(&machine.replica(&memory)).unwrap(), ["a"]);
    log.erase(erasure_of("a")).unwrap();
    assert!(machine.cache_contains(&secret("a")));
    machine.replica(&memory);
    assert!(!machine.cache_contains(&secret("a")));
}

#[test]
fn reader_continues_in_the_replacement_segment_after_an_erasure() {
    let (memory, writer, machine) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    let log = writer.log(&memory);
    ["a", "b"].into_iter().for_each(|key| _ = log.append(batch(key, 100)).wait().unwrap());
    log.seal().unwrap();
    let reader = Reader::open(machine.dir(), machine.on(memory.clone())).unwrap();
    log.erase(erasure_of("a")).unwrap();
    assert_eq!(intact_keys(&reader.snapshot()).unwrap(), ["b"]);
}

#[test]
fn replica_survives_an_outage_and_is_poisoned_by_a_replaced_log() {
    let (memory, writer, machine) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    writer.open(&memory).unwrap().append(batch("a", 100)).unwrap();
    let replica = machine.replica(&memory);
    memory.0.down.store(true, SeqCst);
    assert!(replica.catch_up().is_err() && replica.failure().is_none());
    memory.0.down.store(false, SeqCst);
    assert_eq!(catch_up(&replica).unwrap(), ["a"]);

    memory.objects().clear();
    let store = writer.open(&memory).unwrap();
    ["x", "y", "z"].into_iter().for_each(|key| _ = store.append(batch(key, 100)).unwrap());
    assert!(catch_up(&replica).is_err() && replica.failure().is_some());
    assert_eq!(intact_keys(&replica.reader().snapshot()).unwrap(), ["a"]);
}

#[test]
fn panic_in_a_poll_poisons_the_replica() {
    let (memory, writer, machine) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    writer.open(&memory).unwrap().append(batch("a", 100)).unwrap();
    let replica = machine.replica(&memory);
    memory.0.panics.store(true, SeqCst);
    catch_unwind(AssertUnwindSafe(|| replica.catch_up())).unwrap_err();
    assert_matches!(replica.failure(), Some(Error::Poisoned { .. }));
    assert_eq!(intact_keys(&replica.reader().snapshot()).unwrap(), ["a"]);
}
