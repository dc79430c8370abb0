//! Operations that the store rejects without writing.

use std::assert_matches;

use groundhog_store::reserved::{LIFECYCLE_STREAM, LINEAGE_STREAM};
use groundhog_store::{
    Batch, Error, Events, LockOwner, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, NewEvent, Options,
    Position, Reader, Store, ValidationError, get_lock_owner,
};

use crate::disk::{AMPLE_FREE_BYTES, Fault, Request};
use crate::model::Model;
use crate::sim_env::SimEnv;
use crate::workload::Workload;

fn batch(source: &str, batch_id: &str, stream: &str, record_key: &str) -> Batch {
    let mut events = Events::new();
    events.push(NewEvent::new(stream, record_key, "noted", &"{}".parse().unwrap())).unwrap();
    Batch::new(source.parse().unwrap(), batch_id.parse().unwrap(), events).unwrap()
}

/// Runs `check` with the events in the tail, after a crash, sealed, and after a restart.
fn check_in_each_storage_state(env: &SimEnv, store: Store, check: impl Fn(&Store)) {
    let head = store.reader().snapshot().head();
    check(&store);
    env.crash(store);
    let store = env.open().unwrap();
    check(&store);
    store.seal().unwrap();
    check(&store);
    drop(store);
    let store = env.open().unwrap();
    check(&store);
    assert_eq!(store.reader().snapshot().head(), head);
}

#[test]
fn second_writer_gets_locked_with_the_first_writers_socket() {
    let dir = tempfile::tempdir().unwrap();
    let (first, socket) =
        (Store::open_or_create(&dir, Options::default()).unwrap(), dir.path().join("log.sock"));
    first.advertise(&socket).unwrap();
    let second = Store::open(&dir, Options::default()).err();
    assert_matches!(&second, Some(Error::Locked { socket: Some(named), .. }) if *named == socket);
    assert_eq!(get_lock_owner(&dir).unwrap(), Some(LockOwner { socket: Some(socket) }));
    first.append(batch("shop", "1", "orders", "a")).unwrap();

    let reader = Reader::open(&dir, Options::default()).unwrap();
    first.close().unwrap();
    assert_eq!(get_lock_owner(&dir).unwrap(), None);
    let next = Store::open(&dir, Options::default()).unwrap();
    assert_eq!(get_lock_owner(&dir).unwrap(), Some(LockOwner { socket: None }));
    assert_eq!(next.reader().snapshot().head(), reader.snapshot().head());
}

#[test]
fn missing_log_returns_no_log_unless_created() {
    let env = SimEnv::new(0);
    for error in [env.open().err(), env.reader().err(), env.verify(false).err()] {
        assert_matches!(error, Some(Error::NoLog { .. }));
    }
    assert!(env.files("").is_empty());
    assert!(env.create().unwrap().recovery().created);
    assert!(!env.create().unwrap().recovery().created);
}

#[test]
fn reserved_name_is_rejected() {
    let store = SimEnv::new(0).create().unwrap();
    for reserved in [
        batch("system", "1", "orders", "a"),
        batch("shop", "groundhog/1", "orders", "a"),
        batch("shop", "1", LINEAGE_STREAM, "a"),
    ] {
        let rejection = store.append(reserved);
        assert_matches!(rejection, Err(Error::Invalid(ValidationError::Reserved { .. })));
    }
    assert_eq!(
        store.append(batch("systems", "groundhog", "system", "a")).unwrap().first,
        Position(1)
    );
}

#[test]
fn repeated_batch_id_returns_the_first_receipt() {
    let env = SimEnv::new(0);
    let store = env.create().unwrap();
    let first = store.append(batch("shop", "1", "orders", "a")).unwrap();
    store.append(batch("crm", "1", "orders", "a")).unwrap();
    check_in_each_storage_state(&env, store, |store| {
        for record_key in ["a", "b"] {
            let again = batch("shop", "1", "orders", record_key);
            assert_eq!(again.digest() == first.digest, record_key == "a");
            let rejection = store.append(again);
            assert_matches!(&rejection, Err(Error::RepeatedBatch { earlier, .. }) if **earlier == first);
        }
    });
}

