//! An append performs no I/O under the writer's lock.

use std::assert_matches;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::Duration;
use std::{io, thread};

use groundhog_store::reserved::LIFECYCLE_STREAM;
use groundhog_store::{Batch, Error, Events, NewEvent, Options, Store};

use crate::sim_env::{DIR, SimEnv};

/// Reached only if the lock is held, which fails the test.
const DEADLOCK_TIMEOUT: Duration = Duration::from_secs(20);

fn build_batch(source: &str, batch_id: &str, stream: &str, record_key: &str) -> Batch {
    let mut events = Events::new();
    events.push(NewEvent::new(stream, record_key, "noted", &"{}".parse().unwrap())).unwrap();
    Batch::new(source.parse().unwrap(), batch_id.parse().unwrap(), events).unwrap()
}

fn build_order(source: &str, batch_id: &str) -> Batch {
    build_batch(source, batch_id, "orders", "a")
}

fn push_and_seal(store: &Store, batch: Batch) {
    store.stage().unwrap().push([batch]).unwrap();
    store.seal().unwrap();
}

/// Opens a cold store with a sealed batch of `shop` and a sealed closure of `crm`. It calls `hook`
/// before each later read and free space query.
fn open_with_hook(hook: impl Fn(Arc<Store>) + Send + Sync + 'static) -> Arc<Store> {
    let env = SimEnv { cache_bytes: 0, ..SimEnv::new(1) };
    let store = env.create().unwrap();
    push_and_seal(&store, build_order("shop", "sealed"));
    push_and_seal(&store, build_batch("system", "groundhog/1", LIFECYCLE_STREAM, "crm"));
    drop(store);

    let handle = Arc::new(OnceLock::<Weak<Store>>::new());
    let hook_handle = handle.clone();
    let disk = env.disk.with_hook(move || {
        if let Some(store) = hook_handle.get().and_then(Weak::upgrade) {
            hook(store);
        }
        io::Result::Ok(())
    });
    let disk = Arc::new(disk.with_hook_on_free_bytes());
    let store = Arc::new(Store::open(DIR, Options { disk, ..env.options() }).unwrap());
    handle.set(Arc::downgrade(&store)).unwrap();
    store
}

#[test]
fn append_reads_and_queries_free_space_without_the_writers_lock() {
    let request_count = Arc::new(AtomicU32::new(0));
    let counter = request_count.clone();
    let store = open_with_hook(move |store| {
        counter.fetch_add(1, SeqCst);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            // `is_idle` takes the writer's lock.
            let is_idle = store.is_idle();
            drop(store);
            sender.send(is_idle)
        });
        receiver.recv_timeout(DEADLOCK_TIMEOUT).expect("the writer's lock is held during I/O");
    });
    assert_matches!(store.append(build_order("shop", "sealed")), Err(Error::RepeatedBatch { .. }));
    assert_matches!(store.append(build_order("crm", "new")), Err(Error::SourceClosed { .. }));
    assert_matches!(store.append(build_order("shop", "new")), Ok(_));
    assert!(request_count.load(SeqCst) > 3);
}

#[test]
fn conflict_that_is_committed_during_the_lookup_is_detected() {
    let duplicate = build_order("shop", "new");
    let closure = build_batch("system", "groundhog/2", LIFECYCLE_STREAM, "shop");
    for (conflict, is_sealed) in
        [&duplicate, &closure].into_iter().flat_map(|batch| [(batch, false), (batch, true)])
    {
        // The conflict is committed at each disk request of the append in turn.
        for request_index in 0.. {
            let (remaining, conflict) = (AtomicU32::new(request_index), conflict.clone());
            let is_committed = Arc::new(AtomicBool::new(false));
            let flag = is_committed.clone();
            let store = open_with_hook(move |store| {
                if remaining.fetch_sub(1, SeqCst) == 0 {
                    let mut staging = store.stage().unwrap();
                    staging.push([conflict.clone()]).unwrap();
                    staging.finish().wait().unwrap();
                    is_sealed.then(|| store.seal().unwrap());
                    flag.store(true, SeqCst);
                }
            });
            let result = store.append(duplicate.clone());
            if !is_committed.load(SeqCst) {
                assert!(result.is_ok() && request_index > 1, "{result:?} at {request_index}");
                break;
            }
            assert_matches!(result, Err(Error::RepeatedBatch { .. } | Error::SourceClosed { .. }));
        }
    }
}
