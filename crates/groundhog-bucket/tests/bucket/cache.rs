//! The local cache never affects a result.

use std::assert_matches;
use std::fs;
use std::sync::atomic::Ordering::SeqCst;

use groundhog_store::{Error, StorageError};

use crate::machine::{Machine, batch, intact_keys};
use crate::memory::MemoryStore;

/// Creates a log of `events` sealed events of 1 MB each. Also returns their keys.
fn create_sealed_log(machine: &Machine, events: usize) -> (MemoryStore, Vec<String>) {
    let (memory, keys) =
        (MemoryStore::default(), Vec::from_iter((0..events).map(|n| n.to_string())));
    let store = machine.open(&memory).unwrap();
    for key in &keys {
        store.append(batch(key, 1_000_000)).unwrap();
    }
    store.seal().unwrap();
    (memory, keys)
}

/// Returns the number of bytes downloaded.
fn read_all(machine: &Machine, memory: &MemoryStore, keys: &[String]) -> u64 {
    let before = memory.0.downloaded_bytes.load(SeqCst);
    assert_eq!(intact_keys(&machine.replica(memory).reader().snapshot()).unwrap(), keys);
    memory.0.downloaded_bytes.load(SeqCst) - before
}

#[test]
fn multipart_file_is_readable_through_a_smaller_cache() {
    let (mut writer, mut reader) = (Machine::new(1), Machine::new(2));
    (writer.options.segment_bytes, reader.settings.cache_bytes) = (64 << 20, 4 << 20);
    let (memory, keys) = create_sealed_log(&writer, 36);
    assert_eq!(memory.keys("files/").len(), 3, "a segment in two parts, and its index");
    assert!(read_all(&reader, &memory, &keys) >= 36_000_000);
    assert!(fs::metadata(reader.cache()).unwrap().len() <= 4 << 20);

    writer.settings.cache_bytes = 2 << 20;
    read_all(&writer, &memory, &keys);
    assert!(
        fs::metadata(writer.cache()).unwrap().len() <= 2 << 20,
        "a lower bound applies at once"
    );
}

#[test]
fn cache_persists_across_starts_and_its_corruption_changes_no_result() {
    let machine = Machine::new(1);
    let (memory, keys) = create_sealed_log(&machine, 3);
    assert!(read_all(&machine, &memory, &keys) < 10_000);
    for file in [machine.cache(), machine.cache().with_extension("index")] {
        let mut bytes = fs::read(&file).unwrap();
        let half = bytes.len() / 2;
        bytes[half..].iter_mut().step_by(7).for_each(|byte| *byte ^= 1);
        fs::write(&file, &bytes).unwrap();
        assert!(read_all(&machine, &memory, &keys) > 500_000);
        assert!(read_all(&machine, &memory, &keys) < 10_000);
    }
}

#[test]
fn cache_is_cleared_for_another_log() {
    let machine = Machine::new(1);
    create_sealed_log(&machine, 1);
    assert!(fs::metadata(machine.cache()).unwrap().len() > 0);
    machine.open(&MemoryStore::default()).unwrap();
    assert_eq!(fs::metadata(machine.cache()).unwrap().len(), 0);
}

#[test]
fn unreachable_store_is_not_reported_as_corruption() {
    let (memory, keys) = create_sealed_log(&Machine::new(1), 3);
    let mut machine = Machine::new(2);
    machine.settings.cache_bytes = 0;
    let store = machine.open(&memory).unwrap();
    let files = memory.keys("files/");
    memory.0.down.store(true, SeqCst);
    let error = store.append(batch("new", 100)).unwrap_err();
    assert_matches!(error, Error::Storage { cause: StorageError::Unreachable(_), .. }, "{error}");
    memory.0.down.store(false, SeqCst);
    store.maintain().unwrap();
    assert_eq!(intact_keys(&store.reader().snapshot()).unwrap(), keys);
    assert!(store.stats().damage.is_empty() && memory.keys("files/") == files);
}