#[test]
fn append_to_a_closed_source_is_rejected() {
    let env = SimEnv::new(0);
    let store = env.create().unwrap();
    store.append(batch("shop", "1", "orders", "a")).unwrap();
    // Only the source `system` closes others.
    store.append(batch("crm", "1", LIFECYCLE_STREAM, "shop")).unwrap();
    store.append(batch("shop", "2", "orders", "a")).unwrap();
    let mut staging = store.stage().unwrap();
    let closing = staging.push([batch("system", "groundhog/1", LIFECYCLE_STREAM, "shop")]).unwrap();
    staging.finish().wait().unwrap();
    store.append(batch("shop.eu", "1", "orders", "a")).unwrap();
    check_in_each_storage_state(&env, store, |store| {
        let rejection = store.append(batch("shop", "3", "orders", "a"));
        let closed = matches!(rejection, Err(Error::SourceClosed { closed_by, .. }) if closed_by == closing.first_event_id);
        assert!(closed, "{rejection:?}");
    });
}

#[test]
fn closed_store_rejects_writes_and_serves_reads() {
    let store = SimEnv::new(0).create().unwrap();
    let mut model = Model::default();
    model.append(&store, Workload::new(0).small());
    store.close().unwrap();
    assert_matches!(store.append(batch("shop", "1", "orders", "a")), Err(Error::Closed));
    assert_matches!(store.seal(), Err(Error::Closed));
    let log = store.reader().snapshot();
    model.check_snapshot(&log).unwrap();
    assert!(store.reader().changed(Position(0)).wait().is_ok());
    assert_matches!(store.reader().changed(log.head().position()).wait(), Err(Error::Closed));
}

#[test]
fn batch_over_a_limit_is_rejected() {
    let small = "0".parse().unwrap();
    let large = format!("\"{}\"", "x".repeat(MAX_BATCH_BYTES / 16 - 200)).parse().unwrap();
    for (payload, fitting, rejection) in [
        (small, MAX_BATCH_EVENTS, ValidationError::TooManyEvents),
        (large, 16, ValidationError::TooManyBytes),
    ] {
        let (mut events, event) = (Events::new(), NewEvent::new("orders", "a", "noted", &payload));
        (0..fitting).for_each(|_| events.push(event).unwrap());
        assert_eq!((events.push(event), events.len()), (Err(rejection), fitting));
    }
    let empty = Batch::new("shop".parse().unwrap(), "1".parse().unwrap(), Events::new());
    assert_eq!(empty.err(), Some(ValidationError::NoEvents));
}

#[test]
fn full_disk_rejects_appends_until_space_is_freed() {
    for free_bytes in (150..400).step_by(37).map(|kib| kib << 10) {
        let env = SimEnv { segment_bytes: 32 << 10, ..SimEnv::new(0) };
        let (store, mut workload, mut model) =
            (env.create().unwrap(), Workload::new(0), Model::default());
        env.disk.set_free_bytes(free_bytes);
        let rejected = loop {
            let draft = workload.draft(8, 600);
            match store.append(draft.batch()) {
                Ok(_) => model.unacknowledged.push(vec![draft.into()]),
                Err(Error::LowDisk { .. }) => break draft,
                Err(error) => panic!("with {free_bytes} bytes: {error}"),
            }
        };
        store.maintain().unwrap();
        model.acknowledge(&store.reader().snapshot(), &[]).unwrap();
        env.disk.set_free_bytes(AMPLE_FREE_BYTES);
        model.append(&store, rejected);
    }
}

#[test]
fn failing_seal_bounds_the_backlog_at_three_tails() {
    let env = SimEnv::new(0);
    let (store, mut workload, mut model) =
        (env.create().unwrap(), Workload::new(0), Model::default());
    let rejected = (0..100).find_map(|_| {
        env.disk.arm(Fault::next(Request::Create("seg")));
        let draft = workload.small();
        match store.append(draft.batch()) {
            Ok(_) => model.unacknowledged.push(vec![draft.into()]),
            Err(Error::Backlog { .. }) => return Some(draft),
            Err(error) => panic!("{error}"),
        }
        None
    });
    assert_eq!(env.files(".tail").len(), 3);
    store.maintain().unwrap_err();
    store.maintain().unwrap();
    model.append(&store, rejected.unwrap());
}
