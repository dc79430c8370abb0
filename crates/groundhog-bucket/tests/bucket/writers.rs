//! Starting, stopping and taking over.

use std::assert_matches;
use std::sync::atomic::Ordering::SeqCst;

use groundhog_store::{Error, Reader, StorageError, Store};

use crate::machine::{Machine, batch, erasure_of, intact_keys, kill, secret};
use crate::memory::MemoryStore;

fn get_storage_error<T>(result: Result<T, Error>) -> StorageError {
    match result.map(drop).unwrap_err() {
        Error::Poisoned { cause } => get_storage_error::<()>(Err(Error::clone(&cause))),
        Error::Storage { cause, .. } => cause,
        other => panic!("{other}"),
    }
}

#[test]
fn new_machine_finds_every_receipt_without_downloading_payloads() {
    let (memory, old, new) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    let store = old.open(&memory).unwrap();
    let sealed = store.append(batch("sealed", 4 << 20)).unwrap();
    store.seal().unwrap();
    let unsealed = store.append(batch("unsealed", 100)).unwrap();
    let head = store.reader().snapshot().head();
    kill(store, &memory);

    let log = new.open(&memory).unwrap().reader().snapshot();
    assert_eq!(log.head(), head);
    assert!(memory.0.downloaded_bytes.load(SeqCst) < 64 << 10);
    assert_eq!(log.batch("shop", "sealed").unwrap(), Some(sealed));
    assert_eq!(log.batch("shop", "unsealed").unwrap(), Some(unsealed));
}

#[test]
fn superseded_writer_is_fenced_permanently_even_when_idle() {
    for idle in [true, false] {
        let (memory, old, new) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
        let first = old.open(&memory).unwrap();
        first.append(batch("a", 100)).unwrap();
        first.seal().unwrap();
        let second = new.open(&memory).unwrap();
        second.append(batch("b", 100)).unwrap();
        second.seal().unwrap();
        assert!(old.cache_contains(&secret("a")));

        let result = if idle { first.maintain() } else { first.append(batch("c", 100)).map(drop) };
        assert_eq!(get_storage_error(result), StorageError::Fenced);
        assert!(!old.cache_contains(&secret("a")), "it would not hear of an erasure");
        second.close().unwrap();
        assert_eq!(get_storage_error(first.append(batch("d", 100))), StorageError::Fenced);
        assert_eq!(intact_keys(&second.reader().snapshot()).unwrap(), ["a", "b"]);
    }
}

#[test]
fn without_take_over_only_a_closed_log_is_opened() {
    let (memory, server, mut command) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
    command.settings.take_over = false;
    let store = server.open(&memory).unwrap();
    assert_eq!(get_storage_error(command.open(&memory)), StorageError::NotClosed);
    store.append(batch("a", 100)).unwrap();
    store.close().unwrap();
    kill(command.open(&memory).unwrap(), &memory);
    assert_eq!(get_storage_error(command.open(&memory)), StorageError::NotClosed);
}

#[test]
fn reading_and_a_missing_log_write_nothing() {
    let (memory, machine) = (MemoryStore::default(), Machine::new(1));
    let missing = Store::open(machine.dir(), machine.on(memory.clone())).unwrap_err();
    assert_eq!(missing.to_string(), "there is no log in s3://memory/log");
    assert_eq!(memory.0.writes.load(SeqCst), 0);

    let store = machine.open(&memory).unwrap();
    store.append(batch("a", 100)).unwrap();
    let (writes, other) = (memory.0.writes.load(SeqCst), Machine::new(2));
    let reader = Reader::open(other.dir(), other.on(memory.clone())).unwrap();
    assert_eq!(reader.snapshot().head().count, 1);
    assert_eq!(other.verify(&memory).unwrap(), 1);
    other.replica(&memory).catch_up().unwrap();
    assert_eq!(memory.0.writes.load(SeqCst), writes);
}

#[test]
fn store_without_conditional_writes_is_rejected() {
    let memory = MemoryStore::default();
    memory.0.unconditional.store(true, SeqCst);
    assert_eq!(get_storage_error(Machine::new(1).open(&memory)), StorageError::NoConditionalWrites);
    assert_eq!(memory.keys(""), ["probe"]);
}

#[test]
fn outage_poisons_a_committing_writer_and_not_an_idle_one() {
    let (memory, machine) = (MemoryStore::default(), Machine::new(1));
    let store = machine.open(&memory).unwrap();
    memory.0.down.store(true, SeqCst);
    store.maintain().unwrap();
    assert_matches!(
        get_storage_error(store.append(batch("a", 100))),
        StorageError::Indeterminate(_)
    );
    memory.0.down.store(false, SeqCst);
    assert_matches!(
        get_storage_error(store.append(batch("b", 100))),
        StorageError::Indeterminate(_)
    );
}

#[test]
fn objects_grow_with_neither_commits_nor_clean_restarts() {
    let (memory, machine) = (MemoryStore::default(), Machine::new(1));
    let store = machine.open(&memory).unwrap();
    let requests = memory.0.requests.load(SeqCst);
    for number in 0..2100 {
        store.append(batch(&number.to_string(), 24)).unwrap();
    }
    assert_eq!(memory.0.requests.load(SeqCst) - requests, 2100, "one for each commit");
    store.maintain().unwrap();
    assert!(memory.keys("commits/").len() < 60, "small commits are sealed by their number");
    store.seal().unwrap();
    drop(store);
    let objects = memory.keys("").len();
    (0..20).for_each(|_| drop(machine.open(&memory).unwrap()));
    assert_eq!(memory.keys("").len(), objects);
    assert_eq!(machine.verify(&memory).unwrap(), 2100);
}

#[test]
fn erasure_leaves_no_copy_and_gc_deletes_a_delayed_upload() {
    let (memory, machine) = (MemoryStore::default(), Machine::new(1));
    let log = machine.log(&memory);
    log.append(batch("a", 100)).wait().unwrap();
    let mut earlier = memory.objects().clone();
    log.append(batch("b", 100)).wait().unwrap();
    log.seal().unwrap();
    earlier.extend(memory.objects().clone());
    assert!(memory.contains_text(&secret("a")) && machine.cache_contains(&secret("a")));

    log.erase(erasure_of("a")).unwrap();
    assert!(!memory.contains_text(&secret("a")) && !machine.cache_contains(&secret("a")));
    drop(log);
    let store = machine.open(&memory).unwrap();
    memory.objects().extend(earlier);
    (0..60).for_each(|_| store.maintain().unwrap());
    assert!(!memory.contains_text(&secret("a")));
    assert_eq!(intact_keys(&store.reader().snapshot()).unwrap(), ["b"]);
}

#[test]
fn gc_ignores_foreign_objects() {
    let (memory, machine) = (MemoryStore::default(), Machine::new(1));
    let foreign = ["commits/notes.txt", "commits/7", "files/1-a/b", "manifests/eu/probe"];
    memory.objects().extend(foreign.map(|key| (key.into(), "theirs".into())));
    machine.open(&memory).unwrap().close().unwrap();
    machine.open(&memory).unwrap().close().unwrap();
    assert!(foreign.iter().all(|key| memory.objects().contains_key(*key)));
}
