//! Backups to and from a bucket, complete or interrupted at any request.

use std::assert_matches;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use groundhog_bucket::{Bytes, FencingCheck, Objects};
use groundhog_domain::{Log, backup};
use groundhog_store::{Error, Options, Reader, StorageError};

use crate::machine::{Machine, batch, erasure_of, intact_keys, secret};
use crate::memory::MemoryStore;

/// A store that fails every request after a number of writes, as if the process had died.
struct FailAfterWrites(MemoryStore, Arc<AtomicI64>);

impl FailAfterWrites {
    fn check_budget(&self, writes: i64) -> Result<&MemoryStore, StorageError> {
        let is_alive = self.1.fetch_sub(writes, SeqCst) > 0;
        is_alive.then_some(&self.0).ok_or_else(|| StorageError::Rejected("dead".into()))
    }
}

impl Objects for FailAfterWrites {
    fn location(&self) -> String {
        self.0.location()
    }
    fn create(&self, key: &str, bytes: Bytes) -> Result<bool, StorageError> {
        self.check_budget(1)?.create(key, bytes)
    }
    fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, StorageError> {
        self.check_budget(0)?.get(key, range)
    }
    fn list(
        &self,
        first: &str,
        confirm: Option<FencingCheck>,
    ) -> Result<Vec<String>, StorageError> {
        self.check_budget(0)?.list(first, confirm)
    }
    fn delete(&self, keys: &[String]) -> Result<(), StorageError> {
        self.check_budget(1)?.delete(keys)
    }
}

fn copy(from: (&Machine, Options), to: (&Machine, Options)) -> bool {
    let copied = backup((from.0.dir(), from.1), (to.0.dir(), to.1), &mut |_, _| {});
    copied.is_ok_and(|(_, log)| log.close().is_ok())
}

#[test]
fn backup_that_fails_at_any_write_corrupts_nothing_and_can_be_rerun() {
    for writes in 0.. {
        let (memory, local, remote) = (MemoryStore::default(), Machine::new(1), Machine::new(2));
        let log = Log::open_or_create(local.dir(), local.options.clone()).unwrap();
        let append = |key| _ = log.append(batch(key, 100)).wait().unwrap();
        let run = |writes: i64| {
            let to = remote.on(FailAfterWrites(memory.clone(), Arc::new(writes.into())));
            copy((&local, local.options.clone()), (&remote, to))
        };

        ["a", "b"].into_iter().for_each(append);
        let first = run(writes);
        let found = remote.verify(&memory);
        assert_matches!(found, Ok(2) | Err(Error::NoLog { .. } | Error::Damaged(_)));
        assert!(first || run(i64::MAX));

        ["c", "d"].into_iter().for_each(append);
        ["a", "d"].into_iter().for_each(|key| _ = log.erase(erasure_of(key)).unwrap());
        let second = run(writes);
        assert!(remote.verify(&memory).unwrap() >= 2);
        assert!(second || run(i64::MAX));
        assert_eq!(remote.verify(&memory).unwrap(), 6);
        assert!(!memory.contains_text(&secret("a")) && memory.contains_text(&secret("b")));

        if first && second {
            let back = Machine::new(3);
            assert!(copy((&remote, remote.on(memory)), (&back, back.options.clone())));
            let back = Reader::open(back.dir(), back.options.clone()).unwrap().snapshot();
            assert_eq!(back.head(), log.reader().snapshot().head());
            assert_eq!(intact_keys(&back).unwrap(), ["b", "c"]);
            return assert!(writes > 8);
        }
    }
}
